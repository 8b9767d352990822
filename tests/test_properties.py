"""Hard random problems, held to brute force. Set FDESIGN_PROBLEMS=10000 for the long run."""

import os
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import LinearConstraint

import fdesign_cvx as fd
from fdesign_cvx.classes import finite
from fdesign_cvx.classes.pairs import scans
from fdesign_cvx.solvers import working_set
from tests.problems import awkward_table
from tests.reference import full_game, optimum_of, smooth_table

PROBLEMS = int(os.environ.get("FDESIGN_PROBLEMS", 200))
OUTLIERS = 510, 3740  # their games have entries that are clipped, in rows that bind
BLURRED = 3400  # its last tableau holds an inverse that is too inexact to refine
MERGED = 10109  # two rows differ in their last bits, which the roots of counts lose
GRID = np.linspace(0, 1, 12)


# Settings that send even a small table down each route of the scan, and of the game.
ROUTES = [
    [],
    [(finite, "PLAIN_PAIRS", 0)],
    [(finite, "PLAIN_PAIRS", 0), (scans, "LEAST_ROWS", 0), (scans, "ROWS_PER_TARGET", 0), (scans, "TILE_WORK", 1e6)],
    [(working_set, "MANY_BINDING", 1)],
]


def with_noise(table, rng):
    """Return a table that some noise allows, the noise, and the table as that noise measures it, in its own unit."""
    kind = rng.integers(6)
    if kind == 0:
        return table, np.exp(rng.normal(size=table.shape[1]) * rng.choice([0.3, 3])), table
    if kind == 1:
        counts = np.abs(table)
        return counts, fd.noise.Poisson(), 2 * np.sqrt(counts.astype(float))
    return table, None, table


def value_by_brute_force(measured, targets, weights, nu0):
    """Return V in rationals, pair by pair."""
    exact = np.frompyfunc(Fraction, 1, 1)
    used = np.flatnonzero(weights)
    measured = exact(measured[:, used].astype(float))
    value = Fraction(0)
    for first, second in combinations(range(len(measured)), 2):
        pair = targets[[first, second]].astype(float)
        sizes = np.abs(pair[0] - pair[1])  # rounding keeps order, so the peak is among the largest of these
        if sizes.any():
            peak = np.abs(np.subtract(*exact(pair[:, sizes == sizes.max()]))).max()
            coverage = Fraction(nu0) + (measured[first] - measured[second]) ** 2 @ weights[used]
            value = max(value, peak**2 / coverage)
    return value


