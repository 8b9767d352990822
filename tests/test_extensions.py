"""A class, a criterion and a noise from outside the package get what the built-in ones get."""

import numpy as np
import pytest

import fdesign_cvx as fd
from tests.reference import linear_loss, optimum_of

X = np.linspace(0.2, 4, 12)
CURVES = np.exp(-np.outer(np.linspace(0.2, 2, 15), X))
PAIRS = np.column_stack(np.triu_indices(len(CURVES), 1))
H = CURVES[PAIRS[:, 0]] - CURVES[PAIRS[:, 1]]
FEATURES = np.vander(X, 3)


class Bare(fd.FunctionClass):
    def hardest(self, weights, nu0):
        return fd.Differences.of(H, nu0)

    def oracle(self, nu0):
        return fd.Oracle(self, nu0)


class Listed(Bare):
    def members(self):
        return CURVES, CURVES


class Sampled(Bare):
    def draw(self, count, *, seed=0):
        return fd.FiniteClass(np.exp(-np.outer(np.random.default_rng(seed).uniform(0.2, 2, count), X)))


class Witnessed(fd.FunctionClass):
    """It measures the first six points, and predicts the rest."""

    def hardest(self, weights, nu0):
        return fd.Differences.of(H[:, :6], nu0, targets=H[:, 6:], witnesses=PAIRS)

    def differences(self, witnesses):
        h = CURVES[witnesses[:, 0]] - CURVES[witnesses[:, 1]]
        return h[:, :6], h[:, 6:]


class Linearisable(Bare):
    def sensitivities(self):
        return fd.Sensitivities(FEATURES[None, :, None])


class Curvature(fd.criteria.Criterion):
    name = "curvature"

    def reduce(self, functions, noise):
        return fd.criteria.LargestVariance().reduce(fd.LinearClass(functions.features, targets=[[1, 0, 0]]), noise)


class Exponential(fd.noise.Noise):
    def deviation(self, mean):
        return mean

    def stabilise(self, mean):
        return np.log(mean)


def test_a_bare_class_takes_a_noise_for_each_point():
    noise = np.linspace(1, 3, 12)
    game = np.mean(noise**2) * (H / noise) ** 2 / (H**2).max(axis=1, keepdims=True)
    for functions in Bare(range(12)), fd.FiniteClass(CURVES):
        for method in "auto", "bisection":
            design = fd.solve(functions, noise=noise, method=method)
            assert design.value == pytest.approx(optimum_of(game), rel=1e-5)
            assert fd.verify(functions, design).holds
    assert fd.verify(functions, design, exact=True).holds
    assert fd.evaluate(functions, design).value == pytest.approx(1 / (game @ design.weights).min())


def test_a_class_that_lists_its_members_is_caught_missing_one():
    class Careless(Listed):
        def hardest(self, weights, nu0):
            return fd.Differences.of(H[-1:], nu0)

    assert fd.verify(Listed(range(12)), fd.solve(Listed(range(12)))).holds
    assert not fd.verify(Careless(range(12)), fd.solve(Careless(range(12)))).holds


@pytest.mark.parametrize("kind", [Listed, Sampled])
def test_members_or_draws_give_bands_and_held_out_errors(kind):
    points = np.repeat([0, 3, 8], 4)
    observations = np.random.default_rng(0).normal(CURVES[5, points], 0.02)
    band = fd.confidence_band(kind(range(12)), points, observations, noise=0.02)
    assert band.covers(CURVES[5])
    assert band.width < 0.2
    assert fd.held_out_error(kind(range(12)), 3, noise=0.02).loc[(3, "plan"), "error"] < 0.1


def test_witnesses_and_targets_of_its_own_are_verified():
    functions = Witnessed(range(6), range(6))
    bracket = fd.verify(functions, fd.solve(functions))
    assert bracket.holds
    assert bracket.lower == pytest.approx(
        optimum_of(H[:, :6] ** 2 / (H[:, 6:] ** 2).max(axis=1, keepdims=True)), rel=1e-5
    )


@pytest.mark.parametrize("criterion", "DAEI")
def test_a_criterion_needs_sensitivities_and_then_is_what_it_says(criterion):
    with pytest.raises(fd.InputError, match="parameters"):
        fd.solve(Bare(range(12)), criterion=criterion)
    design = fd.solve(functions := Linearisable(range(12)), criterion=criterion)
    assert design.value == pytest.approx(linear_loss(FEATURES, design.weights, criterion))
    assert (design.status, fd.verify(functions, design).holds) == ("optimal", True)


@pytest.mark.parametrize("base", [fd.FiniteClass, fd.LinearClass, fd.HolderClass, fd.ParametricClass])
def test_an_override_that_would_be_ignored_is_refused(base):
    with pytest.raises(TypeError, match="overrides hardest"):
        type("Mine", (base,), {"hardest": Bare.hardest})


def test_a_criterion_of_ones_own_is_solved_planned_saved_and_verified(tmp_path):
    parabola = fd.LinearClass(np.vander([-1, -0.5, 0, 0.5, 1], 3))
    design = fd.solve(parabola, criterion=Curvature())
    assert design.weights == pytest.approx([0.25, 0, 0.5, 0, 0.25], abs=1e-4)
    assert fd.plan(parabola, 8, criterion=Curvature()).value == pytest.approx(
        fd.evaluate(parabola, design).value, rel=1e-5
    )
    fd.save_design(design, tmp_path / "design.json")
    assert fd.verify(parabola, fd.load_design(tmp_path / "design.json"), criterion=Curvature()).holds


def test_a_noise_of_ones_own_is_solved_saved_and_verified(tmp_path):
    functions, logs = fd.FiniteClass(CURVES), np.log(CURVES[PAIRS[:, 0]] / CURVES[PAIRS[:, 1]])
    design = fd.solve(functions, noise=Exponential())
    assert design.value == pytest.approx(optimum_of(logs**2 / (H**2).max(axis=1, keepdims=True)), rel=1e-5)
    fd.save_design(design, tmp_path / "design.json")
    loaded = fd.load_design(tmp_path / "design.json")
    with pytest.raises(fd.InputError, match="noise of your own"):
        fd.verify(functions, loaded)
    assert fd.verify(functions, loaded, noise=Exponential()).holds
    assert not fd.verify(functions, loaded, noise=fd.noise.Poisson()).holds


def test_evaluate_gives_the_efficiency_and_the_standard_error():
    evaluation = fd.evaluate(fd.catalog.polynomials(1, [-1, 0, 1]), [2, 2, 2], noise=3)
    assert evaluation.efficiency == pytest.approx(2 / 2.5, rel=1e-5)
    assert evaluation.standard_error == pytest.approx(3 * (1 / 6 + 1 / 4) ** 0.5)
    assert "Efficiency: 80%" in repr(evaluation)
