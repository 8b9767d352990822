"""The independent checker. It reads the data and a certificate, and shares no numerical code with the solvers."""

from .verify import verify

__all__ = ["verify"]
