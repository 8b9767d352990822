"""Plans on regions, against closed forms and published plans."""

from itertools import combinations, combinations_with_replacement, product

import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd
from fdesign_cvx.planning.region.search import RegionSearch


def model(formula, factors, levels=(-1, 1), **options):
    return fd.LinearClass.from_formula(formula, fd.Region({f"x{k}": levels for k in range(factors)}, **options))


def quadratic(runs):
    columns = [np.ones(len(runs)), *np.asarray(runs, float).T]
    return np.column_stack([first * second for first, second in combinations_with_replacement(columns, 2)])


def information(sheet):
    return quadratic(sheet).T @ quadratic(sheet) / len(sheet)


def michaelis_menten(x, top, half):
    return top * x / (half + x)


def test_box_and_drapers_six_runs():
    functions = model("quadratic", 2)
    plan = fd.plan(functions, 6, criterion="D")
    sheet = plan.run_sheet()
    assert 1 / plan.value == pytest.approx(np.linalg.det(information(sheet)) ** (1 / 6))
    assert 1 / plan.value > 0.42311
    assert (sheet == sheet.round(3)).all(axis=None)
    assert (plan.status, plan.certified) == ("heuristic", False)
    assert "Proved" not in plan.summary()
    assert fd.verify(functions, plan).holds
    assert sheet.equals(fd.plan(functions, 6, criterion="D").run_sheet())


def test_g_is_the_maximum_over_the_whole_region():
    plan = fd.plan(model("quadratic", 2), 6)
    grid = quadratic(list(product(np.linspace(-1, 1, 201), repeat=2)))
    largest = np.vecdot(grid @ np.linalg.inv(information(plan.run_sheet())), grid).max()
    assert largest <= plan.value * (1 + 1e-9) <= largest * 1.001
    assert 6 / plan.value > 0.744


@pytest.mark.parametrize(("criterion", "counts"), [("A", [5, 10, 5]), ("I", [5, 10, 5]), ("E", [4, 12, 4])])
def test_the_parabolas_optimal_weights_are_met(criterion, counts):
    plan = fd.plan(model("quadratic", 1), 20, criterion=criterion)
    assert (plan.support, plan.counts.tolist()) == ([-1, 0, 1], counts)


@pytest.mark.parametrize("criterion", "DG")
def test_forty_screening_runs_are_orthogonal(criterion):
    plan = fd.plan(model("linear", 39, [-1, 1]), 40, criterion=criterion)
    runs = plan.run_sheet().to_numpy()
    assert np.array_equal(runs.T @ runs, 40 * np.eye(39))
    assert plan.status == "converged"


@pytest.mark.parametrize("listed", [False, True])
def test_ties_go_to_resolution_five(listed):
    grid = fd.candidate_grid(**{f"x{k}": [-1, 1] for k in range(5)})
    functions = fd.LinearClass.from_formula("linear", grid) if listed else model("linear", 5)
    runs = fd.plan(functions, 16, criterion="D").run_sheet().to_numpy()
    assert not any(runs[:, word].prod(axis=1).sum() for size in (3, 4) for word in combinations(range(5), size))


@pytest.mark.parametrize("where", ["x0**2 + x1**2 <= 1", lambda at: at.x0**2 + at.x1**2 <= 1])
def test_a_disc_gets_an_equilateral_triangle(where):
    sheet = fd.plan(model("linear", 2, where=where), 3, criterion="D").run_sheet()
    assert np.square(sheet).sum(axis=1).max() <= 1
    assert abs(np.linalg.det(np.c_[np.ones(3), sheet])) == pytest.approx(3 * 3**0.5 / 2, rel=2e-3)


def test_a_special_cubic_gets_the_simplex_centroid_plan():
    functions = model("(x0 + x1 + x2)**3", 3, (0, 1), mixture=["x0", "x1", "x2"])
    blends = np.sort(fd.plan(functions, 7, criterion="D").run_sheet().to_numpy())
    assert blends.sum(axis=1) == pytest.approx(1, abs=1e-12)
    assert np.sort(blends[:, -1]) == pytest.approx([1 / 3, 0.5, 0.5, 0.5, 1, 1, 1], abs=2e-3)


def test_a_local_design_finds_a_point_near_the_low_end():
    functions = fd.LinearClass.from_model(michaelis_menten, fd.Region({"x": (0, 1000)}), {"top": 1, "half": 0.3})
    plan = fd.plan(functions, 6, criterion="D")
    assert plan.support == pytest.approx([0.3 * 1000 / 1000.6, 1000], rel=0.01)
    assert plan.counts.tolist() == [3, 3]


