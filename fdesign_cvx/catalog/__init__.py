"""Classes by name: the paper's examples, and common dose-response and kinetic models."""

from .cells import two_stage_design
from .covering import covering_design
from .examples import cheating_code, generalised_linear, polynomials, rational, singletons, thresholds
from .models import MODELS, emax, exponential, logistic, michaelis_menten, one_compartment, sigmoid_emax

__all__ = [
    "MODELS",
    "cheating_code",
    "covering_design",
    "emax",
    "exponential",
    "generalised_linear",
    "logistic",
    "michaelis_menten",
    "one_compartment",
    "polynomials",
    "rational",
    "sigmoid_emax",
    "singletons",
    "thresholds",
    "two_stage_design",
]
