"""Fair weights and a true lower bound, where the optimal weights would take far longer than the plan.

Any directions prove some bound, and those of the posterior under nearly optimal weights prove nearly the best. A few
steps of the multiplicative algorithm, on a sample of the points and the targets, find such weights.
"""

import numpy as np

from ...arrays import Floats, Indices, blocks, spread_sample, union
from ...results import Certificate
from ...solvers.bounds import BestBounds
from ...solvers.limits import best_response, score_bound
from ...solvers.solve import run
from .loss import SensorLoss
from .prior import JITTER, Aim, Prior

LARGE = 200_000  # features of all the points together, from which the optimal weights take longer than the search
SAMPLE = 200  # points that get weight, beside those of the greedy plans; and targets that are heeded
STEPS = 12  # of the multiplicative algorithm
TARGET_STEP = 2  # a target's share grows by this power of its variance
BLOCK_CELLS = 1 << 20


def relax(relaxed: BestBounds, loss: SensorLoss) -> None:
    """Leave weights and a lower bound in ``relaxed``: the optimal ones, unless the problem is large."""
    if loss.prior.features.size < LARGE:
        run(relaxed)
    else:
        _bound_quickly(relaxed, loss)


def _bound_quickly(relaxed: BestBounds, loss: SensorLoss) -> None:
    """Leave weights in ``relaxed`` that guide the search and need not keep the constraints; and a proof, given time."""
    prior = loss.prior
    limits = prior.limits
    open_points = limits.caps.nonzero()[0]
    points = union(open_points[spread_sample(len(open_points), SAMPLE)], np.sum(loss.greedy_plans, axis=0).nonzero()[0])
    targets = spread_sample(len(prior.targets), SAMPLE)
    counts = np.zeros(len(limits.caps))
    counts[points], shares = _multiplicative(prior, points, targets, limits.required[points], limits.total)
    relaxed.keep(counts / limits.total, np.inf, "")
    if relaxed.clock.expired:
        return

    posterior = prior.posterior(counts)
    mix: Floats
    multipliers: Floats
    if prior.aim == Aim.VOLUME:
        directions = posterior.root_times(np.eye(prior.features.shape[1]))
        mix = multipliers = np.ones(len(directions))
        dual_value = len(directions) * np.exp(-posterior.log_det / len(directions)) * loss.prior_volume
        scores = posterior.variances(prior.features)
    else:
        heeded = prior.summed_targets if prior.aim == Aim.MEAN else prior.targets[targets]
        directions = posterior.times(heeded)
        variances = np.vecdot(directions, heeded)
        if prior.aim == Aim.MEAN:
            mix = multipliers = np.ones(len(heeded))
            dual_value = prior.unit * variances.sum() ** 2 / len(prior.targets)
        else:
            mix = shares
            multipliers = shares * variances**2
            dual_value = prior.unit * multipliers.sum()
        scores = _scores(prior, directions * np.sqrt(mix)[:, None])

    # For any weights, trace(M W) is at most this, where W is the mixture of the directions' squares.
    scores *= limits.total
    prices = best_response(relaxed.limits, scores)[1]
    most = score_bound(relaxed.limits, scores, prices) + mix @ np.vecdot(directions, directions)
    relaxed.offer_bound(dual_value / most, _certificate(loss, directions, multipliers, prices))


def _multiplicative(
    prior: Prior, points: Indices, targets: Indices, required: Indices, total: int
) -> tuple[Floats, Floats]:
    """Return fractional runs at the points, and the share of each target in a mixture that they serve worst."""
    among = prior.points_by_points.on(points, points)[np.arange(len(points))]
    with_targets = prior.points_by_targets.on(points, targets)[np.arange(len(points))]
    free = np.full(len(points), (total - required.sum()) / len(points))
    shares = np.full(len(targets), 1 / len(targets))
    for _ in range(STEPS if free.any() else 0):
        roots = np.sqrt(required + free)
        inverse = np.linalg.inv(roots[:, None] * among * roots + np.diag(1 + JITTER * among.diagonal()))
        whitened = inverse @ (roots[:, None] * with_targets)
        if prior.aim == Aim.LARGEST:
            explained = np.einsum("ij,ij->j", roots[:, None] * with_targets, whitened)
            variances = np.maximum(prior.target_variances[targets] - explained, np.finfo(float).tiny)
            shares *= np.maximum(variances / variances.max(), JITTER) ** TARGET_STEP
            shares /= shares.sum()
        # What one more run at a point would gain, times the runs that it has.
        gains = np.abs(1 - inverse.diagonal()) if prior.aim == Aim.VOLUME else whitened**2 @ shares
        free *= np.sqrt(gains + JITTER * gains.max() + np.finfo(float).tiny) / roots
        free *= (total - required.sum()) / free.sum()
    return required + free, shares


def _scores(prior: Prior, directions: Floats) -> Floats:
    """Return the sum of the squares of each point's features along the directions."""
    scores = np.empty(len(prior.features))
    for block in blocks(len(scores), len(directions), BLOCK_CELLS):
        images = prior.features[block] @ directions.T
        scores[block] = np.vecdot(images, images)
    return scores


def _certificate(loss: SensorLoss, directions: Floats, multipliers: Floats, prices: Floats) -> Certificate:
    """State the proof in the class's own units, in which the prices hold for ``|features @ witnesses.T|**2``."""
    assert not callable(loss.problem.nu0)
    if loss.prior.aim == Aim.LARGEST:
        multipliers = multipliers * loss.prior.unit
    return Certificate(directions / np.sqrt(loss.problem.nu0), multipliers, prices)
