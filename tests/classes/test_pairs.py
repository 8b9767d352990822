"""The screened scan may never lose the hardest pair: hold it to the scan that looks at every one."""

import numpy as np
import pytest

import fdesign_cvx as fd
from fdesign_cvx.arrays import first_copies
from fdesign_cvx.classes.oracle import OutOfTime
from fdesign_cvx.classes.pairs import cuts, encoding, plain, scans, screened, unpaired
from fdesign_cvx.classes.pairs.on_demand import measure_pairs
from fdesign_cvx.classes.pairs.plain import PlainOracle
from fdesign_cvx.classes.pairs.screened import ScreenedOracle
from fdesign_cvx.clock import Clock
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
    assert_agrees(functions, weights, nu0, int(rng.choice([1, 50])), varied=seed % 2 == 0)


def assert_agrees(functions, weights, nu0, count, varied):
    listed = PlainOracle(functions, functions.values, functions.targets, nu0, paired=True)
    oracle = ScreenedOracle(functions, functions.values, functions.targets, nu0, client=None)
    payoffs = listed.pairs.payoffs(weights)
    found = oracle.hardest(weights, count, varied=varied)
    assert found.payoffs(weights).min(initial=np.inf) == pytest.approx(payoffs.min(initial=np.inf), rel=1e-9, abs=0)

    def keys(pairs):
        return np.sort(first_copies(functions.values, functions.targets)[pairs.witnesses]) @ [1, 1 << 20]

    assert listed.pairs[~np.isin(keys(listed.pairs), keys(found))].value(weights) <= found.others
    assert oracle.pointwise(weights) == pytest.approx(listed.pointwise(weights), rel=1e-8, abs=0)
    assert oracle.ceiling(weights) >= listed.pairs.value(weights) * (1 - 1e-12)


def curves(rng, functions, points):
    """A class of one to three parameters, with the features that strain single precision."""
    rates, heights, shifts = rng.lognormal(0, [0.7, 0.3, 0.2] * (np.arange(3) <= rng.integers(3)), (functions, 3)).T
    table = heights[:, None] * np.exp(-np.outer(rates, np.linspace(0, 3, points))) + shifts[:, None]
    if rng.random() < 0.5:
        copies = rng.integers(functions, size=(2, 20))
        table[copies[0]] = table[copies[1]] + rng.choice([1e-13, 1e-8, 1e-5]) * rng.normal(size=(20, points))
    table += rng.choice([0, 0, 1e9])
    return table.astype(np.float32) if rng.random() < 0.2 else table * rng.choice([1, 1, 1e-170, 1e160])


@pytest.fixture
def cuts_taken(monkeypatch):
    """Send tables of any shape to the scan by cuts, let it take its time, and list what it returns."""
    taken = []

    def by_cuts(*question):
        taken.append(scans.by_cuts(*question))
        return taken[-1]

    for name, value in {"LEAST_ROWS": 0, "ROWS_PER_TARGET": 0, "TILE_WORK": 1e6}.items():
        monkeypatch.setattr(scans, name, value)
    monkeypatch.setattr(screened, "by_cuts", by_cuts)
    # With no guess to start from, the cuts must find every pair themselves.
    monkeypatch.setattr(ScreenedOracle, "guess", lambda *_: None)
    return taken


@pytest.mark.parametrize("seed", range(80))
def test_cuts_find_what_the_plain_scan_finds(seed, cuts_taken):
    rng = np.random.default_rng(seed)
    table = (curves if seed % 2 else awkward_table)(rng, rng.integers(200, 500), rng.integers(2, 10))
    split = {0: (table, table[:, ::2]), 1: (table[:, 1:], table[:, :1] * 1e-6)}.get(seed % 5, (table, None))
    functions = fd.FiniteClass(split[0], targets=split[1])
    points = len(functions.points)
    weights = rng.dirichlet(np.ones(points)) * (rng.random(points) < rng.choice([0.6, 1]))
    nu0 = rng.choice([0, 1e-9, 1e-3]) * min(functions.largest_difference(), 1e100) ** 2
    assert_agrees(functions, weights, nu0, int(rng.choice([1, 50])), varied=seed % 3 == 0)
    assert len(cuts_taken) == 2
    assert None not in cuts_taken


def test_tiles_take_over_when_cuts_run_out_of_budget(cuts_taken, monkeypatch):
    monkeypatch.setattr(scans, "TILE_WORK", 0.01)
    monkeypatch.setattr(scans, "CURVE_WORK", 0.01)
    assert_agrees(fd.FiniteClass(smooth_table(300, 8)), np.full(8, 1 / 8), 1e-3, 1, varied=False)
    assert cuts_taken == [None, None]


def test_a_search_that_overdraws_its_budget_skips_no_target():
    table = fd.FiniteClass(smooth_table(100, 4)).values
    order = np.arange(len(table))
    denominator = scans.denominator_of(table, np.full(4, 0.25), 1e-3)
    cloud = cuts.project(denominator, order, np.eye(4))
    assert cuts.hardest_of_targets(denominator, cloud, table, np.zeros(4), 1, budget=1.0) == ([], np.inf)


