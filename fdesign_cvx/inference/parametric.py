"""Bands and smaller ranges for a `ParametricClass`, from the extremes of a `LikelihoodSet`."""

from itertools import compress

import numpy as np

from ..arrays import Floats, Indices, blocks, spaced
from ..classes.linear.local_model import LocalModel
from ..classes.parametric import ParametricClass
from ..errors import InputError
from ..labels import listing
from ..results.band import Band
from . import local
from .fitting import AT_LIMIT, standard_errors
from .likelihood_set import BARRIERS, LikelihoodSet
from .observations import FIXED_POINTS, Observations

RIVALS = 8  # starts that climb to each extreme of a target
PARAMETER_RIVALS = 4  # and of a parameter
SEARCHED = 20_000  # the most targets, times measured points, whose extremes get searches of their own
ROUNDINGS = 8  # of the model's values are added to a band
RANGE_MARGIN = 0.01  # of a narrowed range is added at each end, as the searches stop just short


def band(functions: ParametricClass, data: Observations) -> Band:
    if (family := functions.families[0]).prior.constants:  # then there is no box that is said to hold the truth
        parameters, weights = family.prior.scenarios
        guess = family.named(weights @ parameters)
        return local.band_of(functions, LocalModel.of_outputs(family.curve, family.predicted.output, guess), data)
    plausible = LikelihoodSet(functions.space, data, for_targets=True)
    space = plausible.space
    data = plausible.data
    targets = space.targets
    members = np.vstack([plausible.inside, _outermost(plausible)])
    # The set may have several lobes, so some targets try rival starts before all try the best that was found.
    count = int(np.clip(SEARCHED // len(data.means), 64, 1000))
    groups = [members[k::RIVALS] for k in range(min(RIVALS, len(members)))]
    members = np.vstack([members, _extremes(plausible, groups, targets[spaced(len(targets), min(count // 3, 100))])])
    members = np.vstack([members, _extremes(plausible, [members], targets[spaced(len(targets), count)])])

    estimate = lower = upper = space.values(plausible.best[None], targets)[0]
    for block in blocks(len(members), len(targets), 1 << 18):
        values = space.values(members[block], targets)
        lower = np.minimum(lower, values.min(axis=0))
        upper = np.maximum(upper, values.max(axis=0))
    margin = BARRIERS[-1] * (upper - lower) + ROUNDINGS * space.resolution * np.abs(estimate)
    number, *parameters = space.to_parameters(plausible.best[None])[0]
    family = functions.families[int(number)]
    return data.band(
        functions,
        estimate,
        lower - margin,
        upper + margin,
        method="profile likelihood",
        assumes=f"the truth is a member of the class, and {data.assumption}{FIXED_POINTS}",
        fit=({"model": family.name} if family.name else {}) | family.named(np.array(parameters[: len(family.ranges)])),
        standard_errors=standard_errors(space, data, plausible.best),
        at_limits=tuple(compress(family.ranges, np.abs(plausible.best[1:] - 0.5) >= 0.5 - AT_LIMIT)),
        certified=False,
    )


def narrow(functions: ParametricClass, data: Observations) -> ParametricClass:
    """Shrink each model's ranges to the box around its part of the set, and drop the models that have none."""
    if constants := functions.families[0].prior.constants:
        raise InputError(
            f"The draws give {listing(constants)} no range to narrow, as they all have one value. Give draws that "
            "vary; or, if that value is known, put it in the model and drop the column."
        )
    members = _outermost(LikelihoodSet(functions.space, data))
    ranges = {}
    for number, family in enumerate(functions.families):
        if len(places := members[members[:, 0] == number, 1:]):
            margin = RANGE_MARGIN * np.ptp(places, axis=0) + AT_LIMIT
            corners = family.parameters(np.clip([places.min(axis=0) - margin, places.max(axis=0) + margin], 0, 1))
            ranges[family.name] = dict(zip(family.ranges, map(tuple, corners.T.tolist())))
    return functions.within(ranges)


def _extremes(plausible: LikelihoodSet, groups: list[Floats], targets: Indices) -> Floats:
    """Return high and low members of the set at each target, climbing from the best of each group of members."""
    values = [plausible.space.values(group, targets) for group in groups]
    starts = np.vstack([group[np.r_[rows.argmax(axis=0), rows.argmin(axis=0)]] for group, rows in zip(groups, values)])
    signs = np.repeat([1, -1] * len(groups), len(targets))
    columns = np.tile(targets, 2 * len(groups))[:, None]

    def gauge(members: Floats, rows: Indices) -> tuple[Floats, Floats]:
        heights, slopes = plausible.space.slopes(members, columns[rows])
        return heights[:, 0] * signs[rows], slopes[..., 0] * signs[rows, None]

    return plausible.push(starts, gauge)


def _outermost(plausible: LikelihoodSet) -> Floats:
    """Return members of the set with the largest and the least value of each parameter of each model."""
    inside = plausible.inside
    axes = np.vstack([np.eye(plausible.space.dimension), -np.eye(plausible.space.dimension)])
    groups = (inside[inside[:, 0] == number] for number in np.unique(inside[:, 0]))
    starts = np.vstack([group[np.argsort(-group[:, 1:] @ axes.T, 0)[:PARAMETER_RIVALS].ravel()] for group in groups])
    slopes = np.resize(axes, (len(starts), len(axes.T)))
    pushed = plausible.push(starts, lambda members, rows: (np.vecdot(members[:, 1:], slopes[rows]), slopes[rows]))
    return np.vstack([pushed, plausible.slide(pushed, slopes)])
