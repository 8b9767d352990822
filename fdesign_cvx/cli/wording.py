"""The library's messages, reworded for the command line."""

import re

PHRASES = {
    "The upper bounds": "The upper bounds from --max-weight",
    "The upper weight bound": "--max-weight",
    "the bounds and constraints": "--max-weight and --budget",
    "the constraints, which count existing runs too,": "the --budget",
    "use criterion": "use --criterion",
    "set nu0": "give --nu0",
    "give runs": "give --runs",
    "`exact`": "--exact",
    "plan(..., existing=counts)": "--existing, without --narrow",
    "a FiniteClass": "a table of functions",
    "a ParametricClass": "a --model",
    "ParametricClass or HolderClass": "--model",
    "use ParametricClass": "use --model",
    "LinearClass.from_samples": "--class samples",
}
# A name that is also a plain word, or may be a file's or a column's, is an argument only where it is used as one.
ARGUMENT = re.compile(
    r"(?<![\w'/-])(max_per_point|max_points|time_limit)(?=[ ,=])"
    r"|^(nu0|tol|runs|noise|delta|steps)(?= (?:must|can|applies) )"
    r"|\b(nu0|noise|method)(?==)"
)


def in_options(message: str) -> str:
    """Return a message with options in place of Python's arguments and classes."""
    for phrase, option in PHRASES.items():
        message = message.replace(phrase, option)
    return ARGUMENT.sub(lambda name: "--" + name[0].replace("_", "-"), message)
