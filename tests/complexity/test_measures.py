import pickle
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import fdesign_cvx as fd
from fdesign_cvx.complexity import dimensions, disagreement_coefficient, eluder_dimension, rows, sequences, star_number
from tests.reference import smooth_table


def small_table(seed, shape=(5, 5)):
    rng = np.random.default_rng(seed)
    kinds = rng.integers(0, 2, shape), rng.integers(0, 4, shape) / 2, rng.random(shape), rng.random(shape) ** 4 * 2
    return kinds[seed % 4].astype(float)


def all_differences(table):
    return np.array([f - g for f, g in combinations(table, 2)])


def longest_by_brute_force(h, scale, star):
    squares = h**2
    levels = np.unique(squares[squares > scale**2])[:, None]
    for length in range(h.shape[1], 0, -1):
        for points in (combinations if star else permutations)(range(h.shape[1]), length):
            holds = np.ones(len(levels), bool)
            for i, x in enumerate(points):
                others = list(points[:i] + points[i + 1 :] * star)
                holds &= ((squares[:, x] >= levels) & (squares[:, others].sum(axis=1) < levels)).any(axis=1)
            if holds.any():
                return length
    return 0


def check_chain(table, measure, scale, star):
    witness = measure.witness
    assert len(witness.points) == measure.lower <= measure.upper
    assert witness.scale >= scale
    for i, (x, (f, g)) in enumerate(zip(witness.points, witness.members)):
        h = (table[f] - table[g]) / witness.scale
        assert abs(h[x]) > 1 >= (h[list(witness.points[:i] + witness.points[i + 1 :] * star)] ** 2).sum()


