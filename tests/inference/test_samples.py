from contextlib import suppress

import numpy as np
import pytest

import fdesign_cvx as fd
from fdesign_cvx.classes.linear.regression import Regression
from tests.reference import smooth_table


def posterior_mean(curves, points, seen, noise, divisor=None):
    """Regress on the raw observations, with the explicit covariance."""
    mean = curves.mean(axis=0)
    covariance = (curves - mean).T @ (curves - mean) / (divisor or len(curves) - 1)
    block = covariance[np.ix_(points, points)] + noise**2 * np.eye(len(points))
    shift = seen - mean[points]
    return mean + shift @ np.linalg.solve(block, covariance[points]), np.sqrt(shift @ np.linalg.solve(block, shift))


def test_the_estimate_is_the_posterior_mean():
    curves, points = smooth_table(30, 20), [0, 0, 0, 7, 19]
    seen = np.random.default_rng(0).normal(smooth_table(1, 20, 1)[0, points], 0.2)
    band = fd.confidence_band(fd.LinearClass.from_samples(curves), points, seen, noise=0.2)
    np.testing.assert_allclose(band.estimate, posterior_mean(curves, points, seen, 0.2)[0])


@pytest.mark.parametrize("count", [3, 6, 30])
def test_left_out_errors_match_refitting(count):
    curves, points = np.random.default_rng(count).normal(size=(count, 12)), np.arange(8)
    curves[1:, 0] = 0
    residuals, distances = Regression(curves[:, points], curves, np.full(8, 0.3)).left_out()
    for row, curve in enumerate(curves):
        estimate, distance = posterior_mean(np.delete(curves, row, axis=0), points, curve[points], 0.3, count - 1)
        np.testing.assert_allclose(residuals[row], curve - estimate, atol=1e-10)
        assert distances[row] == pytest.approx(distance)


def rough(count, rng):
    """Random walks: a few of them span almost nothing of the rest."""
    return rng.normal(size=(count, 60)).cumsum(axis=1)


def heavy_tailed(count, rng):
    return rough(count, rng) * rng.lognormal(0, 0.6, (count, 1))


@pytest.mark.parametrize(("population", "count"), [(rough, 10), (rough, 25), (rough, 300), (heavy_tailed, 100)])
def test_coverage_of_new_curves(population, count):
    rng, points, covered, ratios = np.random.default_rng(0), np.arange(2, 60, 5), 0, []
    for _ in range(150):
        functions, truth = fd.LinearClass.from_samples(population(count, rng)), population(1, rng)[0]
        band = fd.confidence_band(functions, points, rng.normal(truth[points], 0.1), noise=0.1, delta=0.1)
        covered += band.covers(truth)
        ratios.append(band.width / 2 / np.abs(band.estimate - truth).max())
    assert covered >= 129  # 90% of 150, less two standard errors
    assert np.median(ratios) < 5


def test_narrowing_leaves_the_posterior():
    rng = np.random.default_rng(0)
    curves, points = rough(4000, rng), [10, 40]
    left = fd.narrow(fd.LinearClass.from_samples(curves), points, [3.0, -2.0], noise=0.5)
    covariance = np.cov(curves.T)
    gain = np.linalg.solve(covariance[np.ix_(points, points)] + 0.25 * np.eye(2), covariance[points])
    np.testing.assert_allclose(left.mean, posterior_mean(curves, points, np.array([3.0, -2.0]), 0.5)[0])
    variances = np.diag(covariance - covariance[:, points] @ gain)
    np.testing.assert_allclose(np.square(left.features).sum(axis=1), variances, rtol=0.1)
    assert fd.plan(left, 1, noise=0.5).support[0] > 45


@pytest.mark.parametrize("noise", [1e6, 1e200])
def test_useless_observations_leave_the_spread_of_the_curves(noise):
    curves = smooth_table(50, 10)
    band = fd.confidence_band(fd.LinearClass.from_samples(curves), [0], [0.0], noise=noise)
    assert (band.upper - band.estimate > 2.8 * curves.std(axis=0)).all()


def test_curves_that_are_all_the_same():
    band = fd.confidence_band(fd.LinearClass.from_samples(np.ones((4, 3))), [0], [1.05], noise=0.1)
    assert band.lower.tolist() == band.upper.tolist() == [1, 1, 1]


