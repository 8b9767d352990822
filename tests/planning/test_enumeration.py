"""Small plans under every mixture of limits, held to a list of all the plans there are."""

from itertools import combinations_with_replacement

import numpy as np
import pytest
from scipy.optimize import LinearConstraint

import fdesign_cvx as fd
from fdesign_cvx.criteria import BY_NAME
from fdesign_cvx.planning import integer, stages
from fdesign_cvx.planning.search import PlanSearch
from tests.reference import full_game


def random_limits(rng, size):
    """Return some runs, options for `plan`, and every total that those allow."""
    runs, options = int(rng.integers(1, 7)), {}
    existing = (rng.random(size) < 0.25) * rng.integers(1, 3, size) * (rng.random() < 0.4)
    choices = combinations_with_replacement(range(size), runs)
    totals = existing + np.array([np.bincount(choice, minlength=size) for choice in choices])
    allowed = np.ones(len(totals), bool)
    if existing.any():
        options["existing"] = existing
    if rng.random() < 0.4:
        options["max_per_point"] = (
            int(rng.integers(1, 4)) if rng.random() < 0.5 else existing + rng.integers(0, 4, size)
        )
        allowed &= (totals <= options["max_per_point"]).all(axis=1)
    if rng.random() < 0.4:
        options["max_points"] = int(rng.integers(1, 6))
        allowed &= np.count_nonzero(totals, axis=1) <= options["max_points"]
    for _ in range(rng.choice([0, 0, 1, 1, 2])):
        costs = rng.integers(0, rng.choice([2, 10, 100]), size)
        spent, unit = totals @ costs, rng.choice([1, 0.1, 1e-7, 1e9])
        limit = rng.choice(spent) + rng.choice([0, 0, 0, 0.5])
        low, high = [(-np.inf, limit), (limit, np.inf), (limit, limit)][rng.integers(3)]
        options.setdefault("constraints", []).append(LinearConstraint(costs * unit, low * unit, high * unit))
        allowed &= (low <= spent) & (spent <= high)
    if rng.random() < 0.3:
        options["min_per_point"] = int(rng.integers(2, 4))
        allowed &= ((totals == 0) | (totals >= options["min_per_point"])).all(axis=1)
    return runs, options, totals[allowed]


def finite_problem(rng, size):
    shape = (int(rng.integers(1, 12)), size)
    table = [rng.normal(size=shape), rng.integers(0, 2, shape), rng.normal(size=shape) ** 5][rng.integers(3)]
    targets, nu0 = rng.normal(size=(shape[0], 2)) if rng.random() < 0.2 else None, rng.choice([0, 1e-6, 0.1])
    game = full_game(table, nu0, targets)

    def losses(weights):
        with np.errstate(divide="ignore"):
            return 1 / (weights @ game.T).min(axis=1, initial=np.inf)

    return fd.FiniteClass(table, targets=targets), {"nu0": nu0}, losses


def linear_problem(rng, size):
    width, criterion, nu0 = int(rng.integers(1, 5)), "GDAEI"[rng.integers(5)], rng.choice([0, 0, 0.05])
    features = rng.normal(size=(size, width)) if rng.random() < 0.6 else 1.0 * rng.integers(-1, 2, (size, width))
    own = [None, None, rng.normal(size=(2, width)), features[:1] + features[1:2]][rng.integers(4)]
    targets = features if own is None else own

    def losses(weights):
        sizes, axes = np.linalg.eigh(np.einsum("pn,ni,nj->pij", weights, features, features) + nu0 * np.eye(width))
        seen, parts = sizes > 1e-13, (targets @ axes) ** 2
        inverse = np.where(seen, 1 / np.maximum(sizes, 1e-13), np.inf)
        variances = (parts * np.where(seen[:, None] | (parts > 1e-20), inverse[:, None], 0)).sum(axis=2)
        by_name = variances.max(1), inverse.prod(1) ** (1 / width), inverse.sum(1), inverse.max(1), variances.mean(1)
        return by_name["GDAEI".index(criterion)]

    def quiet(weights):
        with np.errstate(invalid="ignore"):
            return losses(weights)

    if np.linalg.matrix_rank(features) < width:
        return linear_problem(rng, size)
    return fd.LinearClass(features, targets=own), {"nu0": nu0, "criterion": BY_NAME[criterion]}, quiet


def check(problem, seed):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(4, 9))
    functions, settings, losses = problem(rng, size)
    runs, options, totals = random_limits(rng, size)
    best = losses(totals / totals[0].sum()).min() if len(totals) else np.inf
    if best == np.inf:
        with pytest.raises(fd.InfeasibleError if problem is finite_problem else fd.DesignError):
            fd.plan(functions, runs, **settings, **options)
        return
    plan = fd.plan(functions, runs, **settings, **options)
    assert plan.counts.sum() == runs
    assert (totals == plan.total_counts).all(axis=1).any()
    assert plan.value == pytest.approx(losses(plan.weights[None])[0], rel=1e-7)
    assert plan.value == pytest.approx(best, rel=2e-6)
    assert plan.lower_bound <= best * (1 + 1e-9)
    assert plan.status == "optimal"
    assert fd.verify(functions, plan).holds


@pytest.mark.parametrize("problem", [finite_problem, linear_problem])
@pytest.mark.parametrize("seed", range(40))
def test_against_enumeration(problem, seed):
    check(problem, seed)


@pytest.mark.parametrize("seed", range(110, 170))
def test_depth_first_listing_finds_the_best_plan_by_itself(seed, monkeypatch):
    def with_ridge(rng, size):
        while True:
            functions, settings, losses = linear_problem(rng, size)
            if settings["nu0"] and settings["criterion"].name in "GDI":
                return functions, settings, losses

    monkeypatch.setattr(PlanSearch, "improve", lambda self, start, *_, **__: self.offer(start))
    monkeypatch.setattr(stages, "prove_by_scoring", lambda _: False)
    check(with_ridge, seed)


@pytest.mark.parametrize("listing", [True, False])
@pytest.mark.parametrize("seed", range(40, 70))
def test_either_proof_finds_the_best_plan_without_the_exchanges(listing, seed, monkeypatch):
    monkeypatch.setattr(PlanSearch, "improve", lambda self, start, *_, **__: self.offer(start))
    if not listing:
        monkeypatch.setattr(stages, "prove_by_striking_out", lambda *_: False)
    monkeypatch.setattr(integer, "QUICK_ROUNDS", 100)
    check(finite_problem, seed)


@pytest.mark.parametrize("seed", range(70, 110))
def test_listing_finds_the_best_linear_plan_without_the_exchanges(seed, monkeypatch):
    monkeypatch.setattr(PlanSearch, "improve", lambda self, start, *_, **__: self.offer(start))
    check(linear_problem, seed)
