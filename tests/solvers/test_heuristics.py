import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd
from fdesign_cvx.classes import finite
from fdesign_cvx.solvers.heuristics import algorithms, walk
from tests.reference import full_game, linear_loss, optimum_of, smooth_table, value_of

METHODS = fd.greedy, fd.frank_wolfe, fd.subgradient
RNG = np.random.default_rng(0)
TABLES = {
    "smooth": smooth_table(30, 25),
    "noise": RNG.random((25, 12)),
    "binary": RNG.integers(0, 2, (40, 15)),
    "three levels, with repeats": RNG.integers(0, 3, (20, 9)).repeat(2, axis=0).astype(np.float32),
    "cheating code": fd.catalog.cheating_code(4).values,
    "one point": RNG.random((6, 1)),
}


@pytest.fixture(params=["every pair", "small pool", "screened pool", "table"])
def route(request, monkeypatch):
    """Send small tables down each of the routes that large ones take."""
    monkeypatch.setattr(algorithms, "TABLE_LEAST_WORK", 0 if request.param == "table" else np.inf)
    if request.param.endswith("pool"):
        monkeypatch.setattr(walk, "POOL", 12)
    if request.param == "screened pool":
        monkeypatch.setattr(finite, "PLAIN_PAIRS", 0)


def plain_steps(table, nu0, weights, moves):
    squares = np.array([(f - g) ** 2 for f, g in combinations(np.asarray(table, dtype=float), 2)])
    values = []
    for keep, add in moves:
        scores = (squares / (nu0 + squares @ weights)[:, None]).max(axis=0)
        weights = keep * weights + add * np.eye(len(weights))[(scores >= scores.max() * (1 - 1e-12)).argmax()]
        values.append((squares.max(axis=1) / (nu0 + squares @ weights / weights.sum())).max())
    return weights, values


@pytest.mark.parametrize("name", TABLES)
def test_greedy_takes_the_printed_steps(name, route):
    table = TABLES[name]
    weights, values = plain_steps(table, 0.01, np.zeros(table.shape[1]), [(1, 1 / 40)] * 40)
    design = fd.greedy(fd.FiniteClass(table), 40, nu0=0.01, ties="first")
    assert design.weights == pytest.approx(weights)
    assert [step.value for step in design.history] == pytest.approx(values)


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("share", [lambda t: 2 / (t + 1), lambda t: 0.1 * (t % 3)])
def test_frank_wolfe_takes_the_printed_steps(name, share, route):
    table, moves = TABLES[name], [(1 - share(t), share(t)) for t in range(1, 31)]
    weights, values = plain_steps(table, 0.01, np.full(table.shape[1], 1 / table.shape[1]), moves)
    design = fd.frank_wolfe(fd.FiniteClass(table), 30, nu0=0.01, step_size=share, ties="first")
    assert design.weights == pytest.approx(weights)
    assert [step.value for step in design.history] == pytest.approx(values)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["smooth", "binary"])
def test_the_value_is_true_and_the_bound_is_proved(method, name, route):
    table, functions = TABLES[name], fd.FiniteClass(TABLES[name])
    design = pickle.loads(pickle.dumps(method(functions, 60, nu0=0.01)))
    assert design.value == pytest.approx(value_of(table, design.weights, 0.01))
    assert 0.6 <= design.lower_bound / optimum_of(full_game(table, 0.01)) <= 1 + 1e-9
    assert (design.status, len(design.history)) == ("heuristic", 60)
    assert fd.verify(functions, design).holds


@pytest.mark.parametrize("method", [*METHODS, lambda *a, **k: fd.frank_wolfe(*a, **k, step_size="line_search")])
@pytest.mark.parametrize(
    ("functions", "nu0"),
    [
        (fd.FiniteClass(TABLES["smooth"][:, ::2], targets=TABLES["smooth"][:, 1::2]), 0.01),
        (fd.FiniteClass(TABLES["smooth"]), lambda h: 0.01 * np.abs(h).max(axis=1) ** 2),
        (fd.FiniteClass.from_differences(TABLES["noise"]), 0.01),
        (fd.FiniteClass(TABLES["smooth"] * 1e-150), 1e-302),
        (fd.FiniteClass(TABLES["smooth"] * 1e150), 1e298),
        (fd.FiniteClass(TABLES["smooth"] + 1e9), 0.01),
        (fd.FiniteClass([[0, 0]], targets=[[1]]), 0.01),
        (fd.FiniteClass([[0, 0], [0, 0]], targets=[[1], [2]]), 0.01),
        (fd.FiniteClass(np.ones((3, 4))), 0.01),
        (fd.LinearClass(RNG.normal(size=(30, 3))), 0.01),
        (fd.LinearClass(RNG.normal(size=(30, 3)), targets=[[1, 2, 3]]), 0.01),
        (fd.LinearClass(np.zeros((3, 2))), 0.01),
        (fd.HolderClass(np.linspace(0, 1, 12), beta=1), 0.01),
    ],
)
def test_every_kind_of_class(method, functions, nu0):
    design = method(functions, 15, nu0=nu0)
    assert design.weights.sum() == pytest.approx(1)
    assert design.value == pytest.approx(fd.evaluate(functions, design).value)
    assert design.lower_bound <= fd.solve(functions, nu0=nu0).value * (1 + 1e-9)
    assert fd.verify(functions, design).holds


