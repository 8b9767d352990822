"""Few runs under a Gaussian prior, held to plain formulas in the covariance."""

from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import LinearConstraint
from scipy.spatial.distance import cdist

import fdesign_cvx as fd
from fdesign_cvx.classes.linear.linear_class import LinearClass
from fdesign_cvx.planning.checked_limits import count_limits
from fdesign_cvx.planning.sensors import bound
from fdesign_cvx.planning.sensors.loss import SensorLoss
from fdesign_cvx.planning.sensors.prior import prior_of
from fdesign_cvx.planning.tabu import TabuSearch
from fdesign_cvx.problem import Problem


def kernel_class(size, seed=0):
    places = np.random.default_rng(seed).random((size, 3))
    scales = 1 + places[:, 0]
    covariance = np.exp(-cdist(places, places) / 0.8) * np.outer(scales, scales)
    return fd.LinearClass.from_kernel(covariance, places), covariance


def loss_of(covariance, chosen, noise, criterion):
    """The largest or the mean posterior variance; for D, what orders plans as the determinant does."""
    chosen = list(chosen)
    observed = covariance[np.ix_(chosen, chosen)] / noise**2 + np.eye(len(chosen))
    explained = np.einsum("ij,ij->j", covariance[chosen], np.linalg.solve(observed, covariance[chosen])) / noise**2
    variances = covariance.diagonal() - explained
    return {"G": variances.max(), "I": variances.mean(), "D": 1 / np.linalg.det(observed)}[criterion]


def runs_of(counts):
    return np.repeat(np.arange(len(counts)), counts)


@pytest.mark.parametrize("criterion", "GID")
@pytest.mark.parametrize("size", [60, 220])
def test_even_without_time_a_plan_is_no_worse_than_greedy(size, criterion):
    functions, covariance = kernel_class(size)
    greedy = [7]
    while len(greedy) < 7:
        others = set(range(size)) - set(greedy)
        greedy.append(min(others, key=lambda point: loss_of(covariance, [*greedy, point], 0.1, criterion)))
    existing = np.bincount([7], minlength=size)
    plan = fd.plan(functions, 6, noise=0.1, criterion=criterion, existing=existing, max_per_point=1, time_limit=0)
    ours = loss_of(covariance, runs_of(plan.total_counts), 0.1, criterion)
    assert ours <= loss_of(covariance, greedy, 0.1, criterion) * (1 + 1e-9)


@pytest.mark.parametrize("criterion", "GID")
def test_moves_know_the_loss_and_the_best_move(criterion):
    functions, covariance = kernel_class(30)
    limits = count_limits(functions.points, 5, None, None, None, ())
    problem = Problem.checked(functions, noise=0.5, criterion=criterion, nu0=None, runs=5)
    loss = SensorLoss(problem, prior_of(problem, limits))
    tabu = TabuSearch(loss.moves(np.arange(30), 5), limits, np.random.default_rng(0), np.inf)
    counts = np.bincount([1, 4, 4, 9, 20], minlength=30)
    options = tabu.options(counts[None])
    losses, scores, _ = tabu.moves.effects(counts[None], options, np.inf)
    expected = fd.evaluate(functions, counts, nu0=0.05, criterion=criterion).value
    assert [losses[0], loss.evaluate(counts)[0]] == pytest.approx([expected, expected])

    after = np.full(scores[0].shape, np.inf)
    for row, sink in np.argwhere(options.allowed[0]):
        moved = counts - np.eye(30, dtype=int)[options.sources[0, row]] + np.eye(30, dtype=int)[sink]
        after[row, sink] = loss_of(covariance, runs_of(moved), 0.5, criterion)
    chosen = np.where(options.allowed, scores, np.inf).argmin()
    assert after.flat[chosen] <= after.min() * (1.05 if criterion == "G" else 1 + 1e-9)


@pytest.mark.parametrize("criterion", "GID")
@pytest.mark.parametrize("limited", [False, True])
def test_a_large_problem_is_never_whitened_and_its_quick_bound_verifies(criterion, limited, monkeypatch):
    monkeypatch.setattr(SensorLoss, "work", 1e7)
    functions, _ = kernel_class(210)
    costs = np.linspace(1, 5, 210)
    options = {"noise": 1.0, "max_per_point": 1}
    if limited:
        options = {
            "noise": 1 + costs / 5,
            "existing": np.arange(210) == 3,
            "constraints": LinearConstraint(costs, ub=12),
        }
    exact = fd.plan(functions, 6, criterion=criterion, **options)
    with monkeypatch.context() as patch:
        patch.setattr(bound, "LARGE", 0)
        patch.setattr(LinearClass, "whitened", lambda *_, **__: pytest.fail("whitened"))
        plan = fd.plan(functions, 6, criterion=criterion, **options)
    checked = fd.verify(functions, plan)
    assert checked.holds, checked.problems
    assert checked.lower == pytest.approx(plan.lower_bound, rel=0.05)
    assert 0.5 * exact.lower_bound < plan.lower_bound <= exact.lower_bound * (1 + 1e-6)
    largest = fd.evaluate(functions, plan, criterion="G").value
    assert plan.standard_error == pytest.approx(plan.noise.scale * np.sqrt(largest / plan.total_counts.sum()))


@pytest.mark.parametrize("criterion", "GID")
def test_many_subsets_are_proved(criterion):
    functions, covariance = kernel_class(24)
    plan = fd.plan(functions, 21, noise=0.3, criterion=criterion, max_per_point=1)
    best = min(loss_of(covariance, chosen, 0.3, criterion) for chosen in combinations(range(24), 21))
    assert loss_of(covariance, runs_of(plan.counts), 0.3, criterion) == pytest.approx(best)
    assert fd.plan(functions, 8, noise=0.3, criterion=criterion, max_per_point=1).status == "optimal"  # of 735,471


def test_a_fine_grid_is_covered_evenly():
    # Between exact readings a random walk is a bridge, whose variance peaks at a quarter of the gap; after the last
    # reading it grows with the distance. So five readings on 2,100 steps leave at best gaps of 400, and 100.
    steps = np.arange(1.0, 2101, 2)
    plan = fd.plan(fd.LinearClass.from_kernel(np.minimum.outer(steps, steps), steps), 5, noise=1e-3, max_per_point=1)
    assert plan.standard_error**2 == pytest.approx(100, rel=0.03)


def test_runs_that_only_make_up_the_least_size_leave_one_plan():
    plan = fd.plan(kernel_class(210)[0], 3, noise=0.1, min_per_point=4, existing=np.arange(210) == 7)
    assert (plan.total_counts[7], plan.status) == (4, "optimal")
