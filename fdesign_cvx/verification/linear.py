"""Checking a design on a linear class."""

import numpy as np

from ..classes.linear.linear_class import LinearClass
from ..results import Certificate, Limits
from .case import Case, Recomputed, recompute
from .feasible import best_score

EPSILON = np.finfo(float).eps
ROUNDINGS = 50  # a generous count of those that add up in one number
SPARE_BITS = 20  # beyond double precision, with which any honest value was worked out where terms cancel
CANCELLING = 1e4  # the condition number above which the checker doubles its own precision
DEPENDENT = 1e-14  # a direction that the points show this much less than another is absent
UNSEEN = 1e-12  # and likewise for a design
OUTSIDE = 1e-8  # a target with more than this share outside a span is not in it
SPLITTER = 2.0**27 + 1  # Dekker's: cuts a double into two halves whose products are exact


@recompute.register
def _linear(functions: LinearClass, case: Case) -> Recomputed:
    assert not callable(case.nu0)
    model = Model(functions.features, functions.targets, case.nu0, functions.precision)
    lower = model.bound(case.certificate, case.limits, case.criterion) if case.certificate else 0.0
    upper = model.value(case.effective_weights, case.criterion)
    unit = np.exp(-functions.log_det_shift / model.width) if case.criterion == "D" else 1.0
    return Recomputed(lower * unit, upper * unit, model.value_rounding, model.bound_rounding)


