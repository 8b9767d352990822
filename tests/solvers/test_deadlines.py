"""What is left when the clock, or Ctrl-C, stops a search. The stops are staged, so nothing here is timed."""

from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd
from fdesign_cvx.classes.cutoff import cut_off_at
from fdesign_cvx.classes.holder.splines import Splines
from fdesign_cvx.classes.oracle import Oracle, OutOfTime
from fdesign_cvx.classes.parametric.batch import Batch
from fdesign_cvx.clock import Clock
from fdesign_cvx.planning import stages
from fdesign_cvx.planning.search import PlanSearch
from fdesign_cvx.solvers.linear import interior
from tests.reference import smooth_table

UNEVEN = np.random.default_rng(0).random(40)


def stop_after(monkeypatch, looks, stop):
    """Let an oracle look at its cutoff so many times, and stop it from then on."""
    calls = count()

    def heed_cutoff(self):
        if next(calls) >= looks:
            raise stop

    monkeypatch.setattr(Oracle, "heed_cutoff", heed_cutoff)
    monkeypatch.setattr(Splines, "at_once", 1)  # so that it can be stopped at any target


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


DOSES = np.linspace(0.1, 10, 60)
DRAWS = pd.DataFrame({"top": np.linspace(1, 2, 200), "half": np.geomspace(0.5, 5, 200)})
VERBS = [fd.solve, partial(fd.plan, runs=12)]


def stop_at_all_draws(monkeypatch, stop):
    """Stop whatever asks for the derivatives of more members than a pilot has."""
    differenced = Batch._differenced

    def stopping(self, table, parameters):
        if len(parameters) > 8:
            raise stop
        return differenced(self, table, parameters)

    monkeypatch.setattr(Batch, "_differenced", stopping)


def kept(verb, *arguments, **options):
    try:
        return verb(*arguments, **options)
    except fd.Interrupted as interruption:
        return interruption.design


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize("stop", [OutOfTime, KeyboardInterrupt])
@pytest.mark.parametrize("criterion", ["D", "I", "maximin D"])
def test_a_prior_that_is_never_scored_leaves_the_design_of_a_few_members(verb, stop, criterion, monkeypatch, tmp_path):
    functions = fd.ParametricClass.from_draws(fd.catalog.michaelis_menten, DOSES, DRAWS)
    with monkeypatch.context() as patch:
        stop_at_all_draws(patch, stop)
        patch.setattr(stages, "LONG_EFFORT", 0.1)
        design = kept(verb, functions, criterion=criterion, noise=1, time_limit=1000)
    assert (design.status, design.value, design.value_is_bound) == ("time_limit", np.inf, True)
    assert "Time ran out" in str(design)
    assert fd.evaluate(functions, design).efficiency > 0.85
    fd.save_design(design, tmp_path / "design.json")
    assert fd.verify(functions, fd.load_design(tmp_path / "design.json")).holds


def test_a_model_is_not_called_after_the_cutoff_and_can_be_used_again():
    functions = fd.ParametricClass.from_draws(fd.catalog.michaelis_menten, DOSES, DRAWS)
    with pytest.raises(OutOfTime), cut_off_at(Clock(0)), cut_off_at(Clock()):
        functions.sensitivities()
    assert fd.solve(functions, criterion="D").status == "optimal"


@pytest.mark.parametrize("stop", [OutOfTime, KeyboardInterrupt])
@pytest.mark.parametrize("looks", [0, 5, 40, 200])
def test_a_plan_whose_scoring_is_stopped_keeps_its_limits_and_a_true_bound(looks, stop, monkeypatch):
    functions = fd.HolderClass(UNEVEN, beta=2)
    with monkeypatch.context() as patch:
        stop_after(patch, looks, stop)
        try:
            plan = kept(fd.plan, functions, 10, noise=0.1, max_per_point=1, existing={UNEVEN[0]: 1}, time_limit=1000)
        except KeyboardInterrupt:
            pytest.fail("Ctrl-C left no plan")
    assert (plan.status, plan.counts.sum(), plan.total_counts.max()) == ("time_limit", 10, 1)
    assert fd.evaluate(functions, plan).value <= plan.value * (1 + 1e-9) < np.inf
    assert fd.verify(functions, plan).holds


@pytest.mark.parametrize("criterion", "GDE")
@pytest.mark.parametrize("looks", [0, 1, 2, 3, 30])
@pytest.mark.parametrize("verb", VERBS)
def test_ctrl_c_within_a_newton_step_keeps_an_answer(verb, looks, criterion, monkeypatch):
    calls = count()

    def interrupt():
        if next(calls) == looks:
            raise KeyboardInterrupt

    functions = fd.LinearClass(np.random.default_rng(0).normal(size=(200, 3)))
    monkeypatch.setattr(interior, "heed_cutoff", interrupt)
    with pytest.raises(fd.Interrupted) as caught:
        verb(functions, criterion=criterion)
    assert fd.verify(functions, caught.value.design).holds


def test_ctrl_c_during_a_pilot_claims_none_of_its_values(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    functions = fd.ParametricClass.from_draws(fd.catalog.michaelis_menten, DOSES, DRAWS)
    monkeypatch.setattr(PlanSearch, "improve", interrupt)
    with pytest.raises(fd.Interrupted) as caught:
        fd.plan(functions, 13, criterion="D", time_limit=1000)
    assert caught.value.design.value_is_bound
    assert fd.verify(functions, caught.value.design).holds
