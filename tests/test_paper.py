"""The claims of Agarwal, Qian, Rakhlin and Zhang (2024), with explicit constants. docs/paper.md is the index.

A test of a loose bound also shows a design that breaks it, or else says that it is vacuous.
"""

import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import fdesign_cvx as fd
from fdesign_cvx.catalog import cheating_code, covering_design
from fdesign_cvx.complexity import disagreement_coefficient, eluder_design, eluder_dimension, star_number
from tests.reference import full_game, optimum_of, smooth_table, value_of

SEEDS = range(4)


def bounded_table(seed, shape=(6, 8)):
    table = smooth_table(*shape, seed) if seed % 2 else np.random.default_rng(seed).normal(size=shape) ** 3
    return table / np.abs(table).max()


def among_blanks(table, blanks):
    """Add points that tell nothing, so that uniform weights are bad."""
    return np.pad(table, [(0, 0), (blanks, 0)])


@pytest.mark.parametrize("seed", SEEDS)
def test_lemma_11_kiefer_wolfowitz(seed):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(60, 4))
    by_g = fd.solve(fd.LinearClass(features @ rng.normal(size=(4, 6))))  # six features, but a span of 4
    by_d = fd.solve(fd.LinearClass(features), criterion="D", tol=1e-9)
    for design in by_g, by_d:
        information = features.T * design.weights @ features
        assert np.vecdot(features @ np.linalg.inv(information), features).max() == pytest.approx(4, rel=1e-4)
        assert len(design.support) <= 4 * 5 / 2
    assert by_g.weights == pytest.approx(by_d.weights, abs=1e-2)


def test_equation_1_needs_infinity_outside_the_range():
    assert np.linalg.pinv(np.diag([1.0, 0.0])).diagonal().max() == 1
    assert fd.solve(fd.LinearClass(np.eye(2))).value == pytest.approx(2)
    assert fd.evaluate(fd.LinearClass(np.eye(2)), [1, 0]).value == np.inf


@pytest.mark.parametrize("seed", SEEDS)
def test_the_inequality_after_equation_2_needs_squares(seed):
    assert fd.solve(fd.FiniteClass([[0], [0.1]])).value * 0.1**2 < 0.1
    table = bounded_table(seed)
    design = fd.solve(fd.FiniteClass(table), nu0=0.01)
    ratios = [((f - g) ** 2).max() / (0.01 + design.weights @ (f - g) ** 2) for f, g in combinations(table, 2)]
    assert max(ratios) == pytest.approx(design.value)


