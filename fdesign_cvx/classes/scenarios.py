"""A model's derivatives under many scenarios, stacked so that one array operation serves them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from ..arrays import Floats, blocks
from ..domain import Domain
from ..errors import InputError, argument
from ..noise import Noise
from .cutoff import heed_cutoff
from .parametric.batch import MOST_DERIVATIVES
from .parametric.family import Family, snapped
from .protocols import Sensitivities

# Derivatives are good to about eight digits, so a direction that the points see this much less than another is unseen.
UNSEEN = 1e-7
BLOCK_CELLS = 1 << 20  # of the tables that are factored between two looks at the clock


@runtime_checkable
class Parametric(Protocol):
    """A class of models that can be evaluated at any parameter values within their ranges."""

    families: tuple[Family, ...]


@dataclass(frozen=True, eq=False)
class Scenarios:
    """Derivatives, with zeros for the parameters that a smaller rival lacks.

    Attributes
    ----------
    rows : shape (scenarios, points, responses, parameters)
        Weighted by the noise: a run at a point adds ``rows.T @ rows`` to a scenario's information matrix.
    targets : shape (scenarios, targets, parameters)
        In the response's own units.
    prior, sizes
        Each scenario's probability, and its number of parameters.
    members : shape (scenarios, 1 + parameters)
        The number of each scenario's rival, and then its parameter values if the class states them.
    """

    functions: Any
    rows: Floats
    targets: Floats
    prior: Floats
    sizes: np.ndarray
    members: Floats

    @classmethod
    def of(cls, functions: Any, noise: Noise | None) -> "Scenarios":
        """Return the scenarios of a `Linearisable` class's prior, in which rivals count equally."""
        found = functions.sensitivities()
        parts = []
        for number, part in enumerate(found if isinstance(found, tuple) else (found,)):
            require_shape(functions, part)
            count, _, _, size = part.gradients.shape
            is_stated = isinstance(functions, Parametric)
            values = functions.families[number].prior.scenarios.parameters if is_stated else np.zeros((count, size))
            parts.append((part, np.column_stack([np.full(count, number), values])))
        return cls._stacked(functions, functions.domain, parts, noise)

    @classmethod
    def at(cls, functions: Any, members: Floats, noise: Noise | None, domain: Domain | None = None) -> "Scenarios":
        """Return some members of a `Parametric` class, sorted by rival. A ``domain`` is both points and targets."""
        parts = []
        for number, family in enumerate(functions.families):
            own = members[members[:, 0] == number, : 1 + len(family.ranges)]
            if len(own):
                family = family if domain is None else family.at(domain, domain)
                parts.append((family.sensitivities(own[:, 1:]), own))
        width = members.shape[1] - 1
        return cls._stacked(functions, functions.domain if domain is None else domain, parts, noise, width)

    @classmethod
    def _stacked(
        cls,
        functions: Any,
        domain: Domain,
        parts: Sequence[tuple[Sensitivities, Floats]],
        noise: Noise | None,
        width: int = 0,
    ) -> "Scenarios":
        parts = [(part, members) for part, members in parts if part.gradients.shape[-1]]
        if not parts:
            raise InputError("Every parameter is fixed, so there is nothing to estimate; give some a range.")
        width = max(width, *(part.gradients.shape[-1] for part, _ in parts))
        rows, targets, priors, sizes = [], [], [], []
        for part, members in parts:
            count, _, _, size = part.gradients.shape
            rows.append(_weighted(functions, domain, part, members, noise))
            targets.append(part.gradients.reshape(count, -1, size) if part.targets is None else part.targets)
            prior = np.ones(count) if part.prior is None else np.asarray(part.prior, float)
            priors.append(prior / prior.sum() / len(parts))
            sizes.append(np.full(count, size))
        return cls(
            functions,
            _joined(rows, width),
            _joined(targets, width),
            np.concatenate(priors),
            np.concatenate(sizes),
            _joined([members for _, members in parts], 1 + width),
        )

    def __len__(self) -> int:
        return len(self.rows)

    def name(self, scenario: int) -> str:
        """Name a scenario by its parameter values, if they are known."""
        if isinstance(self.functions, Parametric):
            return member_name(self.functions, self.members[scenario])
        return f"scenario {scenario}" if len(self) > 1 else "the given parameter values"

    @property
    def present(self) -> Floats:
        """For each scenario, the identity matrix on the parameters that it has."""
        width = self.rows.shape[-1]
        return np.eye(width) * (np.arange(width) < self.sizes[:, None, None])

    def with_ridge(self, nu0: float) -> Floats:
        """Return the `rows`, with more responses that add ``nu0 I`` to the information of every run."""
        if not nu0:
            return self.rows
        count, points, _, width = self.rows.shape
        if (cells := self.rows.size + count * points * width**2) > MOST_DERIVATIVES:
            raise InputError(
                f"With {argument('nu0')} > 0, {count:,} scenarios take {cells:,} numbers; the limit is "
                f"{MOST_DERIVATIVES:,}. Use fewer points or scenarios, or {argument('nu0', 0)}."
            )
        ridge = np.broadcast_to(np.sqrt(nu0) * self.present[:, None], (count, points, width, width))
        return np.concatenate([self.rows, ridge], axis=2)


