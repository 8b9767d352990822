"""Moves for a linear class: each changes the information matrix by rank two, so its effect has a closed form."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices
from ..classes.linear.frame import Frame
from .moves import Effects, Options, pick, supports

NUDGE = 1e-9  # added to M, so that moves into and out of singular plans can be ranked
NEARLY_SINGULAR = 1e6  # a variance that only the nudge keeps finite
SHORTLIST = {"G": 80, "E": 10}  # moves whose effect on the largest variance is worked out
GUIDES = 48  # the hardest targets or directions, which choose those moves
SOFTNESS = 10.0  # moves on the shortlist are scored by this norm of the variances


class Roots:
    """For each plan, a matrix H with ``H^T H = M^-1``, where ``M = I + rows^T rows``.

    With far fewer rows than features, as in placing sensors, H is kept as the identity less a low-rank term.
    """

    def __init__(self, rows: Floats) -> None:
        count, rank = rows.shape[1:]
        self.axes = None
        if 3 * count < rank:
            _, sizes, self.axes = np.linalg.svd(rows, full_matrices=False)
            self.matrix = self.axes.mT * (1 - 1 / np.hypot(1, sizes))[:, None]
            self.log_det = np.log1p(sizes * sizes).sum(axis=1)
        else:
            triangle = np.linalg.cholesky(rows.mT @ rows + np.eye(rank))
            self.matrix = np.linalg.inv(triangle)
            self.log_det = 2 * np.log(triangle.diagonal(axis1=1, axis2=2)).sum(axis=1)

    def times(self, vectors: Floats, *, transposed: bool = False) -> Floats:
        if self.axes is None:
            return (self.matrix.mT if transposed else self.matrix) @ vectors
        image = self.matrix @ (self.axes @ vectors)
        return np.subtract(vectors, image, out=image)


class Swaps(NamedTuple):
    """The terms of Woodbury's identity for moving ``a`` runs from point i to point j, with ``d_ij = y_i M^-1 y_j``."""

    kept: Floats  #: ``1 / a - d_ii``
    gained: Floats  #: ``1 / a + d_jj``
    cross: Floats  #: ``d_ij``
    ratio: Floats  #: ``kept * gained + cross**2``: the factor by which det M changes, over ``a**2``


