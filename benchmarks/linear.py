"""Linear classes: against R and plain cvxpy formulations, then every criterion and verb at large sizes."""

import tracemalloc
import warnings
from functools import partial

import cvxpy as cp
import numpy as np
import tables
from scipy.optimize import LinearConstraint
from threadpoolctl import threadpool_limits
from timing import main, report, timed

import fdesign_cvx as fd


def solve(features, targets=None, **options):
    design = fd.solve(fd.LinearClass(features, targets=targets), **options)
    assert design.status == "optimal"
    return design


def plain_cvxpy(features, targets=None, criterion="G", nu0=0.0, constraints=None):
    """Return the loss from Clarabel. G is in its compact form: one matrix inequality, linear in the targets."""
    count, size = features.shape
    weights, outer = cp.Variable(count, nonneg=True), np.einsum("ij,ik->jki", features, features).reshape(-1, count)
    information = cp.reshape(outer @ weights, (size, size), order="C") + nu0 * np.eye(size)
    rules = [cp.sum(weights) == 1] + ([constraints.A @ weights <= constraints.ub] if constraints else [])
    if criterion == "G":
        inverse, targets = cp.Variable((size, size), symmetric=True), features if targets is None else targets
        rules.append(cp.bmat([[information, np.eye(size)], [np.eye(size), inverse]]) >> 0)
        objective = cp.max(cp.sum(cp.multiply(targets @ inverse, targets), axis=1))
    else:
        objective = -cp.lambda_min(information) if criterion == "E" else -cp.log_det(information)
    with warnings.catch_warnings(action="ignore"):
        value = cp.Problem(cp.Minimize(objective), rules).solve(solver="CLARABEL")
    return {"G": value, "E": -1 / value, "D": np.exp(value / size)}[criterion]


def jobs(features, rng):
    count, size = features.shape
    return {
        "E": {"criterion": "E"},
        "ridge G": {"nu0": 0.1},
        "transductive G": {"targets": rng.normal(size=(500, size))},
        "D with a budget": {"criterion": "D", "constraints": LinearConstraint(rng.random(count), ub=0.3)},
    }


def conic():
    features = (rng := np.random.default_rng(7)).normal(size=(2000, 10))
    for name, options in jobs(features, rng).items():
        ours, design = timed(partial(solve, features, **options), 3)
        theirs, value = timed(partial(plain_cvxpy, features, **options))
        assert abs(value / design.value - 1) < 1e-4
        report(f"{name}, 2,000 x 10", ours, "cvxpy", theirs)


def variances(features):
    """One pass over all the points, which is the unit of time in which od_REX was measured."""
    root = np.identity(features.shape[1]) + 0.1
    for rows in np.split(features, range(4096, len(features), 4096)):
        np.einsum("pf,pf->p", image := rows @ root, image)


def rex():
    """Against od_REX of the R package OptimalDesign 1.0.3, which is not run: these are its recorded times."""
    rng = np.random.default_rng(7)
    for kind, shape, passes in [
        ("normal", (10_000, 10), (1800, 2620)),
        ("normal", (100_000, 20), (818, 1321)),
        ("normal", (100_000, 50), (2532, 2384)),
        ("normal", (1_000_000, 10), (126, 309)),
        ("quadratic", (3, 101), (176, 286)),
        ("quadratic", (5, 11), (453, 456)),
    ]:
        features = rng.normal(size=shape) if kind == "normal" else tables.response_surface(*shape)
        with threadpool_limits(1):
            unit = timed(partial(variances, features), 15)[0]
        for criterion, count in zip("DA", passes):
            ours = timed(partial(solve, features, criterion=criterion), 3)[0]
            report(f"{criterion}, {kind} {len(features):,} x {features.shape[1]}", ours, "od_REX", count * unit)


def large():
    rng = np.random.default_rng(7)
    for kind, features in ("normal", rng.normal(size=(100_000, 20))), ("quadratic", tables.response_surface(3, 101)):
        shape = f"{kind} {len(features):,} x {features.shape[1]}"
        for name, options in (
            {criterion: {"criterion": criterion} for criterion in "GDAI"} | jobs(features, rng)
        ).items():
            seconds, design = timed(partial(solve, features, **options), 2)
            tracemalloc.start()
            solve(features, **options)
            extra = tracemalloc.get_traced_memory()[1] / features.nbytes
            tracemalloc.stop()
            checking = timed(partial(fd.verify, fd.LinearClass(features, targets=options.get("targets")), design))[0]
            report(f"{name}, {shape}", seconds, note=f"extra memory {extra:.1f}x the features; verify {checking:.2f} s")
    cloud = rng.normal(size=(1_000_000, 3))
    report("enclosing_ellipsoid, 1,000,000 x 3", timed(partial(fd.enclosing_ellipsoid, cloud), 2)[0])


def awkward():
    """Problems whose optimum has very many points, ties or constraints."""
    rng = np.random.default_rng(7)
    rules = LinearConstraint(rng.normal(size=(300, 5000)), ub=0.01)
    curves = fd.LinearClass.from_samples(rng.normal(size=(100, 2000)).cumsum(axis=1))
    for name, features, options in [
        ("D, quadratic in 10 factors", tables.response_surface(10, 3), {"criterion": "D"}),
        ("ridge D, 50 x 2,000", rng.normal(size=(50, 2000)), {"criterion": "D", "nu0": 0.1}),
        ("G with caps of 1/2,000, 20,000 x 10", rng.normal(size=(20_000, 10)), {"weight_bounds": (None, 1 / 2000)}),
        ("D with 300 constraints, 5,000 x 10", rng.normal(size=(5000, 10)), {"criterion": "D", "constraints": rules}),
        ("ridge G, 100 sample curves on 2,000 points", curves.features, {"nu0": 0.025}),
    ]:
        report(name, timed(partial(solve, features, **options), 2)[0])


if __name__ == "__main__":
    main(rex, conic, large, awkward)