def test_later_scans_and_projected_ones_lose_nothing(monkeypatch):
    monkeypatch.setattr(encoding, "DENSE_ROWS", 0)
    rng = np.random.default_rng(0)
    functions = fd.FiniteClass(smooth_table(200, 120) + 1e-4 * rng.normal(size=(200, 120)))
    listed = PlainOracle(functions, functions.values, functions.targets, 1e-6, paired=True)
    oracle = ScreenedOracle(functions, functions.values, functions.targets, 1e-6, client=None)
    for sparsity in 1, 0.05, 1, 0.3, 0.9:
        weights = rng.dirichlet(np.ones(120)) * (rng.random(120) < sparsity)
        assert oracle.hardest(weights).value(weights) == pytest.approx(listed.pairs.value(weights), rel=1e-9)


def test_the_ceiling_of_a_linear_family_is_close_to_its_value():
    rng = np.random.default_rng(0)
    functions = fd.FiniteClass(rng.normal(size=(1000, 2)) @ np.vander(np.linspace(-1, 1, 50), 2).T)
    oracle, weights = functions.oracle(1e-4), np.full(50, 0.02)
    assert 1 <= oracle.ceiling(weights) / oracle.hardest(weights).value(weights) < 1.01


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("points", [30, 150], ids=["by pairs", "by a matrix product"])
def test_pairs_on_demand_are_the_differences_themselves(seed, points):
    rng = np.random.default_rng(seed)
    table = fd.FiniteClass(awkward_table(rng, 40, points)).values
    first, second = np.triu_indices(len(table), 1)
    stored = fd.Differences.of(table[first].astype(float) - table[second], 0.0)
    on_demand = measure_pairs(table, table, np.column_stack([first, second]), 0.0)
    weights = rng.dirichlet(np.full(points, 0.3))
    assert np.array_equal(on_demand.where, stored.where)
    assert on_demand.payoffs(weights) == pytest.approx(stored.payoffs(weights), rel=1e-12, abs=0)
    for columns in slice(None), slice(7, 19), slice(None, None, 4), np.array([20, 3, -1]), weights > 0.01:
        assert np.allclose(on_demand.squares(columns), stored.squares(columns), rtol=1e-14, atol=0)


@pytest.mark.parametrize("nu0", [0.0, 0.1, mean_square])
def test_differences_too_many_to_copy_give_the_same_design(monkeypatch, nu0):
    table = smooth_table(300, 200).astype(np.float32)
    table[7] = 0
    functions = fd.FiniteClass.from_differences(table, targets=table[:, ::3])
    expected = fd.solve(functions, nu0=nu0)
    monkeypatch.setattr(unpaired, "STORED_CELLS", 0)
    design = fd.solve(functions, nu0=nu0)
    assert design.value == pytest.approx(expected.value, rel=1e-6)
    assert fd.verify(functions, design).holds


def test_a_wide_table_with_few_rows_has_the_same_value_at_each_target(monkeypatch):
    functions = fd.FiniteClass(smooth_table(20, 1300))
    weights = np.random.default_rng(0).dirichlet(np.ones(1300))
    squares = np.square(functions.values[:, None] - functions.values).reshape(-1, 1300)
    expected = (squares / (1e-3 + squares @ weights)[:, None]).max(axis=0)
    assert functions.hardest(weights, 1e-3).value(weights) == pytest.approx(expected.max(), rel=1e-12)
    monkeypatch.setattr(plain, "POINTWISE_CELLS", 0)
    assert functions.oracle(1e-3).pointwise(weights) == pytest.approx(expected, rel=1e-8)


def test_only_a_tall_table_with_few_parameters_is_cut():
    rng = np.random.default_rng(0)
    basis = rng.normal(size=(3, 60))
    for table, axes in [
        (rng.normal(size=(2000, 3)) @ basis, 3),
        (rng.normal(size=(700, 3)) @ basis, None),
        (rng.normal(size=(2000, 60)), None),
    ]:
        found = scans.axes_for_cuts(fd.FiniteClass(table).oracle(1e-3).table, np.full(60, 1 / 60), 1e-3)
        assert (found if found is None else found.shape[1]) == axes


def test_a_scan_gives_up_at_its_cutoff():
    oracle = fd.FiniteClass(smooth_table(700, 30)).oracle(1e-3)
    oracle.cutoff = Clock(0)
    with pytest.raises(OutOfTime):
        oracle.hardest(np.full(30, 1 / 30))


def test_a_large_table_is_certified_by_the_independent_checker():
    functions = fd.FiniteClass(smooth_table(6000, 150))
    design = fd.solve(functions, nu0=1e-3)
    assert design.status == "optimal"
    assert fd.verify(functions, design).problems == ()
    assert np.array_equal(fd.solve(functions, nu0=1e-3).weights, design.weights)
