"""Run the examples, and write each as a page of docs/gallery, with its output and its figures.

Run it before ``zensical build``. Give the starts of some names, such as ``03 14``, to make only those pages again.
"""

import contextlib
import io
import re
import sys
from pathlib import Path

import matplotlib.pyplot as plt

EXAMPLES = Path(__file__).resolve().parent
GALLERY = EXAMPLES.parent / "docs" / "gallery"
CELL = re.compile(r"^# %%( \[markdown\])?\n(.*?)(?=^# %%|\Z)", re.MULTILINE | re.DOTALL)
INDEX = """# Gallery

Each page is a script of the [course](../examples.md), with what it printed and drew when this site was built.

<div class="grid cards" markdown>

{cards}

</div>
"""


def run(code: str, names: dict) -> str:
    """Run a cell among the script's names, and return what it prints."""
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(code, names)
    return output.getvalue().rstrip()


def save_figures(stem: str, title: str) -> list[str]:
    """Save and close the open figures, as a notebook does after each cell, and return their Markdown."""
    images = []
    for number in plt.get_fignums():
        name = f"{stem}_{len(list(GALLERY.glob(f'{stem}_*.png'))) + 1}.png"
        plt.figure(number).savefig(GALLERY / name, dpi=110)
        images.append(f"![A figure of example {title}]({name})")
    plt.close("all")
    return images


def title_of(script: Path) -> str:
    return re.findall(r"^# # (.*)", script.read_text(encoding="utf-8"), re.MULTILINE)[0]


def write_page(script: Path) -> None:
    for stale in GALLERY.glob(f"{script.stem}_*.png"):
        stale.unlink()
    parts = []
    names = {"__name__": "__main__", "__file__": str(script)}
    for is_text, body in CELL.findall(script.read_text(encoding="utf-8")):
        if is_text:
            parts.append(re.sub(r"^# ?", "", body, flags=re.MULTILINE).strip())
            continue
        parts.append(f"```python\n{body.strip()}\n```")
        if printed := run(body, names):
            parts.append(f'```text title="Output"\n{printed}\n```')
        parts += save_figures(script.stem, title_of(script))
    parts.append(f"This page is `examples/{script.name}`.")
    (GALLERY / f"{script.stem}.md").write_text("\n\n".join(parts) + "\n", encoding="utf-8")


def card(script: Path) -> str:
    """A link to the page, over its last figure."""
    page = f"{script.stem}.md"
    figures = sorted(GALLERY.glob(f"{script.stem}_*.png"))
    picture = f"\n\n    [![Its last figure]({figures[-1].name})]({page})" if figures else ""
    return f"-   **[{title_of(script)}]({page})**{picture}"


def main(starts: list[str]) -> None:
    plt.switch_backend("agg")
    plt.show = lambda: None
    GALLERY.mkdir(exist_ok=True)
    scripts = sorted(EXAMPLES.glob("[0-9]*.py"))
    for script in scripts:
        if script.name.startswith(tuple(starts) or ""):
            print(script.name, flush=True)
            write_page(script)
    cards = "\n\n".join(card(script) for script in scripts if (GALLERY / f"{script.stem}.md").exists())
    (GALLERY / "index.md").write_text(INDEX.format(cards=cards), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
