"""The library's arguments, as one types them on the command line."""

import ast
import re
import shlex
from contextlib import suppress

from .options import OPTIONS

#: The library's names that other words stand for.
STANDS_FOR = {
    "weight_bounds": "--max-weight",
    "constraints": "--budget",
    "overwrite": "--force",
    "steps": "the STEP of --factor",
    "design": "DESIGN",
    "points": "OBSERVATIONS",
    "ranges": "--range",
    "Region": "--factor",
    "FiniteClass": "--class finite",
    "LinearClass.from_samples": "--class samples",
    "LinearClass.from_model": "--model with --guess",
    "ParametricClass.from_rivals": "a repeated --model",
    "ParametricClass": "--model with --range",
}
NEEDS_NO_QUOTES = re.compile(r"[\w.,:=+/-]+")
EXPANDS = re.compile(r"`|\$[^\s)\]]|![^\s=]|\\$")  # what a Unix shell acts on even within double quotes


def as_option(name: str, value: str = "") -> str | None:
    """Spell an argument that an error mentions as the option that sets it; None if there is none.

    Examples
    --------
    >>> as_option("max_points", "3"), as_option("header", "False"), as_option("exclude", "['id', 'Avg. score']")
    ('--max-points 3', '--no-header', '--exclude id --exclude "Avg. score"')
    """
    option = "--" + name.replace("_", "-")
    if name in STANDS_FOR or option not in OPTIONS:
        return STANDS_FOR.get(name)
    if "metavar" not in OPTIONS[option]:
        return option.replace("--", "--no-") if value == "False" else option
    # A value that starts with a dash would be taken for another option, unless it is joined to its own.
    given = [option + ("=" if part.startswith("-") else " ") + quoted(part) for part in _parts(value)]
    return " ".join(given) if value else option


def quoted(text: str) -> str:
    """Quote a value for a shell: in double quotes where they will do, as Windows' cmd.exe knows no others."""
    if EXPANDS.search(text):
        return shlex.quote(text)
    return text if NEEDS_NO_QUOTES.fullmatch(text) else '"' + text.replace('"', '\\"') + '"'


def _parts(value: str) -> list[str]:
    """Return the entries of a list that was printed, for each of which the option is repeated."""
    if value.startswith(("['", '["')):
        with suppress(ValueError, SyntaxError):
            return list(map(str, ast.literal_eval(value)))
    return [value]
