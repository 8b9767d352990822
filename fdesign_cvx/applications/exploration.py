"""How every algorithm gets its designs."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .. import checks
from ..arrays import Floats
from ..classes.base import FunctionClass
from ..classes.finite import FiniteClass
from ..classes.linear.linear_class import LinearClass
from ..classes.parametric import ParametricClass
from ..classes.protocols import Listed
from ..errors import InputError, argument
from ..inference.observations import responses_of
from ..solvers.evaluate import weights_of
from ..solvers.heuristics import greedy
from ..solvers.solve import solve

#: ``"exact"``, ``"greedy"``, ``"uniform"``, or a function from a class to weights, counts or a `Design`.
Exploration = str | Callable[[Any], Any]
GREEDY_STEPS = 100  # at first; more follow until points recur
GREEDY_NU0 = 1e-12  # of the largest squared difference, in place of 0
DESIGN_DRAWS = 100  # members of a ParametricClass on which a design is made; no fit or band is limited to them


class Choice(NamedTuple):
    """Weights on a class's points, and their V."""

    weights: Floats
    value: float


def checked(exploration: Any) -> Exploration:
    """Check the option, before anything is paid for."""
    if callable(exploration):
        return exploration
    return checks.choice("exploration (unless it is a function)", exploration, ("exact", "greedy", "uniform"))


def explore(functions: FunctionClass, exploration: Exploration, nu0: float = 0.0) -> Choice:
    """Return the design that ``exploration`` names. Its V is recomputed, so that every guarantee holds for any."""
    if exploration == "exact":
        design = solve(functions, nu0=nu0)
        return Choice(design.weights, design.value)
    if callable(exploration):
        amounts = exploration(functions)
    else:
        amounts = _greedy(functions, nu0) if exploration == "greedy" else np.ones(len(functions.points))
    weights = weights_of(amounts, functions.points)
    return Choice(weights, functions.hardest(weights, nu0).value(weights))


def _greedy(functions: FunctionClass, nu0: float) -> Floats:
    """Run Algorithm 1, which needs a positive ``nu0``, until it has had time to come back to its points."""
    if not (largest := functions.largest_difference()):
        return np.eye(1, len(functions.points))[0]
    steps = GREEDY_STEPS
    nu0 = nu0 or GREEDY_NU0 * largest**2 or 1.0
    while 2 * np.count_nonzero(weights := greedy(functions, steps, nu0=nu0).weights) > steps:
        steps *= 4
    return weights


def require_finite(choice: Choice) -> Choice:
    """Refuse a design from which some difference cannot be estimated."""
    if choice.value == np.inf:
        raise InputError(
            "The exploration's design has an infinite V: its points cannot tell all the members apart. Give weight "
            "to more points, or use exploration='exact'."
        )
    return choice


def require_table(name: str, functions: Any, layout: str) -> FiniteClass:
    """Check a class that lists its members, and return their table."""
    if not isinstance(functions, Listed):
        raise InputError(f"{name} must be a FiniteClass with {layout}, not {type(functions).__name__}.")
    require_choosable(name, functions)
    return FiniteClass.of(functions)


def require_choosable(name: str, functions: Any) -> None:
    """Check a class whose members can be fitted, and whose points are both what is tried and what is chosen from."""
    if getattr(functions, "origin", None) is not None:
        raise InputError(
            f"A model linearised at a guess can misjudge the best choice; give its ranges to a "
            f"{argument('ParametricClass')}."
        )
    can_be_fitted = isinstance(functions, Listed | LinearClass | ParametricClass)
    if not (can_be_fitted and isinstance(functions, FunctionClass)):
        raise InputError(
            f"{name} must be a FiniteClass, a LinearClass, a ParametricClass or a class with a method `members`, not "
            f"{type(functions).__name__}."
        )
    if functions.domain.region is not None:
        raise InputError(f"{name} is on a Region, but the choices must be listed; give a DataFrame of settings.")
    if responses_of(functions) > 1:
        raise InputError(f"{name} has several responses, but a reward is one number; let the model return that.")
    if not functions.predicts_points:
        raise InputError(f"{name} has separate targets, which this algorithm cannot use; leave them out.")


def draw(weights: Floats, rng: np.random.Generator) -> int:
    """Draw one position. `Generator.choice` spends ten times as long on checking the weights."""
    totals = weights.cumsum()
    return int(totals.searchsorted(rng.random() * totals[-1], side="right"))
