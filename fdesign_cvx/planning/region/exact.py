"""The loss of the runs that a search returns, worked out afresh by the criterion itself."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from ...classes.linear.whitening import Information
from ...problem import Problem
from .layout import Layout


class Score(NamedTuple):
    """A plan's loss, its information, and the variance at each of the problem's targets."""

    value: float
    information: Information
    variances: Floats


def score(problem: Problem, layout: Layout, features: Floats) -> Score:
    """Score the features of all runs, the existing ones first, on a `Problem.linear` one."""
    whitened = problem.whitened
    rows = layout.adjusted(features @ whitened.to_features)
    of_runs = replace(whitened, points=rows, basis=np.eye(whitened.rank))
    information = of_runs.information(np.full(len(rows), 1 / len(rows)))
    return Score(problem.loss.loss(whitened, information), information, whitened.variances(information))


def standard_error(problem: Problem, variance: float, runs: int) -> float | None:
    """Return that of a prediction with this variance for each unit of weight, if the problem has a noise."""
    if problem.noise is None or not problem.noise.scale:
        return None
    return float(problem.noise.scale * np.sqrt(variance / runs))
