import numpy as np
import pytest

import fdesign_cvx as fd
from fdesign_cvx.planning.rounding import apportion
from tests.reference import PUBLISHED

ENTRIES = {entry["id"]: entry for entry in PUBLISHED["entries"]}


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("pukelsheim_exhibit_12.2", "all_valid_counts_derived"),
        ("TRAP_optedr_rounding", "pukelsheim_rieder_counts_derived"),
    ],
)
def test_published_roundings(name, key):
    for runs, valid in ENTRIES[name][key].items():
        assert fd.round_design(ENTRIES[name]["weights"], int(runs)).tolist() in valid


def test_dust_gets_no_run_unless_it_is_due_one():
    entry = ENTRIES["dosefinding_rounding_tiny"]
    assert fd.round_design(entry["weights"], entry["N"]).tolist() == entry["counts_derived"]
    assert fd.round_design(entry["weights"], entry["N"], negligible=0)[2] == 1
    assert fd.round_design(entry["weights"], 10**6)[2] == 10
    assert fd.round_design([0.5 + 1e-9, 0.5 - 1e-9, 1e-12, -1e-12], 100).tolist() == [50, 50, 0, 0]


def test_every_weight_of_a_design_counts():
    design = fd.solve(fd.FiniteClass.from_differences([[1, 0], [0, 1000]], targets=[[1], [1]]))
    assert fd.round_design(design, 10).tolist() == [9, 1]


def test_agrees_with_giving_out_runs_one_by_one():
    rng = np.random.default_rng(0)
    for _ in range(200):
        weights, lower = rng.random(6) ** rng.choice([1, 30]), rng.integers(0, 3, 6) * rng.integers(0, 2)
        upper = lower + rng.integers(0, 9, 6)
        runs, counts = rng.integers(lower.sum(), upper.sum() + 1), lower.copy()
        while counts.sum() < runs:
            counts[min(np.flatnonzero(counts < upper), key=lambda i: (counts[i] / weights[i], -weights[i]))] += 1
        assert apportion(weights, runs, lower, upper).tolist() == counts.tolist()


@pytest.mark.parametrize("runs", [0, 1, 7, 10**12])
@pytest.mark.parametrize("weights", [[1], [1, 1, 1], [1e308, 1e308], [1e-320, 0, 1], np.ones(30_000)])
def test_counts_sum_to_the_runs(weights, runs):
    assert fd.round_design(weights, runs, negligible=0).sum() == runs


def test_ceiling():
    assert fd.round_design([0.1, 0.2, 0.7, 0], 30, method="ceiling").tolist() == [3, 6, 21, 0]
    assert fd.round_design([1, 1e-9], 2.5, method="ceiling").tolist() == [3, 1]


@pytest.mark.parametrize(
    ("weights", "runs"), [([], 3), ([0, 0], 3), ([1, -1], 3), ([1, np.nan], 3), ([1], 2.5), ([1], -1)]
)
def test_bad_input(weights, runs):
    with pytest.raises(fd.InputError):
        fd.round_design(weights, runs)
