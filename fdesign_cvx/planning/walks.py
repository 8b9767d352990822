"""Local search on a stack of plans: tabu walks, and the random kicks that restart them."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Floats, Indices, Mask
from .moves import Moves, Options, pick, supports
from .rules import Rules

BETTER = 1 - 1e-7
MOST_SOURCES = 48  # of a larger support, each step looks at a random part
PATIENCE = 30  # steps without a gain that end a walk
HOLD = 1
TENURE = 15
SHORT = 15
DARING = 0.3  # the share of steps that may break a constraint, for later steps to mend
STEP_WORK = 1e5  # what a step costs however small the problem


@dataclass
class Walks:
    """A problem on some of the points, and the work that has been spent on it."""

    moves: Moves
    rules: Rules
    rng: np.random.Generator
    record: float  #: The least loss so far.
    work: float = 0.0
    steps: int = 0
    ends: list[float] = field(default_factory=list)  #: The least loss of each finished walk.

    def options(self, plans: Indices) -> Options:
        """Offer to move a run from each point; under `max_points`, also a larger part of its runs, or all."""
        spare = plans - self.rules.existing
        sources = supports(spare)
        if sources.shape[1] > MOST_SOURCES:
            sources = sources[:, self.rng.choice(sources.shape[1], MOST_SOURCES, replace=False)]
        amounts = np.ones_like(sources)
        if self.rules.max_points is not None:
            part = 2 ** self.rng.integers(max(1, int(spare.max()).bit_length() - 1))
            amounts = np.hstack([amounts * part, np.maximum(pick(spare, sources), 1)])
            sources = np.hstack([sources, sources])
        return self.rules.options(plans, sources, amounts)

    def kicked(self, counts: Indices, copies: int) -> Indices:
        """Return copies of a plan, each after some random moves: from two, to enough for a fresh start."""
        plans = np.tile(counts, (copies, 1))
        most = 2 * min(np.count_nonzero(counts), MOST_SOURCES) + 2
        kicks = 2 * (most / 2) ** self.rng.random(copies) ** SKEW
        for kick in range(int(kicks.max())):
            spare = plans - self.rules.existing
            sources = (self.rng.random(spare.shape) * (spare > 0)).argmax(axis=1)[:, None]
            amounts = np.ones_like(sources) if self.rules.max_points is None else pick(spare, sources)
            options = self.rules.options(plans, sources, amounts)
            options.allowed[kicks < kick + 1] = False
            _make_best(plans, options, self.rng.random(options.allowed.shape))
            self.work += STEP_WORK + 25 * plans.size
        return plans

    def best_from(self, plans: Indices, go_on: Callable[[], bool]) -> tuple[Indices, float]:
        """From each plan, keep making the best move that undoes no recent one, even if it is for the worse.

        Return the best plan on the way that meets the constraints, and its loss; if none does, the last plan.
        """
        plans, best, least = plans.copy(), None, np.inf
        records, idle = np.full(len(plans), np.inf), np.zeros(len(plans))
        closed, held = np.zeros((2, *plans.shape), np.int32)
        shortfalls, step = records.copy(), 0
        while True:
            step += 1
            options = self.options(plans)
            _prefer(options.allowed, (closed < step)[:, None] & (pick(held, options.sources) < step)[:, :, None])
            holds = self.rules.hold_for(plans)
            if len(self.rules.bound):
                shortfall = self._heed_constraints(plans, options)
                idle[shortfall < shortfalls * BETTER] = 0
                shortfalls = np.minimum(shortfalls, shortfall)
            losses, scores, work = self.moves.effects(plans, options, self.record)
            self.work, self.steps = self.work + work + STEP_WORK, self.steps + len(plans)
            losses = np.where(holds, losses, np.inf)
            if losses.min() < least or (least == np.inf and holds.any()):
                leader = np.lexsort((~holds, losses))[0]
                best, least = plans[leader].copy(), float(losses[leader])
                self.record = min(self.record, least)
            idle, records = np.where(losses < records * BETTER, 0, idle + 1), np.minimum(records, losses)
            rows, sources, sinks = _make_best(plans, options, scores)
            closed[rows, sources] = step + self.rng.integers(1, np.where(plans[rows, sources] > 0, SHORT, TENURE) + 1)
            held[rows, sinks] = step + self.rng.integers(HOLD, size=len(rows))
            going = rows[idle[rows] <= PATIENCE]
            if len(going) < len(plans):
                self.ends += np.delete(records, going).tolist()
            if not len(going) or not go_on():
                return plans[0] if best is None else best, least
            if len(going) < len(plans):
                plans, records, shortfalls, idle, closed, held = (
                    array[going] for array in (plans, records, shortfalls, idle, closed, held)
                )

    def _heed_constraints(self, plans: Indices, options: Options) -> Floats:
        """Allow only moves that keep the constraints, or go far to mend them. Return each plan's overstep.

        A budget or an equation may leave no single move that helps, so now and then a plan may overstep.
        """
        excess = np.where(options.allowed, self.rules.excess(plans, options), np.inf).reshape(len(plans), -1)
        shortfall, least = np.maximum(-self.rules.slack(plans), 0).sum(axis=1), excess.min(axis=1)
        leeway = np.where(least > 0, np.maximum(least, (least + shortfall) / 2), 0)
        samples = excess[:, self.rng.integers(excess.shape[1], size=8)]
        dared = np.where(samples > 0, samples, np.inf).min(axis=1)
        daring = (shortfall == 0) & (dared < np.inf) & (self.rng.random(len(plans)) < DARING)
        options.allowed[(excess > np.where(daring, dared, leeway)[:, None]).reshape(options.allowed.shape)] = False
        self.work += excess.size * (10 + 6 * len(self.rules.bound))
        return shortfall


SKEW = 1.0


def _prefer(allowed: Mask, wanted: Mask) -> None:
    """Narrow each plan's moves to the wanted ones, if it has any."""
    wanted &= allowed
    some = wanted.any(axis=(1, 2))
    allowed[some] = wanted[some]


def _make_best(plans: Indices, options: Options, scores: Floats) -> tuple[Indices, Indices, Indices]:
    """Make each plan's allowed move of least score. Return the plans that had one, its source and its sink."""
    np.copyto(scores, np.inf, where=~options.allowed)
    choices, sinks = np.divmod(scores.reshape(len(plans), -1).argmin(axis=1), plans.shape[1])
    rows = options.allowed[np.arange(len(plans)), choices, sinks].nonzero()[0]
    sources, amounts, sinks = options.sources[rows, choices[rows]], options.amounts[rows, choices[rows]], sinks[rows]
    plans[rows, sources] -= amounts
    plans[rows, sinks] += amounts
    return rows, sources, sinks
