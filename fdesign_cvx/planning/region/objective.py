"""The loss of a plan as a function of its model matrix."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ...arrays import Floats, spread_sample
from ...backends.lapack import dpotrf, dtrtri
from ...problem import Problem
from .layout import Layout

JITTER = 1e-11  # of the uniform design's information; it keeps the loss of a singular plan finite, and huge
WELL_CONDITIONED = 1e3  # up to here the features are only scaled, which keeps each one's dependence on few factors
GUIDE_SQUARINGS = 4  # the annealer takes the norm of power 16 for a maximum
GUIDE_DIRECTIONS = 4  # for each parameter; they stand for all directions when the annealer follows an eigenvalue
NEGLIGIBLE = float(np.log(np.finfo(float).eps))  # the logarithm of a share that no sum notices
FIRST_TARGETS = 2000  # a maximum starts with so many; those that plans find hard join them


@dataclass(eq=False)
class Objective:
    """The logarithm of a matrix criterion, up to a constant, on the rows ``features @ basis`` of the new runs.

    Attributes
    ----------
    basis
        It takes features to coordinates that are well-conditioned and independent.
    kept
        The features that the basis merely scales; None if it mixes them.
    existing
        The rows of the existing runs.
    uniform, ridge
        The information of the uniform design, and that which ``nu0`` adds.
    weighting
        K, where the loss is the largest diagonal entry of ``K^T M^-1 K`` if ``is_maximum``, and else the power mean
        of its eigenvalues with this ``order``. Where K makes no difference, it has no columns.
    """

    layout: Layout
    basis: Floats
    kept: np.ndarray | None
    existing: Floats
    uniform: Floats
    ridge: Floats
    weighting: Floats
    order: float
    is_maximum: bool

    @classmethod
    def of(cls, problem: Problem, layout: Layout, existing: Floats) -> Self:
        """Take a `Problem.linear` one, and the features of the existing runs."""
        whitened = problem.whitened
        assert problem.linear is not None
        problem.linear.require_estimable(whitened)
        criterion = problem.loss
        basis, kept, from_whitened = _coordinates(whitened.to_features)
        weighting = from_whitened.T @ criterion.weighting(whitened, spread_sample(len(whitened.targets), FIRST_TARGETS))
        if criterion.order == 0 and weighting.shape[1] >= whitened.rank:
            weighting = weighting[:, :0]
        ridge = whitened.ridge @ from_whitened
        uniform = from_whitened.T @ from_whitened
        return cls(
            layout,
            basis,
            kept,
            existing @ basis,
            uniform,
            ridge.T @ ridge,
            weighting,
            criterion.order,
            criterion.is_maximum,
        )

    @property
    def rank(self) -> int:
        return self.basis.shape[1]

    @property
    def is_smooth(self) -> bool:
        return not self.is_maximum and self.order < np.inf

    @cached_property
    def needs_every_parameter(self) -> bool:
        """Whether every singular plan has an infinite loss, unless there is a ridge."""
        return not self.weighting.size or bool(np.linalg.matrix_rank(self.weighting) == self.rank)

    def rows(self, features: Floats) -> Floats:
        """Return the coordinates of some features."""
        return features @ self.basis if self.kept is None else features[:, self.kept] * self._scales

    @cached_property
    def _scales(self) -> Floats:
        return self.basis[self.kept].diagonal()

    def inverse_root(self, rows: Floats) -> Floats:
        """Return F with ``M^-1 = F @ F.T``."""
        return self._factored(rows)[1]

    def is_singular(self, rows: Floats) -> bool:
        """Say whether a plan's loss would be infinite but for the jitter."""
        factor = self.inverse_root(rows)
        return self.needs_every_parameter and bool(np.vdot(factor, self.uniform @ factor) > JITTER**-0.75)

    def loss(self, rows: Floats) -> float:
        factor = self.inverse_root(rows)
        if not self.weighting.size:
            return 2 * float(np.log(factor.diagonal()).mean())
        half = factor.T @ self.weighting
        if self.is_maximum:
            return float(np.log(np.vecdot(half.T, half.T).max()))
        if self.order == np.inf:
            return 2 * float(np.log(np.linalg.norm(half, 2)))
        return float(self._smoothed(half, self.order)[0])

    def smooth_loss(self, rows: Floats, power: float) -> tuple[Floats, Floats]:
        """Return each of a stack's losses, with a norm of this power in place of a maximum, and their gradients."""
        root, factor = self._factored(rows)
        if self.weighting.size:
            loss, shares = self._smoothed(factor.mT @ self.weighting, self.order if self.is_smooth else power)
            slope = root @ factor @ shares @ factor.mT
        else:
            loss = 2 * np.log(np.linalg.diagonal(factor)).mean(axis=-1)
            slope = root @ factor @ factor.mT / self.rank
        return loss, -2 / root.shape[-2] * self.layout.adjusted(slope)[..., len(self.existing) :, :]

    def gains(self, rows: Floats) -> Callable[[Floats], Floats]:
        """Return a function that says how fast a plan's smooth loss falls as weight is added at other rows."""
        factor = self.inverse_root(rows)
        shares: Floats = np.eye(self.rank) / self.rank
        if self.weighting.size:
            shares = self._smoothed(factor.T @ self.weighting, self.order)[1]
        form = factor @ shares @ factor.T
        return lambda others: np.vecdot(others @ form, others)

    def smooth_guide(self) -> Self:
        """Return a smooth loss whose best plans are good starts: D for a maximum, and A for an eigenvalue."""
        spans_all = self.is_maximum and self.weighting.shape[1] > self.rank
        return replace(
            self,
            weighting=self.weighting[:, :0] if spans_all else self.weighting,
            order=1 - spans_all,
            is_maximum=False,
        )

    def add_targets(self, rows: Floats) -> None:
        """Let a maximum range over more rows."""
        self.weighting = np.hstack([self.weighting, rows.T])

    def guide(self, rows: Floats, rng: np.random.Generator) -> tuple[Floats, int]:
        """Return targets and a number of squarings with which the annealer's loss is like this one near a plan."""
        if self.is_maximum:
            return self.weighting, GUIDE_SQUARINGS
        if self.order == 1 or not self.weighting.size:
            return self.weighting, 0
        _, sizes, axes = np.linalg.svd(self.inverse_root(rows).T @ self.weighting, full_matrices=False)
        if self.is_smooth:  # the trace that has the same gradient
            return self.weighting @ axes.T * sizes ** (self.order - 1), 0
        mixed = axes.T * sizes**2 @ rng.standard_normal((len(sizes), GUIDE_DIRECTIONS * len(sizes)))
        return self.weighting @ np.hstack([axes.T, mixed / np.linalg.norm(mixed, axis=0)]), GUIDE_SQUARINGS

    def _factored(self, rows: Floats) -> tuple[Floats, Floats]:
        """Return the rows of all runs, adjusted for blocks, and a triangular root of the inverse information."""
        if len(self.existing):
            existing = np.broadcast_to(self.existing, (*rows.shape[:-2], *self.existing.shape))
            rows = np.concatenate([existing, rows], axis=-2)
        root = self.layout.adjusted(rows)
        information = root.mT @ root / root.shape[-2] + self.ridge + JITTER * self.uniform
        if information.ndim == 2:
            return root, self._inverse_factor(information)
        return root, np.array([self._inverse_factor(each) for each in information])

    def _inverse_factor(self, information: Floats) -> Floats:
        jitter = JITTER
        while (cholesky := dpotrf(information))[1]:
            jitter *= 100
            information = information + jitter * self.uniform
        return dtrtri(cholesky[0])[0]

    def _smoothed(self, half: Floats, power: float) -> tuple[Floats, Floats]:
        """Return the logarithm of a power mean, given ``F.T @ K``, and minus its gradient in ``F.T @ M @ F``."""
        if not self.is_maximum and power == 1:
            shares = half @ half.mT
            total = np.linalg.trace(shares)
            return np.log(total), shares / total[..., None, None]
        if not self.is_maximum:
            axes, sizes, _ = np.linalg.svd(half, full_matrices=False)
            half = axes * sizes[..., None, :]
        variances = np.einsum("...ij,...ij->...j", half, half)[..., None, :] + np.finfo(float).tiny
        if power == 0:
            return np.log(variances).mean(axis=(-2, -1)), half / variances @ half.mT / half.shape[-1]
        largest = variances.max(axis=-1, keepdims=True)
        logs = power * np.log(variances / largest)
        relevant = (logs > NEGLIGIBLE).reshape(-1, half.shape[-1]).any(axis=0)
        if not relevant.all():
            half, variances, logs = (each.compress(relevant, axis=-1) for each in (half, variances, logs))
        shares = np.exp(np.maximum(logs, NEGLIGIBLE))
        total = shares.sum(axis=-1, keepdims=True)
        loss = np.log(largest) + np.log(total) / power
        return loss[..., 0, 0], half * (shares / total / variances) @ half.mT


def _coordinates(to_features: Floats) -> tuple[Floats, np.ndarray | None, Floats]:
    """Return a basis, the features that it merely scales, and the matrix that takes whitened rows to it."""
    kept = np.flatnonzero(to_features.any(axis=1))
    if len(kept) == to_features.shape[1]:
        from_whitened = np.linalg.inv(to_features[kept])
        scales = 1 / np.linalg.norm(from_whitened, axis=0)
        if np.linalg.cond(from_whitened * scales) < WELL_CONDITIONED:
            return np.eye(len(to_features))[:, kept] * scales, kept, from_whitened * scales
    return to_features, None, np.eye(to_features.shape[1])
