"""Everything that the manual shows must run: each page and each example, in a folder of its own."""

import re
import runpy
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(page for page in (ROOT / "docs").rglob("*.md") if page.parent.name != "gallery")]
EXAMPLES = sorted((ROOT / "examples").glob("[0-9]*.py"))
FENCE = re.compile(r"^( *)```(python|sh|bash|shell|console)\b.*?\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
FDESIGN = re.compile(r"(^|\| )(fdesign|python -m fdesign_cvx)(?= |$)")


def relative(path):
    return path.relative_to(ROOT).as_posix()


def blocks(page):
    """Yield the language and the code of each block, padded so that a traceback shows the page's line numbers."""
    text = page.read_text(encoding="utf-8")
    for fence in FENCE.finditer(text):
        yield fence[2], "\n" * text.count("\n", 0, fence.start(3)) + textwrap.dedent(fence[3])


def run_commands(code):
    for line in code.splitlines():
        command, found = FDESIGN.subn(lambda m: f'{m[1]}"{sys.executable}" -m fdesign_cvx', line)
        if found:
            done = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL)
            assert done.returncode == 0, line


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """An empty working folder, and figures that are drawn but not shown."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(plt, "show", lambda: None)
    plt.switch_backend("agg")
    yield tmp_path
    for number in plt.get_fignums():
        plt.figure(number).draw_without_rendering()
    plt.close("all")


@pytest.mark.parametrize("page", [page for page in PAGES if any(blocks(page))], ids=relative)
def test_page_runs(page, folder, capfd):
    (folder / "examples").mkdir()
    for table in (ROOT / "examples").glob("*.csv"):
        shutil.copy(table, folder / "examples")
    names = {"__name__": "__main__"}
    for language, code in blocks(page):
        if language == "python":
            exec(compile(code, page, "exec"), names)
        else:
            run_commands(code)
    # Weights may tie, but the optimum is unique, so a bound that a page quotes must be one that it prints.
    printed = capfd.readouterr().out
    for quoted in re.findall(r"^Proved: no weights do better than [\d.]{1,5}", page.read_text(encoding="utf-8"), re.M):
        assert quoted in printed


@pytest.mark.parametrize("example", EXAMPLES, ids=relative)
def test_example_runs_and_writes_nothing(example, folder):
    runpy.run_path(str(example), run_name="__main__")
    assert not list(folder.iterdir())
    assert example.name in (ROOT / "docs" / "examples.md").read_text(encoding="utf-8")


def test_commands_suit_windows_shells():
    """cmd.exe has no single quotes, and Windows PowerShell no ``&&``."""
    commands = [code for page in PAGES for language, code in blocks(page) if language != "python"]
    assert commands
    assert [code.strip() for code in commands if re.search(r"&&| '|\\$", code, re.M)] == []


def test_every_page_is_in_the_navigation():
    listed = set(re.findall(r"- (\S+\.md)$", (ROOT / "mkdocs.yml").read_text(encoding="utf-8"), re.M))
    assert {f"docs/{name}" for name in listed} == set(map(relative, PAGES[1:]))


@pytest.mark.parametrize("name", ["README.md", "CHANGELOG.md", "CONTRIBUTING.md"])
def test_links_outside_the_site_lead_somewhere(name):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", (ROOT / name).read_text(encoding="utf-8"))
    assert links
    assert [link for link in links if not (ROOT / link).exists()] == []


def test_example_table_is_what_its_script_makes(folder):
    for part in "examples", "docs/images":
        (folder / part).mkdir(parents=True)
    runpy.run_path(str(ROOT / "examples" / "make_concentrations.py"))
    table = "examples/concentrations.csv"
    assert (folder / table).read_text() == (ROOT / table).read_text()
