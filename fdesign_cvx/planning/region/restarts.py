"""Annealing again and again, and keeping the few best plans."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from ...arrays import Floats, Indices
from .annealing import Annealer

FIRST_SWEEPS = 8  # the first cooling is short, so that there is soon a good plan
GROWTH = 4  # of the next ones
SWEEPS_PER_CELL = 1.5  # up to this many for each of `Annealer.cells`; beyond that, a fresh start gains more
FEWEST_LONG_SWEEPS = 60
REHEATED = 0.5  # the share of coolings that start from the best plan so far
TIED_RESTARTS = 8  # after a plan that no weights beat, in case another such has less aliasing
LAST_TRIES = 20
PROBED_PLANS = 8
TIE = 1e-9  # losses that differ less are equal


def annealed_plans(annealer: Annealer, starts: Iterable[Indices] = ()) -> Iterator[Indices]:
    """Yield ever more plans, the ``starts`` first, until the annealer's budget is spent. There is at least one."""
    budget = annealer.budget
    best = None
    for start in starts:
        yield start
        if budget.left > 0:
            yield (start := annealer.descend(start))
        best = start if best is None else min(best, start, key=annealer.loss)
    if best is not None and is_unbeatable(annealer, best):
        return
    longest = max(FEWEST_LONG_SWEEPS, SWEEPS_PER_CELL * annealer.cells)
    sweeps = FIRST_SWEEPS
    ties = 0
    while ties < TIED_RESTARTS:
        affordable = int(budget.left / annealer.sweep_seconds)
        if affordable < (1 + GROWTH) * sweeps and sweeps < longest:  # too little would be left for a longer one
            sweeps = max(affordable, FIRST_SWEEPS)
        start = best if best is not None and annealer.rng.random() < REHEATED else annealer.random_plan()
        found = None
        for chosen in annealer.cool(start, sweeps):
            found = chosen if found is None or annealer.loss(chosen) <= annealer.loss(found) else found
            yield chosen
        if found is not None and not budget.clock.expired:
            yield (found := annealer.descend(found))
            best = found if best is None else min(best, found, key=annealer.loss)
            ties += ties > 0 or (best is found and is_unbeatable(annealer, best))
        if budget.left <= 0:
            yield from _until_regular(annealer, found if best is None else best)
            return
        sweeps = int(min(GROWTH * sweeps, longest))


def _until_regular(annealer: Annealer, chosen: Indices | None) -> Iterator[Indices]:
    """Descend from fresh starts, whatever the time, while there is no plan with a finite loss."""
    for _ in range(LAST_TRIES):
        if chosen is not None and not annealer.objective.is_singular(annealer.menu.rows(chosen)):
            return
        yield (chosen := annealer.descend(annealer.descend(annealer.random_plan())))


def is_unbeatable(annealer: Annealer, chosen: Indices, *probes: Floats) -> bool:
    """Say whether a plan seems to meet the equivalence theorem: no other run would tell more than its own do."""
    objective = annealer.objective
    if not objective.is_smooth or objective.layout.is_blocked:
        return False
    rows = annealer.menu.rows(chosen)
    others = np.vstack([rows, *probes, *(annealer.menu.rows(annealer.random_plan()) for _ in range(PROBED_PLANS))])
    gains = objective.gains(rows)(others)
    return bool(gains.max() <= gains[: len(rows)].min() * (1 + TIE**0.75))


class Finalists:
    """The best few plans that differ in their loss. Of two that do not, the one with less aliasing stays."""

    def __init__(self, count: int, aliasing: Callable[[np.ndarray], float], tie: float = TIE) -> None:
        self.count = count
        self.aliasing = aliasing
        self.tie = tie
        self.entries: list[tuple[float, np.ndarray]] = []

    @property
    def plans(self) -> list[np.ndarray]:
        """The best first."""
        return [plan for _, plan in self.entries]

    def rescore(self, loss: Callable[[np.ndarray], float]) -> None:
        """Rank the plans anew, after the loss has learnt of more targets."""
        self.entries = sorted(((loss(plan), plan) for plan in self.plans), key=lambda entry: entry[0])

    def would_keep(self, loss: float) -> bool:
        return len(self.entries) < self.count or loss < self.entries[-1][0] + TIE

    def offer(self, loss: float, plan: np.ndarray) -> None:
        for place, (other_loss, other) in enumerate(self.entries):
            if abs(loss - other_loss) < self.tie:
                if not place and (plan != other).any() and self.aliasing(plan) < self.aliasing(other) * (1 - TIE):
                    self.entries[place] = loss, plan
                return
        self.entries = sorted([*self.entries, (loss, plan)], key=lambda entry: entry[0])[: self.count]
