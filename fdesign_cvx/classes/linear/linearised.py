"""The linear class that stands for a model's derivatives."""

from typing import Any

import numpy as np

from ...arrays import Floats, triangle_of
from ...errors import InputError
from ..protocols import Linearisable, Sampled, Sensitivities
from .gradient import GRADIENT_ERROR
from .linear_class import LinearClass
from .protocol import Linear
from .whitening import whiten


def linearised(functions: Any) -> LinearClass:
    """Return the linear class of a `Linearisable` one that has a single scenario and a single response."""
    found = functions.sensitivities()
    shape = found.gradients.shape
    if len(shape) != 4 or shape[:3] != (1, len(functions.points), 1):
        raise InputError(
            f"The gradients of {type(functions).__name__}.sensitivities must have the shape "
            f"(1, {len(functions.points)}, 1, parameters), not {shape}."
        )
    return LinearClass(
        found.gradients[0, :, 0],
        targets=None if found.targets is None else found.targets[0],
        points=functions.domain,
        target_points=functions.target_domain,
        feature_names=found.parameters,
        mean=None if found.means is None else found.means[0, :, 0],
    )


def has_nuisances(functions: Any) -> bool:
    """Say whether a class is linear, or a model at one guess, and has targets that do not span all its parameters."""
    has_prior = isinstance(functions, Sampled) and not isinstance(functions, Linear)
    if has_prior or not isinstance(functions, Linearisable) or functions.predicts_points:
        return False
    found = functions.sensitivities()
    if not isinstance(found, Sensitivities) or found.targets is None or len(found.targets) > 1:
        return False
    return 0 < _target_rank(functions, found.targets[0]) < found.targets.shape[-1]


def target_span(functions: Any) -> Floats:
    """Return orthonormal columns that span the targets of a linear class."""
    found = functions.sensitivities()
    targets = found.gradients[0, :, 0] if found.targets is None else found.targets[0]
    if not (rank := _target_rank(functions, targets)):
        raise InputError("Criterion Ds needs something to estimate, but every target is zero.")
    peaks = np.abs(targets).max(axis=1, keepdims=True)
    return np.linalg.svd(triangle_of(targets / np.where(peaks > 0, peaks, 1)), full_matrices=False)[2][:rank].T


def _target_rank(functions: Any, targets: Floats) -> int:
    return whiten(targets, None, 0.0, getattr(functions, "precision", GRADIENT_ERROR)).rank
