"""The effect of moving runs, from the k x k covariance of the k points in use.

Taking runs from a source raises the posterior covariance by a term of rank one, and making them at a sink lowers it
by another. The work is roughly in nanoseconds.
"""

from abc import ABC, abstractmethod

import numpy as np

from ...arrays import Floats, Indices, smallest
from ...criteria.swaps import Options
from ..moves import Effects
from .prior import JITTER, Prior

GUIDES = 96  # the targets that choose the shortlist
SHORTLIST = 64  # moves that are scored on all the targets
SOFTNESS = 16  # they are scored by this norm of the variances, since the largest alone is flat over most moves
LEAST_SHARE = 0.05  # of the largest variance; smaller ones add nothing to that norm, and their powers are subnormal
TINY = np.finfo(float).tiny

PLAN_WORK = 2.5e5  # for each plan, however small
ENTRY_WORK = 10  # for each entry of a matrix that is worked on
PRODUCT_WORK = 0.06  # for each multiplication in a product of matrices


class Swap:
    """One plan's posterior, and the terms of moving ``amounts[i]`` runs from ``sources[i]`` to each point.

    Attributes
    ----------
    inverse
        Of the covariance of the means that are observed.
    gains
        The weight of each of those means in the prediction at each point.
    withdrawal
        A row for each source. Times the prior covariances of the used points with anything, it gives the change u by
        which the posterior covariance grows by ``u u^T`` when the runs leave.
    rises
        That change at the points.
    sink_variances
        The variance of the mean of the runs at each sink, once they have left the source.
    """

    def __init__(self, moves: "PosteriorMoves", counts: Indices, sources: Indices, amounts: Indices) -> None:
        self.amounts = amounts
        self.used = counts.nonzero()[0]
        runs = counts[self.used]
        covariances = moves.covariances[self.used]
        observed = covariances[:, self.used] + np.diag(1 / runs + JITTER * moves.variances[self.used])
        self.inverse = np.linalg.inv(observed)
        self.log_det = np.linalg.slogdet(observed)[1] + np.log(runs).sum()
        self.gains = self.inverse @ covariances
        variances = np.maximum(moves.variances - np.einsum("ij,ij->j", covariances, self.gains), 0)

        rows = np.searchsorted(self.used, sources).clip(max=len(runs) - 1)  # a source with no runs has no moves
        held = runs[rows]
        #: ``1 / amount`` less the source's posterior variance, free of cancellation.
        self.kept = np.maximum(1 / amounts - 1 / held, 0) + np.abs(self.inverse[rows, rows]) / held**2
        self.withdrawal = self.inverse[rows] / (held * np.sqrt(self.kept))[:, None]
        self.rises = self.withdrawal @ covariances
        self.sink_variances = 1 / amounts[:, None] + variances + self.rises**2

    def summed_changes(self, own: Floats, mixed: Floats, direct: Floats) -> Floats:
        """Return how each move changes a weighted sum of the targets' variances.

        With u the source's change at the targets and c the sink's posterior covariance with them, the arguments are
        the weighted sums of ``u * u``, ``u * c`` and ``c * c``.
        """
        own = own[:, None]
        return own - (direct + self.rises * (2 * mixed + self.rises * own)) / self.sink_variances


class PosteriorMoves(ABC):
    """A prior on some of its points."""

    def __init__(self, prior: Prior, columns: Indices) -> None:
        self.prior = prior
        self.covariances = prior.points_by_points.on(columns, columns)
        self.variances = prior.point_variances[columns]

    def effects(self, plans: Indices, options: Options, record: float) -> Effects:
        losses = np.empty(len(plans))
        scores = np.empty(options.allowed.shape)
        for row, counts in enumerate(plans):
            swap = Swap(self, counts, options.sources[row], options.amounts[row])
            losses[row], scores[row] = self._weigh(swap, options.allowed[row])
        used = int(np.count_nonzero(plans[0]))
        return Effects(losses, scores, len(plans) * (PLAN_WORK + self._work(used)))

    @abstractmethod
    def _weigh(self, swap: Swap, allowed: np.ndarray) -> tuple[float, Floats]:
        """Return the plan's loss, and a score for each move."""

    def _work(self, used: int) -> float:
        return used * len(self.variances) * (ENTRY_WORK + PRODUCT_WORK * (2 * used + self.covariances.row_work))


class VolumeMoves(PosteriorMoves):
    """Scores a move by the factor by which it changes ``det M``. ``unit`` is the loss without any run."""

    def __init__(self, prior: Prior, columns: Indices, unit: float) -> None:
        super().__init__(prior, columns)
        self.unit = unit

    def _weigh(self, swap: Swap, allowed: np.ndarray) -> tuple[float, Floats]:
        loss = self.unit * np.exp(-swap.log_det / self.prior.features.shape[1])
        return loss, -(swap.amounts**2 * swap.kept)[:, None] * swap.sink_variances


