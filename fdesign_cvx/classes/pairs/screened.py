"""The scan of a large table: tiles of pairs, screened by cheap bounds, on threads or on a Dask cluster."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ...arrays import Floats, Indices, Nu0, blocks, smallest, support_of
from ...backends.threads import cores, serial_blas
from ..base import FunctionClass
from ..differences import HUGE, Differences, offsets_of
from ..oracle import Oracle
from . import tiles
from .encoding import TILE, Codes, extreme_rows
from .kernels import ScanThreshold, coverages, mixture, peaks
from .plain import Pairs, measure_pairs, pointwise_of

if TYPE_CHECKING:
    from ...backends.cluster import Cluster

SPREAD = 1.5  # where variety is wanted, no strip supplies more than this times its even share
SLACK = 1 - 1e-9  # the kernel and NumPy round a pair's V differently
JOBS = 16  # for each worker of a cluster, where every job costs a round trip
GUESS_SAVING = 40  # a guess must look at this many times fewer rows than a scan


class CompiledPairs(Pairs):
    """Pairs whose sums over the points need no temporary arrays."""

    def payoffs(self, weights: Floats) -> Floats:
        support = support_of(weights)
        return coverages(self._source, self.witnesses, self.peaks, support, weights[support]) + self.offsets

    def mixed_squares(self, multipliers: Floats) -> Floats:
        totals = mixture(self._source, self.witnesses, self.peaks, multipliers.copy())
        return np.minimum(totals, HUGE)


class ScreenedOracle(Oracle):
    """Finds the hardest pairs in memory that is linear in the table, and looks closely at very few."""

    lists_cheaply = True

    def __init__(self, functions: FunctionClass, values: Floats, targets: Floats, nu0: Nu0, client: Any) -> None:
        super().__init__(functions, nu0)
        self.values, self.targets = values, targets
        with serial_blas():
            self.order, self.groups = tiles.arrange(values, targets)
        self.table = tiles.encode(values, targets, self.order, self.groups, np.ones(targets.shape[1]))
        self.tiles = range(len(self.table.tile_outlines))[::-1]  # short strips first, to raise the bar cheaply
        self.position = np.zeros(len(values), np.intp)
        self.position[self.order] = np.arange(len(self.order))
        self.cluster, self.worth_asking = None, len(self.order) // 3
        if client is not None:
            from ...backends.cluster import Cluster

            self.cluster = Cluster(client, self.table)

    def hardest(self, weights: Floats, count: int = 1, floor: float = 0.0, *, varied: bool = False) -> Differences:
        pairs, others = self._scan(self.table, weights, self.tiles, floor * SLACK, count, varied, self.cluster)
        return replace(self._pairs(pairs), others=others)

    def guess(self, weights: Floats, near: Differences | None, count: int, floor: float = 0.0) -> Differences | None:
        """Scan a few rows against all: hard pairs tend to share rows."""
        strips: Any = self.tiles
        if near is None:
            rows = np.arange(0, len(self.order), 1 + len(self.order) // (4 * TILE))
        else:
            rows = np.unique(self.position[near.witnesses])
        if GUESS_SAVING * max(len(rows), 2 * TILE) < len(self.order):
            strips = [rows[block] for block in blocks(len(rows), 1, min(TILE, 1 + len(rows) // 2))]
        elif near is not None:
            return None
        return self._pairs(np.unique(self._scan(self.table, weights, strips, floor, count, True)[0], axis=0))

    def pointwise(self, weights: Floats) -> Floats:
        """Divide each target by the root of its largest V so far; a pair that would raise one then has V above 1."""
        extremes = extreme_rows(self.targets)
        values = pointwise_of(self._pairs(np.unique(extremes, axis=0)), self.targets, weights)
        while (open_targets := (values > 0) & (values < np.inf)).any():
            least, scale = values[open_targets].min(), np.zeros(len(values))
            scale[open_targets] = np.sqrt(least / values[open_targets])
            table = tiles.encode(self.values, self.targets, self.order, self.groups, scale)
            pairs, others = self._scan(table, weights, self.tiles, least / SLACK, 20_000, True)
            raised = np.maximum(values, pointwise_of(self._pairs(pairs), self.targets, weights))
            if others * SLACK**3 <= least or (raised == values).all():
                return raised
            values = raised
        return values

    def _pairs(self, pairs: Indices) -> Differences:
        if callable(self.nu0):
            return measure_pairs(self.values, self.targets, pairs, self.nu0)
        sizes, where = peaks(self.targets, pairs)
        return CompiledPairs(sizes, where, offsets_of(None, sizes, self.nu0), pairs, self.values).visible()

    def _scan(
        self,
        table: Codes,
        weights: Floats,
        strips: Sequence[Any],
        floor: float,
        count: int,
        varied: bool,
        cluster: "Cluster | None" = None,
    ) -> tuple[Indices, float]:
        """Return hard pairs, the hardest among them, and a bound on the V of the rest."""
        support = support_of(weights)
        question = support, weights[support], self.nu0
        pool = ThreadPoolExecutor(workers := cluster.threads() if cluster else cores())
        if cluster:
            submit: Any = partial(cluster.submit, tiles.measure_and_scan, *question)
        else:
            submit = partial(pool.submit, partial(tiles.scan, table, tiles.measure(table, *question), self.nu0))
        room = min(count, max(32, int(SPREAD * count / len(strips)))) if varied else count
        scores, pairs, threshold = (
            np.empty(0),
            np.empty((0, 2), np.intp),
            ScanThreshold(float(floor), float(floor), room),
        )
        size = -(-len(strips) // (JOBS * workers)) if cluster else 1
        waiting, running, others = deque(strips[k : k + size] for k in range(0, len(strips), size)), deque[Any](), floor
        with serial_blas(), pool:
            while waiting or running:
                # Few jobs are queued at a time, so that each starts from a recent bar and Ctrl-C is prompt.
                while waiting and len(running) < 2 * workers:
                    running.append(submit(waiting.popleft(), threshold))
                for new_scores, new_pairs in running.popleft().result():  # in order, so that timing changes nothing
                    if len(new_scores) >= room and not callable(self.nu0):
                        others = max(others, new_scores.min())
                    if len(new_scores):
                        scores, pairs = np.concatenate([scores, new_scores]), np.concatenate([pairs, new_pairs])
                        threshold = threshold._replace(best=max(threshold.best, float(new_scores.max() * SLACK)))
                if len(scores) >= count * (1.25 if running else 1):
                    kept = smallest(-scores, count)
                    scores, pairs = scores[kept], pairs[kept]
                    floor = max(floor, scores[-1] * SLACK)
                    threshold = threshold._replace(floor=float(floor))
        return pairs[smallest(-scores, count)], max(others, floor) / SLACK**2
