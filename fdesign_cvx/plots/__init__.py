"""Arrays in, pictures out. Each function draws on ``ax``, or on a new figure, and returns the Axes.

``points`` are labels: by default the index of a Series, the columns of a DataFrame, or 0, 1, 2, ... Numbers and dates
are placed by value, and text in the order given. A Series of ``amounts`` is matched to the points by its labels.
``coordinates`` map the name of each factor to its setting at each point; one that varies replaces the labels.
"""

from .bands import band
from .designs import curves, plane, weights
from .fraction import fraction_of_space
from .profiles import pointwise
from .trends import convergence, error_against_runs

__all__ = ["band", "convergence", "curves", "error_against_runs", "fraction_of_space", "plane", "pointwise", "weights"]
