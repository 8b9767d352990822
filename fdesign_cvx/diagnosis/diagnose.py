"""The front door of diagnosis."""

from collections.abc import Mapping
from dataclasses import replace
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
from ..classes.runs import Runs
from ..domain import Domain
from ..domain.quadrature import even_sample
from ..errors import InputError, argument
from ..labels import Labels, locate
from ..noise import Noise
from ..noise.checked import checked_noise
from ..results.band import coding_phrase
from ..results.diagnosis import Diagnosis
from ..results.plan import Plan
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
    noise = checked_noise(design.noise if noise is None and isinstance(design, Plan) else noise, functions.domain)
    if noise is None or not noise.scale:
        raise InputError(f"A diagnosis needs the {argument('noise')}: the standard deviation of one observation.")
    runs = _checked_runs(coded, design, noise).with_variance_ratio(variance_ratio)
    with serial_blas():
        models = _models(runs.functions)
        fits = [Fit(runs, noise, model) for model in models]
        targets, errors = _prediction_errors(runs.functions, fits)
        parameters = pd.concat([fit.parameters() for fit in fits]).rename_axis("parameter")
        aliases = fits[0].aliases()
    sizes = _effects(effect, parameters, noise.scale)
    parameters["power"] = power(sizes / parameters["standard_error"].to_numpy(), parameters["df"].to_numpy())
    responses = models[0].gradients.shape[2]
    distinct = len(set(zip(runs.positions, runs.positions if runs.blocks is None else runs.blocks)))
    return Diagnosis(
        problem=functions.describe() + noise.describe(),
        runs=runs.total,
        parameters=parameters if runs.variance_ratio is not None else parameters.drop(columns="df"),
        aliases=aliases,
        residual_df=min(fit.residual_df for fit in fits),
        pure_error_df=(runs.total - distinct) * responses,
        targets=targets,
        prediction_errors=errors,
        notes=_notes(runs, noise, models, effect, has_values="value" in parameters),
    )


def _checked_runs(functions: FunctionClass, design: Any, noise: Noise) -> Runs:
    """Return the rows that have runs; in blocks, a row for each run."""
    runs = Runs.of(functions, design)
    if not (runs.is_whole and runs.total):
        raise InputError("A diagnosis needs whole runs, not weights. Give a plan, counts, or a row for each run.")
    if len(runs.functions.points) > len(functions.points) and noise.at(runs.positions[:0]) is not noise:
        raise InputError(f"The {argument('noise')} is given for each point, but some runs are at none of them.")
    if runs.blocks is None:
        return replace(runs, positions=runs.positions[runs.amounts > 0], amounts=runs.amounts[runs.amounts > 0])
    if not noise.is_constant:
        raise InputError(f"Blocks need a {argument('noise')} that is the same for every run.")
    return replace(runs, positions=runs.run_points, amounts=np.ones(runs.total), blocks=runs.run_blocks)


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


def _notes(runs: Runs, noise: Noise, models: list[Sensitivities], effect: Any, *, has_values: bool) -> tuple[str, ...]:
    """Say what the figures mean."""
    if isinstance(effect, Mapping):
        size = "the size given"
    else:
        size = "its own value" if effect is None and has_values else f"{effect or noise.scale:g}"
    notes = [f"Power is that of a two-sided test at 5%, for a coefficient of {size}"]
    if isinstance(runs.functions, FormulaClass):
        notes.append(f"Coefficients are in coded units: {coding_phrase(runs.functions.model.shares)}")
    if any(len(model.gradients) > 1 for model in models):
        notes.append("Values are the prior's means, and errors the roots of its mean variances")
    if runs.blocks is not None:
        ratio = runs.variance_ratio
        effects = "fixed effects" if ratio is None else f"random effects of {ratio:g} times the noise's variance"
        notes.append(f"The {len(set(runs.blocks))} blocks have {effects}")
    return tuple(notes)
