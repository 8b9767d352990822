"""Linear classes, against published designs and plain cvxpy formulations."""

from itertools import product

import cvxpy as cp
import numpy as np
import pytest
from scipy.optimize import LinearConstraint

import fdesign_cvx as fd
from fdesign_cvx.clock import Clock
from tests.reference import PUBLISHED, linear_loss

ENTRIES = {entry["id"]: entry for entry in PUBLISHED["entries"]}
MODELS = {
    "compartmental": lambda t, a, e, s: s * (np.exp(-e * t) - np.exp(-a * t)),
    "michaelis": lambda x, V, K: V * x / (K + x),
    "emax": lambda x, e0, emax, ed50: e0 + emax * x / (ed50 + x),
    "loglinear": lambda x, t0, t1, t2: t0 + t1 * np.log(x + t2),
    # Its gradient is the logistic model's, times the square root of the binomial weight.
    "logistic": lambda x, a, b: 2 * np.arctan(np.exp(b * (x - a) / 2)),
    "bisubstrate": lambda x, V, K1, K2: V * x[:, 0] * x[:, 1] / ((K1 + x[:, 0]) * (K2 + x[:, 1])),
}


def optimum(functions, **options):
    design = fd.solve(functions, **options)
    assert design.status == "optimal"
    assert fd.verify(functions, design).problems == ()
    return design


def named(*parts):
    ids = [name for name in ENTRIES if any(part in name for part in parts) and not name.startswith("TRAP")]
    return pytest.mark.parametrize("entry", [ENTRIES[name] for name in ids], ids=ids)


def quadratic(*levels):
    linear = np.array([(1, *point) for point in product(*levels)], dtype=float)
    first, second = np.triu_indices(len(levels) + 1)
    return linear[:, first] * linear[:, second]


def by_cvxpy(features, criterion, nu0, targets, cap=1.0, cost=None):
    weights, size = cp.Variable(len(features), nonneg=True), features.shape[1]
    information = features.T @ cp.diag(weights) @ features + nu0 * np.eye(size)
    variances = [cp.matrix_frac(target, information) for target in targets]
    objective = {
        "G": cp.max(cp.hstack(variances)),
        "D": -cp.log_det(information),
        "A": cp.matrix_frac(np.eye(size), information),
        "E": -cp.lambda_min(information),
        "I": sum(variances),
    }[criterion]
    constraints = [cp.sum(weights) == 1, weights <= cap] + ([] if cost is None else [cost @ weights <= 0.35])
    cp.Problem(cp.Minimize(objective), constraints).solve(solver="CLARABEL")
    return linear_loss(features, weights.value.clip(0), criterion, nu0, targets)


@pytest.mark.parametrize("criterion", "GDAEI")
@pytest.mark.parametrize("setting", ["plain", "ridge", "targets", "limits"])
def test_agrees_with_cvxpy(criterion, setting):
    rng = np.random.default_rng(0)
    features, nu0 = rng.normal(size=(25, 3)), 0.5 * (setting == "ridge")
    targets = rng.normal(size=(4, 3)) if setting == "targets" else None
    cap, cost = (0.15, rng.random(25)) if setting == "limits" else (1.0, None)
    constraints = [] if cost is None else [LinearConstraint(cost, ub=0.35)]
    functions = fd.LinearClass(features, targets=targets)
    design = optimum(functions, criterion=criterion, nu0=nu0, weight_bounds=(0, cap), constraints=constraints)
    assert design.value == pytest.approx(linear_loss(features, design.weights, criterion, nu0, targets), rel=1e-10)
    assert design.value == pytest.approx(by_cvxpy(features, criterion, nu0, functions.targets, cap, cost), rel=1e-5)


@named("poly")
def test_published_polynomial_designs(entry):
    grid = np.union1d(np.linspace(-1, 1, 41).round(12), np.round(entry["support"], 12))
    features, criterion, targets = np.vander(grid, len(entry["support"]), increasing=True), entry["criterion"], None
    if criterion == "c":
        criterion, targets = "G", [entry["c"]]
    elif criterion == "I":
        targets = np.linalg.cholesky(entry["moment_matrix"]).T * 3**0.5
    design = optimum(fd.LinearClass(features, targets=targets), criterion=criterion)
    published = np.zeros(len(grid))
    published[np.searchsorted(grid, np.round(entry["support"], 12))] = entry["weights"]
    assert design.value == pytest.approx(linear_loss(features, published, criterion, targets=targets), rel=1e-6)
    if len(entry["support"]) > 2 or criterion != "E":  # the straight line has many E-optimal designs
        assert design.weights == pytest.approx(published, abs=1e-4)


