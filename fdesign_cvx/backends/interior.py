"""A dense interior-point method for matrix games in which hundreds of rows or caps bind.

The simplex method pays a pass over the tableau for each of thousands of pivots there. This takes a dozen steps,
each one matrix product and one Cholesky factorisation, and can stop early when a rough answer will do.

With ``value`` and ``price`` free, and every other variable non-negative, it solves::

    matrix @ weights - slacks = value             sum(weights) = 1        weights + room = caps
    multipliers @ matrix + costs - rents = price  sum(multipliers) = 1
    slacks * multipliers = 0                      weights * costs = 0     room * rents = 0
"""

from time import perf_counter
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..clock import Clock
from .lapack import get_blas_funcs, get_lapack_funcs
from .threads import share_out

MOST_STEPS = 60
TO_BOUNDARY = 0.99  # the share of the way to the nearest bound that a step may go
SINGLE_PRECISION_GAP = 1e-4  # above this relative gap, Newton's system is factorised in float32, at twice the speed
RECENTRING = 1.0  # a start's relative gap, for each unit of the gap that the given strategies leave
START_GAPS = 1e-3, 0.5  # nearer the boundary than the first, steps are short
CORRECTORS = 3  # each costs a few passes over the matrix, far less than a factorisation
LONGER = 0.3  # by how much a corrector tries to lengthen the step
OUTLIER = 5  # it pulls in the products that are more than this factor from their aim


class Strategies(NamedTuple):
    """Both players' strategies, with exact zeros, and the relative gap that they leave."""

    weights: Floats
    multipliers: Floats
    gap: float


class Direction(NamedTuple):
    primal: Floats
    dual: Floats
    value: float
    price: float


Residuals = tuple[Floats, Floats, Floats]


def solve_game(matrix: Floats, caps: Floats, start: Strategies, accuracy: float, clock: Clock) -> Strategies | None:
    """Maximise ``min(matrix @ weights)`` over weights that sum to 1 and are at most their positive ``caps``.

    Returns
    -------
    Strategies whose gap is at most ``accuracy``; or, if time ran out, the last ones; or None if rounding prevailed.
    """
    with np.errstate(all="ignore"):
        path = CentralPath(matrix, caps, start)
        for _ in range(MOST_STEPS):
            started = perf_counter()
            if not path.step():
                return None
            is_late = clock.left < perf_counter() - started
            if path.gap <= accuracy or is_late:
                strategies = path.rounded()
                if strategies is not None and (strategies.gap <= accuracy or is_late):
                    return strategies
            if is_late:
                break
    return None


