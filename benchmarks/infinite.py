"""Infinite classes: the search over a model's parameters, and the Hölder classes."""

from functools import partial
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from timing import main, report, timed

import fdesign_cvx as fd
from fdesign_cvx.classes.parametric import pair_cost

DOSES = np.linspace(0, 100, 101)
RANGES = {"base": (0, 0.2), "top": (0.4, 0.8), "half": (2, 60), "hill": (0.7, 4)}


def solve_emax(doses=DOSES, model=fd.catalog.sigmoid_emax, nu0=1e-3, tol=1e-2):
    return fd.solve(fd.ParametricClass(model, doses, RANGES), nu0=nu0, tol=tol)


def one_call_each(objective, places, steps, width, clock):
    """Stand in for the batched descent: the same starts, costs, gradients and limit on the steps."""

    def cost_and_gradient(place, row):
        with np.errstate(all="ignore"):
            local = objective(place[None], np.array([row]))
        return (local.cost[0], local.gradient[0]) if np.isfinite(local.cost[0]) else (1e3, 0 * place)

    options = {"jac": True, "bounds": [(0, 1)] * places.shape[1], "options": {"maxiter": steps}}
    results = [minimize(cost_and_gradient, place, row, "L-BFGS-B", **options) for row, place in enumerate(places)]
    return np.array([result.x for result in results]), np.array([result.fun for result in results])


def emax():
    ours, design = timed(solve_emax, 3)
    with patch.object(pair_cost, "descend", one_call_each):
        theirs, other = timed(solve_emax)
    note = f"V = {design.value:.4f} against {other.value:.4f}"
    report("Sigmoid Emax, 101 doses, tol=1e-2", ours, "one `scipy.optimize.minimize` a start", theirs, note)


def fresh_draws():
    """Score the design on every pair of fresh curves, with none of the package's code."""
    seconds, design = timed(solve_emax)
    draws = np.random.default_rng(1).uniform(*np.transpose(list(RANGES.values())), (10_000, 4))
    curves = fd.catalog.sigmoid_emax(DOSES, *draws.T[..., None])
    seen, worst = (curves * np.sqrt(design.weights))[:, design.weights > 0], 0
    for start in range(0, len(curves), 200):
        block, rest = slice(start, start + 200), slice(start, None)
        peaks = cdist(curves[block], curves[rest], "chebyshev")
        worst = max(worst, (peaks**2 / (design.nu0 + cdist(seen[block], seen[rest], "sqeuclidean"))).max())
    report(
        "Sigmoid Emax, 101 doses, tol=1e-2", seconds, note=f"10,000 fresh draws reach {worst / design.value:.1%} of V"
    )


def models():
    def looped(dose, base, top, half, hill):
        return fd.catalog.sigmoid_emax(dose, base, top, float(half), hill)

    for job, options in {
        "101 doses, tol=1e-6": {"tol": 1e-6},
        "101 doses, tol=1e-6, nu0=0": {"tol": 1e-6, "nu0": 0},
        "5,001 doses, tol=1e-2": {"doses": np.linspace(0, 100, 5001)},
        "not elementwise, tol=1e-2": {"model": looped},
    }.items():
        seconds, design = timed(partial(solve_emax, **options))
        report(f"Sigmoid Emax, {job}", seconds, note=design.status)
    functions = fd.ParametricClass(fd.catalog.sigmoid_emax, DOSES, RANGES)
    seconds, plan = timed(lambda: fd.plan(functions, 60, noise=0.1, max_points=6))
    report("Sigmoid Emax, plan of 60 runs on 6 doses", seconds)
    given = np.repeat(DOSES, plan.counts)
    responses = np.random.default_rng(0).normal(fd.catalog.sigmoid_emax(given, 0.1, 0.6, 20, 2), 0.1)
    report("Sigmoid Emax, band", timed(lambda: fd.confidence_band(functions, given, responses, noise=0.1), 2)[0])


def holder():
    for job, points, beta, nu0 in [
        ("Lipschitz, 100 points", np.linspace(0, 1, 100), 1, 1e-3),
        ("Lipschitz, 1,000 points", np.linspace(0, 1, 1000), 1, 1e-3),
        ("Lipschitz, 30 x 30 points", np.mgrid[0:1:30j, 0:1:30j].reshape(2, -1).T, 1, 1e-3),
        ("beta=2, 200 points", np.linspace(0, 1, 200), 2, 1e-5),
    ]:
        functions = fd.HolderClass(points, beta=beta)
        seconds, design = timed(partial(fd.solve, functions, nu0=nu0, tol=1e-3))
        report(f"{job}, tol=1e-3", seconds, note=f"{design.status}, V = {design.value:.4g}")


def two_stage():
    points = np.linspace(0, 1, 101)
    for beta, nu0 in (1, 1e-2), (1, 1e-4), (2, 1e-4), (2, 1e-6), (2, 1e-8):
        functions = fd.HolderClass(points, beta=beta)
        seconds, weights = timed(partial(fd.catalog.two_stage_design, points, beta=beta, nu0=nu0))
        best = fd.solve(functions, nu0=nu0, tol=1e-3).value
        staged, uniform = (fd.evaluate(functions, each, nu0=nu0).value / best for each in (weights, np.ones(101)))
        note = f"optimum {best:.3g}; two-stage {staged:.2f}x that, uniform {uniform:.2f}x"
        report(f"Two-stage design, beta={beta}, nu0={nu0:g}", seconds, note=note)


if __name__ == "__main__":
    fd.solve(fd.FiniteClass(np.eye(3)))  # imports are not timed
    main(emax, fresh_draws, models, holder, two_stage)
