"""Both exact methods on finite classes, against one dense LP and against closed forms."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import LinearConstraint

import fdesign_cvx as fd
from fdesign_cvx.backends import conic, simplex
from tests.reference import DATA, full_game, optimum_of, smooth_table, value_of

methods = pytest.mark.parametrize("method", ["auto", "bisection"])
HARD = json.loads((DATA / "hard/index.json").read_text(encoding="utf-8"))["cases"]
TABLE = smooth_table(20, 30)


def assert_reaches(design, optimum):
    assert design.status == "optimal"
    assert design.lower_bound * (1 - 1e-8) <= optimum <= design.value * (1 + 1e-8)
    assert design.value <= design.lower_bound * (1 + 1e-6)


@methods
@pytest.mark.parametrize("nu0", [0, 0.01])
@pytest.mark.parametrize("shape", [(2, 5), (12, 1), (25, 40), (15, 400)])
def test_matches_the_dense_lp(shape, nu0, method):
    table = smooth_table(*shape, seed=1)
    design = fd.solve(fd.FiniteClass(table), nu0=nu0, method=method)
    assert_reaches(design, optimum_of(full_game(table, nu0)))
    assert design.value == pytest.approx(value_of(table, design.weights, nu0), rel=1e-12)
    assert design.weights[design.weights > 0].min() > 1e-7


@methods
@pytest.mark.parametrize("case", HARD, ids=lambda case: case["name"])
def test_tables_that_break_naive_solvers(case, method):
    path = DATA / "hard" / case["file"]
    table = np.load(path) if path.suffix == ".npy" else np.loadtxt(path, delimiter=",")
    assert_reaches(fd.solve(fd.FiniteClass(table), nu0=case["nu0"], method=method), case["expected_V"])


@methods
def test_singletons_have_the_closed_form(method):
    design = fd.solve(fd.FiniteClass(np.eye(8)), nu0=0.01, method=method)
    assert_reaches(design, 1 / (0.01 + 2 / 8))
    assert design.weights == pytest.approx(1 / 8, abs=1e-5)


@methods
def test_targets_apart_from_the_points(method):
    design = fd.solve(fd.FiniteClass(TABLE[:, :18], targets=TABLE[:, 15:]), nu0=1e-3, method=method)
    assert_reaches(design, optimum_of(full_game(TABLE[:, :18], 1e-3, TABLE[:, 15:])))


@methods
def test_a_functional_counts_at_the_smaller_of_its_two_signs(method):
    h = TABLE[1:] - TABLE[0]
    design = fd.solve(fd.FiniteClass.from_differences(h), nu0=lambda rows: 0.1 * np.exp(rows[:, 0]), method=method)
    assert_reaches(design, optimum_of((h**2 + 0.1 * np.exp(-abs(h[:, :1]))) / (h**2).max(axis=1, keepdims=True)))


@methods
@pytest.mark.parametrize("points", [30, 300])
@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_bounds_and_a_budget(points, unit, method):
    table, cost, bounds = smooth_table(15, points), np.linspace(1, 4, points), (0.1 / points, 0.1)
    functions, budget = fd.FiniteClass(table), LinearConstraint(unit * cost, ub=unit * 1.8)
    design = fd.solve(functions, weight_bounds=bounds, constraints=[budget], method=method)
    assert_reaches(design, optimum_of(full_game(table), bounds, cost, [1.8]))
    assert cost @ design.weights <= 1.8 + 1e-8
    assert fd.verify(functions, design).holds


def test_bisection_halves_the_interval_and_says_why():
    design = fd.solve(fd.FiniteClass(TABLE), method="bisection")
    optimum = optimum_of(full_game(TABLE))
    decided = [step for step in design.history if step.verdict in ("feasible", "infeasible")]
    assert len(decided) > 10
    assert all((step.t >= optimum) == (step.verdict == "feasible") for step in decided)


def test_bisection_without_ecos(monkeypatch):
    monkeypatch.setattr(conic, "find_spec", lambda name: None)
    design = fd.solve(fd.FiniteClass(TABLE), method="bisection")
    assert design.solver == "CLARABEL"
    assert_reaches(design, optimum_of(full_game(TABLE)))


def test_highs_takes_over_if_the_dense_simplex_gives_up(monkeypatch):
    monkeypatch.setattr(simplex, "PERTURBATIONS", ())
    design = fd.solve(fd.FiniteClass(TABLE))
    assert design.solver == "HiGHS"
    assert_reaches(design, optimum_of(full_game(TABLE)))


@methods
def test_a_stopped_solve_keeps_honest_bounds(method):
    design = fd.solve(fd.FiniteClass(TABLE), time_limit=0, method=method)
    assert design.status == "time_limit"
    assert design.lower_bound <= optimum_of(full_game(TABLE)) < design.value
    assert design.value == pytest.approx(value_of(TABLE, design.weights))


def test_ctrl_c_keeps_the_best_design():
    def interrupt(step):
        raise KeyboardInterrupt

    with pytest.raises(fd.Interrupted) as caught:
        fd.solve(fd.FiniteClass(TABLE), method="bisection", progress=interrupt)
    assert fd.verify(fd.FiniteClass(TABLE), caught.value.design).holds


def test_progress_goes_to_standard_error(capsys):
    design = fd.solve(fd.FiniteClass(TABLE), progress=True)
    output = capsys.readouterr()
    assert (output.out, output.err.count("<= optimum <=")) == ("", len(design.history))


def test_labels_reach_the_result_and_survive_pickling():
    frame = pd.DataFrame([[0, 0, 0], [1, -3, 2]], index=["flat", "wavy"], columns=["a", "b", "c"])
    design = pickle.loads(pickle.dumps(fd.solve(fd.FiniteClass(frame))))
    assert (design.support, design.hardest) == (["b"], "flat against wavy, at b")
    assert not design.weights.flags.writeable


@pytest.mark.parametrize("table", [[[1, 2, 3]], np.ones((4, 3))])
def test_nothing_to_tell_apart(table):
    design = fd.solve(fd.FiniteClass(table))
    assert (design.value, design.lower_bound, design.efficiency, design.status) == (0, 0, 1, "optimal")


@methods
def test_a_difference_that_no_allowed_point_shows_is_named(method):
    frame = pd.DataFrame([[0, 0], [0, 1], [1, 1]], index=["p", "q", "r"], columns=["near", "far"])
    with pytest.raises(fd.InfeasibleError, match="p against q"):
        fd.solve(fd.FiniteClass(frame), weight_bounds=(None, {"far": 0}), method=method)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"nu0": -1}, fd.InputError, "nu0"),
        ({"nu0": lambda rows: -np.ones(len(rows))}, fd.InputError, ">= 0"),
        ({"tol": 0}, fd.InputError, "tol"),
        ({"method": "simplex"}, fd.InputError, "bisection"),
        ({"criterion": "D"}, fd.InputError, "FiniteClass"),
        ({"constraints": [LinearConstraint(np.ones(3), ub=1)]}, fd.InputError, "30 points"),
        ({"weight_bounds": (0, 0.01)}, fd.InfeasibleError, "upper bounds"),
        ({"constraints": [LinearConstraint(np.arange(30), lb=40)]}, fd.InfeasibleError, "constraints"),
    ],
)
def test_bad_options_are_named(options, error, message):
    with pytest.raises(error, match=message):
        fd.solve(fd.FiniteClass(TABLE), **options)


def test_a_bare_array_is_refused():
    with pytest.raises(fd.InputError, match="FiniteClass.*LinearClass"):
        fd.solve(TABLE)


@pytest.mark.parametrize(("kind", "unneeded"), [("FiniteClass", "scipy.linalg"), ("LinearClass", "numba")])
def test_a_small_solve_loads_only_the_engine_that_it_needs(kind, unneeded):
    script = f"import sys, fdesign_cvx as fd; fd.solve(fd.{kind}([[0, 1], [1, 0], [2, 2]])); print(*sys.modules)"
    subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)  # it may have to compile
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "numpy" in loaded
    assert not {"cvxpy", "pandas", "matplotlib", unneeded} & set(loaded)


def test_ctrl_c_inside_ecos_is_not_lost(monkeypatch):
    ecos = pytest.importorskip("ecos")
    monkeypatch.setattr(ecos, "solve", lambda *data, **options: {"info": {"exitFlag": -4}})
    with pytest.raises(fd.Interrupted):
        fd.solve(fd.FiniteClass(TABLE), method="bisection")


def test_a_stopped_search_still_proves_what_an_even_mixture_does():
    design = fd.solve(functions := fd.FiniteClass(np.eye(20)), time_limit=0)
    assert (design.lower_bound, fd.verify(functions, design, exact=True).problems) == (pytest.approx(10), ())
