"""Maximum likelihood over the members of a `ParametricClass`, from many starts at once."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices, Mask, smallest
from ..classes.parametric.descent import Local, descend
from ..classes.parametric.members import Members
from ..errors import InputError, argument
from .observations import Observations
from .widths import scheffe_radius

ADVICE = f"Widen the ranges, add a rival model, or check the {argument('noise')}."
ROUGH_STEPS = 20  # from every start
LEADERS = 16  # the best rough fits, which are then taken to convergence
FINE_STEPS = 300
PRESSED_ALARM = 0.1  # a truth that lies on a limit of its range is refused with this share of delta
AT_LIMIT = 1e-9  # of a range
UNSEEN = 1e-7  # finite differences cannot tell a direction that moves the curve this much less than another from none


class Misfit(NamedTuple):
    """Deviances, with their gradients and expected curvatures by place."""

    value: Floats
    gradient: Floats
    curvature: Floats


class BestFit(NamedTuple):
    """The outcome of `best_fit`."""

    data: Observations  #: With their noise, if that had to be estimated.
    member: Floats
    leaders: Floats  #: The best few fits.
    others: Floats  #: Where each start led.


def misfit_of(space: Members, data: Observations, members: Floats) -> Misfit:
    """Return the members' misfits. ``data.means`` may have a row for each."""
    values, residuals, slopes = _standardised(space, data, members)
    return Misfit(data.misfits(values), 2 * np.vecdot(slopes, residuals[:, None]), 2 * slopes @ slopes.mT)


def fit(space: Members, data: Observations, members: Floats, steps: int, enough: float = 0.0) -> tuple[Floats, Floats]:
    """Improve each member by Fisher scoring, until its misfit is small ``enough``; return them and their misfits."""
    kinds = members[:, :1]
    means = np.broadcast_to(data.means, (len(members), len(data.positions)))

    def objective(places: Floats, rows: Indices) -> Local:
        moved = np.hstack([kinds[rows], places])
        misfit = misfit_of(space, replace(data, means=means[rows]), moved)
        # The logarithm keeps costs of order one, however far off a start is.
        share = ((misfit.value > enough) / (1 + misfit.value))[:, None]
        curvature = misfit.curvature * share[..., None]
        return Local(np.log1p(misfit.value), misfit.gradient * share, curvature, metric_at(space, moved))

    places, costs = descend(objective, members[:, 1:], steps, len(data.positions))
    return np.hstack([kinds, places]), np.expm1(costs)


def best_fit(space: Members, data: Observations, starts: Floats) -> BestFit:
    """Return the member of greatest likelihood; raise if it is too far off, or only a range holds it back."""
    others, misfits = fit(space, data, starts, ROUGH_STEPS)
    leaders, misfits = fit(space, data, others[smallest(misfits, LEADERS)], FINE_STEPS)
    member = leaders[misfits.argmin()]
    values, residuals, slopes = (part[0] for part in _standardised(space, data, member[None]))

    # A Gauss-Newton step gains the part of the residual that lies in the span of the slopes.
    pull = slopes @ residuals
    pressed = np.where(pull > 0, member[1:] <= AT_LIMIT, (pull < 0) & (member[1:] >= 1 - AT_LIMIT))
    gain = max(_explained(slopes, residuals) - _explained(slopes[~pressed], residuals), 0.0)

    parameters = min(len(space.families[int(member[0])].ranges), len(values))
    # Within ranges a parameter need not take a whole degree of freedom, so a known noise is checked as if none did.
    fitted = 0 if data.freedom else parameters
    pressure = f"The fit presses against {_limits(space, member, pressed)}. " if pressed.any() else ""
    explained = data.explained_by(max(data.surprise(values) - gain, 0.0), fitted, advice=pressure + ADVICE)
    gain *= (data.noise.scale / explained.noise.scale) ** 2
    if pressed.any() and gain > scheffe_radius(int(pressed.sum()), PRESSED_ALARM * data.delta, explained.freedom) ** 2:
        raise InputError(
            f"{pressure}Beyond that the misfit would fall by {gain:.3g}, which is more than noise explains, so a band "
            "within the ranges would be narrow and wrong. Widen the ranges there."
        )
    return BestFit(explained, member, leaders, others)


def standard_errors(space: Members, data: Observations, member: Floats) -> dict[str, float]:
    """Return the standard error of each parameter, from the Fisher information at a member."""
    family = space.families[int(member[0])]
    count = len(family.ranges)
    slopes = _standardised(space, data, member[None])[2][0, :count]
    lengths = np.linalg.norm(slopes, axis=1)
    directions = slopes / np.where(lengths > 0, lengths, 1)[:, None]
    # A parameter is known only by what the others cannot imitate.
    own = np.array([1 - _explained(np.delete(directions, axis, 0), directions[axis]) for axis in range(count)])
    with np.errstate(divide="ignore"):
        errors = 1 / (lengths * np.sqrt(np.where(own > UNSEEN**2, own, 0)))
    step = np.where(member[1 : count + 1] > 0.5, -UNSEEN, UNSEEN)
    here, there = family.parameters(member[1 : count + 1] + np.array([0 * step, step]))
    return dict(zip(family.ranges, (errors * (there - here) / step).tolist()))


def metric_at(space: Members, members: Floats) -> Floats:
    """Return for each member the metric in which a step of length 1 changes its curve much."""
    return np.eye(space.dimension) / space.scales(members)[:, None] ** 2


def _standardised(space: Members, data: Observations, members: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the members' values; and their residuals and slopes, in standard errors."""
    values, slopes = space.slopes(members, data.positions)
    factors = data.inverse_errors(values)
    return values, (values - data.means) * factors, slopes * factors[..., None, :]


def _explained(slopes: Floats, vector: Floats) -> float:
    """Return the squared length of a vector's projection on the span of some rows."""
    lengths = np.linalg.norm(slopes, axis=1)
    columns = (slopes[lengths > 0] / lengths[lengths > 0, None]).T
    return float(np.square(columns @ np.linalg.lstsq(columns, vector, rcond=UNSEEN)[0]).sum())


def _limits(space: Members, member: Floats, pressed: Mask) -> str:
    family = space.families[int(member[0])]
    limits = [
        f"the {'upper' if place > 0.5 else 'lower'} limit of {name}, {ends[int(place > 0.5)]:g}"
        for (name, ends), place, is_pressed in zip(family.ranges.items(), member[1:], pressed)
        if is_pressed
    ]
    return ", and ".join(limits) + (f", in the model {family.name}" if family.name else "")
