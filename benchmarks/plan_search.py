"""What each part of the plan search is worth: the same seeded problems, with that part switched off."""

import sys
from itertools import product
from unittest.mock import patch

import numpy as np
from scipy.optimize import LinearConstraint
from tables import response_surface

import fdesign_cvx as fd
from fdesign_cvx.planning import tabu

SEEDS = range(6)
DIFFERENT = 1e-6  # a smaller relative change in the loss is a tie


def signs(seed):
    """Weighing designs, whose determinants have many local optima."""
    return fd.LinearClass(np.array(list(product([-1.0, 1.0], repeat=11)))[:1024]), 11, {"criterion": "D"}


def surface(seed):
    return fd.LinearClass(response_surface(5, 3)), 23 + seed, {"criterion": "D"}


def noise(seed):
    return fd.FiniteClass(np.random.default_rng(seed).normal(size=(60, 80))), 10, {}


def balance(seed):
    """An exact cost, which almost no single move keeps."""
    rng = np.random.default_rng(seed)
    costs = rng.integers(1, 100, 60)
    options = {"criterion": "D", "constraints": LinearConstraint(costs, 500, 500)}
    return fd.LinearClass(rng.normal(size=(60, 6))), 10, options


def budget(seed):
    """A tight budget, where the dear points are the informative ones."""
    features = np.random.default_rng(seed).normal(size=(100, 8))
    costs = np.square(features).sum(axis=1)
    return fd.LinearClass(features), 12, {"criterion": "A", "constraints": LinearConstraint(costs, ub=72)}


PARTS = {
    "tabu": (patch.object(tabu, "_prefer", lambda allowed, sinks: None), [signs, surface, noise]),
    "overstep": (patch.object(tabu, "INFEASIBLE_MOVE_RATE", 0.0), [balance, budget]),
}


def losses(problem):
    values = []
    for seed in SEEDS:
        functions, runs, options = problem(seed)
        values.append(fd.plan(functions, runs, seed=seed, **options).value)
    return np.array(values)


if __name__ == "__main__":
    print("| Switched off | Problems | Worse | Better | Mean change in loss | Largest |\n|---|---|--:|--:|--:|--:|")
    for part in sys.argv[1:] or PARTS:
        switch, problems = PARTS[part]
        for problem in problems:
            whole = losses(problem)
            with switch:
                changes = losses(problem) / whole - 1
            counts = f"{(changes > DIFFERENT).sum()} of {len(changes)} | {(changes < -DIFFERENT).sum()}"
            print(
                f"| {part} | {problem.__name__} | {counts} | {changes.mean():+.1%} | {changes.max():+.1%} |", flush=True
            )