@dataclass(frozen=True, eq=False)
class WhitenedScenarios:
    """Each scenario in coordinates where equal weights on the points make its information matrix the identity.

    Attributes
    ----------
    rows
        As in `Scenarios`, with the ridge. They are zero in the coordinates that no point sees.
    to_parameters
        Takes a direction in these coordinates to one in the parameters' own.
    log_det
        What to add to ``log det M`` to have it in the parameters' own coordinates.
    ranks
        How many directions the points see.
    scales, null_space
        The size of each parameter's derivatives, and in those units the directions that no point sees, as columns.
    """

    rows: Floats
    to_parameters: Floats
    log_det: Floats
    ranks: np.ndarray
    scales: Floats
    null_space: Floats

    @classmethod
    def of(cls, rows: Floats) -> "WhitenedScenarios":
        """Whiten rows of the shape (scenarios, points, responses, parameters)."""
        count, points, _, width = rows.shape
        flat = rows.reshape(count, -1, width)
        triangles = triangles_of(flat) / np.sqrt(points)
        peaks = np.abs(triangles).max(axis=1)
        scales = np.where(peaks > 0, peaks, 1)
        _, sizes, axes = np.linalg.svd(triangles / scales[:, None])
        seen = sizes > UNSEEN * sizes[:, :1]
        sizes = np.where(seen, sizes, 1)
        basis = axes.mT * (seen / sizes)[:, None] / scales[:, :, None]
        log_det = 2 * np.log(sizes * scales).sum(axis=1)
        null_space = axes.mT * ~seen[:, None]
        return cls((flat @ basis).reshape(rows.shape), basis, log_det, seen.sum(axis=1), scales, null_space)

    def misses(self, targets: Floats) -> np.ndarray:
        """Say, for each scenario and each of its targets, whether the target lies outside the span of the points."""
        if not self.null_space.any():
            return np.zeros(targets.shape[:2], bool)
        scaled = targets / self.scales[:, None]
        return np.linalg.norm(scaled @ self.null_space, axis=2) > 10 * UNSEEN * np.linalg.norm(scaled, axis=2)


def triangles_of(tables: Floats) -> Floats:
    """Return a square R with ``R.T @ R = table.T @ table`` for each table of a stack."""
    count, height, width = tables.shape
    triangles = np.zeros((count, width, width))
    for block in blocks(count, height * width, BLOCK_CELLS):
        if block.start:
            heed_cutoff()
        triangles[block, :height] = np.linalg.qr(tables[block], mode="r")
    return triangles


def member_name(functions: Parametric, member: Floats) -> str:
    """Name a row that holds the number of a rival and then its parameter values."""
    family = functions.families[int(member[0])]
    values = ", ".join(f"{name}={value:.6g}" for name, value in zip(family.ranges, member[1:]))
    return f"{family.name}({values})" if family.name and values else family.name or values


def require_shape(functions: Any, part: Sensitivities) -> None:
    """Check the gradients that a class gave."""
    shape = part.gradients.shape
    if len(shape) != 4 or shape[1] != len(functions.points) or not np.isfinite(part.gradients).all():
        raise InputError(
            f"The gradients of {type(functions).__name__}.sensitivities must be finite, and have the shape "
            f"(scenarios, {len(functions.points)}, responses, parameters); theirs is {shape}."
        )


def _weighted(functions: Any, domain: Domain, part: Sensitivities, members: Floats, noise: Noise | None) -> Floats:
    """Return the gradients times the root of each observation's precision."""
    if noise is None:
        return part.gradients
    count, points, responses, _ = part.gradients.shape
    noise = noise.on_sites(points, responses)
    if part.means is None:
        if noise.depends_on_mean:
            raise InputError(
                f"This noise depends on the mean, so {type(functions).__name__}.sensitivities needs means."
            )
        means = np.zeros((count, points * responses))
    else:
        means = snapped(part.means.reshape(count, -1), noise)
        if not noise.can_be_mean(means).all():
            if isinstance(functions, Parametric):
                functions.families[int(members[0, 0])].at(domain).require_possible(noise, members[:, 1:], means)
            noise.require_possible(means, domain.take(np.arange(points).repeat(responses)))
    return part.gradients * np.sqrt(noise.precision(means)).reshape(count, points, responses, 1)


def _joined(stacks: Sequence[Floats], width: int) -> Floats:
    """Pad the last axis of each stack with zeros, and join them along the first."""
    padded = [
        stack
        if stack.shape[-1] == width
        else np.pad(stack, [(0, 0)] * (stack.ndim - 1) + [(0, width - stack.shape[-1])])
        for stack in stacks
    ]
    return padded[0] if len(padded) == 1 else np.concatenate(padded)
