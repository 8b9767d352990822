"""One model with its prior: what it gives at the points and at the targets, and its derivatives there."""

from collections.abc import Mapping
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Floats, Indices
from ...domain import Domain
from ...errors import InputError, NotEstimableError, argument
from ...labels import show
from ...noise import Noise
from ..model import (
    Curve,
    Model,
    Output,
    Parameters,
    Quantities,
    fingerprint,
    model_name,
    predicted_output,
    require_possible,
    show_parameters,
)
from ..protocols import Sensitivities
from .batch import PROBES, Batch
from .box import Ranges
from .prior import Prior
from .tabulation import Tabulated, covers, tabulate

FINGERPRINTED = 3  # members
OVERSHOOT = 1e-12  # as of a probability 0.3 + 0.7 above 1
DEPENDENT = 1e-7  # a singular value of the scaled derivatives below this is the error of their differences
LEAK = 1e-2  # of a quantity's derivative, outside the span of the model's


class Family:
    """The functions ``model(points, **parameters)`` over a box.

    Its *columns* are first the *sites*, which are each response at each point, and then the targets.

    Attributes
    ----------
    ranges, fixed
        ``(low, high)`` of each parameter that varies, and the value of each that does not.
    observed, predicted
        The values at the sites, and at the targets. They are one object if the targets are the sites.
    noise
        If there is one, the sites are seen through it: `values` gives ``noise.scale * noise.stabilise(mean)``.
    grid
        A costly model on a fine grid of its interval, from which its values at any points there are read.
    """

    def __init__(
        self, name: str, curve: Curve, predicted: Output, prior: Prior, fixed: Parameters, grid: Batch | None = None
    ) -> None:
        self.name = name
        self.curve = curve
        self.prior = prior
        self.fixed = dict(fixed)
        self.model = curve.model
        self.domain = curve.domain
        self.box = prior.box
        self.ranges = prior.box.ranges
        self.noise: Noise | None = None
        self.grid = grid
        self.observed = self._batch(curve)
        self.predicted = self.observed if predicted is curve else self._batch(predicted)

    def _batch(self, output: Output) -> Batch:
        if self.grid is not None and isinstance(output, Curve) and covers(self.grid, output):
            return Tabulated(output, self.grid)
        return Batch(output, self.prior, self.fixed)

    @classmethod
    def of(cls, name: str, model: Model, domain: Domain, prior: Prior, fixed: Parameters, targets: Any) -> "Family":
        """Check a model against its points and targets."""
        typical = prior.typical(1)[0]
        parameters = {**dict(zip(prior.box.ranges, typical.tolist())), **fixed}
        curve = Curve.of(model, domain, parameters)
        prior = prior.tuned_to(Batch(curve, prior, fixed).derivatives)
        predicted = predicted_output(curve, _own_targets(targets, name), parameters)
        return cls(name, curve, predicted, prior, fixed, tabulate(Batch(curve, prior, fixed)))

    def at(self, domain: Domain, targets: Any = None) -> "Family":
        """Return the family measured at other points, with other ``targets`` if they are given."""
        curve = self.curve.at(domain)
        predicted = self.predicted.output
        if targets is not None:
            predicted = predicted_output(curve, _own_targets(targets, self.name), [*self.ranges, *self.fixed])
        family = Family(self.name, curve, predicted, self.prior, self.fixed, self.grid)
        family.fingerprint = self.fingerprint
        family.observed.is_elementwise = self.vectorised
        if predicted is self.predicted.output:
            family.predicted = self.predicted
        return family if self.noise is None else family.measured(self.noise)

    def measured(self, noise: Noise) -> "Family":
        """Return the family as it is seen through a noise."""
        family = copy(self)
        family.noise = noise.on_sites(len(self.domain), self.curve.responses)
        return family

    def within(self, ranges: Ranges) -> "Family":
        """Return the family over smaller ranges."""
        prior = self.prior.within(ranges)
        grid = None if self.grid is None else Batch(self.grid.output, prior, self.fixed)
        return Family(self.name, self.curve, self.predicted.output, prior, self.fixed, grid)

    @property
    def targets(self) -> Indices:
        """The columns that must be predicted."""
        are_sites = self.predicted is self.observed and self.noise is None
        return np.arange(self.predicted.width) + (0 if are_sites else self.observed.width)

    @property
    def vectorised(self) -> bool:
        """Whether the model gives the same values when each point comes with parameters of its own."""
        return self.observed.is_elementwise

    @property
    def is_costly(self) -> bool:
        """Whether each of its members takes a call of its own."""
        return bool(self.ranges) and not (self.vectorised and self.predicted.is_elementwise)

    @property
    def has_quantities(self) -> bool:
        return isinstance(self.predicted.output, Quantities)

    @cached_property
    def fingerprint(self) -> list[float]:
        """A few numbers that tell the model and its targets from others. `at` hands them on unchanged."""
        members = self.prior.typical(FINGERPRINTED)
        return fingerprint(batch.table(members) for batch in (self.observed, self.predicted))

    def phrase(self) -> str:
        """Name the model, and say what is assumed of each parameter."""
        known = [f"{name} known to be {value:.6g}" for name, value in self.fixed.items()]
        return (
            f"{self.name or model_name(self.model)} with {', '.join(self.prior.phrases() + known) or 'no parameters'}"
        )

    def parameters(self, places: Floats) -> Floats:
        """Return the parameter values at places in the unit cube. Spare columns are ignored."""
        return self.box.parameters(places)

    def named(self, parameters: Floats) -> dict[str, float]:
        """Return the model's keyword arguments for one member."""
        return self.observed.named(parameters)

    def values(self, parameters: Floats, columns: Indices) -> Floats:
        """Return each member's values at its own row of ``columns``."""
        values = self._means(parameters, columns)
        if self.noise is not None and (is_site := columns < self.observed.width).any():
            noise = self.noise.at(columns[is_site])
            means = snapped(values[is_site], noise)
            if not (possible := noise.can_be_mean(means)).all():
                self.require_possible(self.noise, parameters[is_site.nonzero()[0][~possible][:1]])
            values[is_site] = self.noise.scale * noise.stabilise(means)
        return values

    def require_possible(self, noise: Noise, parameters: Floats, means: Floats | None = None) -> None:
        """Raise if the noise rules out some member's means, which are worked out unless they are given."""
        table = self.observed.table(parameters) if means is None else means.reshape(len(parameters), -1)
        table = snapped(table, noise)
        row = int(noise.can_be_mean(table).all(axis=1).argmin())
        require_possible(noise, table[row], self.curve.columns, self.named(parameters[row]))

    def _means(self, parameters: Floats, columns: Indices) -> Floats:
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

    def sensitivities(self, parameters: Floats | None = None, *, targets: bool = True) -> Sensitivities:
        """Return the derivatives under the prior's scenarios, or at each row of ``parameters``.

        They are in the response's own units, whatever the `noise`. Those of the ``targets`` may be left out.
        """

        def derivatives(batch: Batch) -> tuple[Floats, Floats]:
            return batch.prior_derivatives if parameters is None else batch.derivatives(parameters)

        means, gradients = derivatives(self.observed)
        shape = len(means), len(self.domain), self.curve.responses
        return Sensitivities(
            gradients.reshape(*shape, len(self.box)),
            prior=self.prior.scenarios.weights if parameters is None else None,
            means=means.reshape(shape),
            targets=derivatives(self.predicted)[1] if targets and self.predicted is not self.observed else None,
            parameters=tuple(self.ranges),
            values=self.prior.scenarios.parameters if parameters is None else parameters,
            name=self.name,
        )

    def require_estimable(self) -> None:
        """Raise if, at every one of some typical members, a quantity can change while the curve does not."""
        if not self.has_quantities or not self.ranges:
            return
        members = self.prior.typical(PROBES)
        sites, targets = (batch.derivatives(members)[1] for batch in (self.observed, self.predicted))
        units = np.abs(sites).max(axis=1, keepdims=True)
        units = np.where(units > 0, units, 1 / (self.box.high - self.box.low))
        sites = sites / units
        targets = targets / units
        unseen = targets - targets @ np.linalg.pinv(sites, DEPENDENT) @ sites
        is_hidden = (np.linalg.norm(unseen, axis=2) > LEAK * np.linalg.norm(targets, axis=2)).all(axis=0)
        if is_hidden.any():
            name = show(self.predicted.output.columns.name(int(is_hidden.argmax())))
            raise NotEstimableError(
                f"No design can estimate the quantity {name}: near {show_parameters(self.named(members[0]))} it can "
                f"change while the model stays the same at every point. Add points, fix a parameter, or give "
                f"{argument('nu0')} > 0."
            )


def snapped(means: Floats, noise: Noise) -> Floats:
    """Put means that only rounding has taken beyond the noise's limits back on them."""
    clipped = means.clip(*noise.limits)
    return np.where(np.abs(means - clipped) <= OVERSHOOT, clipped, means)


def _own_targets(targets: Any, rival: str) -> Any:
    """Return the targets of one rival. A quantity may map each rival's name to a function of its own."""
    if not isinstance(targets, Mapping):
        return targets
    for name, quantity in targets.items():
        if isinstance(quantity, Mapping) and rival not in quantity:
            raise InputError(f"The quantity {show(name)} has no function for the model {rival!r}; give one for each.")
    return {name: quantity[rival] if isinstance(quantity, Mapping) else quantity for name, quantity in targets.items()}
