import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import LinearConstraint

import fdesign_cvx as fd
from fdesign_cvx.planning.tabu import TabuSearch
from tests.reference import PUBLISHED, full_game, linear_loss, smooth_table, value_of

ENTRIES = {entry["id"]: entry for entry in PUBLISHED["entries"]}
LINE = np.linspace(-1, 1, 21)
TABLE = smooth_table(30, 40)
CURVES = fd.FiniteClass(TABLE)


def quadratic(settings):
    linear = np.column_stack([np.ones(len(settings)), settings])
    first, second = np.triu_indices(linear.shape[1])
    return linear[:, first] * linear[:, second]


CUBE = quadratic(list(product([-1, 0, 1], repeat=3)))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("criterion", "DI")
def test_matches_the_published_response_surface(criterion, seed):
    published = quadratic(ENTRIES["algdesign_quadratic_3^3_N14"]["design"])
    counts = fd.plan(fd.LinearClass(CUBE), 14, criterion=criterion, seed=seed).counts
    assert linear_loss(CUBE, counts, criterion) <= linear_loss(published, np.ones(14), criterion, 0, CUBE) + 1e-9


@pytest.mark.parametrize("case", ENTRIES["algdesign_issue15_exact"]["cases"])
def test_published_replicates(case):
    plan = fd.plan(fd.LinearClass(np.vander(LINE, len(case["support"]))), case["N"], criterion="D")
    assert LINE[plan.support] == pytest.approx(case["support"])
    assert plan.counts[plan.support].tolist() == case["counts"]
    assert plan.status == "optimal"


@pytest.mark.parametrize(("size", "determinant"), ENTRIES["hadamard_maxdet"]["max_abs_det_X"].items())
def test_maximal_determinants(size, determinant):
    signs = np.array(list(product([-1.0, 1.0], repeat=int(size))))
    counts = fd.plan(fd.LinearClass(signs), int(size), criterion="D").counts
    assert abs(np.linalg.det(np.repeat(signs, counts, axis=0))) == pytest.approx(determinant)


@pytest.mark.parametrize("dimension", range(2, 6))
def test_fewest_points_that_tell_corners_apart(dimension):
    corners = np.array(list(product([0, 1], repeat=dimension)))
    functions = fd.FiniteClass((corners[:, None] != corners).sum(axis=2))
    fewest = ENTRIES["hypercube_metric_dimension"]["min_test_cover"][str(dimension)]
    assert fd.plan(functions, fewest, nu0=0).value < np.inf
    with pytest.raises(fd.InfeasibleError, match="tells all the members apart"):
        fd.plan(functions, fewest - 1, nu0=0)


def test_few_runs_on_more_pairs_than_are_pooled():
    table = np.random.default_rng(0).normal(size=(80, 6)) @ np.random.default_rng(1).normal(size=(6, 30))
    game = full_game(table, 1e-3)
    best = max((game[:, [i]] + game[:, [j]] + game).min(axis=0).max() for i in range(30) for j in range(i + 1))
    assert fd.plan(fd.FiniteClass(table), 3, nu0=1e-3).value == pytest.approx(3 / best)


def test_time_buys_a_proof():
    functions = fd.FiniteClass(np.random.default_rng(1).integers(0, 2, (20, 40)))
    quick, proved = fd.plan(functions, 7), fd.plan(functions, 7, time_limit=60)
    assert quick.status == "heuristic"
    assert proved.status == "optimal"
    assert proved.lower_bound * 1.001 < proved.value <= quick.value


def test_no_time_still_gives_a_whole_regular_plan():
    plan = fd.plan(fd.LinearClass(CUBE), 10, criterion="D", time_limit=0)
    assert (plan.counts.sum(), plan.status) == (10, "time_limit")
    assert plan.value == pytest.approx(linear_loss(CUBE, plan.counts, "D"))


def test_bound_is_the_optimum_under_the_same_limits():
    costs, existing = np.linspace(1, 3, 40), np.eye(40, dtype=int)[5] * 2
    plan = fd.plan(
        CURVES, 18, noise=0.1, existing=existing, max_per_point=2, constraints=LinearConstraint(costs, ub=30)
    )
    limits = {"weight_bounds": (existing / 20, 0.1), "constraints": LinearConstraint(costs, ub=1.5)}
    assert plan.lower_bound == pytest.approx(fd.solve(CURVES, nu0=0.01 / 20, **limits).value, rel=1e-5)
    assert plan.value == pytest.approx(value_of(TABLE, plan.total_counts, 0.01 / 20))
    assert plan.total_counts @ costs <= 30


@pytest.mark.parametrize("runs", [10**12])
def test_many_runs_on_few_points_are_shared_out_well(runs):
    plan = fd.plan(CURVES, runs, max_points=8)
    assert plan.counts.sum() == runs
    assert len(plan.support) <= 8
    assert plan.value <= 1.005 * fd.solve(CURVES, nu0=plan.nu0, weight_bounds=(0, np.sign(plan.counts))).value


