"""Checking a worst D-efficiency."""

from typing import Any

import numpy as np

from ...criteria.maximin import MaximinClass
from ...noise import Noise
from ..case import Case, Recomputed, recompute
from .local import DERIVATIVE_ERROR, Local, directions_of, is_member, proof_of, scenarios_of, shares_of

SEARCHED = 1e-5  # two searches of a region for a local optimum may differ by this much


@recompute.register
def _maximin(functions: MaximinClass, case: Case) -> Recomputed:
    """The class suggests the worst members and their local optima; all that is claimed of them is checked here."""
    assert not callable(case.nu0)
    assert case.criterion == "D"
    model = functions.model
    weights = case.weights / case.weights.sum()
    worst_case = functions.worst_case(case.nu0)
    members = worst_case.sample if functions.certified else functions.problem(case.nu0, weights).scenarios.members
    directions = directions_of(case, worst_case.width)
    witnesses = case.witnesses[:, : 1 + worst_case.width]
    if directions is None or not all(is_member(model, row, functions.certified) for row in witnesses):
        witnesses = members[:0]
    members = np.vstack([witnesses, members])

    scenarios = [_member(model, member, functions.noise) for member in members]
    optima = worst_case.optima
    levels, gaps = np.transpose([_level(optima, *pair) for pair in zip(members, optima.best(members))])
    value = np.exp(max(local.loss(weights, case.nu0, "D") + level for local, level in zip(scenarios, levels)))
    rounding = DERIVATIVE_ERROR + float(gaps.max())
    if directions is None or not len(witnesses) or not (shares := shares_of(case)).any():
        return Recomputed(0.0, float(value), rounding)
    # The least efficiency is at most their geometric mean, with any shares.
    worths, best = proof_of(scenarios, directions, shares, case)
    worth = np.exp(shares[shares > 0] @ (worths + levels[: len(shares)])[shares > 0])
    return Recomputed(float(worth / best) if best > 0 else 0.0, float(value), rounding)


def _member(model: Any, member: np.ndarray, noise: Noise | None, domain: Any = None) -> Local:
    domain = model.domain if domain is None else domain
    family = model.families[int(member[0])].at(domain, domain)
    return next(scenarios_of(family.sensitivities(member[None, 1 : 1 + len(family.ranges)]), noise))


def _level(optima: Any, member: np.ndarray, optimum: Any) -> tuple[float, float]:
    """Return ``log det M / parameters`` of a member's local optimum, and by how much another design may exceed it."""
    nu0 = optima.nu0
    local = _member(optima.functions, member, optima.noise, optimum.domain)
    amounts = np.bincount(optimum.points, optimum.weights.clip(0), len(optimum.domain))
    weights = amounts / amounts.sum()
    level = -local.loss(weights, nu0, "D")
    if optima.region is not None:
        return level, SEARCHED
    size = local.rows.shape[2]
    root = np.vstack([(local.rows * np.sqrt(weights[:, None, None])).reshape(-1, size), np.sqrt(nu0) * np.eye(size)])
    directions = np.linalg.inv(np.linalg.qr(root, mode="r"))
    return level, local.scores(directions, nu0).max() / size - 1
