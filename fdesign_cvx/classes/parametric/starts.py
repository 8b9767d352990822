"""Pairs of members from which a search sets out."""

from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Indices, blocks, round_robin, spaced, support_of
from ...clock import Clock
from .descent import CELLS
from .members import SURVEYED_COLUMNS, Members

HALVINGS = (-8, 10)  # a random pair is bisected a number of times from this range, if that is positive
SCANNED_TARGETS = 32  # at which every pair of the net is compared, beside those where its members stand out
SCAN_FLOOR = 1e-10  # a squared distance, in units of the spread, that single precision cannot tell from 0
MOST_JUMPS = 2048
JUMPS_PER_TARGET = 4
RIDGE_FLOOR = 1e-12
CLOSE_DISTANCES = (0.003, 0.3)  # of the members of a close pair from its centre, in places
CLOSE_PER_ROOT = 10  # between those, they differ by about this many times the root of nu0


class Starts(NamedTuple):
    """Pairs of members, of shape (pairs, 2, 1 + dimension), and the column of each one's target."""

    pairs: Floats
    targets: Indices

    def take(self, rows: Indices | slice) -> "Starts":
        return Starts(self.pairs[rows], self.targets[rows])


def joined(*parts: Starts) -> Starts:
    return Starts(*map(np.concatenate, zip(*parts)))


def differences(members: Members, pairs: Floats, columns: Indices) -> Floats:
    """Return each pair's difference at some columns, or at its own row of them."""
    return members.values(pairs[:, 0], columns) - members.values(pairs[:, 1], columns)


def aimed(members: Members, pairs: Floats, targets: Indices) -> Starts:
    """Give each pair the one of some targets where it differs most."""
    return Starts(pairs, targets[np.abs(differences(members, pairs, targets)).argmax(axis=1)])


class StartingPairs:
    """What every search of a class sets out from, whatever its weights.

    Attributes
    ----------
    random
        Pairs of the sample, half of them drawn close by bisection.
    """

    def __init__(self, members: Members, rng: np.random.Generator) -> None:
        self.members = members
        self.random = _random_starts(members, rng)
        self._targets = members.targets[spaced(len(members.targets), SURVEYED_COLUMNS)]
        self._at_targets = members.values(members.net, self._targets) / members.units[-1]
        self._squared_peaks = np.square(_peaks(self._at_targets))
        jumps = aimed(members, rng.permutation(members.jumps), self._targets)
        count = min(MOST_JUMPS, JUMPS_PER_TARGET * len(np.unique(jumps.targets)))
        self._jumps = jumps.take(round_robin(np.arange(len(jumps.targets)), jumps.targets, count))

    def from_net(self, weights: Floats, root: float, count: int) -> Starts:
        """Score every pair of the net, and return the hardest for each target first. ``nu0 = root**2``."""
        members = self.members
        support = support_of(weights)
        seen = members.values(members.net, support) * (np.sqrt(weights[support]) / members.units[0])
        seen -= seen.mean(axis=0)
        norms = np.vecdot(seen, seen) + ((root / members.units[0]) ** 2 + SCAN_FLOOR) / 2
        partners = np.empty(len(seen), np.intp)
        hardness = np.empty(len(seen))
        for block in blocks(len(seen), len(seen)):
            ratios = self._squared_peaks[block] / (norms[block, None] + norms - 2 * seen[block] @ seen.T)
            partners[block] = ratios.argmax(axis=1)
            hardness[block] = ratios.max(axis=1)
        where = np.abs(self._at_targets - self._at_targets[partners]).argmax(axis=1)
        ranked = np.argsort(-hardness)
        ranked = ranked[(partners[partners[ranked]] != ranked) | (ranked <= partners[ranked])]  # each pair once
        chosen = round_robin(ranked, where, count)
        return Starts(members.net[np.column_stack([chosen, partners[chosen]])], self._targets[where[chosen]])

    def across_jumps(self, weights: Floats, root: float, count: int) -> Starts:
        """Return the hardest pairs that lie on either side of a jump, the hardest for each target first."""
        pairs, targets = self._jumps
        support = support_of(weights)
        peaks = differences(self.members, pairs, targets[:, None])
        with np.errstate(all="ignore"):
            shapes = differences(self.members, pairs, support) / peaks
            payoffs = np.square(shapes) @ weights[support] + np.square(root / peaks[:, 0])
        return self._jumps.take(round_robin(np.argsort(payoffs), targets, count))


def _peaks(table: Floats) -> Floats:
    """Return about the largest difference between each two rows: at a few columns, and where either stands out."""
    table = (table - np.median(table, axis=0)).astype(np.float32)
    own = table[:, np.abs(table).argmax(axis=1)]
    peaks = np.abs(own - own.diagonal())
    peaks = np.maximum(peaks, peaks.T)
    columns = table.T[spaced(table.shape[1], SCANNED_TARGETS)]
    for block in blocks(len(table), len(table)):
        for column in columns:
            np.maximum(peaks[block], np.abs(column[block, None] - column), out=peaks[block])
    return peaks


def _random_starts(members: Members, rng: np.random.Generator) -> Starts:
    pairs = np.stack(np.split(members.sample[: len(members.sample) // 2 * 2], 2), axis=1)
    targets = members.targets[np.linspace(0, len(members.targets), len(pairs), endpoint=False).astype(np.intp)]
    halvings = rng.integers(*HALVINGS, len(pairs)) * (pairs[:, 0, 0] == pairs[:, 1, 0])
    for level in range(halvings.max()):
        rows = np.flatnonzero(halvings > level)
        trio = pairs[rows, 0], pairs[rows].mean(axis=1), pairs[rows, 1]
        first, middle, last = (members.values(part, targets[rows, None])[:, 0] for part in trio)
        pairs[rows, (np.abs(first - middle) > np.abs(last - middle)).astype(int)] = trio[1]
    return Starts(pairs, targets)


def close_starts(members: Members, weights: Floats, targets: Indices, root: float, clock: Clock) -> Starts:
    """For each target, return the member whose linearised model predicts worst there, and a neighbour that shows it."""
    support = support_of(weights)
    columns, positions = np.unique(np.r_[support, targets], return_inverse=True)
    root = root / members.units[0]
    best = np.zeros(len(targets))
    pairs = members.sample[np.zeros((len(targets), 2), np.intp)]
    for block in blocks(len(members.sample), len(columns) * members.dimension, CELLS):
        sample = members.sample[block]
        scales = members.scales(sample)
        slopes = members.slopes(sample, columns)[1] * scales[..., None] / members.units[columns]
        unit = np.abs(slopes).max() + root or 1.0
        seen, wanted = np.split(slopes[..., positions] / unit, [len(support)], axis=2)
        ridge = ((root / unit) ** 2 + RIDGE_FLOOR) * np.eye(members.dimension)
        directions = np.linalg.inv(seen * weights[support] @ seen.mT + ridge) @ wanted
        variances = (directions * wanted).sum(axis=1)
        better = np.flatnonzero(variances.max(axis=0) > best)
        rows = variances[:, better].argmax(axis=0)
        best[better] = variances[rows, better]

        steps = directions[rows, :, better]
        steps *= np.clip(CLOSE_PER_ROOT * root / unit, *CLOSE_DISTANCES) / np.abs(steps).max(axis=1, keepdims=True)
        steps *= scales[rows]
        places = sample[rows, 1:].clip(np.abs(steps), 1 - np.abs(steps))
        pairs[better] = sample[rows, None]
        pairs[better, :, 1:] = np.stack([places - steps, places + steps], axis=1).clip(0, 1)
        if clock.expired:
            break
    return Starts(pairs, targets)
