"""The search among plans: walk on a problem that is cut down to size, and evaluate what is found on the whole."""

from collections.abc import Callable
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

#: Ranks plans of equal loss by their total counts; the lowest wins.
TieBreak = Callable[[Indices], float]

MOST_STEPS = 5000  # by default; a large problem runs out of work sooner
STEPS_PER_PLAN = 10  # a tiny problem needs only this many times the number of its plans
STEPS_PER_LOG_SIZE = 55  # and a smooth loss only this many times the logarithm of that number
FEW_STEPS = 3000  # a smooth problem that deserves no more is best served by short descents alone
LONG_PATIENCE = 30, 100  # the fewest and the most steps without a gain that end a walk
PATIENCE_PER_POINT = 3  # between those, for each point with new runs
SHORT_PATIENCE = 2  # the same, for a descent from a fresh start
FRESH_PER_WALK = 3  # descents are so much shorter than walks that more of them are stacked
WALKING_SHARE = 1 / 3  # of the steps, before fresh descents take over
FIRST_WALK_SHARE = 1 / 4  # of the default work, which a first walk may always spend, lest it stop half way down
MENDING_STEPS = 200  # that a search may always take towards its first plan within the constraints
ROUNDS = 30  # how often the problem may be cut anew, by default
WIDTH = 350  # a cut-down problem has up to three times this many points, beside those in use
STACK_WORK = 2e6  # plans are stacked until a step costs this much, which hides NumPy's overhead
MOST_STACKED = 32
MISLEADING = 1 + 1e-5  # a true loss this much above the estimate shows that a hard difference or target was missing
TIED = 1 + 1e-9  # losses within this factor differ only by rounding errors
MOST_TIES = 24  # plans with the best loss that a search shows to the tie-break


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
    tie_break: TieBreak | None = None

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
        if self.limits.hold_for(counts) and self._is_better(counts, value):
            self.keep(counts, value, hardest)
        return value

    def _is_better(self, counts: Indices, value: float) -> bool:
        if self.counts is None or value * TIED < self.value:
            return True
        if self.tie_break is None or not value <= self.value * TIED < np.inf:
            return False
        return self.tie_break(counts) < self.tie_break(self.counts)

    def improve(self, start: Indices, effort: float = 1.0, reserve: float = 0.0) -> None:
        """Walk from ``start``, then from kicks of the best plan, until the effort or all but ``reserve`` s is spent."""
        if self.offer(start) == 0:  # there is nothing to tell apart
            return
        budget = Budget(effort * self.plan_loss.work, effort * self._steps, reserve)
        for _ in range(int(max(effort, 1) * ROUNDS)):
            if self.closed or not self._has_time(reserve):
                return
            columns = self._promising(start)
            if not self._has_time(reserve):
                return
            tabu = self._tabu_search(columns)
            if not self._has_time(reserve):
                return
            reached = self._explore(tabu, columns, start, budget)
            if reached is None:
                self._offer_ties(tabu, columns)
                return
            start = reached
            budget = Budget(budget.work - tabu.work, budget.steps - tabu.steps, reserve)

    def break_ties(self) -> None:
        """Look for other plans with the best loss, where that was reached with little or no search."""
        if self.tie_break is None or self.counts is None or not 0 < self.value < np.inf or not self._has_time(0):
            return
        columns = self._promising(self.counts)
        tabu = self._tabu_search(columns)
        plans = tabu.kicked(self.counts[columns], MOST_TIES if len(columns) <= WIDTH else 1)
        tabu.best_from(plans, SHORT_PATIENCE, lambda: tabu.work < self._least_work and self._has_time(0))
        self._offer_ties(tabu, columns)

    def _offer_ties(self, tabu: TabuSearch, columns: Indices) -> None:
        for found in tabu.ties.values():
            if self._has_time(0):
                self.offer(self._on_all_points(found, columns))

    @property
    def _least_work(self) -> float:
        return FIRST_WALK_SHARE * self.plan_loss.work

    @property
    def _steps(self) -> float:
        """How many steps the problem deserves."""
        log_size = self.limits.log_size()
        steps = min(MOST_STEPS, STEPS_PER_PLAN * np.exp(min(log_size, np.log(MOST_STEPS))))
        return min(steps, STEPS_PER_LOG_SIZE * log_size) if self.plan_loss.smooth else steps

    def _has_time(self, reserve: float) -> bool:
        return self.relaxed.clock.left > reserve or self.value == np.inf

    def _tabu_search(self, columns: Indices) -> TabuSearch:
        moves = self.plan_loss.moves(columns, self.limits.total)
        return TabuSearch(moves, self.limits.on(columns), self.rng, self.value, MOST_TIES if self.tie_break else 0)

    def _on_all_points(self, found: Indices, columns: Indices) -> Indices:
        counts = np.zeros(len(self.weights), np.int64)
        counts[columns] = found
        return counts

    def _explore(self, tabu: TabuSearch, columns: Indices, start: Indices, budget: Budget) -> Indices | None:
        """Search one cut-down problem. Return a plan from which to start a new round, or None if the search is over."""
        work_limit = max(budget.work, self._least_work)

        def go_on() -> bool:
            return tabu.work < work_limit and self._has_time(budget.reserve)

        def walk_on() -> bool:
            """Under many constraints a step is so dear that the work would run out before they are met."""
            is_mending = self.counts is None and tabu.record == np.inf and tabu.steps < MENDING_STEPS
            return go_on() or (is_mending and not self.relaxed.clock.expired)

        is_cut_down = len(columns) < np.count_nonzero(self.limits.caps)
        is_easy = self.plan_loss.smooth and self._steps < FEW_STEPS
        home = (start if self.counts is None else self.counts)[columns]  # the plan that is kicked
        long_patience = int(np.clip(PATIENCE_PER_POINT * np.count_nonzero(home - tabu.limits.existing), *LONG_PATIENCE))
        patience = SHORT_PATIENCE if is_easy else long_patience
        plans = start[None, columns]
        record = self.value
        copies = 0
        while True:
            found, loss = tabu.best_from(plans, patience, walk_on)
            counts = self._on_all_points(found, columns)
            is_first = self.counts is None and tabu.limits.hold_for(found)
            if (loss < record * BETTER or is_first) and (counts != start).any():
                misled = self.offer(counts) > loss * MISLEADING
                if misled or is_cut_down or self.closed or not go_on():
                    return counts
                record = loss
            if loss * BETTER <= record:
                home = found
            work_limit = budget.work
            if tabu.steps >= budget.steps or not go_on():
                return None
            copies = copies or _stack_size(tabu)
            # Long walks miss an optimum with a narrow basin. Where steps are cheap, many fresh descents find it.
            if copies == MOST_STACKED and (is_easy or tabu.steps > WALKING_SHARE * budget.steps):
                plans = tabu.kicked(home, FRESH_PER_WALK * copies, self.weights[columns])
                patience = SHORT_PATIENCE
            else:
                plans = tabu.kicked(home, copies)
                patience = long_patience

    def _promising(self, counts: Indices) -> Indices:
        """Choose the points to work on: those in use, the heavy ones, the best to move to, and some at random."""
        open_points = self.limits.caps.nonzero()[0]
        if len(open_points) <= 3 * WIDTH:
            return open_points
        used = np.flatnonzero(counts if self.counts is None else counts + self.counts)
        heavy = np.setdiff1d(self.weights.nonzero()[0], used, assume_unique=True)
        heavy = heavy[smallest(-self.weights[heavy], WIDTH)]
        columns: Indices = open_points
        if len(open_points) > 2 * self.plan_loss.screened:
            columns = union(used, self._near_optimum, self._appealing(counts / self.limits.total))
        tabu = self._tabu_search(columns)
        if not self._has_time(0):
            return used
        plans = counts[None, columns]
        options = tabu.options(plans)
        scores = np.where(options.allowed, tabu.moves.effects(plans, options, self.value).scores, np.inf)[0]
        best = [columns[smallest(row, 1 + WIDTH // len(scores))] for row in scores]
        return union(used, heavy, *best, self.rng.choice(open_points, WIDTH // 2))

    @cached_property
    def _near_optimum(self) -> Indices:
        return self._appealing(self.weights)

    def _appealing(self, weights: Floats) -> Indices:
        count = self.plan_loss.screened
        return np.argpartition(self.plan_loss.appeal(weights) * (self.limits.caps > 0), -count)[-count:]


def _stack_size(tabu: TabuSearch) -> int:
    """Return how many walks to make side by side, from what a step has cost so far."""
    plan_work = max(tabu.work / tabu.steps - STEP_WORK, 1)
    return int(np.clip(STACK_WORK / plan_work, 1, MOST_STACKED))
