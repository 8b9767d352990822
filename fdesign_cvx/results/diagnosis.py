"""The precision that some runs will give, before they are made."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import plots
from ..arrays import Floats
from ..description import Description
from ..labels import Labels, listing, show
from .record import Report

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

NOTABLE_ALIAS = 0.05  # smaller ones are not worth a line of the summary
SHOWN_ALIASES = 4
SHOWN_TARGETS = 8  # so few are likely quantities of interest, and are named one by one


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Diagnosis(Report):
    """Standard errors, power and aliases of a least-squares or maximum-likelihood fit.

    Attributes
    ----------
    parameters
        A row for each: its ``standard_error``; its ``vif``, the factor by which the other columns inflate its
        variance; and the ``power`` of a two-sided test at 5%. A non-linear model adds the ``value`` and the
        ``relative_error``; a split plot adds each test's degrees of freedom, ``df``.
    aliases
        The bias of each parameter (row) for each unit of a second-order term that the formula leaves out (column).
    residual_df, pure_error_df
        The degrees of freedom left for the noise, within blocks if there are any; and those that come from repeats.
    targets, prediction_errors
        The standard error of the fit at each target; on a region, at an even sample of it.
    """

    _rows = "parameter"

    problem: Description
    runs: int
    parameters: "pd.DataFrame"
    aliases: "pd.DataFrame"
    residual_df: int
    pure_error_df: int
    targets: Labels
    prediction_errors: Floats
    notes: tuple[str, ...] = ()

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the fraction of the design space that is predicted within each standard error, and return the Axes."""
        return plots.fraction_of_space(self.prediction_errors, label="standard error of a prediction", ax=ax)

    def _headlines(self) -> list[str]:
        freedom = f"{self.residual_df} residual degrees of freedom, {self.pure_error_df} of them from repeats"
        lines = [*self.problem.lines, f"Diagnosis of {self.runs} runs: {freedom}", self._prediction_line()]
        if len(unknown := self.parameters.index[np.isinf(self.parameters["standard_error"])]):
            lines.append(f"These runs cannot estimate {listing(unknown)}")
        return [*lines, *self._alias_lines(), *self.notes]

    def _prediction_line(self) -> str:
        errors = self.prediction_errors
        if len(errors) <= SHOWN_TARGETS and all(isinstance(target, str) for target in self.targets):
            named = (f"{name}: {error:.4g}" for name, error in zip(self.targets, errors))
            return f"Standard error of {'; of '.join(named)}"
        median = np.sort(errors)[len(errors) // 2]
        return f"Standard error of a prediction: median {median:.4g}, worst {errors.max():.4g}"

    def _alias_lines(self) -> list[str]:
        if self.aliases.empty:
            return []
        # That a square biases the intercept is no news.
        effects = self.aliases.drop(index="Intercept", errors="ignore")
        sizes = np.nan_to_num(np.abs(effects.to_numpy()))
        notable = np.argwhere(sizes >= NOTABLE_ALIAS)
        if not len(notable):
            return ["Aliases: no second-order term that the formula leaves out would bias an effect"]
        largest = notable[np.argsort(-sizes[*notable.T], kind="stable")]
        pairs = (
            f"{show(effects.index[row])} by {effects.iat[row, column]:.2g} of {effects.columns[column]}"
            for row, column in largest
        )
        return [f"Aliases: terms left out would bias {listing(pairs, SHOWN_ALIASES)}"]

    def _cells(self, rows: int | None) -> tuple[list[list[str]], list[str]]:
        """Leave blank what does not apply, such as the intercept's variance inflation."""
        cells, footer = super()._cells(rows)
        return [[label, *("" if cell == "nan" else cell for cell in rest)] for label, *rest in cells], footer

    def _table(self) -> tuple[Labels, dict[str, Any]]:
        return list(self.parameters.index), {name: column.to_numpy() for name, column in self.parameters.items()}
