"""Validation at the door: each function returns a clean value or raises an `InputError` that names the place."""

from collections.abc import Collection, Mapping
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np

from .arrays import Floats, Indices, blocks
from .errors import InputError, argument
from .labels import Labels, axis_labels, is_frame, locate, show

LARGEST_ENTRY = 1e300  # so that differences cannot overflow
SERIAL_PRODUCT = 8192  # a longer one wakes BLAS's threads, which then spin for a tenth of a second beside our own
MOST_SPARSE_CELLS = 200_000_000


def _subject(name: str) -> str:
    """A name is an argument's, unless it is a phrase."""
    return argument(name) if name.isidentifier() else name


def number(name: str, value: Any, *, least: float = 0.0, most: float = np.inf, strict: bool = False) -> float:
    """Check a finite number in ``[least, most]``, or in the open interval if ``strict``."""
    if isinstance(value, Real) and np.isfinite(result := float(value)):
        inside = least < result < most if strict else least <= result <= most
        if inside:
            return result
    if most < np.inf:
        wanted = f"a number {'strictly ' if strict else ''}between {least:g} and {most:g}"
    else:
        wanted = "a finite number" + (f" {'>' if strict else '>='} {least:g}" if least > -np.inf else "")
    raise InputError(f"{_subject(name)} must be {wanted}, not {value!r}.")


def whole(name: str, value: Any, *, least: int = 1, most: int = 2**53) -> int:
    """Check a whole number in ``[least, most]``."""
    if not (isinstance(value, Real) and least <= float(value) < np.inf and float(value).is_integer()):
        raise InputError(f"{_subject(name)} must be a whole number >= {least}, not {value!r}.")
    if float(value) > most:
        raise InputError(f"{_subject(name)} can be at most {most:,}, not {value!r}.")
    return int(float(value))


def choice(name: str, value: Any, options: Collection[str]) -> str:
    """Check that ``value`` is one of ``options``."""
    if not isinstance(value, str) or value not in options:
        raise InputError(f"{_subject(name)} must be one of {', '.join(map(repr, options))}, not {value!r}.")
    return value


def vector(name: str, data: Any, length: int | None = None) -> Floats:
    """Check a one-dimensional array of finite numbers."""
    try:
        values = np.array(data, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{_subject(name)} must be a sequence of numbers, not {data!r:.60}.") from None
    if values.ndim != 1 or length not in (None, len(values)):
        wanted = "one-dimensional" if length is None else f"{length} numbers"
        raise InputError(f"{_subject(name)} must be {wanted}, but has shape {values.shape}.")
    if not np.isfinite(values).all():
        position = np.isfinite(values).argmin()
        raise InputError(
            f"{_subject(name)} holds {values[position]} at position {position}; every entry must be finite."
        )
    return values


def per_point(name: str, data: Any, points: Labels, default: float = 0.0) -> Floats:
    """Check one non-negative number for each point: a sequence, or a mapping or Series from label to number."""
    if is_frame(data) and len(named := data.columns.intersection(["weight", "count"])) == 1:
        data = data[named[0]]  # a result's own table
    if isinstance(data, Mapping) or (hasattr(data, "iloc") and data.ndim == 1 and not _is_positional(data, points)):
        entries = list(data.items())
        values = np.full(len(points), default)
        positions = locate(points, [label for label, _ in entries])
        values[positions] = 0
        np.add.at(values, positions, vector(name, [value for _, value in entries]))
    else:
        values = vector(
            f"{_subject(name)} (one for each point, or else a mapping from label to number)", data, len(points)
        )
    if values.min() < 0:
        raise InputError(
            f"{_subject(name)} is negative at point {show(points[int(values.argmin())])!r}; it must be >= 0."
        )
    return values


def _is_positional(series: Any, points: Labels) -> bool:
    """A full Series with the default index, whose numbers cannot be meant as labels, is a plain sequence."""
    default = range(len(points))
    return len(series) == len(points) and list(series.index) == list(default) and set(points) != set(default)


def counts(name: str, data: Any, points: Labels, default: float = 0.0) -> Indices:
    """Check a whole number of runs for each point."""
    values = per_point(name, data, points, default)
    if (fractional := values % 1 != 0).any():
        position = fractional.argmax()
        raise InputError(
            f"{_subject(name)} must be whole numbers, but is {values[position]} at {show(points[position])!r}."
        )
    if values.max() > 2**53:
        point = show(points[int(values.argmax())])
        raise InputError(f"{_subject(name)} can be at most {2**53:,}, but is {values.max():g} at {point!r}.")
    return values.astype(np.int64)


def matrix(name: str, data: Any, layout: str) -> Any:
    """Check a two-dimensional array of finite real numbers. It keeps its dtype, and is not copied."""
    if isinstance(data, str | PathLike):
        raise InputError(
            f"{_subject(name)} must be a table of numbers, not the name of a file; read that with read_table."
        )
    if hasattr(data, "toarray"):
        if (cells := np.prod(data.shape, dtype=float)) > MOST_SPARSE_CELLS:
            raise InputError(
                f"{_subject(name)} is sparse, but is used as a dense table of {cells * 8e-9:,.1f} GB; the limit is "
                f"{MOST_SPARSE_CELLS:,} cells. Use fewer rows or columns."
            )
        data = data.toarray()
    elif np.ma.isMaskedArray(data):
        data = np.ma.filled(data.astype(float), np.nan)
    try:
        values = data.to_numpy() if is_frame(data) else np.asarray(data)
    except ValueError:
        raise InputError(f"The rows of {_subject(name)} differ in length; it must be a table: {layout}.") from None
    if values.ndim != 2 or values.size == 0:
        raise InputError(f"{_subject(name)} must be a non-empty table ({layout}), but has shape {values.shape}.")

    def refuse(row: int, column: int, advice: str) -> InputError:
        row_label = axis_labels(data, 0, len(values))[row]
        column_label = axis_labels(data, 1, values.shape[1])[column]
        cell = values[row, column]
        shown = repr(str(cell)) if isinstance(cell, str) else cell
        return InputError(
            f"{_subject(name)} holds {shown} in row {show(row_label)!r}, column {show(column_label)!r}; {advice}."
        )

    if values.dtype.kind not in "biuf":
        for (row, column), cell in np.ndenumerate(values):
            if not isinstance(cell, Real | np.bool_):
                raise refuse(row, column, "every entry must be a real number, so move names to the index or drop them")
        values = values.astype(float)
    if values.dtype.kind == "f" and not _sum_of_squares_is_finite(values):
        for block in blocks(len(values), values.shape[1], 1 << 20):
            if (bad := ~(np.abs(values[block], dtype=float) <= LARGEST_ENTRY)).any():
                row, column = np.argwhere(bad)[0]
                advice = f"entries must be finite and within ±{LARGEST_ENTRY:g}, so fill it in or drop its row"
                raise refuse(block.start + row, column, advice)
    return values


def _sum_of_squares_is_finite(values: Floats) -> bool:
    """The quickest pass that clears a table of NaN, infinity and huge entries."""
    if not (values.flags.c_contiguous or values.flags.f_contiguous):
        return False
    flat = values.ravel(order="K")
    rest = flat[: len(flat) % SERIAL_PRODUCT]
    rows = flat[len(rest) :].reshape(-1, SERIAL_PRODUCT)
    with np.errstate(all="ignore"):
        return bool(np.isfinite(rest @ rest + np.vecdot(rows, rows).sum()))