class MeanMoves(PosteriorMoves):
    """Scores a move by its exact change in the mean variance. The targets enter only through `Prior.overlaps`."""

    def __init__(self, prior: Prior, columns: Indices) -> None:
        super().__init__(prior, columns)
        self.overlaps = prior.overlaps.on(columns, columns)
        self.own_overlaps = self.overlaps.diagonal()
        self.prior_sum = prior.target_variances.sum()

    def _weigh(self, swap: Swap, allowed: np.ndarray) -> tuple[float, Floats]:
        overlaps = self.overlaps[swap.used]
        among_used = overlaps[:, swap.used]
        unexplained = overlaps - among_used @ swap.gains
        own = np.vecdot(swap.withdrawal @ among_used, swap.withdrawal)
        direct = self.own_overlaps - np.einsum("ij,ij->j", overlaps + unexplained, swap.gains)
        left = max(self.prior_sum - np.vdot(swap.inverse, among_used), TINY)
        loss = self.prior.unit * left / len(self.prior.targets)
        return loss, swap.summed_changes(own, swap.withdrawal @ unexplained, direct)

    def _work(self, used: int) -> float:
        return 2 * super()._work(used)


class LargestMoves(PosteriorMoves):
    """Shortlists moves by a sum that stresses the targets that each source leaves worst, and scores those on all."""

    def __init__(self, prior: Prior, columns: Indices, targets: Indices) -> None:
        super().__init__(prior, columns)
        self.by_point = prior.points_by_targets.on(columns, targets)
        self.by_target = prior.targets_by_points.on(targets, columns)
        self.target_variances = prior.target_variances[targets]

    def _weigh(self, swap: Swap, allowed: np.ndarray) -> tuple[float, Floats]:
        covariances = self.by_point[swap.used]
        explained = np.einsum("ij,ij->j", covariances, swap.inverse @ covariances)
        variances = np.maximum(self.target_variances - explained, TINY)
        rises = swap.withdrawal @ covariances
        without = variances + rises**2  # a row for each source

        rough = self._rough_scores(swap, covariances, rises, without)
        scores = np.where(allowed, rough, np.inf)
        length = min(max(SHORTLIST // len(scores), 1), scores.shape[1])
        sinks = scores.argpartition(length - 1, axis=1)[:, :length]
        listed = np.arange(len(scores))[:, None], sinks

        falls = self.by_point[sinks.ravel()] - swap.gains[:, sinks.ravel()].T @ covariances
        falls = falls.reshape(*sinks.shape, -1)
        falls += swap.rises[listed][:, :, None] * rises[:, None]
        falls *= falls
        falls /= swap.sink_variances[listed][:, :, None]
        exact = _soft_maxima(np.subtract(without[:, None], falls, out=falls))
        scores += 2 * exact.max() - rough.min()  # the other moves keep their order, behind those
        scores[listed] = exact
        return self.prior.unit * variances.max(), scores

    def _rough_scores(self, swap: Swap, covariances: Floats, rises: Floats, without: Floats) -> Floats:
        """Return each move's first-order change in the soft maximum that its source leaves."""
        slopes = _powers(without / without.max(axis=1, keepdims=True))
        guides = smallest(-(slopes / slopes.sum(axis=1, keepdims=True)).max(axis=0), GUIDES)
        slopes = slopes[:, guides].astype(float)
        rises = rises[:, guides]
        with_sinks = self.by_target[guides] - covariances[:, guides].T @ swap.gains
        return swap.summed_changes(np.vecdot(slopes, rises**2), (slopes * rises) @ with_sinks, slopes @ with_sinks**2)

    def _work(self, used: int) -> float:
        entries = GUIDES * len(self.variances) + (SHORTLIST + 2 * used) * len(self.target_variances)
        return super()._work(used) + entries * (ENTRY_WORK / 2 + PRODUCT_WORK * (2 * used + self.by_point.row_work))


def _powers(shares: Floats) -> Floats:
    """Return ``shares**SOFTNESS``, by squaring in single precision."""
    powers = np.maximum(shares, LEAST_SHARE, dtype=np.float32)
    for _ in range(SOFTNESS.bit_length() - 1):
        powers *= powers
    return powers


def _soft_maxima(variances: Floats) -> Floats:
    peaks = np.maximum(variances.max(axis=-1), TINY)
    variances /= peaks[..., None]
    return peaks * _powers(variances).sum(axis=-1) ** (1 / SOFTNESS)
