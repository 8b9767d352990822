"""Designs saved by version 0.1, which did not hold their problem."""

import hashlib
from typing import Any

import numpy as np

from ..arrays import blocks


def migrated(saved: dict[str, Any]) -> dict[str, Any]:
    """Return a file of format 1 in format 2, with the same meaning.

    Its "optimal" could rest on a search. Its D needs no change: a saved "D" is always the full one.
    """
    searched = saved["status"] == "optimal" and not saved["certified"]
    return saved | {
        "version": 2,
        "status": "converged" if searched else saved["status"],
        "problem": {"lines": [], "facts": {}},
        "value_is_bound": False,
        "standard_error": None,
        "singular": saved.get("singular", False),
        "blocks": None,
        "center": 0,
        "picks": [],
    }


def is_of_another_table(saved: dict[str, Any], functions: Any) -> bool:
    """Compare format 1's hash of the table, which rounding can upset, so that it earns only a note."""
    tables = (getattr(functions, name, None) for name in ("values", "samples", "features"))
    table = next((table for table in tables if isinstance(table, np.ndarray)), None)
    if table is None or not saved.get("fingerprint"):
        return False
    digest = hashlib.sha256(str(table.shape).encode())
    for block in blocks(*table.shape):
        twelve_digits = (table[block].astype("<f8") + 0.0).view("<u8") + 2**11 >> 12
        digest.update(np.ascontiguousarray(twelve_digits).data)
    return bool(digest.hexdigest() != saved["fingerprint"])
