"""Names of points and functions, and finding a point by its name."""

from collections.abc import Hashable, Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from .arrays import Indices
from .errors import InputError

Labels = Sequence[Hashable]


def is_frame(data: Any) -> bool:
    """Say whether ``data`` is a pandas DataFrame, without importing pandas."""
    return hasattr(data, "columns") and hasattr(data, "iloc")


def axis_labels(data: Any, axis: int, length: int) -> Labels:
    """Return a DataFrame's labels along ``axis``, or else 0, 1, 2, ..."""
    if not is_frame(data):
        return range(length)
    index = data.axes[axis]
    return range(index.start, index.stop, index.step) if hasattr(index, "step") else tuple(index.tolist())


def show(label: Hashable) -> str:
    """Return a label as a person would write it."""
    if isinstance(label, tuple):
        return "(" + ", ".join(map(show, label)) + ")"
    return f"{label:.12g}" if isinstance(label, float) else str(label)


def listing(labels: Iterable[Hashable], most: int = 6) -> str:
    """Join the first few labels for a message."""
    names = list(labels)
    shown = ", ".join(map(show, names[:most]))
    return shown + (f" and {len(names) - most} more" if len(names) > most else "")


def _key(label: Any) -> Hashable:
    """Make 0.3 find 0.1 + 0.2, and a row of coordinates find its tuple."""
    if isinstance(label, tuple | list | np.ndarray):
        return tuple(map(_key, label))
    if isinstance(label, Real) and not float(label).is_integer():
        return float(f"{label:.12g}")
    return label


def locate(labels: Labels, wanted: Iterable[Any], kind: str = "point") -> Indices:
    """Return the position of each wanted label; an unknown or repeated label is an `InputError`."""
    wanted = wanted if isinstance(wanted, np.ndarray) else list(wanted)
    if max(len(labels), len(wanted)) > 1000 and (exact := _locate_numbers(labels, wanted)) is not None:
        return exact
    positions: dict[Hashable, int] = {}
    for position, label in enumerate(labels):
        key = _key(label)
        positions[key] = -1 if key in positions else position
    found = []
    for label in wanted:
        key = _key(label)
        if key not in positions:
            twins = [other for other in positions if show(other) == show(key)]
            hint = f" Give it as {type(twins[0]).__name__}, not {type(key).__name__}." if twins else ""
            raise InputError(f"There is no {kind} {show(key)!r}; the {kind}s are {listing(labels)}.{hint}")
        if positions[key] < 0:
            raise InputError(f"Several {kind}s are named {show(key)!r}; give each its own label.")
        found.append(positions[key])
    return np.array(found, dtype=np.intp)


def _locate_numbers(labels: Labels, wanted: Any) -> Indices | None:
    """The quick way, for when all the labels are numbers and each wanted one is there exactly once."""
    try:
        known = np.arange(labels.start, labels.stop, labels.step) if isinstance(labels, range) else np.asarray(labels)
        wanted = np.asarray(wanted)
    except ValueError:
        return None
    if not all(array.ndim == 1 and array.size and array.dtype.kind in "iuf" for array in (known, wanted)):
        return None
    plain = isinstance(labels, range) and labels == range(len(labels))
    if plain and wanted.dtype.kind != "f" and 0 <= wanted.min() <= wanted.max() < len(labels):
        return wanted.astype(np.intp)
    order = np.argsort(known, kind="stable")
    first, end = (np.searchsorted(known[order], wanted, side) for side in ("left", "right"))
    return order[first] if (end == first + 1).all() else None
