"""The order of the work on a region: classical plans, annealing, the gradient, neighbours, and neat numbers."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import cycle

import numpy as np

from ...arrays import Floats, Indices, blocks
from ...clock import Clock
from ...errors import InputError
from .annealing import Annealer
from .budget import LONG_EFFORT, Budget
from .classical import balanced_blocks, classical_plans
from .factoring import factored_menu
from .gradient import Gradient
from .menu import Menu
from .neighbours import local_menu, local_seconds
from .objective import Objective
from .restarts import Finalists, annealed_plans, is_unbeatable
from .space import Space

SECONDS = 3.0  # of work, by default, for a smooth loss
MAXIMUM_SECONDS = 6.0  # for any other, which has many more local optima
FEWEST_SWEEPS = 40  # unless they take longer than MOST_SECONDS
MOST_SECONDS = 8.0
SWEEPS_PER_CELL = 50  # for each run and factor, or level of one; a small problem needs no more
#: Shares of what is left: for annealing under a guide; for annealing that later stages add much or little to; ...
GUIDE_SHARE, SMALL_SHARE, LARGE_SHARE = 0.1, 0.6, 0.85
#: ... for annealing under a maximum, for the gradient if neighbours follow, and for its rough descents.
DISCRETE_SHARE, GRADIENT_SHARE, ROUGH_SHARE = 0.6, 0.7, 0.6
FINALISTS = 4
#: Of the norms that stand for a maximum. Waves take turns: a low power leaves fewer optima, but may lose the best.
ROUGH_POWERS = (12, 50), (3, 50)
FINE_POWERS = 50, 300, 2000
ROUGH_STEPS, FINE_STEPS = 40, 150
SMOOTH_STARTS, MAXIMUM_STARTS = 1.5, 4  # of the gradient, for each variable
ROUGH_TIE = 1e-4  # rough descents whose losses are this close have found one optimum
WAVES = 4  # the fewest in which those starts descend
TARGET_ROUNDS = 6  # in which a plan's hardest targets join the pool
TARGET_SECONDS = 0.02  # roughly what the search for them costs, for each factor
MANY_TERMS = 200  # from here on, it grows with their square
SHRINKAGE = 2.5  # of the neighbourhood, when a round gains nothing
LEAST_RADIUS = 1e-5
MOST_ROUNDS = 150
LOCAL_SWEEPS, LOCAL_SECONDS = 200, 0.1  # the most in one annealing among the nearest steps
GAIN = 1e-7
PROBES = 200
NEW_PEAK = 2e-4  # a target that raises the loss by less is not worth another descent
#: Runs that are this close in coded units become repeats, which measure the noise, at up to this share of the loss.
TWIN_DISTANCES, TWIN_LOSS = (0.05, 0.01), 1e-5
MOST_TWINNED = 300  # runs; all their pairs are compared
#: For so many digits of a range, the share of the loss that they may cost. Few can set a factor to more than four.
NEAT_LOSSES = {2: 2e-5, 3: 2e-5, 4: 5e-4, 5: 2e-3, 6: 2e-3, 8: 2e-3}


@dataclass(eq=False)
class RegionSearch:
    """The search for one plan, whose best so far can always be run.

    Attributes
    ----------
    harder_targets
        Given a root of the inverse information, it returns the rows at which the variance peaks. It is None unless
        the loss is a maximum over more targets than the objective holds.
    """

    space: Space
    objective: Objective
    rng: np.random.Generator
    harder_targets: Callable[[Floats], Floats] | None = None
    finalists: Finalists = field(init=False)

    def __post_init__(self) -> None:
        self.finalists = Finalists(FINALISTS, self.space.aliasing)

    def loss(self, settings: Floats) -> float:
        return self.objective.loss(self.space.features(settings))

    def offer(self, settings: Floats) -> None:
        self.finalists.offer(self.loss(settings), settings)

    def run(self, clock: Clock) -> None:
        """Search until the default work is done, or else for most of the time on the clock."""
        space = self.space
        objective = self.objective
        effort = LONG_EFFORT if clock.is_limited else 1
        budget = Budget(effort * (SECONDS if objective.is_smooth else MAXIMUM_SECONDS), clock)
        menu = factored_menu(space, self.rng)
        gradient = Gradient(space, objective, self.rng)
        needs_neighbours = not gradient.moves_every_range or not _lists_everything(space, menu)
        share = self._annealing_share(gradient.size > 0, needs_neighbours)

        guide = objective if objective.is_smooth else objective.smooth_guide()
        annealer = Annealer(menu, guide, budget.share(share), self.rng, menu.nearest(space.centres))
        self._anneal(annealer, self._classical_starts(annealer), effort)
        if clock.expired or self._is_unbeatable(annealer):
            return
        if guide is not objective and space.has_steps.all():
            annealer = replace(annealer, objective=objective, budget=budget.share(DISCRETE_SHARE))
            self._anneal(annealer, map(menu.nearest, self.finalists.plans), effort)
        if gradient.size:
            self._follow_gradient(gradient, budget.share(GRADIENT_SHARE if needs_neighbours else 1), effort)
        for settings in self.finalists.plans if needs_neighbours else ():
            self._exchange_with_neighbours(settings, budget)
            if budget.left <= 0:
                break

    @property
    def best(self) -> Floats:
        return self.finalists.plans[0]

    def neat_best(self) -> Floats | None:
        """Return the best plan, with as few digits as cost next to nothing."""
        if not self.finalists.plans:
            return None
        settings = self.best
        if self.space.has_steps.all():
            return settings
        loss = self.loss(settings)
        for distance in TWIN_DISTANCES if len(settings) <= MOST_TWINNED else ():
            joined = self.space.joined(settings, distance)
            if (joined == settings).all() or self.loss(joined) <= loss + TWIN_LOSS:
                settings = joined
                break
        for digits, allowed in NEAT_LOSSES.items():
            neat = self.space.neat(settings, digits)
            if (neat == settings).all() or self.loss(neat) <= loss + allowed:
                return neat
        return settings

    def _annealing_share(self, is_continuous: bool, needs_neighbours: bool) -> float:
        """The determinant's best settings are mostly on the menu; those of other losses are not."""
        if not self.objective.is_smooth:
            return GUIDE_SHARE
        if needs_neighbours or (is_continuous and self.objective.weighting.size):
            return SMALL_SHARE
        return LARGE_SHARE if is_continuous else 1.0

    def _anneal(self, annealer: Annealer, starts: Iterable[Indices], effort: float) -> None:
        menu = annealer.menu
        budget = annealer.budget
        choices = sum(max(1, len(factor.levels or ()) - 1) for factor in self.space.region.factors)
        enough = effort * SWEEPS_PER_CELL * self.space.layout.runs * choices
        least = min(FEWEST_SWEEPS * annealer.sweep_seconds, MOST_SECONDS)
        budget.seconds = max(min(budget.seconds, enough * annealer.sweep_seconds), least)
        for chosen in annealed_plans(annealer, starts):
            loss = self.objective.loss(menu.rows(chosen))
            if self.finalists.would_keep(loss):
                self.finalists.offer(loss, menu.settings(chosen))
        self._learn_targets(budget)

    def _is_unbeatable(self, annealer: Annealer) -> bool:
        """Say whether no weights seem to beat the best plan. For G over the region, that is so if it is for D."""
        if annealer.objective is not self.objective and (self.harder_targets is None or annealer.objective.order):
            return False
        probes = self.space.features(self.space.region.sample(PROBES, self.rng))
        return is_unbeatable(annealer, annealer.menu.nearest(self.best), probes)

    def _classical_starts(self, annealer: Annealer) -> Iterator[Indices]:
        """Fit each classical plan to the runs: random ones fill it up, or some of its own are dropped."""
        layout = self.space.layout
        free = np.flatnonzero(~layout.at_centre)
        if self.space.region.blend is not None or not len(free):
            return
        for coded in classical_plans(_needed_levels(annealer.menu), len(free)):
            coded = coded[: len(free)] + self.rng.uniform(-GAIN, GAIN, coded[: len(free)].shape)  # settles ties
            settings = np.column_stack([self.space.coded_levels(*each) for each in enumerate(coded.T)])
            chosen = annealer.random_plan()
            chosen[free[: len(settings)]] = annealer.menu.nearest(settings)
            yield annealer.settled(chosen)
        if layout.is_blocked and not np.ptp(layout.sizes):
            yield from self._balanced_starts(annealer)

    def _balanced_starts(self, annealer: Annealer) -> Iterator[Indices]:
        """Spread the levels of one factor over equal blocks as a balanced design does. Other factors are random."""
        sizes = self.space.layout.sizes
        for position, factor in enumerate(self.space.region.factors):
            if factor.levels and (levels := balanced_blocks(len(factor.levels), sizes[0], len(sizes))) is not None:
                settings = annealer.menu.settings(annealer.random_plan())
                settings[:, position] = levels.ravel()
                yield annealer.settled(annealer.menu.nearest(settings))

    def _follow_gradient(self, gradient: Gradient, budget: Budget, effort: float) -> None:
        """Descend roughly from the finalists and from many other starts, and finely from the best that this gives."""
        is_smooth = self.objective.is_smooth
        fallback = self.best
        scouting = budget.share(ROUGH_SHARE)
        rough = []
        if scouting.left > FINALISTS * ROUGH_STEPS * gradient.step_seconds(1):
            rough = self._rough_plans(gradient, scouting, effort)
        else:
            budget.seconds += scouting.seconds
        powers = FINE_POWERS[:1] if is_smooth else FINE_POWERS if rough else ROUGH_POWERS[0]
        starts = np.array(rough or [fallback])
        # Only a stack's best plan has its peaks sought, so plans go together only if that costs next to nothing.
        for block in blocks(len(starts), FINALISTS, gradient.most_plans):
            affordable = budget.left / gradient.step_seconds(len(starts[block])) / len(powers)
            steps = int(np.clip(affordable, ROUGH_STEPS / 2, FINE_STEPS))
            plans = gradient.descend(starts[block], powers, steps, budget)
            for _ in range(TARGET_ROUNDS * len(plans)):
                if budget.seconds < -SECONDS or not self._learn_targets(budget, min(plans, key=self.loss)):
                    break
                plans = gradient.descend(plans, powers[-2:], steps // 2, budget, is_near=True)
            for settings in plans:
                self.offer(self.space.runnable(settings, fallback))
            if budget.left <= 0:
                break
        for _ in range(FINALISTS):  # until a plan stays the best once its own peaks are known
            best = self.best
            if not self._learn_targets(budget) or self.best is best:
                break

    def _rough_plans(self, gradient: Gradient, budget: Budget, effort: float) -> list[Floats]:
        """Return the best few ends of many short descents. Each wave starts from shakes of the best so far."""
        objective = self.objective
        stages = 1 if objective.is_smooth else len(ROUGH_POWERS[0])
        wanted = FINALISTS + int(effort * (SMOOTH_STARTS if objective.is_smooth else MAXIMUM_STARTS) * gradient.size)
        size = min(gradient.most_plans, -(-wanted // WAVES))
        while size > 1 and WAVES * stages * ROUGH_STEPS * gradient.step_seconds(size) > budget.left:
            size //= 2
        given = self.finalists.plans
        rough = Finalists(FINALISTS, self.space.aliasing, ROUGH_TIE)
        for wave, powers in zip(blocks(wanted, 1, size), cycle(ROUGH_POWERS)):
            best = (rough.plans or given)[0]
            starts = [given[at] if at < len(given) else self._shaken(best, at) for at in range(wanted)[wave]]
            for found in gradient.descend(np.array(starts), powers[:stages], ROUGH_STEPS, budget):
                with suppress(InputError):  # a shaken start may be outside the region, where the model has no value
                    rough.offer(float(objective.smooth_loss(self.space.features(found), powers[-1])[0]), found)
            if budget.left <= 0:
                break
        return rough.plans

    def _shaken(self, settings: Floats, attempt: int) -> Floats:
        """Draw all runs' ranges anew, or every other time those of a few runs."""
        space = self.space
        layout = space.layout
        fresh = np.where(space.is_range, space.region.sample(layout.runs, self.rng), settings)
        fresh[:, space.is_hard] = fresh[layout.leaders][:, space.is_hard]
        is_drawn = self.rng.random(layout.runs) < (1 if attempt % 2 else 3 / layout.runs)
        is_kept = np.where(space.is_hard, ~is_drawn[layout.leaders, None], ~is_drawn[:, None])
        leaders = np.where(space.is_hard, layout.leaders[:, None], np.arange(layout.runs)[:, None])
        return np.where(is_kept | layout.at_centre[leaders], settings, fresh)

    def _exchange_with_neighbours(self, settings: Floats, budget: Budget) -> None:
        """Move each run to its best neighbour, in a neighbourhood that shrinks when that gains nothing."""
        space = self.space
        region = space.region
        if space.is_hard.all():
            return
        finest = max(
            LEAST_RADIUS, min((factor.step or 0) / max(factor.high - factor.low, GAIN) for factor in region.factors)
        )
        is_rugged = not self.objective.is_smooth and finest > LEAST_RADIUS
        radius = 1.0
        for _ in range(MOST_ROUNDS):
            loss = self.loss(settings)
            menu, chosen = local_menu(space, settings, radius, self.objective.rank, self.rng)
            budget.spend(local_seconds(space, menu))
            annealer = Annealer(menu, self.objective, budget, self.rng, is_local=True)
            if radius <= finest and is_rugged:  # one run's step seldom lowers a maximum, but several together do
                sweeps = int(np.clip(LOCAL_SECONDS / annealer.sweep_seconds, 1, LOCAL_SWEEPS))
                chosen = min([chosen, *annealer.cool(chosen, sweeps)], key=annealer.loss)
            settings = menu.settings(annealer.descend(chosen, 2))
            self.offer(settings)
            if self.loss(settings) > loss - GAIN:
                if radius <= finest and not self._learn_targets(budget, settings):
                    break
                radius /= SHRINKAGE
            if budget.clock.expired or budget.seconds < -SECONDS:
                break

    def _learn_targets(self, budget: Budget, settings: Floats | None = None) -> bool:
        """Add a plan's hardest targets to the pool, by default the best plan's. Say whether that raised its loss."""
        if self.harder_targets is None or budget.clock.expired or budget.seconds < -MOST_SECONDS:
            return False
        budget.spend(TARGET_SECONDS * len(self.space.region.names) * (1 + (self.objective.rank / MANY_TERMS) ** 2))
        rows = self.space.features(self.best if settings is None else settings)
        before = self.objective.loss(rows)
        self.objective.add_targets(self.harder_targets(self.objective.inverse_root(rows)))
        self.finalists.rescore(self.loss)
        return self.objective.loss(rows) > before + NEW_PEAK


def _needed_levels(menu: Menu) -> list[int]:
    """Return how many levels the model needs of each factor; three, if it is tied to others."""
    needed = np.full(sum(len(group.factors) for group in menu.groups), 3)
    for group in menu.groups:
        if len(group.factors) == 1:
            needed[group.factors] = np.linalg.matrix_rank(group.values - group.values[0], tol=GAIN) + 1
        else:
            needed[group.factors] = [min(3, len(np.unique(column))) for column in group.settings.T]
    return needed.tolist()


def _lists_everything(space: Space, menu: Menu) -> bool:
    """Say whether the menu leaves nothing for neighbours to add: no factors are tied, and no steps are left out."""
    factors = space.region.factors
    return all(
        len(group.factors) == 1 and factors[group.factors[0]].count in (len(group.settings), np.inf)
        for group in menu.groups
    )
