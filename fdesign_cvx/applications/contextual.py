"""Pure exploration in contextual bandits: by least squares, and by Explorative E2D."""

from collections.abc import Callable
from math import exp, sqrt
from typing import Any

import numpy as np

from .. import checks
from ..arrays import Floats, Seed
from ..classes.finite import FiniteClass
from ..labels import locate
from .contexts import LAYOUT, Bandit, Contexts, ContextualPolicy
from .dec import Decision, DecProgram, posterior
from .exploration import Exploration, require_class

#: Squared errors of rewards in [0, 1] sum to at most this times ``ln(N / delta)``, for both estimators.
ESTIMATION = 1 / (1 - exp(-0.5))


def contextual_exploration(
    functions: Contexts,
    observe: Callable[[], Any],
    pull: Callable[[Any, Any], float],
    *,
    rounds: int,
    reward_range: tuple[float, float] = (0.0, 1.0),
    delta: float = 0.05,
    exploration: Exploration = "exact",
    seed: Seed = 0,
) -> ContextualPolicy:
    """Explore each context by its own design, fit by least squares, and return the greedy policy (Theorem 5.3).

    For N functions and rewards in [0, 1], the regret is at most ``2 sqrt(V (1/4 + 2.55 ln(N / delta)) / rounds)``,
    where V is the largest over the contexts.

    Parameters
    ----------
    functions
        For each context, in a mapping or a list, a `FiniteClass` of mean rewards. All have the same functions as rows
        and the same actions as columns, and one of the functions is the truth.
    observe, pull
        ``observe()`` returns the next context, drawn independently; ``pull(context, action)`` returns a reward.
    reward_range
        Where every reward lies.
    exploration
        ``"exact"``, ``"greedy"``, ``"uniform"``, or a function from a context's class to a design.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> from fdesign_cvx.applications.simulators import ContextualBandit
    >>> functions = [fd.FiniteClass([[0.2, 0.5], [0.8, 0.5]]), fd.FiniteClass([[0.9, 0.5], [0.1, 0.5]])]
    >>> world = ContextualBandit([[0.8, 0.5], [0.1, 0.5]])
    >>> contextual_exploration(functions, world.observe, world.pull, rounds=100).policy
    array([[1., 0.],
           [0., 1.]])
    """
    bandit = Bandit(functions, observe, pull, rounds, reward_range, delta, exploration, seed)
    with bandit.ledger:
        designs = bandit.designs()
        for _ in range(bandit.rounds):
            context = bandit.next_context()
            bandit.play(context, designs[context].weights)
        policy = np.eye(len(bandit.actions))[bandit.means[bandit.best_fit()].argmax(axis=1)]
        error = (0.25 + ESTIMATION * bandit.log_size) / bandit.rounds
        return bandit.result(policy, 2 * sqrt(max(design.value for design in designs) * error))


def contextual_e2d(
    functions: Contexts,
    observe: Callable[[], Any],
    pull: Callable[[Any, Any], float],
    *,
    rounds: int,
    gamma: float | None = None,
    reward_range: tuple[float, float] = (0.0, 1.0),
    delta: float = 0.05,
    exploration: Exploration = "exact",
    seed: Seed = 0,
) -> ContextualPolicy:
    """Run Contextual Explorative E2D (Algorithm 5) with the exponential-weights estimator.

    Each round solves `pac_dec` at the current estimate in every context, tries an action from q, and adds p to the
    policy. For rewards in [0, 1], the regret is at most the mean DEC plus ``2.55 gamma ln(N / delta) / rounds``. The
    other parameters are those of `contextual_exploration`.

    Parameters
    ----------
    gamma
        The price of a squared error, for rewards scaled to [0, 1]. By default it balances the bound.
    exploration
        With ``"exact"`` the program chooses q too. Any other holds q at that design; `solve` gives the F-design.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> from fdesign_cvx.applications.simulators import ContextualBandit
    >>> functions, world = [fd.FiniteClass([[0.2, 0.5], [0.8, 0.5]])], ContextualBandit([[0.8, 0.5]])
    >>> contextual_e2d(functions, world.observe, world.pull, rounds=200).policy.argmax(axis=1)
    array([0])
    """
    bandit = Bandit(functions, observe, pull, rounds, reward_range, delta, exploration, seed)
    price, tables = ESTIMATION * bandit.log_size / bandit.rounds, np.ascontiguousarray(bandit.means.swapaxes(0, 1))
    losses, policy, values = np.zeros(len(bandit.means)), np.zeros(bandit.means.shape[1:]), np.zeros(len(tables))
    with bandit.ledger:
        designs = bandit.designs()
        balanced = sqrt(max(1.0, *(design.value for design in designs)) / (2 * price))
        gamma = balanced if gamma is None else checks.number("gamma", gamma, strict=True)
        programs = [
            DecProgram(_regrets(table), bandit.actions, explore=None if exploration == "exact" else design.weights)
            for table, design in zip(tables, designs)
        ]
        for _ in range(bandit.rounds):
            weights = posterior(-losses)
            decisions = [
                program.update(gamma * np.square(table - weights @ table)) for program, table in zip(programs, tables)
            ]
            policy += [decision.exploit for decision in decisions]
            values += [decision.value for decision in decisions]
            context = bandit.next_context()
            action, reward = bandit.play(context, decisions[context].explore)
            losses += np.square(tables[context, :, action] - reward)
        return bandit.result(policy / bandit.rounds, values.max() / bandit.rounds + gamma * price)


def pac_dec(functions: FiniteClass, reference: Any, *, gamma: float) -> Decision:
    """Return the offset PAC DEC of one context, at one reference function.

    It is ``min over p, q of max over f of  max(f) - p @ f - gamma * q @ (f - reference)**2``. Definition F.3 is the
    supremum of this over the contexts and over all references with values in [0, 1], which is not computed here. Any
    such reference bounds it from below, and ``V / (2 gamma) + sqrt(V nu0)`` from above, where V is the largest
    optimum of `solve` over the contexts (Theorem F.4).

    Parameters
    ----------
    reference
        A value for each action; it need not be a member. A Series with the actions' labels is matched by them.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> round(pac_dec(fd.FiniteClass([[1, 0], [0, 1]]), [0.5, 0.5], gamma=1).value, 6)
    0.25
    """
    require_class("functions", functions, FiniteClass, LAYOUT)
    table = functions.members()[0].astype(float)
    values = checks.vector("reference (one value for each action)", reference, table.shape[1])
    if hasattr(reference, "iloc") and set(labels := reference.index) == set(functions.points):
        values = values[locate(labels.tolist(), functions.points, "action")]
    errors = table - values
    return DecProgram(_regrets(table), functions.points).solve(checks.number("gamma", gamma) * np.square(errors))


def _regrets(table: Floats) -> Floats:
    return table.max(axis=1, keepdims=True) - table