@named("compartmental_D", "michaelis", "emax_D", "loglinear", "logistic", "bisubstrate")
def test_published_locally_optimal_designs(entry):
    space, support = np.reshape(entry["space"], (-1, 2)), np.reshape(entry["support"], (len(entry["weights"]), -1))
    points = np.vstack([list(product(*(np.linspace(*side, 38)[1:-1] for side in space))), support]).squeeze()
    functions = fd.LinearClass.from_model(MODELS[entry["id"].split("_")[0]], points, entry["theta"])
    design = optimum(functions, criterion="D")
    assert -len(entry["theta"]) * np.log(design.value) == pytest.approx(entry["check"]["logdet"], abs=1e-5)
    assert design.weights[-len(support) :] == pytest.approx(entry["weights"], abs=1e-3)


@named("compartmental_c", "compartmental_L")
def test_published_designs_for_functions_of_the_parameters(entry):
    features = fd.LinearClass.from_model(MODELS["compartmental"], np.linspace(0, 48, 9601), entry["theta"]).features
    targets = entry.get("K") or [entry["c"]]
    design = optimum(fd.LinearClass(features, targets=targets), criterion="I")
    assert design.value * len(targets) == pytest.approx(entry["value"], rel=1e-3)
    assert len(design.support) <= 6


def test_published_minimum_effective_dose():
    entry = ENTRIES["emax_MED_line5"]
    features = fd.LinearClass.from_model(MODELS["emax"], entry["grid"], entry["theta"]).features
    assert optimum(fd.LinearClass(features, targets=[entry["c"]])).weights == pytest.approx(entry["weights"], abs=1e-3)


@pytest.mark.parametrize(
    ("name", "levels"),
    [(f"quadratic_3^{k}_D", [(-1, 0, 1)] * k) for k in (2, 3, 4)]
    + [("cvxoptdes_quadratic_5x5x3", [range(-2, 3), range(-2, 3), (-1, 0, 1)])],
)
def test_published_response_surfaces(name, levels):
    design = optimum(fd.LinearClass(quadratic(*levels)), criterion="D")
    assert 1 / design.value == pytest.approx(ENTRIES[name]["det_root_p"], rel=2e-6)


@named("spring_balance")
def test_published_weighing_designs(entry):
    features = np.array(list(product([0, 1], repeat=len(entry["M"]))))
    weights = optimum(fd.LinearClass(features), criterion="D").weights
    assert features.T * weights @ features == pytest.approx(np.array(entry["M"]), abs=1e-4)


@named("rage")
def test_published_transductive_bandit_designs(entry):
    arms = np.array(entry["X"])
    targets = (arms[0] - arms[1:]) / ((arms[0] - arms[1:]) @ entry["theta"])[:, None]
    assert optimum(fd.LinearClass(arms, targets=targets)).value == pytest.approx(entry["rho_star"], rel=1e-6)


def test_designs_from_the_manuals_of_other_packages():
    parabola = optimum(fd.LinearClass(np.vander(np.linspace(1, 2, 101), 3)), criterion="D")
    assert (np.array(parabola.support) / 100 + 1).tolist() == ENTRIES["algdesign_quadratic_1_2"]["support"]
    factorial = optimum(fd.LinearClass([(1, *x) for x in ENTRIES["algdesign_issue22_A"]["support"]]), criterion="A")
    assert factorial.value == pytest.approx(ENTRIES["algdesign_issue22_A"]["trace_Minv"])
    entry = ENTRIES["dosefinding_bounds"]
    line = fd.LinearClass(np.vander(entry["grid"], 2))
    bounded = optimum(line, criterion="D", weight_bounds=(entry["lower"], entry["upper"]))
    assert bounded.weights == pytest.approx(entry["weights"], abs=1e-6)


@pytest.mark.parametrize("criterion", "GDAEI")
def test_ties_leave_a_small_support_and_no_dust(criterion):
    angles = np.linspace(0, np.pi, 360, endpoint=False)
    design = optimum(fd.LinearClass(np.column_stack([np.cos(angles), np.sin(angles)])), criterion=criterion)
    assert design.value == pytest.approx(4 if criterion == "A" else 2)
    assert len(design.support) <= 4
    assert design.weights[design.weights > 0].min() > 1e-6


