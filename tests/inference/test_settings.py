"""Runs given by their settings: off the list, in blocks, and on regions; and classes of a user's own."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import fdesign_cvx as fd
from fdesign_cvx.classes.protocols import Sensitivities

RUNS = pd.DataFrame({"heat": [100, 193, 150, 120, 200, 170, 110, 160], "block": list("aaabbbcc")})
SEEN = np.random.default_rng(0).normal(1 + 0.02 * RUNS["heat"] + 3 * (RUNS["block"] == "b"), 0.1)
LINE = fd.LinearClass.from_formula("heat", fd.candidate_grid(heat=[100, 150, 200]))
ROWS = np.column_stack([np.ones(8), RUNS["heat"]])
INDICATORS = pd.get_dummies(RUNS["block"]).to_numpy(float)


def test_runs_need_not_be_candidates():
    band = fd.confidence_band(LINE, RUNS[["heat"]], SEEN)
    assert band.estimate == pytest.approx(np.polyval(np.polyfit(RUNS["heat"], SEEN, 1), [100, 150, 200]))
    assert band.observed == pytest.approx(SEEN[[0, 2, 4]])
    assert "at heat=" in repr(band)
    drawn = band.plot(ax=Figure().subplots()).lines[-1].get_xydata()
    assert sorted(drawn.tolist()) == sorted(np.column_stack([RUNS["heat"], SEEN]).tolist())


def test_fixed_blocks_are_columns_of_the_regression():
    band = fd.confidence_band(LINE, RUNS, SEEN)
    rows = np.hstack([ROWS, (INDICATORS - INDICATORS.mean(axis=0))[:, 1:]])
    coefficients, squares = np.linalg.lstsq(rows, SEEN)[:2]
    errors = np.sqrt(squares / 4 * np.linalg.inv(rows.T @ rows).diagonal())
    assert list(band.fit.values()) == pytest.approx(coefficients[:2])
    assert list(band.standard_errors.values()) == pytest.approx(errors[:2])


def test_random_blocks_give_generalised_least_squares():
    band = fd.confidence_band(LINE, RUNS, SEEN, noise=0.5, variance_ratio=9)
    precision = np.linalg.inv(0.25 * (np.eye(8) + 9 * INDICATORS @ INDICATORS.T))
    covariance = np.linalg.inv(ROWS.T @ precision @ ROWS)
    assert list(band.fit.values()) == pytest.approx(covariance @ ROWS.T @ precision @ SEEN)
    assert list(band.standard_errors.values()) == pytest.approx(np.sqrt(covariance.diagonal()))


@pytest.mark.parametrize(
    ("functions", "runs", "options", "cause"),
    [
        (LINE, RUNS[["heat"]], {"noise": [1, 2, 3]}, "not all among"),
        (LINE, RUNS[["heat"]], {"variance_ratio": 1}, "column 'block'"),
        (LINE, RUNS, {"noise": fd.noise.Normal(cv=0.5)}, "several blocks"),
        (fd.HolderClass(RUNS[["heat"]], beta=1, amplitude=9), RUNS, {"noise": 1}, "several blocks"),
    ],
)
def test_refusals(functions, runs, options, cause):
    with pytest.raises(fd.InputError, match=cause):
        fd.confidence_band(functions, runs, SEEN, **options)


@pytest.mark.parametrize(
    "region",
    [
        fd.Region({"a": (0, 1)}),
        fd.Region({"a": (0, 1), "b": (0, 2), "c": ["x", "y"]}, where="a + b <= 2"),
        fd.Region(dict.fromkeys("abc", (0.1, 0.8)), mixture=list("abc")),
    ],
    ids=str,
)
def test_a_band_on_a_region_is_on_an_ordered_grid(region):
    rng = np.random.default_rng(0)
    runs = region.frame(region.sample(12, rng))
    band = fd.confidence_band(fd.LinearClass.from_formula("linear", region), runs, rng.normal(runs["a"], 0.01))
    grid = band.to_frame()
    assert len(grid) > 100
    assert grid["a"].is_monotonic_increasing
    assert region.contains(grid).all()
    assert band.covers(grid["a"])
    assert band.width < 0.3
    assert "coded units" in repr(band)


class Slopes(fd.FunctionClass):
    """Lines through the origin, measured at 1 and 2, to be predicted at 10."""

    def __init__(self):
        super().__init__([1, 2], ["far"])

    def hardest(self, weights, nu0):
        return fd.Differences.of([[1.0, 2.0]], nu0, targets=[[10.0]])


class ListedSlopes(Slopes):
    def members(self):
        return np.outer(np.linspace(0, 1, 201), [1, 2]), np.linspace(0, 10, 201)[:, None]


class DrawnSlopes(Slopes):
    def draw(self, count, *, seed=0):
        slopes = np.random.default_rng(seed).random((count, 1))
        return fd.FiniteClass(slopes * [1, 2], targets=10 * slopes)


class DifferentiableSlopes(Slopes):
    def sensitivities(self):
        return Sensitivities(np.reshape([1.0, 2.0], (1, 2, 1, 1)), targets=np.full((1, 1, 1), 10.0))


@pytest.mark.parametrize("own", [ListedSlopes, DrawnSlopes, DifferentiableSlopes])
def test_an_own_class_gets_a_band_at_its_targets(own):
    band = fd.confidence_band(own(), [2] * 4, [1.0] * 4, noise=0.04)
    assert list(band.targets) == ["far"]
    assert band.estimate == pytest.approx([5], abs=0.01)
    assert 1.9 < band.width / 2 / 0.1 < 4.5  # in standard errors
    assert own.__name__ in repr(band)


@pytest.mark.parametrize("own", [ListedSlopes, DrawnSlopes])
def test_an_own_class_gets_held_out_errors_at_its_targets(own):
    assert fd.held_out_error(own(), 4, noise=0.04).loc[(4, "plan"), "rms"] == pytest.approx(0.1, rel=0.15)


def test_a_fit_on_a_region_is_also_given_in_natural_units():
    functions = fd.LinearClass.from_formula("heat + I(heat**2)", fd.Region({"heat": (100, 200)}))
    band = fd.confidence_band(functions, RUNS[["heat"]], SEEN)
    coefficients, covariance = np.polyfit(RUNS["heat"], SEEN, 2, cov=True)
    expected = np.column_stack([coefficients, np.sqrt(covariance.diagonal())])[::-1]
    assert np.array(list(band.natural_fit.values())) == pytest.approx(expected)
    assert "own units" in repr(band)
