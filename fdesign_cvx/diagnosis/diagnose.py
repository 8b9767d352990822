"""The front door of diagnosis."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..arrays import Floats
from ..backends.threads import serial_blas
from ..classes.base import FunctionClass, require_class
from ..classes.linear.formula_class import FormulaClass
from ..classes.linear.gaussian import GaussianClass
from ..classes.protocols import Linearisable, Sensitivities
from ..domain import Domain
from ..domain.quadrature import even_sample
from ..errors import InputError, argument
from ..labels import Labels, locate
from ..results.band import coding_phrase
from ..results.diagnosis import Diagnosis
from .experiment import Experiment
from .fit import Fit
from .power import power

SPACE_CELLS = 500_000  # scenarios times the settings that stand for a region
MOST_SETTINGS = 5000


def diagnose(
    functions: FunctionClass,
    design: Any,
    *,
    noise: Any = None,
    effect: float | Mapping[Any, float] | None = None,
    variance_ratio: float | None = None,
) -> Diagnosis:
    """Say what some runs will deliver: standard errors, power, variance inflation and aliases.

    A formula's parameters are in coded units, with ranges as -1 to 1, so a main effect is half the change from low to
    high. For a non-linear model the figures are those of its linearisation; under a prior, a standard error is the root
    of the mean variance.

    Parameters
    ----------
    design
        A `Plan`, a count for each point, or a DataFrame of settings with a row for each run and perhaps its ``block``.
    noise
        As for `plan`; by default the plan's.
    effect
        The size of a coefficient for which the power is wanted: a number, or one for each parameter by name. By
        default it is the noise; for a non-linear model, the parameter's own value.
    variance_ratio
        The variance of random block effects over that of the noise. Without it, blocks are fixed.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> corners = fd.candidate_grid(heat=[150, 200], time=[1, 5])
    >>> diagnosis = fd.diagnose(fd.LinearClass.from_formula("heat + time", corners), [4, 4, 4, 4], noise=2)
    >>> float(diagnosis.parameters.loc["heat", "standard_error"].round(9)), diagnosis.residual_df
    (0.5, 13)
    """
    require_class(functions)
    if not isinstance(functions, Linearisable) or isinstance(functions, GaussianClass):
        raise InputError(
            "A diagnosis is about parameters, so it needs a formula or a model. For the standard error of a "
            f"prediction, use evaluate with a {argument('noise')}."
        )
    coded = functions.coded() if isinstance(functions, FormulaClass) else functions
    experiment = Experiment.checked(coded, design, noise, variance_ratio)
    with serial_blas():
        models = _models(experiment.functions)
        fits = [Fit(experiment, model) for model in models]
        targets, errors = _prediction_errors(experiment.functions, fits)
        parameters = pd.concat([fit.parameters() for fit in fits]).rename_axis("parameter")
        aliases = fits[0].aliases()
    sizes = _effects(effect, parameters, experiment.noise.scale)
    parameters["power"] = power(sizes / parameters["standard_error"].to_numpy(), parameters["df"].to_numpy())
    responses = models[0].gradients.shape[2]
    return Diagnosis(
        problem=functions.describe() + experiment.noise.describe(),
        runs=experiment.runs,
        parameters=parameters if experiment.variance_ratio is not None else parameters.drop(columns="df"),
        aliases=aliases,
        residual_df=min(fit.residual_df for fit in fits),
        pure_error_df=(experiment.runs - experiment.distinct_runs) * responses,
        targets=targets,
        prediction_errors=errors,
        notes=_notes(experiment, models, effect, has_values="value" in parameters),
    )


def _models(functions: Any) -> list[Sensitivities]:
    """Return the derivatives of each rival that has parameters."""
    found = functions.sensitivities()
    return [model for model in (found if isinstance(found, tuple) else [found]) if model.gradients.shape[-1]]


def _prediction_errors(functions: Any, fits: list[Fit]) -> tuple[Labels, Floats]:
    """Return the targets, and the standard error at each: under rival models, the largest."""
    errors = _at_targets(fits, [fit.model for fit in fits])
    if (region := functions.target_domain.region) is None:
        return functions.target_points, errors
    count = min(MOST_SETTINGS, SPACE_CELLS // max(len(fit.prior) for fit in fits))
    sample = Domain.within(region, even_sample(region.without_steps(), count))
    # An even sample misses the corners, which the class's own targets include, and where the error tends to be largest.
    errors = np.append(_at_targets(fits, _models(functions.at(sample, sample))), errors.max())
    return range(len(errors)), errors


def _at_targets(fits: list[Fit], models: list[Sensitivities]) -> Floats:
    errors = []
    for fit, model in zip(fits, models):
        scenarios, _, _, width = model.gradients.shape
        contrasts = model.gradients.reshape(scenarios, -1, width) if model.targets is None else model.targets
        errors.append(fit.errors(contrasts))
    return np.max(errors, axis=0)


def _effects(effect: Any, parameters: pd.DataFrame, noise: float) -> Floats:
    if effect is None:
        return parameters["value"].to_numpy() if "value" in parameters else np.full(len(parameters), noise)
    if not isinstance(effect, Mapping):
        return np.full(len(parameters), checks.number("effect", effect, strict=True))
    sizes = np.full(len(parameters), np.nan)
    sizes[locate(list(parameters.index), effect, "parameter")] = checks.vector("effect", list(effect.values()))
    return sizes


def _notes(experiment: Experiment, models: list[Sensitivities], effect: Any, *, has_values: bool) -> tuple[str, ...]:
    """Say what the figures mean."""
    if isinstance(effect, Mapping):
        size = "the size given"
    else:
        size = "its own value" if effect is None and has_values else f"{effect or experiment.noise.scale:g}"
    notes = [f"Power is that of a two-sided test at 5%, for a coefficient of {size}"]
    if isinstance(experiment.functions, FormulaClass):
        notes.append(f"Coefficients are in coded units: {coding_phrase(experiment.functions.model.shares)}")
    if any(len(model.gradients) > 1 for model in models):
        notes.append("Values are the prior's means, and errors the roots of its mean variances")
    if experiment.blocks is not None:
        ratio = experiment.variance_ratio
        effects = "fixed effects" if ratio is None else f"random effects of {ratio:g} times the noise's variance"
        notes.append(f"The {len(set(experiment.blocks))} blocks have {effects}")
    return tuple(notes)
