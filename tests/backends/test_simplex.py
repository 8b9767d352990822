import numpy as np
import pytest

from fdesign_cvx.backends import simplex
from tests.reference import optimum_of


@pytest.mark.parametrize("seed", range(20))
def test_cold_and_warm_starts_match_an_lp(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.random((40, 30)) if seed % 2 else np.maximum(rng.integers(0, 2, (40, 30)), np.eye(40, 30)) * 1.0
    *_, start = simplex.solve_game(matrix[:25, :20])
    for basis in simplex.NO_BASIS, start:
        weights, multipliers, _ = simplex.solve_game(matrix, basis)
        assert (matrix @ weights).min() == pytest.approx(1 / optimum_of(matrix), rel=1e-9)
        assert (multipliers @ matrix).max() == pytest.approx(1 / optimum_of(matrix), rel=1e-9)


def test_it_stops_at_the_deadline():
    assert simplex.solve_game(np.eye(3)) is not None
    assert simplex.solve_game(np.eye(3), deadline=-np.inf) is None
