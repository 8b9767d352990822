"""The front doors of inference: a band for the truth, and the class that is left."""

from dataclasses import replace
from functools import singledispatch
from typing import Any

from numpy.typing import ArrayLike

from .. import checks
from ..arrays import Seed
from ..backends.threads import serial_blas
from ..classes.base import FunctionClass
from ..classes.finite import FiniteClass
from ..classes.holder import HolderClass
from ..classes.linear.gaussian import GaussianClass
from ..classes.linear.linear_class import LinearClass
from ..classes.parametric import ParametricClass
from ..classes.protocols import Listed
from ..results.band import Band
from . import finite, holder, linear, parametric, samples
from .intake import observe
from .observations import Observations
from .stand_in import stand_in


def confidence_band(
    functions: FunctionClass,
    points: Any,
    observations: ArrayLike,
    *,
    noise: Any = None,
    delta: float = 0.05,
    method: str = "auto",
    seed: Seed = 0,
) -> Band:
    """Fit the class to observations, and bound the truth at every target at once.

    With ``l = ln(N / delta)`` for N functions, the band of a `FiniteClass` is the envelope of each member f whose
    residual has a component of at most ``noise * sqrt(2 l)`` towards every other member. That of a `LinearClass` is
    the least-squares fit, plus or minus its standard error times ``sqrt(2 ln(2 targets / delta))``, or times the
    radius of the confidence ellipsoid if that is less. `LinearClass.from_samples` regresses on the sample covariance,
    and takes its width from the errors on rows that are left out in turn. A `ParametricClass` gets the envelope of a
    likelihood-ratio region, and a `HolderClass` a local average with a bound on its bias.

    Parameters
    ----------
    points
        The label of each observation's point.
    observations
        One number for each run.
    noise
        The standard deviation of one observation's error, if it is Gaussian. For errors within ``±b``, use ``b``.
    delta
        The band may miss the truth with this probability.
    method
        A finite class has two wider bands. ``"sequential"`` is the envelope of the members whose residual sum of
        squares is within ``2 l noise**2`` of the least; it holds even if points were chosen from earlier
        observations. ``"theorem"`` is Theorem 5.1, the fit ``± sqrt(V(x) (nu0 + 8 l noise**2 / runs))`` with
        ``nu0 = noise**2 / runs``.
    seed
        For the classes whose band simulates or searches.

    Raises
    ------
    InputError
        If no member explains the observations with this much noise.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> functions = fd.FiniteClass([[0, 0, 0], [1, 1, 2], [1, 1, 3]])
    >>> band = fd.confidence_band(functions, [0, 0, 1], [0.9, 1.1, 1.0], noise=0.1)
    >>> band.lower, band.upper
    (array([1., 1., 2.]), array([1., 1., 3.]))
    """
    measured, data = observe(functions, points, observations, noise, delta, seed)
    with serial_blas():
        if isinstance(measured, Listed) and method != "auto":
            checks.choice("method", method, ("auto", "sequential", "theorem"))
            found = finite.band(FiniteClass.of(measured), data, method)
        else:
            checks.choice(f"The method for a {type(functions).__name__}", method, ("auto",))
            found = _band(measured, data)
    return replace(found, problem=functions.describe())


def narrow(
    functions: FunctionClass,
    points: Any,
    observations: ArrayLike,
    *,
    noise: Any = None,
    delta: float = 0.05,
    seed: Seed = 0,
) -> FunctionClass:
    """Return the class that the observations still allow, on which to plan a second stage.

    It holds the truth with probability ``1 - delta``. The arguments are those of `confidence_band`. A `FiniteClass`
    keeps its plausible rows, a `ParametricClass` gets smaller ranges, and `LinearClass.from_samples` becomes the
    ellipsoid of the errors that are left. For other classes the best design does not depend on what was observed.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> functions = fd.FiniteClass([[0, 0, 0], [1, 1, 2], [1, 1, 3]])
    >>> left = fd.narrow(functions, [0, 0, 1], [0.9, 1.1, 1.0], noise=0.1)
    >>> left.names, fd.solve(left).support
    ((1, 2), [2])
    """
    measured, data = observe(functions, points, observations, noise, delta, seed)
    with serial_blas():
        return _narrow(measured, data)


@singledispatch
def _band(functions: FunctionClass, data: Observations) -> Band:
    return _band(stand_in(functions, data.seed), data)


@singledispatch
def _narrow(functions: FunctionClass, data: Observations) -> FunctionClass:
    return _narrow(stand_in(functions, data.seed), data)


_band.register(FiniteClass, finite.band)
_band.register(LinearClass, linear.band)
_band.register(GaussianClass, lambda functions, data: samples.band(functions, data.with_noise_of_repeats()))
_band.register(HolderClass, holder.band)
_band.register(ParametricClass, parametric.band)

_narrow.register(FiniteClass, finite.narrow)
_narrow.register(LinearClass, linear.narrow)
_narrow.register(GaussianClass, lambda functions, data: samples.narrow(functions, data.with_noise_of_repeats()))
_narrow.register(HolderClass, holder.narrow)
_narrow.register(ParametricClass, parametric.narrow)
