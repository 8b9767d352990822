"""The loss in one scenario, and what a certificate proves of it.

Every bound comes from ``K^T M^-1 K >= K^T U (U^T M U)^-1 U^T K``, which holds for any U.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...classes.protocols import Sensitivities
from ...noise import Noise
from ..case import Case
from ..feasible import best_score

DERIVATIVE_ERROR = 1e-7  # numerical derivatives are good to about eight digits
UNSEEN = 1e-12  # a direction that a design sees this much less than another is not seen


class Local(NamedTuple):
    """One scenario: its probability, its rows (points, responses, parameters) with the noise, and its targets."""

    share: float
    rows: np.ndarray
    targets: np.ndarray

    def weighting(self, criterion: str) -> np.ndarray:
        """Return K."""
        if criterion in ("D", "A"):
            return np.eye(self.rows.shape[2])
        if criterion == "I":
            return np.linalg.qr(self.targets).R.T / np.sqrt(len(self.targets))
        rank = np.linalg.matrix_rank(_unit_rows(self.targets / self.scales), rtol=DERIVATIVE_ERROR)
        return np.linalg.svd(_unit_rows(self.targets), full_matrices=False)[2][:rank].T

    @property
    def scales(self) -> np.ndarray:
        peaks = np.abs(self.rows).max(axis=(0, 1))
        return np.where(peaks > 0, peaks, 1)

    def loss(self, weights: np.ndarray, nu0: float, criterion: str) -> float:
        """Return the local loss; for a determinant, its logarithm."""
        size = self.rows.shape[2]
        scales = np.maximum(self.scales, np.sqrt(nu0))
        used = self.rows[weights > 0] * np.sqrt(weights[weights > 0, None, None])
        root = np.vstack([used.reshape(-1, size), np.sqrt(nu0) * np.eye(size)]) / scales
        _, sizes, axes = np.linalg.svd(root, full_matrices=False)
        seen = sizes > UNSEEN * sizes[0]
        if criterion == "D":
            return -2 * np.log(sizes * scales).mean() if seen.all() else np.inf
        weighting = self.weighting(criterion) / scales[:, None]
        if np.linalg.norm(axes[~seen] @ weighting) > 10 * DERIVATIVE_ERROR * np.linalg.norm(weighting):
            return np.inf
        half = axes[seen] @ weighting / sizes[seen, None]
        return 2 * np.log(np.linalg.svdvals(half)).mean() if criterion == "Ds" else np.square(half).sum()

    def scores(self, directions: np.ndarray, nu0: float) -> np.ndarray:
        """Return ``trace(U^T M U)`` for all the weight at each point."""
        return np.square(self.rows @ directions).sum(axis=(1, 2)) + nu0 * np.square(directions).sum()

    def worth(self, directions: np.ndarray, criterion: str) -> float:
        """Return a lower bound on the loss where ``trace(U^T M U) = 1``; for a determinant, on its logarithm."""
        weighting = self.weighting(criterion)
        count = weighting.shape[1]
        if criterion in ("A", "I"):
            return np.linalg.norm(weighting.T @ directions, "nuc") ** 2
        if directions.shape[1] < count:
            return -np.inf
        triangle = np.linalg.qr(directions.T @ weighting).R
        with np.errstate(divide="ignore"):
            return np.log(count) + 2 * np.log(np.abs(triangle.diagonal())).mean()


def scenarios_of(part: Sensitivities, noise: Noise | None) -> Iterator[Local]:
    count, points, responses, size = part.gradients.shape
    prior = np.ones(count) if part.prior is None else np.asarray(part.prior, float)
    for row, gradients in enumerate(part.gradients):
        targets = gradients.reshape(-1, size) if part.targets is None else part.targets[row]
        rows = gradients
        if noise is not None:
            means = np.zeros(points * responses) if part.means is None else part.means[row].ravel().clip(*noise.limits)
            rows = rows * np.sqrt(noise.on_sites(points, responses).precision(means)).reshape(points, responses, 1)
        yield Local(prior[row] / prior.sum(), rows, targets)


def is_member(model: Any, member: np.ndarray, must_be_listed: bool = False) -> bool:
    if member[0] not in range(len(model.families)):
        return False
    family = model.families[int(member[0])]
    values = member[1 : 1 + len(family.ranges)]
    if must_be_listed:
        return bool((family.prior.scenarios.parameters == values).all(axis=1).any())
    return all(low <= value <= high for value, (low, high) in zip(values, family.ranges.values(), strict=True))


def directions_of(case: Case, width: int) -> np.ndarray | None:
    """Return each witness's U, which follows the number of its rival and its parameter values."""
    cells = case.witnesses.shape[1] - 1 - width
    if case.certificate is None or cells <= 0 or cells % width:
        return None
    return case.witnesses[:, 1 + width :].reshape(len(case.witnesses), width, -1)


def shares_of(case: Case) -> np.ndarray:
    assert case.certificate is not None
    shares = np.maximum(case.certificate.multipliers, 0)
    return shares / (shares.sum() or 1)


def proof_of(
    scenarios: list[Local], directions: np.ndarray, shares: np.ndarray, case: Case
) -> tuple[np.ndarray, float]:
    """Return each scenario's worth, and the most that feasible weights make of the mean of ``trace(U^T M U)``."""
    assert case.certificate is not None
    assert not callable(case.nu0)
    scores = np.zeros(len(case.weights))
    worths = []
    for local, padded, share in zip(scenarios, directions, shares):
        own = padded[: local.rows.shape[2]]
        scores += share * local.scores(own, case.nu0)
        worths.append(local.worth(own, case.criterion))
    return np.array(worths), best_score(scores, case.limits, case.certificate.prices)


def _unit_rows(table: np.ndarray) -> np.ndarray:
    peaks = np.abs(table).max(axis=1, keepdims=True)
    return table / np.where(peaks > 0, peaks, 1)
