"""The search among plans: walk on a problem that is cut down to size, and judge what is found on the whole."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices, smallest, union
from ..solvers.bounds import BestBounds
from ..solvers.incumbent import Incumbent
from .limits import CountLimits
from .moves import PlanLoss
from .tabu import BETTER, STEP_WORK, TabuSearch

STEPS = 5000  # the most by default; a large problem runs out of work sooner
SMOOTH_STEPS = 55  # a smooth loss needs only this many times the logarithm of the number of plans
PATIENCE = 30, 100  # the fewest and the most steps without a gain that end a walk
SHORT_PATIENCE = 2  # the same, for a descent from a fresh start
ROUNDS = 30  # how often the problem may be cut anew, by default
WIDTH = 350  # a cut-down problem has up to three times this many points, beside those in use
SCREENED = 10_000  # of very many points, how many are tried as the end of a move
STACK_WORK, MOST_STACKED = 2e6, 32  # plans are stacked until a step costs this much
MISLEADING = 1 + 1e-5  # a true loss this much above the estimate shows that a hard difference or target was missing


class Budget(NamedTuple):
    """What a search may still spend."""

    work: float
    steps: float
    reserve: float  #: Seconds to leave on the clock.


@dataclass
class PlanSearch(Incumbent):
    """The best plan so far, and the means to improve it. ``relaxed`` found the ``weights``, and holds the clock."""

    plan_loss: PlanLoss
    limits: CountLimits
    relaxed: BestBounds
    weights: Floats
    rng: np.random.Generator

    @property
    def counts(self) -> Indices | None:
        return self.choice

    @property
    def closed(self) -> bool:
        return self.relaxed.proves(self.value)

    def offer(self, counts: Indices) -> float:
        """Keep a plan if it is allowed and better, and return its true loss."""
        value, hardest = self.plan_loss.evaluate(counts)
        if self.counts is not None and not self.relaxed.functions.certified:
            self.revise(*self.plan_loss.recall(self.counts))
        if (self.counts is None or value < self.value) and self.limits.hold_for(counts):
            self.keep(counts, value, hardest)
        return value

    def improve(self, start: Indices, effort: float = 1.0, reserve: float = 0.0) -> None:
        """Walk from ``start``, then from kicks of the best plan, until the effort or all but ``reserve`` s is spent."""
        if self.offer(start) == 0:  # there is nothing to tell apart
            return
        budget = Budget(effort * self.plan_loss.work, effort * self._steps, reserve)
        for _ in range(int(max(effort, 1) * ROUNDS)):
            if self.closed or not self._has_time(budget):
                return
            columns = self._promising(start)
            tabu = self._tabu_search(columns)
            if (reached := self._explore(tabu, columns, start, budget)) is None:
                return
            start, budget = reached, Budget(budget.work - tabu.work, budget.steps - tabu.steps, reserve)

    @property
    def _steps(self) -> float:
        """How many steps the problem deserves."""
        log_size = self.limits.log_size()
        return min(STEPS, 10 * np.exp(min(log_size, 20)), SMOOTH_STEPS * log_size if self.plan_loss.smooth else np.inf)

    def _has_time(self, budget: Budget) -> bool:
        return self.relaxed.clock.left > budget.reserve or self.value == np.inf

    def _tabu_search(self, columns: Indices) -> TabuSearch:
        return TabuSearch(
            self.plan_loss.moves(columns, self.limits.total), self.limits.on(columns), self.rng, self.value
        )

    def _explore(self, tabu: TabuSearch, columns: Indices, start: Indices, budget: Budget) -> Indices | None:
        """Search one cut-down problem. Return a plan from which to start a new round, or None if the search is over."""

        def go_on() -> bool:  # the first walk may overdraw the budget, lest a large problem stop half way down
            limit = budget.work if copies else max(budget.work, self.plan_loss.work / 4)
            return tabu.work < limit and self._has_time(budget)

        plans, bar, copies = start[None, columns], self.value, 0
        home = (start if self.counts is None else self.counts)[columns]
        small = self.plan_loss.smooth and self._steps < STEPS * 0.6
        long_patience = int(np.clip(3 * np.count_nonzero(home - tabu.limits.existing), *PATIENCE))
        patience = SHORT_PATIENCE if small else long_patience
        while True:
            found, loss = tabu.best_from(plans, patience, go_on)
            counts = np.zeros_like(start)
            counts[columns] = found
            promising = loss < bar * BETTER or (self.counts is None and tabu.limits.hold_for(found))
            if promising and (counts != start).any():
                misled = self.offer(counts) > loss * MISLEADING
                if misled or self.closed or not go_on() or len(columns) < np.count_nonzero(self.limits.caps):
                    return counts
                bar = loss
            home = found if loss * BETTER <= bar else home
            if tabu.work >= budget.work or tabu.steps >= budget.steps or not go_on():
                return None
            copies = copies or int(np.clip(STACK_WORK / max(tabu.work / tabu.steps - STEP_WORK, 1), 1, MOST_STACKED))
            # Long walks miss an optimum with a narrow basin. Where steps are cheap, many fresh descents find it.
            afresh = copies == MOST_STACKED and (small or tabu.steps > budget.steps / 3)
            patience = SHORT_PATIENCE if afresh else long_patience
            plans = tabu.kicked(home, 3 * copies, self.weights[columns]) if afresh else tabu.kicked(home, copies)

    def _promising(self, counts: Indices) -> Indices:
        """Choose the points to work on: those in use, the heavy ones, the best to move to, and some at random."""
        open_points = self.limits.caps.nonzero()[0]
        if len(open_points) <= 3 * WIDTH:
            return open_points
        used = np.flatnonzero(counts if self.counts is None else counts + self.counts)
        heavy = np.setdiff1d(self.weights.nonzero()[0], used, assume_unique=True)
        heavy = heavy[smallest(-self.weights[heavy], WIDTH)]
        columns: Indices = open_points
        if len(open_points) > 2 * SCREENED:
            columns = union(used, self._near_optimum, self._appealing(counts / self.limits.total))
        tabu, plans = self._tabu_search(columns), counts[None, columns]
        options = tabu.options(plans)
        scores = np.where(options.allowed, tabu.moves.effects(plans, options, self.value).scores, np.inf)[0]
        best = [columns[smallest(row, 1 + WIDTH // len(scores))] for row in scores]
        return union(used, heavy, *best, self.rng.choice(open_points, WIDTH // 2))

    @cached_property
    def _near_optimum(self) -> Indices:
        return self._appealing(self.weights)

    def _appealing(self, weights: Floats) -> Indices:
        return np.argpartition(self.plan_loss.appeal(weights) * (self.limits.caps > 0), -SCREENED)[-SCREENED:]
