"""Each kind of noise against its own definition."""

import numpy as np
import pytest
from scipy import integrate, stats

import fdesign_cvx as fd
from fdesign_cvx.noise import Bernoulli, Noise, Normal, Poisson

MEANS = np.array([0.2, 0.5, 0.9])
KINDS = [Normal(0.3), Normal(0.05, 0.2), Normal(cv=0.2), Bernoulli(), Poisson()]


@pytest.mark.parametrize("noise", KINDS, ids=repr)
@pytest.mark.parametrize("observed", [0.1, 0.5, 0.8])
def test_the_deviance_is_the_quasi_likelihood(noise, observed):
    def score(mean):
        return 2 * (observed - mean) / noise.deviation(np.array(mean)) ** 2

    expected = [integrate.quad(score, mean, observed)[0] for mean in MEANS]
    assert noise.deviance(MEANS, np.full(3, observed)) == pytest.approx(expected, abs=1e-10)
    assert Noise.deviance(noise, MEANS, np.full(3, observed)) == pytest.approx(expected, rel=1e-3)


def test_a_deviance_keeps_its_digits_near_the_mean_and_across_zero():
    noise = Normal(1.0, 0.1)
    assert noise.deviance(np.array(1e3), np.array(1e3 + 1e-5)) == pytest.approx(1e-10 / 10_001, rel=1e-5)
    expected = integrate.quad(lambda mean: 2 * (-30 - mean) / (1 + 0.01 * mean**2), 50, -30)[0]
    assert noise.deviance(np.array(50.0), np.array(-30.0)) == pytest.approx(expected)


def test_deviances_of_counts_are_likelihood_ratios():
    ratio = stats.poisson.logpmf(3, 3) - stats.poisson.logpmf(3, MEANS)
    assert Poisson().deviance(MEANS, np.full(3, 3.0)) == pytest.approx(2 * ratio)
    assert Bernoulli().deviance(MEANS, np.ones(3)) == pytest.approx(-2 * np.log(MEANS))


@pytest.mark.parametrize("noise", KINDS, ids=repr)
@pytest.mark.parametrize("is_general", [False, True])
def test_the_mean_of_several_runs_has_its_standard_error(noise, is_general):
    counts = np.array([1, 7, 400])
    draw = (Noise if is_general else type(noise)).sample_mean
    means = draw(noise, np.tile(MEANS, (3000, 1)), counts, np.random.default_rng(0))
    scores = (means - MEANS) / noise.deviation(MEANS) * np.sqrt(counts)
    assert scores.mean(axis=0) == pytest.approx([0, 0, 0], abs=0.07)
    assert scores.std(axis=0) == pytest.approx([1, 1, 1], abs=0.07)


def test_a_noise_for_each_response():
    assert Normal([[1, 2]]).on_sites(3, 2).sd.tolist() == [1, 2, 1, 2, 1, 2]
    assert Normal([1, 2, 3]).on_sites(3, 2).sd.tolist() == [1, 1, 2, 2, 3, 3]
    with pytest.raises(fd.InputError, match=r"shape \(1, 3\)"):
        Normal([[1, 2]]).on_sites(3, 3)


@pytest.mark.parametrize(
    ("noise", "cause"),
    [(Poisson, "call it"), ([1, 0, 1], "at point 1"), ([[1, -1]], "positive"), ([[1], [1, 2]], "numbers")],
)
def test_bad_noise(noise, cause):
    with pytest.raises(fd.InputError, match=cause):
        fd.solve(fd.FiniteClass(np.eye(3)), noise=noise)