def test_one_target_gets_every_run():
    functions = fd.LinearClass.from_formula(
        "quadratic", fd.Region({"x": (0, 1)}), targets=pd.DataFrame({"x": [0.3337]})
    )
    plan = fd.plan(functions, 2)
    assert (plan.support, plan.singular) == ([0.3337], True)


def test_existing_runs_may_lie_outside():
    functions = model("linear", 1)
    plan = fd.plan(functions, 2, criterion="D", existing=pd.DataFrame({"x0": [1.5], "count": [2]}))
    assert plan.run_sheet()["x0"].tolist() == [-1, -1]
    assert plan.value == pytest.approx(1 / 1.25)
    assert fd.verify(functions, plan).holds


def test_centre_points_take_named_levels_in_turn():
    functions = fd.LinearClass.from_formula("linear", fd.Region({"heat": (150, 200), "oven": ["A", "B"]}))
    plan = fd.plan(functions, 8, criterion="D", center=4)
    sheet = plan.run_sheet()
    assert sorted(sheet["oven"][sheet["heat"] == 175]) == ["A", "A", "B", "B"]
    assert fd.verify(functions, plan).holds


def test_limits_on_the_support():
    assert fd.plan(model("quadratic", 1), 8, criterion="I", min_per_point=2).counts.tolist() == [2, 4, 2]
    assert fd.plan(model("linear", 1, [1, 2, 3, 4, 5]), 4, criterion="D", max_per_point=1).support == [1, 2, 4, 5]
    assert fd.plan(model("quadratic", 1), 30_000, criterion="D").counts.tolist() == [10_000] * 3


def test_no_time_and_ctrl_c_keep_a_plan(monkeypatch):
    functions = model("quadratic", 3)
    assert fd.plan(functions, 12, criterion="I", time_limit=0).status == "time_limit"

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(RegionSearch, "_follow_gradient", interrupt)
    with pytest.raises(fd.Interrupted) as caught:
        fd.plan(functions, 12, criterion="I")
    assert caught.value.design.value == pytest.approx(fd.evaluate(functions, caught.value.design).value)


@pytest.mark.parametrize(
    ("runs", "options", "cause"),
    [
        (5, {}, "cannot identify the 6 parameters; ask for at least 6"),
        (7, {"center": 3}, "at least 8"),
        (8, {"blocks": [2] * 4}, "3 differences between blocks; ask for at least 9"),
        (8, {"blocks": [4, 3]}, "add up to 7"),
        (8, {"blocks": 2}, "size of each block"),
        (8, {"blocks": [8, 0]}, "whole number >= 1"),
        (8, {"hard_to_change": ["x0"]}, "needs blocks"),
        (8, {"blocks": [4, 4], "hard_to_change": ["oven"]}, "names oven, but the factors are x0, x1"),
        (8, {"blocks": [4, 4], "hard_to_change": ["x0"]}, "at least 3 blocks"),
        (8, {"blocks": [4, 4], "variance_ratio": -1}, "variance_ratio must be"),
        (8, {"blocks": [4, 4], "min_per_point": 2}, "cannot keep min_per_point"),
        (8, {"center": 8}, "leaves none to plan"),
        (8, {"max_per_point": 1}, "refers to listed points"),
        (6000, {"blocks": [3000] * 2}, "the limit .* is 5,000"),
    ],
)
def test_refusals(runs, options, cause):
    with pytest.raises(fd.InputError, match=cause):
        fd.plan(model("quadratic", 2), runs, criterion="D", **options)


@pytest.mark.parametrize(("criterion", "optimum"), [("D", 1.9011), ("G", 28)])
def test_a_large_model_has_a_useful_bound(criterion, optimum, monkeypatch):
    monkeypatch.setattr("fdesign_cvx.planning.region.search.SECONDS", 0.05)
    monkeypatch.setattr("fdesign_cvx.planning.region.search.MAXIMUM_SECONDS", 0.05)
    functions = model("quadratic", 6, [-1, 0, 1] if criterion == "D" else (-1, 1))
    plan = fd.plan(functions, 32, criterion=criterion)
    assert 0.9 * optimum < plan.lower_bound <= optimum
    assert fd.verify(functions, plan).holds


def test_runs_that_all_but_coincide_become_repeats():
    region = fd.Region({"a": (0.1, 0.6), "b": (0.1, 0.7), "c": (0, 0.7), "t": (20, 60)}, mixture=["a", "b", "c"])
    sheet = fd.plan(fd.LinearClass.from_formula("quadratic", region), 16, criterion="I").run_sheet()
    coded = region.coded(sheet.drop_duplicates().to_numpy())
    assert min(np.abs(first - second).max() for first, second in combinations(coded, 2)) > 0.01
