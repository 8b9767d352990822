"""A Gaussian process on the points: the class of sample curves."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ... import checks
from ...arrays import Floats, read_only, triangle_of
from ...description import Description
from ...domain import Domain
from ...domain.domain import span
from ...errors import InputError
from ...labels import Labels, axis_labels
from ..base import FunctionClass
from .linear_class import MOST_FEATURES, LinearClass


class GaussianClass(LinearClass):
    """Curves with a known mean and covariance. The features are a square root of that covariance.

    So with ``nu0 = noise**2 / runs``, ``nu0 * V`` is the posterior variance.

    Attributes
    ----------
    names
        The labels of the sample curves.
    """

    mean: Floats
    samples: Floats

    def __init__(self, values: ArrayLike, *, points: Labels | Domain | None = None) -> None:
        table = checks.matrix("values", values, "a row for each curve, a column for each point")
        if len(table) < 2:
            raise InputError("from_samples needs at least two sample curves (rows).")
        if min(len(table) - 1, table.shape[1]) > MOST_FEATURES:
            raise InputError(
                f"{len(table):,} curves on {table.shape[1]:,} points can make over {MOST_FEATURES:,} features, which "
                f"is the limit. Use a sample of {MOST_FEATURES:,} curves, or fewer points."
            )
        features, mean = _covariance_root(table)
        super().__init__(features, points=Domain.along(values, 1, table.shape[1], points), mean=mean)
        self.samples = read_only(table)
        self.names = axis_labels(values, 0, len(table))

    def with_samples(self, curves: Floats) -> Self:
        """Return the class of other sample curves on the same points."""
        return type(self)(curves, points=self.domain)

    def default_nu0(self, noise: float | None, runs: int) -> float:
        return FunctionClass.default_nu0(self, noise, runs)

    def describe(self) -> Description:
        line = f"The truth is a curve like the {span(self.names, 'sample')}, on {self._places()}"
        return Description((line,), {"class": "samples", "functions": len(self.samples)})


def _covariance_root(values: Floats) -> tuple[Floats, Floats]:
    """Return a square root of the rows' sample covariance, with a row for each point, and their mean."""
    shifted = values - values[0].astype(float)
    centred = shifted - shifted.mean(axis=0)
    _, spreads, axes = np.linalg.svd(triangle_of(centred), full_matrices=False)
    kept = spreads > spreads[0] * max(values.shape) * np.finfo(float).eps
    kept[0] = True
    return axes[kept].T * (spreads[kept] / np.sqrt(len(values) - 1)), values[0] + shifted.mean(axis=0)
