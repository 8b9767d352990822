"""Scoring moves under a criterion that is a maximum, where the exact effect is too dear to work out for all."""

from abc import abstractmethod

import numpy as np

from ..arrays import Floats, pick
from .swaps import SwapModel, Swaps, column_squares

GUIDES = 48  # the hardest targets or directions, which choose the shortlist
SOFTNESS = 10.0  # moves on the shortlist are scored by this norm of the variances
LEAST_SHARE = 0.1  # a variance below this share of the largest adds nothing to that norm, and its power is slow
AHEAD = 1e25  # a negative reciprocal times this puts the shortlist before all other moves, in single precision
LEAST_PEAK = 1e-9  # rounding may make the variances after a move seem negative


class ShortlistModel(SwapModel):
    """Shortlists moves by a sum that stresses the largest variances, and scores those by a soft maximum of all."""

    shortlist: int

    @abstractmethod
    def _directions(self, weighting: Floats) -> Floats:
        """From ``H K``, return the columns whose squared lengths are the variances to maximise over."""

    @abstractmethod
    def _after(self, variances: Floats, rise: Floats, leaving: Floats, fall: Floats, coming: Floats) -> Floats:
        """Return the variances once ``K^T M^-1 K`` has changed by ``rise leaving^T - fall coming^T``."""

    def scores(self, swaps: Swaps) -> tuple[Floats, Floats]:
        directions = self._directions(swaps.roots.times(self.weighting))
        variances = column_squares(directions)
        largest = variances.max(axis=1)
        directions /= np.sqrt(largest)[:, None, None]
        with np.errstate(over="ignore"):
            losses = largest * self.unit
        return losses, self._soft_maxima(swaps, directions, variances / largest[:, None])

    def _soft_maxima(self, swaps: Swaps, directions: Floats, variances: Floats) -> Floats:
        guides = np.argsort(-variances, axis=1)[:, :GUIDES]
        guide = pick(directions.mT, guides) * pick(variances, guides)[:, :, None] ** 2
        scores = np.where(swaps.options.allowed, swaps.trace_changes(guide @ swaps.points), np.inf)
        flat = scores.reshape(len(scores), -1)
        length = min(self.shortlist, flat.shape[1])
        choices, sinks = np.divmod(flat.argpartition(length - 1, axis=1)[:, :length], scores.shape[2])
        listed = np.arange(len(scores))[:, None], choices, sinks

        leaving = pick(swaps.points.mT, pick(swaps.options.sources, choices)) @ directions
        coming = pick(swaps.points.mT, sinks) @ directions
        kept, gained, cross = (
            (np.broadcast_to(term, scores.shape)[listed] / swaps.ratio[listed])[:, :, None]
            for term in (swaps.kept, swaps.gained, swaps.cross)
        )
        rise = gained * leaving - cross * coming
        fall = cross * leaving + kept * coming
        after = self._after(variances, rise, leaving, fall, coming)
        peaks = np.maximum(after.max(axis=2), LEAST_PEAK)
        shares = (after / peaks[:, :, None]).astype(np.float32).clip(LEAST_SHARE, 1)
        # The other moves keep their order, by which the search chooses the points to work on.
        np.fmin(scores, np.finfo(np.float32).max, out=scores)
        scores[listed] = -AHEAD / (peaks * (shares**SOFTNESS).sum(axis=2) ** (1 / SOFTNESS))
        return scores
