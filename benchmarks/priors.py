"""Bayesian and maximin D for a binary dose-response model, against plain cvxpy formulations.

Our times include making the class and its derivatives; cvxpy is handed the information matrices.
"""

import warnings

import cvxpy as cp
import numpy as np
import pandas as pd
from timing import main, report, timed

import fdesign_cvx as fd

DOSES = np.linspace(-4, 4, 1000)


def logistic(dose, centre, slope):
    return 1 / (1 + np.exp(-slope * (dose - centre)))


def scenarios(count):
    rng = np.random.default_rng(0)
    return pd.DataFrame({"centre": rng.uniform(-1.5, 1.5, count), "slope": rng.uniform(1, 3, count)})


def solve(draws, criterion):
    functions = fd.ParametricClass.from_draws(logistic, DOSES, draws)
    design = fd.solve(functions, criterion=criterion, noise=fd.noise.Bernoulli())
    assert design.status == "optimal"
    return design.value


def informations(draws):
    """Return, for each scenario, a column for each dose that holds its information matrix."""
    columns = []
    for centre, slope in draws.to_numpy():
        chance = logistic(DOSES, centre, slope)
        rows = np.array([np.full(len(DOSES), -slope), DOSES - centre]) * np.sqrt(chance * (1 - chance))
        columns.append((rows[:, None] * rows).reshape(4, -1))
    return columns


def maximum(objective, matrices):
    """Maximise a function of the scenarios' ``log det M / 2`` with Clarabel."""
    weights = cp.Variable(len(DOSES), nonneg=True)
    levels = cp.hstack([cp.log_det(cp.reshape(columns @ weights, (2, 2), order="C")) / 2 for columns in matrices])
    with warnings.catch_warnings(action="ignore"):
        return cp.Problem(cp.Maximize(objective(levels)), [cp.sum(weights) == 1]).solve(solver="CLARABEL")


def compare(job, draws, criterion, plain):
    ours, value = timed(lambda: solve(draws, criterion), 3)
    matrices = informations(draws)
    theirs, level = timed(lambda: plain(matrices))
    report(job, ours, "cvxpy", theirs, f"values differ by {abs(np.exp(-level) / value - 1):.0e}")
    assert abs(np.exp(-level) / value - 1) < 1e-4


def bayesian():
    compare(
        "Bayesian D, 200 scenarios x 1,000 points", scenarios(200), "D", lambda matrices: maximum(cp.mean, matrices)
    )


def maximin():
    def plain(matrices):
        optima = np.array([maximum(cp.sum, [columns]) for columns in matrices])
        return maximum(lambda levels: cp.min(levels - optima), matrices)

    compare("maximin D, 100 scenarios x 1,000 points", scenarios(100), "maximin D", plain)


if __name__ == "__main__":
    main(bayesian, maximin)