def _pieces(table: np.ndarray) -> list[np.ndarray]:
    return np.array_split(table, 1 + len(table) // max(2048, 4 * table.shape[1]))


class Model:
    """A linear class's data, in coordinates of the checker's own.

    Attributes
    ----------
    bound_rounding
        How far the rounding of a certificate's directions to double precision can have moved the last `bound`.
    value_rounding
        How far rounding can move a value. The features and weights are exact data, so conditioning hardly counts.
    """

    def __init__(self, features: np.ndarray, targets: np.ndarray, nu0: float, precision: float) -> None:
        self.features = features
        self.targets = targets
        self.nu0 = nu0
        self.width = features.shape[1]
        self.ridge = np.sqrt(nu0) * np.eye(self.width)
        self.scales = scales = 2.0 ** np.frexp(np.maximum(np.abs(features).max(axis=0), np.sqrt(nu0)))[1]
        parts = [np.linalg.qr(rows / scales, mode="r") / np.sqrt(len(features)) for rows in _pieces(features)]
        _, sizes, axes = np.linalg.svd(np.linalg.qr(np.vstack([*parts, self.ridge / scales]), mode="r"))
        kept = sizes > (0 if nu0 else max(DEPENDENT, precision)) * sizes[0]
        self.condition = sizes[0] / sizes[kept][-1] if kept.any() else 0.0
        self.bound_rounding = 0.0
        # Dependent features span one space only to within their own rounding.
        self.value_rounding = ROUNDINGS * EPSILON * self.condition / 2 ** (SPARE_BITS if kept.all() else 0)
        self.basis = axes[kept].T / sizes[kept] / scales[:, None]
        leaks = np.linalg.norm(targets / scales @ axes[~kept].T, axis=1)
        self.inestimable = leaks > max(OUTSIDE, 10 * precision) * np.linalg.norm(targets / scales, axis=1)
        self.log_volume = -np.log(sizes[kept]).sum() - np.log(scales).sum()  # log |det basis|

    def _times(self, table: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        """Multiply, in doubled precision where the terms cancel."""
        if self.condition < CANCELLING:
            return table @ matrix
        return np.vstack([_compensated(rows / self.scales, matrix * self.scales[:, None]) for rows in _pieces(table)])

    def inverse_root(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return a root of ``M^-1``, rows that span what the design does not see, and the singular values."""
        support = np.flatnonzero(weights)
        points = self._times(self.features[support], self.basis) * np.sqrt(weights[support, None])
        _, sizes, axes = np.linalg.svd(np.vstack([points, self.ridge @ self.basis]), full_matrices=False)
        seen = sizes > (0 if self.ridge.any() else UNSEEN) * sizes.max(initial=0)
        return axes[seen].T / sizes[seen], axes[~seen], sizes[seen]

    def value(self, weights: np.ndarray, criterion: str) -> float:
        """Return the loss of the weights."""
        root, unseen, sizes = self.inverse_root(weights)
        if criterion in ("G", "I", "Ds"):
            targets = self._times(self.targets, self.basis)
            missed = np.linalg.norm(targets @ unseen.T, axis=1) > OUTSIDE * np.linalg.norm(targets, axis=1)
            if (missed | self.inestimable).any():
                return np.inf
            if criterion == "Ds":
                sizes = np.linalg.svdvals(self._times(self._target_span(), self.basis) @ root)
                return float(np.exp(2 * np.log(sizes).mean()))
            variances = np.square(targets @ root).sum(axis=1)
            return float(variances.max() if criterion == "G" else variances.mean())
        if len(sizes) < self.width:
            return np.inf
        if criterion == "D":
            return float(np.exp(2 * (self.log_volume - np.log(sizes).sum()) / self.width))
        return float(np.linalg.norm(self.basis @ root, "fro" if criterion == "A" else 2) ** 2)

    def _target_span(self) -> np.ndarray:
        """Return orthonormal rows that span the targets. Their number is read where the scales are even."""
        rank = np.linalg.matrix_rank(_unit_rows(self._times(self.targets, self.basis)), rtol=OUTSIDE)
        return np.linalg.svd(_unit_rows(self.targets), full_matrices=False)[2][:rank]

    def bound(self, certificate: Certificate, limits: Limits | None, criterion: str) -> float:
        """Return the lower bound that ``W = sum(multiplier * u u^T)`` proves, since ``trace(M W) <= best score``."""
        if certificate.witnesses.shape[1] != self.width:
            return 0.0
        directions = certificate.witnesses.T.astype(float)
        shares = np.maximum(certificate.multipliers, 0)
        lengths = np.sqrt(shares)
        if criterion in ("D", "A") and self.nu0 and len(shares) < self.width:
            directions, lengths = self._completed(directions * lengths, limits, certificate.prices, criterion)
        if criterion == "G":
            peaks = np.max([np.abs(self._times(rows, directions)).max(axis=0) for rows in _pieces(self.targets)], 0)
            directions = directions[:, peaks > 0]
            lengths = lengths[peaks > 0] / peaks[peaks > 0]
            worth = shares[peaks > 0].sum()
        else:
            worth = self._worth(directions, lengths, criterion)
        best = self._best_score(directions, lengths, limits, certificate.prices)
        if not best > 0:
            return 0.0
        # Each term of a score is known to its last bit, so what cancels among them is what is lost.
        uncancelled = np.linalg.norm(self.scales @ np.abs(directions) * lengths)
        self.bound_rounding = min(2 * EPSILON * uncancelled / np.sqrt(best), ROUNDINGS * EPSILON * self.condition)
        return float(worth / best)

    def _best_score(
        self, directions: np.ndarray, lengths: np.ndarray, limits: Limits | None, prices: np.ndarray
    ) -> float:
        """Return the most that ``trace(M W)`` can be."""
        scores = [np.square(self._times(rows, directions) * lengths).sum(axis=1) for rows in _pieces(self.features)]
        ridge = self.nu0 * np.square(directions * lengths).sum()
        return best_score(np.concatenate(scores) + ridge, limits, prices)

    def _completed(
        self, directions: np.ndarray, limits: Limits | None, prices: np.ndarray, criterion: str
    ) -> tuple[np.ndarray, np.ndarray]:
        """Add the directions that a certificate leaves out, with the length that is best if only the ridge sees them.

        Any length gives a valid bound, since the points are then scored on all the directions.
        """
        count = directions.shape[1]
        lengths = np.ones(self.width)
        best = max(self._best_score(directions, lengths[:count], limits, prices), 0)
        if criterion == "D":
            lengths[count:] = np.sqrt(best / count / self.nu0)
        else:
            lengths[count:] = best / (np.linalg.norm(directions, "nuc") or 1) / self.nu0
        return np.hstack([directions, np.linalg.qr(directions, mode="complete")[0][:, count:]]), lengths

    def _worth(self, directions: np.ndarray, lengths: np.ndarray, criterion: str) -> float:
        """Return the least loss of any M with ``trace(M W) <= 1``."""
        if criterion in ("A", "E"):
            return float(np.linalg.norm(directions * lengths, "nuc" if criterion == "A" else "fro") ** 2)
        if criterion == "I":
            return float(
                np.linalg.norm(self._times(self.targets, directions) * lengths, "nuc") ** 2 / len(self.targets)
            )
        if criterion == "Ds":
            inner = self._times(self._target_span(), directions) * lengths
            size = len(inner)
            return size * np.exp(2 * np.linalg.slogdet(inner)[1] / size) if inner.shape == (size, size) else 0.0
        if not directions.shape == self.basis.shape == (self.width, self.width):
            return 0.0
        # The directions in our coordinates, in which the uniform design's M is the identity up to rounding.
        both = np.hstack([self.basis, directions * lengths])
        images = (self._times(rows, both) for rows in _pieces(self.features))
        products = sum(image[:, : self.width].T @ image for image in images) / len(self.features)
        products += (self.ridge @ self.basis).T @ (self.ridge @ both)
        inner = np.linalg.solve(products[:, : self.width], products[:, self.width :])
        return float(self.width * np.exp(2 * (np.linalg.slogdet(inner)[1] + self.log_volume) / self.width))


def _unit_rows(table: np.ndarray) -> np.ndarray:
    return table / np.abs(table).max(axis=1, keepdims=True, initial=np.finfo(float).tiny)


def _compensated(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return a product as if in twice double precision, on any machine (Ogita, Rump and Oishi's Dot2)."""
    total = np.zeros((len(left), right.shape[1]))
    errors = np.zeros_like(total)
    for column, row in zip(left.T[:, :, None], right, strict=True):
        product = column * row
        (a, a_rest), (b, b_rest) = _halves(column), _halves(row)
        errors += ((a * b - product) + a * b_rest + a_rest * b) + a_rest * b_rest
        new_total = total + product
        added = new_total - total
        errors += (total - (new_total - added)) + (product - added)
        total = new_total
    return total + errors


def _halves(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    spread = SPLITTER * values
    leading = spread - (spread - values)
    return leading, values - leading
