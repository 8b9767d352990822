"""Checking a design on a linear class."""

import numpy as np

from ..classes.linear.linear_class import LinearClass
from ..results import Certificate, Limits
from .case import Case, Recomputed, recompute
from .feasible import best_score

EPSILON = np.finfo(float).eps


@recompute.register
def _linear(functions: LinearClass, case: Case) -> Recomputed:
    assert not callable(case.nu0)
    model = Model(functions.features, functions.targets, case.nu0, functions.precision)
    lower = model.bound(case.certificate, case.limits, case.criterion) if case.certificate else 0.0
    return Recomputed(lower, model.value(case.effective_weights, case.criterion), model.rounding)


def _pieces(table: np.ndarray) -> list[np.ndarray]:
    return np.array_split(table, 1 + len(table) // max(2048, 4 * table.shape[1]))


class Model:
    """A linear class's data, in coordinates of the checker's own.

    Attributes
    ----------
    rounding
        How far the rounding of a certificate's directions to double precision can move its bound.
    """

    def __init__(self, features: np.ndarray, targets: np.ndarray, nu0: float, precision: float) -> None:
        self.features, self.targets, self.width = features, targets, features.shape[1]
        self.ridge = np.sqrt(nu0) * np.eye(self.width)
        scales = 2.0 ** np.frexp(np.maximum(np.abs(features).max(axis=0), np.sqrt(nu0)))[1]
        parts = [np.linalg.qr(rows / scales, mode="r") / np.sqrt(len(features)) for rows in _pieces(features)]
        _, sizes, axes = np.linalg.svd(np.linalg.qr(np.vstack([*parts, self.ridge / scales]), mode="r"))
        kept = sizes > (0 if nu0 else max(1e-14, precision)) * sizes[0]
        self.rounding = 50 * EPSILON * sizes[0] / sizes[kept][-1] if kept.any() else 0.0
        self.basis = axes[kept].T / sizes[kept] / scales[:, None]
        leaks = np.linalg.norm(targets / scales @ axes[~kept].T, axis=1)
        self.blind = leaks > max(1e-8, 10 * precision) * np.linalg.norm(targets / scales, axis=1)
        self.log_volume = -np.log(sizes[kept]).sum() - np.log(scales).sum()  # log |det basis|

    def _times(self, table: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        """Multiply, in extended precision where the terms cancel."""
        return (table.astype(np.longdouble) @ matrix).astype(float) if self.rounding > 1e-10 else table @ matrix

    def value(self, weights: np.ndarray, criterion: str) -> float:
        """Return the loss of the weights."""
        support = np.flatnonzero(weights)
        points = self._times(self.features[support], self.basis) * np.sqrt(weights[support, None])
        _, sizes, axes = np.linalg.svd(np.vstack([points, self.ridge @ self.basis]), full_matrices=False)
        seen = sizes > (0 if self.ridge.any() else 1e-12) * sizes.max(initial=0)
        root = axes[seen].T / sizes[seen]  # of the inverse of the information matrix
        if criterion in "GI":
            targets = self._times(self.targets, self.basis)
            unseen = np.linalg.norm(targets @ axes[~seen].T, axis=1) > 1e-8 * np.linalg.norm(targets, axis=1)
            variances = np.where(unseen | self.blind, np.inf, np.square(targets @ root).sum(axis=1))
            return float(variances.max() if criterion == "G" else variances.mean())
        if seen.sum() < self.width:
            return np.inf
        if criterion == "D":
            return float(np.exp(2 * (self.log_volume - np.log(sizes).sum()) / self.width))
        return float(np.linalg.norm(self.basis @ root, "fro" if criterion == "A" else 2) ** 2)

    def bound(self, certificate: Certificate, limits: Limits | None, criterion: str) -> float:
        """Return the lower bound that ``W = sum(multiplier * u u^T)`` proves, since ``trace(M W) <= best score``."""
        if certificate.witnesses.shape[1] != self.width:
            return 0.0
        directions, shares = certificate.witnesses.T.astype(float), np.maximum(certificate.multipliers, 0)
        if criterion == "G":
            peaks = np.max(
                [np.abs(self._times(rows, directions)).max(axis=0) for rows in _pieces(self.targets)], axis=0
            )
            directions, shares = directions[:, peaks > 0], shares[peaks > 0]
            lengths = np.sqrt(shares) / peaks[peaks > 0]
        else:
            lengths = np.sqrt(shares)
        scores = np.concatenate(
            [np.square(self._times(rows, directions) * lengths).sum(axis=1) for rows in _pieces(self.features)]
        )
        best = best_score(scores + np.square(self.ridge @ directions * lengths).sum(), limits, certificate.prices)
        if criterion == "G":
            worth = shares.sum()
        elif criterion == "E":
            worth = np.linalg.norm(directions * lengths) ** 2
        elif criterion == "A":
            worth = np.linalg.norm(directions * lengths, "nuc") ** 2
        elif criterion == "I":
            worth = np.linalg.norm(self._times(self.targets, directions) * lengths, "nuc") ** 2 / len(self.targets)
        elif directions.shape == self.basis.shape == (self.width, self.width):
            # The directions in our coordinates, in which the uniform design's M is the identity up to rounding.
            both = np.hstack([self.basis, directions * lengths])
            images = (self._times(rows, both) for rows in _pieces(self.features))
            products = sum(image[:, : self.width].T @ image for image in images) / len(self.features)
            products += (self.ridge @ self.basis).T @ (self.ridge @ both)
            inner = np.linalg.solve(products[:, : self.width], products[:, self.width :])
            worth = self.width * np.exp(2 * (np.linalg.slogdet(inner)[1] + self.log_volume) / self.width)
        else:
            worth = 0.0
        return float(worth / best) if best > 0 else 0.0
