# The site, for Zensical: python examples/make_gallery.py, then zensical build --strict.
site_name: fdesign_cvx
site_description: Where should I measure? Optimal experimental designs for any class of models, with a proof.
use_directory_urls: false  # so that the built site also opens from disk

theme:
  font: false
  features: [content.code.copy, navigation.footer, navigation.indexes]
  palette:
    primary: blue grey
    accent: deep orange

extra_css:
  - https://cdn.jsdelivr.net/npm/katex@0.19/dist/katex.min.css
  - assets/site.css
extra_javascript:
  - https://cdn.jsdelivr.net/npm/katex@0.19/dist/katex.min.js
  - assets/maths.js

validation:
  anchors: warn

markdown_extensions:
  - admonition
  - md_in_html
  - pymdownx.arithmatex: {generic: true}
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - literate-nav  # lists the pages of gallery/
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
  - Gallery: gallery/
  - State the problem:
      - how-to/tables.md
      - how-to/sensors.md
      - how-to/factors.md
      - how-to/linear.md
      - how-to/own-model.md
      - how-to/priors.md
      - how-to/noise.md
      - how-to/smooth-functions.md
      - how-to/own-class.md
  - Plan and analyse:
      - how-to/plan.md
      - how-to/diagnose.md
      - how-to/bands.md
      - how-to/compare.md
      - how-to/heuristics.md
      - how-to/applications.md
  - Worked studies:
      - how-to/dose-finding.md
      - how-to/sampling-times.md
  - Understand:
      - method.md
      - when-it-helps.md
      - paper.md
      - benchmarks.md
  - Reference:
      - command-line.md
      - formats.md
      - run-sheets.md
      - saved-designs.md
      - limits.md
      - API:
          - api/index.md
          - api/classes.md
          - api/verbs.md
          - api/results.md
          - api/modules.md
  - architecture.md