@pytest.mark.parametrize("criterion", "GDAEI")
def test_very_many_candidates_have_the_optimum_of_the_few_that_matter(criterion):
    fine, coarse = quadratic(*[np.linspace(-1, 1, 201)] * 2), quadratic(*[(-1, 0, 1)] * 2)
    expected = optimum(fd.LinearClass(coarse), criterion=criterion, nu0=0.01).value
    design = optimum(fd.LinearClass(fine, targets=coarse), criterion=criterion, nu0=0.01)
    assert design.value == pytest.approx(expected, rel=2e-6)


def test_a_singular_optimum():
    grid = np.linspace(-1, 1, 21)
    design = optimum(fd.LinearClass(np.vander(grid, 4), targets=np.vander(grid[[7]], 4)))
    assert (design.support, design.value) == ([7], pytest.approx(1))


def test_an_equation_on_the_weights():
    grid = np.linspace(-1, 1, 101)
    design = optimum(fd.LinearClass(np.vander(grid, 2)), criterion="D", constraints=LinearConstraint(grid, 0.6, 0.6))
    assert design.weights[[0, -1]] == pytest.approx([0.2, 0.8])


def test_limits_that_hide_a_direction():
    upper = [1, 1, 0]
    assert optimum(fd.LinearClass(np.eye(3), targets=[[1, 1, 0]]), weight_bounds=(0, upper)).value == pytest.approx(4)
    with pytest.raises(fd.InfeasibleError, match="infinite"):
        fd.solve(fd.LinearClass(np.eye(3)), weight_bounds=(0, upper))


def test_bisection_agrees():
    functions = fd.LinearClass([[1.0, 2], [2, 0], [2, 1]])
    assert optimum(functions, nu0=2, method="bisection", tol=1e-5).value == pytest.approx(0.98412, abs=2e-5)


def test_a_net_of_linear_functions_approaches_the_linear_class():
    """Lemma 3.1: the ball of differences, sampled ever more finely."""
    features = np.random.default_rng(1).normal(size=(15, 2))
    linear, shortfalls = optimum(fd.LinearClass(features), nu0=0.3).value, []
    for count in 4, 32, 256:
        angles = np.arange(count) * np.pi / count
        net = np.column_stack([np.cos(angles), np.sin(angles)]) @ features.T
        shortfalls.append(1 - fd.solve(fd.FiniteClass.from_differences(net), nu0=0.3).value / linear)
    assert shortfalls[0] > shortfalls[1] > shortfalls[2] > -1e-6
    assert shortfalls[2] < 1e-3


@pytest.mark.parametrize("criterion", "GI")
def test_one_target_needs_no_more_points_than_features(criterion):
    """Elfving: every design on a cube's face whose mean is the face's centre is optimal for that centre."""
    face = np.array([(1, *corner) for corner in product([-1, 1], repeat=5)])
    design = optimum(fd.LinearClass(face, targets=np.eye(1, 6)), criterion=criterion)
    assert design.value == pytest.approx(1)
    assert len(design.support) <= 6


@pytest.mark.parametrize("criterion", "GDAI")
@pytest.mark.parametrize("apart", [False, True])
def test_a_ridge_with_more_features_than_points(criterion, apart):
    rng = np.random.default_rng(0)
    features, targets = rng.normal(size=(4, 12)), rng.normal(size=(2, 12)) if apart else None
    functions = fd.LinearClass(features, targets=targets)
    design = optimum(functions, criterion=fd.criteria.Determinant() if criterion == "D" else criterion, nu0=0.5)
    assert design.value == pytest.approx(by_cvxpy(features, criterion, 0.5, functions.targets), rel=1e-5)


def awkward_features(rng):
    count, width = rng.choice([10, 30, 200, 2000]), rng.integers(1, 9)
    few = rng.normal(size=(width + 3, width))
    return [
        rng.normal(size=(count, width)) * 10.0 ** rng.uniform(-3, 3, width),
        rng.standard_cauchy(size=(count, width)),
        np.vander(np.linspace(rng.choice([-1, 0]), 1, count), width),
        quadratic(*[np.linspace(-1, 1, rng.choice([3, 5]))] * rng.integers(1, 4)),
        np.vstack([np.eye(width), rng.integers(0, 2, (count, width))]),
        np.vstack([few, few[rng.integers(len(few), size=count)]]),
    ][rng.integers(6)]


