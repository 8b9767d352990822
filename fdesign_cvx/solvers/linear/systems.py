"""The linear system of an interior-point step, for a dense Hessian and for one of low rank.

With H the Hessian, R the general rows, and diagonal matrices B and S that stand for the bounds and the rows' slacks::

    (H + B) change + R^T prices = rhs
    R change - S prices = residuals
"""

from typing import Protocol

import numpy as np

from ...arrays import Floats
from ...backends.lapack import dgetrf, dgetrs, dpotrf, dpotrs, dtrtrs
from ...criteria.newton import LowRank

JITTERS = (1e-14, 1e-11, 1e-8)  # shares by which the diagonal is raised, in turn, until a matrix can be factored
TINY = 1e-300  # keeps a row of zeros from making a matrix singular


class NewtonSystem(Protocol):
    def solve(self, rhs: Floats, residuals: Floats) -> tuple[Floats, Floats]:
        """Return the change in the weights, and in the rows' prices."""


def factored(hessian: Floats | LowRank, bounds: Floats, rows: Floats, slacks: Floats) -> NewtonSystem:
    """Factor the system, given the diagonals of B and S. Raises `LinAlgError` if that fails."""
    if isinstance(hessian, LowRank):
        return _LowRankSystem(hessian, bounds, rows, slacks)
    return _DenseSystem(hessian, bounds, rows, slacks)


class _DenseSystem:
    """Factors ``H + B``, and eliminates the rows through its Schur complement. The cost is cubic in the points."""

    def __init__(self, hessian: Floats, bounds: Floats, rows: Floats, slacks: Floats) -> None:
        self.cholesky = _cholesky(hessian, bounds)
        self.half_solved = dtrtrs(self.cholesky, rows.T, lower=1)[0]
        schur = self.half_solved.T @ self.half_solved
        if len(rows) > 1:  # equations may repeat each other
            schur += np.diag(slacks + JITTERS[0] * schur.diagonal() + TINY)
        self.schur_factors = dgetrf(schur)[:2]

    def solve(self, rhs: Floats, residuals: Floats) -> tuple[Floats, Floats]:
        half = dtrtrs(self.cholesky, rhs, lower=1)[0]
        prices = dgetrs(*self.schur_factors, half @ self.half_solved - residuals)[0]
        return dtrtrs(self.cholesky, half - self.half_solved @ prices, lower=1, trans=1)[0], prices


class _LowRankSystem:
    """Treats the Hessian's root as more rows, which leaves only B to invert. The cost is linear in the points."""

    def __init__(self, hessian: LowRank, bounds: Floats, rows: Floats, slacks: Floats) -> None:
        self.count = len(rows)
        self.scales = 1 / np.sqrt(bounds)
        self.rows = np.vstack([rows, hessian.root])
        self.rows *= self.scales
        self.slacks = np.concatenate([slacks, np.ones(len(hessian.root))])
        self.cholesky = _cholesky(self.rows @ self.rows.T, self.slacks + TINY)

    def solve(self, rhs: Floats, residuals: Floats) -> tuple[Floats, Floats]:
        wanted = np.zeros(len(self.rows))
        wanted[: self.count] = residuals
        change = rhs * self.scales
        prices = np.zeros(len(self.rows))
        for _ in range(2):  # B tends to 0 for a weight off its bounds, so terms cancel: a second pass mends that
            correction = dpotrs(self.cholesky, self.rows @ change - self.slacks * prices - wanted, lower=1)[0]
            change -= correction @ self.rows
            prices += correction
        return change * self.scales, prices[: self.count]


def _cholesky(matrix: Floats, added: Floats) -> Floats:
    """Factor a symmetric matrix plus a diagonal, in place. Only the lower triangle of the result has a meaning."""
    diagonal = matrix.diagonal().copy()
    for jitter in JITTERS:
        matrix.flat[:: len(matrix) + 1] = diagonal + (added + jitter * diagonal)
        cholesky, failed = dpotrf(matrix.T, lower=1, clean=0, overwrite_a=1)
        if not failed:
            return cholesky
        matrix = np.tril(matrix, -1)  # the half that LAPACK left alone
        matrix += matrix.T
    raise np.linalg.LinAlgError
