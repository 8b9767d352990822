import numpy as np
import pytest

import fdesign_cvx as fd
from fdesign_cvx.backends import interior
from fdesign_cvx.clock import Clock
from tests.reference import optimum_of, smooth_table


@pytest.mark.parametrize("cap", [1.0, 0.05])
@pytest.mark.parametrize("shape", [(60, 30), (25, 70)])
@pytest.mark.parametrize("seed", range(4))
def test_it_matches_an_lp(seed, shape, cap):
    rng = np.random.default_rng(seed)
    matrix = rng.random(shape) if seed % 2 else 1.0 * rng.integers(0, 2, shape)
    start = interior.Strategies(np.full(shape[1], 1 / shape[1]), np.full(shape[0], 1 / shape[0]), np.inf)
    weights, _, gap = interior.solve_game(matrix, np.full(shape[1], cap), start, 1e-7, Clock())
    assert gap <= 1e-7
    assert weights.sum() == pytest.approx(1, abs=1e-12)
    assert weights.min() == 0
    assert weights.max() <= cap
    assert (matrix @ weights).min() == pytest.approx(1 / optimum_of(matrix, (0, cap)), rel=2e-7)


@pytest.mark.parametrize(
    ("table", "bounds"),
    [(np.random.default_rng(0).random((110, 150)), (0, 1)), (smooth_table(15, 600), (1e-4, 1 / 150))],
)
def test_large_games_go_to_it(table, bounds):
    design = fd.solve(fd.FiniteClass(table), nu0=1e-4, weight_bounds=bounds)
    assert (design.status, design.solver) == ("optimal", "interior point")
    assert fd.verify(fd.FiniteClass(table), design).holds
