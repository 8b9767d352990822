"""How an observation scatters about its mean. Every verb's ``noise`` takes one of these, or plain numbers."""

from .base import Noise
from .bernoulli import Bernoulli
from .normal import Normal
from .poisson import Poisson

__all__ = ["Bernoulli", "Noise", "Normal", "Poisson"]
