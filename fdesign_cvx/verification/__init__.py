"""The independent checker. It reads the data and a certificate, and shares no numerical code with the solvers."""

from . import finite, holder, linear, own, parametric, scenarios  # noqa: F401  (each registers its checker)
from .verify import verify

__all__ = ["verify"]
