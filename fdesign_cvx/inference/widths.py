"""How far noise of scale 1 reaches, except with probability ``delta``."""

from math import inf, log, sqrt


def union_radius(count: int, delta: float) -> float:
    """Bound sub-Gaussian noise's component along each of ``count`` fixed directions: Proposition 2's constant."""
    return sqrt(2 * (log(count) - log(delta)))


def ball_radius(dimensions: int, delta: float) -> float:
    """Bound the length of the noise's projection on a fixed subspace (Hsu, Kakade and Zhang, 2012)."""
    return sqrt(dimensions + 2 * sqrt(-dimensions * log(delta)) - 2 * log(delta))


def student_radius(count: int, delta: float, freedom: float) -> float:
    """Like `union_radius`, for Gaussian noise whose scale is estimated with so many degrees of ``freedom``."""
    from scipy.special import stdtrit

    return max(0.0, -float(stdtrit(freedom, delta / count)))


def scheffe_radius(dimensions: int, delta: float, freedom: float) -> float:
    """Like `ball_radius`, but exact for Gaussian noise, whose scale is known if ``freedom`` is infinite."""
    from scipy.special import betaincinv, chdtri

    if not dimensions:
        return 0.0
    if freedom == inf:
        return sqrt(chdtri(dimensions, delta))
    # The residual's share of the two sums of squares has a beta distribution; its lower tail keeps its digits.
    share = betaincinv(freedom / 2, dimensions / 2, delta)
    return sqrt(freedom * (1 - share) / share)


def simultaneous_radius(targets: int, dimensions: int, delta: float, freedom: float) -> float:
    """Bound Gaussian noise along some directions within a subspace: by Bonferroni or Scheffé, whichever gives less."""
    return min(scheffe_radius(1, delta / targets, freedom), scheffe_radius(dimensions, delta, freedom))
