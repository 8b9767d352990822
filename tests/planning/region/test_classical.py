"""The constructions, against their definitions and the published word-length patterns."""

from itertools import combinations

import numpy as np
import pytest

from fdesign_cvx.planning.region.aliasing import LETTER_WEIGHT, aliasing
from fdesign_cvx.planning.region.classical import balanced_blocks, fraction
from fdesign_cvx.planning.region.matrices import conference, ehlich_wojtas, hadamard, orthogonal_array


def words(runs, length):
    return sum(runs[:, word].prod(axis=1).mean() ** 2 for word in combinations(range(runs.shape[1]), length))


@pytest.mark.parametrize("order", [*range(4, 92, 4), 100, 244])
def test_hadamard(order):
    matrix = hadamard(order)
    assert (np.abs(matrix) == 1).all()
    assert (matrix[:, 0] == 1).all()
    assert np.array_equal(matrix.T @ matrix, order * np.eye(order))


@pytest.mark.parametrize("order", [4, 6, 8, 10, 14, 26, 28])
def test_conference(order):
    matrix = conference(order)
    assert np.array_equal(np.abs(matrix), 1 - np.eye(order))
    assert np.array_equal(matrix.T @ matrix, (order - 1) * np.eye(order))


@pytest.mark.parametrize("order", [6, 10, 14, 18, 26, 30])
def test_the_bound_of_ehlich_and_wojtas_is_met(order):
    assert abs(np.linalg.det(ehlich_wojtas(order))) == pytest.approx((2 * order - 2) * (order - 2) ** (order / 2 - 1))


def test_orders_that_cannot_exist():
    assert hadamard(6) is None
    assert ehlich_wojtas(22) is None
    assert conference(22) is None
    assert orthogonal_array(6, 36) is None


@pytest.mark.parametrize(("levels", "runs", "columns"), [(3, 27, 13), (4, 16, 5), (9, 81, 10)])
def test_orthogonal_arrays_are_saturated_and_balanced(levels, runs, columns):
    array = orthogonal_array(levels, runs)
    assert array.shape == (runs, columns)
    for first, second in combinations(array.T, 2):
        assert (np.bincount(levels * first + second) == runs // levels**2).all()


@pytest.mark.parametrize(
    ("factors", "runs", "pattern"),
    [(5, 16, [0, 0, 1]), (7, 32, [0, 1, 2]), (9, 32, [0, 6, 8]), (8, 64, [0, 0, 2]), (11, 128, [0, 0, 6])],
)
def test_fractions_have_minimum_aberration(factors, runs, pattern):
    assert [words(fraction(factors, runs), length) for length in (3, 4, 5)] == pattern


def test_aliasing_sums_the_words():
    runs = np.random.default_rng(0).choice([-1.0, 1.0], (10, 4))
    expected = sum(words(runs, length) * LETTER_WEIGHT**length for length in range(1, 5))
    assert aliasing(runs.T, np.ones(10)) == pytest.approx(expected, rel=1e-9)
    assert aliasing(runs.T.astype(str), np.ones(10)) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("treatments", "size", "count"),
    [(7, 4, 14), (10, 5, 18), (11, 5, 11), (13, 4, 13), (15, 7, 15), (16, 4, 20), (21, 5, 21), (27, 9, 39)],
)
def test_any_two_treatments_of_balanced_blocks_meet_equally_often(treatments, size, count):
    incidence = np.eye(treatments)[balanced_blocks(treatments, size, count)].sum(axis=1)
    meetings = (incidence.T @ incidence)[np.triu_indices(treatments, 1)]
    assert incidence.max() == 1
    assert (meetings == count * size * (size - 1) / (treatments * (treatments - 1))).all()
