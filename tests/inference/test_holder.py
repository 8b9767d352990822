"""Bands for a HolderClass."""

import numpy as np
import pytest

import fdesign_cvx as fd

POINTS = np.linspace(0, 1, 21)
RUNS = np.repeat(POINTS[::2], 5)
EXTREMES = {
    0.5: lambda x: np.abs(x - 0.45) ** 0.5 - 0.5,
    1: lambda x: 0.9 - np.abs(x - 0.45),
    2: lambda x: (x - 0.45) ** 2 / 2 + x - 0.6,
}


@pytest.mark.parametrize("beta", EXTREMES)
def test_bias_is_bounded_for_a_member_at_the_limit(beta):
    functions, truth = fd.HolderClass(POINTS, beta=beta), EXTREMES[beta]
    band = fd.confidence_band(functions, RUNS, truth(RUNS), noise=1e-5)
    assert band.covers(truth(POINTS))
    # Midway between two exact observations the class itself leaves this much open.
    assert (band.upper - band.lower)[9] == pytest.approx(0.05**2 if beta == 2 else 2 * 0.05**beta, rel=0.25)


@pytest.mark.parametrize(("beta", "trials"), [(1, 200), (2, 8)])
def test_coverage(beta, trials):
    functions, truth, rng = fd.HolderClass(POINTS, beta=beta), EXTREMES[beta], np.random.default_rng(0)
    bands = [fd.confidence_band(functions, RUNS, rng.normal(truth(RUNS), 0.1), noise=0.1) for _ in range(trials)]
    assert np.mean([band.covers(truth(POINTS)) for band in bands]) >= 0.95
    assert bands[0].certified
    assert bands[0].width < 0.4


@pytest.mark.parametrize("observations", [1.0 * (RUNS > 0.5), 3 + 0 * RUNS])
def test_observations_that_no_member_explains(observations):
    with pytest.raises(fd.InputError, match="No member"):
        fd.confidence_band(fd.HolderClass(POINTS, beta=2), RUNS, observations, noise=0.02)


def test_there_is_nothing_to_narrow():
    with pytest.raises(fd.InputError, match="existing"):
        fd.narrow(fd.HolderClass(POINTS, beta=1), RUNS, 0 * RUNS, noise=0.1)


@pytest.mark.parametrize("measured", [slice(None), [20, 0, 7]])
@pytest.mark.parametrize(("beta", "steepest"), [(0.5, np.sqrt), (1, np.negative), (2, lambda x: x * x / 2)])
def test_a_truth_is_refused_just_beyond_the_constant(beta, steepest, measured):
    x = np.linspace(0, 1, 21)
    functions, runs = fd.HolderClass(x, beta=beta, amplitude=5), x[measured]
    assert fd.confidence_band(functions, runs, steepest(runs), noise=1e-3).covers(steepest(x))
    for factor in 1.2, -1.2:
        with pytest.raises(fd.InputError, match="Raise the class's constant"):
            fd.confidence_band(functions, runs, factor * steepest(runs), noise=1e-3)
