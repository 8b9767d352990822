"""The front doors of inference: a band for the truth, and the class that is left."""

from dataclasses import replace
from functools import singledispatch
from typing import Any, cast

from numpy.typing import ArrayLike

from .. import checks
from ..arrays import Seed
from ..backends.threads import serial_blas
from ..classes.base import FunctionClass, require_class
from ..classes.finite import FiniteClass
from ..classes.holder import HolderClass
from ..classes.linear.gaussian import GaussianClass
from ..classes.linear.linear_class import LinearClass
from ..classes.linear.local_model import LocalModel, LocalResponses
from ..classes.parametric import ParametricClass
from ..classes.protocols import Evaluable, Listed
from ..errors import InputError, argument
from ..noise import Noise
from ..noise.checked import checked_noise
from ..results.band import Band
from . import blocked, finite, holder, linear, local, parametric, samples
from .grid import with_listed_targets
from .intake import pooled, read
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
    variance_ratio: float | None = None,
    seed: Seed = 0,
) -> Band:
    """Fit the class to observations, and bound the truth at every target at once.

    With ``l = ln(N / delta)`` for N functions, the band of a `FiniteClass` is the envelope of each member f whose
    residual has a component of at most ``noise * sqrt(2 l)`` towards every other member. That of a `LinearClass` is
    the least-squares fit, plus or minus its standard error times ``sqrt(2 ln(2 targets / delta))``, or times the
    radius of the confidence ellipsoid if that is less. `LinearClass.from_samples` regresses on the sample covariance,
    and takes its width from the errors on rows that are left out in turn. A `ParametricClass` and
    `LinearClass.from_model` are fitted by maximum likelihood, and get the envelope of the curves that fit nearly as
    well. A `HolderClass` gets a local average with a bound on its bias. On a `Region` the targets are a grid of it.

    Parameters
    ----------
    points
        The label of each observation's point, or a DataFrame of their settings. Those of a formula or a model need not
        be candidates. A column ``count`` says how many runs a row stands for, and ``block`` in which block they were.
    observations
        One number for each run, or a row if the model has several responses. With a column ``count``, it may instead
        be the mean of each row's runs.
    noise
        The standard deviation of one observation's error: a number, one for each point of the class, or a
        `noise.Noise`. For errors within ``±b``, use ``b``. By default a constant one is estimated from the residuals
        and repeats, and Student's and Fisher's quantiles allow for that.
    delta
        The band may miss the truth with this probability.
    method
        A finite class has two wider bands. ``"sequential"`` is the envelope of the members whose residual sum of
        squares is within ``2 l noise**2`` of the least; it holds even if points were chosen from earlier
        observations. ``"theorem"`` is Theorem 5.1, the fit ``± sqrt(V(x) (nu0 + 8 l noise**2 / runs))`` with
        ``nu0 = noise**2 / runs``.
    variance_ratio
        As in `plan`: the blocks' effects are random, with this many times the variance of the noise. By default they
        are fixed.
    seed
        For the classes whose band simulates or searches.

    Raises
    ------
    InputError
        If an observation is impossible, if no member explains them with this much noise, if only a limit of a
        parameter's range holds the fit back, or if the noise is not given and cannot be estimated.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> functions = fd.FiniteClass([[0, 0, 0], [1, 1, 2], [1, 1, 3]])
    >>> band = fd.confidence_band(functions, [0, 0, 1], [0.9, 1.1, 1.0], noise=0.1)
    >>> band.lower, band.upper
    (array([1., 1., 2.]), array([1., 1., 3.]))
    """
    require_class(functions)
    readings = read(with_listed_targets(functions), points, observations, noise)
    data = pooled(readings, checks.number("delta", delta, most=1, strict=True), seed)
    if isinstance(functions, Listed):
        checks.choice("method", method, ("auto", "sequential", "theorem"))
    else:
        checks.choice("The method for any class but a finite one", method, ("auto",))
    if variance_ratio is not None:
        variance_ratio = checks.number("variance_ratio", variance_ratio)
        if readings.blocks is None:
            raise InputError(f"{argument('variance_ratio')} needs a column 'block', with several blocks, in the runs.")
    with serial_blas():
        if readings.blocks is not None:
            found = blocked.band(readings, data, variance_ratio)
        elif method == "auto":
            found = _band(readings.functions, data)
        else:
            found = finite.band(FiniteClass.of(readings.functions), data, method)
    stated = checked_noise(noise, functions.domain) if isinstance(found.noise, Noise) else found.noise
    region = functions.target_domain.region
    return replace(
        found, problem=functions.describe(), noise=cast(Any, stated), region=None if region is None else str(region)
    )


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
    require_class(functions)
    readings = read(functions, points, observations, noise)
    data = pooled(readings, checks.number("delta", delta, most=1, strict=True), seed)
    if readings.blocks is not None:
        raise blocked.refusal("a class cannot be narrowed with them")
    with serial_blas():
        left = _narrow(readings.functions, data)
    if readings.functions is functions or not isinstance(left, Evaluable):
        return left
    # The runs that were not candidates have served their purpose.
    own = functions.domain
    return cast(Any, left).at(own, targets=own if functions.predicts_points else None)


@singledispatch
def _band(functions: FunctionClass, data: Observations) -> Band:
    return _band(stand_in(functions, data.seed), data)


@singledispatch
def _narrow(functions: FunctionClass, data: Observations) -> FunctionClass:
    return _narrow(stand_in(functions, data.seed), data)


_band.register(FiniteClass, finite.band)
_band.register(LinearClass, linear.band)
_band.register(LocalModel | LocalResponses, local.band)
_band.register(GaussianClass, lambda functions, data: samples.band(functions, data.with_noise_of_repeats()))
_band.register(HolderClass, holder.band)
_band.register(ParametricClass, parametric.band)

_narrow.register(FiniteClass, finite.narrow)
_narrow.register(LinearClass | LocalResponses, linear.narrow)
_narrow.register(GaussianClass, lambda functions, data: samples.narrow(functions, data.with_noise_of_repeats()))
_narrow.register(HolderClass, holder.narrow)
_narrow.register(ParametricClass, parametric.narrow)
