"""The checker's short cut through a large table must find the V that all the pairs give."""

from dataclasses import replace

import numpy as np
import pytest

import fdesign_cvx as fd
from fdesign_cvx.verification import finite, pruning
from fdesign_cvx.verification.case import Case


@pytest.fixture
def always_pruned(monkeypatch):
    for name, value in {"FEWEST_PRUNED": 0, "MOST_TILED_CELLS": 0, "HEAD_START": np.inf, "GROUP": (3, 3)}.items():
        monkeypatch.setattr(finite, name, value)
    monkeypatch.setattr(pruning, "LEAF", 200)


def awkward_table(rng):
    x = np.linspace(0, 3, 7)
    a, b = rng.random((2, 90, 1))
    kinds = [a * np.exp(-b * x), a * x, np.round(3 * a * x + b), rng.normal(size=(90, 7)), 1.0 * (x > 3 * a)]
    table = kinds[rng.integers(len(kinds))]
    table[1] = table[0] + rng.choice([0, 1e-9]) * rng.normal(size=7)
    table[2] *= rng.choice([1, 1e6])
    return (table + rng.choice([0, 1e4])).astype(rng.choice([np.float32, np.float64]))


@pytest.mark.parametrize("seed", range(120))
def test_pruning_finds_the_hardest_pair(seed, always_pruned):
    rng = np.random.default_rng(seed)
    table = awkward_table(rng)
    weights = rng.dirichlet(np.ones(7)) * (rng.random(7) < 0.7) + 1e-3 * np.eye(7)[3]
    weights /= weights.sum()
    nu0 = rng.choice([0, 1e-12, 1e-4, 1])
    gaps = np.square(table.astype(float)[:, None] - table)
    with np.errstate(all="ignore"):
        expected = np.nanmax(gaps.max(axis=2) / (nu0 + gaps @ weights))
    scale = 2.0 ** rng.choice([0, -400, 400]) if table.dtype == float else 1
    case = Case(weights, nu0 * scale**2, "G", None, None, np.ones((7, 1)))
    assert finite.Table(table * scale, table * scale, True, case).value() == pytest.approx(expected, rel=1e-12)


def test_a_pruned_check_is_exact_and_exposes_a_low_value(always_pruned):
    a, b = np.random.default_rng(0).random((2, 150, 1))
    functions = fd.FiniteClass(a * np.exp(-b * np.arange(9)), targets=a * np.exp(-b * [0.5, 12]))
    design = fd.solve(functions, nu0=1e-4, noise=np.linspace(1, 2, 9))
    assert fd.verify(functions, design, exact=True).holds
    assert not fd.verify(functions, replace(design, value=design.value * (1 - 1e-7))).holds


def test_what_cannot_be_pruned_is_tiled_or_refused(monkeypatch):
    functions = fd.FiniteClass(np.random.default_rng(0).normal(size=(300, 40)))
    design = fd.solve(functions, tol=0.1)
    monkeypatch.setattr(finite, "FEWEST_PRUNED", 0)
    assert fd.verify(functions, design).holds
    monkeypatch.setattr(finite, "MOST_TILED_CELLS", 1e6)
    with pytest.raises(fd.InputError, match="300 functions cannot be ruled out in bulk.*at most 119"):
        fd.verify(functions, design)
