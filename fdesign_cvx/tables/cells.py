"""What the text of one cell means."""

import re
import unicodedata
from collections.abc import Iterable
from math import isfinite, nan

import numpy as np
import pandas as pd

from ..arrays import Floats, Mask
from ..errors import InputError, argument

MISSING = {"na", "n/a", "nan", "null", "none", "-", "--", "?", ".", "inf", "-inf", "infinity", "-infinity", "#n/a"}
TRUTH = {"true": 1.0, "false": 0.0}
#: Words that are no names, in each usual case.
RESERVED = ["", "NaN", *(form(word) for word in (*MISSING, *TRUTH) for form in (str.lower, str.upper, str.title))]
CURRENCY = "[$€£¥₹₩₽]"
NUMERALS = "0123456789.,'eE%* \N{THIN SPACE}\N{NARROW NO-BREAK SPACE}" + CURRENCY  # all but the signs
# With a decimal mark {0} and a separator of thousands {1}. The groups are a sign, the digits, and a percent sign.
_DIGITS = r"(?:(?:[1-9]\d{{0,2}}(?:[{1} ']\d{{3}})+|\d+)(?:{0}\d*)?|{0}\d+)(?:[eE][+-]?\d+)?"
_BOLD = r"(?:\*\*)?"  # as Markdown marks a best score
_NUMBER = rf"{_BOLD}([+-]?)(?:{CURRENCY} ?)?({_DIGITS}) ?(?:(%)|{CURRENCY})?{_BOLD}"
NUMBER = {".": re.compile(_NUMBER.format(r"\.", ",")), ",": re.compile(_NUMBER.format(",", "."))}
PLAIN = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
CODE = re.compile(rf"0\d+|\d{{16,}}|\d+E\d+|.*(%|{CURRENCY}).*|[A-Za-z]+")
DECISIVE_LEAD = 100  # cells in favour of one decimal mark, after which no more are read


def normalized(text: str) -> str:
    """Return text with its accents in one form, and its spaces."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")


def tidy(text: str) -> str:
    return normalized(text).strip().strip("\0")


def fold(text: object) -> str:
    """Return a name in the form in which names are compared: case, spacing and underscores do not count."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).casefold().replace("_", " ").split())


def to_number(text: str, decimal: str = ".") -> float:
    """Return the finite number that a cell spells, or NaN."""
    if text.replace(decimal, "", 1).isdecimal():  # the usual case, several times faster than the pattern
        number = float(text.replace(",", "."))
        return number if isfinite(number) else nan
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    if not (match := NUMBER[decimal].fullmatch(text)):
        return TRUTH.get(text.lower(), nan)
    sign, digits, percent = match.groups()
    number = float(sign + (digits.translate(PLAIN[decimal]))) / (100 if percent else 1)
    return number if isfinite(number) else nan


def read_words(
    name: str, words: pd.Index, decimal: str | None, separator: str, told: str | None
) -> tuple[Floats, Mask]:
    """Return the number that each text spells, or NaN; and mark the texts that are neither numbers nor gaps."""
    is_reserved = words.isin(RESERVED)
    # Most are ruled out in bulk: names, which sort among the letters, and dates. An exponent's sign may stay.
    spelt = words < "A"
    rest = words[spelt].str.lstrip("+-").str.strip(NUMERALS)
    spelt[spelt] = (rest.str.len() <= 1) & ~rest.str.isalpha()
    spelt |= (words > "{") | is_reserved
    kinds, distinct = words[spelt].factorize()
    spellings = distinct.tolist()
    decimal = decimal or decimal_mark(name, spellings, separator, told) or "."
    values = np.full(len(words), nan)
    values[spelt] = np.array([to_number(text, decimal) for text in spellings])[kinds]
    return values, np.isnan(values) & ~is_reserved


def is_number(text: str) -> bool:
    """Say whether a cell spells a number with either decimal mark."""
    return isfinite(to_number(text)) or isfinite(to_number(text, ","))


def is_code(text: str) -> bool:
    """Say whether a number, as a name, would lose something: as 007, 3E1, 5% and TRUE would."""
    return bool(CODE.fullmatch(text))


def decimal_mark(name: str, texts: Iterable[str], separator: str, told: str | None) -> str | None:
    """Return the mark with which more cells are numbers; None if it makes no difference."""
    lead = 0
    doubtful = None
    for text in (text.strip() for text in texts if "," in text or "." in text):
        with_point, with_comma = (isfinite(to_number(text, mark)) for mark in ".,")
        lead += with_point - with_comma
        if with_point and with_comma and ("," in text or separator == ";"):
            doubtful = doubtful or text
        if abs(lead) > DECISIVE_LEAD:
            break
    if lead:
        return "." if lead > 0 else ","
    if doubtful and told is None:
        readings = (f"{to_number(doubtful, mark):g}, with {argument('decimal', mark)}" for mark in ".,")
        raise InputError(f"{name}: {doubtful!r} reads either way. It is {' or '.join(readings)} as the decimal mark.")
    return told if doubtful else None
