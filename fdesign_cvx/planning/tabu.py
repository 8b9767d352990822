"""Local search on a stack of plans: tabu walks, and the random kicks that restart them."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

import numpy as np

from ..arrays import Floats, Indices, Mask, pick
from ..criteria.swaps import Options
from .limits import CountLimits
from .moves import Moves, supports

BETTER = 1 - 1e-7
MOST_SOURCES = 48  # of a larger support, each step looks at a random part
TENURE = 40  # a point that was given up gets no run for up to this many steps
SHORT_TENURE = 3  # the same, for a point that only lost some of its runs
DARING = 0.3  # the share of steps that may break a constraint, for later steps to mend
STRAY = 0.2, 10  # the least and the most weight that a fresh start adds, evenly, to the optimal weights
STEP_WORK = 1e5  # what a step costs, however small the problem


@dataclass
class TabuSearch:
    """A problem on some of the points, and what has been spent on it."""

    moves: Moves
    limits: CountLimits
    rng: np.random.Generator
    record: float  #: The least loss so far.
    work: float = 0.0
    steps: int = 0

    def options(self, plans: Indices) -> Options:
        """Offer to move a run from each point; under `max_points`, also a larger part of its runs, or all."""
        spare = plans - self.limits.existing
        sources = supports(spare)
        if sources.shape[1] > MOST_SOURCES:
            sources = sources[:, self.rng.choice(sources.shape[1], MOST_SOURCES, replace=False)]
        amounts = np.ones_like(sources)
        if self.limits.max_points is not None:
            part = 2 ** self.rng.integers(max(1, int(spare.max()).bit_length() - 1))
            amounts = np.hstack([amounts * part, np.maximum(pick(spare, sources), 1)])
            sources = np.hstack([sources, sources])
        return self.limits.options(plans, sources, amounts)

    def kicked(self, counts: Indices, copies: int, weights: Floats | None = None) -> Indices:
        """Return copies of a plan, each after some random moves; given weights, fresh starts that lean on them."""
        plans = np.tile(counts, (copies, 1))
        most = 2 * min(int(np.count_nonzero(counts)), MOST_SOURCES) + 2
        kicks = 2 * (most / 2) ** self.rng.random(copies) if weights is None else np.full(copies, most)
        even = np.geomspace(*STRAY, copies)[:, None, None] / len(counts)
        chances = even if weights is None else even + weights
        for kick in range(int(kicks.max())):
            spare = plans - self.limits.existing
            sources = (self.rng.random(spare.shape) * (spare > 0)).argmax(axis=1)[:, None]
            amounts = np.ones_like(sources) if self.limits.max_points is None else pick(spare, sources)
            options = self.limits.options(plans, sources, amounts)
            options.allowed[kicks < kick + 1] = False
            _make_best(plans, options, self.rng.standard_exponential(options.allowed.shape) / chances)
            self.work += STEP_WORK + 25 * plans.size
        return plans

    def best_from(self, plans: Indices, patience: int, go_on: Callable[[], bool]) -> tuple[Indices, float]:
        """From each plan, keep making the best move that undoes no recent one, even if it is for the worse.

        A walk ends after ``patience`` steps without a gain.
        Return the best plan on the way that meets the constraints, and its loss; if none does, the last plan.
        """
        plans, best, least = plans.copy(), None, np.inf
        closed, idle = np.zeros_like(plans), np.zeros(len(plans))
        records = np.full((len(plans), 2), np.inf)  # each walk's least overstep and least loss
        tenure = min(TENURE, plans.shape[1] / 4)
        for step in count(1):
            options = self.options(plans)
            _prefer(options.allowed, closed < step)
            oversteps = self._heed_constraints(plans, options) if len(self.limits.bound) else np.zeros(len(plans))
            losses, scores, work = self.moves.effects(plans, options, self.record)
            self.work, self.steps = self.work + work + STEP_WORK, self.steps + len(plans)
            losses[oversteps > 0] = np.inf
            leader = np.lexsort((oversteps, losses))[0]
            if not oversteps[leader] and losses[leader] <= least:
                best, least = plans[leader].copy(), float(losses[leader])
                self.record = min(self.record, least)
            marks = np.column_stack([oversteps, losses])
            idle, records = np.where((marks < records * BETTER).any(axis=1), 0, idle + 1), np.minimum(records, marks)

            rows, sources = _make_best(plans, options, scores)
            tenures = np.where(plans[rows, sources] > 0, SHORT_TENURE, tenure)
            closed[rows, sources] = step + 1 + self.rng.random(len(rows)) * tenures
            going = rows[idle[rows] <= patience]
            if not len(going) or not go_on():
                break
            plans, closed, idle, records = plans[going], closed[going], idle[going], records[going]
        return plans[0] if best is None else best, least

    def _heed_constraints(self, plans: Indices, options: Options) -> Floats:
        """Allow only moves that keep the constraints, or go far to mend them. Return each plan's overstep.

        A budget or an equation may leave no single move that helps, so now and then a plan may overstep.
        """
        excess = np.where(options.allowed, self.limits.excess(plans, options), np.inf).reshape(len(plans), -1)
        overstep, least = np.maximum(-self.limits.slack(plans), 0).sum(axis=1), excess.min(axis=1)
        leeway = np.where(least > 0, np.maximum(least, (least + overstep) / 2), 0)
        samples = excess[:, self.rng.integers(excess.shape[1], size=8)]
        dared = np.where(samples > 0, samples, np.inf).min(axis=1)
        daring = (overstep == 0) & (dared < np.inf) & (self.rng.random(len(plans)) < DARING)
        options.allowed[(excess > np.where(daring, dared, leeway)[:, None]).reshape(options.allowed.shape)] = False
        self.work += excess.size * (10 + 6 * len(self.limits.bound))
        return overstep


def _prefer(allowed: Mask, sinks: Mask) -> None:
    """Narrow each plan's moves to those into some points, if it has any such."""
    some = (allowed.any(axis=1) & sinks).any(axis=1, keepdims=True)
    allowed &= (sinks | ~some)[:, None]


def _make_best(plans: Indices, options: Options, scores: Floats) -> tuple[Indices, Indices]:
    """Make each plan's allowed move of least score. Return the plans that had one, and its source."""
    np.copyto(scores, np.inf, where=~options.allowed)
    choices, sinks = np.divmod(scores.reshape(len(plans), -1).argmin(axis=1), plans.shape[1])
    rows = options.allowed[np.arange(len(plans)), choices, sinks].nonzero()[0]
    sources, amounts, sinks = options.sources[rows, choices[rows]], options.amounts[rows, choices[rows]], sinks[rows]
    plans[rows, sources] -= amounts
    plans[rows, sinks] += amounts
    return rows, sources
