"""Checking a design on a table."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from ..classes.finite import FiniteClass
from ..errors import InputError
from ..results import Certificate, Limits
from .case import Case, Recomputed, recompute
from .feasible import Convert, best_score, floats, fractions
from .pruning import Pruning

CELLS = 1 << 16
SHARPNESS = 300  # the square of its exponential must not overflow
MOST_EXACT_CELLS = 20_000_000
CLOSE = 1e-7  # far above the relative error of a pair's V, which is a ratio of sums of non-negative terms

# Work is counted in cells: a pair at one target, as the tiles treat it, which takes about 0.13 ns.
PAIR_CELLS = 100  # what a pair costs beside its targets
TEST_CELLS = 30  # what it costs to prune one row at one target
SCORE_CELLS = 40  # and to score a pair at one
MOST_TILED_CELLS = 1e13  # some twenty minutes
MOST_TESTS = 1000  # for each row and target; curves with few parameters take about 100
FEWEST_PRUNED = 20_000  # with fewer rows, tiles are quicker
GROUP_CELLS = 2_000_000  # rows times the targets that are pruned together, since neighbours keep the same rows
GROUP = 4, 32  # the fewest and the most of those targets
HEAD_START = 2  # groups whose work may be spent in advance, since some targets are harder than others


@recompute.register
def _finite(functions: FiniteClass, case: Case) -> Recomputed:
    table = Table(functions.values, functions.targets, functions.paired, case)
    value = table.value()  # first, since it may refuse
    if case.certificate is None:
        return Recomputed(fractions([0])[0] if case.exact else 0.0, value)
    lower = table.bound(case.certificate, case.limits, case.exact)
    return Recomputed(lower if case.exact else float(lower), value)


def from_rows(
    case: Case, rows: tuple[np.ndarray, np.ndarray] | None, value: float, rounding: float = 0.0
) -> Recomputed:
    """Finish a check from the certificate's differences, rebuilt at the points and at the targets, if they could be.

    ``value`` is what is known of V without them.
    """
    if rows is None or case.certificate is None:
        return Recomputed(0.0, value, rounding)
    table = Table(*rows, False, case)
    numbered = replace(case.certificate, witnesses=np.arange(len(table.values))[:, None])
    return Recomputed(float(table.bound(numbered, case.limits, False)), max(value, table.value()), rounding)


class Table:
    """A finite class's data. ``paired`` is False if the rows are the differences themselves."""

    def __init__(self, values: np.ndarray, targets: np.ndarray, paired: bool, case: Case) -> None:
        self.values = values
        self.targets = targets
        self.paired = paired
        self.case = case
        self.nu0 = case.nu0
        self._sites = np.arange(case.precision.size).reshape(case.precision.shape)

    def value(self) -> Any:
        """Return V of the weights. In fractions, only the pairs that are close to the hardest are recomputed."""
        weights, exact = self.case.effective_weights, self.case.exact
        used = np.flatnonzero(self.case.weights)
        support = self._sites[used].ravel()
        worst = 0.0
        close = []

        def level() -> float:
            return min(worst, 1e290) * (1 - CLOSE) - 1e-290

        for pairs in self._candidates(weights, level):
            ratios = self._ratios(pairs, support, weights[support], floats)
            worst = max(worst, ratios.max(initial=0))
            if worst == np.inf and not exact:
                break
            if exact:
                near = ratios >= level()
                close.append((pairs[near], ratios[near]))
                if sum(len(kept) for kept, _ in close) * len(support) > MOST_EXACT_CELLS:
                    raise InputError("Too many pairs tie for an exact check of this table; check it in floating point.")
        if not exact:
            return float(worst)
        shares = fractions(self.case.weights[used])
        shares = (shares[:, None] / shares.sum() * self.case.exact_precision[used]).ravel()
        finalists = (pairs[ratios >= level()] for pairs, ratios in close)
        exact_ratios = (self._ratios(pairs, support, shares, fractions) for pairs in finalists)
        return max((ratio for ratios in exact_ratios for ratio in ratios), default=fractions([0])[0])

    def bound(self, certificate: Certificate, limits: Limits | None, exact: bool) -> Any:
        """Return the lower bound on the optimum that a certificate proves for this table."""
        convert = fractions if exact else floats
        pairs = certificate.witnesses
        if not self._are_rows(pairs):
            return convert([0])[0]
        used = (self._peaks(pairs, floats) > 0) & (certificate.multipliers > 0)
        pairs = pairs[used]
        shares = certificate.multipliers[used]
        scores = self._scores(pairs, shares, slice(None), floats)
        if exact:
            # Fractions are dear, so only the highest scores get them. Rounding the others up keeps the bound valid.
            highest = np.argsort(-scores)[: 200 + 2 * len(pairs) + np.count_nonzero(scores > 1e300)]
            roundings = len(pairs) + 10 + (0 if self.case.deviations is None else self.case.deviations.size)
            scores = fractions(np.minimum(scores, 1e300) * (1 + roundings * 5e-16) + 1e-300)
            scores[highest] = self._scores(pairs, shares, highest, fractions)
        best = best_score(scores, limits, certificate.prices, convert)
        return convert(shares).sum() / best if best > 0 else convert([0])[0]

    def _are_rows(self, pairs: np.ndarray) -> bool:
        fits = pairs.dtype.kind in "iu" and pairs.shape[1] == 1 + self.paired
        return bool(fits and pairs.min() >= 0 and pairs.max() < len(self.values))

    def _scores(self, pairs: np.ndarray, shares: np.ndarray, columns: Any, convert: Convert) -> np.ndarray:
        """Return what a mixture of pairs pays at some of the points."""
        sites = self._sites[columns]
        precision = (self.case.precision if convert is floats else self.case.exact_precision)[columns]
        scores = convert(np.zeros(len(sites)))
        for pair, peak, share in zip(pairs[:, None], self._peaks(pairs, convert), convert(shares)):
            with np.errstate(over="ignore"):
                squares = (_difference(self.values, pair, sites.ravel(), convert)[0] / peak) ** 2
                observed = (squares.reshape(sites.shape) * precision).sum(axis=1)
                scores = scores + share * (observed + self._base(pair, convert)[0] / peak / peak)
        return scores

    def _candidates(self, weights: np.ndarray, level: Callable[[], float]) -> Iterator[np.ndarray]:
        """Yield, in blocks, all the pairs except some whose V is certainly below ``level()``."""
        count, width = self.targets.shape
        if not self.paired:
            yield from self._blocks(np.arange(count)[:, None])
            return
        tiled_cells = count**2 / 2 * (width + PAIR_CELLS)
        if count >= FEWEST_PRUNED and (yield from self._pruned(weights, level, tiled_cells)):
            return
        if tiled_cells > MOST_TILED_CELLS:
            most = int((2 * MOST_TILED_CELLS / (width + PAIR_CELLS)) ** 0.5)
            raise InputError(
                f"The pairs of these {count:,} functions cannot be ruled out in bulk, and on {width:,} targets verify "
                f"compares those of at most {most:,}. Use evaluate, which recomputes V by the solver's own scan."
            )
        yield from self._tiled(weights, level)

    def _blocks(self, pairs: np.ndarray) -> Iterator[np.ndarray]:
        step = max(1, CELLS // max(self.values.shape[1], self.targets.shape[1]))
        return (pairs[start : start + step] for start in range(0, len(pairs), step))

    def _placer(self, weights: np.ndarray, unit: float) -> Callable[[slice], np.ndarray]:
        """Return a map from rows to points whose squared distances are at most ``weights @ h**2``, h in this unit."""
        support = np.flatnonzero(weights)
        centre = self.values[:: 1 + len(self.values) // 100, support].mean(axis=0, dtype=float)
        roots = weights[support] ** 0.5

        def place(rows: slice) -> np.ndarray:
            with np.errstate(over="ignore"):
                return np.clip((self.values[rows][:, support] - centre) / unit, -1e100, 1e100) * roots

        return place

    def _least_nu0(self, unit: float) -> float:
        return 0.0 if callable(self.nu0) else min(self.nu0 / unit / unit, 1e300)

    def _pruned(
        self, weights: np.ndarray, level: Callable[[], float], tiled_cells: float
    ) -> Generator[np.ndarray, None, bool]:
        """Yield what `Pruning` leaves. Return False, part of the way, if it proves no quicker than tiles."""
        certificate = self.case.certificate
        if certificate is not None and self._are_rows(certificate.witnesses):
            yield from self._blocks(certificate.witnesses)  # these raise the level to about V
        count, width = self.targets.shape
        low = self.targets.min(axis=0).astype(float)
        unit = max(float((self.targets.max(axis=0) - low).max()), 1e-300)
        place = self._placer(weights, unit)
        pruning = Pruning(place(slice(None)), self._least_nu0(unit), level)
        size = int(np.clip(GROUP_CELLS // count, *GROUP))
        allowed = min(tiled_cells / width, MOST_TESTS * TEST_CELLS * count)
        scored = 0
        for first in range(0, width, size):
            group = slice(first, first + size)
            for pairs in pruning.suspects(((self.targets[:, group] - low[group]) / unit).T):
                yield from self._blocks(pairs)
                scored += len(pairs)
                if TEST_CELLS * pruning.tests + SCORE_CELLS * width * scored > allowed * (first + HEAD_START * size):
                    return False
        return True

    def _tiled(self, weights: np.ndarray, level: Callable[[], float]) -> Iterator[np.ndarray]:
        """Bound every pair's V by two matrix products, in units of 1 / SHARPNESS of half the widest range."""
        count = len(self.values)
        low = self.targets.min(axis=0).astype(float)
        high = self.targets.max(axis=0)
        unit = max(float((high - low).max()) / 2 / SHARPNESS, 1e-300)
        base = self._least_nu0(unit)
        place = self._placer(weights, unit)

        def view(rows: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            places = place(rows)
            norms = np.vecdot(places, places) * (1 - (places.shape[1] + 20) * 1e-15) - 1e-290
            return places, norms, np.exp(((self.targets[rows] - low) - (high - low) / 2) / unit)

        size = int(np.clip(2_000_000 // self.targets.shape[1], 64, 512))
        for first, second in combinations_with_replacement(range(0, count, size), 2):
            if first == second:
                places, norms, powers = view(slice(first, first + size))
            other_places, other_norms, other_powers = view(slice(second, second + size))
            distances = np.maximum(norms[:, None] + other_norms - 2 * places @ other_places.T, 0) + base
            # The largest |h| is at most the logarithm of the sum of exp(h) and exp(-h).
            peaks = np.log(powers @ (1 / other_powers).T + (1 / powers) @ other_powers.T) + 1e-9
            with np.errstate(over="ignore", divide="ignore"):
                bounds = peaks**2 / distances
            if first == second:
                bounds[np.tril_indices(len(bounds))] = -1
            pairs = np.argwhere(bounds >= level())
            pairs = pairs[np.argsort(-bounds[*pairs.T])]
            for block in self._blocks(pairs):
                if bounds[*block[0]] < level():
                    break
                yield block + np.array([first, second])

    def _ratios(self, pairs: np.ndarray, support: np.ndarray, shares: np.ndarray, convert: Convert) -> np.ndarray:
        peaks = self._peaks(pairs, convert)
        ratios = convert(np.zeros(len(pairs)))
        seen = peaks > 0
        pairs, peaks = pairs[seen], peaks[seen]
        with np.errstate(all="ignore"):
            shapes = _difference(self.values, pairs, support, convert) / peaks[:, None]
            coverage = shapes**2 @ shares + self._base(pairs, convert) / peaks / peaks
            ratios[seen] = np.where(coverage > 0, 1 / np.where(coverage > 0, coverage, 1), np.inf)
        return ratios

    def _peaks(self, pairs: np.ndarray, convert: Convert) -> np.ndarray:
        sizes = np.abs(_difference(self.targets, pairs, slice(None), floats))
        if convert is floats:
            return sizes.max(axis=1)
        # Rounding keeps order, so the exact peak is among the targets whose rounded difference is largest.
        tops = (np.flatnonzero(row == row.max()) for row in sizes)
        peaks = [np.abs(_difference(self.targets, pair[None], top, convert)).max() for pair, top in zip(pairs, tops)]
        return np.array(peaks, dtype=object)

    def _base(self, pairs: np.ndarray, convert: Convert) -> np.ndarray:
        if not callable(self.nu0):
            return convert(np.full(len(pairs), self.nu0))
        h = _difference(self.values, pairs, slice(None), floats)
        return convert(np.minimum(self.nu0(h), self.nu0(-h)) if len(h) else [])


def _difference(table: np.ndarray, pairs: np.ndarray, columns: Any, convert: Convert) -> np.ndarray:
    first, *second = (table[rows][:, columns] for rows in pairs.T)
    return convert(first) - convert(second[0]) if second else convert(first)
