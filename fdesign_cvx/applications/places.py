"""The contexts of a bandit, each with its class. They may be listed, or made as they appear."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats, Indices
from ..classes.base import FunctionClass
from ..classes.finite import FiniteClass
from ..classes.linear.linear_class import LinearClass
from ..classes.parametric import ParametricClass
from ..classes.protocols import Listed
from ..errors import InputError
from ..labels import listing, locate, show
from .exploration import DESIGN_DRAWS, require_choosable

#: A class for each context: in a mapping, in a list, or from a function of the context.
Contexts = Mapping[Any, FunctionClass] | Sequence[FunctionClass] | Callable[[Any], FunctionClass]


@dataclass(eq=False)
class Place:
    """A context and its class, with the ``counts`` and the ``sums`` of each action's rewards there."""

    context: Any
    functions: Any
    counts: Indices = field(init=False)
    sums: Floats = field(init=False)

    def __post_init__(self) -> None:
        self.counts = np.zeros(len(self.functions.points), np.int64)
        self.sums = np.zeros(len(self.functions.points))

    @cached_property
    def designed(self) -> FunctionClass:
        """The class on which designs are made. A model's draws have the same parameters in every context."""
        return self.functions.draw(DESIGN_DRAWS) if isinstance(self.functions, ParametricClass) else self.functions

    @cached_property
    def members(self) -> Floats | None:
        """The mean rewards of the designed class, by member and action; None if it is linear."""
        return self.designed.members()[0].astype(float, copy=False) if isinstance(self.designed, Listed) else None


class Places:
    """The contexts that were listed or have been seen, by their labels."""

    def __init__(self, functions: Any) -> None:
        self.known: dict[Hashable, Place] = {}
        self.class_of = functions if callable(functions) else None
        if self.class_of is not None:
            return
        if not isinstance(functions, Mapping | list | tuple) or not functions:
            raise InputError(
                "functions must be a mapping or a list with a class for each context, or a function from a context to "
                "its class. For an array of shape (functions, contexts, actions), use "
                "[FiniteClass(table) for table in array.swapaxes(0, 1)]."
            )
        for context, part in functions.items() if isinstance(functions, Mapping) else enumerate(functions):
            self.known[context] = self._checked(context, part)

    @property
    def first(self) -> Place:
        return next(iter(self.known.values()))

    def find(self, context: Any, *, remember: bool = True) -> Place:
        """Return the place of a context. A vector's label is the tuple of its entries."""
        label = context if isinstance(context, Hashable) else tuple(np.ravel(context).tolist())
        try:
            place = self.known.get(label)
        except TypeError:
            raise InputError(f"A context must be a label or a vector, not {context!r:.60}.") from None
        if place is not None:
            return place
        if self.class_of is None:
            return list(self.known.values())[locate(tuple(self.known), [context], "context")[0]]
        place = self._checked(context, self.class_of(context))
        if remember:
            self.known[label] = place
        return place

    def _checked(self, context: Any, functions: Any) -> Place:
        name = f"Context {show(context)!r}"
        require_choosable(name, functions)
        if isinstance(functions, LinearClass):
            if functions.mean is not None:
                raise InputError(f"{name} is a class of curves, which share no coefficients; give features instead.")
            functions = functions.take(np.arange(len(functions.points)))  # one context need not estimate them all
        elif isinstance(functions, Listed):
            functions = FiniteClass.of(functions)
        if self.known:
            for (kind, own), (first_kind, others) in zip(_shared(functions), _shared(self.first.functions)):
                if (kind, own) != (first_kind, others):
                    raise InputError(
                        f"{name} has the {kind} {listing(own)}, but the first has the {first_kind} {listing(others)}; "
                        "all need the same, in the same order."
                    )
        # A copy, in case the environment reuses its buffer.
        return Place(context.copy() if isinstance(context, np.ndarray) else context, functions)


def _shared(functions: Any) -> list[tuple[str, tuple[Any, ...]]]:
    """Return what ties the contexts together: the unknowns, and the actions.

    Only a table's actions must have the same labels. Others are often labelled by settings that hold the context.
    """
    if isinstance(functions, FiniteClass):
        return [("functions", tuple(functions.names)), ("actions", tuple(functions.points))]
    if isinstance(functions, LinearClass):
        unknowns = "features", tuple(functions.feature_names)
    else:
        unknowns = "ranges", tuple(f"{family.name} {family.box}".strip() for family in functions.families)
    return [unknowns, ("number of actions", (len(functions.points),))]