class CentralPath:
    """Mehrotra's predictor-corrector method, with Gondzio's centrality correctors.

    ``primal`` holds the slacks, the weights and the room; ``dual`` their complements, in the same order.
    """

    def __init__(self, matrix: Floats, caps: Floats, start: Strategies) -> None:
        height, width = matrix.shape
        self.matrix = matrix
        self.caps = caps
        self.capped = np.flatnonzero(caps < 1)
        self.rows = slice(height)
        self.columns = slice(height, height + width)
        self.limits = slice(height + width, None)
        self.system = NewtonSystem(matrix)

        weights, multipliers, gap = start
        payoffs = matrix @ weights
        scores = multipliers @ matrix
        self.value = multipliers @ payoffs
        self.price = scores[_best_response(scores, caps) > 0].min() if len(self.capped) else self.value
        # Shares are measured against a typical one in use, and payoffs against the value. In those units, each pair
        # of complements keeps its difference and gets the same product, which puts the start on the central path.
        shares = np.concatenate([multipliers, weights, (caps - weights)[self.capped]])
        margins = np.concatenate([payoffs - self.value, self.price - scores, (scores - self.price)[self.capped]])
        units = np.r_[np.full(height, multipliers @ multipliers), np.full(len(shares) - height, weights @ weights)]
        product = np.clip(RECENTRING * gap, *START_GAPS) / units.sum()
        difference = shares / units - np.maximum(margins, 0) / self.value
        larger = (np.abs(difference) + np.sqrt(difference**2 + 4 * product)) / 2
        shares = np.where(difference > 0, larger, product / larger) * units
        margins = np.where(difference > 0, product / larger, larger) * self.value
        self.primal = np.concatenate([margins[:height], shares[height:]])
        self.dual = np.concatenate([shares[:height], margins[height:]])

    @property
    def gap(self) -> float:
        return float(self.primal @ self.dual / abs(self.price))

    def step(self) -> bool:
        """Take one step, and say whether that was possible."""
        ratios = self.dual / self.primal
        column_diagonal = ratios[self.columns] + self._spread(ratios[self.limits])
        if not self.system.factorise(1 / ratios[self.rows], column_diagonal, self.gap > SINGLE_PRECISION_GAP):
            return False
        residuals = self._residuals()
        products = self.primal * self.dual
        primal, dual, *_ = self._direction(residuals, -products)
        reached = (self.primal + _reach(self.primal, primal) * primal) @ (self.dual + _reach(self.dual, dual) * dual)
        centre = products.mean() * (reached / products.sum()) ** 3

        primal, dual, value, price = self._corrected(residuals, centre - products - primal * dual, centre)
        primal_length = _reach(self.primal, primal, TO_BOUNDARY)
        dual_length = _reach(self.dual, dual, TO_BOUNDARY)
        self.primal += primal_length * primal
        self.value += primal_length * value
        self.dual += dual_length * dual
        self.price += dual_length * price
        return bool(np.isfinite(self.gap))

    def rounded(self) -> Strategies | None:
        """Put each variable that is small beside its complement on its bound; None if that leaves no strategy."""
        weights = np.minimum(self.primal[self.columns], self.caps)
        multipliers = self.dual[self.rows].copy()
        # Shares are measured against a typical one in use, and payoffs against the game's value.
        is_slack = multipliers / (multipliers @ multipliers) < self.primal[self.rows] / self.price
        is_bound = self.primal / (weights @ weights) < self.dual / self.price
        multipliers[is_slack] = 0
        weights[is_bound[self.columns]] = 0
        full = self.capped[is_bound[self.limits]]
        weights[full] = self.caps[full]
        missing = 1 - weights.sum()
        movable = np.minimum(weights, self.caps - weights) if len(self.capped) else weights
        if len(self.capped) and abs(missing) > movable.sum():
            movable = self.caps - weights if missing > 0 else weights
        weights += missing * movable / (movable.sum() or 1.0)
        if not (multipliers.any() and weights.any()):
            return None
        multipliers /= multipliers.sum()

        scores = multipliers @ self.matrix
        gap = scores @ _best_response(scores, self.caps) / (self.matrix @ weights).min() - 1
        return Strategies(weights, multipliers, float(gap))

    def _corrected(self, residuals: Residuals, change: Floats, centre: float) -> Direction:
        """Return Newton's step, bent away from the bounds that would cut it short."""
        best = self._direction(residuals, change)
        lengths = self._lengths(best)
        for _ in range(CORRECTORS):
            primal_length, dual_length = np.minimum(lengths + LONGER, 1)
            products = (self.primal + primal_length * best.primal) * (self.dual + dual_length * best.dual)
            pull = np.clip(products, centre / OUTLIER, centre * OUTLIER) - products
            change = change + np.maximum(pull, -centre * OUTLIER)
            trial = self._direction(residuals, change)
            trial_lengths = self._lengths(trial)
            if trial_lengths.sum() <= lengths.sum():
                break
            best = trial
            lengths = trial_lengths
        return best

    def _lengths(self, direction: Direction) -> Floats:
        return np.array([_reach(self.primal, direction.primal), _reach(self.dual, direction.dual)])

    def _spread(self, on_capped: Floats) -> Floats:
        on_columns = np.zeros(len(self.caps))
        on_columns[self.capped] = on_capped
        return on_columns

    def _residuals(self) -> Residuals:
        """Return what the equations of the rows, of the columns and of the caps still lack."""
        weights = self.primal[self.columns]
        net_costs = self.dual[self.columns] - self._spread(self.dual[self.limits])
        return (
            self.value + self.primal[self.rows] - self.matrix @ weights,
            self.price - net_costs - self.dual[self.rows] @ self.matrix,
            (self.caps - weights)[self.capped] - self.primal[self.limits],
        )

    def _direction(self, residuals: Residuals, change: Floats) -> Direction:
        """Return Newton's step for a change in the products of complements."""
        of_rows, of_columns, of_caps = residuals
        rents = (change[self.limits] - self.dual[self.limits] * of_caps) / self.primal[self.limits]
        multipliers, weights, value, price = self.system.solve(
            of_rows + change[self.rows] / self.dual[self.rows],
            of_columns - change[self.columns] / self.primal[self.columns] + self._spread(rents),
            (1 - self.dual[self.rows].sum(), 1 - self.primal[self.columns].sum()),
        )
        slacks = (change[self.rows] - self.primal[self.rows] * multipliers) / self.dual[self.rows]
        primal = np.concatenate([slacks, weights, of_caps - weights[self.capped]])
        dual = (change - self.dual * primal) / self.primal
        dual[self.rows] = multipliers
        return Direction(primal, dual, value, price)


