"""What a class may offer beside `hardest`. Its verbs and criteria follow from these, not from its type."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np

from ..arrays import Floats, Indices, Nu0, Seed
from ..noise import Noise

if TYPE_CHECKING:
    from .base import FunctionClass
    from .finite import FiniteClass


@runtime_checkable
class Listed(Protocol):
    """A class with finitely many members. It gets the proofs, bands and noises of a table."""

    def members(self) -> tuple[Floats, Floats]:
        """Return a row for each member: its values at the points, and its values at the targets."""


@runtime_checkable
class Sampled(Protocol):
    """A class with a prior. It gets bands, held-out errors, and its curves in plots."""

    def draw(self, count: int, *, seed: Seed = 0) -> "FiniteClass":
        """Return fresh members, drawn from the prior."""


@runtime_checkable
class Evaluable(Protocol):
    """A class that is defined beyond its points, so that runs need not be candidates."""

    def at(self, points: Any) -> "FunctionClass":
        """Return the same class, with the same targets, measured at other points."""


@runtime_checkable
class Witnessed(Protocol):
    """A class that names its differences in terms of its own. This lets `verify` rebuild them."""

    def differences(self, witnesses: np.ndarray) -> tuple[Floats, Floats]:
        """Return a row for each witness: the difference at the points, and at the targets."""


@dataclass(frozen=True, eq=False)
class Sensitivities:
    """A model's derivatives in its parameters, under one or more scenarios.

    Attributes
    ----------
    gradients : shape (scenarios, points, responses, parameters)
    prior : shape (scenarios,), optional
        The scenarios' probabilities; by default they are equal.
    means : shape (scenarios, points, responses), optional
        The model's values, which a noise that depends on the mean needs.
    targets : shape (scenarios, targets, parameters), optional
        The derivatives of what must be predicted; by default the ``gradients``.
    parameters
        Their names.
    values : shape (scenarios, parameters), optional
        The parameters' values, for messages.
    name
        The model's, if it has rivals.
    """

    gradients: Floats
    prior: Floats | None = None
    means: Floats | None = None
    targets: Floats | None = None
    parameters: tuple[Hashable, ...] | None = None
    values: Floats | None = None
    name: str = ""


@runtime_checkable
class Linearisable(Protocol):
    """A class with parameters. It gets the criteria of the information matrix: D, A, E and I."""

    def sensitivities(self) -> Sensitivities | tuple[Sensitivities, ...]:
        """Return the derivatives at the class's points; for rival models, those of each."""


@runtime_checkable
class Predictive(Protocol):
    """What a criterion reduces a problem to, if its loss is no variance but it can still give one."""

    def largest_variance(self, weights: Floats, nu0: Nu0) -> float:
        """Return the variance of the prediction at the worst target, from one run with a noise of 1."""


@runtime_checkable
class Estimated(Protocol):
    """A class that is fitted to past cases, so that its own variances flatter a design."""

    def left_out_error(self, counts: Floats | Indices, noise: Noise) -> float:
        """Return the root mean square error at the worst target, on cases that are left out in turn; or else 0."""


@runtime_checkable
class Countable(Protocol):
    """A class for which a union bound says how many random draws keep a design's V."""

    def union_bound(self) -> "tuple[FunctionClass, int]":
        """Return the class with its own points as targets, and how many events must be bounded."""


@runtime_checkable
class Tabular(Protocol):
    """A class that holds its table in memory, which some heuristics read directly.

    ``paired`` is False if the rows are the differences themselves.
    """

    values: Floats
    targets: Floats
    paired: bool