@pytest.mark.parametrize("criterion", "GDAI")
def test_sensors_match_enumeration(criterion):
    functions = fd.LinearClass.from_samples(np.random.default_rng(0).normal(size=(40, 14)).cumsum(axis=1))
    plan = fd.plan(functions, 2, noise=0.3, criterion=criterion, max_per_point=1)
    pairs = (np.eye(14)[[i, j]].sum(axis=0) for i in range(14) for j in range(i))
    assert plan.value == pytest.approx(min(linear_loss(functions.features, pair, criterion, 0.045) for pair in pairs))


@pytest.mark.parametrize(("criterion", "margin"), [("G", 1.1), ("D", 1.01), ("I", 1.01)])
def test_many_candidates_do_about_as_well_as_a_coarse_part_of_them(criterion, margin):
    grid = np.array(list(product(np.linspace(-1, 1, 161), repeat=2)))
    features, coarse = quadratic(grid), (np.round(grid * 80) % 8 == 0).all(axis=1)
    rough = fd.plan(fd.LinearClass(features[coarse], targets=features), 7, criterion=criterion)
    assert fd.plan(fd.LinearClass(features), 7, criterion=criterion).value <= rough.value * margin


def test_singular_optimum_is_found_and_declared():
    plan = fd.plan(fd.LinearClass(np.vander(LINE, 3), targets=[[0, 1, 0]]), 2)
    assert (plan.support, plan.status, plan.singular) == ([0, 20], "optimal", True)
    assert "Singular" in repr(plan)


def test_a_plan_that_only_nearly_estimates_its_target_is_refused():
    features = [[1, 1e-6], [0.5, 0], [0, 1]]
    assert fd.plan(fd.LinearClass(features, targets=[[1, 0]]), 1).counts.tolist() == [0, 1, 0]


@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_units_do_not_matter(unit):
    plain, scaled = (fd.plan(fd.LinearClass(np.vander(LINE, 3) * u), 5, criterion="A") for u in (1, unit))
    assert scaled.value * unit**2 == pytest.approx(plain.value)


class OneAtATime(fd.FunctionClass):
    def hardest(self, weights, nu0):
        differences = fd.Differences.of((TABLE[:8, None, ::4] - TABLE[:8, ::4]).reshape(-1, 10), nu0)
        return differences[[differences.payoffs(weights).argmin()]]


@pytest.mark.parametrize(("certified", "status"), [(True, "optimal"), (False, "heuristic")])
def test_own_class(certified, status):
    functions = OneAtATime(range(10))
    functions.certified = certified
    plan = fd.plan(functions, 4, nu0=0.01)
    assert plan.value == pytest.approx(fd.plan(fd.FiniteClass(TABLE[:8, ::4]), 4, nu0=0.01).value)
    assert plan.status == status


def test_own_class_with_rows_in_column_order():
    class Transposed(fd.FunctionClass):
        def hardest(self, weights, nu0):
            return fd.Differences.of(np.asfortranarray(TABLE[:9, ::4]), nu0)

    best = fd.plan(fd.FiniteClass.from_differences(TABLE[:9, ::4]), 4, nu0=0.01)
    assert fd.plan(Transposed(range(10)), 4, nu0=0.01).value == pytest.approx(best.value)


def test_an_earlier_plan_can_be_the_existing_runs():
    line = fd.LinearClass(np.vander(LINE, 2))
    first = fd.plan(line, 7)
    second = fd.plan(line, 3, existing=first)
    assert (second.total_counts - second.counts).tolist() == first.counts.tolist()


def test_a_seed_gives_one_result():
    assert fd.plan(CURVES, 11, seed=3).counts.tolist() == fd.plan(CURVES, 11, seed=3).counts.tolist()


def test_labels_and_record():
    functions = fd.FiniteClass(pd.DataFrame(np.eye(3), columns=["a", "b", "c"]))
    plan = pickle.loads(pickle.dumps(fd.plan(functions, 4, existing={"a": 2}, max_per_point={"b": 1})))
    assert plan.to_frame().to_dict("index")["a"]["existing"] == 2
    assert plan.counts[1] <= 1
    assert not plan.counts.flags.writeable
    assert "Plan of 4 runs beside 2 existing" in repr(plan)


