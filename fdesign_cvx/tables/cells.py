"""What the text of one cell means."""

import re
import unicodedata
from collections.abc import Iterable
from math import isfinite, nan

from ..errors import InputError

MISSING = {"na", "n/a", "nan", "null", "none", "-", "--", "?", ".", "inf", "-inf", "infinity", "-infinity", "#n/a"}
TRUTH = {"true": 1.0, "false": 0.0}
# The two groups are the number, and a percent sign.
_NUMBER = r"([+-]?(?:(?:[1-9]\d{{0,2}}(?:[{1} ']\d{{3}})+|\d+)(?:{0}\d*)?|{0}\d+)(?:[eE][+-]?\d+)?) ?(%?)"
NUMBER = {".": re.compile(_NUMBER.format(r"\.", ",")), ",": re.compile(_NUMBER.format(",", "."))}
CODE = re.compile(r"0\d+|\d{16,}|\d+E\d+|.*%|[A-Za-z]+")
PLAIN = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}


def tidy(text: str) -> str:
    """Return text without the spaces around it, and with its accents in one form."""
    text = text.strip().strip("\0")
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")


def fold(text: object) -> str:
    """Return a name in the form in which names are compared: case, spacing and underscores do not count."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).casefold().replace("_", " ").split())


def to_number(text: str, decimal: str = ".") -> float:
    """Return the finite number that a cell spells, or NaN."""
    if text[:1].isalpha():
        return TRUTH.get(text.lower(), nan)
    if text.isascii() and "_" not in text and (decimal == "." or "." not in text):
        try:  # the usual case, several times faster than the pattern
            return number if isfinite(number := float(text.replace(",", ".") if decimal == "," else text)) else nan
        except ValueError:
            pass
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    if match := NUMBER[decimal].fullmatch(text):
        number = float(match[1].translate(PLAIN[decimal])) / (100 if match[2] else 1)
        return number if isfinite(number) else nan
    return nan


def is_number(text: str) -> bool:
    """Say whether a cell spells a number with either decimal mark."""
    return isfinite(to_number(text)) or isfinite(to_number(text, ","))


def is_code(text: str) -> bool:
    """Say whether a number, as a name, would lose something: as 007, 3E1, 5% and TRUE would."""
    return bool(CODE.fullmatch(text))


def decimal_mark(name: str, texts: Iterable[str], separator: str, told: str | None) -> str | None:
    """Return the mark with which more cells are numbers; None if it makes no difference."""
    lead, doubtful = 0, []
    for text in texts:
        if "," in text or "." in text:
            with_point, with_comma = (isfinite(to_number(text.strip(), mark)) for mark in ".,")
            lead += with_point - with_comma
            if with_point and with_comma and ("," in text or separator == ";"):
                doubtful.append(text.strip())
            if abs(lead) > 100:
                break
    if lead:
        return "." if lead > 0 else ","
    if doubtful and told is None:
        point, comma = (to_number(doubtful[0], mark) for mark in ".,")
        raise InputError(
            f"{name}: {doubtful[0]!r} may be {point:g} or {comma:g}. "
            "Give --decimal . for the first, or --decimal , for the second."
        )
    return told if doubtful else None
