site_name: fdesign_cvx
site_description: Where should I measure? Optimal experimental designs for any class of models, with a proof.
use_directory_urls: false  # so that the built site also opens from disk

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, navigation.footer]
  palette:
    primary: blue grey
    accent: deep orange

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - admonition
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: false
            show_source: false

nav:
  - index.md
  - tutorial.md
  - examples.md
  - How to:
      - how-to/tables.md
      - how-to/linear.md
      - how-to/own-model.md
      - how-to/smooth-functions.md
      - how-to/own-class.md
      - how-to/plan.md
      - how-to/sensors.md
      - how-to/bands.md
      - how-to/compare.md
      - how-to/heuristics.md
      - how-to/applications.md
  - Understand:
      - method.md
      - when-it-helps.md
      - paper.md
      - benchmarks.md
  - Reference:
      - command-line.md
      - formats.md
      - limits.md
      - API:
          - api/index.md
          - api/classes.md
          - api/verbs.md
          - api/results.md
          - api/modules.md
  - architecture.md
