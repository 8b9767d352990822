"""Where one can measure, as it is typed: factors, or a grid."""

from argparse import Namespace
from math import isclose
from typing import Any

import numpy as np

from ... import checks
from ...arrays import Floats
from ...domain import Region
from ...errors import InputError
from ...labels import show
from ...tables.cells import is_code
from .refusals import needs, refuse
from .table_classes import TABLE_OPTIONS

MOST_GRID = 10**6
EVEN_DIGITS = 12  # 0.3, not 0.30000000000000004
LOG_DIGITS = 3  # a dose of 2.15 can be made up, and one of 2.15443469003 cannot
FACTOR_FORM = "NAME=LOW:HIGH, NAME=LOW:HIGH:STEP or NAME=A,B,C"


def named(option: str, texts: list[str], form: str) -> dict[str, str]:
    """Split each ``NAME=...`` of a repeated option."""
    parts: dict[str, str] = {}
    for text in texts:
        name, _, value = (part.strip() for part in text.partition("="))
        if not name or not value:
            raise InputError(f"{option} takes {form}; not {text!r}.")
        if name in parts:
            raise InputError(f"{option} names {name} twice; give it once.")
        parts[name] = value
    return parts


def numbers(text: str, separator: str) -> list[float] | None:
    """Return the finite numbers between separators; None if there is anything else."""
    try:
        values = [float(part) for part in text.split(separator)]
    except ValueError:
        return None
    return values if np.isfinite(values).all() else None


def typed_places(args: Namespace) -> Region | Floats | None:
    """Return the region of ``--factor``, or the points of ``--grid``; None if the places are in a file."""
    needs(args, "--where", "--factor --mixture")
    if not (args.factor or args.mixture or args.grid):
        return None
    option = "--grid" if args.grid else "--factor"
    if args.table is not None:
        raise InputError(f"{option} takes the place of a TABLE; leave out {args.table}, or {option}.")
    has_runs = args.design or args.observations or args.existing  # their file may have the sheets
    refuse(args, TABLE_OPTIONS.replace("--sheet", "") if has_runs else TABLE_OPTIONS, f"{option}, which needs no TABLE")
    if args.grid:
        refuse(args, "--factor --mixture", "a --grid; give the points in one way")
        return grid(args.grid)
    return region(args.factor, args.where, args.mixture)


def region(texts: list[str], conditions: list[str], mixture: str | None) -> Region:
    """Return a region. A share of a mixture runs from 0 to 1 unless it is given as a factor."""
    shares = None if mixture is None else [name.strip() for name in mixture.split(",")]
    factors: dict[str, Any] = {}
    steps = {}
    for name, text in named("--factor", texts, FACTOR_FORM).items():
        ends = numbers(text, ":") or []
        factors[name] = tuple(ends[:2]) if len(ends) in (2, 3) else _levels(name, text)
        if len(ends) == 3:
            steps[name] = _step(name, *ends)
    if shares and not set(shares) & set(factors):
        factors |= dict.fromkeys(shares, (0.0, 1.0))
    if odd := [name for name in factors if set(name) & set("`{}") or not name.isprintable()]:
        raise InputError(f"The name of a factor may not hold backticks or braces, as {odd[0]!r} does.")
    where = " and ".join(f"({text})" if len(conditions) > 1 else text for text in conditions)
    return Region(factors, where=where or None, steps=steps, mixture=shares)


def _levels(name: str, text: str) -> list[Any]:
    levels = [level.strip() for level in text.split(",")]
    values = numbers(text, ",")
    if values and not any(map(is_code, levels)):
        return [int(value) for value in values] if all(value.is_integer() for value in values) else values
    has_decimal_comma = ":" in text and any(numbers(level, ",") for level in levels)
    if len(levels) < 2 or not all(levels) or has_decimal_comma:
        raise InputError(f"--factor takes {FACTOR_FORM}, with a point as the decimal mark; not {f'{name}={text}'!r}.")
    return levels


def _step(name: str, low: float, high: float, step: float) -> float:
    """Refuse a step that may be meant as a count, which is what ``--grid`` has in its place."""
    if step > 0 and high > low and not isclose((high - low) / step, round((high - low) / step)):
        advice = "It is the distance between settings, and not their number"
        if step.is_integer() and step > 1:
            advice += f": for {step:g} settings, give {show((high - low) / (step - 1))}"
        raise InputError(f"The STEP of {name}, {show(step)}, does not divide {show(low)} to {show(high)}. {advice}.")
    return step


def grid(text: str) -> Floats:
    """Return the points of a list whose entries are numbers or spans.

    Examples
    --------
    >>> grid("0,1:100:5:log").tolist()
    [0.0, 1.0, 3.16, 10.0, 31.6, 100.0]
    """
    points: list[float] = []
    for part in text.split(","):
        points += _span(part.strip())
        if len(points) > MOST_GRID:
            raise InputError(f"--grid has over {MOST_GRID:,} points, which is the limit. For a range, use --factor.")
    return np.unique(points)


def _span(text: str) -> list[float]:
    is_log = text.lower().endswith(":log")
    values = numbers(text.rpartition(":")[0] if is_log else text, ":") or []
    if len(values) == 1 and not is_log:
        return values
    if len(values) != 3:
        raise InputError(
            f"--grid takes START:STOP:COUNT, as in 0:100:101; START:STOP:COUNT:log; or a list, as in 0,1,5,25. "
            f"{text!r} is none of these."
        )
    start, stop, count = values
    count = checks.whole("The COUNT of --grid", count, least=2, most=MOST_GRID)
    if not is_log:
        return _rounded(np.linspace(start, stop, count), EVEN_DIGITS)
    if min(start, stop) <= 0:
        raise InputError("A --grid with :log needs positive ends. To add 0, list it first, as in 0,0.1:100:7:log.")
    inner = np.geomspace(start, stop, count)[1:-1]
    ratio = abs(np.log(stop / start)) / (count - 1)
    digits = max(LOG_DIGITS, int(np.ceil(-np.log10(ratio or 1))) + 2)  # enough to keep the ratios about equal
    return [start, *_rounded(inner, digits), stop]


def _rounded(points: Floats, digits: int) -> list[float]:
    return [float(f"{point:.{digits}g}") for point in points]
