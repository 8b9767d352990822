"""What the user says about a file, and the rows and columns that this chooses."""

from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any, Self

import numpy as np
import pandas as pd

from ..arrays import Mask
from ..errors import InputError, argument
from ..labels import Labels, listing, show
from .cells import to_number

Names = Labels | np.ndarray


@dataclass(frozen=True)
class Options:
    """The arguments of `read_table` that apply to a file's cells, whatever its format."""

    columns: tuple[str, ...] = ()
    rows: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    long: tuple[str, ...] = ()
    transpose: bool = False
    header: bool | None = None
    block: int | str | None = None
    missing: str | None = None
    replicates: str | None = None

    def extended(self, arguments: dict[str, Any]) -> Self:
        """Return these options and some more; patterns are added to those that are there."""
        changes = dict(arguments)
        for name in arguments.keys() & {"columns", "rows", "exclude", "labels", "keep"}:
            changes[name] = getattr(self, name) + as_tuple(arguments[name])
        if "long" in arguments:
            changes["long"] = tuple(arguments["long"].split(","))
        return replace(self, **changes)

    def select(self, file: str, row_names: Names, column_names: Names, spare: Names = ()) -> tuple[Mask, Mask]:
        """Mark the rows and the columns to use. Patterns may also match ``spare`` names, to no effect."""
        rows = chosen(file, "row", row_names, self.rows)
        columns = chosen(file, "column", [*spare, *column_names], self.columns)[len(spare) :]
        for pattern in self.exclude:
            if (found := matches(column_names, pattern)).any():
                columns &= ~found
            elif (found := matches(row_names, pattern)).any():
                rows &= ~found
            elif not matches(spare, pattern).any():
                known = listing(column_names, 12)
                raise InputError(f"{file}: no column or row matches {pattern!r}; the columns are {known}.")
        if not (rows.any() and columns.any()):
            raise InputError(f"{file}: {argument('exclude' if self.exclude else 'columns')} leaves nothing of it.")
        return rows, columns

    def excludes(self, name: str) -> bool:
        return any(matches([name], pattern)[0] for pattern in self.exclude)

    def part_of(self, file: str, frame: pd.DataFrame) -> pd.DataFrame:
        """Return the chosen part of a table; if that is all of it, no copy."""
        rows, columns = self.select(file, frame.index, frame.columns)
        return frame if rows.all() and columns.all() else frame.loc[rows, columns]


def as_tuple(given: object) -> tuple[str, ...]:
    """Return one pattern, or several, as several."""
    return tuple(map(str, np.atleast_1d(np.array(given, dtype=object))))


def chosen(file: str, kind: str, names: Names, patterns: tuple[str, ...]) -> Mask:
    """Mark the names that match any of the patterns, each of which must match some; all, if there are none."""
    marked = np.full(len(names), not patterns)
    for pattern in patterns:
        if not (found := matches(names, pattern)).any():
            raise InputError(f"{file}: no {kind} matches {pattern!r}; the {kind}s are {listing(names, 12)}.")
        marked |= found
    return marked


def matches(names: Names, pattern: str) -> Mask:
    """Mark the names that equal a pattern; if none does, that match it in any case, or are numbers in its range."""
    if pattern == "*":
        return np.ones(len(names), dtype=bool)
    spellings = [[show(part) for part in (*name, name)] if isinstance(name, tuple) else [show(name)] for name in names]
    if (exact := np.array([pattern in texts for texts in spellings], dtype=bool)).any():
        return exact
    ends = [to_number(end) for end in pattern.split("..")]  # one number, or LOW..HIGH

    def fits(text: str) -> bool:
        return fnmatchcase(text.lower(), pattern.lower()) or ends[0] <= to_number(text) <= ends[-1]

    return np.array([any(map(fits, texts)) for texts in spellings], dtype=bool)
