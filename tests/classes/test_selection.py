"""The standard error of sensors that few cases chose, held to the error that new cases would show."""

from dataclasses import replace

import numpy as np
import pytest

import fdesign_cvx as fd

NOISE = 0.1
WIDTH = 30
LAGS = np.abs(np.subtract.outer(range(WIDTH), range(WIDTH)))
COVARIANCE = 1 + 0.7**LAGS


def draw(cases, seed=0):
    return np.random.default_rng(seed).normal(size=(cases, WIDTH)) @ np.linalg.cholesky(COVARIANCE).T


def gain_of(values, targets, noises):
    count = values.shape[1]
    joint = np.cov(values.T, targets.T)
    return np.linalg.solve(joint[:count, :count] + np.diag(noises**2), joint[:count, count:])


def true_error(values, mixtures, chosen):
    """The exact error on new cases of the regression on these, at the worst of the targets ``curve @ mixtures``."""
    gain = gain_of(values[:, chosen], values @ mixtures, np.full(len(chosen), NOISE))
    missed = mixtures - np.eye(WIDTH)[:, chosen] @ gain
    squares = (missed.T @ COVARIANCE @ missed).diagonal() + (values.mean(axis=0) @ missed) ** 2
    return np.sqrt(squares + NOISE**2 * np.square(gain).sum(axis=0)).max()


@pytest.mark.parametrize("has_target", [True, False])
def test_a_dozen_cases_give_about_the_true_error(has_target):
    mixtures = np.random.default_rng(99).normal(size=(WIDTH, 1)) if has_target else np.eye(WIDTH)
    stated = []
    fitted = []
    for seed in range(60):
        values = draw(12, seed)
        functions = fd.LinearClass.from_samples(values, targets=values @ mixtures if has_target else None)
        plan = fd.plan(functions, 4, noise=NOISE, max_per_point=1)
        truth = true_error(values, mixtures, plan.counts.nonzero()[0])
        stated.append(plan.standard_error / truth)
        fitted.append(np.sqrt(plan.nu0 * plan.value) / truth)
    assert np.median(fitted) < 0.7
    assert 0.8 < np.median(stated) < 1.25


def test_repeated_runs_and_unequal_noises_match_refitting_without_each_case():
    values = draw(9)
    noise = np.linspace(0.1, 2, WIDTH)
    runs = {2: 1, 11: 4, 25: 2}
    chosen = list(runs)
    noises = noise[chosen] / np.sqrt(list(runs.values()))
    squares = []
    for case, fresh in enumerate(values):
        known = np.delete(values, case, axis=0)
        shift = fresh - known.mean(axis=0)
        gain = gain_of(known[:, chosen], known, noises * np.sqrt(8 / 7))  # the ridge is that of all the cases
        squares.append((shift - shift[chosen] @ gain) ** 2)
    from_noise = noises**2 @ gain_of(values[:, chosen], values, noises) ** 2
    found = fd.evaluate(fd.LinearClass.from_samples(values), runs, noise=noise).standard_error
    assert found == pytest.approx(np.sqrt(np.mean(squares, axis=0) + from_noise).max())


@pytest.mark.parametrize("unit", [1e-100, 1, 1e100])
def test_plan_evaluate_and_verify_agree_in_any_unit(unit):
    values = draw(12)
    plain = fd.LinearClass.from_samples(values, targets=values.mean(axis=1))
    functions = fd.LinearClass.from_samples(values, targets=values.mean(axis=1) * unit)
    plan = fd.plan(functions, 3, noise=NOISE, existing={0: 2})
    assert plan.standard_error == pytest.approx(unit * fd.evaluate(plain, plan).standard_error, abs=0, rel=1e-6)
    assert fd.verify(functions, plan).holds
    assert not fd.verify(functions, replace(plan, standard_error=np.sqrt(plan.nu0 * plan.value))).holds


def test_ample_cases_keep_the_posterior_deviation():
    plan = fd.plan(fd.LinearClass.from_samples(draw(200)), 2, noise=NOISE)
    assert plan.standard_error == pytest.approx(np.sqrt(plan.nu0 * plan.value))
