"""The loss of a plan over scenarios, and the exact effect of each move on it."""

import numpy as np

from ..arrays import Floats, Indices, blocks, pick
from ..classes.cutoff import heed_cutoff
from ..criteria.scenario_class import ScenarioClass
from ..criteria.scenario_losses import Inverses, ScenarioLoss, mixed_squares
from ..criteria.swaps import JITTER, Options
from ..errors import NotEstimableError, argument
from ..problem import Problem
from .limits import CountLimits
from .moves import Effects, PlanLoss, supports

WORK = 6e8  # each step is dearer than a linear class's by the number of scenarios
CELL_WORK = 5  # measured nanoseconds: for each number in the effect of a move
FACTOR_WORK = 1500  # and to factor one small matrix
BLOCK_CELLS = 1 << 17
SCREENED_CELLS = 600_000  # of derivatives at the points that are screened; more find no better plans
LEAST_SCREENED = 150
NEARLY_SINGULAR = 1e6  # a variance that only the jitter keeps finite


class ScenarioPlanLoss(PlanLoss):
    """A mean or a worst case over scenarios. A worst case takes in the scenarios that plans are found to neglect."""

    def __init__(self, problem: Problem, limits: CountLimits) -> None:
        """Raise at once if the runs are too few for the parameters."""
        assert isinstance(problem.measured, ScenarioClass)
        assert not callable(problem.nu0)
        self.functions = problem.measured
        self.nu0 = problem.nu0
        self.total = limits.total
        scenarios = self.functions.problem(self.nu0).scenarios
        self.screened = int(np.clip(SCREENED_CELLS // scenarios.rows[:, 0].size, LEAST_SCREENED, self.screened))
        size = int(scenarios.sizes.max())
        needed = 1 if self.nu0 or problem.loss.heeds_targets else -(-size // scenarios.rows.shape[2])
        if limits.total < needed:
            raise NotEstimableError(
                f"{limits.total} runs cannot identify the {size} parameters; ask for at least {needed}, or set "
                f"{argument('nu0')} > 0."
            )

    @property
    def loss(self) -> ScenarioLoss:
        return self.functions.problem(self.nu0).loss

    @property
    def work(self) -> float:
        return WORK

    @property
    def smooth(self) -> bool:
        return self.loss.prior is not None

    def evaluate(self, counts: Indices) -> tuple[float, str]:
        weights = counts / counts.sum()
        return self.functions.problem(self.nu0, weights).score(weights)

    def recall(self, counts: Indices) -> tuple[float, str]:
        return self.functions.problem(self.nu0).score(counts / counts.sum())

    def is_singular(self, counts: Indices) -> bool:
        problem = self.functions.problem(self.nu0)
        ranks = problem.loss.assess(1.0 * counts).inverses.factor.any(axis=1).sum(axis=1)
        return bool((ranks < problem.scenarios.sizes).any())

    def appeal(self, weights: Floats) -> Floats:
        problem = self.functions.problem(self.nu0)
        assessment = problem.loss.assess(weights + JITTER / len(weights))
        return mixed_squares(problem.loss.rows, assessment.directions, problem.shares(assessment))

    def moves(self, columns: Indices, total: int) -> "ScenarioMoves":
        return ScenarioMoves(self.loss.on(columns), self.functions.problem(self.nu0).whitened.ranks, total)

    def listing_work(self, limits: CountLimits) -> float:
        count, _, responses, width = self.loss.rows.shape
        return count * (FACTOR_WORK + CELL_WORK * min(limits.total, len(limits.caps)) * responses * width**2)

    def floors(self, points: Indices, amounts: Indices) -> Floats:
        moves = self.moves(np.arange(len(self.functions.points)), self.total)
        floors = np.empty(len(points))
        for block in blocks(len(points), moves.loss.rows[:, 0].size * points.shape[1], BLOCK_CELLS):
            floors[block] = moves.losses(moves.inverses(points[block], amounts[block]))
        return floors


class ScenarioMoves:
    """A loss on some of its points, for plans of ``total`` runs. ``ranks`` counts the coordinates that matter."""

    def __init__(self, loss: ScenarioLoss, ranks: Indices, total: int) -> None:
        self.loss = loss
        self.total = total
        count, _, _, width = loss.rows.shape
        self.columns = loss.rows.transpose(0, 3, 2, 1).reshape(count, width, -1)
        is_seen = np.arange(width) < ranks[:, None]
        self.jitter = np.eye(width) * np.where(is_seen, JITTER, 1)[:, None]

    def inverses(self, points: Indices, amounts: Indices) -> Inverses:
        """Factor some plans in every scenario, each given as a row of points and a row of the runs there."""
        count, _, _, width = self.loss.rows.shape
        rows = self.loss.rows[:, points] * np.sqrt(amounts / self.total)[:, :, None, None]
        rows = rows.swapaxes(0, 1).reshape(len(points), count, -1, width)
        return Inverses.of(rows.mT @ rows + self.jitter)

    def losses(self, inverses: Inverses) -> Floats:
        """Return each plan's loss, but for the jitter, which only lowers it."""
        return self.loss.value(self.loss.terms(inverses)[0])

    def effects(self, plans: Indices, options: Options, record: float) -> Effects:
        used = supports(plans)
        counts = pick(plans, used)
        inverses = self.inverses(used, counts)
        losses = self.losses(inverses)
        doubtful = (losses < record) & (np.square(inverses.factor).max(axis=(1, 2, 3)) > NEARLY_SINGULAR)
        for row in np.flatnonzero(doubtful):  # the jitter may hide that a plan misses a target
            true = self.loss.value(self.loss.assess(plans[row] / self.total).terms)
            losses[row] = true if true < np.inf else losses[row] * NEARLY_SINGULAR

        owners, choices = np.nonzero(options.allowed.any(axis=2))
        amounts = options.amounts[owners, choices]
        left = counts[owners] - amounts[:, None] * (used[owners] == options.sources[owners, choices, None])
        scores = np.full(options.allowed.shape, np.inf)
        for block in blocks(len(owners), self.loss.rows.size, BLOCK_CELLS):
            heed_cutoff()
            without = self.inverses(used[owners[block]], left[block].clip(0))
            scores[owners[block], choices[block]] = self._after_adding(without, amounts[block])
        count, _, responses, _ = self.loss.rows.shape
        work = (len(plans) + len(owners)) * count * FACTOR_WORK + len(
            owners
        ) * self.loss.rows.size * responses * CELL_WORK
        return Effects(losses, scores, work)

    def _after_adding(self, inverses: Inverses, amounts: Indices) -> Floats:
        """Return the loss of each plan once so many runs are added at a point, for each point."""
        terms, axes = self.loss.terms(inverses)
        factors = inverses.factor.mT * np.sqrt(amounts / self.total)[:, None, None, None]
        count, points, responses, width = self.loss.rows.shape
        rows = (factors @ self.columns).reshape(len(terms), count, width, responses, points)
        after = terms[:, :, None] - self.loss.gains(rows, axes)
        return self.loss.value(after.mT)
