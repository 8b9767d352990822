"""Checking a mean over the scenarios of a prior."""

import numpy as np

from ...criteria.bayesian import BayesianClass
from ..case import Case, Recomputed, recompute
from .local import DERIVATIVE_ERROR, directions_of, proof_of, scenarios_of


@recompute.register
def _bayesian(functions: BayesianClass, case: Case) -> Recomputed:
    found = functions.model.sensitivities()
    rivals = [part for part in (found if isinstance(found, tuple) else [found]) if part.gradients.shape[3]]
    scenarios = [local for part in rivals for local in scenarios_of(part, functions.noise)]
    prior = np.array([local.share for local in scenarios]) / len(rivals)
    weights = case.weights / case.weights.sum()
    assert not callable(case.nu0)
    counted = np.flatnonzero(prior)
    mean = prior[counted] @ [scenarios[row].loss(weights, case.nu0, case.criterion) for row in counted]
    is_determinant = case.criterion in ("D", "Ds")
    value = float(np.exp(mean) if is_determinant else mean)

    width = max(part.gradients.shape[3] for part in rivals)
    if (directions := directions_of(case, width)) is None or len(directions) != len(scenarios):
        return Recomputed(0.0, value, DERIVATIVE_ERROR)
    worths, best = proof_of(scenarios, directions, prior, case)
    # Jensen's inequality for logarithms, and that of Cauchy and Schwarz for traces.
    worth = np.exp(prior[counted] @ worths[counted]) if is_determinant else (prior @ np.sqrt(worths)) ** 2
    return Recomputed(float(worth / best) if best > 0 else 0.0, value, DERIVATIVE_ERROR)
