"""Common dose-response and kinetic models, for `ParametricClass` and `LinearClass.from_model`."""

import numpy as np

from ..arrays import Floats


def emax(dose: Floats, base: float, top: float, half: float) -> Floats:
    """``base + top * dose / (half + dose)``: ``top`` is the largest effect, and ``half`` the ED50."""
    return base + michaelis_menten(dose, top, half)


def sigmoid_emax(dose: Floats, base: float, top: float, half: float, hill: float) -> Floats:
    """``base + top * dose**hill / (half**hill + dose**hill)``: the Emax curve with a Hill exponent."""
    with np.errstate(divide="ignore", over="ignore"):
        return base + top / (1 + np.divide(half, dose) ** hill)


def michaelis_menten(concentration: Floats, top: float, half: float) -> Floats:
    """``top * concentration / (half + concentration)``: ``top`` is Vmax, and ``half`` is Km."""
    return top * concentration / (half + concentration)


def logistic(dose: Floats, base: float, top: float, half: float, width: float) -> Floats:
    """``base + top / (1 + exp((half - dose) / width))``: a rise of ``top``, centred on ``half``."""
    return base + top * (1 + np.tanh((dose - half) / (2 * width))) / 2


def exponential(time: Floats, base: float, top: float, rate: float) -> Floats:
    """``base + top * exp(-rate * time)``: decay towards ``base``, or growth if ``rate`` is negative."""
    return base + top * np.exp(-rate * time)


def one_compartment(time: Floats, scale: float, absorption: float, elimination: float) -> Floats:
    """The concentration after an oral dose, where ``scale`` is the dose over the volume of distribution.

    With rates ``a`` and ``e`` it is ``scale * a / (a - e) * (exp(-e * time) - exp(-a * time))``, or its limit at
    ``a = e``.
    """
    gap = np.maximum(np.abs(absorption - elimination) * time, 1e-300)
    return scale * absorption * time * np.exp(-np.minimum(absorption, elimination) * time) * (-np.expm1(-gap) / gap)


#: The models by name.
MODELS = {
    model.__name__: model for model in (emax, sigmoid_emax, michaelis_menten, logistic, exponential, one_compartment)
}
