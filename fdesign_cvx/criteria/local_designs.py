"""Many small D-optimal designs at once. Solved one by one, each would cost as much as the whole stack does here."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices, Mask, blocks, pick
from ..classes.cutoff import heed_cutoff
from .scenario_losses import Inverses

GAP = 1e-9  # a design is done when no point's variance is more than this share above the number of parameters
MOST_ROUNDS = 40  # of exchanges, lest rounding keep the gap open for ever
MOST_STEPS = 40  # of Newton's method, likewise
CENTRING = 0.03  # each Newton step aims for this share of the last complementarity
TO_BOUNDARY = 0.99  # the share of the way to a bound that a step may go
BLOCK_CELLS = 1 << 19


class LocalDesigns(NamedTuple):
    """For each scenario, a row of points, a row of their weights, and ``log det M``."""

    points: Indices
    weights: Floats
    log_det: Floats


def local_designs(rows: Floats) -> LocalDesigns:
    """Maximise ``log det M`` in each scenario, given whitened rows (scenarios, points, responses, parameters)."""
    parts = [_exchange(rows[block]) for block in blocks(len(rows), rows[0].size * rows.shape[2], BLOCK_CELLS)]
    return LocalDesigns(*map(np.concatenate, zip(*parts)))


def _exchange(rows: Floats) -> LocalDesigns:
    """Solve on a few points; keep the heaviest, and bring in the best replacement for each."""
    count, _, _, width = rows.shape
    kept = width * (width + 1) // 2 + 1  # Caratheodory's theorem
    points = np.tile(_spanning_points(rows), 2 * kept)[:, : 2 * kept]
    weights = np.zeros(points.shape)
    log_det = np.zeros(count)
    active = np.arange(count)
    for turn in range(MOST_ROUNDS):
        chosen = pick(rows, points[active])
        weights[active] = _best_weights(chosen, _is_first(points[active]))
        factor, log_det[active] = Inverses.of(_information(chosen, weights[active]))
        whitened = (rows.reshape(len(rows), -1, width) @ factor).reshape(rows.shape)
        variances = np.einsum("snri,snri->sn", whitened, whitened)
        going = variances.max(axis=1) > width * (1 + GAP)
        if not going.any() or turn == MOST_ROUNDS - 1:
            break
        active = active[going]
        rows = rows[going]
        order = np.argsort(-weights[active], axis=1)[:, :kept]
        heavy = pick(points[active], order)
        new = _replacements(whitened[going], variances[going], heavy[:, :-1], pick(weights[active], order[:, :-1]))
        points[active] = np.column_stack([heavy, new, variances[going].argmax(axis=1)])
    return LocalDesigns(points, weights, log_det)


def _spanning_points(rows: Floats) -> Indices:
    """Choose, once for each parameter, the point that sees most of what the earlier ones do not."""
    count, _, responses, width = rows.shape
    rest = rows.reshape(count, -1, width)
    sites = []
    for _ in range(width):
        sites.append(np.einsum("sni,sni->sn", rest, rest).argmax(axis=1))
        axis = pick(rest, sites[-1][:, None])
        axis = axis / np.linalg.norm(axis, axis=2, keepdims=True)
        rest = rest - (rest @ axis.mT) * axis
    return np.column_stack(sites) // responses


def _replacements(whitened: Floats, variances: Floats, sources: Indices, weights: Floats) -> Indices:
    """Return the point to which moving the best share of each source's weight gains most, by Fedorov's formula."""
    count, points, responses, width = whitened.shape
    products = pick(whitened, sources).reshape(count, -1, width) @ whitened.reshape(count, -1, width).mT
    products = products.reshape(count, -1, responses, points, responses)
    own = pick(variances, sources)[:, :, None]
    slope = variances[:, None] - own
    bend = np.maximum(own * variances[:, None] - np.einsum("smanb,smanb->smn", products, products), GAP**2)
    moved = (slope / (2 * bend)).clip(0, weights[:, :, None])
    return (moved * (slope - moved * bend)).argmax(axis=2)


def _best_weights(rows: Floats, allowed: Mask) -> Floats:
    """Maximise ``log det M - parameters * sum(weights)``, whose optimum sums to 1, by primal-dual Newton steps."""
    count, size, _, width = rows.shape
    products = np.einsum("snri,snrj->snij", rows, rows) * allowed[:, :, None, None]
    weights = np.full((count, size), 1 / size)
    duals = np.full((count, size), float(width))
    for _ in range(MOST_STEPS):
        heed_cutoff()
        ratios = np.linalg.inv(np.einsum("sn,snij->sij", weights, products))[:, None] @ products
        excess = np.linalg.trace(ratios) - width
        slackness = np.vecdot(weights, duals)[:, None]
        if max(slackness.max(), np.abs(excess + duals).max()) < GAP / 10:
            break
        hessian = ratios.reshape(count, size, -1) @ ratios.mT.reshape(count, size, -1).mT
        barrier = np.maximum(CENTRING * slackness, GAP / 100) / size / weights
        system = hessian + np.eye(size) * (duals / weights)[:, None]
        change = np.linalg.solve(system, (excess + barrier)[:, :, None])[:, :, 0]
        dual_change = barrier - duals * (1 + change / weights)
        shrinking = -np.minimum(change / weights, dual_change / duals).min(axis=1, keepdims=True)
        length = TO_BOUNDARY / np.maximum(shrinking, TO_BOUNDARY)
        weights = weights + length * change
        duals = duals + length * dual_change
    weights = weights * allowed
    return weights / weights.sum(axis=1, keepdims=True)


def _information(rows: Floats, weights: Floats) -> Floats:
    return np.einsum("sn,snri,snrj->sij", weights, rows, rows)


def _is_first(points: Indices) -> Mask:
    """Say which entries of each row do not repeat an earlier one."""
    return ~np.tril(points[:, :, None] == points[:, None], -1).any(axis=2)