def test_interrupt_keeps_the_best_plan(monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(TabuSearch, "kicked", interrupt)
    with pytest.raises(fd.Interrupted) as caught:
        fd.plan(CURVES, 11)
    assert fd.verify(CURVES, caught.value.design).holds


@pytest.mark.parametrize(
    ("runs", "options", "message"),
    [
        (9, {}, "9 runs cannot identify the 10 parameters; ask for at least 10"),
        (8, {"existing": {0: 5}}, "the 9 parameters that the existing runs leave open"),
        (20, {"max_points": 9}, "allow at least 10"),
        (30, {"max_per_point": 1}, "room for 27 new runs"),
        (30, {"max_per_point": 2, "max_points": 12}, "room for 24 runs"),
        (12, {"max_per_point": 1, "existing": {3: 2}}, "Point '3' has 2 existing runs"),
        (12, {"max_points": 1, "existing": {3: 2, 4: 1}}, "existing runs use 2 points"),
        (12, {"constraints": LinearConstraint(np.ones(27), ub=11)}, "No 12 runs meet the constraints"),
        (12, {"constraints": LinearConstraint(np.arange(27) * 2, 301, 301)}, "12 whole runs"),
    ],
)
def test_impossible_requests_name_their_cause(runs, options, message):
    with pytest.raises(fd.InfeasibleError, match=message):
        fd.plan(fd.LinearClass(CUBE), runs, criterion="D", **options)


def test_too_few_runs_for_a_large_table_are_proved_so():
    with pytest.raises(fd.InfeasibleError, match="No plan of 50 runs"):
        fd.plan(fd.FiniteClass(np.tri(101, 100, -1)), 50, nu0=0)


@pytest.mark.parametrize(
    "options",
    [
        {"runs": 0},
        {"runs": 2.5},
        {"noise": -1},
        {"criterion": "D"},
        {"existing": {99: 1}},
        {"existing": {0: 0.5}},
        {"existing": {0: 1e13}},
        {"max_per_point": 0},
        {"max_points": 0},
        {"time_limit": -1},
    ],
)
def test_bad_input(options):
    with pytest.raises(fd.InputError):
        fd.plan(CURVES, **{"runs": 5} | options)


def test_many_runs_keep_to_the_points_of_the_weights():
    times = np.linspace(0.5, 24, 48)
    rates = np.random.default_rng(0).lognormal([0.3, -2], 0.4, (40, 2)).T[..., None]
    functions = fd.FiniteClass(np.exp(-rates[1] * times) - np.exp(-rates[0] * times))
    plan = fd.plan(functions, 10**6, nu0=1e-7)
    assert set(plan.support) <= set(fd.solve(functions, nu0=1e-7).support)
    assert plan.efficiency > 0.9999


def test_few_exact_runs_on_a_fine_grid_are_spread_evenly():
    # The best eight points leave none further than 25 steps, over which a difference climbs at a slope of 2.
    plan = fd.plan(fd.HolderClass(np.linspace(0, 1, 400), beta=1), 8, nu0=1e-9)
    assert plan.value * 1e-9 == pytest.approx((2 * 25 / 399) ** 2, rel=1e-3)


def test_too_few_runs_for_a_models_parameters():
    ranges = {"top": (0.4, 0.8), "half": (2, 60)}
    functions = fd.ParametricClass(fd.catalog.michaelis_menten, [5, 20, 100], ranges, draws=32)
    with pytest.raises(fd.DesignError, match="tells all the members apart"):
        fd.plan(functions, 1, nu0=0)
    assert fd.plan(functions, 2, nu0=0).value < 10


def test_a_plan_names_its_hardest_target_by_its_settings():
    candidates = fd.candidate_grid(load=[0.0, 1.0, 2.0])
    line = fd.LinearClass.from_formula("load", candidates, targets=fd.candidate_grid(load=[3.0]))
    assert fd.plan(line, 4).hardest == "at load=3"


def test_every_arm_gets_its_least_size():
    plan = fd.plan(CURVES, 200, noise=0.35, min_per_point=15, existing={1: 2})
    assert plan.counts.sum() == 200
    assert plan.total_counts[plan.total_counts > 0].min() >= 15
    assert plan.efficiency > 0.8


def test_light_points_that_the_model_needs_get_their_least_size():
    weights = fd.LinearClass(np.diag([1, 100, 100, 100.0]))  # under A the last three are due one run each
    assert fd.plan(weights, 100, criterion="A", min_per_point=10).counts.tolist() == [70, 10, 10, 10]


@pytest.mark.parametrize("runs", [10**4, 10**6])
def test_many_runs_under_a_budget_do_as_well_as_rounding_down(runs):
    features, costs = np.vander(np.linspace(0, 1, 11), 3), np.linspace(1, 10, 11)
    weights = fd.solve(fd.LinearClass(features), constraints=LinearConstraint(costs, ub=3)).weights
    down = np.floor(weights * runs)
    down[0] += runs - down.sum()
    plan = fd.plan(fd.LinearClass(features), runs, constraints=LinearConstraint(costs, ub=3 * runs))
    assert costs @ plan.counts <= 3 * runs * (1 + 1e-12)
    assert plan.value <= linear_loss(features, down, "G") * (1 + 1e-6)


@pytest.mark.parametrize(("offset", "dearest"), [(1e9, 1000), (0, 1e6), (0, 1e15)])
@pytest.mark.parametrize("functions", [fd.LinearClass(np.vander(LINE[::3], 3)), fd.FiniteClass(TABLE[:8, :7])])
def test_an_offset_or_a_prohibitive_cost_changes_nothing(functions, offset, dearest):
    def plan_for(costs, budget):
        return fd.plan(functions, 6, constraints=LinearConstraint(costs, ub=budget))

    plain = plan_for(np.r_[1:7, 1000], 15)
    plan = plan_for(np.r_[1:7, dearest] + offset, 15 + 6 * offset)
    assert np.r_[1:7, 1000] @ plan.counts <= 15
    assert plan.value == pytest.approx(plain.value)
