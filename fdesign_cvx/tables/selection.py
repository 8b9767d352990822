"""Choosing rows and columns by name."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from ..arrays import Mask
from ..errors import InputError
from ..labels import Labels, listing, show


@dataclass(frozen=True)
class Selection:
    """The patterns that the user gave for a file."""

    file: str
    rows: list[str]
    columns: list[str]
    exclude: list[str]
    labels: list[str]

    def masks(self, row_names: Labels, column_names: Labels) -> tuple[Mask, Mask]:
        """Mark the rows and the columns to use."""
        rows, columns = self.chosen("row", row_names, self.rows), self.chosen("column", column_names, self.columns)
        for pattern in self.exclude:
            if (found := matches(column_names, pattern)).any():
                columns &= ~found
            elif (found := matches(row_names, pattern)).any():
                rows &= ~found
            else:
                known = listing(column_names, 12)
                raise InputError(f"{self.file}: no column or row matches {pattern!r}; the columns are {known}.")
        if not (rows.any() and columns.any()):
            raise InputError(f"{self.file}: --exclude leaves nothing of the table.")
        return rows, columns

    def of(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return the chosen part of a table; if that is all of it, no copy."""
        rows, columns = self.masks(frame.index, frame.columns)
        return frame if rows.all() and columns.all() else frame.loc[rows, columns]

    def chosen(self, kind: str, names: Labels, patterns: list[str]) -> Mask:
        """Mark the names that match any of the patterns, each of which must match some; all, if there are none."""
        chosen = np.full(len(names), not patterns)
        for pattern in patterns:
            if not (found := matches(names, pattern)).any():
                raise InputError(f"{self.file}: no {kind} matches {pattern!r}; the {kind}s are {listing(names, 12)}.")
            chosen |= found
        return chosen


def matches(names: Labels, pattern: str) -> Mask:
    """Mark the names that equal a pattern or, if none does, that match it in any case."""
    if pattern == "*":
        return np.ones(len(names), dtype=bool)
    parts = [[show(part) for part in (*name, name)] if isinstance(name, tuple) else [show(name)] for name in names]
    exact = np.array([pattern in texts for texts in parts], dtype=bool)
    if exact.any():
        return exact
    return np.array([any(fnmatchcase(text.lower(), pattern.lower()) for text in texts) for texts in parts], dtype=bool)
