import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import curve_fit

import fdesign_cvx as fd
from fdesign_cvx.diagnosis import size
from fdesign_cvx.domain import Domain

CUBE = fd.candidate_grid(heat=[100, 200], time=[1, 3], speed=[-1, 1])
CODED = np.array(list(itertools.product([-1, 1], repeat=3)))
MAIN_EFFECTS = fd.LinearClass.from_formula("heat + time + speed", CUBE)


@pytest.mark.parametrize("seed", range(5))
def test_an_unbalanced_plan_against_the_textbook_formulas(seed):
    counts = np.random.default_rng(seed).integers(1, 4, 8)
    runs = CODED.repeat(counts, axis=0)
    x = np.c_[np.ones(len(runs)), runs]
    diagnosis = fd.diagnose(MAIN_EFFECTS, counts, noise=3, effect=2)
    errors, freedom = 3 * np.sqrt(np.linalg.inv(x.T @ x).diagonal()), len(runs) - 4
    critical = stats.t.isf(0.025, freedom)
    table = diagnosis.parameters
    assert table["standard_error"].tolist() == pytest.approx(errors)
    assert table["vif"].tolist()[1:] == pytest.approx(np.linalg.inv(np.corrcoef(runs.T)).diagonal())
    assert table["power"].tolist() == pytest.approx(stats.nct.sf(critical, freedom, [[2], [-2]] / errors).sum(axis=0))
    assert diagnosis.aliases["heat:time"].tolist() == pytest.approx(np.linalg.lstsq(x, x[:, 1] * x[:, 2])[0], abs=1e-9)
    assert (diagnosis.residual_df, diagnosis.pure_error_df) == (freedom, len(runs) - 8)


def test_a_parameter_that_the_runs_cannot_estimate_is_named():
    diagnosis = fd.diagnose(MAIN_EFFECTS, CUBE[CODED[:, 0] == CODED[:, 1]], noise=1)
    assert np.isinf(diagnosis.parameters["standard_error"]).tolist() == [False, True, True, False]
    assert "cannot estimate heat, time" in repr(diagnosis)


def test_a_split_plot_tests_its_whole_plot_factor_between_blocks():
    runs = pd.concat([CUBE.assign(block=CUBE["heat"] + repeat) for repeat in range(2)])
    table = fd.diagnose(MAIN_EFFECTS, runs, noise=1, variance_ratio=2).parameters
    assert table["standard_error"][["heat", "time"]].tolist() == pytest.approx([(1 + 4 * 2) ** 0.5 / 4, 1 / 4])
    assert table["df"][["heat", "time"]].tolist() == [2, 10]
    assert fd.diagnose(MAIN_EFFECTS, runs, noise=1).parameters.loc["heat", "standard_error"] == np.inf


def test_a_non_linear_model_agrees_with_curve_fit():
    x, guess = np.array([0.1, 0.4, 1, 3]), {"top": 2.0, "half": 0.5}
    mean = fd.catalog.michaelis_menten(x, **guess)
    covariance = curve_fit(fd.catalog.michaelis_menten, x, mean, [2, 0.5], 0.1 * mean, absolute_sigma=True)[1]
    model = fd.LinearClass.from_model(fd.catalog.michaelis_menten, x, guess)
    table = fd.diagnose(model, np.ones(4), noise=fd.noise.Normal(cv=0.1)).parameters
    assert table["relative_error"].tolist() == pytest.approx(np.sqrt(covariance.diagonal()) / [2, 0.5], rel=1e-5)


def test_under_a_prior_variances_are_averaged():
    draws = pd.DataFrame({"rate": [0.5, 2]})
    functions = fd.ParametricClass.from_draws(lambda x, rate: np.exp(-rate * x), [1.0, 2], draws)
    error = fd.diagnose(functions, [4, 0], noise=1).parameters.loc["rate", "standard_error"]
    assert error == pytest.approx(np.sqrt(np.exp(2 * draws["rate"]).mean() / 4), rel=1e-4)


