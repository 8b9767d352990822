"""Complexity measures of a finite class, to hold beside V*: exact on small tables, and else within proved bounds."""

from .dimensions import eluder_design, eluder_dimension, star_number
from .disagreement import disagreement_coefficient
from .measure import Measure, Witness

__all__ = ["Measure", "Witness", "disagreement_coefficient", "eluder_design", "eluder_dimension", "star_number"]