@pytest.mark.parametrize("seed", range(120))
def test_a_hard_problem_is_proved_on_few_points_with_no_dust(seed):
    rng = np.random.default_rng(seed)
    features, criterion = awkward_features(rng), str(rng.choice(list("GGGDAEI")))
    count, width = features.shape
    choices = None, rng.normal(size=(1, width)), features[rng.integers(count, size=3)], rng.normal(size=(300, width))
    functions = fd.LinearClass(features, targets=choices[rng.integers(4)] if criterion in "GI" else None)
    cost, options = rng.random(count), {"tol": rng.choice([1e-6, 1e-6, 1e-2, 0.5])}
    if seed % 3 == 0:
        options["weight_bounds"] = rng.choice([0, 0.3]) / count, max(1.5 / count, rng.choice([0.05, 1]))
    if seed % 4 == 0:
        options["constraints"] = LinearConstraint(cost, rng.choice([0, cost.mean()]), cost.mean())
    design = optimum(functions, criterion=criterion, nu0=rng.choice([0, 0, 1e-4, 0.1, 10]), **options)
    assert design.weights[design.weights > 0].min() > 1e-9
    if design.limits is None:
        assert len(design.support) <= (width if len(functions.targets) == 1 else width * (width + 1) // 2 + 1)


@pytest.mark.parametrize("tol", [1e-6, 1e-2])
def test_rough_rounds_meet_equations_too(tol):
    groups = 1.0 * (np.random.default_rng(0).random((2, 40_001)) < 0.4)
    shares = LinearConstraint(groups, groups.mean(axis=1), groups.mean(axis=1))
    functions = fd.LinearClass(np.vander(np.linspace(0, 1, 40_001), 8))
    assert len(optimum(functions, criterion="E", nu0=10, constraints=shares, tol=tol, time_limit=20).support) < 40


def sensitivities(features, design):
    """The equivalence theorem's: under D they are at most the number of features."""
    information = features.T * design.weights @ features
    return np.vecdot(features @ np.linalg.inv(information), features)


@pytest.mark.parametrize("criterion", "GDAEI")
def test_small_caps_agree_with_copies_that_share_a_large_one(criterion):
    features = np.random.default_rng(0).normal(size=(40, 3))
    expected = optimum(fd.LinearClass(features), criterion=criterion, weight_bounds=(0, 0.1)).value
    design = optimum(fd.LinearClass(features.repeat(50, axis=0)), criterion=criterion, weight_bounds=(0, 0.1 / 50))
    assert design.value == pytest.approx(expected, rel=2e-6)


@pytest.mark.parametrize("lower", [0, 1e-4])
def test_many_constraints_are_met_from_the_start(lower):
    rng = np.random.default_rng(0)
    functions = fd.LinearClass(rng.normal(size=(1000, 3)))
    rows = rng.normal(size=(40, 1000))
    options = {"criterion": "D", "weight_bounds": (lower, None), "constraints": LinearConstraint(rows, ub=-0.02)}
    hurried = fd.solve(functions, time_limit=1e-9, **options)
    assert hurried.status == "time_limit"
    assert (rows @ hurried.weights).max() <= -0.02 + 1e-8
    assert fd.verify(functions, hurried).holds
    assert optimum(functions, **options).value < hurried.value < np.inf


def test_many_constraints_that_contradict_each_other_are_refused():
    rng = np.random.default_rng(0)
    with pytest.raises(fd.InfeasibleError):
        fd.solve(fd.LinearClass(rng.normal(size=(300, 2))), constraints=LinearConstraint(rng.random((40, 300)), ub=0.2))


def test_a_floor_and_a_budget_on_more_points_than_can_move_at_once():
    rng = np.random.default_rng(0)
    functions = fd.LinearClass(rng.normal(size=(13_000, 30)))
    budget = LinearConstraint(rng.random(13_000), ub=0.3)
    optimum(functions, criterion="D", weight_bounds=(1e-5, None), constraints=budget, tol=0.01)


@pytest.mark.parametrize("criterion", "GDA")
def test_ctrl_c_in_the_first_round_keeps_the_start(criterion, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("fdesign_cvx.solvers.linear.program.interior_point", interrupt)
    features = np.random.default_rng(0).normal(size=(20, 3))
    with pytest.raises(fd.Interrupted) as caught:
        fd.solve(fd.LinearClass(features), criterion=criterion)
    design = caught.value.design
    assert design.value == pytest.approx(linear_loss(features, design.weights, criterion))


@pytest.mark.parametrize(
    ("count", "options"), [(40_000, {}), (400, {"nu0": 0.1}), (900, {"weight_bounds": (0, 0.004)})]
)
def test_time_may_run_out_at_any_look_at_the_clock(count, options, monkeypatch):
    functions = fd.LinearClass(np.random.default_rng(0).normal(size=(count, 3 if options else 8)))
    for allowed in [*range(8), *range(8, 90, 13)]:
        answers = iter([False] * allowed)
        monkeypatch.setattr(Clock, "expired", property(lambda _, answers=answers: next(answers, True)))
        design = fd.solve(functions, **options)
        assert design.value < np.inf
        assert design.status in ("optimal", "time_limit")
        assert fd.verify(functions, design).problems == ()


@pytest.mark.parametrize("criterion", "DA")
@pytest.mark.parametrize("limited", [False, True])
def test_a_wide_ridge_has_a_short_certificate_that_is_saved_and_checked(criterion, limited, tmp_path):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(6, 80)) * rng.uniform(0.1, 1, (6, 1))
    functions = fd.LinearClass(features)
    limits = {"weight_bounds": (0, 0.3), "constraints": LinearConstraint(np.arange(6), ub=2)} if limited else {}
    design = optimum(functions, criterion=criterion, nu0=0.5, **limits)
    assert design.value == pytest.approx(linear_loss(features, design.weights, criterion, 0.5), rel=1e-12)
    assert design.certificate.witnesses.shape == (6, 80)
    fd.save_design(design, tmp_path / "design.json")
    bracket = fd.verify(functions, fd.load_design(tmp_path / "design.json"))
    assert bracket.holds
    assert bracket.lower == pytest.approx(design.lower_bound, rel=1e-10)
    # The same certificate must not pass for points outside its span.
    other = fd.LinearClass(rng.normal(size=(6, 80)))
    assert fd.verify(other, design).lower <= optimum(other, criterion=criterion, nu0=0.5, **limits).value


def test_thousands_of_tied_points_are_cut_to_the_number_of_moments():
    """Every point of a 3**7 grid may be in a D-optimal design for a quadratic, which has 274 distinct moments there."""
    features = quadratic(*[(-1, 0, 1)] * 7)
    design = optimum(fd.LinearClass(features), criterion="D")
    assert sensitivities(features, design).max() == pytest.approx(features.shape[1], rel=1e-6)
    assert len(design.support) <= 274


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("criterion", "GD")
def test_screened_passes_miss_no_point(criterion, seed):
    rng = np.random.default_rng(seed)
    width = 1 + 2 * seed
    features = rng.standard_t([3, 30][seed % 2], size=(40_000, width)) * 10.0 ** rng.uniform(-2, 2, width)
    design = fd.solve(fd.LinearClass(features), criterion=criterion)
    assert design.status == "optimal"
    assert sensitivities(features, design).max() == pytest.approx(width, rel=1e-6)


@pytest.mark.parametrize("width", [2, 8])
def test_a_strong_ridge_on_many_points_puts_all_weight_on_the_longest(width):
    functions = fd.LinearClass(np.vander(np.linspace(0, 1, 40_000), width))
    assert optimum(functions, criterion="D", nu0=100).support == [39_999]


def test_small_caps_on_a_fine_grid_take_few_rounds():
    design = optimum(fd.LinearClass(np.vander(np.linspace(-1, 1, 5000), 4)), weight_bounds=(None, 1 / 500))
    assert len(design.history) < 20


@pytest.mark.parametrize("count", [10_000, 200_000])
def test_a_screened_solve_names_the_hardest_target(count):
    features = np.random.default_rng(1).normal(size=(count, 9))
    design = fd.solve(fd.LinearClass(np.asfortranarray(features)), tol=1e-3)
    variances = np.vecdot(features @ np.linalg.inv(features.T * design.weights @ features), features)
    assert design.value == pytest.approx(variances.max())
    assert variances[int(design.hardest.split()[-1])] == pytest.approx(variances.max(), rel=1e-9)


def test_a_budget_with_caps_on_very_many_points():
    rng = np.random.default_rng(0)
    functions = fd.LinearClass(rng.normal(size=(12_000, 3)))
    budget = LinearConstraint(rng.random(12_000), ub=0.4)
    design = fd.solve(functions, criterion="D", weight_bounds=(0, 1 / 6000), constraints=budget)
    assert design.status == "optimal"
    assert fd.verify(functions, design).holds
