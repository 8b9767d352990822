"""Answers worked out the slow and obvious way, with none of the package's code."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.optimize import linprog

DATA = Path(__file__).parent / "data"
PUBLISHED = json.loads((DATA / "reference_values.json").read_text(encoding="utf-8"))


def full_game(table, nu0=0.0, targets=None):
    """Return the matrix with a row ``(nu0 + h**2) / max h**2`` for every pair that differs on the targets."""
    table = np.asarray(table, dtype=float)
    targets = table if targets is None else np.asarray(targets, dtype=float)
    rows = []
    for i, j in combinations(range(len(table)), 2):
        if (peak := np.abs(targets[i] - targets[j]).max()) > 0:
            rows.append(((table[i] - table[j]) / peak) ** 2 + nu0 / peak / peak)
    return np.minimum(np.reshape(rows, (-1, table.shape[1])), 1e300)


def value_of(table, weights, nu0=0.0, targets=None):
    """Return V of weights or counts."""
    worst = (full_game(table, nu0, targets) @ weights / np.sum(weights)).min(initial=np.inf)
    return 1 / worst if worst > 0 else np.inf


def optimum_of(game, bounds=(0, 1), matrix=None, bound=()):
    """Return V* from one dense LP over weights within ``bounds`` with ``matrix @ weights <= bound``."""
    height, width = game.shape
    limits = np.empty((0, width)) if matrix is None else np.atleast_2d(matrix)
    result = linprog(
        np.r_[np.zeros(width), -1],
        A_ub=np.block([[-game, np.ones((height, 1))], [limits, np.zeros((len(limits), 1))]]),
        b_ub=np.r_[np.zeros(height), bound],
        A_eq=[np.r_[np.ones(width), 0]],
        b_eq=[1],
        bounds=[*np.broadcast_to(np.transpose(bounds), (width, 2)), (0, None)],
        options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
    )
    return 1 / result.x[-1]


def linear_loss(features, weights, criterion, nu0=0.0, targets=None):
    """Return a criterion's loss from the explicit inverse of a regular information matrix."""
    targets = features if targets is None else np.asarray(targets)
    inverse = np.linalg.inv(features.T * weights @ features / np.sum(weights) + nu0 * np.eye(features.shape[1]))
    variances, spectrum = np.vecdot(targets @ inverse, targets), np.linalg.eigvalsh(inverse)
    losses = variances.max(), np.exp(np.log(spectrum).mean()), spectrum.sum(), spectrum.max(), variances.mean()
    return losses["GDAEI".index(criterion)]


def smooth_table(functions, points, seed=0):
    """Return random curves of a few waves each."""
    rng = np.random.default_rng(seed)
    waves = np.cos(np.outer(np.arange(8), np.linspace(0, np.pi, points)))
    return rng.normal(size=(functions, 8)) / (1 + np.arange(8)) @ waves
