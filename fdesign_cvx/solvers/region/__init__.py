"""Problems on a region, reduced to problems on lists of its points."""

from .listing import Listing
from .outer import solve_on_region

__all__ = ["Listing", "solve_on_region"]
