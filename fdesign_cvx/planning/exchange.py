"""The search among plans: walk on a problem that is cut down to size, and judge what it finds on the whole."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices, smallest
from ..solvers.search import Search
from .moves import Objective
from .rules import Rules
from .walks import BETTER, STEP_WORK, Walks

AGREEING = 20
MOST_STACKED = 32
MISLEADS = 1 - 1e-5
STEPS = 4000
ROUNDS = 30
WIDTH = 350  # a search works on up to three times this many points, beside those in use
SCREENED = 10_000
STACK_WORK = 2e6  # plans are stacked until a step costs this much


class Budget(NamedTuple):
    """What a search may still spend."""

    work: float
    steps: float
    agreeing: float  #: The search ends once this many walks have reached the best value.
    reserve: float  #: Seconds to leave on the clock.


@dataclass
class Exchange:
    """The best plan so far, and the means to improve it. ``relaxed`` found the ``weights``, and holds the clock."""

    objective: Objective
    rules: Rules
    relaxed: Search
    weights: Floats
    rng: np.random.Generator

    counts: Indices | None = None
    value: float = np.inf
    hardest: str = ""

    @property
    def closed(self) -> bool:
        return self.value <= self.relaxed.lower_bound * (1 + self.relaxed.tol)

    def offer(self, counts: Indices) -> float:
        """Keep a plan if it is allowed and better, and return its true loss."""
        value, hardest = self.objective.judge(counts)
        if self.counts is not None and not self.relaxed.functions.certified:  # a search may have flattered the best
            self.value, self.hardest = max((self.value, self.hardest), self.objective.recall(self.counts))
        if (self.counts is None or value < self.value) and self.rules.hold_for(counts):
            self.counts, self.value, self.hardest = counts, value, hardest
        return value

    def improve(self, start: Indices, effort: float = 1.0, reserve: float = 0.0) -> None:
        """Walk from ``start``, and then from kicks of the best plan.

        Stop when the effort is spent, many walks end at the best value, or only ``reserve`` seconds are left.
        """
        self.offer(start)
        budget = Budget(
            effort * self.objective.work,
            min(effort * STEPS, 10 * np.exp(min(self.rules.log_size(), 50))),
            AGREEING * min(effort, 10),
            reserve,
        )
        rounds, point = 0, start
        while point is not None and rounds < max(effort, 1) * ROUNDS and not self.closed and self._has_time(budget):
            columns, rounds = self._promising(point), rounds + 1
            walks = self._walks(columns)
            point = self._explore(walks, columns, point, budget)
            budget = budget._replace(work=budget.work - walks.work, steps=budget.steps - walks.steps)

    def _has_time(self, budget: Budget) -> bool:
        return self.relaxed.seconds_left > budget.reserve or self.value == np.inf

    def _walks(self, columns: Indices) -> Walks:
        return Walks(self.objective.moves(columns, self.rules.total), self.rules.on(columns), self.rng, self.value)

    def _explore(self, walks: Walks, columns: Indices, start: Indices, budget: Budget) -> Indices | None:
        """Search one cut-down problem. Return a plan for which it must be cut anew, or None if the search is over."""

        def go_on() -> bool:  # a walk may overdraw the budget, lest a large problem stop half way down
            return walks.work < max(budget.work, 0) + self.objective.work and self._has_time(budget)

        plans, bar, copies = start[None, columns], self.value, 0
        home = (start if self.counts is None else self.counts)[columns]
        while True:
            found, loss = walks.best_from(plans, go_on)
            counts = np.zeros_like(start)
            counts[columns] = found
            promising = loss < bar * BETTER or (self.counts is None and walks.rules.hold_for(found))
            if promising and (counts != start).any():
                misled = self.offer(counts) * MISLEADS > loss
                if misled or self.closed or len(columns) < np.count_nonzero(self.rules.caps):
                    return counts
                bar = loss
            home = found if loss * BETTER <= bar else home
            agreeing = np.count_nonzero(np.array(walks.ends) * BETTER < bar)
            if walks.work >= budget.work or walks.steps >= budget.steps or agreeing >= budget.agreeing or not go_on():
                return None
            copies = copies or int(np.clip(STACK_WORK / max(walks.work / walks.steps - STEP_WORK, 1), 1, MOST_STACKED))
            plans = walks.kicked(home, copies)

    def _promising(self, counts: Indices) -> Indices:
        """Choose the points to work on: those in use, the heavy ones, the best to move to, and some at random."""
        weights, open_points = self.weights, self.rules.caps.nonzero()[0]
        if len(open_points) <= 3 * WIDTH:
            return open_points
        used = np.flatnonzero(counts if self.counts is None else counts + self.counts)
        heavy = weights.nonzero()[0]
        kept = np.union1d(used, heavy[smallest(-weights[heavy], WIDTH)])
        columns = open_points
        if len(columns) > 2 * SCREENED:
            appeals = (self.objective.appeal(w)[columns] for w in (weights, counts / self.rules.total))
            columns = columns[np.concatenate([smallest(-appeal, SCREENED) for appeal in appeals])]
        columns = np.union1d(columns, used)
        walks, plans = self._walks(columns), counts[None, columns]
        options = walks.options(plans)
        scores = np.where(options.allowed, walks.moves.effects(plans, options, self.value).scores, np.inf)[0]
        best = [columns[smallest(row, 1 + WIDTH // len(scores))] for row in scores]
        return np.unique(np.concatenate([kept, *best, self.rng.choice(open_points, WIDTH // 2)]))
