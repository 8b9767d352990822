"""For each file in ``tests/data/format_1``, the class that it was made for, and the call that made it."""

import numpy as np
from scipy.optimize import LinearConstraint

import fdesign_cvx as fd

X = np.linspace(0, 4, 9)
CURVES = np.exp(-np.outer([0.1, 0.3, 0.5, 1, 2, 3], X))
RANGES = {"top": (1, 2), "half": (0.5, 2)}
RIVALS = {"curve": (fd.catalog.michaelis_menten, RANGES), "line": (lambda x, slope: slope * x, {"slope": (0.2, 0.5)})}
BUDGET = [LinearConstraint(1 + X, ub=2.5)]


class Own(fd.FunctionClass):
    def hardest(self, weights, nu0):
        return fd.Differences.of(CURVES, nu0)


def timber():
    grid = fd.candidate_grid(wood=["oak", "ash"], load=[0, 1, 2])
    return fd.LinearClass.from_formula("wood * load + I(load**2)", grid)


PROBLEMS = {
    "finite": (lambda: fd.FiniteClass(CURVES), lambda f: fd.solve(f, nu0=1e-3, constraints=BUDGET)),
    "differences": (lambda: fd.FiniteClass.from_differences(CURVES), fd.solve),
    "linear": (lambda: fd.LinearClass(np.vander(X, 3)), lambda f: fd.solve(f, criterion="E", constraints=BUDGET)),
    "full_d": (lambda: fd.LinearClass(np.vander(X, 3), targets=[[1, 0, 0]]), lambda f: fd.solve(f, criterion="D")),
    "formula": (timber, lambda f: fd.plan(f, 7, criterion="A", existing={0: 1})),
    "model": (
        lambda: fd.LinearClass.from_model(fd.catalog.michaelis_menten, X, {"top": 1, "half": 1}),
        lambda f: fd.solve(f, criterion="D"),
    ),
    "samples": (lambda: fd.LinearClass.from_samples(CURVES), lambda f: fd.plan(f, 3, noise=0.05, criterion="I")),
    "parametric": (
        lambda: fd.ParametricClass(fd.catalog.michaelis_menten, X, RANGES),
        lambda f: fd.solve(f, nu0=1e-3, tol=1e-3),
    ),
    "rivals": (lambda: fd.ParametricClass.from_rivals(RIVALS, X), lambda f: fd.plan(f, 6, noise=0.1)),
    "lipschitz": (lambda: fd.HolderClass(X, beta=1), lambda f: fd.solve(f, nu0=0.1)),
    "smooth": (lambda: fd.HolderClass(X, beta=2), lambda f: fd.solve(f, nu0=0.1, tol=1e-3)),
    "own": (lambda: Own(range(9)), lambda f: fd.greedy(f, 4, nu0=0.1)),
}
