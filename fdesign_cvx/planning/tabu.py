"""Local search on a stack of plans: tabu walks, and the random kicks that restart them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from ..arrays import Floats, Indices, Mask, pick
from ..criteria.swaps import Options
from .limits import CountLimits
from .moves import Moves, supports

BETTER = 1 - 1e-7  # a smaller gain may be a rounding error
MOST_SOURCES = 48  # of a larger support, each step looks at a random part
TENURE = 40  # a point that was given up gets no run for up to this many steps
SHORT_TENURE = 3  # the same, for a point that only lost some of its runs
TABU_SHARE = 1 / 4  # on few points the tenure is only this share of their number, so that most stay open
INFEASIBLE_MOVE_RATE = 0.3  # the share of steps that may break a constraint, for later steps to mend
OVERSTEP_SAMPLES = 8  # such a step may break it as far as the mildest of this many random moves does
RESTART_UNIFORM_MASS = 0.2, 10  # the least and the most weight that a fresh start adds, evenly, to the optimal weights

# Work is roughly in nanoseconds.
STEP_WORK = 1e5  # for a step, however small the problem
KICK_WORK = 25  # for each point of each plan that is kicked
EXCESS_WORK = 10, 6  # for each move, and for each move and constraint


@dataclass
class TabuSearch:
    """A problem on some of the points, and what has been spent on it."""

    moves: Moves
    limits: CountLimits
    rng: np.random.Generator
    record: float  #: The least loss so far.
    most_ties: int = 0  #: How many plans with that loss to keep in `ties`.
    ties: dict[bytes, Indices] = field(default_factory=dict)
    work: float = 0.0
    steps: int = 0

    def options(self, plans: Indices) -> Options:
        """Offer to move a run from each point; where the support is limited, also a larger part of its runs, or all."""
        spare = plans - self.limits.required
        sources = supports(spare)
        if sources.shape[1] > MOST_SOURCES:
            sources = sources[:, self.rng.choice(sources.shape[1], MOST_SOURCES, replace=False)]
        ones = np.ones_like(sources)
        amounts = [ones]
        if self.limits.limits_support:
            part = 2 ** self.rng.integers(max(1, int(spare.max()).bit_length() - 1))
            amounts = [part * ones, np.maximum(pick(spare, sources), 1)]
        if self.limits.min_per_point > 1:
            amounts.append(self.limits.min_per_point * ones)  # just enough to open a point
        return self.limits.options(plans, np.tile(sources, len(amounts)), np.hstack(amounts))

    def kicked(self, counts: Indices, copies: int, weights: Floats | None = None) -> Indices:
        """Return copies of a plan, each after some random moves; given weights, fresh starts that lean on them."""
        plans = np.tile(counts, (copies, 1))
        most = 2 * min(int(np.count_nonzero(counts)), MOST_SOURCES) + 2  # enough to move nearly every point
        chances = np.geomspace(*RESTART_UNIFORM_MASS, copies)[:, None, None] / len(counts)
        if weights is None:
            kicks = 2 * (most / 2) ** self.rng.random(copies)  # log-uniform, from 2 to the most
        else:
            kicks = np.full(copies, most)
            chances = chances + weights
        for kick in range(int(kicks.max())):
            spare = plans - self.limits.required
            sources = (self.rng.random(spare.shape) * (spare > 0)).argmax(axis=1)[:, None]
            amounts = pick(spare, sources) if self.limits.limits_support else np.ones_like(sources)
            options = self.limits.options(plans, sources, amounts)
            options.allowed[kicks < kick + 1] = False
            # The least of these exponential variables falls on a point in proportion to its chance.
            _make_best(plans, options, self.rng.standard_exponential(options.allowed.shape) / chances)
            self.work += STEP_WORK + KICK_WORK * plans.size
        return plans

    def best_from(self, plans: Indices, patience: int, go_on: Callable[[], bool]) -> tuple[Indices, float]:
        """From each plan, keep making the best move that undoes no recent one, even if it is for the worse.

        A walk ends after ``patience`` steps without a gain.
        Return the best plan on the way that meets the constraints, and its loss; if none does, the last plan.
        """
        plans = plans.copy()
        best = None
        least = np.inf
        tabu_until = np.zeros_like(plans)
        idle_steps = np.zeros(len(plans))
        records = np.full((len(plans), 2), np.inf)  # each walk's least overstep and least loss
        tenure = min(TENURE, TABU_SHARE * plans.shape[1])
        for step in count(1):
            options = self.options(plans)
            _prefer(options.allowed, tabu_until < step)
            oversteps = self._heed_constraints(plans, options)
            losses, scores, work = self.moves.effects(plans, options, self.record)
            self.work += work + STEP_WORK
            self.steps += len(plans)

            losses[oversteps > 0] = np.inf
            leader = np.lexsort((oversteps, losses))[0]
            if not oversteps[leader] and losses[leader] <= least:
                best = plans[leader].copy()
                least = float(losses[leader])
                self._note_record(plans, losses, least)
            marks = np.column_stack([oversteps, losses])
            idle_steps = np.where((marks < records * BETTER).any(axis=1), 0, idle_steps + 1)
            records = np.minimum(records, marks)

            moved, sources = _make_best(plans, options, scores)
            tenures = np.where(plans[moved, sources] > 0, SHORT_TENURE, tenure)
            tabu_until[moved, sources] = step + 1 + self.rng.random(len(moved)) * tenures
            going = moved[idle_steps[moved] <= patience]
            if not len(going) or not go_on():
                break
            plans = plans[going]
            tabu_until = tabu_until[going]
            idle_steps = idle_steps[going]
            records = records[going]
        return plans[0] if best is None else best, least

    def _note_record(self, plans: Indices, losses: Floats, least: float) -> None:
        if least < self.record * BETTER:
            self.ties.clear()
        self.record = min(self.record, least)
        if len(self.ties) < self.most_ties and self.record < np.inf:
            tied = plans[losses * BETTER <= self.record][: self.most_ties - len(self.ties)]
            self.ties.update((plan.tobytes(), plan) for plan in tied)

    def _heed_constraints(self, plans: Indices, options: Options) -> Floats:
        """Allow only moves that keep the constraints, or go far to mend them. Return each plan's overstep.

        A budget or an equation may leave no single move that helps, so now and then a plan may overstep.
        """
        if not len(self.limits.bound):
            return np.zeros(len(plans))
        overstep = np.maximum(-self.limits.slack(plans), 0).sum(axis=1)
        excess = np.where(options.allowed, self.limits.excess(plans, options), np.inf).reshape(len(plans), -1)
        least = excess.min(axis=1)
        # If no move mends a plan, it must go half as far as the best one does.
        leeway = np.where(least > 0, np.maximum(least, (least + overstep) / 2), 0)

        samples = excess[:, self.rng.integers(excess.shape[1], size=OVERSTEP_SAMPLES)]
        mildest = np.where(samples > 0, samples, np.inf).min(axis=1)
        may_break = (overstep == 0) & (mildest < np.inf) & (self.rng.random(len(plans)) < INFEASIBLE_MOVE_RATE)
        leeway = np.where(may_break, mildest, leeway)

        options.allowed[(excess > leeway[:, None]).reshape(options.allowed.shape)] = False
        self.work += excess.size * (EXCESS_WORK[0] + EXCESS_WORK[1] * len(self.limits.bound))
        return overstep


def _prefer(allowed: Mask, sinks: Mask) -> None:
    """Narrow each plan's moves to those into some points, if it has any such."""
    has_some = (allowed.any(axis=1) & sinks).any(axis=1, keepdims=True)
    allowed &= (sinks | ~has_some)[:, None]


def _make_best(plans: Indices, options: Options, scores: Floats) -> tuple[Indices, Indices]:
    """Make each plan's allowed move of least score. Return the plans that had one, and its source."""
    np.copyto(scores, np.inf, where=~options.allowed)
    choices, sinks = np.divmod(scores.reshape(len(plans), -1).argmin(axis=1), plans.shape[1])
    moved = options.allowed[np.arange(len(plans)), choices, sinks].nonzero()[0]
    sources = options.sources[moved, choices[moved]]
    amounts = options.amounts[moved, choices[moved]]
    plans[moved, sources] -= amounts
    plans[moved, sinks[moved]] += amounts
    return moved, sources
