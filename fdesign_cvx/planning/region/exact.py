"""The loss of the runs that a search returns, worked out afresh by the criterion itself."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from ...classes.linear.whitening import Information
from ...problem import Problem
from ...results.blocks import adjusted_for_blocks
from ...results.plan import Plan


class Score(NamedTuple):
    """A plan's loss, its information, and the variance at each of the problem's targets."""

    value: float
    information: Information
    variances: Floats


def score(problem: Problem, plan: Plan, features: Floats) -> Score:
    """Score a plan on a `Problem.linear` one, given the features of the plan's points."""
    whitened = problem.whitened
    weights = plan.weights
    if plan.run_points is not None and plan.run_blocks is not None:
        features = adjusted_for_blocks(features[plan.run_points], plan.run_blocks, plan.variance_ratio)
        weights = np.full(len(features), 1 / len(features))
    of_runs = replace(whitened, points=features @ whitened.to_features, basis=np.eye(whitened.rank))
    information = of_runs.information(weights)
    return Score(problem.loss.loss(whitened, information), information, whitened.variances(information))


def standard_error(problem: Problem, variance: float, runs: int) -> float | None:
    """Return that of a prediction with this variance for each unit of weight, if the problem has a noise."""
    if problem.noise is None or not problem.noise.scale:
        return None
    return float(problem.noise.scale * np.sqrt(variance / runs))
