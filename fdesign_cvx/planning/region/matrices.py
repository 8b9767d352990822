"""Hadamard and conference matrices, their kin, and orthogonal arrays; most come from finite fields."""

from functools import cache
from itertools import product
from math import isqrt

import numpy as np

from ...arrays import Floats, Indices

LONGEST_CIRCULANT = 15  # every row of this length is listed


class Field:
    """The finite field with ``prime ** degree`` elements. An element is a polynomial's coefficients, read as digits.

    Attributes
    ----------
    powers
        Those of a primitive element, from the zeroth: every element but 0, once.
    sums, products
        The two tables of its arithmetic.
    """

    def __init__(self, prime: int, degree: int) -> None:
        order = prime**degree
        places = prime ** np.arange(degree)
        digits = np.arange(order)[:, None] // places % prime
        self.sums: Indices = (digits[:, None] + digits) % prime @ places
        for remainder in digits[1:]:  # of x ** degree; try each until the powers of x reach every element
            shifted = np.roll(digits, 1, axis=1) * (places > 1)
            times_x = (shifted + digits[:, -1:] * remainder) % prime @ places
            powers = [1]
            for _ in range(order - 2):
                powers.append(times_x[powers[-1]])
            if len(set(powers) - {0}) == order - 1 and times_x[powers[-1]] == 1:
                break
        self.powers: Indices = np.array(powers)
        logs = np.argsort(self.powers)
        self.products: Indices = np.pad(self.powers[np.add.outer(logs, logs) % (order - 1)], (1, 0))


@cache
def field(order: int) -> Field | None:
    """Return the field of this order, if it is a power of a prime."""
    if order < 2:
        return None
    prime = next((divisor for divisor in range(2, isqrt(order) + 1) if order % divisor == 0), order)
    degree = round(np.log(order) / np.log(prime))
    return Field(prime, degree) if prime**degree == order else None


def conference(order: int) -> Floats | None:
    """Return Paley's matrix with a zero diagonal, ±1 elsewhere and orthogonal columns, if he has one of this order."""
    if order % 2 or (elements := field(order - 1)) is None:
        return None
    character = np.zeros(order - 1)
    character[elements.powers] = (-1.0) ** np.arange(order - 2)  # 1 for a square, and -1 for any other
    negatives = elements.sums.argmin(axis=1)
    matrix = np.pad(character[elements.sums[:, negatives]], (1, 0))
    matrix[0, 1:] = 1
    matrix[1:, 0] = character[negatives[1]]
    return matrix


def hadamard(order: int) -> Floats | None:
    """Return a matrix of ±1 with orthogonal columns, the first all 1, if Sylvester's or Paley's rules give one.

    They reach every multiple of 4 up to 88, and most beyond.

    Examples
    --------
    >>> matrix = hadamard(28)
    >>> np.array_equal(matrix.T @ matrix, 28 * np.eye(28))
    True
    """
    if order == 1:
        return np.ones((1, 1))
    doubling = np.array([[1.0, 1], [1, -1]])
    is_power_of_two = order.bit_count() == 1
    if order < 1 or (order % 4 and not is_power_of_two):
        return None
    if not is_power_of_two and (skew := conference(order)) is not None:
        matrix = skew + np.eye(order)
    elif order % 8 == 4 and not is_power_of_two and (symmetric := conference(order // 2)) is not None:
        matrix = np.kron(symmetric, doubling) + np.kron(np.eye(order // 2), [[1, -1], [-1, -1]])
    elif (half := hadamard(order // 2)) is not None:
        matrix = np.kron(doubling, half)
    else:
        return None
    return matrix * matrix[:, :1]


def ehlich_wojtas(order: int) -> Floats | None:
    """Return a matrix of ±1 with the largest determinant for an order that is 2 modulo 4, if two circulants give it.

    Their rows' periodic autocorrelations must sum to 2 at every shift. The first column is all 1, and the columns
    alternate between the two orthogonal halves, so that the first few are a good plan too.
    """
    half = order // 2
    if order % 4 != 2 or not 1 < half <= LONGEST_CIRCULANT:
        return None
    rows = 1.0 - 2 * (np.arange(2 ** (half - 1))[:, None] >> np.arange(half) & 1)
    correlations = np.column_stack([np.vecdot(rows, np.roll(rows, shift, axis=1)) for shift in range(1, half // 2 + 1)])
    digits = (4.0 * half) ** np.arange(half // 2)  # turn each row of them into one exact number
    matches, firsts, seconds = np.intersect1d(correlations @ digits, (2 - correlations) @ digits, return_indices=True)
    if not len(matches):
        return None
    shifts = np.subtract.outer(np.arange(half), np.arange(half)) % half
    first = rows[firsts[0]][shifts]
    second = rows[seconds[0]][shifts]
    matrix = np.block([[first, second], [-second.T, first.T]])[:, np.arange(order).reshape(2, half).T.ravel()]
    return matrix * matrix[:, :1]


def orthogonal_array(levels: int, runs: int) -> Indices | None:
    """Return Rao's array, in which any two columns show all pairs of levels equally often, if the sizes allow.

    That needs ``runs`` to be a power of ``levels``, and ``levels`` a power of a prime. A full factorial comes first.
    """
    dimension = round(np.log(runs) / np.log(levels))
    if levels**dimension != runs or dimension < 1 or (elements := field(levels)) is None:
        return None
    points = np.array(list(product(range(levels), repeat=dimension)))
    leading = points[np.arange(runs), (points > 0).argmax(axis=1)]
    directions = points[leading == 1]
    letters = np.count_nonzero(directions, axis=1)
    directions = directions[np.lexsort([-letters, letters > 1])]  # after the factorial, the longest words
    array = np.zeros((runs, len(directions)), np.intp)
    for axis in range(dimension):
        array = elements.sums[array, elements.products[np.ix_(points[:, axis], directions[:, axis])]]
    return array