def test_the_fraction_of_a_region():
    line = fd.LinearClass.from_formula("x", fd.Region({"x": (0, 10)}))
    errors = fd.diagnose(line, pd.DataFrame({"x": [0, 10]}), noise=1).prediction_errors
    assert np.quantile(errors, [0, 0.5, 1]) == pytest.approx(np.sqrt([0.5, 0.625, 1]), rel=1e-2)


@pytest.mark.parametrize(
    ("functions", "design", "options", "message"),
    [
        (MAIN_EFFECTS, np.full(8, 1 / 8), {"noise": 1}, "whole runs"),
        (MAIN_EFFECTS, np.ones(8), {}, "needs the noise"),
        (MAIN_EFFECTS, np.ones(8), {"noise": 1, "effect": {"cold": 1}}, "no parameter 'cold'"),
        (MAIN_EFFECTS, np.ones(8), {"noise": 1, "variance_ratio": 1}, "no column block"),
        (fd.FiniteClass(np.eye(2)), [1, 1], {"noise": 1}, "evaluate"),
    ],
)
def test_refusals(functions, design, options, message):
    with pytest.raises(fd.InputError, match=message):
        fd.diagnose(functions, design, **options)


@pytest.mark.parametrize("error", [2, 0.7, 0.31, 0.01])
def test_the_runs_that_a_parabola_needs(error):
    # Three points get equal runs, and the variance at each is one over those.
    plan = fd.runs_needed(fd.catalog.polynomials(2, [-1, 0, 1]), error * (1 + 1e-9), noise=1)
    assert plan.counts.sum() == 3 * np.ceil(round(error**-2, 6))


def test_existing_runs_count_and_limits_are_named():
    parabola = fd.catalog.polynomials(2, [-1, 0, 1])
    assert fd.runs_needed(parabola, 0.51, noise=1, existing={0: 9}).counts.tolist() == [4, 0, 4]
    with pytest.raises(fd.InfeasibleError, match="6 runs, the most that they allow, give 0.7071"):
        fd.runs_needed(parabola, 0.5, noise=1, max_per_point=2)


@pytest.mark.parametrize("places", [CUBE, fd.Region({"heat": (100, 200), "time": (1, 3), "speed": (-1, 1)})])
def test_a_plan_in_blocks_is_diagnosed_as_its_run_sheet_is(places):
    functions = fd.LinearClass.from_formula("heat + time + speed", places)
    plan = fd.plan(functions, 12, criterion="D", blocks=[4, 4, 4], noise=1)
    of_sheet = fd.diagnose(functions, plan.run_sheet(), noise=1).parameters["standard_error"]
    assert fd.diagnose(functions, plan).parameters["standard_error"].tolist() == pytest.approx(of_sheet.tolist())
    assert of_sheet.tolist() == pytest.approx([12**-0.5] * 4)


def test_every_verb_finds_a_plan_by_its_settings_among_points_in_another_order():
    def parabola(x):
        return fd.LinearClass(np.vander(x, 3), points=Domain.of(pd.DataFrame({"x": x})))

    plan = fd.plan(parabola([-1.0, 0, 0.5, 1]), 6, criterion="D", noise=1)
    shuffled = parabola([0.5, 1, -1.0, 0])
    assert fd.plan(shuffled, 3, existing=plan).total_counts.tolist() == [0, 3, 3, 3]
    assert fd.evaluate(shuffled, plan).standard_error == pytest.approx(0.5**0.5)
    assert fd.diagnose(shuffled, plan).prediction_errors.max() == pytest.approx(0.5**0.5)


def test_few_plans_are_tried_where_errors_fall_faster_than_the_root_of_the_runs(monkeypatch):
    parabola, tried = fd.catalog.polynomials(2, [-1, 0, 1]), []

    def plan(functions, runs, **options):
        tried.append(runs)
        return replace(fd.plan(functions, runs, **options), standard_error=runs**-1.5)

    monkeypatch.setattr(size, "plan", plan)
    assert fd.runs_needed(parabola, 39.5**-1.5, noise=1).counts.sum() == 40
    assert len(tried) <= 4