def test_lemma_3_1():
    angles = np.linspace(0, np.pi, 720, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    assert fd.solve(fd.LinearClass(circle), nu0=0.5 / 2).value == pytest.approx(2 / (1 + 0.5))
    features = np.array([[1, 2], [2, 0], [2, 1]])
    ridge_g = fd.solve(fd.LinearClass(features), nu0=2)
    assert fd.solve(fd.FiniteClass.from_differences(circle @ features.T), nu0=2).value == pytest.approx(
        ridge_g.value, rel=1e-4
    )
    ridge_d = fd.solve(fd.LinearClass(features), nu0=2, criterion="D", tol=1e-10)
    assert fd.evaluate(fd.LinearClass(features), ridge_d, criterion="G").value > 1.01 * ridge_g.value


@pytest.mark.parametrize("reach", [3, 100])
@pytest.mark.parametrize("degree", [1, 4])
def test_example_3(degree, reach):
    assert fd.solve(fd.catalog.rational(degree, np.linspace(-reach, reach, 401))).value == pytest.approx(degree + 1)


@pytest.mark.parametrize("seed", SEEDS)
def test_theorem_3_2(seed):
    table = among_blanks(bounded_table(seed, (15, 30)), 3000)
    uniform = np.ones(3030) / 3030
    design = covering_design(fd.FiniteClass(table), nu0=1e-3)
    assert 4 * design.radius**2 <= 1e-3 * design.centres <= 1e-3 * 105
    assert value_of(table, design.weights, 1e-3) <= 2 * design.centres < value_of(table, uniform, 1e-3)
    design = covering_design(fd.FiniteClass(table), nu0=1e-3, radius=0.1)
    for nu0, bound in (1e-3, design.centres + 4 * 0.1**2 / 1e-3), (1.5 * 0.1**2 / design.centres, 4 * design.centres):
        assert value_of(table, design.weights, nu0) <= bound < value_of(table, uniform, nu0)


def peaks(table):
    return np.array([np.abs(f - g).max() for f, g in combinations(table, 2)])


def eluder_sum_bound(functions, nu0, steps):
    """Bound the sum of Lemma E.3 by the eluder dimension."""
    dimension = eluder_dimension(functions, nu0**0.5).lower
    octaves = np.ceil(np.log2(functions.largest_difference() / nu0**0.5))
    return 1 + 4 * octaves * dimension * np.log(1 + np.ceil(steps / dimension) / 3)


@pytest.mark.parametrize("seed", SEEDS)
def test_theorem_4_2_and_lemma_3_3(seed):
    table, nu0, steps = bounded_table(seed), 0.01, 2000
    functions = fd.FiniteClass(table)
    design = fd.greedy(functions, steps, nu0=nu0)
    counts = np.vstack([np.zeros(table.shape[1]), np.eye(table.shape[1])[list(design.picks)].cumsum(axis=0)])
    scores = 1 / (counts / steps @ full_game(table, 0).T + nu0 / peaks(table) ** 2).min(axis=1) / steps
    total, bound = (scores / (1 + scores))[:-1].sum(), eluder_sum_bound(functions, nu0, steps)
    assert (np.diff(scores) <= 1e-15).all()
    assert total <= bound < steps / 2
    assert optimum_of(full_game(table, nu0)) <= design.value <= steps * total / (steps - total)
    assert 2 * bound > table.shape[1]  # so Lemma 3.3 is vacuous here: V* never exceeds the number of points


def test_theorem_4_2_rules_out_uniform_weights():
    table, nu0, steps = among_blanks(np.eye(3), 4000), 1e-4, 2000
    bound = eluder_sum_bound(fd.FiniteClass(np.eye(3)), nu0, steps)
    design = fd.greedy(fd.FiniteClass(table), steps, nu0=nu0)
    assert design.value <= steps * bound / (steps - bound) < value_of(table, np.ones(4003) / 4003, nu0)


def smoothed_eluder_dimension(table, nu0, steps):
    """Definition E.1 on two points, by dynamic programming over how often the first has been taken."""
    squares = np.array([(f - g) ** 2 for f, g in combinations(table, 2)])
    best = np.zeros(1)
    for step in range(1, steps + 1):
        firsts = np.arange(step + 1)
        denominators = steps * nu0 + squares @ [firsts, step - firsts]
        by_first, by_second = (squares.T[:, :, None] / denominators).max(axis=1)
        best = np.maximum(np.r_[-np.inf, best] + by_first, np.r_[best, -np.inf] + by_second)
    return best.max()


@pytest.mark.parametrize("seed", SEEDS)
def test_definition_e_1_lies_between_greedy_and_the_eluder_bound(seed):
    harmonic = (1 / (50 * 0.1 + np.arange(1, 51))).sum()
    assert smoothed_eluder_dimension(np.array([[0, 0], [1, 0]]), 0.1, 50) == pytest.approx(harmonic)
    table, nu0, steps = bounded_table(2 * seed, (5, 2)), 1e-4, 1000
    functions, smoothed = fd.FiniteClass(table), smoothed_eluder_dimension(table, nu0, steps)
    assert fd.greedy(functions, steps, nu0=nu0).value <= steps * smoothed / (steps - smoothed)
    assert smoothed <= eluder_sum_bound(functions, nu0, steps) < steps  # no term of the sum reaches 1


@pytest.mark.parametrize("table", [np.eye(4), np.tri(4), np.random.default_rng(0).integers(3, size=(4, 6)) / 2])
def test_algorithm_2_fills_no_bucket_beyond_the_eluder_dimension(table):
    scale, rng = 0.6, np.random.default_rng(0)
    differences = np.array([f - g for f, g in combinations(table, 2)])
    largest = 0
    for _ in range(100):
        buckets, seen = [], []
        for row, point in rng.choice(np.argwhere(np.abs(differences) > scale), 20):
            squares = differences[row] ** 2
            number = next((k for k, held in enumerate(buckets) if squares[held].sum() < scale**2), len(buckets))
            if number == len(buckets):
                buckets.append([])
            buckets[number].append(point)
            seen.append(point)
            assert squares[seen].sum() >= (number + 1) * scale**2
        largest = max(largest, *map(len, buckets))
    dimension = eluder_dimension(fd.FiniteClass(table), scale).lower
    assert largest <= dimension
    assert largest == dimension or 0.5 in table  # random sequences reach it on zeros and ones


def test_lemmas_e_2_and_e_3_need_their_logarithms():
    functions, nu0 = fd.FiniteClass([[0], [1]]), 0.5
    assert eluder_dimension(functions, 0.5).upper == eluder_dimension(functions, 0.99**0.5).upper == 1
    assert 1 / (nu0 + 1) > 8 * np.log(1 / 1)  # Lemma E.2 at T = d = 1
    total = (1 / (100 * 0.99 + np.arange(1, 101))).sum()
    assert 9 * np.log(1 / 0.99) ** 2 < total <= eluder_sum_bound(functions, 0.99, 100)


@pytest.mark.parametrize("bit_value", [0.5, 2])
@pytest.mark.parametrize("k", range(1, 8))
def test_example_4(k, bit_value):
    expected = max(1, bit_value**2) / (1e-3 + max(2 ** (1 - k), bit_value**2 / k))
    design = fd.solve(cheating_code(k, bit_value), nu0=1e-3)
    assert design.value == pytest.approx(expected)
    if bit_value == 2:
        assert fd.greedy(cheating_code(k, 2), 3 * k, nu0=1e-3).value == pytest.approx(expected)


@pytest.mark.parametrize("k", range(1, 7))
@pytest.mark.parametrize("scale", [0.1, 0.9])
def test_lemma_3_4_and_proposition_d_5(k, scale):
    functions = cheating_code(k)
    assert fd.solve(functions).value <= 4 * k * (1 + 1e-9)
    eluder = eluder_dimension(functions, scale)
    assert eluder.lower == eluder.upper == 2**k - 1
    for center in 0, 2**k - 1:
        star = star_number(functions, center, scale)
        assert star.lower == star.upper == 2**k - 1


def test_the_eluder_design_holds_at_its_own_scale():
    table = np.array([[0, 0, 0], [0, 0, 0.2], [1, 0.4, 0], [0.4, 1, 0]])
    functions = fd.FiniteClass(table)
    # Points 0 and 1 are a longest sequence, at e = 0.4, yet miss a difference of twice the scale.
    assert eluder_dimension(functions, 0.1).upper == eluder_dimension(fd.FiniteClass(table[:, :2]), 0.1).lower == 2
    assert value_of(table, [1, 1, 0]) == np.inf
    for table in map(bounded_table, SEEDS):
        own_scale = eluder_dimension(fd.FiniteClass(table), 0.3).witness.scale
        points = eluder_design(fd.FiniteClass(table), 0.3).support
        for f, g in combinations(table, 2):
            assert np.linalg.norm((f - g)[points]) > own_scale or np.abs(f - g).max() <= own_scale


@pytest.mark.parametrize("k", [1, 2, 3, 4])
def test_proposition_d_2(k):
    measure = disagreement_coefficient(cheating_code(k), 0.75, 2.0**-k)
    assert measure.lower == pytest.approx(2**k)
    assert measure.upper <= 2**k * (1 + 1e-6) < 4**k


@pytest.mark.parametrize("seed", SEEDS)
def test_proposition_d_3_is_vacuous_on_small_tables(seed):
    functions, nu0, gap = fd.FiniteClass(bounded_table(seed)), 0.01, 0.1
    reach = functions.largest_difference()
    theta = disagreement_coefficient(functions, gap, nu0**0.5, differences=True, time_limit=0).lower
    bound = 1 + gap**2 / nu0 + 2 * theta * np.log(reach**2 / nu0) * np.log(reach / gap)
    assert fd.solve(functions, nu0=nu0).value <= len(functions.points) < bound


def test_proposition_d_3_needs_the_differences_and_their_range():
    functions, nu0, gap = fd.FiniteClass(np.vstack([np.eye(8), -np.eye(8)])), 0.9, 0.99
    theta = disagreement_coefficient(functions, gap, nu0**0.5).upper
    printed = 1 + gap**2 / nu0 + 2 * theta * np.log(1 / nu0) * np.log(1 / gap)
    assert (fd.solve(functions, nu0=nu0).value, printed) == pytest.approx((2.857, 2.091), abs=1e-3)
    theta = disagreement_coefficient(functions, gap, nu0**0.5, differences=True, time_limit=0).lower
    assert 1 + gap**2 / nu0 + 2 * theta * np.log(4 / nu0) * np.log(2 / gap) > 2.858


@pytest.mark.parametrize("nu0", [0, 0.01])
@pytest.mark.parametrize("table", [np.eye(12), smooth_table(12, 40)])
def test_lemma_4_1(table, nu0):
    functions, game = fd.FiniteClass(table), full_game(table, nu0)
    design = fd.solve(functions, nu0=nu0)
    draws = fd.draws_needed(functions, design, delta=0.1)

    def failure_rate(draws):
        counts = np.array([np.bincount(design.sample(draws, seed=s), minlength=table.shape[1]) for s in range(200)])
        return np.mean((game @ counts.T / draws).min(axis=0) * 4 * design.value < 1)

    assert draws <= 2.48 * design.value * np.log(66 / 0.1) + 1
    assert failure_rate(draws) <= 0.1 < failure_rate(int(design.value) + 1)


def test_algorithm_3_is_not_quite_algorithm_1():
    functions = fd.FiniteClass([[0, 0], [0, 0.5], [1, 0]])
    assert fd.greedy(functions, 2, nu0=0.25).weights.tolist() == [1, 0]
    assert fd.frank_wolfe(functions, 2, nu0=0.25, step_size=lambda t: 1 / t).weights.tolist() == [0.5, 0.5]


@pytest.mark.parametrize("step_size", [None, 0.01, 1, lambda t: 2 / (t + 2), "line_search"])
@pytest.mark.parametrize(("k", "nu0"), [(2, 1), (4, 0.1), (6, 1e-4)])
def test_theorem_e_4(k, nu0, step_size):
    design = fd.frank_wolfe(cheating_code(k), 80, nu0=nu0, step_size=step_size)
    floor = 1 / (nu0 + max(2 ** (1 - k), 2.25 / (2**k + k)))
    assert min(step.value for step in design.history) >= floor * (1 - 1e-9)


def test_theorem_e_4_loses_a_half():
    assert fd.frank_wolfe(cheating_code(2), 80, nu0=1).value < 0.8 < min(2**2 / (2 + 2), 1 / 1)


@pytest.mark.parametrize("seed", SEEDS)
def test_theorem_e_5(seed):
    table, nu0, steps = among_blanks(bounded_table(seed, (10, 12)), 40), 1e-3, 2000
    game = full_game(table, nu0)
    optimum = optimum_of(game)
    spread = np.linalg.norm(game - game.mean(axis=1, keepdims=True), axis=1).max()
    gap_at_the_start = 1 / optimum - game.mean(axis=1).min()
    for step_size, constant in (None, 1.35), (steps**-0.5, 1):
        design = fd.subgradient(fd.FiniteClass(table), steps, nu0=nu0, step_size=step_size)
        assert 1 / optimum - 1 / design.value <= constant * spread / steps**0.5 < gap_at_the_start


@pytest.mark.parametrize("nu0", [1e-3, 0.1, 1])
def test_theorem_e_5_is_vacuous_as_printed(nu0):
    """Even the worst design for a class bounded by 1 is within the bound, for as many steps as can be taken."""
    worst = fd.evaluate(fd.FiniteClass([[1, 0], [-1, 0]]), [0, 1], nu0=nu0).value
    steps = np.arange(2, 1_000_001)
    assert worst == pytest.approx(4 / nu0)
    assert worst < ((2 * nu0**4 + 256 * 2 * np.log(steps)) / (nu0**4 * np.sqrt(steps))).min()


def test_the_printed_step_of_algorithm_4_overshoots():
    functions = fd.FiniteClass(smooth_table(20, 30) / 5)
    printed = fd.subgradient(functions, 500, nu0=1e-3, step_size="printed")
    assert min(step.value for step in printed.history) > fd.evaluate(functions, np.ones(30), nu0=1e-3).value
    assert fd.subgradient(functions, 500, nu0=1e-3).value < 1.1 * fd.solve(functions, nu0=1e-3).value


def test_the_page_cites_tests_that_exist():
    tests = Path(__file__).parent
    source = "".join(path.read_text(encoding="utf-8") for path in tests.rglob("test_*.py"))
    cited = set(re.findall(r"`(test_\w+)`", (tests.parent / "docs" / "paper.md").read_text(encoding="utf-8")))
    assert cited
    assert cited <= set(re.findall(r"def (test_\w+)", source))