@pytest.mark.parametrize("with_dives", [True, False])
@pytest.mark.parametrize("seed", range(24))
def test_eluder_and_star_against_brute_force(seed, with_dives, monkeypatch):
    if not with_dives:
        monkeypatch.setattr(sequences, "_dive", lambda squares, level, *_: sequences.Chain((), level))
    table, scale = small_table(seed, (4 + seed % 3, 5)), [0.05, 0.3, 0.5][seed // 8]
    eluder, star = eluder_dimension(fd.FiniteClass(table), scale), star_number(fd.FiniteClass(table), 1, scale)
    assert eluder.lower == eluder.upper == longest_by_brute_force(all_differences(table), scale, False)
    assert star.lower == star.upper == longest_by_brute_force(table - table[1], scale, True) <= eluder.lower
    check_chain(table, eluder, scale, False)
    check_chain(table, star, scale, True)
    assert eluder_dimension(fd.FiniteClass.from_differences(all_differences(table)), scale).upper == eluder.upper


def test_a_larger_scale_than_the_one_asked_for_can_give_a_longer_sequence():
    measure = eluder_dimension(fd.FiniteClass.from_differences([[1, 0.4], [0.4, 1]]), 0.1)
    assert (measure.lower, measure.witness.scale) == (2, pytest.approx(0.4))


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_do_not_matter(unit):
    table = small_table(2, (3, 4))
    plain, scaled = fd.FiniteClass(table), fd.FiniteClass(table * unit)
    assert eluder_dimension(scaled, 0.2 * unit).lower == eluder_dimension(plain, 0.2).lower
    assert star_number(scaled, 0, 0.2 * unit).lower == star_number(plain, 0, 0.2).lower
    expected = disagreement_coefficient(plain, 0.2, 0.1).lower
    assert disagreement_coefficient(scaled, 0.2 * unit, 0.1 * unit).lower == pytest.approx(expected)


def test_rounding_does_not_make_a_difference_exceed_the_scale():
    assert eluder_dimension(fd.FiniteClass([[0.3], [0.4]]), 0.1).upper == 0


def coefficient_by_brute_force(h, gap, scale):
    squares, best = h**2, 1.0
    for size in range(1, len(h) + 1):
        for chosen in map(np.array, combinations(squares, size)):
            for level in set(chosen.max(axis=0)[chosen.max(axis=0) > gap**2]):
                reached = chosen[:, chosen.max(axis=0) >= level]
                mass = -linprog(-np.ones(reached.shape[1]), A_ub=reached, b_ub=np.full(size, level)).fun
                best = max(best, min(mass, level / scale**2))
    return best


def check_coefficient(table, measure, gap, scale):
    witness = measure.witness
    assert witness.gap >= gap
    assert witness.scale >= scale
    for x, members in zip(witness.points, witness.members):
        h = table[members[0]] - table[list(members[1:])].sum(axis=0)
        assert abs(h[x]) > witness.gap
        assert witness.weights @ h**2 <= witness.scale**2
    reached = witness.weights[list(witness.points)].sum()
    assert measure.lower == pytest.approx(max(1, reached * (witness.gap / witness.scale) ** 2))


@pytest.mark.parametrize("seed", range(8))
def test_disagreement_against_brute_force(seed):
    table, scale = small_table(seed, (3 if seed % 3 == 2 else 4, 4)), [0.05, 0.4][seed // 4]
    options = [{}, {"center": 0}, {"differences": True}][seed % 3]
    h = [table, table - table[0], all_differences(table)][seed % 3]
    measure = disagreement_coefficient(fd.FiniteClass(table), 0.2, scale, **options)
    assert measure.exact
    assert measure.lower == pytest.approx(coefficient_by_brute_force(h, 0.2, scale))
    check_coefficient(table, measure, 0.2, scale)


@pytest.mark.parametrize("seed", range(8))
def test_disagreement_under_a_given_design(seed):
    table, weights = small_table(seed, (6, 7)), np.random.default_rng(seed).dirichlet(np.ones(7))
    energies = np.maximum(table**2 @ weights, 0.01)
    expected = max(
        level / energy * weights[(table[energies <= energy] ** 2 >= level).any(axis=0)].sum()
        for level in table[table > 0.2] ** 2
        for energy in energies
    )
    measure = disagreement_coefficient(fd.FiniteClass(table), 0.2, 0.1, design=weights)
    assert measure.lower == measure.upper == pytest.approx(max(1, expected))
    check_coefficient(table, measure, 0.2, 0.1)


def test_a_hard_table_ends_with_bounds():
    table = smooth_table(60, 80)
    functions = fd.FiniteClass(table)
    eluder, star = eluder_dimension(functions, 0.1, time_limit=0.05), star_number(functions, 0, 0.1, time_limit=0)
    coefficient = disagreement_coefficient(functions, 0.1, 0.01, time_limit=0.2)
    assert 1 < eluder.lower < eluder.upper <= 80
    assert "between" in repr(eluder)
    check_chain(table, eluder, 0.1, False)
    check_chain(table, star, 0.1, True)
    check_coefficient(table, coefficient, 0.1, 0.01)


@pytest.mark.parametrize("seed", range(4))
def test_a_sample_of_the_pairs_still_gives_true_bounds(seed, monkeypatch):
    functions = fd.FiniteClass(small_table(seed, (5, 7)))
    options = {"differences": True, "design": np.ones(7)}

    def measures():
        return eluder_dimension(functions, 0.2), disagreement_coefficient(functions, 0.4, 0.2, **options)

    exact = measures()
    monkeypatch.setattr(rows, "MOST_PAIR_CELLS", 10)
    for sampled, truth in zip(measures(), exact):
        assert sampled.lower / (1 + 1e-6) <= truth.lower <= sampled.upper * (1 + 1e-6)


def test_labels_and_degenerate_tables():
    table = pd.DataFrame([[0, 0, 0], [0, 1, 1]], index=["f", "g"], columns=["a", "b", "c"])
    measure = pickle.loads(pickle.dumps(star_number(fd.FiniteClass(table), "f", 0.5)))
    assert measure.to_frame().members.to_dict() == {"b": "g - f"}
    for functions in fd.FiniteClass([[1, 2]]), fd.FiniteClass(np.zeros((3, 1))):
        assert eluder_dimension(functions, 0.5).upper == star_number(functions, 0, 0.5).upper == 0
        assert disagreement_coefficient(functions, 0.5, 0.5, differences=True).upper == 1
        assert repr(eluder_dimension(functions, 0.5)).startswith("Eluder dimension: 0")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda f: eluder_dimension(f, 0), "scale"),
        (lambda f: eluder_dimension(f, 0.5, time_limit=-1), "time_limit"),
        (lambda f: eluder_dimension(fd.LinearClass(np.eye(2)), 0.5), "FiniteClass"),
        (lambda f: star_number(f, "z", 0.5), "no function 'z'"),
        (lambda f: star_number(fd.FiniteClass.from_differences([[1]]), 0, 0.5), "functions themselves"),
        (lambda f: dimensions.eluder_design(f, 2), "lower the scale"),
        (lambda f: disagreement_coefficient(f, 0.5, 0.5, center=0, differences=True), "not both"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(fd.InputError, match=message):
        call(fd.catalog.singletons(3))