@pytest.mark.parametrize("method", METHODS)
def test_a_time_limit_keeps_the_steps_made(method):
    design = method(fd.FiniteClass(TABLES["smooth"]), 1000, nu0=0.01, time_limit=0)
    assert (design.status, len(design.history), design.weights.sum()) == ("time_limit", 1, pytest.approx(1))
    assert 0 < design.lower_bound < design.value == pytest.approx(value_of(TABLES["smooth"], design.weights, 0.01))


@pytest.mark.parametrize("method", METHODS)
def test_a_single_precision_nu0_is_used_in_double_precision(method):
    functions = fd.catalog.thresholds(5)
    assert fd.verify(functions, method(functions, 3, nu0=np.float32(0.1))).holds


def test_labels_follow_through():
    table = pd.DataFrame([[0, 0], [1, 3]], index=["f", "g"], columns=["low", "high"])
    design = fd.greedy(fd.FiniteClass(table), 2, nu0=1)
    assert (design.support, design.hardest) == (["high"], "f against g, at high")


@pytest.mark.parametrize("step_size", [None, "line_search"])
def test_frank_wolfe_on_a_linear_class_is_wynn_or_fedorov(step_size):
    features, weights = np.random.default_rng(1).normal(size=(40, 4)), np.full(40, 1 / 40)
    for t in range(1, 201):
        variances = np.vecdot(features @ np.linalg.inv(features.T * weights @ features), features)
        share = (variances.max() / 4 - 1) / (variances.max() - 1) if step_size else 1 / (t + 1)
        weights += share * (np.eye(40)[variances.argmax()] - weights)
    design = fd.frank_wolfe(fd.LinearClass(features), 200, nu0=0, step_size=step_size)
    assert design.weights == pytest.approx(weights)
    assert design.value == pytest.approx(linear_loss(features, weights, "G"))
    assert 3.9 < design.lower_bound <= 4 + 1e-9 < design.value < 4.2


@pytest.mark.parametrize("name", ["smooth", "noise", "binary"])
def test_the_line_search_minimises_v(name, route):
    table, functions = TABLES[name], fd.FiniteClass(TABLES[name])
    game, uniform = full_game(table, 0.01), np.full(table.shape[1], 1 / table.shape[1])
    corner = plain_steps(table, 0.01, uniform, [(0, 1)])[0]
    shares = np.linspace(0, 1, 2001)
    best = 1 / (np.outer(game @ uniform, 1 - shares) + np.outer(game @ corner, shares)).min(axis=0).max()
    values = [step.value for step in fd.frank_wolfe(functions, 8, nu0=0.01, step_size="line_search").history]
    assert 0.99 * best <= values[0] <= best * (1 + 1e-9)
    assert (np.diff(values) <= 1e-9).all()


@pytest.mark.parametrize(("nu0", "step_size"), [(0.3, None), (0.3, "line_search"), (1e-9, 0.9)])
def test_frank_wolfe_with_a_ridge(nu0, step_size):
    features, weights, shares = (
        np.random.default_rng(2).normal(size=(20, 3)),
        np.full(20, 0.05),
        np.linspace(0, 1, 9999),
    )
    for t in range(1, 6):
        matrix = features.T * weights @ features + nu0 * np.eye(3)
        point = np.vecdot(features @ np.linalg.inv(matrix), features).argmax()
        way = np.outer(features[point], features[point]) + nu0 * np.eye(3) - matrix
        best = shares[np.linalg.det(matrix + shares[:, None, None] * way).argmax()]
        weights += {None: 1 / (t + 1), "line_search": best}.get(step_size, step_size) * (np.eye(20)[point] - weights)
    design = fd.frank_wolfe(fd.LinearClass(features), 5, nu0=nu0, step_size=step_size)
    assert design.weights == pytest.approx(weights, abs=1e-3)
    assert design.history[-1].value == pytest.approx(linear_loss(features, design.weights, "G", nu0))


def test_a_full_step_leaves_a_singular_design_that_later_steps_repair():
    design = fd.frank_wolfe(fd.LinearClass(np.eye(3)), 3, nu0=0, step_size=lambda t: 1 / t)
    assert [step.value for step in design.history] == pytest.approx([np.inf, np.inf, 3])


