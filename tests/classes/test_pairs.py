"""The screened scan may never lose the hardest pair: hold it to the scan that looks at every one."""

import numpy as np
import pytest

import fdesign_cvx as fd
from fdesign_cvx.classes.pairs.plain import PlainOracle
from fdesign_cvx.classes.pairs.screened import ScreenedOracle
from tests.problems import awkward_table
from tests.reference import smooth_table


def mean_square(rows):
    return 0.01 * np.square(rows).mean(axis=1)


@pytest.mark.parametrize("seed", range(150))
def test_the_screen_finds_what_the_plain_scan_finds(seed):
    rng = np.random.default_rng(seed)
    table = awkward_table(rng, rng.integers(2, 200), rng.integers(2, 40))
    functions = fd.FiniteClass(table, targets=table[:, ::2] if seed % 3 == 0 else None)
    weights = rng.dirichlet(np.ones(table.shape[1])) * (rng.random(table.shape[1]) < rng.choice([0.3, 1]))
    span = min(functions.largest_difference(), 1e100)
    nu0 = [0.0, 1e-9 * span**2, 1e-3 * span**2, mean_square if span < 1e100 else 1.0][seed % 4]
    plain = PlainOracle(functions, functions.values, functions.targets, nu0, paired=True)
    screened = ScreenedOracle(functions, functions.values, functions.targets, nu0, client=None)

    payoffs = np.sort(plain.pairs.payoffs(weights))
    found = screened.hardest(weights, int(rng.choice([1, 50])), varied=seed % 2 == 0)
    assert found.payoffs(weights).min(initial=np.inf) == pytest.approx(payoffs.min(initial=np.inf), rel=1e-9, abs=0)
    assert screened.pointwise(weights) == pytest.approx(plain.pointwise(weights), rel=1e-8, abs=0)


def test_a_large_table_is_certified_by_the_independent_checker():
    functions = fd.FiniteClass(smooth_table(6000, 150))
    design = fd.solve(functions, nu0=1e-3)
    assert design.status == "optimal"
    assert fd.verify(functions, design).problems == ()
    assert np.array_equal(fd.solve(functions, nu0=1e-3).weights, design.weights)
