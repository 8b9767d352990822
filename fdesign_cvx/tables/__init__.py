"""Files in and out."""

from .candidates import read_candidates
from .runs import read_costs, read_observations
from .saved import load_design, read_design, save_design, saved_options
from .table import read_table

__all__ = [
    "load_design",
    "read_candidates",
    "read_costs",
    "read_design",
    "read_observations",
    "read_table",
    "save_design",
    "saved_options",
]
