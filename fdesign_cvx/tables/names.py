"""What the name of a row or column says about it."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from ..arrays import Floats, Mask
from .cells import fold

_UNIT = r"s?( ?[(\[/\\].*)?"
_IDENTIFIER = re.compile(r"|#|(\w+ )?(id|no\.?|nr\.?|number)|index|row ?(names?)?|unnamed: ?0|names?|labels?|run|point")
_AXIS = re.compile(rf"(time|dose|wavelength|wavenumber|conc\.?|concentration){_UNIT}")
_CORNER = re.compile(
    rf"{_IDENTIFIER.pattern}|{_AXIS.pattern}|(curve|function|model|sample|subject|patient|year){_UNIT}"
)
#: Lines that go by a word among others that go by a number.
CONTROL = re.compile(
    r"\b(control|ctrl|baseline|placebo|vehicle|untreated|pre|post|before|after|start|end|initial|final)(dose)?\b"
)
#: A unit in brackets at the end of a name, or the sign of a count at its start.
HAS_UNIT = re.compile(r"[(\[][^\d]{1,8}[)\]]\W*$|^# ?[^\W\d]")
#: A digit, after any signs such as "<".
DIGIT = re.compile(r"\W*\d")
_DECORATION = re.compile(r"(?<=\w)\W*[(\[].*|\W+")
_NUMBER = re.compile(r"(^[a-z])?[-+]?[\d.,]*\d(e[-+]?\d+)?")  # a well's letter is part of its number
_MOMENT = re.compile(r"\d+:\d\d|\d{4}-\d\d|\d+([-/.])\w+\1\d\d")
_QUANTITY = re.compile(r"(-?\d+\.?\d*(?:e[-+]?\d+)?)( ?[^\W\d].{0,7}| ?[°%].?|)")


def is_identifier(name: str) -> bool:
    """Say whether a column of this name, or of none, identifies its rows."""
    return bool(_IDENTIFIER.fullmatch(fold(name)))


def is_axis(name: str) -> bool:
    """Say whether a name, with or without a unit, is that of what is set at a point."""
    return bool(_AXIS.fullmatch(fold(name)))


def is_corner(name: str) -> bool:
    """Say whether a word may stand in the corner of a table, where a row of names meets a column of them."""
    return bool(name and _CORNER.fullmatch(fold(name)))


def stem(name: object) -> str:
    """Return a name with 0 for each of its numbers: ``day 1`` and ``day 2.5`` are both ``day 0``."""
    return _NUMBER.sub("0", str(name).casefold())


def plain(name: object) -> str:
    """Return the words of a name, without its unit and its signs: ``**Avg.** (%)`` is ``avg``."""
    return fold(_DECORATION.sub(" ", fold(name)))


def in_series(names: Iterable[object]) -> Mask:
    """Mark the names that are numbers, or that differ from another only in a number."""
    stems = list(map(stem, names))
    sizes = Counter(stems)
    return np.array([name == "0" or ("0" in name and sizes[name] > 1) for name in stems], dtype=bool)


def quantities(names: Iterable[object]) -> Floats | None:
    """Return the numbers in several names that are all numbers, with one unit or none: as ``400 nm``, ``450 nm``."""
    found = [_QUANTITY.fullmatch(str(name)) for name in names]
    numbers = [float(match[1]) for match in found if match]
    is_one_unit = len({match[2] for match in found if match}) == 1
    return np.array(numbers) if is_one_unit and len(numbers) == len(found) > 1 else None


def are_moments(names: Iterable[object]) -> bool:
    """Say whether names are all dates or times of day."""
    return all(_MOMENT.match(str(name)) for name in names)
