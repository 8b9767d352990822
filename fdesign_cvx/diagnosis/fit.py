"""What the fit of one model to the runs will be like."""

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..classes.linear.formula_class import FormulaClass
from ..classes.protocols import Sensitivities
from .aliases import omitted_terms
from .covariance import Covariance, rank_of
from .experiment import Experiment


class Fit:
    """One model, as the runs will estimate it."""

    def __init__(self, experiment: Experiment, model: Sensitivities) -> None:
        self.experiment = experiment
        self.model = model
        scenarios, _, responses, width = model.gradients.shape
        self.prior = np.full(scenarios, 1 / scenarios) if model.prior is None else model.prior
        self.names = [f"{model.name}.{name}" if model.name else name for name in model.parameters or range(width)]
        self.rows = experiment.rows(model)
        self.covariance = Covariance.of(experiment.adjusted(self.rows))
        fitted = self.covariance.rank
        self.block_df = 0
        if experiment.blocks is not None:
            indicators = experiment.blocks[:, None] == np.unique(experiment.blocks)
            fitted = rank_of(np.hstack([self.rows[0], indicators]))
            self.block_df = fitted - rank_of(self.rows[0])
        self.residual_df = experiment.runs * responses - fitted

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
        experiment = self.experiment
        if not isinstance(experiment.functions, FormulaClass):
            return pd.DataFrame(index=self.names)
        omitted = omitted_terms(experiment.functions, experiment.positions)
        if not omitted.shape[1]:
            return pd.DataFrame(index=self.names)
        gradients = np.zeros((1, len(experiment.functions.points), 1, omitted.shape[1]))
        gradients[0, experiment.positions, 0] = omitted
        others = experiment.adjusted(experiment.rows(Sensitivities(gradients)))[0]
        root = self.covariance.root[0]
        biases = root @ (root.T @ (experiment.adjusted(self.rows)[0].T @ others))
        biases[np.isinf(self.errors(np.eye(len(root))[None]))] = np.nan
        return pd.DataFrame(biases.round(12) + 0.0, index=self.names, columns=omitted.columns)

    def _mean(self, by_scenario: Floats) -> Floats:
        return self.prior[self.prior > 0] @ by_scenario[self.prior > 0]

    def _information_alone(self) -> Floats:
        """Return what the runs would know of each parameter if it were alone in the model, beside an intercept."""
        rows = self.rows if self.experiment.variance_ratio is None else self.experiment.adjusted(self.rows)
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
        experiment = self.experiment
        if experiment.noise.depends_on_mean:
            return np.full(len(self.names), np.inf)  # the mean gives the variance, so none is estimated
        if experiment.variance_ratio is None:
            return np.full(len(self.names), float(self.residual_df))
        spreads = pd.DataFrame(self.rows[0]).groupby(experiment.blocks).agg(np.ptp).max().to_numpy()
        return np.where(spreads == 0, self.block_df, self.residual_df).astype(float)