def test_the_printed_subgradient_step():
    table, weights, values = TABLES["noise"], np.full(12, 1 / 12), []
    game = full_game(table, 0.5)
    for t in range(1, 21):
        row = game[(game @ weights).argmin()]
        moved = weights + row / (row @ weights) ** 2 / np.sqrt(t)
        low, high = moved.min() - 1, moved.max()
        for _ in range(60):
            middle = (low + high) / 2
            low, high = (middle, high) if (moved - middle).clip(0).sum() > 1 else (low, middle)
        weights = (moved - low).clip(0)
        values.append(1 / (game @ weights).min())
    design = fd.subgradient(fd.FiniteClass(table), 20, nu0=0.5, step_size="printed")
    assert [step.value for step in design.history] == pytest.approx(values)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        (fd.greedy, {"nu0": 0}, "nu0 must be positive"),
        (fd.frank_wolfe, {"nu0": 0}, "nu0 must be positive"),
        (fd.subgradient, {"nu0": 0, "step_size": "printed"}, "nu0 must be positive"),
        (fd.subgradient, {"nu0": -1}, "nu0"),
        (fd.greedy, {"steps": 0}, "steps"),
        (fd.greedy, {"steps": 2.5}, "steps"),
        (fd.greedy, {"steps": 10**9}, "at most 1,000,000"),
        (fd.greedy, {"functions": np.eye(3)}, "Wrap it"),
        (fd.frank_wolfe, {"step_size": 1.5}, "between 0 and 1"),
        (fd.frank_wolfe, {"step_size": lambda t: 1 - t / 2}, r"step_size\(3\)"),
        (fd.frank_wolfe, {"step_size": "printed"}, "line_search"),
        (fd.subgradient, {"step_size": np.nan}, "between 0 and 1"),
    ],
)
def test_bad_input(method, options, message):
    with pytest.raises(fd.InputError, match=message):
        method(**{"functions": fd.catalog.singletons(3), "steps": 5, "nu0": 0.1} | options)


@pytest.mark.parametrize("labels", [2, 3])
@pytest.mark.parametrize("steps", [1, 2, 5, 40])
def test_greedy_opens_on_classifiers_with_the_printed_steps(labels, steps, route):
    table = np.random.default_rng(labels).integers(labels, size=(40, 25))
    table[:, 0], table[:, 3], table[7] = 0, table[:, 2], table[6]
    weights, values = plain_steps(table, 1e-3, np.zeros(25), [(1, 1 / steps)] * steps)
    design = fd.greedy(fd.FiniteClass(table), steps, nu0=1e-3, ties="first")
    assert design.weights == pytest.approx(weights)
    assert [step.value for step in design.history] == pytest.approx(values)
    assert design.value == pytest.approx(values[-1])
    assert fd.verify(fd.FiniteClass(table), design).holds


@pytest.mark.parametrize("nu0", [0, 0.01])
def test_updated_variances_do_not_drift(nu0):
    features = np.random.default_rng(0).normal(size=(60, 4)) * [1, 10, 0.1, 3]
    for design in (
        fd.frank_wolfe(fd.LinearClass(features), 500, nu0=nu0),
        fd.greedy(fd.LinearClass(features), 500, nu0=0.01),
    ):
        inverse = np.linalg.inv(features.T * design.weights @ features + design.nu0 * np.eye(4))
        assert design.history[-1].value == pytest.approx(np.vecdot(features @ inverse, features).max(), rel=1e-12)


@pytest.mark.parametrize("name", TABLES)
def test_each_random_pick_is_one_of_the_hardest_points(name, route):
    table = TABLES[name].astype(float)
    squares = np.array([(f - g) ** 2 for f, g in combinations(table, 2)])
    design, counts = fd.greedy(fd.FiniteClass(table), 30, nu0=0.01, seed=1), np.zeros(table.shape[1])
    for pick, step in zip(design.picks, design.history, strict=True):
        scores = (squares / (0.01 + squares @ counts / 30)[:, None]).max(axis=0)
        assert scores[pick] == pytest.approx(scores.max())
        counts[pick] += 1
        assert step.value == pytest.approx(value_of(table, counts / counts.sum(), 0.01))


def test_random_ties_spare_greedy_the_handicap_of_never_reaching_the_last_point(route):
    functions = fd.catalog.singletons(6)
    assert fd.greedy(functions, 300, nu0=1e-6, ties="first").value == pytest.approx(5, rel=1e-3)
    assert fd.greedy(functions, 300, nu0=1e-6).value == pytest.approx(3, rel=0.05)


@pytest.mark.parametrize("functions", [fd.LinearClass(np.eye(4)), fd.HolderClass(np.arange(4.0), beta=1)])
def test_any_tied_point_may_come_first(functions):
    assert {fd.greedy(functions, 1, nu0=0.1, seed=seed).picks[0] for seed in range(30)} == {0, 1, 2, 3}


@pytest.mark.parametrize("method", METHODS)
def test_a_region_is_refused(method):
    line = fd.LinearClass.from_formula("x", fd.Region({"x": (-1, 1)}))
    with pytest.raises(fd.InputError, match=method.__name__):
        method(line, 5, nu0=0.1)


def test_frank_wolfe_breaks_ties_by_its_seed():
    def chosen(**options):
        return fd.frank_wolfe(fd.FiniteClass(np.eye(4)), 1, nu0=0.1, **options).weights.argmax()

    assert {chosen(seed=seed) for seed in range(30)} == {0, 1, 2, 3}
    assert chosen(ties="first") == 0
