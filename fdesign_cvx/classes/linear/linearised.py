"""The linear class that stands for a model's derivatives."""

from typing import Any

import numpy as np

from ...arrays import Floats, triangle_of
from ...errors import InputError
from ..protocols import Linearisable, Sensitivities
from ..scenarios import Parametric, require_shape
from .gradient import GRADIENT_ERROR
from .linear_class import LinearClass
from .whitening import whiten


def linearised(functions: Any) -> LinearClass | None:
    """Return the linear class of a `Linearisable` one; None unless it has a single scenario and a single response."""
    if (found := _at_one_guess(functions)) is None or found.gradients.shape[2] > 1:
        return None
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
    if not isinstance(functions, Linearisable) or getattr(functions, "predicts_points", True):
        return False
    if (found := _at_one_guess(functions)) is None or found.targets is None:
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


def _at_one_guess(functions: Any) -> Sensitivities | None:
    """Return the derivatives of a class that has no prior."""
    if isinstance(functions, Parametric) or isinstance(found := functions.sensitivities(), tuple):
        return None
    require_shape(functions, found)
    return found if len(found.gradients) == 1 else None