class NewtonSystem:
    """``P y + A w - value = f`` and ``A.T y - Q w - price = g`` for diagonal P and Q, with the sums of y and w given.

    The longer of y and w is eliminated, which leaves a positive definite matrix as small as the game's shorter side.
    """

    def __init__(self, matrix: Floats) -> None:
        self.is_wide = matrix.shape[0] < matrix.shape[1]
        self.tall = matrix.T if self.is_wide else matrix
        self.single: Floats | None = self.tall.astype(np.float32, order="C")

    def factorise(self, row_diagonal: Floats, column_diagonal: Floats, is_rough: bool) -> bool:
        self.long_diagonal = column_diagonal if self.is_wide else row_diagonal
        self.short_diagonal = row_diagonal if self.is_wide else column_diagonal
        if is_rough and self.single is not None and self._factorise(self.single):
            return True
        self.single = None
        return self._factorise(self.tall)

    def _factorise(self, tall: Floats) -> bool:
        normal = _weighted_gram(tall, (self.long_diagonal**-0.5).astype(tall.dtype))
        normal[np.diag_indices_from(normal)] += self.short_diagonal
        self.factor, failed = get_lapack_funcs("potrf", [normal])(normal, lower=True, clean=False, overwrite_a=True)
        if failed:
            return False
        rows, columns = (np.ones(size) for size in self.tall.shape[:: -1 if self.is_wide else 1])
        self.per_value = self._solve_unbordered(rows, 0 * columns)
        self.per_price = self._solve_unbordered(0 * rows, columns)
        return True

    def solve(self, f: Floats, g: Floats, sums: tuple[float, float]) -> tuple[Floats, Floats, float, float]:
        """Return y, w, the value and the price."""
        y, w = self._solve_unbordered(f, g)
        (a, c), (b, d) = ([part.sum() for part in parts] for parts in (self.per_value, self.per_price))
        missing_y = sums[0] - y.sum()
        missing_w = sums[1] - w.sum()
        value = (d * missing_y - b * missing_w) / (a * d - b * c)
        price = (a * missing_w - c * missing_y) / (a * d - b * c)
        y += value * self.per_value[0] + price * self.per_price[0]
        w += value * self.per_value[1] + price * self.per_price[1]
        return y, w, value, price

    def _solve_unbordered(self, f: Floats, g: Floats) -> tuple[Floats, Floats]:
        """Transposing the game swaps the two equations, and the sign of one unknown."""
        long_side, short_side = (-g, f) if self.is_wide else (f, g)
        tall = self.tall if self.single is None else self.single
        eliminated = long_side / self.long_diagonal
        right = (eliminated.astype(tall.dtype) @ tall - short_side).astype(tall.dtype)
        trsv = get_blas_funcs("trsv", [self.factor])
        short = trsv(self.factor, trsv(self.factor, right, lower=True), lower=True, trans=1)
        long = eliminated - tall @ short / self.long_diagonal
        return (-short.astype(float), long) if self.is_wide else (long, short.astype(float))


def _weighted_gram(tall: Floats, factors: Floats) -> Floats:
    """Return the Gram matrix of the rows times their factors, in Fortran's order. Two threads take half each."""
    products = {}

    def multiply(block: slice) -> None:
        scaled = np.multiply(tall[block], factors[block, None], order="C")
        products[block.start] = scaled.T @ scaled

    height, width = tall.shape
    share_out(multiply, height, width, (height + 1) // 2 * width)
    total, *rest = (products[start] for start in sorted(products))
    for product in rest:
        total += product
    return total.T


def _best_response(scores: Floats, caps: Floats) -> Floats:
    order = np.argsort(-scores)
    weights = np.empty(len(caps))
    weights[order] = np.diff(np.minimum(caps[order].cumsum(), 1), prepend=0)
    return weights


def _reach(point: Floats, direction: Floats, share: float = 1.0) -> float:
    """Return the longest step, up to 1, that goes this share of the way to where an entry would turn negative."""
    return share / max(float(-(direction / point).min()), share)
