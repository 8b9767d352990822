"""Pairs of members from which a search sets out."""

from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Indices, blocks
from .members import Members

GROUP = 192  # within groups of this many members, every pair is scored


class Starts(NamedTuple):
    """Pairs of members, of shape (pairs, 2, 1 + dimension), and the target of each."""

    pairs: Floats
    targets: Indices

    def take(self, rows: Indices | slice) -> "Starts":
        return Starts(self.pairs[rows], self.targets[rows])


def joined(*parts: Starts) -> Starts:
    return Starts(*map(np.concatenate, zip(*parts)))


def random_starts(members: Members, rng: np.random.Generator) -> Starts:
    """Pair up the sample, and draw half of the pairs close by bisection, which also finds a model's jumps."""
    pairs = np.stack(np.split(members.sample[: len(members.sample) // 2 * 2], 2), axis=1)
    targets = np.linspace(0, members.size, len(pairs), endpoint=False).astype(np.intp)
    halvings = rng.integers(-8, 10, len(pairs)) * (pairs[:, 0, 0] == pairs[:, 1, 0])
    for level in range(halvings.max()):
        rows = np.flatnonzero(halvings > level)
        trio = pairs[rows, 0], pairs[rows].mean(axis=1), pairs[rows, 1]
        first, middle, last = (members.values(part, targets[rows, None])[:, 0] for part in trio)
        pairs[rows, (np.abs(first - middle) > np.abs(last - middle)).astype(int)] = trio[1]
    return Starts(pairs, targets)


def distant_starts(members: Members, weights: Floats, targets: Indices, root: float) -> Starts:
    """Return hard pairs of the sample for each target. The ``weights`` are on the targets, and ``nu0 = root**2``."""
    found = []
    for group in np.array_split(members.sample, -(-len(members.sample) // GROUP))[:2]:
        values, pairs = members.values(group, targets), np.column_stack(np.triu_indices(len(group), 1))
        unit = np.ptp(values, axis=0).max() + root or 1.0
        values = ((values - values[0]) / unit).astype(np.float32)
        best, chosen = np.zeros(len(targets)), np.zeros((len(targets), 2), np.intp)
        for block in blocks(len(pairs), len(targets), 1 << 17):
            ratios = np.square(values[pairs[block, 0]] - values[pairs[block, 1]])
            ratios /= (ratios @ weights.astype(np.float32) + np.float32((root / unit) ** 2 + 1e-10))[:, None]
            better = np.flatnonzero(ratios.max(axis=0) > best)
            rows = ratios[:, better].argmax(axis=0)
            best[better], chosen[better] = ratios[rows, better], pairs[block][rows]
        found.append(Starts(group[chosen], targets))
    return joined(*found)


def close_starts(members: Members, weights: Floats, targets: Indices, root: float) -> Starts:
    """For each target, return the member whose linearised model predicts worst there, and a neighbour that shows it."""
    best, pairs = np.zeros(len(targets)), members.sample[np.zeros((len(targets), 2), np.intp)]
    for block in blocks(len(members.sample), len(targets) * members.dimension, 1 << 18):
        sample = members.sample[block]
        slopes = members.slopes(sample, targets)[1]
        unit = np.abs(slopes).max() + root or 1.0
        slopes /= unit
        information = slopes * weights @ slopes.mT + ((root / unit) ** 2 + 1e-12) * np.eye(members.dimension)
        directions = np.linalg.inv(information) @ slopes
        variances = (directions * slopes).sum(axis=1)
        better = np.flatnonzero(variances.max(axis=0) > best)
        rows = variances[:, better].argmax(axis=0)
        steps = directions[rows, :, better]
        steps *= np.clip(10 * root / unit, 0.003, 0.3) / np.abs(steps).max(axis=1, keepdims=True)
        places = sample[rows, 1:].clip(np.abs(steps), 1 - np.abs(steps))
        best[better], pairs[better] = variances[rows, better], sample[rows, None]
        pairs[better, :, 1:] = np.stack([places - steps, places + steps], axis=1).clip(0, 1)
    return Starts(pairs, targets)
