"""The search among plans: short tabu walks, from the rounded optimum, from near the best plan, and from afar."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Indices, smallest
from ..solvers.search import Search
from .moves import Moves, Objective, Options
from .rules import Rules

BETTER = 1 - 1e-9
MOST_SOURCES = 48
PATIENCE = 20
TENURE = 6
HOLD = 3
FRESH = 0.3
KICK = 6
AGREE = 8


@dataclass
class Exchange:
    """The best plan so far, and the means to improve it. ``relaxed`` holds the optimal weights and the clock."""

    objective: Objective
    rules: Rules
    relaxed: Search
    rng: np.random.Generator

    counts: Indices | None = None
    value: float = np.inf
    hardest: str = ""
    work: float = 0.0

    @property
    def closed(self) -> bool:
        return self.value <= self.relaxed.lower_bound * (1 + self.relaxed.tol)

    def offer(self, counts: Indices) -> float:
        """Keep a plan if it is allowed and better, and return its true loss."""
        value, hardest = self.objective.judge(counts)
        self.work += self.objective.work
        if (self.counts is None or value < self.value) and self.rules.hold_for(counts):
            self.counts, self.value, self.hardest = counts, value, hardest
        return value

    def improve(self, start: Indices, work: float) -> None:
        """Search until the work is done, or many walks have ended at the best value."""
        limit, agreed, problem = self.work + work, 0, None
        self.offer(start)
        while self.work < limit and agreed < AGREE and not self.closed and self.relaxed.seconds_left > 0:
            if problem is None:
                columns = self._promising(start)
                problem = self.objective.moves(columns, start), self.rules.on(columns)
                counts, afar = start[columns], False
            counts, loss = self._walk(*problem, counts, limit)
            start = np.zeros_like(start)
            start[columns] = counts
            if loss < self.value * BETTER or (self.counts is None and problem[1].hold_for(counts)):
                agreed = 0
                if self.offer(start) * BETTER > loss or len(columns) < len(start):
                    problem = None  # there are new differences, or other points, to heed
                    continue
            agreed += afar and loss * BETTER <= self.value < np.inf
            afar = self.counts is None or self.rng.random() < FRESH
            counts = self._drawn(problem[1], columns) if afar else self._kicked(problem[1], self.counts[columns])

    def _promising(self, counts: Indices) -> Indices:
        """Choose the points to work on: those in use, the heavy ones, the best to move to, and some at random."""
        size, width = len(counts), self.objective.width
        used = np.flatnonzero(counts if self.counts is None else counts + self.counts)
        if size <= 2 * width:
            return np.arange(size)
        heavy = np.flatnonzero(self.relaxed.weights)
        chosen = [used, heavy[smallest(-self.relaxed.weights[heavy], width)]]
        chosen.append(self.rng.choice(size, width // 2, replace=False))
        return np.unique(np.concatenate(chosen))

    def _drawn(self, rules: Rules, columns: Indices) -> Indices:
        """Round the optimal weights after a random change."""
        weights = self.relaxed.weights[columns]
        return rules.rounded((weights + 0.1 / len(weights)) * self.rng.exponential(size=len(weights)))

    def _kicked(self, rules: Rules, counts: Indices) -> Indices:
        """Make a few moves at random."""
        counts = counts.copy()
        for _ in range(self.rng.integers(2, KICK)):
            sources, amounts, allowed = self._options(rules, counts)
            if len(moves := np.flatnonzero(allowed)):
                row, sink = divmod(self.rng.choice(moves), len(counts))
                counts[sources[row]] -= amounts[row]
                counts[sink] += amounts[row]
        return counts

    def _options(self, rules: Rules, counts: Indices) -> Options:
        """Offer to move one run from each point; and more, where there are many or the point must be given up."""
        spare = counts - rules.existing
        sources = spare.nonzero()[0]
        if len(sources) > MOST_SOURCES:
            sources = self.rng.choice(sources, MOST_SOURCES, replace=False)
        amounts, spare = np.ones(len(sources), np.int64), spare[sources]
        if rules.max_points is not None:
            stride = 2 ** self.rng.integers(1, max(2, int(spare.max()).bit_length()))
            sources, amounts = (
                np.r_[sources, sources[spare > stride], sources[spare > 1]],
                np.r_[amounts, amounts[spare > stride] * stride, spare[spare > 1]],
            )
        return Options(sources, amounts, rules.openings(counts, sources, amounts))

    def _walk(self, moves: Moves, rules: Rules, counts: Indices, limit: float) -> tuple[Indices, float]:
        """Make the best move that undoes no recent one, even for the worse. Return the best allowed plan on the way."""
        best, least, counts = counts, np.inf, counts.copy()
        closed_until, held_until = np.zeros((2, len(counts)), np.int64)
        step = last_gain = 0
        while step - last_gain <= PATIENCE and self.work < limit and self.relaxed.seconds_left > 0:
            step += 1
            sources, amounts, allowed = self._options(rules, counts)
            fresh = allowed & (closed_until < step)
            fresh[held_until[sources] >= step] = False
            allowed = fresh if fresh.any() else allowed
            holds = rules.hold_for(counts)
            if len(rules.bound) and allowed.any():
                excess = rules.excess(counts, sources, amounts)
                allowed &= excess <= self._leeway(excess[allowed], holds)
            loss, scores, work = moves.effects(counts, Options(sources, amounts, allowed))
            self.work += work
            if holds and (loss < least * BETTER or not last_gain):
                best, least, last_gain = counts.copy(), loss, step
            row, sink = divmod(np.where(allowed, scores, np.inf).argmin(), len(counts))
            if not allowed[row, sink]:
                break
            counts[sources[row]] -= amounts[row]
            counts[sink] += amounts[row]
            closed_until[sources[row]] = step + 1 + int(self.rng.random() * TENURE)
            held_until[sink] = step + int(self.rng.random() * HOLD)
        return best, least

    def _leeway(self, excess: Floats, holds: bool) -> float:
        if holds and self.rng.random() < 0.3:
            return self.rng.choice(excess)
        return excess.min()
