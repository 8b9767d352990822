"""What a user's functions say of some parameter values: a model's curve, or quantities of interest."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Indices
from ..domain import Domain
from ..errors import InputError, argument
from ..labels import is_frame, listing, show
from ..noise import Noise

UNNAMED = "the model"

#: Called as ``model(points, **parameters)``.
Model = Callable[..., ArrayLike]
Parameters = Mapping[str, float]


class Output(ABC):
    """A row of numbers for each choice of the parameters.

    Attributes
    ----------
    columns
        What each number is.
    """

    columns: Domain

    @abstractmethod
    def __call__(self, parameters: Parameters) -> Floats:
        """Return the row. Any failure is an `InputError` that gives the parameter values."""

    @abstractmethod
    def elementwise(self, varied: Mapping[str, Floats], fixed: Parameters, columns: Indices) -> Floats:
        """Return each member's values at its own row of ``columns``, in one call that passes arrays as parameters.

        Not every function works that way, so this may raise anything, or be wrong.
        """


class Curve(Output):
    """A model at some points. With several responses, those of one point are adjacent columns.

    If ``in_order``, a vector of points is passed sorted and without repeats, as solvers of differential equations need.
    """

    def __init__(self, model: Model, domain: Domain, responses: int, *, in_order: bool = False) -> None:
        self.model = model
        self.domain = domain
        self.responses = responses
        self.columns = domain if responses == 1 else _by_response(domain, responses)
        self._passed = domain
        self._rows: Indices | slice = slice(None)
        inputs = domain.inputs
        if in_order and inputs.ndim == 1 and (inputs[1:] <= inputs[:-1]).any():
            _, firsts, self._rows = np.unique(inputs, return_index=True, return_inverse=True)
            self._passed = domain.take(firsts)

    @classmethod
    def of(cls, model: Model, domain: Domain, parameters: Parameters) -> "Curve":
        """Check a model, and learn from one call how many responses it has."""
        if not callable(model):
            raise InputError(f"The model must be a function, called as model(points, **parameters), not {model!r:.60}.")
        in_order = domain.region is not None  # a list of the user's own is passed as it was given
        passed = cls(model, domain, 1, in_order=in_order)._passed
        return cls(model, domain, call_model(model, passed, parameters).size // len(passed), in_order=in_order)

    def at(self, domain: Domain) -> "Curve":
        """Return the same model at other points."""
        return self if domain is self.domain else Curve(self.model, domain, self.responses, in_order=True)

    def __call__(self, parameters: Parameters) -> Floats:
        values = call_model(self.model, self._passed, parameters)[self._rows].ravel()
        if len(values) != len(self.columns):
            raise InputError(
                f"With {show_parameters(parameters)} the model returned {len(values) // len(self.domain)} responses "
                f"for each point, and elsewhere {self.responses}; it must always return as many."
            )
        return values

    def elementwise(self, varied: Mapping[str, Floats], fixed: Parameters, columns: Indices) -> Floats:
        flat = columns.ravel()
        rows = flat if self.responses == 1 else flat // self.responses
        arrays = {name: values.repeat(columns.shape[1]) for name, values in varied.items()}
        values = np.asarray(self._at_rows(rows, {**arrays, **fixed})).astype(float, casting="safe", copy=False)
        if self.responses > 1:
            values = values[np.arange(len(flat)), flat % self.responses]
        return values.reshape(columns.shape)

    def _at_rows(self, rows: Indices, parameters: Mapping[str, Any]) -> ArrayLike:
        inputs = self.domain.inputs
        if not is_frame(inputs):
            return self.model(inputs.take(rows, axis=0), **parameters)
        try:
            return self.model(_Columns(self._arrays, rows), **parameters)
        except Exception:  # it needs more of a DataFrame than that
            return self.model(inputs.iloc[rows].reset_index(drop=True), **parameters)

    @cached_property
    def _arrays(self) -> dict[Hashable, Any]:
        """The columns of a DataFrame. Text and categories keep pandas's own arrays, and so its rules."""
        columns = self.domain.inputs.items()
        return {name: each.to_numpy() if isinstance(each.dtype, np.dtype) else each.array for name, each in columns}


class _Columns:
    """Some rows of a DataFrame, for a model that only reads columns. A Series makes each operation far dearer."""

    __iter__ = None

    def __init__(self, arrays: Mapping[Hashable, Any], rows: Indices) -> None:
        self._arrays = arrays
        self._rows = rows
        self._taken: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, name: Hashable) -> Any:
        if name not in self._taken:
            self._taken[name] = self._arrays[name].take(self._rows)
        return self._taken[name]

    def __getattr__(self, name: str) -> Any:
        import pandas as pd

        if hasattr(pd.DataFrame, name) or name not in self._arrays:
            raise AttributeError(name)
        return self[name]


