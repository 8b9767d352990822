"""The search for the hardest pairs of members: many starts, of which ever fewer descend ever further."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ...arrays import Floats, Indices, spaced, support_of, union
from ...clock import Clock
from ..base import FunctionClass
from ..differences import Differences
from ..oracle import Oracle
from .members import Members
from .pair_cost import PairCost
from .starts import StartingPairs, Starts, aimed, close_starts, differences, joined

SKETCHED_POINTS = 48  # the most on which all the starts are tried
SCANNED_POINTS = 1024  # the most on which the net is scored
STAGES = (6, 16)  # steps of descent on the sketch, after each of which
SURVIVORS = 1 / 3  # this share of the pairs goes on,
FEWEST_SURVIVORS = 8  # or this many
GUESS_STEPS = 2
POLISH_STEPS = 20
AIMINGS = 6  # rounds in which the best pairs try other targets,
AIMED_PAIRS = 12  # of which there are so many,
AIMED_TARGETS = 3  # each with so many targets
LEAST_GAIN = 1e-8
DRAWS_PER_START = 8  # for each start of the kinds that depend on the weights
UNSKETCHED_STARTS = 12  # of the net's pairs go straight to the polish, since a sketch can mislead
WANDERINGS = (16, 16)  # rounds of random moves, for a rough model
WANDERING_CELLS = 50_000  # of one round
JUMP_STARTS = 96
LANDMARKS = 256  # targets among which a pair is aimed
CELLS_PER_AXIS = 4  # pairs count as copies if they have one target and lie in one cell
REMEMBERED_PAIRS = 40
MEASURED_CELLS = 200_000  # of the differences that a search returns
CONFIRMED_PAIRS = 12  # on a costly model, for each question
GRACES = (0.01, 0.03, 0.06, 0.08, 0.15)  # seconds past the time limit, at which the stages of a search stop
CLEAR_OF_ROUNDING = 100  # times the blur
CLEAR_OF_INTERPOLATION = 5


class PairSearch(Oracle):
    """Every full search sets out from the same starts, and from the hardest pairs that were met before."""

    def __init__(self, functions: FunctionClass, nu0: float, prepare: Callable[[Clock], StartingPairs]) -> None:
        super().__init__(functions, nu0)
        self.root = np.sqrt(nu0)
        self.last: tuple[Floats, Differences] | None = None
        self._prepare = prepare

    @property
    def starts(self) -> StartingPairs:
        """They are prepared when a question is asked, since only then is the clock known."""
        return self._prepare(self.clock)

    @cached_property
    def known(self) -> Starts:
        """The hardest pairs of the last search."""
        return self.starts.random.take(slice(0))

    @property
    def members(self) -> Members:
        return self.starts.members

    def hardest(self, weights: Floats, count: int = 1, floor: float = 0.0, *, varied: bool = False) -> Differences:
        while self.last is None or not np.array_equal(self.last[0], weights):
            trusted = len(self.members.interpolants)
            found = self._search(weights)
            if len(self.members.interpolants) == trusted:  # else the search was misled, and is made again
                self.last = weights.copy(), found
        return self.last[1]

    def guess(self, weights: Floats, near: Differences | None, count: int, floor: float = 0.0) -> Differences | None:
        if near is None:
            sketch = self._cost(_sketch(weights), self.clock)
            jumps = self.starts.across_jumps(weights, self.root, JUMP_STARTS)
            starts = joined(self._from_net(weights), jumps, self._from_sample(sketch))
            return self._measure(*sketch.descend(starts, GUESS_STEPS))
        width = self.members.dimension + 1
        pairs = self.members.from_parameters(near.witnesses.reshape(-1, width)).reshape(-1, 2, width)
        starts = joined(Starts(pairs, self.members.targets[near.where]), self.known)
        return self._measure(*self._polish(starts, self._cost(weights, self.clock), 1))

    def pointwise(self, weights: Floats) -> Floats:
        found = self.hardest(weights)
        width = self.members.dimension + 1
        members = self.members.from_parameters(found.witnesses.reshape(-1, width))
        values = self.members.values(members, self.members.targets, exact=True)
        with np.errstate(all="ignore"):
            ratios = np.square((values[::2] - values[1::2]) / found.peaks[:, None]) / found.payoffs(weights)[:, None]
        largest = np.fmax.reduce(ratios, axis=0, initial=0.0)  # 0 / 0 counts as 0
        return largest.clip(max=found.value(weights))

    def _search(self, weights: Floats) -> Differences:
        """Weights must be scored even when time is up, so each stage has a little more of it than the one before."""
        sampling, *descending, wandering, polishing = (Clock(max(self.clock.left, 0) + grace) for grace in GRACES)
        sketch = _sketch(weights)
        scanned = self._from_net(weights)
        starts = joined(scanned, self._from_sample(self._cost(sketch, sampling)))
        for steps, clock in zip(STAGES, descending, strict=True):
            starts, costs = self._cost(sketch, clock).descend(starts, steps)
            starts = self._best_distinct(starts, costs, int(SURVIVORS * len(costs)), sketch)
        jumps = self.starts.across_jumps(weights, self.root, JUMP_STARTS)
        starts = joined(starts, self.known, scanned.take(slice(UNSKETCHED_STARTS)), jumps)
        if self.members.is_rough:
            cost = self._cost(_sketch(weights, SCANNED_POINTS), wandering)
            starts = joined(self._wandered(joined(starts, scanned), cost), starts)
        return self._measure(*self._polish(starts, self._cost(weights, polishing), AIMINGS))

    def _cost(self, weights: Floats, clock: Clock) -> PairCost:
        return PairCost(self.members, weights, self.root, clock)

    def _from_net(self, weights: Floats) -> Starts:
        count = max(len(self.members.sample), len(self.members.net)) // DRAWS_PER_START
        return self.starts.from_net(_sketch(weights, SCANNED_POINTS), self.root, count)

    def _from_sample(self, cost: PairCost) -> Starts:
        targets = self._landmarks(cost.weights, len(self.members.sample) // DRAWS_PER_START)
        return joined(close_starts(self.members, cost.weights, targets, self.root, cost.clock), self.starts.random)

    def _wandered(self, starts: Starts, cost: PairCost) -> Starts:
        """Let many pairs wander, and then copies of the best."""
        targets = self._landmarks(cost.weights, LANDMARKS)
        count = min(len(self.members.sample), WANDERING_CELLS // (len(targets) + len(cost.support)))
        rng = np.random.default_rng(0)
        for rounds in WANDERINGS:
            if not len(starts.pairs):
                break
            pairs = starts.pairs[np.resize(rng.permutation(len(starts.pairs)), count)]
            starts = cost.wander(pairs, targets, rounds, rng)
            starts = self._best_distinct(starts, cost(starts), len(self.members.sample) // DRAWS_PER_START)
        return starts

    def _polish(self, starts: Starts, cost: PairCost, rounds: int) -> tuple[Starts, Floats]:
        """Descend to the bottom, then let the best pairs try the targets where they differ most."""
        starts, costs = cost.descend(cost.shrink(starts), POLISH_STEPS)
        for _ in range(rounds):
            if cost.clock.expired:
                break
            best = cost.shrink(self._best_distinct(starts, costs, AIMED_PAIRS))
            sizes = np.abs(differences(self.members, best.pairs, self.members.targets))
            targets = self.members.targets[np.argsort(-sizes, axis=1)[:, :AIMED_TARGETS]]
            tried, new = cost.descend(Starts(best.pairs.repeat(targets.shape[1], 0), targets.ravel()), POLISH_STEPS)
            gained = new.min(initial=np.inf) < costs.min(initial=np.inf) - LEAST_GAIN
            starts = joined(starts, tried)
            costs = np.r_[costs, new]
            if not gained:
                break
        self.known = self._best_distinct(starts, costs, REMEMBERED_PAIRS)
        return starts, costs

    def _best_distinct(self, starts: Starts, costs: Floats, count: int, weights: Floats | None = None) -> Starts:
        """Return the best pairs that are not copies of each other. Given the weights, aim each at its own peak."""
        order = np.argsort(costs)
        starts = starts.take(order[costs[order] < np.inf])
        if weights is not None:
            starts = aimed(self.members, starts.pairs, union(self._landmarks(weights, LANDMARKS), starts.targets))
        centres = (self.members.readings(starts.pairs[:, 0]) + self.members.readings(starts.pairs[:, 1])) / 2
        keys = np.column_stack([starts.targets, starts.pairs[..., 0].sum(axis=1), (centres * CELLS_PER_AXIS).round()])
        firsts = np.unique(keys, axis=0, return_index=True)[1]
        return starts.take(np.sort(firsts)[: max(count, FEWEST_SURVIVORS)])

    def _landmarks(self, weights: Floats, count: int) -> Indices:
        """Return ``count`` targets from all over their list, and those that lie where there is weight."""
        targets = self.members.targets
        weighted = support_of(weights) if len(targets) == len(weights) else np.empty(0, np.intp)
        return targets[union(weighted, spaced(len(targets), count))]

    def _measure(self, starts: Starts, costs: Floats) -> Differences:
        """Return the differences of as many of the best pairs as can be afforded, on the model itself."""
        members = self.members
        pairs = starts.pairs if len(costs) else self.starts.random.pairs[:1]
        most = CONFIRMED_PAIRS if members.interpolants else max(REMEMBERED_PAIRS, MEASURED_CELLS // len(members.units))
        if len(pairs) > most:
            pairs = self._best_distinct(starts, costs, most).pairs if costs.min() < np.inf else pairs[:1]
        flat = pairs.reshape(2 * len(pairs), -1)
        values = members.confirmed(flat)
        h = values[::2] - values[1::2]
        at_targets = h[:, members.targets]
        clearance = CLEAR_OF_INTERPOLATION if members.blur == members.resolution else CLEAR_OF_ROUNDING
        least = clearance * members.blur * np.abs(values[::2, members.targets]).max(axis=1)
        at_targets[np.abs(at_targets).max(axis=1) < least] = 0
        witnesses = members.to_parameters(flat).reshape(len(pairs), -1)
        return Differences.of(h[:, : members.size], self.nu0, targets=at_targets, witnesses=witnesses)


def _sketch(weights: Floats, count: int = SKETCHED_POINTS) -> Floats:
    """Gather weights that are spread widely on a few points, by systematic sampling."""
    if np.count_nonzero(weights) <= count:
        return weights
    chosen = np.searchsorted(weights.cumsum(), (np.arange(count) + 0.5) / count * weights.sum())
    return np.bincount(chosen, minlength=len(weights)) * weights.sum() / count
