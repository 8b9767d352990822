"""The paper's example classes."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..arrays import Floats
from ..classes.finite import FiniteClass
from ..classes.linear.linear_class import LinearClass
from ..domain import Domain
from ..errors import InputError, NotEstimableError
from ..labels import axis_labels, locate

MOST_BITS = 14  # the table is square, and takes 2 GB
MOST_POINTS = 4000  # every point is in the optimal design, whose game takes minutes at this size
MOST_DEGREE = 100


def cheating_code(k: int, bit_value: float = 0.5) -> FiniteClass:
    """Return Example 4: function i is 1 at arm i of ``2**k``, and spells i in binary on ``k`` more arms, the code.

    The code arms come last, and hold 0 or ``bit_value``. With c for that,
    ``V* = max(1, c**2) / (nu0 + max(2**(1 - k), c**2 / k))``, while the eluder dimension is at least ``2**k - 1``.
    The paper's altered form, on which the heuristics find the code, has ``bit_value=2``.

    Examples
    --------
    >>> cheating_code(1).values
    array([[1. , 0. , 0. ],
           [0. , 1. , 0.5]])
    """
    k = checks.whole("k", k, most=MOST_BITS)
    values = np.eye(2**k, 2**k + k)
    values[:, 2**k :] = checks.number("bit_value", bit_value) * (np.arange(2**k)[:, None] >> np.arange(k) & 1)
    return FiniteClass(values)


def thresholds(n: int) -> FiniteClass:
    """Return the ``n + 1`` step functions on ``n`` points: function i is 1 from point i on. ``V* = 1 / (nu0 + 1 / n)``.

    Examples
    --------
    >>> thresholds(2).values.tolist()
    [[1.0, 1.0], [0.0, 1.0], [0.0, 0.0]]
    """
    n = checks.whole("n", n, most=MOST_POINTS)
    return FiniteClass(np.arange(n + 1)[:, None] <= np.arange(n))


def singletons(n: int) -> FiniteClass:
    """Return the indicators of ``n`` points, Theorem 3.2's worst case. From two points on, ``V* = 1 / (nu0 + 2 / n)``.

    Examples
    --------
    >>> singletons(3)
    FiniteClass(3 functions, 3 points)
    """
    return FiniteClass(np.eye(checks.whole("n", n, most=MOST_POINTS), dtype=bool))


def polynomials(degree: int, points: ArrayLike) -> LinearClass:
    """Return the polynomials of one variable, with the features ``1, x, ..., x**degree``.

    With ``nu0 = 0`` and enough points, ``V* = degree + 1``.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> fd.solve(polynomials(2, [-1, -0.5, 0, 0.5, 1])).support
    [-1.0, 0.0, 1.0]
    """
    return _weighted_powers(degree, points, np.ones_like)


def rational(degree: int, points: ArrayLike) -> LinearClass:
    """Return Example 3: polynomials divided by ``1 + x**2``.

    The paper's class is unbounded, so its constant ``nu0`` has no effect: solve with ``nu0 = 0``. With enough points
    ``V* = degree + 1``, however wide their range.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> round(fd.solve(rational(2, range(-50, 51))).value, 4)
    3.0
    """
    return _weighted_powers(degree, points, lambda x: 1 / (1 + x * x))


def _weighted_powers(degree: int, points: ArrayLike, weight: Callable[[Floats], Floats]) -> LinearClass:
    degree = checks.whole("degree", degree, least=0, most=MOST_DEGREE)
    domain = Domain.of(checks.vector("points", points))
    x = domain.inputs
    with np.errstate(all="ignore"):
        features = np.vander(x, degree + 1, increasing=True) * weight(x)[:, None]
    functions = LinearClass(features, points=domain, feature_names=[f"x^{power}" for power in range(degree + 1)])
    try:
        rank = functions.whitened(0.0).rank
    except NotEstimableError:
        rank = 0
    if rank <= degree and rank < len(np.unique(x)):
        raise InputError(
            f"On these points, double precision cannot tell the powers up to {degree} apart. "
            "Shift and scale the points to [-1, 1], or lower the degree."
        )
    return functions


def generalised_linear(
    features: ArrayLike, parameters: ArrayLike, *, link: str | Callable[[Floats], ArrayLike] = "logit"
) -> FiniteClass:
    """Return the means ``inverse_link(features @ w)`` of a generalised linear model, for each row w of ``parameters``.

    Parameters
    ----------
    features : array or DataFrame, shape (points, features)
    parameters : array or DataFrame, shape (functions, features)
        Such as draws from a prior. Its columns match the features by name if they have the same names, else by order.
    link
        ``"logit"``, ``"probit"`` or ``"log"``; or the inverse link itself, as a function of an array.

    Examples
    --------
    >>> generalised_linear([[1, 0], [1, 1]], [[0, 0], [0, 1]]).values.round(2)
    array([[0.5 , 0.5 ],
           [0.5 , 0.73]])
    """
    from scipy import special

    table = checks.matrix("features", features, "a row for each point, a column for each feature")
    draws = checks.matrix("parameters", parameters, "a row for each function, a column for each feature")
    if draws.shape[1] != table.shape[1]:
        raise InputError(f"parameters has {draws.shape[1]} columns, but there are {table.shape[1]} features.")
    own_names, feature_names = (axis_labels(frame, 1, table.shape[1]) for frame in (parameters, features))
    if own_names != feature_names and set(own_names) == set(feature_names):
        draws = draws[:, locate(own_names, feature_names, "feature")]
    inverse_links = {"logit": special.expit, "probit": special.ndtr, "log": np.exp}
    inverse = link if callable(link) else inverse_links[checks.choice("link", link, inverse_links)]
    with np.errstate(over="ignore"):
        means = inverse(draws.astype(float) @ table.T)
    if np.shape(means) != (len(draws), len(table)):
        raise InputError(f"link must return an array of the shape that it is given, not {np.shape(means)}.")
    return FiniteClass(means, names=axis_labels(parameters, 0, len(draws)), points=axis_labels(features, 0, len(table)))
