"""The places where one can measure, or must predict."""

from .domain import Coordinates, Domain
from .factor import Factor
from .grid import candidate_grid
from .region import Region

__all__ = ["Coordinates", "Domain", "Factor", "Region", "candidate_grid"]
