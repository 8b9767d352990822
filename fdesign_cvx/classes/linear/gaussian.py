"""A Gaussian process on the points: the class of sample curves, or of a kernel."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ... import checks
from ...arrays import Floats, Indices, read_only
from ...description import Description
from ...domain import Domain
from ...domain.domain import span
from ...errors import InputError, argument
from ...labels import Labels, axis_labels, is_frame, listing, locate, show
from ...noise import Noise
from ..base import FunctionClass
from .covariance import covariance_of, root_of_covariance, root_of_samples
from .linear_class import MOST_FEATURES, LinearClass
from .regression import EXACT, Regression
from .selection import optimism

AMPLE_CASES = 100  # for each sensor; with so many, fitting and choosing flatter a plan by only a few percent
CANCELLED = 0.1  # of the samples' usual noise; a mean with less would count a reading there 100 times over


class GaussianClass(LinearClass):
    """Curves with a known mean and covariance. The features are a square root of that covariance.

    So with ``nu0 = noise**2 / runs``, ``nu0 * V`` is the posterior variance. Make one with `LinearClass.from_samples`
    or `LinearClass.from_kernel`.

    Attributes
    ----------
    mean
        The expected curve at the points.
    samples, target_samples
        A row for each sample curve, at the points and at the targets; None for a kernel.
    names
        The labels of the sample curves.
    axis
        What their table calls its columns.
    is_widened
        Whether the covariance is the samples' plus a prior's, as it is for targets with few cases.
    """

    mean: Floats
    target_samples: Floats | None = None
    names: Labels = ()
    axis = ""
    is_widened = False

    @classmethod
    def of_samples(
        cls,
        values: ArrayLike,
        *,
        targets: Any = None,
        points: Labels | Domain | None = None,
        target_points: Labels | Domain | None = None,
    ) -> Self:
        """Take the mean and the covariance of the rows of ``values``, and of ``targets`` beside them."""
        table = checks.matrix("values", values, "a row for each curve, a column for each point")
        cases, width = table.shape
        if cases < 2:
            raise InputError("from_samples needs at least two sample curves (rows).")
        targets = None if targets is None else _for_same_cases(targets, values, cases)
        wanted = table[:, :0] if targets is None else checks.matrix("targets", targets, "a row for each curve")
        if min(cases - 1, width + wanted.shape[1]) > MOST_FEATURES:
            raise InputError(
                f"{cases:,} curves on {width:,} points can make over {MOST_FEATURES:,} features, which is the limit. "
                f"Use a sample of {MOST_FEATURES:,} curves, or fewer points."
            )
        root, mean, is_widened = root_of_samples(table, wanted)
        functions = cls(
            root[:width],
            targets=None if targets is None else root[width:],
            points=Domain.along(values, 1, width, points),
            target_points=None if targets is None else Domain.along(targets, 1, wanted.shape[1], target_points),
            mean=mean,
        )
        functions.is_widened = is_widened
        functions.samples = read_only(table)
        functions.target_samples = functions.samples if targets is None else read_only(wanted)
        functions.axis = str(getattr(getattr(values, "columns", None), "name", None) or "")
        functions.names = axis_labels(values, 0, cases)
        return functions

    @classmethod
    def of_kernel(cls, kernel: Any, points: Any) -> Self:
        """Take a mean of zero, and the covariance that ``kernel`` is or gives."""
        covariance, domain = covariance_of(kernel, points, MOST_FEATURES)
        return cls(root_of_covariance(covariance, domain), points=domain, mean=np.zeros(len(domain)))

    def with_samples(self, curves: Floats, targets: Floats | None = None) -> Self:
        """Return the class of other sample curves on the same points, with their values at the same targets."""
        targets = None if self.predicts_points else targets
        return self.of_samples(curves, targets=targets, points=self.domain, target_points=self.target_domain)

    def measured(self, noise: Noise) -> LinearClass:
        """Weigh the points by the noise at the mean curve, if that stands for the noise on any curve."""
        if noise.depends_on_mean:
            if self.samples is None:
                raise InputError(
                    f"This {argument('noise')} depends on the mean, and a kernel says nothing of the response's level. "
                    "Give a standard deviation, or one for each point."
                )
            noise.require_possible(self.mean, self.domain)
            usual = noise.deviation(self.samples.clip(*noise.limits)).mean(axis=0)
            if (cancels := noise.deviation(self.mean) < CANCELLED * usual).any():
                raise InputError(
                    f"This {argument('noise')} all but vanishes at the samples' mean at "
                    f"{show(self.domain.name(int(cancels.argmax())))}, though not at the samples. Give them as they "
                    "were measured, not centred; or give a standard deviation for each point."
                )
        return super().measured(noise)

    def left_out_error(self, counts: Floats | Indices, noise: Noise) -> float:
        """Return the root mean square error at the worst target, on samples left out in turn; 0 if there is no need."""
        used = np.flatnonzero(counts)
        if self.samples is None or self.target_samples is None or len(self.samples) >= AMPLE_CASES * len(used):
            return 0.0
        values = self.samples[:, used].astype(float)
        deviations = noise.at(used).deviation(values.clip(*noise.limits))
        noises = np.hypot.reduce(deviations) / np.sqrt(len(values) * counts[used])
        regression = Regression(values, self.target_samples, np.where(noises > 0, noises, EXACT * noise.scale))
        errors = regression.left_out_rms()
        if not self.predicts_points:  # no choice is lucky for a whole curve
            errors *= optimism(self.samples, self.target_samples, noises, errors[None])
        return float(errors.max())

    def default_nu0(self, noise: float | None, runs: int) -> float:
        return FunctionClass.default_nu0(self, noise, runs)

    def describe(self) -> Description:
        if self.samples is None:
            variances = np.vecdot(self.features, self.features)
            line = (
                f"The truth is a Gaussian process with a standard deviation of up to {np.sqrt(variances.max()):.3g}, "
                f"on {self._places()}"
            )
            return Description((line,), {"class": "kernel"})
        lines = [f"The truth is a curve like the {span(self.names, 'sample')}, on {self._places()}"]
        if len(agreed := np.flatnonzero((self.samples == self.samples[0]).all(axis=0))):
            places = listing(self.domain.name(point) for point in agreed.tolist())
            lines.append(f"All the samples agree at {places}, so the class takes the value there as known")
        if self.is_widened:
            lines.append("The samples are few for so many points, so a fitted prior widens their covariance")
        return Description(tuple(lines), {"class": "samples", "functions": len(self.samples)}, self.axis)


def _for_same_cases(targets: Any, values: Any, cases: int) -> Any:
    """Return the targets as a table whose rows are in the order of the values'."""
    if isinstance(targets, str) or (np.ndim(targets) == 1 and any(isinstance(name, str) for name in targets)):
        raise InputError(
            f"{argument('targets')} must hold what is to be predicted for each curve, not names of columns: give "
            "table[names], and leave those columns out of the values."
        )
    if np.ndim(targets) == 1:
        targets = targets.to_frame() if hasattr(targets, "to_frame") else np.asarray(targets)[:, None]
    if np.ndim(targets) == 2 and np.shape(targets)[0] != cases:
        raise InputError(
            f"{argument('targets')} has {np.shape(targets)[0]} rows; it needs one for each of {cases} curves."
        )
    if is_frame(values) and is_frame(targets) and not values.index.equals(targets.index):
        return targets.iloc[locate(axis_labels(targets, 0, cases), axis_labels(values, 0, cases), "target row")]
    return targets
