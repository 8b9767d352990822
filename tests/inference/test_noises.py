"""Bands under each kind of noise, and with none given."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fdesign_cvx as fd
from fdesign_cvx.noise import Bernoulli, Noise, Normal, Poisson

X = np.linspace(0, 1, 11)
TABLE = np.add.outer(np.linspace(0.05, 0.4, 15), np.outer(np.linspace(0, 0.5, 15), X)).reshape(-1, len(X))
TRUTH = TABLE[100]
LINE = fd.LinearClass(np.vander(X, 2))
CLASSES = {
    "finite": fd.FiniteClass(TABLE),
    "linear": LINE,
    "samples": fd.LinearClass.from_samples(TABLE),
    "holder": fd.HolderClass(X, beta=1, constant=0.5),
}


class Overdispersed(Noise):
    limits = (0.0, np.inf)

    def deviation(self, mean):
        return np.sqrt(2 * mean)

    def stabilise(self, mean):
        return np.sqrt(2 * mean)

    def sample(self, mean, rng):
        return 2.0 * rng.poisson(mean / 2)


@pytest.mark.parametrize("kind", CLASSES)
@pytest.mark.parametrize("noise", [Normal(0.1 + X), Normal(0.1, 0.5), Bernoulli(), Poisson(), Overdispersed(), None])
def test_bands_cover_and_stay_possible(kind, noise):
    functions = CLASSES[kind]
    rng = np.random.default_rng(0)
    points = np.repeat([0, 3, 7, 10], 150)
    actual = noise or Normal(0.5)
    covered = 0
    for _ in range(10):
        observations = actual.at(points).sample(TRUTH[points], rng)
        band = fd.confidence_band(functions, np.take(functions.points, points), observations, noise=noise)
        covered += band.covers(TRUTH) and band.width < 0.8
        assert actual.limits[0] <= band.lower.min() <= band.upper.max() <= actual.limits[1]
    assert covered >= 9


def test_a_noise_for_each_point_gives_weighted_least_squares():
    noise = 0.05 + X
    points = np.array([0, 0, 2, 5, 9, 10])
    observations = np.random.default_rng(0).normal(TRUTH[points], noise[points])
    band = fd.confidence_band(LINE, points, observations, noise=noise)
    coefficients, covariance = np.polyfit(X[points], observations, 1, w=1 / noise[points], cov="unscaled")
    assert list(band.fit.values()) == pytest.approx(coefficients)
    assert list(band.standard_errors.values()) == pytest.approx(np.sqrt(covariance.diagonal()))


def test_a_table_of_probabilities_keeps_the_rows_of_the_likelihood_ratio():
    points = np.repeat([0, 10], 30)
    observations = Bernoulli().sample(TRUTH[points], np.random.default_rng(1))
    logs = stats.bernoulli.logpmf(observations, TABLE[:, points]).sum(axis=1)
    left = fd.narrow(CLASSES["finite"], points, observations, noise=Bernoulli())
    assert list(left.names) == np.flatnonzero(logs >= logs.max() - np.log(len(TABLE) / 0.05)).tolist()


def test_a_row_that_makes_an_observation_impossible_is_ruled_out():
    band = fd.confidence_band(fd.FiniteClass([[0, 1], [0.5, 0.2]]), [0], [1], noise=Bernoulli())
    assert band.lower.tolist() == band.upper.tolist() == [0.5, 0.2]
    assert band.certified


def test_no_event_at_all_still_leaves_a_width():
    band = fd.confidence_band(fd.LinearClass([[1.0]]), [0] * 20, np.zeros(20), noise=Poisson())
    assert band.lower == 0
    assert 1 < band.upper / (-np.log(0.05) / 20) < 3  # the exact one-sided limit


def test_single_binary_runs_at_many_points_are_not_taken_for_a_misfit():
    observations = np.random.default_rng(0).integers(2, size=3000)
    band = fd.confidence_band(
        fd.FiniteClass(np.full((2, 3000), [[0.5], [0.9]])), range(3000), observations, noise=Bernoulli()
    )
    assert band.fit == {"member": 0}


def test_an_estimated_noise_gives_the_textbook_fit_and_the_working_hotelling_band():
    points = np.array([0, 0, 2, 5, 9, 10])
    observations = np.random.default_rng(0).normal(TRUTH[points], 0.1)
    band = fd.confidence_band(LINE, points, observations)
    line = stats.linregress(X[points], observations)
    assert list(band.standard_errors.values()) == pytest.approx([line.stderr, line.intercept_stderr])
    assert band.upper[0] - band.estimate[0] == pytest.approx(
        line.intercept_stderr * np.sqrt(2 * stats.f.isf(0.05, 2, 4))
    )
    assert band.noise_df == 4
    assert f"standard error {line.stderr:.4g}" in repr(band)


def test_an_estimated_noise_is_exact_for_a_table_with_no_repeats():
    rng = np.random.default_rng(0)
    functions = fd.FiniteClass([[0, 0, 0], [1.5, 1.5, 0]])
    bands = (fd.confidence_band(functions, range(3), rng.normal(size=3), delta=0.3) for _ in range(300))
    assert np.mean([band.covers([0, 0, 0]) for band in bands]) >= 0.85  # the level is shared with a second row


@pytest.mark.parametrize(
    ("kind", "points", "observations", "options", "cause"),
    [
        ("linear", [0, 3], [1, 2], {"noise": Bernoulli()}, "at point 3 is 2, but it must be 0 or 1"),
        ("finite", [0, 3], [-1, 2], {"noise": Poisson()}, "at point 0 is -1, but it must be a count"),
        ("finite", [0, 3], [1, 0.5], {"noise": Poisson()}, "at point 3 is 0.5"),
        ("linear", [0, 3], [1, 0], {"noise": Normal(cv=0.1)}, "at point 3 is 0.*additive"),
        ("linear", [0] * 4, [0, 90, 3, 200], {"noise": Poisson()}, "repeats"),
        ("linear", [0, 10], [1, 2], {"noise": Normal(cv=0.9)}, "too few"),
        ("linear", [0, 5, 10], [900, 3, 900], {"noise": Poisson()}, "Add features"),
        ("finite", [0], [1], {"noise": Poisson(), "method": "theorem"}, "does not depend on the mean"),
        ("finite", [0, 0], [0.1, 0.2], {"method": "sequential"}, "known noise"),
        ("linear", [0, 10], [1, 2], {}, "leaves no residual"),
        ("linear", [0, 5, 10], [1, 2, 3], {}, "show none"),
        ("linear", np.repeat([0, 5, 10], 3), np.repeat([0, 1, 0], 3) + np.arange(9) / 1e3, {}, "Add features"),
        ("samples", [0, 5, 10], [0.1, 0.3, 0.2], {}, "measured twice"),
        ("holder", X, X / 3, {}, "measured twice"),
    ],
)
def test_refusals(kind, points, observations, options, cause):
    with pytest.raises(fd.InputError, match=cause):
        fd.confidence_band(CLASSES[kind], points, observations, **options)


def test_a_table_that_is_not_of_probabilities_is_refused():
    with pytest.raises(fd.InputError, match="mean at point 1 is 30"):
        fd.confidence_band(fd.FiniteClass([[0.1, 0.5], [0.2, 30]]), [1], [1], noise=Bernoulli())


def test_shares_with_their_counts_are_the_runs_themselves():
    runs = pd.DataFrame({"point": [0, 10], "count": [4, 5]})
    singly = fd.confidence_band(CLASSES["finite"], runs, [0, 1, 0, 0, 1, 1, 0, 1, 0], noise=Bernoulli())
    shares = fd.confidence_band(CLASSES["finite"], runs, [0.25, 0.6], noise=Bernoulli())
    pd.testing.assert_frame_equal(singly.to_frame(), shares.to_frame())
    for observations, cause in ([1, 3], "not their total"), ([4, 5], "observations themselves"):
        with pytest.raises(fd.InputError, match=cause):
            fd.confidence_band(CLASSES["finite"], runs, observations, noise=Bernoulli())
