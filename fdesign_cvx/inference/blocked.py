"""The band of a linear class from runs in blocks, each of which shifts its own runs."""

from dataclasses import replace

import numpy as np

from ..classes.linear.linear_class import LinearClass
from ..errors import InputError, argument
from ..results.band import Band
from ..results.blocks import adjusted_for_blocks
from .intake import Readings
from .linear import ADVICE, band_of, least_squares
from .observations import Observations


def band(readings: Readings, data: Observations, variance_ratio: float | None) -> Band:
    """Take the blocks out of the features and the observations alike, and fit what is left by least squares."""
    functions = readings.functions
    # A class with a mean of its own is a model's or a sample's, and is not fitted by least squares alone.
    if not (isinstance(functions, LinearClass) and functions.mean is None):
        raise refusal("only the band of a formula or of features can allow for them")
    if not data.noise.is_constant or (readings.counts > 1).any():
        raise refusal(f"allowing for them needs a constant {argument('noise')}, and each run's own observation")
    assert readings.blocks is not None
    whitened = functions.whitened(0.0)
    table = np.column_stack([whitened.points[readings.sites], readings.values])
    adjusted = adjusted_for_blocks(table, readings.blocks, variance_ratio)
    runs = np.arange(len(adjusted))
    singly = replace(data, positions=runs, counts=np.ones_like(runs), means=adjusted[:, -1], scatter=0.0, repeats=0)
    fit = least_squares(replace(whitened, points=adjusted[:, :-1], predicts_points=False), singly)

    count = len(np.unique(readings.blocks))
    effects = count - 1 if variance_ratio is None else 0
    singly = singly.explained_by(singly.surprise(fit.fitted), fit.rank + effects, advice=ADVICE)
    found = band_of(functions, replace(data, noise=singly.noise, freedom=singly.freedom), fit, singly.noise.scale)
    kind = "fixed effect" if variance_ratio is None else f"random effect with {variance_ratio:g} times its variance"
    return replace(found, assumes=f"{found.assumes}; each of {count} blocks adds a {kind}, and the band is their mean")


def refusal(cause: str) -> InputError:
    return InputError(
        f"The runs in {argument('points')} are in several blocks, but {cause}. Take the blocks' effects out of the "
        "observations yourself, and drop the column 'block'."
    )