def test_targets_are_predicted_by_regression_with_a_noise_for_each_column():
    rng = np.random.default_rng(0)
    curves, noise, points = rough(50, rng), np.linspace(0.1, 2, 60), [5, 30, 55]
    others = np.column_stack([curves.mean(axis=1), rng.normal(curves[:, 9])])
    seen = rough(1, rng)[0, points]
    band = fd.confidence_band(fd.LinearClass.from_samples(curves, targets=others), points, seen, noise=noise)
    joint = np.cov(np.hstack([curves[:, points], others]).T)
    gain = np.linalg.solve(joint[:3, :3] + np.diag(noise[points] ** 2), joint[:3, 3:])
    np.testing.assert_allclose(band.estimate, others.mean(axis=0) + (seen - curves[:, points].mean(axis=0)) @ gain)


def test_bands_cover_targets_whatever_their_units():
    rng, points, covered, widths = np.random.default_rng(0), [10, 30, 50], 0, []
    units = np.array([1e-9, 1e9])
    for _ in range(150):
        curves = rough(41, rng)
        targets = np.column_stack([curves.mean(axis=1), curves[:, -1]]) * units
        functions = fd.LinearClass.from_samples(curves[1:], targets=targets[1:])
        band = fd.confidence_band(functions, points, rng.normal(curves[0, points], 0.1), noise=0.1, delta=0.1)
        covered += ((band.lower <= targets[0]) & (targets[0] <= band.upper)).all()
        widths.append((band.upper - band.lower) / targets.std(axis=0))
    assert covered >= 129
    assert (np.mean(widths, axis=0) < 3).all()


def test_narrowing_keeps_the_targets():
    curves = rough(2000, np.random.default_rng(0))
    functions = fd.LinearClass.from_samples(curves, targets=curves[:, 40])
    left = fd.narrow(functions, [30], [4.0], noise=0.01)
    assert left.target_samples.mean() == pytest.approx(4, abs=0.3)
    assert left.target_samples.var() == pytest.approx(10, rel=0.1)  # ten more steps of the walk


def test_positive_samples_give_a_positive_band():
    rng, times = np.random.default_rng(0), np.linspace(0, 6, 25)
    curves = np.exp(-np.outer(rng.lognormal(0, 0.7, 61), times))
    functions = fd.LinearClass.from_samples(curves[1:])
    band = fd.confidence_band(functions, [1], curves[0, [1]], noise=0.05)
    assert band.lower.min() == 0
    assert band.covers(curves[0])
    assert fd.confidence_band(fd.LinearClass.from_samples(curves - 1), [1], [-0.2], noise=0.05).lower.min() < -1


def test_a_band_for_shares_covers_them_within_zero_and_one():
    rng, points, covered = np.random.default_rng(0), np.repeat([2, 6, 10], 15), 0
    for _ in range(60):
        curves = 1 / (1 + np.exp(rng.normal(6, 2, (41, 1)) - np.arange(13)))
        seen = rng.random(45) < curves[0, points]
        band = fd.confidence_band(fd.LinearClass.from_samples(curves[1:]), points, seen, noise=fd.noise.Bernoulli())
        assert 0 <= band.lower.min() <= band.upper.max() <= 1
        covered += band.covers(curves[0])
    assert covered >= 54


def walks(rng, count):
    return rng.normal(size=(count, 60)).cumsum(axis=1) / 8


@pytest.mark.parametrize("cases", [8, 20])
def test_a_band_covers_a_target_although_the_same_few_cases_chose_the_sensors(cases):
    rng = np.random.default_rng(cases)
    covered = []
    for _ in range(12):
        curves = walks(rng, cases + 5)
        means = curves.mean(axis=1, keepdims=True) + 0.05 * rng.normal(size=(len(curves), 1))
        functions = fd.LinearClass.from_samples(curves[:cases], targets=means[:cases])
        sensors = fd.plan(functions, 3, noise=0.01, max_per_point=1).support
        for curve, mean in zip(curves[cases:], means[cases:]):
            with suppress(fd.InputError):  # a new case may be unlike all of so few
                band = fd.confidence_band(functions, sensors, rng.normal(curve[sensors], 0.01), noise=0.01)
                covered.append(band.covers(mean))
    assert len(covered) > 50
    assert np.mean(covered) >= 0.9


def test_a_band_may_be_negative_where_few_curves_happen_to_be_positive():
    curves = walks(np.random.default_rng(0), 8)
    curves[:, 30] = np.abs(curves[:, 30])
    band = fd.confidence_band(fd.LinearClass.from_samples(curves), [0], [curves[0, 0]], noise=0.01)
    assert band.lower[30] < 0
