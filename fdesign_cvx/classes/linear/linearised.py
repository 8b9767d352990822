"""The linear class that stands for a model's derivatives."""

from typing import Any

from ...errors import InputError
from .linear_class import LinearClass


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
