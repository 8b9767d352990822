"""Whatever ends a run, what was paid for is on the exception."""

import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest

import fdesign_cvx as fd
from fdesign_cvx import applications
from fdesign_cvx.applications import simulators

MODELS = simulators.cheating_code(3)
TABLE = fd.catalog.thresholds(200)


@dataclass(frozen=True)
class FrozenError(Exception):
    code: int = 503


def episodes(algorithm, candidates):
    def run(meter, **options):
        world = simulators.Simulator(MODELS[0])
        world.step = meter(world.step)
        return algorithm(candidates, world, episodes=20, **options)

    return run


def rounds(algorithm):
    return lambda meter, **options: algorithm(
        [fd.FiniteClass(np.eye(3))], int, meter(lambda z, a: 0.5), rounds=9, **options
    )


ALGORITHMS = {
    "phased_elimination": lambda meter, **options: applications.phased_elimination(
        fd.LinearClass(np.eye(5)), meter(simulators.gaussian_arms(np.zeros(5))), horizon=5000, **options
    ),
    "label_pool": lambda meter, **options: applications.label_pool(TABLE, meter(TABLE.values[70].item), **options),
    "contextual_exploration": rounds(applications.contextual_exploration),
    "contextual_e2d": rounds(applications.contextual_e2d),
    "thompson_sampling": episodes(applications.thompson_sampling, [model.q_values() for model in MODELS]),
    "model_e2d": episodes(applications.model_e2d, applications.ModelClass(MODELS)),
    "inverse_gap_weighting": episodes(applications.inverse_gap_weighting, applications.ModelClass(MODELS)),
}


@pytest.mark.parametrize("name", ALGORITHMS)
@pytest.mark.parametrize("kind", [KeyboardInterrupt, ConnectionError, FrozenError, StopIteration])
def test_an_exception_keeps_its_type_and_carries_the_observations(name, kind):
    calls = []

    def meter(function):
        def metered(*question):
            calls.append(question)
            if len(calls) == 4:
                raise kind
            return function(*question)

        return metered

    with pytest.raises(kind) as error:
        ALGORITHMS[name](meter)
    np.testing.assert_equal(error.value.observations, ALGORITHMS[name](lambda function: function).observations[:3])
    assert "(3)" in error.value.__notes__[0]


@pytest.mark.parametrize("name", ALGORITHMS)
def test_an_exception_from_the_exploration_carries_them_too(name):
    with pytest.raises(ZeroDivisionError) as error:
        ALGORITHMS[name](lambda function: function, exploration=lambda functions: 1 / 0)
    assert all(seen.step == 0 for seen in error.value.observations)


def test_a_refused_answer_is_kept_as_it_came():
    with pytest.raises(fd.InputError) as error:
        applications.phased_elimination(fd.LinearClass(np.eye(2)), lambda arm, n: [1, np.nan][: arm + 1] * n, horizon=2)
    np.testing.assert_equal(error.value.observations, [(0, [1]), (1, [1, np.nan])])


@pytest.mark.parametrize("name", ALGORITHMS)
def test_results_show_themselves(name):
    result = ALGORITHMS[name](lambda function: function)
    assert repr(result).splitlines()[0] in result._repr_html_().replace("&#x27;", "'")
    assert len(result.to_frame())


def test_the_extras_are_not_imported():
    code = (
        "import sys; from fdesign_cvx.applications import *; "
        "assert not {'gymnasium', 'sklearn', 'pandas', 'cvxpy', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
