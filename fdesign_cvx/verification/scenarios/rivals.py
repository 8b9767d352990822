"""Checking a design that tells models apart."""

from typing import Any

import numpy as np

from ...criteria.discrimination import MisfitClass
from ...noise import Noise
from ..case import Case, Recomputed, recompute
from ..feasible import best_score
from .local import DERIVATIVE_ERROR, is_member, shares_of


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
    if proof is None or case.certificate is None or not (shares := shares_of(case)).any():
        return Recomputed(0.0, value, DERIVATIVE_ERROR)
    best = best_score(shares @ proof + case.nu0, case.limits, case.certificate.prices)
    return Recomputed(float(1 / best) if best > 0 else 0.0, value, DERIVATIVE_ERROR)


def _misfits(functions: MisfitClass, witnesses: np.ndarray) -> np.ndarray | None:
    """Return the squared gaps at each point, by one plain call of each model; None if some witness is no member."""
    if witnesses.shape[1] != 1 + functions.width:
        return None
    model = functions.model
    rows = []
    for witness in witnesses:
        pair = np.r_[0, witness[1:]], np.r_[witness[0], witness[1 + functions.split :]]
        if not (witness[0] and all(is_member(model, member) for member in pair)):
            return None
        first, rival = (_curve(model, member, functions.noise) for member in pair)
        rows.append(np.square(first - rival).reshape(len(model.points), -1).sum(axis=1))
    return np.array(rows)


def _curve(model: Any, member: np.ndarray, noise: Noise | None) -> np.ndarray:
    family = model.families[int(member[0])]
    values = family.curve(dict(zip(family.ranges, member[1:].tolist())) | family.fixed)
    if noise is None:
        return values
    return noise.scale * noise.on_sites(len(model.points), family.curve.responses).stabilise(values.clip(*noise.limits))
