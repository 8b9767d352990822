"""One model with its prior: what it gives at the points and at the targets, and its derivatives there."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...arrays import Floats, Indices
from ...domain import Domain
from ...errors import InputError, argument
from ...labels import show
from ..model import Curve, Model, Output, Parameters, predicted_output
from ..protocols import Sensitivities
from .batch import Batch
from .box import Ranges
from .prior import Prior

MOST_GRADIENTS = 200_000_000  # cells, over all the scenarios
STEP = 1e-4  # of a parameter's scale; a difference of second order is then good to about eight digits
LEAST_SCALE = 1e-3  # of its range, for a parameter whose value is near 0


class Family:
    """The functions ``model(points, **parameters)`` over a box.

    Its *columns* are first the *sites*, which are each response at each point, and then the targets.

    Attributes
    ----------
    ranges, fixed
        ``(low, high)`` of each parameter that varies, and the value of each that does not.
    observed, predicted
        The values at the sites, and at the targets. They are one object if the targets are the sites.
    """

    def __init__(self, name: str, curve: Curve, predicted: Output, prior: Prior, fixed: Parameters) -> None:
        self.name = name
        self.curve = curve
        self.prior = prior
        self.fixed = dict(fixed)
        self.model = curve.model
        self.domain = curve.domain
        self.box = prior.box
        self.ranges = prior.box.ranges
        self.observed = Batch(curve, prior, fixed)
        self.predicted = self.observed if predicted is curve else Batch(predicted, prior, fixed)

    @classmethod
    def of(cls, name: str, model: Model, domain: Domain, prior: Prior, fixed: Parameters, targets: Any) -> "Family":
        """Check a model against its points and targets."""
        typical = prior.draw(1, np.random.default_rng(0))[0]
        parameters = {**dict(zip(prior.box.ranges, typical.tolist())), **fixed}
        curve = Curve.of(model, domain, parameters)
        return cls(name, curve, predicted_output(curve, _own_targets(targets, name), parameters), prior, fixed)

    def at(self, domain: Domain, targets: Any = None) -> "Family":
        """Return the family measured at other points, with other ``targets`` if they are given."""
        curve = self.curve.at(domain)
        predicted = self.predicted.output
        if targets is not None:
            predicted = predicted_output(curve, _own_targets(targets, self.name), [*self.ranges, *self.fixed])
        family = Family(self.name, curve, predicted, self.prior, self.fixed)
        family.observed.is_elementwise = self.vectorised
        if predicted is self.predicted.output:
            family.predicted = self.predicted
        return family

    def within(self, ranges: Ranges) -> "Family":
        """Return the family over smaller ranges."""
        return Family(self.name, self.curve, self.predicted.output, self.prior.within(ranges), self.fixed)

    @property
    def vectorised(self) -> bool:
        """Whether the model gives the same values when each point comes with parameters of its own."""
        return self.observed.is_elementwise

    def parameters(self, places: Floats) -> Floats:
        """Return the parameter values at places in the unit cube. Spare columns are ignored."""
        return self.box.parameters(places)

    def places(self, parameters: Floats) -> Floats:
        """The inverse of `parameters`."""
        return self.box.places(parameters)

    def named(self, parameters: Floats) -> dict[str, float]:
        """Return the model's keyword arguments for one member."""
        return self.observed.named(parameters)

    def values(self, parameters: Floats, columns: Indices) -> Floats:
        """Return each member's values at its own row of ``columns``."""
        sites = self.observed.width
        is_target = columns >= sites
        if not is_target.any():
            return self.observed.values(parameters, columns)
        if self.predicted is self.observed:
            return self.observed.values(parameters, columns - sites * is_target)
        values = np.empty(columns.shape)
        for batch, wanted, own in (self.observed, ~is_target, columns), (self.predicted, is_target, columns - sites):
            if (used := wanted.any(axis=0)).any():
                part = batch.values(parameters, np.where(wanted, own, 0)[:, used])
                values[wanted] = part[wanted[:, used]]
        return values

    def sensitivities(self, parameters: Floats | None = None) -> Sensitivities:
        """Return the derivatives under the prior's scenarios, or at each row of ``parameters``."""
        parameters, weights = self.prior.scenarios if parameters is None else (parameters, None)
        cells = parameters.size * max(self.observed.width, self.predicted.width)
        if cells > MOST_GRADIENTS:
            raise InputError(
                f"{len(parameters):,} scenarios make {cells:,} derivatives; the limit is {MOST_GRADIENTS:,}. Use fewer "
                f"points, or give fewer scenarios to {argument('ParametricClass.from_draws')}."
            )
        means, gradients = self._derivatives(self.observed, parameters)
        shape = len(parameters), len(self.domain), self.curve.responses
        return Sensitivities(
            gradients.reshape(*shape, len(self.box)),
            prior=weights,
            means=means.reshape(shape),
            targets=None if self.predicted is self.observed else self._derivatives(self.predicted, parameters)[1],
            parameters=tuple(self.ranges),
        )

    def _derivatives(self, batch: Batch, parameters: Floats) -> tuple[Floats, Floats]:
        """Return the values, and the slopes of parabolas through three of them, all of which lie in the box."""
        values = batch.table(parameters)
        slopes = np.empty((*values.shape, len(self.box)))
        for axis, (low, high) in enumerate(self.ranges.values()):
            here = parameters[:, axis]
            least = 0.0 if self.box.is_logged[axis] else LEAST_SCALE * (high - low)
            step = STEP * np.abs(here).clip(least, high - low)
            near = np.where(here + step <= high, step, -step)
            far = np.where((low <= here - step) & (here + step <= high), -near, 2 * near)
            secants = []
            for offset in near, far:
                moved = parameters.copy()
                moved[:, axis] += offset
                secants.append((batch.table(moved) - values) / (moved[:, axis] - here)[:, None])
            slopes[..., axis] = secants[0] + (secants[0] - secants[1]) * (near / (far - near))[:, None]
        return values, slopes


def _own_targets(targets: Any, rival: str) -> Any:
    """Return the targets of one rival. A quantity may map each rival's name to a function of its own."""
    if not isinstance(targets, Mapping):
        return targets
    for name, quantity in targets.items():
        if isinstance(quantity, Mapping) and rival not in quantity:
            raise InputError(f"The quantity {show(name)} has no function for the model {rival!r}; give one for each.")
    return {name: quantity[rival] if isinstance(quantity, Mapping) else quantity for name, quantity in targets.items()}
