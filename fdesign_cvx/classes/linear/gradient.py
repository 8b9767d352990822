"""A model's derivatives in its parameters, by finite differences that stay near the guess."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from ...errors import InputError, argument
from ..model import Output, Parameters, show_parameters

VALUE_ERROR = 16 * np.finfo(float).eps  # of a formula's value, as a share of its size
GRADIENT_ERROR = 1e-10  # what the differences aim for, as a share of the largest derivative
USELESS_ERROR = 0.1
FIRST_STEP = 2.0**-10  # as a share of the guess
LONGEST_STEP = 2.0**-2  # so that a rate keeps its sign and its size
SHORTEST_STEP = 2.0**-48  # a date's scale is far below its value
STRIDE = 4  # between one step and the next that is tried
MAY_MEAN_ZERO = 1e-3  # a smaller guess need not tell the parameter's scale
FAINT = 1e-4  # a change in the model, as a share of its size, that leaves too few digits
FARTHEST = 2.0**80  # for steps from such a guess, which grow only while the change is faint

#: Multiples of the step at which the model is called. Each rule is of fourth order.
CENTRAL = (-1.0, -0.5, 0.5, 1.0)
ONE_SIDED = (0.125, 0.25, 0.5, 1.0)


class Estimate(NamedTuple):
    """Derivatives, and their error as a share of the largest."""

    slopes: Floats
    error: float


def gradient(output: Output, parameters: Parameters) -> Estimate:
    """Return the derivatives of a model or of quantities, with a column for each parameter."""
    centre = output(parameters)
    columns = [_Section(output, parameters, name, centre).derivative() for name in parameters]
    return Estimate(np.column_stack([column.slopes for column in columns]), max(column.error for column in columns))


class _Section:
    """The model as a function of one parameter."""

    def __init__(self, output: Output, parameters: Parameters, name: str, centre: Floats) -> None:
        self.output = output
        self.parameters = parameters
        self.name = name
        self.centre = centre
        self.value = parameters[name]
        self.size = np.abs(centre).max()
        self.scale = 2.0 ** np.floor(np.log2(abs(self.value))) if self.value else 1.0
        self._rises: dict[float, Floats] = {}

    def derivative(self) -> Estimate:
        """Try many steps, since the best depends on the parameter's scale and on the noise of the model's solver."""
        best = Estimate(np.zeros_like(self.centre), np.inf)
        reason = ""
        for step, rule in self._trials():
            try:
                estimate = self._estimate(step, rule)
            except InputError as outside_the_domain:
                reason = reason or str(outside_the_domain)
                continue
            best = min(best, estimate, key=lambda candidate: candidate.error)
            if best.error < GRADIENT_ERROR:
                break
        if best.error < USELESS_ERROR:
            return best
        if self._is_flat():
            return Estimate(np.zeros_like(self.centre), 0.0)
        reason = reason or (
            f"Near {show_parameters(self.parameters)} it jumps, or is too noisy. Tighten its solver's tolerances, or "
            f"give ranges to {argument('ParametricClass')}."
        )
        raise InputError(f"The model has no derivative in {self.name}. {reason}")

    def _trials(self) -> Iterator[tuple[float, tuple[float, ...]]]:
        """Yield steps with their rules, the likeliest first. None crosses 0, unless the model fails on its own side."""
        outwards = -1 if self.value < 0 else 1
        if self.value:
            yield from ((step, CENTRAL) for step in self._near_steps())
        if abs(self.value) < MAY_MEAN_ZERO:
            yield from ((step, ONE_SIDED) for step in self._steps_from_zero(outwards))
        for side in outwards, -outwards:
            if not any(offset * side < 0 for offset in self._rises):  # the guess is on the edge of the model's domain
                yield from ((side * step, ONE_SIDED) for step in self._near_steps())

    def _near_steps(self) -> Floats:
        shares = _geometric(LONGEST_STEP, SHORTEST_STEP)
        return self.scale * shares[np.argsort(np.abs(np.log(shares / FIRST_STEP)), kind="stable")]

    def _steps_from_zero(self, side: int) -> Floats:
        """Return steps downwards from the first that changes the model clearly."""
        step = side * self.scale * (FIRST_STEP if self.value else FIRST_STEP**2)
        try:
            while abs(step) < FARTHEST and self._may_grow(step):
                step *= STRIDE
        except InputError:
            step /= STRIDE
        return side * _geometric(STRIDE * abs(step), abs(step) * SHORTEST_STEP**2)

    def _may_grow(self, step: float) -> bool:
        """Say whether the change in the model is faint, and is either lost in rounding or still linear in the step."""
        change = np.abs(self._rise(step)).max()
        if change > FAINT * self.size:
            return False
        curvature = np.abs(self._rise(step) - 2 * self._rise(step / 2)).max()
        return bool(curvature <= USELESS_ERROR * change + VALUE_ERROR * self.size)

    def _estimate(self, step: float, rule: tuple[float, ...]) -> Estimate:
        slopes = self._extrapolated(step / 2, rule)
        rounding = VALUE_ERROR * self.size / abs(4 * step * rule[0])
        with np.errstate(all="ignore"):
            error = (np.abs(slopes - self._extrapolated(step, rule)).max() + rounding) / np.abs(slopes).max()
        return Estimate(slopes, float(error) if np.isfinite(error) else np.inf)

    def _extrapolated(self, step: float, rule: tuple[float, ...]) -> Floats:
        """Return the value at 0 of the polynomial through the secants."""
        weights = np.linalg.solve(np.vander(rule, increasing=True).T, np.eye(len(rule))[0])
        with np.errstate(all="ignore"):
            return weights @ np.array([self._rise(share * step) / (share * step) for share in rule])

    def _rise(self, offset: float) -> Floats:
        if offset not in self._rises:
            self._rises[offset] = self.output({**self.parameters, self.name: self.value + offset}) - self.centre
        return self._rises[offset]

    def _is_flat(self) -> bool:
        """Say whether the model ignores steps well above the parameter's own rounding error, on both sides if tried."""
        least = self.scale * FIRST_STEP**2
        changes = [np.abs(rise).max() for offset, rise in self._rises.items() if abs(offset) <= least]
        return bool(changes) and max(changes) <= VALUE_ERROR * self.size


def _geometric(longest: float, shortest: float) -> Floats:
    count = round(np.log(longest / shortest) / np.log(STRIDE)) + 1
    return longest * float(STRIDE) ** -np.arange(count)
