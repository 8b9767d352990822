"""What is left when the clock, or Ctrl-C, stops a search. The stops are staged, so nothing here is timed."""

from dataclasses import replace
from itertools import count

import numpy as np
import pytest

import fdesign_cvx as fd
from fdesign_cvx.classes.oracle import Oracle, OutOfTime
from tests.reference import smooth_table

UNEVEN = np.random.default_rng(0).random(40)


def stop_after(monkeypatch, looks, stop):
    """Let an oracle look at its cutoff so many times, and stop it from then on."""
    calls = count()

    def heed_cutoff(self):
        if next(calls) >= looks:
            raise stop

    monkeypatch.setattr(Oracle, "heed_cutoff", heed_cutoff)


@pytest.mark.parametrize("method", ["auto", "bisection"])
@pytest.mark.parametrize("noise", [None, 0.5 + UNEVEN])
@pytest.mark.parametrize(("beta", "looks"), [(1, 0), (2, 0), (2, 9), (2, 25)])
def test_an_unfinished_search_leaves_a_proved_bound(beta, looks, noise, method, monkeypatch):
    functions = fd.HolderClass(UNEVEN, beta=beta)
    with monkeypatch.context() as patch:
        stop_after(patch, looks, OutOfTime)
        design = fd.solve(functions, nu0=1e-4, noise=noise, method=method)
    assert (design.status, design.value_is_bound) == ("time_limit", True)
    assert fd.evaluate(functions, design).value <= design.value < np.inf


@pytest.mark.parametrize("beta", [0.5, 2])
def test_a_few_targets_bound_the_rest(beta):
    functions = fd.HolderClass(UNEVEN, beta=beta, constant=0.1)
    weights = np.eye(40)[:6].mean(axis=0)
    oracle = functions.oracle(1e-3)
    crude = oracle.ceiling(weights)
    oracle.guess(weights, None, 1)
    assert fd.evaluate(functions, weights, nu0=1e-3).value <= oracle.ceiling(weights) < crude / 10


def test_a_bound_is_shown_saved_and_verified_as_one(monkeypatch, tmp_path):
    functions = fd.HolderClass(UNEVEN, beta=1)
    with monkeypatch.context() as patch:
        stop_after(patch, 0, OutOfTime)
        design = fd.solve(functions, nu0=1e-3)
    assert " <= " in str(design)
    fd.save_design(design, tmp_path / "design.json")
    bracket = fd.verify(functions, fd.load_design(tmp_path / "design.json"))
    assert bracket.holds
    assert not fd.verify(functions, replace(design, value_is_bound=False)).holds
    assert not fd.verify(functions, replace(design, value=0.99 * bracket.upper)).holds


@pytest.mark.parametrize("looks", [0, 20])
def test_ctrl_c_before_any_score_keeps_a_design(looks, monkeypatch):
    functions = fd.HolderClass(UNEVEN, beta=2)
    stop_after(monkeypatch, looks, KeyboardInterrupt)
    with pytest.raises(fd.Interrupted) as caught:
        fd.solve(functions, nu0=1e-4)
    monkeypatch.undo()
    assert fd.evaluate(functions, caught.value.design).value <= caught.value.design.value < np.inf


def test_ctrl_c_while_a_table_is_prepared_keeps_a_design(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    functions = fd.FiniteClass(smooth_table(10, 12))
    monkeypatch.setattr(fd.FiniteClass, "oracle", interrupt)
    with pytest.raises(fd.Interrupted) as caught:
        fd.solve(functions, nu0=1e-3)
    assert fd.verify(functions, caught.value.design, exact=True).holds


def test_a_search_that_was_cut_short_has_not_converged():
    functions = fd.ParametricClass(lambda x, a: a * x, [0.5, 1.0], {"a": (0, 1)})
    assert fd.solve(functions, tol=0.9).status == "converged"
    assert fd.solve(functions, tol=0.9, time_limit=0).status == "time_limit"
