"""Ds, Bayesian, maximin and T designs, against closed forms, a general optimiser and brute force."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import LinearConstraint, minimize

import fdesign_cvx as fd
from fdesign_cvx.classes.scenarios import WhitenedScenarios
from fdesign_cvx.criteria.local_designs import local_designs
from fdesign_cvx.criteria.swaps import Options
from fdesign_cvx.planning.scenario_loss import ScenarioMoves
from fdesign_cvx.problem import Problem
from fdesign_cvx.tables import load_design, save_design

BINARY = fd.noise.Bernoulli()
DOSES = np.linspace(-3, 3, 13)
DRAWS = pd.DataFrame({"centre": [-1.0, 0.2, 1.1], "slope": [1.0, 2.5, 1.6]})
PRIOR = np.array([0.2, 0.5, 0.3])


def decay(time, rate):
    return np.exp(-rate * time)


def logistic(dose, centre, slope):
    return 1 / (1 + np.exp(-slope * (dose - centre)))


def chain(time, first, second):
    middle = first / (second - first) * (np.exp(-first * time) - np.exp(-second * time))
    return np.stack([np.exp(-first * time), middle], axis=-1)


def listed(**options):
    return fd.ParametricClass.from_draws(logistic, DOSES, DRAWS, weights=PRIOR, **options)


def polynomials(points):
    rivals = {
        "cubic": (lambda x, d: d * x**3, {"d": 1}),
        "parabola": (lambda x, a, b, c: a + b * x + c * x**2, dict.fromkeys("abc", (-2, 2))),
    }
    return fd.ParametricClass.from_rivals(rivals, points)


def logistic_loss(criterion, weights, nu0=0.0):
    """The loss under `DRAWS`, from derivatives worked out by hand."""
    losses = []
    for centre, slope in DRAWS.to_numpy():
        variance = logistic(DOSES, centre, slope) * (1 - logistic(DOSES, centre, slope))
        gradients = np.column_stack([np.full(len(DOSES), -slope), DOSES - centre]) * variance[:, None]
        information = (gradients.T * weights / variance) @ gradients + nu0 * np.eye(2)
        if np.linalg.cond(information) > 1e12:
            return np.inf
        inverse = np.linalg.inv(information)
        mean_variance = np.vecdot(gradients @ inverse, gradients).mean()
        losses.append({"D": np.linalg.slogdet(inverse)[1] / 2, "A": inverse.trace(), "I": mean_variance}[criterion])
    return np.exp(PRIOR @ losses) if criterion == "D" else PRIOR @ losses


def test_ds_for_the_leading_coefficient_sits_on_chebyshev_points():
    functions = fd.LinearClass(np.vander(np.linspace(-1, 1, 21), 4), targets=[[5, 0, 0, 0]])
    design = fd.solve(functions, criterion="D")
    assert (design.criterion, design.status) == ("Ds", "optimal")
    assert design.value == pytest.approx(16, rel=1e-6)
    assert design.weights[[0, 5, 15, 20]] == pytest.approx(np.array([1, 2, 2, 1]) / 6, abs=1e-4)
    assert fd.verify(functions, design).holds


def test_ds_plan_is_the_best_of_all():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(7, 4))
    targets = rng.normal(size=(2, 4))
    span = np.linalg.qr(targets.T)[0]
    least = min(
        np.linalg.det(span.T @ np.linalg.inv(rows.T @ rows / 6) @ span) ** 0.5
        for runs in itertools.combinations_with_replacement(range(7), 6)
        if np.linalg.matrix_rank(rows := features[list(runs)]) == 4
    )
    assert fd.plan(fd.LinearClass(features, targets=targets), 6, criterion="D").value == pytest.approx(least)


def test_d_stays_d_where_the_targets_span_everything_or_the_object_is_given():
    features = np.vander(np.linspace(-1, 1, 5), 3)
    whole = fd.solve(fd.LinearClass(features), criterion="D")
    assert fd.solve(fd.LinearClass(features, targets=np.eye(3)), criterion="D").criterion == "D"
    assert fd.evaluate(fd.LinearClass(features, targets=[[1, 0, 0]]), whole).value == pytest.approx(whole.value)


def test_a_narrow_prior_on_a_rate_gives_one_time_at_the_reciprocal_of_its_mean():
    design = fd.solve(fd.ParametricClass(decay, np.linspace(0, 2, 81), {"rate": (1, 3)}), criterion="D")
    assert design.support == [0.5]
    assert design.value == pytest.approx((2 * np.e) ** 2, rel=1e-6)
    assert design.status == "converged"
    assert "scenarios that stand for the prior" in design.summary()


@pytest.mark.parametrize("criterion", "DAI")
@pytest.mark.parametrize(
    "options",
    [{}, {"nu0": 0.02}, {"weight_bounds": (0.01, 0.15)}, {"constraints": LinearConstraint(DOSES**2, ub=0.5)}],
    ids=["free", "ridge", "bounds", "budget"],
)
@pytest.mark.filterwarnings("ignore:Values in x were outside bounds")  # from the reference, in SciPy 1.15
def test_bayesian_designs_equal_a_general_optimiser(criterion, options):
    design = fd.solve(listed(), criterion=criterion, noise=BINARY, **options)
    nu0 = options.get("nu0", 0.0)
    rules = [
        LinearConstraint(np.ones(len(DOSES)), 1, 1),
        *([options["constraints"]] if "constraints" in options else []),
    ]
    reference = minimize(
        lambda weights: np.log(logistic_loss(criterion, weights, nu0)),
        np.full(len(DOSES), 1 / len(DOSES)),
        bounds=[options.get("weight_bounds", (1e-9, 1))] * len(DOSES),
        constraints=rules,
        tol=1e-10,
    )
    assert design.status == "optimal"
    assert design.value == pytest.approx(logistic_loss(criterion, design.weights, nu0), rel=1e-6)
    assert design.value == pytest.approx(np.exp(reference.fun), rel=1e-5)
    assert fd.verify(listed(), design).holds


@pytest.mark.parametrize("criterion", "DAI")
def test_bayesian_plan_is_the_best_of_all(criterion):
    plans = itertools.combinations_with_replacement(range(len(DOSES)), 3)
    least = min(logistic_loss(criterion, np.bincount(runs, minlength=len(DOSES)) / 3) for runs in plans)
    plan = fd.plan(listed(), 3, criterion=criterion, noise=BINARY)
    assert (plan.status, plan.nu0) == ("optimal", 0)
    assert plan.value == pytest.approx(least, rel=1e-6)


@pytest.mark.parametrize("criterion", ["D", "Ds", "A", "I", "maximin D"])
def test_the_effect_of_a_move_is_the_loss_after_it(criterion):
    draws = pd.DataFrame({"first": [0.7, 1.2], "second": [0.2, 0.3]})
    targets = {"ratio": lambda first, second: first / second}
    functions = fd.ParametricClass.from_draws(chain, np.arange(1.0, 7), draws, targets=targets)
    problem = Problem.checked(functions, criterion=criterion).measured.problem(0.0)
    counts = np.array([2, 0, 1, 0, 0, 2])
    options = Options(np.array([[0, 2]]), np.array([[2, 1]]), np.ones((1, 2, 6), bool))
    scores = ScenarioMoves(problem.loss, problem.whitened.ranks, 5).effects(counts[None], options, 0.0).scores[0]
    for choice, sink in itertools.product(range(2), range(6)):
        moved = counts + options.amounts[0, choice] * (np.eye(6)[sink] - np.eye(6)[options.sources[0, choice]])
        assert scores[choice, sink] == pytest.approx(fd.evaluate(functions, moved, criterion=criterion).value, rel=1e-6)


def test_rivals_count_equally_whatever_their_sizes():
    x = np.linspace(-1, 1, 11)
    rivals = {
        "line": (lambda x, a, b: a + b * x, dict.fromkeys("ab", (0, 1))),
        "parabola": (lambda x, a, b, c: a + b * x + c * x**2, dict.fromkeys("abc", (0, 1))),
    }
    functions = fd.ParametricClass.from_rivals(rivals, x)
    design = fd.solve(functions, criterion="D")
    # With weight m on the ends, the objective is log(m) / 2 + log(m**2 * (1 - m)) / 3, which peaks at 7 / 9.
    assert design.weights[[0, 5, 10]] == pytest.approx(np.array([7, 4, 7]) / 18, abs=1e-5)
    assert fd.verify(functions, design).holds


def test_maximin_d_for_a_rate_balances_the_ends_of_its_range():
    best = np.log(3) / 2
    functions = fd.ParametricClass(decay, np.r_[np.linspace(0, 2, 601), best], {"rate": (1, 3)})
    design = fd.solve(functions, criterion="maximin D")
    assert 1 / design.value == pytest.approx((best * np.exp(1 - best)) ** 2, rel=1e-5)
    assert design.status == "converged"
    assert fd.verify(functions, design).holds


def test_maximin_d_finds_the_worst_rate_inside_a_wide_range():
    times = np.geomspace(0.02, 2, 200)
    design = fd.solve(fd.ParametricClass(decay, times, {"rate": (1, 30)}), criterion="maximin D")
    information = np.square(times * decay(times, np.geomspace(1, 30, 5000)[:, None]))
    assert 1 / design.value == pytest.approx((information @ design.weights / information.max(axis=1)).min(), rel=1e-4)
    assert design.efficiency > 1 - 1e-6


def test_maximin_d_over_draws_is_proved():
    design = fd.solve(listed(), criterion="maximin D", noise=BINARY)
    local = [fd.LinearClass.from_model(logistic, DOSES, guess) for guess in DRAWS.to_dict("records")]
    scores = [fd.evaluate(one, design.weights, criterion="D", noise=BINARY) for one in local]
    assert design.status == "optimal"
    assert 1 / design.value == pytest.approx(min(score.efficiency for score in scores), rel=1e-5)


@pytest.mark.parametrize("responses", [1, 2])
def test_stacked_local_designs_meet_the_equivalence_theorem(responses):
    rows = WhitenedScenarios.of(np.random.default_rng(1).normal(size=(6, 80, responses, 4))).rows
    for own, points, weights, log_det in zip(rows, *local_designs(rows)):
        information = np.einsum("n,nri,nrj->ij", weights, own[points], own[points])
        assert np.einsum("nri,ij,nrj->n", own, np.linalg.inv(information), own).max() == pytest.approx(4, rel=1e-7)
        assert log_det == pytest.approx(np.linalg.slogdet(information)[1])


def test_t_for_a_cubic_against_a_parabola_is_chebyshevs_error():
    design = fd.solve(polynomials(np.linspace(-1, 1, 21)), criterion="T")
    assert design.value == pytest.approx(16, rel=1e-5)
    assert design.weights[[0, 5, 15, 20]] == pytest.approx(np.array([1, 2, 2, 1]) / 6, abs=2e-3)


def test_t_weighs_each_point_by_its_noise():
    x = np.linspace(-1, 1, 21)
    noise = np.linspace(1, 3, 21)
    weights = np.full(21, 1 / 21) * np.mean(noise**2) / noise**2
    misfit = weights @ np.square(x**3 - np.polyval(np.polyfit(x, x**3, 2, w=np.sqrt(weights)), x))
    assert fd.evaluate(polynomials(x), np.ones(21) / 21, criterion="T", noise=noise).value == pytest.approx(1 / misfit)


@pytest.mark.parametrize("criterion", ["D", "Ds", "A", "I", "maximin D", "T"])
def test_a_saved_design_verifies_and_false_claims_do_not(criterion, tmp_path):
    functions = polynomials(DOSES / 3) if criterion == "T" else listed(targets={"ED50": lambda centre: centre})
    save_design(fd.solve(functions, criterion=criterion), tmp_path / "design.json")
    design = load_design(tmp_path / "design.json")
    assert fd.verify(functions, design).holds
    assert not fd.verify(functions, replace(design, value=design.value * 0.999)).holds
    assert not fd.verify(functions, replace(design, lower_bound=design.lower_bound * 1.001)).holds
    rng = np.random.default_rng(0)
    for _ in range(5):
        witnesses = design.certificate.witnesses.copy()
        witnesses[:, 3:] *= rng.uniform(0.8, 1.2, witnesses[:, 3:].shape)
        forged = replace(design, certificate=replace(design.certificate, witnesses=witnesses))
        assert fd.verify(functions, forged).lower <= design.value * (1 + 1e-7)


@pytest.mark.parametrize("criterion", ["D", "A", "maximin D"])
def test_a_scenario_that_is_not_identifiable_is_named(criterion):
    draws = pd.DataFrame({"top": [1.0, 0.0], "half": [2.0, 3.0]})
    functions = fd.ParametricClass.from_draws(fd.catalog.michaelis_menten, np.arange(5.0), draws)
    with pytest.raises(fd.InputError, match="top=0, half=3 the model is not identifiable"):
        fd.solve(functions, criterion=criterion)
    assert fd.solve(functions, criterion="I").status == "optimal"


def test_bad_input_names_its_cause():
    def product(x, a, b):
        return a * b * x

    draws = pd.DataFrame({"a": [1.0, 2.0], "b": [3.0, 4.0]})
    with pytest.raises(fd.InputError, match="a=1, b=3 no design can estimate target a"):
        fd.solve(fd.ParametricClass.from_draws(product, DOSES, draws, targets={"a": lambda a: a}), criterion="I")
    with pytest.raises(fd.InputError, match=r"a=1, b=3.*between 0 and 1"):
        fd.solve(fd.ParametricClass.from_draws(product, DOSES, draws), criterion="I", noise=BINARY)
    with pytest.raises(fd.InputError, match="needs one guess"):
        fd.solve(listed(), criterion="E")
    with pytest.raises(fd.InputError, match="two or more"):
        fd.solve(listed(), criterion="T")
    with pytest.raises(fd.InputError, match="1 runs cannot identify"):
        fd.plan(listed(), 1, criterion="D")
    with pytest.raises(fd.InfeasibleError, match="centre=-1, slope=1"):
        fd.solve(listed(), criterion="D", weight_bounds=(None, np.eye(len(DOSES))[0]))
    nested = {
        "line": (lambda x, a: a * x, {"a": 1}),
        "parabola": (lambda x, a, b: a * x + b * x**2, dict.fromkeys("ab", (-2, 2))),
    }
    with pytest.raises(fd.InputError, match="equals line at every point"):
        fd.solve(fd.ParametricClass.from_rivals(nested, DOSES), criterion="T")


def test_maximin_d_on_a_region_measures_against_the_regions_own_optima():
    best = np.log(3) / 2
    functions = fd.ParametricClass(decay, fd.Region({"time": (0, 5)}), {"rate": (1, 3)})
    design = fd.solve(functions, criterion="maximin D")
    assert design.support == pytest.approx([best], abs=1e-4)
    assert 1 / design.value == pytest.approx((best * np.exp(1 - best)) ** 2, rel=1e-6)
    one_run = pd.DataFrame({"time": [1.0]})
    assert 1 / fd.evaluate(functions, one_run, criterion="maximin D").value == pytest.approx(9 * np.exp(-4), rel=1e-6)


@pytest.mark.parametrize("criterion", ["D", "A", "I"])
def test_two_responses_that_are_copies_halve_the_loss(criterion):
    def twice(dose, centre, slope):
        return np.stack([logistic(dose, centre, slope)] * 2, axis=-1)

    guess = {"centre": 0.3, "slope": 1.5}
    once, both = (fd.LinearClass.from_model(model, DOSES, guess) for model in (logistic, twice))
    design = fd.solve(both, criterion=criterion, noise=BINARY)
    assert design.value == pytest.approx(fd.solve(once, criterion=criterion, noise=BINARY).value / 2, rel=1e-5)
    assert design.status == "optimal"
    assert fd.verify(both, design).holds


def test_a_design_for_a_steep_curve_of_vague_position_holds_between_the_scenarios():
    doses = np.linspace(-6, 6, 61)
    design = fd.solve(fd.ParametricClass(logistic, doses, {"centre": (-5, 5), "slope": (9, 10)}), criterion="D")
    between = pd.DataFrame({"centre": np.linspace(-4.99, 4.99, 500), "slope": 9.5})
    assert fd.evaluate(fd.ParametricClass.from_draws(logistic, doses, between), design).efficiency > 0.99
