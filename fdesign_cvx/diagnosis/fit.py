"""What the fit of one model to the runs will be like."""

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..classes.linear.formula_class import FormulaClass
from ..classes.protocols import Sensitivities
from ..classes.runs import Runs
from ..errors import InputError, argument
from ..noise import Noise
from ..results.blocks import adjusted_for_blocks
from .aliases import omitted_terms
from .covariance import Covariance, rank_of


class Fit:
    """One model, as the runs will estimate it. Runs in blocks must have a row each."""

    def __init__(self, runs: Runs, noise: Noise, model: Sensitivities) -> None:
        self.runs = runs
        self.noise = noise
        self.model = model
        scenarios, _, responses, width = model.gradients.shape
        self.prior = np.full(scenarios, 1 / scenarios) if model.prior is None else model.prior
        self.names = [f"{model.name}.{name}" if model.name else name for name in model.parameters or range(width)]
        self.rows = self._rows(model)
        self.covariance = Covariance.of(self._adjusted(self.rows))
        fitted = self.covariance.rank
        self.block_df = 0
        if runs.blocks is not None:
            indicators = runs.blocks[:, None] == np.unique(runs.blocks)
            fitted = rank_of(np.hstack([self.rows[0], indicators]))
            self.block_df = fitted - rank_of(self.rows[0])
        self.residual_df = runs.total * responses - fitted

    def errors(self, contrasts: Floats) -> Floats:
        """Return the root of each contrast's mean variance over the scenarios."""
        return np.sqrt(self._mean(self.covariance.variances(contrasts)))

    def parameters(self) -> pd.DataFrame:
        variances = self.covariance.variances(np.eye(len(self.names))[None])
        columns = {"standard_error": np.sqrt(self._mean(variances))}
        if (values := self.model.values) is not None:
            with np.errstate(divide="ignore", invalid="ignore"):
                relative = np.sqrt(self._mean(variances / np.square(values)))
            columns = {"value": self._mean(values), **columns, "relative_error": relative}
        with np.errstate(invalid="ignore"):
            inflation = self._mean(variances * self._information_alone())
        return pd.DataFrame(columns | {"vif": inflation, "df": self._freedom()}, index=self.names)

    def aliases(self) -> pd.DataFrame:
        """Return the coefficients of each omitted term's regression on the model's columns."""
        runs = self.runs
        if not isinstance(runs.functions, FormulaClass):
            return pd.DataFrame(index=self.names)
        omitted = omitted_terms(runs.functions, runs.positions)
        if not omitted.shape[1]:
            return pd.DataFrame(index=self.names)
        gradients = np.zeros((1, len(runs.functions.points), 1, omitted.shape[1]))
        gradients[0, runs.positions, 0] = omitted
        others = self._adjusted(self._rows(Sensitivities(gradients)))[0]
        root = self.covariance.root[0]
        biases = root @ (root.T @ (self._adjusted(self.rows)[0].T @ others))
        biases[np.isinf(self.errors(np.eye(len(root))[None]))] = np.nan
        return pd.DataFrame(biases.round(12) + 0.0, index=self.names, columns=omitted.columns)

    def _rows(self, found: Sensitivities) -> Floats:
        """Return the gradients of the observations over their noise, of shape (scenarios, observations, parameters)."""
        runs = self.runs
        scenarios, points, responses, _ = found.gradients.shape
        if found.means is None and self.noise.depends_on_mean:
            raise InputError(f"This {argument('noise')} depends on the mean, which features alone do not give.")
        means = np.zeros((1, points, responses)) if found.means is None else found.means
        self.noise.require_possible(means.mT, runs.functions.domain)
        precision = self.noise.on_sites(points, responses).precision(means.reshape(len(means), -1))
        worth = precision.reshape(-1, points, responses)[:, runs.positions] * runs.amounts[:, None]
        rows = found.gradients[:, runs.positions] * (np.sqrt(worth) / self.noise.scale)[..., None]
        return rows.reshape(scenarios, len(runs.positions) * responses, -1)

    def _adjusted(self, rows: Floats) -> Floats:
        """Take from `rows` what the blocks absorb."""
        blocks = self.runs.blocks
        if blocks is None:
            return rows
        if rows.shape[:2] != (1, len(blocks)):
            raise InputError("Blocks are for a linear model with one response; drop the column 'block'.")
        return adjusted_for_blocks(rows[0], blocks, self.runs.variance_ratio)[None]

    def _mean(self, by_scenario: Floats) -> Floats:
        return self.prior[self.prior > 0] @ by_scenario[self.prior > 0]

    def _information_alone(self) -> Floats:
        """Return what the runs would know of each parameter if it were alone in the model, beside an intercept."""
        rows = self.rows if self.runs.variance_ratio is None else self._adjusted(self.rows)
        alone = np.square(rows).sum(axis=1)
        gradients = self.model.gradients.reshape(-1, len(self.names))
        if not len(constants := np.flatnonzero((np.ptp(gradients, axis=0) == 0) & (gradients[0] != 0))):
            return alone
        intercept = constants[0]
        shared = np.square(np.vecdot(rows.mT, rows[:, None, :, intercept])) / alone[:, [intercept]]
        centred = np.maximum(alone - shared, 0)
        centred[:, intercept] = np.nan
        return centred

    def _freedom(self) -> Floats:
        """Return each test's degrees of freedom. A term that is constant in random blocks is tested between them."""
        if self.noise.depends_on_mean:
            return np.full(len(self.names), np.inf)  # the mean gives the variance, so none is estimated
        if self.runs.variance_ratio is None:
            return np.full(len(self.names), float(self.residual_df))
        spreads = pd.DataFrame(self.rows[0]).groupby(self.runs.blocks).agg(np.ptp).max().to_numpy()
        return np.where(spreads == 0, self.block_df, self.residual_df).astype(float)
