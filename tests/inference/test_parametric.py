"""Bands and second stages for a ParametricClass."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import fdesign_cvx as fd
from fdesign_cvx.catalog import emax, michaelis_menten
from fdesign_cvx.inference.intake import pooled, read
from fdesign_cvx.inference.likelihood_set import LikelihoodSet

DOSES = np.linspace(0, 100, 21)
RANGES = {"base": (0, 0.2), "top": (0.4, 0.8), "half": (2, 60)}
RUNS = np.repeat([0, 10, 30, 100], 10)


def test_a_linear_model_gets_scheffes_band():
    functions = fd.ParametricClass(lambda x, a, b: a + b * x, DOSES, {"a": (-5, 5), "b": (-1, 1)})
    observations = np.random.default_rng(0).normal(1 + 0.01 * RUNS, 0.1)
    band = fd.confidence_band(functions, RUNS, observations, noise=0.1)
    rows, targets = np.vander(RUNS, 2), np.vander(DOSES, 2)
    errors = 0.1 * np.sqrt(np.vecdot(targets @ np.linalg.inv(rows.T @ rows), targets))
    assert band.estimate == pytest.approx(targets @ np.linalg.lstsq(rows, observations)[0], abs=1e-6)
    radii = np.r_[band.upper - band.estimate, band.estimate - band.lower] / np.tile(errors, 2)
    assert np.ptp(radii) < 2e-3
    assert 0.999 < radii.mean() / np.sqrt(stats.chi2(2).ppf(0.95)) < 1.1


@pytest.mark.parametrize("noise", [0.05, 1e-6])
def test_the_fit_is_least_squares(noise):
    truth = 0.1, 0.6, 17.3
    observations = np.random.default_rng(1).normal(emax(RUNS, *truth), noise)
    band = fd.confidence_band(fd.ParametricClass(emax, DOSES, RANGES), RUNS, observations, noise=noise)
    expected = optimize.curve_fit(emax, RUNS, observations, truth)[0]
    assert list(band.fit.values()) == pytest.approx(expected, rel=noise / 50)
    assert band.covers(emax(DOSES, *truth))
    assert noise / 2 < band.width < 2.5 * noise


def test_the_band_is_the_envelope_of_the_region():
    functions = fd.ParametricClass(michaelis_menten, DOSES, {"top": (0.5, 2), "half": (2, 60)})
    observations = np.random.default_rng(2).normal(michaelis_menten(RUNS, 1, 20), 0.3)
    band = fd.confidence_band(functions, RUNS, observations, noise=0.3)
    data = pooled(read(functions, RUNS, observations, 0.3), 0.05)
    table = michaelis_menten(DOSES, *np.mgrid[0.5:2:400j, 2:60:400j].reshape(2, -1, 1))
    inside = table[data.misfits(table[:, data.positions]) <= LikelihoodSet(functions.space, data).level]
    assert all(map(band.covers, [inside.min(axis=0), inside.max(axis=0)]))
    assert band.upper - band.lower == pytest.approx(np.ptp(inside, axis=0), abs=0.005)


def test_bands_cover_truths_that_were_never_sampled():
    functions, rng = fd.ParametricClass(emax, DOSES, RANGES, draws=64), np.random.default_rng(3)
    covered = 0
    for truth in rng.uniform(*np.transpose(list(RANGES.values())), (20, 3)):
        band = fd.confidence_band(functions, RUNS, rng.normal(emax(RUNS, *truth), 0.1), noise=0.1)
        covered += band.covers(emax(DOSES, *truth))
    assert covered >= 18


def test_a_model_that_can_fit_noise_gets_a_wider_region():
    times = np.linspace(0, 1, 34)
    ranges = {"size": (0, 1), "speed": (3, 90), "phase": (0, 6.3)}
    functions = fd.ParametricClass(lambda x, size, speed, phase: size * np.sin(speed * x + phase), times, ranges)
    data = pooled(read(functions, times, np.zeros(34), 1.0), 0.05)
    assert LikelihoodSet(functions.space, data).level > 1.2 * stats.chi2(3).ppf(0.95)


def test_narrowing_keeps_the_truth_and_drops_a_refuted_rival():
    rivals = {"emax": (emax, RANGES), "line": (lambda x, a, b: a + b * x, {"a": (0, 0.2), "b": (0, 0.01)})}
    functions, truth = fd.ParametricClass.from_rivals(rivals, DOSES, draws=128), (0.1, 0.6, 12)
    observations = np.random.default_rng(4).normal(emax(RUNS, *truth), 0.03)
    assert fd.confidence_band(functions, RUNS, observations, noise=0.03).fit["model"] == "emax"
    (family,) = (left := fd.narrow(functions, RUNS, observations, noise=0.03)).families
    assert ((family.box.low < truth) & (truth < family.box.high)).all()
    assert (family.box.high - family.box.low < [0.07, 0.12, 8]).all()
    assert fd.plan(left, 9, noise=0.03, existing=dict.fromkeys([0, 10, 30, 100], 10)).total_counts.sum() == 49


def test_observations_that_no_member_explains():
    with pytest.raises(fd.InputError, match="Widen the ranges"):
        fd.confidence_band(fd.ParametricClass(emax, DOSES, RANGES), RUNS, 5 + 0 * RUNS, noise=0.1)


def test_one_observation():
    band = fd.confidence_band(fd.ParametricClass(emax, DOSES, RANGES), [0], [0.1], noise=1)
    assert band.upper == pytest.approx(emax(DOSES, 0.2, 0.8, 2), abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_the_band_holds_every_lobe_of_a_broken_region(seed):
    def wave(x, size, speed, phase):
        return size * np.sin(speed * x + phase)

    times, rng = np.linspace(0, 1, 61), np.random.default_rng(seed)
    functions = fd.ParametricClass(wave, times, {"size": (0.2, 1), "speed": (3, 90), "phase": (0, 6.3)})
    draws = rng.uniform([0.2, 3, 0], [1, 90, 6.3], (100_000, 3))
    runs = rng.choice(times, 8, replace=False)
    observations = rng.normal(wave(runs, *draws[0]), 0.2)
    band = fd.confidence_band(functions, runs, observations, noise=0.2)
    level = LikelihoodSet(functions.space, pooled(read(functions, runs, observations, 0.2), 0.05)).level
    inside = draws[np.square(wave(runs, *draws.T[..., None]) - observations).sum(axis=1) <= level * 0.2**2]
    assert all(map(band.covers, wave(times, *inside.T[..., None])))


@pytest.mark.parametrize("noise", [0.02, None])
def test_a_fit_that_only_its_range_holds_back_is_refused(noise):
    def guarded(x, top, half):
        assert np.max(top) <= 0.96
        return michaelis_menten(x, top, half)

    observations = np.random.default_rng(0).normal(michaelis_menten(RUNS, 1, 20), 0.02)
    functions = fd.ParametricClass(guarded, DOSES, {"top": (0.5, 0.96), "half": (2, 60)}, draws=32)
    for verb in fd.confidence_band, fd.narrow:
        with pytest.raises(fd.InputError, match="upper limit of top, 0.96"):
            verb(functions, RUNS, observations, noise=noise)


def step(x, base, rise, at):
    return base + rise * (x > at)


def hinge(x, base, rise, at):
    return base + rise * np.maximum(x - at, 0) / 50


def decay(x, base, rise, at):
    return base + rise * np.exp(-at * x**2)


@pytest.mark.parametrize(("model", "at"), [(step, 41), (step, 0), (hinge, 40), (hinge, 93), (decay, 3e-4), (decay, 0)])
def test_an_exact_member_is_never_refused(model, at):
    functions = fd.ParametricClass(model, DOSES, {"base": (0, 1), "rise": (0.5, 1), "at": (0, 99)}, draws=64)
    truth = model(DOSES, 0.3, 1, at)
    assert fd.confidence_band(functions, DOSES, truth, noise=1e-3).covers(truth)


def test_narrowing_keeps_every_place_of_a_jump_between_the_runs():
    functions = fd.ParametricClass(step, DOSES, {"base": (0, 1), "rise": (0.5, 1), "at": (1, 99)}, draws=32)
    times = np.array([3, 33.3, 36.6, 90])
    left = fd.narrow(functions, times, step(times, 0.3, 0.8, 35), noise=0.01)
    low, high = left.families[0].ranges["at"]
    assert 33 < low <= 33.3 < 36.6 <= high < 37
    assert left.points == functions.points
    assert left.predicts_points


def test_a_quantity_under_counts_gets_the_profile_likelihood_interval():
    targets = {"log": lambda level: -np.log(level)}
    functions = fd.ParametricClass(lambda x, level: level + 0 * x, DOSES, {"level": (0.1, 9)}, targets=targets)
    band = fd.confidence_band(functions, [0, 5, 7], [3, 6, 2], noise=fd.noise.Poisson())
    ends = np.exp(-np.r_[band.lower, band.upper])
    rises = 2 * (stats.poisson.logpmf(11, 11) - stats.poisson.logpmf(11, 3 * ends))
    assert rises == pytest.approx([rises[0]] * 2, rel=0.01)
    assert 0.999 < rises[0] / stats.chi2(1).ppf(0.95) < 1.25
    assert band.standard_errors["level"] == pytest.approx(np.sqrt(11) / 3, rel=1e-3)


def test_a_model_that_is_not_a_probability_is_refused():
    functions = fd.ParametricClass(michaelis_menten, DOSES, {"top": (50, 100), "half": (2, 60)}, draws=32)
    with pytest.raises(fd.InputError, match="top=.*point 50"):
        fd.confidence_band(functions, [50, 100], [0, 1], noise=fd.noise.Bernoulli())


def test_one_quantity_among_several_parameters_gets_about_the_normal_interval():
    ranges = {"base": (-9, 9), "slope": (-9, 9), "bend": (-9, 9)}
    x = np.linspace(-1, 1, 7)
    functions = fd.ParametricClass(
        lambda x, base, slope, bend: base + slope * x + bend * x**2, x, ranges, targets={"slope": lambda slope: slope}
    )
    band = fd.confidence_band(functions, x, 1 + 2 * x, noise=0.1)
    assert 0.999 < band.width / (2 * stats.norm.isf(0.025) * 0.1 / np.linalg.norm(x)) < 1.15


def test_a_constant_column_of_draws_is_fitted_freely():
    functions = fd.ParametricClass.from_draws(michaelis_menten, DOSES, pd.DataFrame({"top": 1, "half": [5, 20]}))
    observations = michaelis_menten(DOSES, top=1.3, half=12)
    band = fd.confidence_band(functions, DOSES, observations, noise=0.02)
    assert band.fit == pytest.approx({"top": 1.3, "half": 12}, rel=1e-4)
    assert band.covers(observations)
    with pytest.raises(fd.InputError, match="top no range"):
        fd.narrow(functions, DOSES, observations, noise=0.02)


def test_a_fit_on_a_limit_says_so():
    functions = fd.ParametricClass(michaelis_menten, DOSES, {"top": (0.5, 1), "half": (2, 60)}, draws=32)
    band = fd.confidence_band(functions, DOSES, michaelis_menten(DOSES, top=1.01, half=12), noise=0.05)
    assert band.at_limits == ("top",)
    assert repr(band).count("at a limit of its range") == 1
