"""Bands and smaller ranges for a `ParametricClass`, from the extremes of a `LikelihoodSet`."""

import numpy as np

from ..arrays import Floats, Indices, blocks, spaced
from ..classes.parametric import ParametricClass
from ..results.band import Band
from .fitting import AT_LIMIT, standard_errors
from .likelihood_set import BARRIERS, LikelihoodSet
from .observations import FIXED_POINTS, Observations

RIVALS = 8  # starts that climb to each extreme of a target
PARAMETER_RIVALS = 4  # and of a parameter
SEARCHED = 20_000  # the most targets, times measured points, whose extremes get searches of their own
ROUNDINGS = 8  # of the model's values are added to a band
RANGE_MARGIN = 0.01  # of a narrowed range is added at each end, as the searches stop just short


def band(functions: ParametricClass, data: Observations) -> Band:
    plausible = LikelihoodSet(functions.space, data)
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
        certified=False,
    )


def narrow(functions: ParametricClass, data: Observations) -> ParametricClass:
    """Shrink each model's ranges to the box around its part of the set, and drop the models that have none."""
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
