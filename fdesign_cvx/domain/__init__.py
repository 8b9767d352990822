"""The places where one can measure, or must predict."""

from .domain import Coordinates, Domain
from .grid import candidate_grid

__all__ = ["Coordinates", "Domain", "candidate_grid"]
