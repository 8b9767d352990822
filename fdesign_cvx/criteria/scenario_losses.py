"""Losses that combine one term for each scenario.

Each is homogeneous, and its reciprocal is concave in the weights. So the tangent plane of the reciprocal at any
weights is a row of the game, and proves a lower bound.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from ..arrays import Floats, Indices, blocks, support_of
from ..classes.linear.whitening import IN_SPAN, SINGULAR
from ..classes.scenarios import triangles_of

BLOCK_CELLS = 1 << 17


class Inverses(NamedTuple):
    """For each scenario, ``factor @ factor.T`` is the inverse of M on its range, where it has this ``log_det``."""

    factor: Floats
    log_det: Floats

    @classmethod
    def of(cls, matrices: Floats) -> "Inverses":
        """Factor positive definite matrices. Substitution takes a row of them all at a time; LAPACK, one matrix."""
        triangles = np.linalg.cholesky(matrices)
        inverses = np.zeros_like(triangles)
        for row, unit in enumerate(np.eye(triangles.shape[-1])):
            known = np.einsum("...i,...ij->...j", triangles[..., row, :row], inverses[..., :row, :])
            inverses[..., row, :] = (unit - known) / triangles[..., row, row, None]
        return cls(inverses.mT, 2 * np.log(np.linalg.diagonal(triangles)).sum(axis=-1))


class Assessment(NamedTuple):
    """What some weights achieve in each scenario."""

    inverses: Inverses
    null_space: Floats  #: Orthonormal columns that span that of M, in the places where the factor's are zero.
    terms: Floats  #: Infinite where the null space holds something that must be estimated.
    directions: Floats  #: U, such that a term falls by ``|rows @ U|**2`` for each unit of weight at a point.


@dataclass(frozen=True, eq=False)
class ScenarioLoss(ABC):
    """The mean, or the largest, of a function of ``K^T M^-1 K`` over the scenarios.

    Attributes
    ----------
    rows : shape (scenarios, points, responses, parameters)
        In well-conditioned coordinates.
    weighting : shape (scenarios, parameters, columns)
        K, in the same coordinates. Only its first ``sizes`` columns are not zero.
    offsets
        What is added to each term.
    prior
        None for the largest term.
    is_logarithmic
        True if the terms are logarithms of losses.
    """

    rows: Floats
    weighting: Floats
    sizes: np.ndarray
    offsets: Floats
    prior: Floats | None

    is_logarithmic: ClassVar[bool] = True

    @abstractmethod
    def terms(self, inverses: Inverses) -> tuple[Floats, Floats]:
        """Return the terms, and B such that ``factor @ B`` is `Assessment.directions`. Leading axes are kept."""

    @abstractmethod
    def curvature(self, products: Floats, axes: Floats, shares: Floats) -> Floats:
        """Return the Hessian of ``shares @ terms``, from B and each point's information where M is the identity."""

    @abstractmethod
    def gains(self, rows: Floats, axes: Floats) -> Floats:
        """Return by how much each term falls if one point's information is added, for each point.

        ``rows`` has the shape (..., scenarios, parameters, responses, points), in coordinates where M is the identity.
        """

    def on(self, columns: Indices) -> Self:
        """Return the loss on some of the points."""
        return replace(self, rows=self.rows[:, columns])

    def roots(self, weights: Floats) -> Floats:
        """Return a square R for each scenario, with ``M = R^T R``."""
        support = support_of(weights)
        count, _, _, width = self.rows.shape
        roots = np.zeros((count, width, width))
        if len(support):
            for block in blocks(count, len(support) * self.rows[0, 0].size, BLOCK_CELLS):
                rows = self.rows[block, support] * np.sqrt(weights[support, None, None])
                roots[block] = triangles_of(rows.reshape(len(rows), -1, width))
        return roots

    def assess(self, weights: Floats) -> Assessment:
        """Score weights, which may be singular and need not sum to 1."""
        _, sizes, axes = np.linalg.svd(self.roots(weights))
        seen = sizes > SINGULAR * sizes[:, :1]
        sizes = np.where(seen, sizes, 1)
        inverses = Inverses(axes.mT * (seen / sizes)[:, None], 2 * np.log(sizes).sum(axis=1))
        null_space = axes.mT * ~seen[:, None]
        missed = np.linalg.matrix_norm(null_space.mT @ self.weighting) > IN_SPAN * np.linalg.matrix_norm(self.weighting)
        with np.errstate(divide="ignore"):
            terms, axes = self.terms(inverses)
        return Assessment(inverses, null_space, np.where(missed, np.inf, terms), inverses.factor @ axes)

    def value(self, terms: Floats, shares: Floats | None = None) -> Floats:
        """Return the loss, from terms along the last axis; or, given ``shares``, that of this mixture of them."""
        shares = self.prior if shares is None else shares
        total = terms.max(axis=-1) if shares is None else terms[..., shares > 0] @ shares[shares > 0]
        with np.errstate(over="ignore"):
            return np.exp(total) if self.is_logarithmic else total

    def tangent(self, assessment: Assessment, shares: Floats) -> Floats:
        """Return the directions whose `mixed_squares` are the tangent plane of ``1 / value(terms, shares)``."""
        value = self.value(assessment.terms, shares)
        return assessment.directions / (np.sqrt(value) if self.is_logarithmic else value)

    def blind_scores(self, assessment: Assessment) -> Floats:
        """Return how much each point sees of what makes the loss infinite."""
        missed = assessment.null_space @ assessment.null_space.mT @ self.weighting
        sizes = np.square(missed).sum(axis=(1, 2))
        shares = np.divide(1, sizes, out=np.zeros(len(sizes)), where=assessment.terms == np.inf)
        return mixed_squares(self.rows, missed, shares)