class LinearMoves:
    """Works in coordinates where the ridge is the identity and the targets' moments are diagonal."""

    def __init__(self, frame: Frame, criterion: str, total: int) -> None:
        self.frame, self.criterion, self.total = frame, criterion, total
        triangle = np.linalg.cholesky(frame.ridge.T @ frame.ridge + NUDGE * np.eye(frame.rank))
        basis, self.log_det = np.linalg.inv(triangle), frame.log_det + 2 * np.log(triangle.diagonal()).sum()
        peak = np.abs(frame.targets).max()
        self.targets = basis @ frame.targets.T / peak
        with np.errstate(over="ignore"):
            self.unit = peak * peak / (len(frame.targets) if criterion == "I" else 1)
        if criterion in "AI":
            axes, self.scales, _ = np.linalg.svd(self.targets, full_matrices=len(frame.targets) < frame.rank)
            basis, self.targets = axes.T @ basis, np.eye(frame.rank, len(self.scales)) * self.scales
        self.points = basis @ frame.points.T / np.sqrt(total)

    def floors(self, points: Indices, amounts: Indices) -> Floats:
        """Return a lower bound on the loss of each plan, given as a row of points and a row of the runs there.

        It is the loss itself, but for the nudge and for any targets that are not in the pool.
        """
        roots = Roots(self.points.T[points] * np.sqrt(amounts)[:, :, None])
        with np.errstate(over="ignore"):
            if self.criterion == "D":
                return self._d_losses(roots)
            targets = roots.times(self.targets)
            if self.criterion == "E":
                return self.unit * np.linalg.matrix_norm(targets, ord=2) ** 2
            return self.unit * (np.max if self.criterion == "G" else np.sum)(_squares(targets), axis=1)

    def effects(self, plans: Indices, options: Options, record: float) -> Effects:
        used = supports(plans)
        roots = Roots(self.points.T[used] * np.sqrt(pick(plans, used))[:, :, None])
        points = roots.times(self.points)
        own = _squares(points)
        swaps = _swaps(points, own, options)
        work = len(plans) * self._work(roots, used.shape[1], options.sources.shape[1])
        if self.criterion == "D":
            scores = swaps.ratio * -np.square(options.amounts[:, :, None], dtype=np.float32)
            return Effects(self._d_losses(roots), scores, work)
        targets = roots.times(self.targets)
        if self.criterion == "E":  # the targets are the directions that the plan knows least
            axes, sizes, _ = np.linalg.svd(targets, full_matrices=False)
            targets = axes[:, :, :GUIDES] * sizes[:, None, :GUIDES]
        variances = _squares(targets)
        if self.criterion in "AI":
            losses = variances.sum(axis=1)
            reach = roots.times(points, transposed=True)[:, : len(self.scales)]
            reach *= self.scales[:, None] / np.sqrt(losses)[:, None, None]
            scores = _trace_changes(reach, swaps, options)
        else:
            losses = variances.max(axis=1)
            targets /= np.sqrt(losses)[:, None, None]
            scores = self._peaks(points, targets, variances / losses[:, None], swaps, options)
        with np.errstate(over="ignore"):
            return Effects(self._confirmed(plans, losses * self.unit, own, record), scores, work)

    def _d_losses(self, roots: Roots) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(-(roots.log_det + self.log_det) / self.frame.rank)

    def _work(self, roots: Roots, used: int, sources: int) -> float:
        (rank, points), targets = self.points.shape, self.targets.shape[1]
        vector = 2 * rank + 0.06 * roots.matrix[0].size * (1 if roots.axes is None else 2)
        work = 3e3 + 80 * roots.matrix[0].size + used * vector + points * (vector + sources * (3 + 0.03 * rank))
        if self.criterion == "G":
            work += 2e4 + SHORTLIST["G"] * targets * (6 + 0.06 * rank)
        elif self.criterion == "E":
            work += rank**3 + SHORTLIST["E"] * 40 * min(rank, GUIDES) ** 2
        return work if self.criterion == "D" else 2 * work + targets * vector

    def _peaks(self, points: Floats, targets: Floats, variances: Floats, swaps: Swaps, options: Options) -> Floats:
        """Shortlist moves by a sum that stresses the largest variances; score those by a soft maximum of them all."""
        guides = np.argsort(-variances, axis=1)[:, :GUIDES]
        guide = pick(targets.mT, guides) * pick(variances, guides)[:, :, None] ** 2
        scores = np.where(options.allowed, _trace_changes(guide @ points, swaps, options), np.inf)
        flat = scores.reshape(len(scores), -1)
        length = min(SHORTLIST[self.criterion], flat.shape[1])
        short = flat.argpartition(length - 1, axis=1)[:, :length]
        choices, sinks = np.divmod(short, scores.shape[2])
        leaving, coming = (pick(points.mT, ends) @ targets for ends in (pick(options.sources, choices), sinks))
        at = np.arange(len(scores))[:, None], choices, sinks
        kept, gained, cross = (
            (np.broadcast_to(term, scores.shape)[at] / swaps.ratio[at])[:, :, None] for term in swaps[:3]
        )
        rise, fall = gained * leaving - cross * coming, cross * leaving + kept * coming
        if self.criterion == "G":
            after = variances[:, None] + rise * leaving - fall * coming
        else:
            change = rise[..., None] * leaving[:, :, None] - fall[..., None] * coming[:, :, None]
            after = np.linalg.eigvalsh(change + variances[:, None, None] * np.eye(variances.shape[1]))
        peaks = np.maximum(after.max(axis=2), 1e-9)
        shares = (after / peaks[:, :, None]).astype(np.float32).clip(0.1, 1)
        scores.fill(np.finfo(np.float32).max)
        scores[at] = peaks * (shares**SOFTNESS).sum(axis=2) ** (1 / SOFTNESS)
        return scores

    def _confirmed(self, plans: Indices, losses: Floats, own: Floats, record: float) -> Floats:
        """Check each nearly singular plan that claims a record: the nudge may hide that it misses a target."""
        for row in ((losses < record) & (own.max(axis=1) * self.total > NEARLY_SINGULAR)).nonzero()[0]:
            true = self.frame.loss(self.criterion, self.frame.information(plans[row] / self.total))
            losses[row] = true if true < np.inf else losses[row] * NEARLY_SINGULAR
        return losses


def _squares(vectors: Floats) -> Floats:
    return np.einsum("pij,pij->pj", vectors, vectors)


def _swaps(points: Floats, own: Floats, options: Options) -> Swaps:
    """Scores only guide the search, so single precision will do."""
    inverse = 1 / options.amounts
    kept = np.maximum(inverse - pick(own, options.sources), 1e-13 * inverse)[:, :, None].astype(np.float32)
    inverse = inverse[:, :1] if (inverse == 1).all() else inverse
    gained = inverse[:, :, None].astype(np.float32) + own[:, None].astype(np.float32)
    points = points.astype(np.float32)
    cross = pick(points.mT, options.sources) @ points
    ratio = cross * cross
    ratio += kept * gained
    return Swaps(kept, gained, cross, ratio)


def _trace_changes(reach: Floats, swaps: Swaps, options: Options) -> Floats:
    """Return how each move changes ``trace(K M^-1 K^T)``, given ``reach = K M^-1 y`` for each point y."""
    reach = reach.astype(np.float32)
    spread = _squares(reach)
    changes = (-2 * pick(reach.mT, options.sources)) @ reach
    changes *= swaps.cross
    changes += swaps.gained * pick(spread, options.sources)[:, :, None]
    changes -= swaps.kept * spread[:, None]
    changes /= swaps.ratio
    return changes
