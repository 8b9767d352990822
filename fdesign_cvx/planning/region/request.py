"""What `plan` was asked for, once its arguments have been checked."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...classes.linear.formula import FormulaModel
from ...classes.linear.protocol import Linear
from ...classes.runs import Runs
from ...clock import Clock
from ...errors import DesignError, InputError, NotEstimableError, argument
from ...labels import listing
from ...problem import Problem
from .layout import Layout
from .objective import Objective

MOST_RUNS = 5000  # existing ones included, in a plan whose runs are moved one by one
MOST_TERMS = 1000
POOLED_TERMS = 100  # on a region, a model with no more can have more runs: they are rounded from the optimal weights
FEW_SETTINGS = 1100  # a region or a grid with no more is searched well as a list


def linear_class(problem: Problem) -> Linear:
    """Return the measured class of a problem that is known to have features."""
    assert problem.linear is not None
    return problem.linear


def formula_of(problem: Problem) -> FormulaModel | None:
    """Return the formula that gives the measured features at any settings, if there is one."""
    model = getattr(problem.measured, "model", None)
    return model if isinstance(model, FormulaModel) else None


@dataclass(frozen=True, eq=False)
class Request:
    """A problem on the class's own points, with the runs that there are and those that are wanted."""

    problem: Problem
    existing: Runs
    layout: Layout
    clock: Clock
    rng: np.random.Generator

    @property
    def is_small_enough(self) -> bool:
        """Whether the runs and the terms are few enough for the runs to be moved one by one."""
        terms = 0 if self.problem.linear is None else self.problem.linear.features.shape[1]
        return self.existing.total + self.layout.runs <= MOST_RUNS and terms <= MOST_TERMS

    def require_movable(self) -> None:
        """Raise unless the runs can be moved one by one, as those in blocks must be."""
        linear = self.problem.linear
        noise = self.problem.noise
        if linear is None or (self.layout.is_blocked and noise and not noise.is_constant):
            raise InputError(
                f"{argument('blocks')} needs a linear class with one response and a constant {argument('noise')}: a "
                f"formula, features, or a model at one guess ({argument('LinearClass.from_model')})."
            )
        kind = "in blocks" if self.layout.is_blocked else "on a region"
        if (terms := linear.features.shape[1]) > MOST_TERMS:
            raise InputError(f"The model has {terms:,} terms; the limit for a plan {kind} is {MOST_TERMS:,}.")
        if (total := self.existing.total + self.layout.runs) > MOST_RUNS:
            raise InputError(
                f"There are {total:,} runs; the limit for a plan {kind} with {terms} terms is {MOST_RUNS:,}. Plan a "
                "fraction of them, and repeat it."
            )

    def require_enough_runs(self, objective: Objective, centres: Floats) -> None:
        """Raise if every plan is singular, given the rows of the centre points, and the loss cannot bear that."""
        layout = self.layout
        if self.problem.nu0 or not objective.needs_every_parameter:
            return
        is_fixed = np.append(np.ones(len(layout.earlier), bool), layout.at_centre)
        effects = layout.nuisance[0][is_fixed, : layout.fixed_effects]
        fixed = np.hstack([np.vstack([objective.existing, centres]), effects])
        known = np.linalg.matrix_rank(fixed) if len(fixed) else 0
        needed = objective.rank + layout.fixed_effects - known + layout.center
        if layout.runs < needed:
            what = f"the {objective.rank} parameters"
            what += f" and {layout.fixed_effects} differences between blocks" * bool(layout.fixed_effects)
            beside = f" with {layout.center} at the centre" * bool(layout.center)
            beside += f" beside the {len(layout.earlier)} existing" * bool(len(layout.earlier))
            fewer = ", use fewer blocks" * bool(layout.fixed_effects)
            raise NotEstimableError(
                f"{layout.runs} runs{beside} cannot identify {what}; ask for at least {needed}{fewer}, or set "
                f"{argument('nu0')} > 0."
            )

    def require_enough_plots(self, objective: Objective, rows: Floats) -> None:
        """Raise if a split plot has too few blocks, given rows that differ only in the hard factors."""
        layout = self.layout
        if not (self.problem.nu0 or len(layout.earlier)) and objective.needs_every_parameter:
            needed = np.linalg.matrix_rank(rows)
            if len(layout.sizes) < needed:
                raise NotEstimableError(
                    f"The model's terms in {listing(layout.hard_to_change)} need at least {needed} blocks, since "
                    f"{argument('hard_to_change')} gives each block one setting; there are {len(layout.sizes)}."
                )

    def nothing_found(self) -> DesignError:
        """Return the error for a search whose every plan had an infinite loss."""
        advice = "Ask for more runs"
        if self.layout.hard_to_change:
            advice = (
                f"There must be a block for each term in the {argument('hard_to_change')} factors alone, the "
                "intercept included. Ask for more blocks or runs"
            )
        return DesignError(
            f"The search found no plan of {self.layout.runs} runs that estimates all that is asked. {advice}, or set "
            f"{argument('nu0')} > 0."
        )
