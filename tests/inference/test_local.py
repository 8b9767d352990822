"""Bands for a model at a guess."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import optimize, special, stats

import fdesign_cvx as fd
from fdesign_cvx.catalog import michaelis_menten
from fdesign_cvx.noise import Bernoulli, Normal, Poisson

# Treloar's puromycin experiment, from Bates and Watts (1988).
SUBSTRATE = np.repeat([0.02, 0.06, 0.11, 0.22, 0.56, 1.1], 2)
VELOCITY = [76, 47, 97, 107, 123, 139, 159, 152, 191, 201, 207, 200]
DOSES = np.linspace(0, 10, 11)


def logistic(x, middle, slope):
    return special.expit(slope * (x - middle))


LOGISTIC = fd.LinearClass.from_model(logistic, DOSES, {"middle": 4, "slope": 0.5})


@pytest.mark.parametrize(("top", "half"), [(200, 0.06), (10, 20), (5000, 1e-3), (-3, 0.5)])
def test_the_fit_is_the_published_one_from_any_guess(top, half):
    functions = fd.LinearClass.from_model(michaelis_menten, [0.1, 0.5, 1], {"top": top, "half": half})
    band = fd.confidence_band(functions, SUBSTRATE, VELOCITY)
    assert band.fit == pytest.approx({"top": 212.68, "half": 0.06412}, rel=1e-4)
    assert band.standard_errors == pytest.approx({"top": 6.947, "half": 0.008281}, rel=1e-3)
    assert (band.noise, band.noise_df) == pytest.approx((10.93, 10), rel=1e-3)


def test_a_quantity_gets_an_interval():
    functions = fd.LinearClass.from_model(
        michaelis_menten, [0.1, 1], {"top": 150, "half": 0.2}, targets={"loss": lambda top: -top}
    )
    band = fd.confidence_band(functions, SUBSTRATE, VELOCITY)
    reach = stats.t.isf(0.025, 10) * 6.947
    assert [*band.lower, *band.upper] == pytest.approx([-212.68 - reach, -212.68 + reach], abs=0.1 * reach)


def test_binary_responses_are_fitted_by_maximum_likelihood():
    doses = np.repeat([2.5, 4, 6, 7.5], 20)
    seen = Bernoulli().sample(logistic(doses, 5, 1), np.random.default_rng(0))
    found = optimize.minimize(lambda p: -stats.bernoulli.logpmf(seen, logistic(doses, *p)).sum(), [5, 1])
    band = fd.confidence_band(LOGISTIC, doses, seen, noise=Bernoulli())
    assert list(band.fit.values()) == pytest.approx(found.x, rel=1e-4)


def test_the_band_holds_in_the_tails_of_a_logistic():
    rng = np.random.default_rng(0)
    doses = np.repeat([3.5, 5, 6.5], 30)
    covered = 0
    for _ in range(25):
        band = fd.confidence_band(LOGISTIC, doses, Bernoulli().sample(logistic(doses, 5, 1), rng), noise=Bernoulli())
        covered += band.covers(logistic(DOSES, 5, 1))
    assert covered >= 23


def test_separated_responses_are_refused():
    with pytest.raises(fd.InputError, match="ParametricClass"):
        fd.confidence_band(LOGISTIC, DOSES.repeat(3), DOSES.repeat(3) > 4.5, noise=Bernoulli())


@pytest.mark.parametrize("noise", [Poisson(), Normal(cv=0.2)])
def test_a_level_is_fitted_by_its_mean(noise):
    functions = fd.LinearClass.from_model(lambda x, level: level + 0 * x, DOSES, {"level": 1})
    band = fd.confidence_band(functions, [0, 1, 2, 3], [18, 25, 20, 17], noise=noise)
    assert band.fit["level"] == pytest.approx(20)
    assert band.standard_errors["level"] == pytest.approx(noise.deviation(20.0) / 2)


def chain(t, first, second):
    return np.column_stack([np.exp(-first * t), first / (second - first) * (np.exp(-first * t) - np.exp(-second * t))])


@pytest.mark.parametrize(
    "make",
    [
        lambda: fd.LinearClass.from_model(chain, DOSES, {"first": 1, "second": 0.1}),
        lambda: fd.ParametricClass(chain, DOSES, {"first": (0.5, 2), "second": (0.05, 0.4)}, draws=32),
    ],
)
def test_several_responses_are_fitted_together(make):
    times = np.array([1, 2.5, 6])
    noise = np.array([[0.01, 0.03]])
    seen = np.random.default_rng(0).normal(chain(times, 0.7, 0.2), noise)
    seen[2, 0] = np.nan
    found = optimize.least_squares(lambda p: np.nan_to_num((chain(times, *p) - seen) / noise).ravel(), [0.7, 0.2])
    band = fd.confidence_band(make(), times, seen, noise=noise)
    assert list(band.fit.values()) == pytest.approx(found.x, rel=1e-4)
    errors = np.sqrt(np.linalg.inv(found.jac.T @ found.jac).diagonal())
    assert list(band.standard_errors.values()) == pytest.approx(errors, rel=1e-3)
    assert band.covers(chain(DOSES, 0.7, 0.2).ravel())
    assert "0.01, 0.03, by response" in repr(band)
    assert len(band.plot(ax=Figure().subplots()).lines) == 3  # each response, and the means
    assert band.observed[2:4].tolist() == seen[0].tolist()
    for observations, options, cause in (seen, {}, "each response"), (seen[:, 0], {"noise": 1}, "a row for each run"):
        with pytest.raises(fd.InputError, match=cause):
            fd.confidence_band(make(), times, observations, **options)


def test_a_count_of_nothing_is_not_taken_for_exact():
    functions = fd.LinearClass.from_model(lambda x, base, slope: base + slope * x, DOSES, {"base": 1, "slope": 1})
    band = fd.confidence_band(functions, [0, 0, 0, 5, 10], [0, 0, 0, 6, 9], noise=Poisson())
    assert band.covers(0.9 + 0.9 * DOSES)  # three zeros have a chance of 7% there
    assert band.lower[0] == 0


def test_parameters_that_the_runs_cannot_tell_apart_leave_the_rest_unbounded():
    band = fd.confidence_band(LOGISTIC, [3, 3], [0.29, 0.31], noise=0.02)
    assert band.estimate[3] == pytest.approx(0.3)
    assert np.isinf(np.delete(band.upper, 3)).all()
    assert not band.fit


def test_a_guess_whose_opposite_has_no_meaning():
    def inhibition(dose, top, half, hill):
        return top / (1 + (dose / half) ** hill)

    doses = np.r_[0, np.geomspace(0.1, 1e4, 11)]
    functions = fd.LinearClass.from_model(inhibition, doses, {"top": 1, "half": 1e5, "hill": 3})
    band = fd.confidence_band(functions, doses, inhibition(doses, 100, 30, 1.1), noise=Normal(sd=1, cv=0.08))
    assert band.fit == pytest.approx({"top": 100, "half": 30, "hill": 1.1}, rel=1e-4)


def test_each_response_has_a_proportional_part_of_its_own():
    times = np.arange(1.0, 9)
    guess = {"first": 0.7, "second": 0.2}
    means = chain(times, **guess)
    noise = Normal(sd=[[0.01, 0.03]], cv=[[0.2, 0]])
    by_site = np.hypot([0.01, 0.03], [0.2, 0] * means)
    local = fd.LinearClass.from_model(chain, times, guess)
    near = fd.ParametricClass(chain, times, {name: (0.999 * value, 1.001 * value) for name, value in guess.items()})
    expected = fd.confidence_band(local, times, means, noise=by_site).standard_errors
    error = fd.evaluate(local, np.ones(8), noise=by_site).standard_error
    for functions in local, near:
        band = fd.confidence_band(functions, times, means, noise=noise)
        assert band.standard_errors == pytest.approx(expected, rel=1e-3)
        assert fd.evaluate(functions, np.ones(8), noise=noise, nu0=0).standard_error == pytest.approx(error, rel=5e-3)
    assert "20, 0% of the mean, by response" in repr(band)
    assert fd.verify(local, fd.plan(local, 4, noise=noise, criterion="D")).holds
