"""What all results share: read-only arrays, a summary and a notebook view."""

from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ..domain import Coordinates
from ..labels import Labels, show

if TYPE_CHECKING:
    import pandas as pd

SHOWN_ROWS = 40


@dataclass(frozen=True, eq=False, repr=False)
class Record:
    """A frozen dataclass whose arrays are frozen too."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        Record.__post_init__(self)


@dataclass(frozen=True, eq=False, repr=False)
class Report(Record):
    """A record that shows itself as a few sentences and a table with a row for each point."""

    #: What the rows of the table are.
    _rows: ClassVar[str] = "point"

    def _headlines(self) -> list[str]:
        raise NotImplementedError

    def _table(self) -> tuple[Labels, dict[str, Any]]:
        """Return the row labels and the columns."""
        raise NotImplementedError

    def _hides_labels(self) -> bool:
        """On a region, the settings are what names a point."""
        return getattr(self, "is_on_region", False) and len(self._table()[1]) > 1

    def to_frame(self) -> "pd.DataFrame":
        """Return the result's table as a DataFrame."""
        import pandas as pd

        labels, columns = self._table()
        return pd.DataFrame(columns, index=pd.Index(labels, name=self._rows, tupleize_cols=False))

    def summary(self, rows: int | None = None) -> str:
        """Return the headlines and the table as text; ``rows`` cuts the table short."""
        cells, footer = self._cells(rows)
        widths = [max(map(len, column)) for column in zip(*cells)]
        lines = [
            "  ".join([line[0].ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(line[1:], widths[1:]))])
            for line in cells
        ]
        return "\n".join([*self._headlines(), "", *lines, *footer])

    def __repr__(self) -> str:
        return self.summary(SHOWN_ROWS)

    def _repr_html_(self) -> str:
        (header, *body), footer = self._cells(SHOWN_ROWS)
        rows = ["".join(f"<th>{escape(cell)}</th>" for cell in header)]
        rows += ["".join(f"<td>{escape(cell)}</td>" for cell in line) for line in body]
        table = "".join(f"<tr>{row}</tr>" for row in rows)
        above, below = ("<br>".join(map(escape, lines)) for lines in (self._headlines(), footer))
        # The two classes keep MathJax from typesetting a label that holds dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{above}</p><table>{table}</table>{below}</div>'

    def _cells(self, rows: int | None) -> tuple[list[list[str]], list[str]]:
        labels, columns = self._table()
        cells = [[self._rows, *columns]]
        for row, label in enumerate(labels[:rows]):
            values = (column[row] for column in columns.values())
            cells.append([show(label), *(f"{v:.6g}" if isinstance(v, float) else str(v) for v in values)])
        if self._hides_labels():
            cells = [line[1:] for line in cells]
        hidden = len(labels) - len(cells) + 1
        return cells, [f"... and {hidden} more; see to_frame()"] if hidden else []


def described_rows(
    points: Labels, coordinates: Coordinates, rows: Any, keep_settings: bool = False, **columns: np.ndarray
) -> tuple[Labels, dict[str, Any]]:
    """Return a table of the chosen points: their coordinates, where the labels do not say them, then ``columns``."""
    labels = [points[row] for row in rows]
    settings = {name: values[rows] for name, values in coordinates.items()}
    if not keep_settings and [label if isinstance(label, tuple) else (label,) for label in labels] == list(
        zip(*settings.values())
    ):
        settings = {}
    renamed = {f"{name}_" if name in columns else name: values for name, values in settings.items()}
    return labels, renamed | {name: values[rows] for name, values in columns.items()}
