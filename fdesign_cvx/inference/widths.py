"""How far sub-Gaussian noise of scale 1 reaches, except with probability ``delta``."""

from math import log, sqrt


def union_radius(count: int, delta: float) -> float:
    """Bound the noise's component along each of ``count`` fixed directions: Proposition 2's constant."""
    return sqrt(2 * (log(count) - log(delta)))


def ball_radius(dimensions: int, delta: float) -> float:
    """Bound the length of the noise's projection on a fixed subspace (Hsu, Kakade and Zhang, 2012)."""
    return sqrt(dimensions + 2 * sqrt(-dimensions * log(delta)) - 2 * log(delta))