class TraceLoss(ScenarioLoss):
    """``trace(K^T M^-1 K)``: criteria A and I."""

    is_logarithmic = False

    def terms(self, inverses: Inverses) -> tuple[Floats, Floats]:
        axes = inverses.factor.mT @ self.weighting
        return np.square(axes).sum(axis=(-2, -1)), axes

    def curvature(self, products: Floats, axes: Floats, shares: Floats) -> Floats:
        return _inner_products(_times(products, axes), 2 * shares)

    def gains(self, rows: Floats, axes: Floats) -> Floats:
        falls = (_squares(axes.mT @ update) / growth for update, growth in _rank_one_updates(rows))
        return sum(falls, np.zeros(1))


class DeterminantLoss(ScenarioLoss):
    """``-log det M / parameters``: criterion D."""

    def terms(self, inverses: Inverses) -> tuple[Floats, Floats]:
        axes = np.eye(self.rows.shape[-1]) / np.sqrt(self.sizes)[:, None, None]
        return self.offsets - inverses.log_det / self.sizes, axes

    def curvature(self, products: Floats, axes: Floats, shares: Floats) -> Floats:
        return _inner_products(products, shares / self.sizes)

    def gains(self, rows: Floats, axes: Floats) -> Floats:
        return _log_growth(rows) / self.sizes[:, None]


class SubsetLoss(ScenarioLoss):
    """``log det(K^T M^-1 K) / columns``: criterion Ds."""

    def terms(self, inverses: Inverses) -> tuple[Floats, Floats]:
        targets = inverses.factor.mT @ self.weighting
        used = np.arange(targets.shape[-1]) < self.sizes[:, None]
        axes, triangles = np.linalg.qr(targets)
        log_det = 2 * np.log(np.where(used, np.abs(np.linalg.diagonal(triangles)), 1)).sum(axis=-1)
        return self.offsets + log_det / self.sizes, axes * (used / np.sqrt(self.sizes[:, None]))[:, None]

    def curvature(self, products: Floats, axes: Floats, shares: Floats) -> Floats:
        one_side = _times(products, axes)
        both_sides = _times(one_side.mT, axes)
        return _inner_products(one_side, 2 * shares) - _inner_products(both_sides, shares * self.sizes)

    def gains(self, rows: Floats, axes: Floats) -> Floats:
        nuisance = np.eye(axes.shape[-2]) - axes @ axes.mT * self.sizes[:, None, None]
        nuisance_rows = (nuisance @ rows.reshape(*rows.shape[:-2], -1)).reshape(rows.shape)
        return (_log_growth(rows) - _log_growth(nuisance_rows)) / self.sizes[:, None]


def mixed_squares(rows: Floats, directions: Floats, shares: Floats) -> Floats:
    """Return the sum over the scenarios of ``share * |rows @ directions|**2``, for each point."""
    count, points, responses, width = rows.shape
    total = np.zeros(points * responses)
    for block in blocks(count, points * responses * width, BLOCK_CELLS):
        images = directions[block].mT @ rows[block].reshape(-1, points * responses, width).mT
        total += shares[block] @ _squares(images)
    return total.reshape(points, responses).sum(axis=1)


def _squares(stack: Floats) -> Floats:
    """Return the squared length of each column."""
    return np.einsum("...ij,...ij->...j", stack, stack)


def _times(products: Floats, axes: Floats) -> Floats:
    """Multiply each point's matrix by its scenario's ``axes``, in one product for each scenario."""
    return (products.reshape(len(products), -1, products.shape[-1]) @ axes).reshape(*products.shape[:-1], -1)


def _inner_products(matrices: Floats, shares: Floats) -> Floats:
    """From (scenarios, points, ...) return the points' inner products, summed over the scenarios with shares."""
    flat = (matrices * np.sqrt(shares)[:, None, None, None]).swapaxes(0, 1).reshape(matrices.shape[1], -1)
    return flat @ flat.T


def _rank_one_updates(rows: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Add a run's responses to the identity in turn: the inverse loses ``u u^T / g``, and the determinant gains g."""
    earlier: list[tuple[Floats, Floats]] = []
    for row in np.moveaxis(rows, -2, 0):
        update = row
        for other, growth in earlier:
            update = update - other * (np.einsum("...ij,...ij->...j", other, row) / growth)[..., None, :]
        earlier.append((update, 1 + np.maximum(np.einsum("...ij,...ij->...j", row, update), 0)))
        yield earlier[-1]


def _log_growth(rows: Floats) -> Floats:
    return sum((np.log(growth) for _, growth in _rank_one_updates(rows)), np.zeros(1))
