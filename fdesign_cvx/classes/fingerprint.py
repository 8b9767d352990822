"""A few numbers by which a saved design knows its table again."""

from typing import Any

import numpy as np

from ..arrays import blocks, golden_sequence
from ..description import Description
from .protocols import Tabular

FACT = "numbers"


def fingerprint(functions: Any) -> Description:
    """Return weighted sums of a class's tables, as a fact; nothing if it was not made from a table.

    Unlike a hash, they survive the last digit in which readers differ, and another order of the points.
    """
    kind = functions.describe().facts.get("class")
    if isinstance(functions, Tabular):
        tables = [functions.values, functions.targets]
    elif getattr(functions, "samples", None) is not None:
        tables = [functions.samples, *([] if functions.predicts_points else [functions.target_samples])]
    elif kind == "kernel":  # its features depend on the order of the points, but the covariance's row sums do not
        tables = [(functions.features @ functions.features.sum(axis=0))[None]]
    elif kind == "linear":
        tables = [functions.features.T, functions.targets.T]
    else:
        return Description()
    return Description(facts={FACT: [_sums(table) for table in tables]})


def _sums(table: np.ndarray) -> list[float]:
    """``table`` has a column for each point."""
    shares = _shares(len(table))
    parts = blocks(len(table), table.shape[1], 1 << 20)
    by_point = np.sum([shares[rows] @ table[rows].astype(float) for rows in parts], axis=0)
    sizes = np.sort(np.abs(by_point))
    shares = _shares(len(sizes))
    return [float(shares @ sizes), float(shares @ (np.sort(by_point.clip(0)) + sizes))]


def _shares(count: int) -> np.ndarray:
    """Return distinct positive weights that sum to about 1, and are the same on every machine."""
    return (0.5 + golden_sequence(count)) / count
