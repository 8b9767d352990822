import numpy as np
import pandas as pd
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, Matern

import fdesign_cvx as fd

PLACES = np.random.default_rng(0).random((40, 2))
LINE = np.linspace(0, 1, 60)
TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 4)), list("abcdefghijkl"), list("wxyz"))


def covariance_of(functions):
    return functions.features @ functions.features.T


@pytest.mark.parametrize("unit", [1e-20, 1, 1e20])
def test_targets_keep_their_covariances_in_any_unit(unit):
    functions = fd.LinearClass.from_samples(TABLE[["w", "x", "y"]], targets=TABLE["z"] * unit)
    root = np.vstack([functions.features, functions.targets / unit])
    np.testing.assert_allclose(root @ root.T, TABLE.cov(), atol=1e-12)
    assert functions.target_points == ("z",)


def test_target_rows_are_matched_by_label():
    functions = fd.LinearClass.from_samples(TABLE[["w", "x"]], targets=TABLE[["z"]].iloc[::-1])
    np.testing.assert_array_equal(functions.target_samples[:, 0], TABLE["z"])


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        (np.ones(5), "one for each of 12 curves"),
        (["z"], "not names of columns"),
        ("z", "not names of columns"),
        (TABLE["z"].where(TABLE.index != "c"), "row 'c'"),
        (TABLE["z"].rename({"c": "other"}), "no target row 'c'"),
    ],
)
def test_bad_targets(targets, message):
    with pytest.raises(fd.InputError, match=message):
        fd.LinearClass.from_samples(TABLE, targets=targets)


def test_the_summary_names_values_that_are_taken_as_known():
    assert "agree at placebo" in str(fd.LinearClass.from_samples(TABLE.assign(placebo=0.0)).describe())
    assert "agree" not in str(fd.LinearClass.from_samples(TABLE).describe())


@pytest.mark.parametrize(
    ("kernel", "points", "expected"),
    [
        (Matern(0.5), PLACES, Matern(0.5)(PLACES)),
        (Matern(0.5), pd.DataFrame(PLACES, columns=["x", "y"]), Matern(0.5)(PLACES)),
        (3 * RBF(0.5), LINE, 3 * RBF(0.5)(LINE[:, None])),
        (lambda a, b: np.minimum(a, b.T), LINE, np.minimum.outer(LINE, LINE)),
        (RBF(0.5)(LINE[:, None]).astype(np.float32), LINE, RBF(0.5)(LINE[:, None])),
        (TABLE.cov(), list("zyxw"), TABLE.cov().to_numpy()[::-1, ::-1]),
    ],
)
def test_a_kernel_in_any_form(kernel, points, expected):
    np.testing.assert_allclose(covariance_of(fd.LinearClass.from_kernel(kernel, points)), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("kernel", "points", "message"),
    [
        (np.eye(3), [0, 1], "each of the 2 points"),
        ([[1, 0.5], [0, 1]], [0, 1], "symmetric"),
        ([[1, 2], [2, 1]], [0, 1], "not a covariance"),
        ([[0, 1], [1, 0]], [0, 1], "not a covariance"),
        ([[1, 0], [0, -1]], [0, 1], "variance -1"),
        (RBF(), np.arange(5001), "limit for a kernel is 5,000"),
    ],
)
def test_bad_kernels(kernel, points, message):
    with pytest.raises(fd.InputError, match=message):
        fd.LinearClass.from_kernel(kernel, points)


def test_a_kernels_band_and_narrowing_match_scikit_learn():
    kernel, chosen, seen = Matern(0.5), [3, 8, 20], [0.4, -1.0, 0.2]
    functions = fd.LinearClass.from_kernel(kernel, pd.DataFrame(PLACES))
    fitted = GaussianProcessRegressor(kernel, alpha=0.01, optimizer=None).fit(PLACES[chosen], seen)
    mean, covariance = fitted.predict(PLACES, return_cov=True)
    band = fd.confidence_band(functions, chosen, seen, noise=0.1)
    np.testing.assert_allclose(band.estimate, mean, atol=1e-10)
    radius = np.sqrt(2 * np.log(2 * 40 / 0.05))
    np.testing.assert_allclose(band.upper - mean, radius * np.sqrt(covariance.diagonal()))
    left = fd.narrow(functions, chosen, seen, noise=0.1)
    np.testing.assert_allclose(covariance_of(left), covariance, atol=1e-10)
    with pytest.raises(fd.InputError, match="does not explain"):
        fd.confidence_band(functions, chosen, [50, 51, 49], noise=0.1)


@pytest.mark.parametrize("noise", [fd.noise.Poisson(), fd.noise.Bernoulli(), fd.noise.Normal(0, 0.1)], ids=str)
def test_a_mean_of_zero_gives_no_noise(noise):
    shares = np.random.default_rng(0).uniform(0.2, 0.8, (9, 4))
    kernel = fd.LinearClass.from_kernel(np.cov(shares.T), range(4))
    for functions in kernel, fd.LinearClass.from_samples(shares - shares.mean(axis=0)):
        with pytest.raises(fd.InputError, match="mean"):
            fd.solve(functions, nu0=0.05, noise=noise)
    shares[0] = 0  # a curve at the limit is no obstacle
    assert len(fd.solve(fd.LinearClass.from_samples(shares), nu0=0.05, noise=noise).support) > 1
