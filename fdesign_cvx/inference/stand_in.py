"""The built-in class that is fitted in place of a user's own, by the protocols that it offers."""

from ..arrays import Seed
from ..classes.base import FunctionClass
from ..classes.finite import FiniteClass
from ..classes.linear.gaussian import GaussianClass
from ..classes.linear.linear_class import LinearClass
from ..classes.linear.linearised import linearised
from ..classes.protocols import Linearisable, Listed, Sampled
from ..errors import InputError

DRAWS = 1000  # members from which a covariance and a band's width are taken


def stand_in(functions: FunctionClass, seed: Seed) -> FunctionClass:
    """Prefer the members themselves to a sample of them, and that to derivatives, which hold only near one member."""
    if isinstance(functions, Listed):
        return FiniteClass.of(functions)
    if isinstance(functions, Sampled):
        drawn = functions.draw(DRAWS, seed=seed)
        targets = None if functions.predicts_points else drawn.targets
        return GaussianClass.of_samples(
            drawn.values, targets=targets, points=functions.domain, target_points=functions.target_domain
        )
    if isinstance(functions, Linearisable):
        return _tangent(functions)
    raise InputError(
        f"A {type(functions).__name__} gives only its hardest differences, and a fit needs the members themselves. "
        "Give it a method `members`, `draw` or `sensitivities`."
    )


def _tangent(functions: FunctionClass) -> LinearClass:
    """Derivatives without means are those of a linear model; with them, the fit is a step from the means."""
    tangent = linearised(functions)
    if tangent is None:
        raise InputError(
            f"The sensitivities of {type(functions).__name__} are for several scenarios or responses, so no one linear "
            "model can be fitted. Give it a method `members` or `draw`."
        )
    if tangent.mean is not None:
        if not functions.predicts_points:
            raise InputError(
                f"The sensitivities of {type(functions).__name__} give its means at the points but not at the targets, "
                "so a band there has no origin. Give it a method `draw`; or, if it is linear, leave out the means."
            )
        tangent.origin = tangent.mean, tangent.mean
    return tangent
