"""Bands for `LinearClass.from_kernel`: the posterior of a Gaussian process whose covariance is given."""

import numpy as np

from ..arrays import Floats
from ..classes.linear.gaussian import GaussianClass
from ..classes.linear.posterior import Posterior
from ..errors import InputError, argument
from ..results.band import Band
from .observations import FALSE_ALARM, Observations
from .widths import ball_radius


def band(functions: GaussianClass, data: Observations) -> Band:
    """Return the posterior mean, plus or minus its standard deviation times a radius that covers all the points."""
    mean, posterior = _fit(functions, data)
    reach = data.union_radius(2 * len(mean)) * np.sqrt(posterior.variances(functions.features))
    return data.band(
        functions,
        mean,
        mean - reach,
        mean + reach,
        method="Gaussian process regression",
        assumes=f"the truth is drawn from the Gaussian process, and {data.assumption}",
        certified=False,
    )


def narrow(functions: GaussianClass, data: Observations) -> GaussianClass:
    """Return the posterior process."""
    mean, posterior = _fit(functions, data)
    return GaussianClass(posterior.root_times(functions.features), points=functions.domain, mean=mean)


def _fit(functions: GaussianClass, data: Observations) -> tuple[Floats, Posterior]:
    errors = data.errors(data.means)
    if not errors.all():
        raise InputError(
            f"This {argument('noise')} vanishes at an observation, which a Gaussian process would take as exact. "
            "Give a standard deviation."
        )
    posterior = Posterior(functions.features[data.positions] / errors[:, None])
    coefficients, distance = posterior.fit((data.means - functions.mean[data.positions]) / errors)
    allowed = ball_radius(len(errors), FALSE_ALARM * data.delta)
    if not distance <= allowed:
        raise InputError(
            f"The kernel does not explain the observations: they lie {distance:.3g} standard deviations from its mean, "
            f"and should lie within {allowed:.3g}. Subtract their usual level, or give the kernel a larger variance "
            "or a shorter length."
        )
    return functions.mean + functions.features @ coefficients, posterior
