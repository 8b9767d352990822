import pickle

import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd
from fdesign_cvx.inference.widths import ball_radius
from tests.reference import full_game, smooth_table

GRID = np.linspace(-1, 1, 21)
METHODS = "auto", "sequential", "theorem"


def coverage(functions, truths, points, noise, seed=0, **options):
    """Return the share of experiments whose band holds the truth; a refusal counts as a miss."""
    rng, covered = np.random.default_rng(seed), 0
    for truth in truths:
        seen = rng.normal(truth[points], noise)
        try:
            covered += fd.confidence_band(functions, points, seen, noise=noise, **options).covers(truth)
        except fd.InputError:
            continue
    return covered / len(truths)


def unrefuted(table, points, seen, noise, delta):
    """Test each member against every other, from the raw observations."""
    losses, level = np.square(table[:, points] - seen).sum(axis=1), np.log(len(table) / delta)
    gaps = np.square(table[:, None, points] - table[:, points]).sum(axis=2)
    return (losses[:, None] - losses <= 2 * noise * np.sqrt(2 * gaps * level) - gaps).all(axis=1), losses, level


@pytest.mark.parametrize("seed", range(25))
def test_finite_bands_match_their_definitions(seed):
    rng = np.random.default_rng(seed)
    table, points, noise = smooth_table(150, 12, seed), rng.integers(12, size=rng.integers(1, 30)), rng.uniform(0.1, 2)
    table[-10:] = table[:10]
    seen = rng.normal(table[0, points], noise)
    kept, losses, level = unrefuted(table, points, seen, noise, 0.05)
    fit, plausible = table[losses.argmin()], table[losses <= losses.min() + 2 * noise**2 * level]
    kept[losses.argmin()] = True
    squares, nu0 = np.square(table[:, None] - table), noise**2 / len(points)
    pointwise = (squares / (nu0 + squares[..., points].mean(axis=2, keepdims=True))).max(axis=(0, 1))
    reach = np.sqrt(pointwise * (nu0 + 8 * noise**2 * level / len(points)))
    expected = [table[kept], plausible, np.array([fit - reach, fit + reach])]
    for method, curves in zip(METHODS, expected):
        band = fd.confidence_band(fd.FiniteClass(table), points, seen, noise=noise, method=method)
        np.testing.assert_allclose([band.estimate, band.lower, band.upper], [fit, curves.min(0), curves.max(0)])


@pytest.mark.parametrize("method", METHODS)
def test_finite_coverage(method):
    table = smooth_table(30, 15)
    truths = np.tile(table, (10, 1))
    assert coverage(fd.FiniteClass(table), truths, [0, 0, 4, 7, 11, 14], 0.4, delta=0.2, method=method) >= 0.8


def test_two_members_at_the_worst_distance_are_missed_as_often_as_the_normal_tail_says():
    radius = np.sqrt(2 * np.log(2 / 0.5))
    truths = np.zeros((1500, 1))
    share = coverage(fd.FiniteClass([[0], [radius]]), truths, [0], 1.0, delta=0.5)
    assert share == pytest.approx(0.952, abs=0.02)  # the normal distribution function at the radius


def test_two_stages_cover_and_the_second_is_planned_where_doubt_is_left():
    table, rng = smooth_table(40, 15, 1), np.random.default_rng(0)
    functions, first, covered = fd.FiniteClass(table), np.array([0, 7]), 0
    for truth in np.tile(table, (3, 1)):
        seen = rng.normal(truth[first], 0.3)
        left = fd.narrow(functions, first, seen, noise=0.3, delta=0.1)
        assert np.array_equal(left.values, table[list(left.names)])
        second = np.full(4, np.ptp(left.values, axis=0).argmax())
        points, seen = np.r_[first, second], np.r_[seen, rng.normal(truth[second], 0.3)]
        covered += fd.confidence_band(functions, points, seen, noise=0.3, delta=0.1, method="sequential").covers(truth)
    assert covered >= 108
    assert len(full_game(left.values)) < len(full_game(table))


def test_labels_and_targets_follow_through():
    values = pd.DataFrame([[0, 0], [1, 5], [1, 6]], index=list("fgh"), columns=["early", "late"])
    functions = fd.FiniteClass(values, targets=pd.DataFrame({"end": [7, 8, 9]}, index=list("fgh")))
    band = fd.confidence_band(functions, pd.Series(["early", "early"]), pd.Series([0.9, 1.1]), noise=0.1)
    assert band.to_frame().loc["end"].tolist() == [8, 8, 9]
    assert band.fit == {"member": "g"}
    left = fd.narrow(functions, ["early"], [1.0], noise=0.1)
    assert (left.names, left.target_points, fd.plan(left, 2, noise=0.1).support) == (("g", "h"), ("end",), ["late"])


@pytest.mark.parametrize(("unit", "offset"), [(1e-170, 0), (1e170, 0), (1, 1e9)])
@pytest.mark.parametrize("kind", ["auto", "sequential", "theorem", "samples", "linear"])
def test_units_and_offsets_change_nothing(kind, unit, offset):
    table, points = smooth_table(60, 21), [0, 0, 5, 10, 15, 20, 20]
    seen = np.random.default_rng(0).normal(table[3, points], 0.7)

    def limits(unit, offset):
        make = {"samples": fd.LinearClass.from_samples, "linear": lambda _: fd.LinearClass(np.vander(GRID, 5))}
        functions, method = make.get(kind, fd.FiniteClass)(table * unit + offset), "auto" if kind in make else kind
        band = fd.confidence_band(functions, points, seen * unit + offset, noise=0.7 * unit, method=method)
        return (np.array([band.lower, band.upper]) - offset) / unit

    np.testing.assert_allclose(limits(unit, offset), limits(1, 0), atol=1e-4)


