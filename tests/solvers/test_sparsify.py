import math

import numpy as np
import pytest

import fdesign_cvx as fd
from tests.reference import linear_loss, smooth_table, value_of

TABLE = smooth_table(15, 400)


def test_sparsify_reports_the_value_of_its_own_draws():
    functions = fd.FiniteClass(TABLE)
    design = fd.sparsify(functions, np.ones(400), 20, nu0=0.01, seed=3)
    assert design.weights * 20 == pytest.approx((design.weights * 20).round())
    assert design.value == pytest.approx(value_of(TABLE, design.weights, 0.01))
    assert fd.verify(functions, design).holds
    assert fd.sparsify(functions, np.ones(400), 20, nu0=0.01, seed=3).support == design.support


def test_an_optimal_design_passes_on_its_nu0_and_its_bound():
    functions = fd.FiniteClass(smooth_table(60, 50))
    best = fd.solve(functions, nu0=0.01)
    design = fd.sparsify(functions, best)
    assert (design.nu0, design.lower_bound) == (0.01, pytest.approx(best.value))
    assert set(design.support) <= set(best.support)


def test_too_few_draws_have_an_infinite_value():
    for functions in fd.catalog.singletons(5), fd.catalog.polynomials(2, range(5)):
        design = fd.sparsify(functions, np.ones(5), 1)
        assert design.value == np.inf
        assert fd.verify(functions, design).holds


def test_the_number_of_draws():
    expected = 2.479 * value_of(TABLE, np.ones(400)) * math.log(105 / 0.01)
    assert fd.draws_needed(fd.FiniteClass(TABLE), np.ones(400), delta=0.01) == pytest.approx(expected, abs=1)
    one_target = fd.FiniteClass(TABLE, targets=TABLE[:, :1])
    assert fd.draws_needed(one_target, np.ones(400), delta=0.01) == pytest.approx(expected, abs=1)


def test_the_guarantee_for_a_linear_class():
    functions = fd.catalog.polynomials(4, np.linspace(-1, 1, 500))
    draws = fd.draws_needed(functions, np.ones(500), factor=1.5)
    values = [fd.sparsify(functions, np.ones(500), draws, seed=seed).value for seed in range(10)]
    assert max(values) <= 1.5 * linear_loss(functions.features, np.ones(500), "G")


@pytest.mark.parametrize(
    ("functions", "design", "options", "message"),
    [
        (fd.catalog.singletons(3), [1, 0, 0], {}, "too large"),
        (fd.catalog.singletons(3), [1, 1, 1], {"factor": 1}, "factor"),
        (fd.catalog.singletons(3), [1, 1, 1], {"delta": 0}, "delta"),
        (fd.HolderClass([0, 1, 2], beta=1), [1, 1, 1], {}, "give sparsify `draws`"),
    ],
)
def test_bad_input(functions, design, options, message):
    with pytest.raises(fd.InputError, match=message):
        fd.draws_needed(functions, design, **options)


def test_a_region_has_no_points_to_draw():
    line = fd.LinearClass.from_formula("x", fd.Region({"x": (0, 1)}))
    with pytest.raises(fd.InputError, match="Region"):
        fd.sparsify(line, fd.solve(line))
