from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd

from_formula = fd.LinearClass.from_formula
LINE = fd.Region({"x": (-1, 1)})
CUT = fd.Region({"x": (-1, 1), "y": (-1, 1)}, where="x + y <= 1")


@pytest.mark.parametrize(("low", "high"), [(-1, 1), (2_460_000, 2_460_020)])
@pytest.mark.parametrize("criterion", "DG")
def test_a_cubic_gets_the_roots_of_legendres_derivative(low, high, criterion):
    design = fd.solve(from_formula("x + I(x**2) + I(x**3)", fd.Region({"x": (low, high)})), criterion=criterion)
    coded = (2 * design.to_frame()["x"] - low - high) / (high - low)
    assert coded.tolist() == pytest.approx([-1, -(0.2**0.5), 0.2**0.5, 1], abs=1e-3)
    assert (design.status, design.certified) == ("converged", False)


@pytest.mark.parametrize(
    ("criterion", "value"), [("A", 8), ("E", 5), ("I", 32 / 15), ("G", 3), ("D", 6.75 ** (1 / 3) / 25**2)]
)
def test_only_d_depends_on_the_units(criterion, value):
    functions = from_formula("quadratic", fd.Region({"heat": (150, 200)}))
    design = fd.solve(functions, criterion=criterion, noise=2)
    assert design.value == pytest.approx(value, rel=1e-5)
    assert fd.verify(functions, design).holds


def test_a_cut_region_is_just_better_than_a_fine_grid():
    grid = fd.candidate_grid(x=np.linspace(-1, 1, 101), y=np.linspace(-1, 1, 101)).query("x + y <= 1.00001")
    listed = fd.solve(from_formula("quadratic", grid), criterion="D")
    design = fd.solve(from_formula("quadratic", CUT), criterion="D")
    assert 0.9995 * listed.value < design.lower_bound <= design.value < listed.value
    assert CUT.contains(design.to_frame()).all()


def test_steps_limit_the_runs_but_not_the_predictions():
    functions = from_formula("quadratic", fd.Region({"x": (0, 3)}, steps={"x": 1}))
    between = from_formula(
        "quadratic", fd.candidate_grid(x=range(4)), targets=fd.candidate_grid(x=np.linspace(0, 3, 301))
    )
    assert fd.solve(functions).value == pytest.approx(fd.solve(between).value, rel=1e-5)


@pytest.mark.parametrize("half", [0.05, 30])
def test_a_local_design_at_any_scale(half):
    model = fd.LinearClass.from_model(
        fd.catalog.michaelis_menten, fd.Region({"x": (0, 1000)}), {"top": 1, "half": half}
    )
    assert fd.solve(model, criterion="D").support == pytest.approx([half * 1000 / (2 * half + 1000), 1000], rel=5e-3)


def test_a_worst_case_over_parameters():
    def enzyme(points):
        return fd.ParametricClass(fd.catalog.michaelis_menten, points, {"top": 1, "half": (0.5, 2)})

    functions = enzyme(fd.Region({"x": (0, 10)}))
    design = fd.solve(functions, tol=1e-3)
    assert design.value == pytest.approx(fd.solve(enzyme(np.linspace(0, 10, 401)), tol=1e-3).value, rel=3e-3)
    assert fd.verify(functions, design).holds


def test_evaluate_takes_the_maximum_and_the_mean_over_the_region():
    runs = pd.DataFrame({"x": [-1, -0.83, 0.9, 1]})
    x = (np.arange(20_000) + 0.5) / 10_000 - 1
    inverse = np.linalg.inv(np.vander(runs.x, 3).T @ np.vander(runs.x, 3) / 4)
    variances = np.vecdot(np.vander(x, 3) @ inverse, np.vander(x, 3))
    for criterion, expected in ("G", variances.max()), ("I", variances.mean()):
        found = fd.evaluate(from_formula("quadratic", LINE), runs, criterion=criterion, noise=1)
        assert (found.value, found.standard_error) == pytest.approx((expected, np.sqrt(variances.max() / 4)))


@pytest.mark.parametrize(("ratio", "value"), [(None, np.inf), (1, 6)])
def test_evaluate_honours_blocks(ratio, value):
    confounded = pd.DataFrame({"x": [-1, -1, 1, 1], "block": list("aabb")})
    assert fd.evaluate(from_formula("x", LINE), confounded, variance_ratio=ratio).value == pytest.approx(value)


def test_verify_searches_again():
    functions = from_formula("x + I(x**2) + I(x**3)", LINE)
    design = fd.solve(functions)
    moved = replace(design, coordinates={"x": np.array([-1, -0.4, 0.4, 1])})
    assert "claims the value" in fd.verify(functions, moved).problems[0]
    wider = replace(design, coordinates={"x": 1.1 * design.coordinates["x"]})
    assert "outside the region" in fd.verify(functions, wider).problems[0]
    assert "claims the bound" in fd.verify(functions, replace(design, lower_bound=4.01)).problems[0]


@pytest.mark.parametrize("options", [{"weight_bounds": (0, 0.5)}, {"noise": [1, 2]}, {"noise": {0.0: 1}}])
def test_options_for_listed_points_are_refused(options):
    with pytest.raises(fd.InputError, match="listed points"):
        fd.solve(from_formula("x", LINE), **options)


def test_a_narrow_peak_on_an_edge_is_planned_for_and_reported():
    def inhibited(x, top, half, affinity):
        return top * x.substrate / (half * (1 + x.inhibitor / affinity) + x.substrate)

    ranges = {"top": (0.8, 1.2), "half": (2, 8), "affinity": (1, 6)}
    functions = fd.ParametricClass(inhibited, fd.Region({"substrate": (0, 30), "inhibitor": (0, 60)}), ranges)
    plan = fd.plan(functions, 12, noise=0.05)
    shares = np.r_[0, np.geomspace(0.01, 1, 40)]
    grid = fd.candidate_grid(substrate=30 * shares, inhibitor=60 * shares)
    listed = fd.ParametricClass(inhibited, pd.DataFrame(plan.coordinates), ranges, targets=grid)
    assert plan.value == pytest.approx(fd.evaluate(listed, plan.counts, nu0=plan.nu0).value, rel=5e-3)
    assert plan.efficiency > 0.9
    assert fd.verify(functions, plan).holds


def test_verify_finds_the_peak_of_a_difference_that_is_not_hard_for_the_plan():
    def decay(x, start, rate, energy):
        return start * np.exp(-rate * x.time * np.exp(-energy / (1 + x.heat / 20)))

    ranges = {"start": (0.8, 1.2), "rate": (0.5, 3), "energy": (0.5, 2)}
    functions = fd.ParametricClass(decay, fd.Region({"time": (0, 30), "heat": (0, 60)}), ranges)
    plan = fd.plan(functions, 12, noise=0.05)
    assert fd.verify(functions, plan).holds
    assert not fd.verify(functions, replace(plan, lower_bound=1.02 * plan.lower_bound)).holds