class Quantities(Output):
    """Named functions of the parameters. Each is passed the parameters that it names, or all if it takes ``**``."""

    def __init__(self, functions: Mapping[str, Any], parameters: Iterable[str]) -> None:
        if not functions or not all(map(callable, functions.values())):
            raise InputError(
                f"{argument('targets')} must be points, or map the name of each quantity to a function of the "
                "parameters, as in {'half-life': lambda rate: 0.693 / rate}."
            )
        self.functions = dict(functions)
        self.columns = Domain.labelled(tuple(functions))
        self._arguments = {name: _arguments(name, function, list(parameters)) for name, function in functions.items()}

    def __call__(self, parameters: Parameters) -> Floats:
        values = np.empty(len(self.functions))
        for column, name in enumerate(self.functions):
            subject = f"the quantity {show(name)}"
            value = _guarded(subject, parameters, self._value, name, parameters)
            if value.size != 1 or value.dtype.kind not in "biuf" or not np.isfinite(value).all():
                raise _refusal(subject, parameters, f"is {value!s:.60}; it must be one finite number")
            values[column] = value.item()
        return values

    def elementwise(self, varied: Mapping[str, Floats], fixed: Parameters, columns: Indices) -> Floats:
        table = np.empty((len(columns), len(self.functions)))
        for column, name in enumerate(self.functions):
            np.copyto(table[:, column], self._value(name, {**varied, **fixed}), casting="safe")
        return np.take_along_axis(table, columns, axis=1)

    def _value(self, name: str, parameters: Mapping[str, Any]) -> Any:
        return self.functions[name](**{key: parameters[key] for key in self._arguments[name]})


def predicted_output(curve: Curve, targets: Any, parameters: Iterable[str]) -> Output:
    """Return what must be predicted: the ``curve`` itself, the model at other points, or quantities of interest."""
    if targets is None:
        return curve
    if isinstance(targets, Mapping):
        return Quantities(targets, parameters)
    domain = Domain.of(targets)
    return curve if domain is curve.domain else curve.at(domain)


def call_model(model: Model, domain: Domain, parameters: Parameters) -> Floats:
    """Return the model at every point, with a column for each response if it has several."""
    values = _guarded("the model", parameters, lambda: model(domain.inputs, **parameters))
    if values.ndim not in (1, 2) or len(values) != len(domain) or not values.size or values.dtype.kind not in "biuf":
        raise _refusal(
            "the model",
            parameters,
            f"returned {values.dtype} of shape {values.shape}; it must return {len(domain)} real numbers, or "
            f"{len(domain)} rows with one for each response",
        )
    if not (finite := np.isfinite(values)).all():
        where = np.unravel_index(finite.argmin(), values.shape)
        point = show(domain.name(int(where[0])))
        raise _refusal("the model", parameters, f"returned {values[where]} at point {point}; it must be finite there")
    return values.astype(float)


def model_name(model: Model) -> str:
    """Return what a summary calls a model."""
    name = getattr(model, "__name__", "")
    return UNNAMED if not name or name == "<lambda>" else name


def axis_name(model: Model) -> str:
    """Return the user's word for the points, which is the name of the model's first argument."""
    return model.__code__.co_varnames[0] if inspect.isfunction(model) and model.__code__.co_argcount else ""


def fingerprint(rows: Iterable[Floats]) -> list[float]:
    """Sum up a function's values in a few numbers that do not depend on the order of the points."""
    return [float(summary(np.abs(row))) for row in rows for summary in (np.mean, np.max)]


def model_facts(models: Iterable[Model]) -> dict[str, list[str]]:
    """Return the models' names for `verify` to compare, if they all have one."""
    names = [model_name(model) for model in models]
    return {} if UNNAMED in names else {"model": names}


def require_possible(noise: Noise, means: Floats, sites: Domain, parameters: Parameters) -> None:
    """Raise if the noise rules out one of a member's means, and name the point and the parameter values."""
    try:
        noise.require_possible(means, sites)
    except InputError as error:
        raise InputError(f"With {show_parameters(parameters)} the model is impossible. {error.template}") from None


def show_parameters(parameters: Parameters) -> str:
    return ", ".join(f"{name}={show(float(value))}" for name, value in parameters.items())


def _guarded(subject: str, parameters: Parameters, function: Callable[..., Any], *arguments: Any) -> np.ndarray:
    try:
        with np.errstate(all="ignore"):
            return np.asarray(function(*arguments))
    except Exception as error:
        raise _refusal(subject, parameters, f"raised {type(error).__name__}: {error}") from error


def _refusal(subject: str, parameters: Parameters, problem: str) -> InputError:
    return InputError(f"With {show_parameters(parameters)} {subject} {problem}.")


def _arguments(name: str, function: Callable[..., Any], parameters: list[str]) -> list[str]:
    """Return the parameters that a quantity's function takes."""
    try:
        signature = inspect.signature(function)
        takes_all = any(entry.kind is entry.VAR_KEYWORD for entry in signature.parameters.values())
        taken = [key for key in parameters if takes_all or key in signature.parameters]
        signature.bind(**dict.fromkeys(taken))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The quantity {show(name)} must take some of the parameters {listing(parameters)} by name: {error}."
        ) from None
    return taken


def _by_response(domain: Domain, responses: int) -> Domain:
    """Label each response at each point."""
    labels = [(label, response) for label in domain.labels for response in range(responses)]
    coordinates = {name: column.repeat(responses) for name, column in domain.coordinates.items()}
    return Domain.labelled(labels, coordinates | {"response": np.tile(np.arange(responses), len(domain))})
