"""Priors, targets, noises and responses of a ParametricClass, against closed forms and tables."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fdesign_cvx as fd
from fdesign_cvx.catalog import emax, michaelis_menten

DOSES = np.linspace(0, 10, 11)
RANGES = {"top": (0.4, 1), "half": (0.5, 4)}
RATES = np.geomspace(0.1, 2, 400)[:, None]


def level(x, k):
    return k + 0 * x


def decay(time, rate):
    return np.exp(-rate * time)


def two_responses(time, rate):
    return np.stack([decay(time, rate), rate * time * decay(time, rate)], axis=-1)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ((1, 9), stats.uniform(1, 8)),
        ((1, 10), stats.loguniform(1, 10)),
        ((0, 100), stats.uniform(0, 100)),
        (stats.beta(2, 5), stats.beta(2, 5)),
        (stats.Normal(mu=5, sigma=2), stats.truncnorm(-2.575829, 2.575829, 5, 2)),
    ],
)
def test_draws_and_scenarios_follow_the_prior(given, expected):
    functions = fd.ParametricClass(level, [0.0, 1.0], {"k": given})
    assert stats.kstest(functions.draw(2000).values[:, 0], expected.cdf).pvalue > 0.01
    found = functions.sensitivities()
    assert found.prior @ found.values[:, 0] ** 3 == pytest.approx(expected.moment(3), rel=1e-4)


def test_a_narrowed_distribution_is_cut():
    functions = fd.ParametricClass(level, [0.0], {"k": stats.norm()}).within({"": {"k": (0, 2)}})
    assert functions.draw(4000).values.mean() == pytest.approx(stats.truncnorm(0, 2).mean(), abs=0.03)


def test_the_scenarios_resolve_a_steep_curve():
    def steep(x, a, b):
        return np.tanh(b * (x - a))

    x = np.linspace(-3, 3, 41)
    design = fd.solve(fd.ParametricClass(steep, x, {"a": (-2, 2), "b": (1, 4)}), criterion="D", tol=1e-3)
    a, b = (grid.reshape(-1, 1) for grid in np.meshgrid(np.arange(-1.99, 2, 0.02), np.arange(1.025, 4, 0.05)))
    slopes = np.stack([-b + 0 * x, x - a], axis=1) / np.cosh(b * (x - a))[:, None] ** 2
    loss = -np.linalg.slogdet(slopes * design.weights @ slopes.mT)[1].mean() / 2
    assert design.value == pytest.approx(np.exp(loss), rel=1e-3)


def test_derivatives_stay_within_the_ranges():
    def guarded(x, top, half):
        assert np.all((top >= 0.4) & (top <= 1) & (half >= 0.5) & (half <= 4))
        return michaelis_menten(x, top, half)

    corners = np.array([[0.4, 0.5], [1, 4], [0.7, 2]])
    found = fd.ParametricClass(guarded, DOSES, RANGES).families[0].sensitivities(corners)
    top, half = corners.T[..., None]
    expected = np.stack([DOSES / (half + DOSES), -top * DOSES / (half + DOSES) ** 2], axis=-1)
    assert found.gradients[:, :, 0] == pytest.approx(expected, rel=1e-6)


def test_listed_draws_are_the_prior():
    draws = pd.DataFrame({"top": [1, 1, 1], "half": [1, 3, 50]})
    functions = fd.ParametricClass.from_draws(michaelis_menten, [1.0, 2.0], draws, weights=[3, 1, 0])
    found = functions.sensitivities()
    assert found.prior == pytest.approx([0.75, 0.25])
    assert found.gradients[:, 0, 0] == pytest.approx(np.array([[1 / 2, -1 / 4], [1 / 4, -1 / 16]]))
    assert np.isclose(functions.draw(2000).values[:, 0], 0.5).mean() == pytest.approx(0.75, abs=0.03)


def test_only_a_rival_may_be_wholly_fixed():
    with pytest.raises(fd.InputError, match="Every parameter is fixed"):
        fd.ParametricClass(decay, DOSES, {"rate": 1})
    rivals = {"slow": (decay, {"rate": 0.5}), "fast": (decay, {"rate": 1})}
    assert fd.solve(fd.ParametricClass.from_rivals(rivals, DOSES)).support == [1]


@pytest.mark.parametrize(
    ("targets", "expected"),
    [({"half-life": lambda rate: np.log(2) / rate}, np.log(2) / RATES), ([15.0, 20.0], decay(np.r_[15, 20], RATES))],
)
def test_targets_agree_with_a_fine_table(targets, expected):
    functions = fd.ParametricClass(decay, DOSES, {"rate": (0.1, 2)}, targets=targets, draws=64)
    design = fd.solve(functions, nu0=1e-3, tol=1e-4)
    table = fd.FiniteClass(decay(DOSES, RATES), targets=expected)
    assert design.value == pytest.approx(fd.solve(table, nu0=1e-3).value, rel=1e-3)
    assert fd.verify(functions, design).holds
    assert fd.evaluate(functions, design).pointwise.max() == pytest.approx(design.value, rel=1e-4)
    assert functions.draw(5).targets.shape == (5, expected.shape[1])


@pytest.mark.parametrize(
    ("noise", "seen"),
    [
        (fd.noise.Bernoulli(), lambda mean: 2 * np.arcsin(np.sqrt(mean))),  # the mean is exactly 1 at time 0
        (fd.noise.Normal(sd=0.05, cv=0.2), lambda mean: np.arcsinh(4 * mean) / 4),
        (1 + DOSES, lambda mean: mean / (1 + DOSES) * np.sqrt(np.mean((1 + DOSES) ** 2))),
    ],
)
def test_a_noise_agrees_with_a_fine_table(noise, seen):
    functions = fd.ParametricClass(decay, DOSES, {"rate": (0.1, 2)}, draws=64)
    design = fd.solve(functions, noise=noise, nu0=1e-3, tol=1e-4)
    table = fd.FiniteClass(seen(decay(DOSES, RATES)), targets=decay(DOSES, RATES))
    assert design.value == pytest.approx(fd.solve(table, nu0=1e-3).value, rel=2e-3)
    assert fd.verify(functions, design).holds


def test_several_responses_agree_with_every_pair_of_a_table():
    functions = fd.ParametricClass(two_responses, DOSES, {"rate": (0.1, 2)}, draws=64)
    design = fd.solve(functions, noise=[[1, 7]], nu0=1e-3, tol=1e-4)
    table = two_responses(DOSES, RATES[::2])
    squares = np.square(table[:, None] - table)
    values = squares.max(axis=(2, 3)) / (1e-3 + squares @ [25, 25 / 49] @ design.weights)
    assert values.max() == pytest.approx(design.value, rel=1e-2)
    assert fd.verify(functions, design).holds
    assert functions.sensitivities().gradients.shape[1:] == (11, 2, 1)


def test_other_points_keep_the_targets_and_are_passed_in_order():
    def ordered(time, rate):
        assert (np.diff(time) > 0).all()
        return decay(time, float(rate))

    functions = fd.ParametricClass(ordered, DOSES, {"rate": (0.1, 2)})
    moved = functions.at([3.5, 0.5, 3.5])
    assert moved.target_points == functions.points
    assert moved.describe().facts == functions.describe().facts
    found = moved.sensitivities()
    assert found.means[..., 0] == pytest.approx(decay(np.array([3.5, 0.5, 3.5]), found.values))


def test_the_summary_says_what_is_assumed_of_each_parameter():
    ranges = {"base": 0.1, "top": (0.4, 0.8), "half": (2, 60), "hill": stats.lognorm(0.3, scale=2)}
    text = str(pickle.loads(pickle.dumps(fd.ParametricClass(fd.catalog.sigmoid_emax, DOSES, ranges))).describe())
    for phrase in (
        "base known to be 0.1",
        "top uniform",
        "half log-uniform",
        "hill distributed as lognorm with median 2",
    ):
        assert phrase in text


def test_the_facts_tell_problems_apart():
    def describe(model=lambda x, top, half: top * x / (half + x), points=DOSES, targets=None, **ranges):
        return fd.ParametricClass(model, points, RANGES | ranges, targets=targets).describe()

    assert not describe().differences(describe(michaelis_menten, DOSES[::-1]))
    assert describe().differences(describe(lambda x, top, half: top * x / (half + x + 1e-3))) == ["model values"]
    assert "ranges" in describe().differences(describe(half=(0.5, 5)))
    assert "prior" in describe().differences(describe(half=stats.beta(2, 2, 0.5, 3.5)))
    assert describe(targets={"q": lambda top: top}).differences(describe(targets={"q": lambda half: half}))


@pytest.mark.parametrize(
    ("ranges", "options", "noise", "message"),
    [
        ({"top": (0.5, 1.5)}, {}, fd.noise.Bernoulli(), r"top=1\.\d+.* mean at point \d+ is 1\.\d+"),
        ({"base": (-1, 1)}, {}, fd.noise.Poisson(), r"base=-.* mean at point 0 is -"),
        ({}, {"targets": {"q": lambda slope: slope}}, None, "quantity q must take some of the parameters"),
        ({}, {"targets": {"q": lambda top: np.log(top - 0.5)}}, None, r"top=0\.[45].* the quantity q is"),
        ({}, {"targets": {"q": 3}}, None, "targets must be points, or map"),
        ({"base": (0, 1)}, {"points": [1.0, 2.0], "targets": {"q": lambda top: top}}, 1, "estimate the quantity q"),
    ],
)
def test_bad_input(ranges, options, noise, message):
    with pytest.raises(fd.InputError, match=message):
        fd.plan(
            fd.ParametricClass(emax, ranges={"base": 0} | RANGES | ranges, **{"points": DOSES} | options),
            6,
            noise=noise,
        )


@pytest.mark.parametrize(("whole", "part", "median"), [((0, 2), (0.01, 1), 0.505), ((0.01, 10), (1, 4), 2)])
def test_a_narrowed_range_keeps_its_kind_of_prior(whole, part, median):
    narrowed = fd.ParametricClass(level, [0.0], {"k": whole}).within({"": {"k": part}})
    assert np.median(narrowed.draw(20_000).values) == pytest.approx(median, rel=0.03)
    assert ("log-uniform" in narrowed.describe().lines[0]) == bool(whole[0])
