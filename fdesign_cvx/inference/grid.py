"""An ordered list of settings that stands for a `Region`, where a band is shown and errors are measured."""

from math import prod
from typing import Any

import numpy as np

from ..arrays import Floats
from ..classes.base import FunctionClass
from ..classes.protocols import Evaluable
from ..domain import Domain, Region

#: Settings of each range, finest first. All are odd, so that the centre is among them.
RESOLUTIONS = (101, 21, 11, 5, 3)
MOST_SETTINGS = 2500
FEWEST_SETTINGS = 50  # a grid with fewer has missed much of a region that a condition makes thin


def ordered_settings(region: Region) -> Floats:
    """Return the finest full grid that is not too large; or, if none suits, the region's representatives in order."""
    for count in () if region.mixture else RESOLUTIONS:
        if (size := prod(len(factor.spaced(count)) for factor in region.factors)) <= MOST_SETTINGS:
            if len(grid := region.grid(count)) >= min(size, FEWEST_SETTINGS):
                return grid
            break
    return np.unique(region.representatives(), axis=0)


def with_listed_targets(functions: FunctionClass) -> FunctionClass:
    """Return the class with a grid in place of targets that are a region."""
    region = functions.target_domain.region
    if region is None or not isinstance(functions, Evaluable):
        return functions
    movable: Any = functions
    return movable.at(functions.domain, targets=Domain.within(region, ordered_settings(region)))


def with_listed_points(functions: FunctionClass) -> FunctionClass:
    """Return the class with a grid in place of points that are a region."""
    region = functions.domain.region
    if region is None or not isinstance(functions, Evaluable):
        return functions
    return functions.at(Domain.within(region, ordered_settings(region)))