@pytest.mark.parametrize("seed", sorted({*range(PROBLEMS), *OUTLIERS, BLURRED, MERGED}))
def test_a_hard_table_is_solved_and_proved_in_rationals(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    table = awkward_table(rng, rng.integers(1, 14), points := rng.choice([1, 3, 8, 20, 160]))
    variation = np.random.default_rng([seed, 1])
    table, noise, measured = (table, None, table) if seed in OUTLIERS else with_noise(table, variation)
    for setting in ROUTES[variation.integers(len(ROUTES))]:
        monkeypatch.setattr(*setting)
    functions = fd.FiniteClass(table, targets=(targets := table[:, ::2] if seed % 5 == 0 else None))
    nu0 = rng.choice([0, 0, 1e-10, 1e-3, 10]) * min(functions.largest_difference(), 1e150) ** 2
    cost, limits = rng.random(points), {}
    if seed % 3 == 0:
        limits["weight_bounds"] = rng.choice([0, 0.3]) / points, max(1.5 / points, rng.choice([0.1, 1]))
    if seed % 4 == 0:
        limits["constraints"] = LinearConstraint(cost, rng.choice([0, cost.mean()]), cost.mean() + 1e-15)
    if not nu0 and len(np.unique(measured, axis=0)) < len(np.unique(np.c_[measured, functions.targets], axis=0)):
        with pytest.raises(fd.InfeasibleError, match="nu0"):
            fd.solve(functions, nu0=nu0, noise=noise, **limits)
        return
    design = fd.solve(functions, nu0=nu0, noise=noise, method="bisection" if seed % 7 == 0 else "auto", **limits)

    bracket = fd.verify(functions, design, exact=True)
    assert (design.status, bracket.problems) == ("optimal", ())
    weights = np.array([Fraction(weight) for weight in design.weights])
    weights /= weights.sum()
    if isinstance(noise, np.ndarray):
        variances = np.array([Fraction(deviation) ** 2 for deviation in noise])
        weights *= variances.mean() / variances
    value = value_by_brute_force(measured, table if targets is None else targets, weights, nu0)
    assert bracket.upper == value
    assert design.value == pytest.approx(float(value), rel=1e-9, abs=1e-300)


@pytest.mark.parametrize("method", ["auto", "bisection"])
@pytest.mark.parametrize("seed", range(4))
def test_order_units_offsets_and_duplicates_change_nothing(seed, method):
    rng, table = np.random.default_rng(seed), smooth_table(12, 15, seed).round(3)
    rows, columns = (np.r_[rng.permutation(size), rng.integers(size, size=3)] for size in table.shape)
    unit = 10.0 ** rng.integers(-100, 100)
    changed = (table + rng.integers(10**5, size=15))[rows][:, columns] * unit
    design = fd.solve(fd.FiniteClass(changed), nu0=0.01 * unit**2, method=method)
    assert design.value == pytest.approx(optimum_of(full_game(table, 0.01)), rel=2e-6)


@pytest.mark.parametrize("criterion", "GI")
@pytest.mark.parametrize("seed", range(4))
def test_a_linear_class_depends_only_on_its_span(seed, criterion):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(200, 4))
    changed = (features @ rng.normal(size=(4, 6)) * 10.0 ** rng.integers(-30, 30, 6))[rng.permutation(200)]
    plain, other = (fd.solve(fd.LinearClass(table), criterion=criterion) for table in (features, changed))
    assert other.value == pytest.approx(plain.value, rel=2e-6)


CLASSES = {
    "finite": lambda: fd.FiniteClass(smooth_table(15, 12)),
    "linear": lambda: fd.LinearClass(np.vander(GRID, 3)),
    "holder": lambda: fd.HolderClass(GRID, beta=1),
    "parametric": lambda: fd.ParametricClass(lambda x, a, b: a * np.exp(-b * x), GRID, {"a": (1, 2), "b": (0.5, 4)}),
}
METHODS = {
    "auto": lambda functions: fd.solve(functions, nu0=0.01, tol=1e-3),
    "auto, stopped": lambda functions: fd.solve(functions, nu0=0.01, time_limit=0),
    "auto, hurried": lambda functions: fd.solve(functions, nu0=0.01, time_limit=0.002),
    "bisection": lambda functions: fd.solve(functions, nu0=0.01, tol=1e-2, method="bisection"),
    "bisection, stopped": lambda functions: fd.solve(functions, nu0=0.01, time_limit=0, method="bisection"),
    "greedy": lambda functions: fd.greedy(functions, 10, nu0=0.01),
    "frank_wolfe": lambda functions: fd.frank_wolfe(functions, 10, nu0=0.01),
    "subgradient": lambda functions: fd.subgradient(functions, 10, nu0=0.01),
    "plan": lambda functions: fd.plan(functions, 7, nu0=0.01),
}


@pytest.mark.parametrize("kind", CLASSES)
def test_every_method_brackets_the_same_optimum(kind):
    functions = CLASSES[kind]()
    designs = [method(functions) for method in METHODS.values()]
    rounding = 1e-9 if functions.certified else 1e-3
    assert max(design.lower_bound for design in designs) <= min(design.value for design in designs) * (1 + rounding)
    for name, design in zip(METHODS, designs):
        assert fd.evaluate(functions, design).value == pytest.approx(design.value, rel=rounding), name
        assert fd.verify(functions, design).problems == (), name