def test_linear_band_is_least_squares_with_proposition_2():
    features, rng = np.vander(GRID, 4), np.random.default_rng(0)
    points = rng.integers(21, size=40)
    seen = rng.normal(features[points] @ [1, 2, 3, 4], 0.3)
    band = fd.confidence_band(fd.LinearClass(features), points, seen, noise=0.3)
    coefficients, inverse = np.linalg.lstsq(features[points], seen)[0], np.linalg.pinv(features[points])
    reach = 0.3 * np.linalg.norm(features @ inverse, axis=1) * np.sqrt(2 * np.log(42 / 0.05))
    np.testing.assert_allclose(list(band.fit.values()), coefficients)
    np.testing.assert_allclose([band.lower, band.upper], features @ coefficients + [-reach, reach])


@pytest.mark.parametrize("size", [5, 2001])
def test_linear_coverage(size):
    features = np.vander(np.linspace(-1, 1, size), 3)
    truths = np.random.default_rng(0).normal(size=(300, 3)) @ features.T
    assert 0.7 <= coverage(fd.LinearClass(features), truths, [0, 1, size // 2, size - 1], 0.5, delta=0.3) < 1


def test_the_ball_is_a_bound_on_chi_squared():
    from scipy.stats import chi2

    for dimensions in 1, 3, 50, 10_000:
        assert chi2.isf(0.05, dimensions) < ball_radius(dimensions, 0.05) ** 2 < 3 * chi2.isf(0.05, dimensions)


def test_a_cubic_in_calendar_years():
    years = np.arange(2000.0, 2021)
    truth = (years - 2010) ** 3
    band = fd.confidence_band(fd.LinearClass(np.vander(years, 4)), range(21), truth, noise=1e-5)
    assert band.covers(truth)


def test_targets_that_cannot_be_estimated_are_unbounded():
    band = fd.confidence_band(fd.LinearClass(np.vander(GRID, 3)), [0, 20], [1.0, 2.0], noise=0.1)
    np.testing.assert_allclose(band.estimate[[0, 20]], [1, 2])
    assert np.isnan(band.estimate[1:20]).all()
    assert (band.lower[1:20] == -np.inf).all()
    assert band.width == np.inf
    assert not band.fit
    assert "Unbounded at 19 of 21" in repr(band)


@pytest.mark.parametrize(
    ("functions", "seen", "way_out"),
    [
        (fd.FiniteClass(np.outer([1, 2, 3], GRID)), 9 * GRID, "from_samples"),
        (fd.FiniteClass([GRID]), GRID + 0.2, "from_samples"),
        (fd.LinearClass(np.vander(GRID, 2)), GRID**2, "Add features"),
        (fd.LinearClass.from_samples(smooth_table(30, 21)), 1000 + GRID, "units"),
    ],
)
def test_observations_that_no_member_explains(functions, seen, way_out):
    with pytest.raises(fd.InputError, match=f"No member.*{way_out}"):
        fd.confidence_band(functions, range(21), seen, noise=0.05)


def test_observations_midway_between_two_members():
    with pytest.raises(fd.InputError, match="between its rows"):
        fd.confidence_band(fd.FiniteClass([[0], [7]]), [0], [3.5], noise=1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"points": [0, 99]}, "no point '99'"),
        ({"points": [0, -1]}, "no point '-1'"),
        ({"points": [0]}, "1 points and 2 observations"),
        ({"points": [], "observations": []}, "at least one"),
        ({"points": 3}, "label of each"),
        ({"points": {0, 1}}, "label of each"),
        ({"points": [0, 0], "observations": [0, 5]}, "standard deviation of 3.54"),
        ({"observations": [0, np.nan]}, "position 1"),
        ({"noise": 0}, "noise must"),
        ({"delta": 95}, "delta must"),
        ({"method": "tight"}, "method must"),
        ({"functions": np.eye(3)}, "Wrap it"),
        ({"functions": fd.FiniteClass.from_differences(np.eye(3))}, "functions themselves"),
        ({"functions": fd.LinearClass(np.eye(3)), "method": "sequential"}, "method for any class but a finite one"),
    ],
)
def test_bad_input(change, cause):
    arguments = {"functions": fd.FiniteClass(np.eye(3)), "points": [0, 1], "observations": [0, 1], "noise": 0.1}
    with pytest.raises(fd.InputError, match=cause):
        fd.confidence_band(**arguments | change)


def test_classes_that_cannot_be_narrowed_say_what_to_do():
    class Own(fd.FunctionClass):
        def hardest(self, weights, nu0):
            return fd.Differences.of([[1.0]], nu0)

    for functions, way_out in (fd.LinearClass([[1.0]]), "existing"), (Own([0]), "members"):
        with pytest.raises(fd.InputError, match=way_out):
            fd.narrow(functions, [0], [1.0], noise=1)


def test_a_band_is_frozen_and_shows_itself():
    band = fd.confidence_band(fd.LinearClass(np.vander(GRID, 2)), [0, 20, 20], [1.0, 2.0, 2.2], noise=0.1)
    band = pickle.loads(pickle.dumps(band))
    assert not band.lower.flags.writeable
    assert "95% simultaneous band from 3 runs at 2 points" in repr(band)
    assert "Assumes that the truth is linear" in repr(band)
    from matplotlib.figure import Figure

    estimate, observed = band.plot(ax=Figure().subplots()).lines
    np.testing.assert_allclose(estimate.get_ydata(), band.estimate)
    np.testing.assert_allclose(observed.get_xydata(), [[0, 1], [20, 2.1]])
