"""Checking a design under a prior, a worst case of efficiencies, or rival models, one scenario at a time.

Every bound comes from ``K^T M^-1 K >= K^T U (U^T M U)^-1 U^T K``, which holds for any U.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..classes.protocols import Sensitivities
from ..criteria.bayesian import BayesianClass
from ..criteria.discrimination import MisfitClass
from ..criteria.maximin import MaximinClass
from ..noise import Noise
from .case import Case, Recomputed, recompute
from .feasible import best_score

ROUNDING = 1e-7  # numerical derivatives are good to about eight digits
SEARCHED = 1e-5  # two searches of a region for a local optimum may differ by this much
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
            return np.linalg.qr(self.targets, mode="r").T / np.sqrt(len(self.targets))
        rank = np.linalg.matrix_rank(_unit_rows(self.targets / self.scales), rtol=ROUNDING)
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
        if np.linalg.norm(axes[~seen] @ weighting) > 10 * ROUNDING * np.linalg.norm(weighting):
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
        triangle = np.linalg.qr(directions.T @ weighting, mode="r")
        with np.errstate(divide="ignore"):
            return np.log(count) + 2 * np.log(np.abs(triangle.diagonal())).mean()


@recompute.register
def _bayesian(functions: BayesianClass, case: Case) -> Recomputed:
    found = functions.model.sensitivities()
    rivals = [part for part in (found if isinstance(found, tuple) else [found]) if part.gradients.shape[3]]
    scenarios = [local for part in rivals for local in _scenarios(part, functions.noise)]
    prior = np.array([local.share for local in scenarios]) / len(rivals)
    weights = case.weights / case.weights.sum()
    assert not callable(case.nu0)
    counted = np.flatnonzero(prior)
    mean = prior[counted] @ [scenarios[row].loss(weights, case.nu0, case.criterion) for row in counted]
    is_determinant = case.criterion in ("D", "Ds")
    value = float(np.exp(mean) if is_determinant else mean)

    width = max(part.gradients.shape[3] for part in rivals)
    if (directions := _directions(case, width)) is None or len(directions) != len(scenarios):
        return Recomputed(0.0, value, ROUNDING)
    worths, best = _proof(scenarios, directions, prior, case)
    # Jensen's inequality for logarithms, and that of Cauchy and Schwarz for traces.
    worth = np.exp(prior[counted] @ worths[counted]) if is_determinant else (prior @ np.sqrt(worths)) ** 2
    return Recomputed(float(worth / best) if best > 0 else 0.0, value, ROUNDING)


@recompute.register
def _maximin(functions: MaximinClass, case: Case) -> Recomputed:
    """The class suggests the worst members and their local optima; all that is claimed of them is checked here."""
    assert not callable(case.nu0) and case.criterion == "D"
    model = functions.model
    weights = case.weights / case.weights.sum()
    worst_case = functions.worst_case(case.nu0)
    members = worst_case.sample if functions.certified else functions.problem(case.nu0, weights).scenarios.members
    directions = _directions(case, worst_case.width)
    witnesses = case.witnesses[:, : 1 + worst_case.width]
    if directions is None or not all(_is_member(model, row, functions.certified) for row in witnesses):
        witnesses = members[:0]
    members = np.vstack([witnesses, members])

    scenarios = [_member(model, member, functions.noise) for member in members]
    levels, gaps = np.transpose([_level(worst_case.optima, member, case.nu0) for member in members])
    value = np.exp(max(local.loss(weights, case.nu0, "D") + level for local, level in zip(scenarios, levels)))
    rounding = ROUNDING + float(gaps.max())
    if directions is None or not len(witnesses) or not (shares := _multipliers(case)).any():
        return Recomputed(0.0, float(value), rounding)
    # The least efficiency is at most their geometric mean, with any shares.
    worths, best = _proof(scenarios, directions, shares, case)
    worth = np.exp(shares[shares > 0] @ (worths + levels[: len(shares)])[shares > 0])
    return Recomputed(float(worth / best) if best > 0 else 0.0, float(value), rounding)


@recompute.register
def _discrimination(functions: MisfitClass, case: Case) -> Recomputed:
    assert not callable(case.nu0)
    weights = case.weights / case.weights.sum()
    found = functions.hardest(weights, case.nu0)
    closest = _misfits(functions, found.witnesses)
    proof = _misfits(functions, case.witnesses) if case.certificate else None
    assert closest is not None
    least = (np.vstack([closest] if proof is None else [closest, proof]) @ weights).min() + case.nu0
    value = float(1 / least) if least else np.inf
    if proof is None or case.certificate is None or not (shares := _multipliers(case)).any():
        return Recomputed(0.0, value, ROUNDING)
    best = best_score(shares @ proof + case.nu0, case.limits, case.certificate.prices)
    return Recomputed(float(1 / best) if best > 0 else 0.0, value, ROUNDING)


def _scenarios(part: Sensitivities, noise: Noise | None) -> Iterator[Local]:
    count, points, responses, size = part.gradients.shape
    prior = np.ones(count) if part.prior is None else np.asarray(part.prior, float)
    for row, gradients in enumerate(part.gradients):
        targets = gradients.reshape(-1, size) if part.targets is None else part.targets[row]
        rows = gradients
        if noise is not None:
            means = np.zeros(points * responses) if part.means is None else part.means[row].ravel()
            rows = rows * np.sqrt(noise.on_sites(points, responses).precision(means)).reshape(points, responses, 1)
        yield Local(prior[row] / prior.sum(), rows, targets)


def _member(model: Any, member: np.ndarray, noise: Noise | None, domain: Any = None) -> Local:
    domain = model.domain if domain is None else domain
    family = model.families[int(member[0])].at(domain, domain)
    return next(_scenarios(family.sensitivities(member[None, 1 : 1 + len(family.ranges)]), noise))


def _level(optima: Any, member: np.ndarray, nu0: float) -> tuple[float, float]:
    """Return ``log det M / parameters`` of a member's local optimum, and by how much another design may exceed it."""
    (optimum,) = optima.best(member[None])
    local = _member(optima.functions, member, optima.noise, optimum.domain)
    weights = np.bincount(optimum.points, optimum.weights.clip(0), len(optimum.domain))
    weights /= weights.sum()
    level = -local.loss(weights, nu0, "D")
    if optima.region is not None:
        return level, SEARCHED
    size = local.rows.shape[2]
    root = np.vstack([(local.rows * np.sqrt(weights[:, None, None])).reshape(-1, size), np.sqrt(nu0) * np.eye(size)])
    directions = np.linalg.inv(np.linalg.qr(root, mode="r"))
    return level, local.scores(directions, nu0).max() / size - 1


