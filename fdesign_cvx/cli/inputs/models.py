"""Non-linear models: named or typed, with ranges or a guess for their parameters."""

import inspect
import re
from argparse import Namespace
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import fdesign_cvx as fd

from ... import tables
from ...catalog.models import MODELS
from ...classes.base import FunctionClass
from ...classes.model import show_parameters
from ...domain import Domain, Region
from ...errors import InputError
from ...labels import listing
from ..parser.options import keywords
from .expression import Expression, TypedModel
from .formulas import read_candidates
from .places import named, numbers, typed_places
from .refusals import refuse
from .table_classes import TEXT_OPTIONS

NAMED_MODEL = re.compile(r"\s*(\w+)\s*=(?!=)(.*)", re.DOTALL)
CATALOG_VARIABLE = "x"


@dataclass(frozen=True)
class StatedModel:
    """One ``--model``.

    Attributes
    ----------
    variables
        The names in it that are no parameters: what is set in a run. A catalog's model has one, under any name.
    keys
        For each parameter, the name under which ``--range`` or ``--guess`` gives it.
    """

    name: str
    function: Callable[..., Any]
    variables: tuple[str, ...] | None
    keys: Mapping[str, str]

    def values(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Return what ``--range`` or ``--guess`` says of this model's parameters."""
        return {name: given[key] for name, key in self.keys.items() if key in given}


def catalog_name(text: str) -> str | None:
    """Return the catalog's name for a ``--model``; None if it is typed."""
    name = text.strip().lower().replace("-", "_")
    return name if name in MODELS else None


def model_class(args: Namespace) -> FunctionClass:
    """Return the class of ``--model``: over ranges of its parameters, or linearised at a guess."""
    ranges = {name: _range(name, text) for name, text in named("--range", args.range, "NAME=LOW:HIGH").items()}
    guesses = {name: _guess(name, text) for name, text in named("--guess", args.guess, "NAME=VALUE").items()}
    if guesses:
        _check_local(args, ranges, guesses)
    given = ranges | guesses
    models = [_stated(text, number, given) for number, text in enumerate(args.model, 1)]
    if len({model.name for model in models}) < len(models):
        raise InputError('Two of --model have one name; write the second as "NAME=EXPRESSION", with another.')
    used = {key for model in models for key in model.keys.values()}
    if unknown := sorted(set(given) - used):
        option = "--guess" if unknown[0] in guesses else "--range"
        raise InputError(f"{option} names {listing(unknown)}, which is in no --model; {listing(sorted(used), 20)} are.")
    places, variables = _places(args, models)
    if guesses:
        (model,) = models
        known = model.values(ranges)
        targets = _targets(args, models, variables, known)
        return fd.LinearClass.from_model(
            _with_known(model.function, known), places, model.values(guesses), targets=targets
        )
    targets = _targets(args, models, variables, {})
    rivals = {model.name: (model.function, model.values(ranges)) for model in models}
    if len(rivals) > 1:
        return fd.ParametricClass.from_rivals(rivals, places, targets=targets, seed=args.seed)
    function, box = rivals[models[0].name]
    return fd.ParametricClass(function, places, box, targets=targets, seed=args.seed)


def _range(name: str, text: str) -> float | tuple[float, ...]:
    ends = numbers(text, ":") or []
    if len(ends) not in (1, 2):
        raise InputError(f"--range takes NAME=LOW:HIGH or NAME=VALUE, as in half=2:60; not {f'{name}={text}'!r}.")
    return tuple(ends) if len(ends) == 2 else ends[0]


def _guess(name: str, text: str) -> float:
    values = numbers(text, ":") or []
    if len(values) != 1:
        raise InputError(f"--guess takes NAME=VALUE, as in half=5; not {f'{name}={text}'!r}. For a span, use --range.")
    return values[0]


def _check_local(args: Namespace, ranges: Mapping[str, Any], guesses: Mapping[str, float]) -> None:
    if len(args.model) > 1:
        raise InputError("--guess is for one --model. Give rivals a --range for each parameter.")
    if varied := [name for name, given in ranges.items() if isinstance(given, tuple) or name in guesses]:
        raise InputError(
            f"--guess takes the place of a range, but {listing(varied)} has a --range. Give each parameter that is to "
            "be estimated in the same way; beside --guess, --range NAME=VALUE is for one that is known."
        )


def _stated(text: str, number: int, given: Collection[str]) -> StatedModel:
    def keys(model: str, parameters: Collection[str]) -> dict[str, str]:
        return {name: f"{model}.{name}" if f"{model}.{name}" in given else name for name in parameters}

    if (name := catalog_name(text)) is not None:
        function = MODELS[name]
        needed = keys(name, list(inspect.signature(function).parameters)[1:])
        if missing := [key for key in needed.values() if key not in given]:
            formula = str(function.__doc__).splitlines()[0].replace("``", "")
            options = " ".join(f"--range {key}=LOW:HIGH" for key in missing)
            raise InputError(f"{name} needs {options}, or a --guess for each. {formula}")
        return StatedModel(name, function, None, needed)
    titled = NAMED_MODEL.fullmatch(text)
    name = titled[1] if titled else f"model{number}"
    expression = Expression(titled[2] if titled else text, "--model")
    parameters = {parameter: key for parameter, key in keys(name, expression.names).items() if key in given}
    if not parameters and re.fullmatch(r"[\w-]+", text):
        raise InputError(f"--model takes an expression, or one of {listing(MODELS, 20)}; not {text!r}.")
    variables = tuple(variable for variable in expression.names if variable not in parameters)
    return StatedModel(name, TypedModel(expression, variables), variables, parameters)


def _with_known(function: Callable[..., Any], known: Mapping[str, float]) -> Callable[..., Any]:
    """Return a model as a function of just the parameters that are to be estimated."""
    if not known:
        return function
    partly_known: Any = partial(function, **known)
    partly_known.__name__ = f"{function.__name__} (known: {show_parameters(known)})"
    return partly_known


def _places(args: Namespace, models: list[StatedModel]) -> tuple[Any, list[str]]:
    """Return where one can measure, and the names of what is set there."""
    variables = list(dict.fromkeys(name for model in models for name in model.variables or ()))
    has_catalog = any(model.variables is None for model in models)
    places = typed_places(args)
    if isinstance(places, Region):
        if unknown := [name for name in variables if name not in places.names]:
            raise InputError(f"--model uses {listing(unknown)}, which has no --range or --guess, and is no --factor.")
        if idle := [
            name for name in places.names if name not in variables and (len(places.names) > 1 or not has_catalog)
        ]:
            raise InputError(f"--model does not use the --factor {listing(idle)}; a named model takes one factor.")
        return places, list(places.names)
    if not variables and not has_catalog:
        raise InputError("Every name in --model has a --range or --guess; leave one, such as x, for the points.")
    if places is None:
        if not variables or not (args.table or args.observations or args.design):
            raise InputError("--model needs its points: --grid 0:100:101, --grid 0,1,5,25, or --factor x=0:100.")
        return _as_points(read_candidates(args, " + ".join(variables)), variables), variables
    if len(variables) > 1:
        raise InputError(
            f"--model uses {listing(variables)}, which have no --range or --guess. Only one can stand for the points "
            "of --grid; for several, use --factor."
        )
    variables = variables or [CATALOG_VARIABLE]
    return _as_points({variables[0]: places}, variables), variables


def _as_points(columns: Any, variables: list[str]) -> Any:
    """Return settings as a model takes them: several factors as they are, and one as a vector that keeps its name."""
    if missing := [name for name in variables if name not in columns]:
        raise InputError(f"--model uses {listing(missing)}, which has no --range or --guess, and is no column.")
    if len(variables) > 1:
        return columns[variables]
    points = Domain.of(np.unique(columns[variables[0]]))
    return Domain(points.labels, {variables[0]: points.inputs}, points.inputs)


def _targets(args: Namespace, models: list[StatedModel], variables: list[str], known: Mapping[str, float]) -> Any:
    """Return the quantities of interest, or the points at which to predict; None for the curve at the points."""
    if args.targets:
        refuse(args, "--quantity", "--targets; predict either at other points or quantities")
        formula = " + ".join(f"`{name}`" for name in variables)
        return _as_points(tables.read_candidates(args.targets, formula, **keywords(args, TEXT_OPTIONS)), variables)
    quantities = named("--quantity", args.quantity, "NAME=EXPRESSION")
    return {name: _quantity(text, models, known) for name, text in quantities.items()} or None


def _quantity(text: str, models: list[StatedModel], known: Mapping[str, float]) -> Callable[..., Any]:
    expression = Expression(text, "--quantity")
    for model in models:
        if unknown := [name for name in expression.names if name not in model.keys]:
            parameters = listing(model.keys, 20)
            raise InputError(f"--quantity uses {listing(unknown)}, but the model's parameters are {parameters}.")

    def quantity(**parameters: Any) -> Any:
        return expression({**known, **parameters})

    quantity.__name__ = expression.text
    return quantity
