import numpy as np
import pytest
from scipy import stats

import fdesign_cvx as fd
from fdesign_cvx.classes.linear import shrinkage

NOISE = 0.3


def field(width):
    lags = np.abs(np.subtract.outer(*[np.linspace(0, 1, width)] * 2))
    return 9 + 4 * np.exp(-10 * lags**2) + 0.5 * np.exp(-lags / 0.03)


def draw(cases, width, seed=0):
    return np.random.default_rng(seed).normal(size=(cases, width)) @ np.linalg.cholesky(field(width)).T


def joint_covariance(values, targets):
    functions = fd.LinearClass.from_samples(values, targets=targets)
    root = np.vstack([functions.features, functions.targets])
    return root @ root.T


def test_the_marginal_likelihood_is_that_of_the_inverse_wishart():
    values = draw(6, 9)
    lags = np.abs(np.subtract.outer(range(9), range(9)))

    def deviance(scale, correlation):
        """Bayes's rule at any one covariance, less the likelihood there, which the prior does not change."""
        matrix = scale * correlation**lags
        posterior = stats.invwishart(10 + 6, matrix + values.T @ values)
        return 2 * (posterior.logpdf(np.eye(9)) - stats.invwishart(10, matrix).logpdf(np.eye(9)))

    first, second = (shrinkage._fitted(values, correlation) for correlation in (0.0, 0.75))
    assert first.deviance - second.deviance == pytest.approx(deviance(*first[1:]) - deviance(*second[1:]))
    assert all(deviance(second.scale * factor, 0.75) > deviance(*second[1:]) for factor in (0.99, 1.01))


def test_sensors_from_few_cases_serve_new_ones_better():
    width = 80
    truth = field(width)
    errors = []
    for seed in range(10):
        values = draw(15, width, seed)
        centred = (values - values.mean(axis=0)).T / np.sqrt(14)
        widened = fd.LinearClass.from_samples(values, targets=values.mean(axis=1))
        for functions in widened, fd.LinearClass(centred, targets=[centred.mean(axis=0)]):
            chosen = fd.plan(functions, 4, nu0=NOISE**2 / 4, max_per_point=1).counts.nonzero()[0]
            cross = truth[chosen].mean(axis=1)
            seen = truth[np.ix_(chosen, chosen)] + NOISE**2 * np.eye(4)
            errors.append(truth.mean() - cross @ np.linalg.solve(seen, cross))
    with_prior, without = np.reshape(errors, (-1, 2)).mean(axis=0)
    assert with_prior < 0.9 * without


@pytest.mark.parametrize("width", [60, 900])
def test_a_target_made_of_a_few_columns_stays_exact(width):
    values = draw(30, width)
    covariance = joint_covariance(values, values[:, 7] - 2 * values[:, 40])
    np.testing.assert_allclose(covariance[-1], covariance[7] - 2 * covariance[40], atol=1e-8)
    added = covariance[:-1, :-1] - np.cov(values.T)
    assert added.diagonal().min() > 0
    assert np.linalg.eigvalsh(added)[0] > -1e-9


def test_the_prior_follows_each_columns_units_and_ignores_constant_ones():
    values = draw(12, 30)
    targets = np.column_stack([values[:, 5:20].mean(axis=1), np.ones(12)])
    units = np.r_[np.logspace(-2, 2, 30), 1e12, 1] * 1e-30
    scaled = joint_covariance(np.c_[np.full(12, 7.0), values * units[:30]], targets * units[30:])
    np.testing.assert_allclose(
        scaled[1:-1, 1:-1] / np.outer(units, units)[:-1, :-1], joint_covariance(values, targets)[:-1, :-1], rtol=1e-6
    )
    assert np.abs(scaled[0, :31]).max() < 1e-12 * scaled[:31, :31].max()


def test_copies_of_cases_do_not_remove_the_prior():
    values = draw(12, 40)[[*range(12), 0, 1, 2]]
    assert "prior" in str(fd.LinearClass.from_samples(values, targets=values.mean(axis=1)).describe())


@pytest.mark.parametrize("values", [draw(31, 30), draw(4, 30), draw(12, 3) @ draw(3, 30)], ids=["tall", "tiny", "flat"])
def test_other_tables_keep_the_sample_covariance(values):
    targets = values[:, 0] ** 2
    np.testing.assert_allclose(joint_covariance(values, targets), np.cov(values.T, targets), atol=1e-7)


def test_without_targets_there_is_no_prior():
    values = draw(12, 40)
    features = fd.LinearClass.from_samples(values).features
    np.testing.assert_allclose(features @ features.T, np.cov(values.T))