def _is_member(model: Any, member: np.ndarray, must_be_listed: bool = False) -> bool:
    if member[0] not in range(len(model.families)):
        return False
    family = model.families[int(member[0])]
    values = member[1 : 1 + len(family.ranges)]
    if must_be_listed:
        return bool((family.prior.scenarios.parameters == values).all(axis=1).any())
    return all(low <= value <= high for value, (low, high) in zip(values, family.ranges.values(), strict=True))


def _directions(case: Case, width: int) -> np.ndarray | None:
    """Return each witness's U, which follows the number of its rival and its parameter values."""
    cells = case.witnesses.shape[1] - 1 - width
    if case.certificate is None or cells <= 0 or cells % width:
        return None
    return case.witnesses[:, 1 + width :].reshape(len(case.witnesses), width, -1)


def _multipliers(case: Case) -> np.ndarray:
    assert case.certificate is not None
    shares = np.maximum(case.certificate.multipliers, 0)
    return shares / (shares.sum() or 1)


def _proof(scenarios: list[Local], directions: np.ndarray, shares: np.ndarray, case: Case) -> tuple[np.ndarray, float]:
    """Return each scenario's worth, and the most that feasible weights make of the mean of ``trace(U^T M U)``."""
    assert case.certificate is not None and not callable(case.nu0)
    scores = np.zeros(len(case.weights))
    worths = []
    for local, padded, share in zip(scenarios, directions, shares):
        own = padded[: local.rows.shape[2]]
        scores += share * local.scores(own, case.nu0)
        worths.append(local.worth(own, case.criterion))
    return np.array(worths), best_score(scores, case.limits, case.certificate.prices)


def _misfits(functions: MisfitClass, witnesses: np.ndarray) -> np.ndarray | None:
    """Return the squared gaps at each point, by one plain call of each model; None if some witness is no member."""
    if witnesses.shape[1] != 1 + functions.width:
        return None
    model = functions.model
    rows = []
    for witness in witnesses:
        pair = np.r_[0, witness[1:]], np.r_[witness[0], witness[1 + functions.split :]]
        if not (witness[0] and all(_is_member(model, member) for member in pair)):
            return None
        first, rival = (_curve(model, member, functions.noise) for member in pair)
        rows.append(np.square(first - rival).reshape(len(model.points), -1).sum(axis=1))
    return np.array(rows)


def _curve(model: Any, member: np.ndarray, noise: Noise | None) -> np.ndarray:
    family = model.families[int(member[0])]
    values = family.curve(dict(zip(family.ranges, member[1:].tolist())) | family.fixed)
    if noise is None:
        return values
    return noise.scale * noise.on_sites(len(model.points), family.curve.responses).stabilise(values)


def _unit_rows(table: np.ndarray) -> np.ndarray:
    peaks = np.abs(table).max(axis=1, keepdims=True)
    return table / np.where(peaks > 0, peaks, 1)
