"""How well designs predict functions that they were not planned on."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Floats, Nu0, Seed
from ..backends.threads import serial_blas
from ..classes.base import FunctionClass
from ..classes.linear.gaussian import GaussianClass
from ..criteria import Criterion
from ..criteria.trace import MeanVariance
from ..errors import InputError, argument
from ..noise import Normal
from ..problem import Problem
from .entrants import RANDOM, ComparisonSettings, Entry, loss_of_entries
from .intake import noise_on_sites
from .observations import responses_of
from .simulation import Errors, simulated_errors
from .splits import FOLDS, Split, splits_of

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ["error", "rms", "planned_value", "held_out_value"]
RANDOM_DRAWS = 5


def held_out_error(
    functions: FunctionClass,
    runs: Any,
    designs: Mapping[Any, Any] | None = None,
    *,
    noise: Any = None,
    nu0: Nu0 | None = None,
    criterion: str | Criterion = "G",
    max_per_point: int | None = None,
    max_points: int | None = None,
    time_limit: float | None = None,
    seed: Seed = 0,
) -> "pd.DataFrame":
    """Plan on some functions, simulate the experiment on the others, and report the error in their own units.

    A table's distinct rows are cut into five folds, and each is held out in turn until 500 rows have been; up to
    10,000 of the others are planned on. A `ParametricClass` is planned as it is, and scored on fresh draws from its
    prior. Every design gets whichever of two predictors serves it better: regression on the known functions'
    covariance, or their mean weighted by likelihood. Errors are those at the class's targets; on a `Region`, at a grid.

    Parameters
    ----------
    functions
        A `FiniteClass`, a `LinearClass.from_samples` or a `ParametricClass`; or your own, with ``members`` or ``draw``.
    runs
        A number of runs, or several.
    designs
        Your own, by name, as in `compare`. A function is called with each class that is planned on.
    noise
        As in `plan`; it is planned for, simulated, and known to the predictors. Without it, observations are exact.
    nu0, criterion, max_per_point, max_points, time_limit
        As in `plan`. The built-in rivals keep to the same limits, which are single numbers here.

    Returns
    -------
    DataFrame
        A row for each number of runs and each design: the plan; points equally spaced in the order given; points at
        random; the first pivots of a QR factorisation; and yours. ``error`` is the mean, over held-out functions, of
        the largest absolute error at a target, and ``rms`` the root mean square error. For a table,
        ``planned_value`` is the loss on the rows planned on, and ``held_out_value`` the loss once the others count.

    Examples
    --------
    >>> import numpy as np, fdesign_cvx as fd
    >>> decays = np.exp(-np.outer(np.linspace(1, 20, 40), np.linspace(0, 1, 21)))
    >>> errors = fd.held_out_error(fd.FiniteClass(decays), 2, noise=0.01).loc[2, "error"]
    >>> bool(errors["plan"] < errors["equally spaced"] / 2)
    True
    """
    import pandas as pd

    limits = {"max_per_point": max_per_point, "max_points": max_points, "time_limit": time_limit}
    sizes = dict.fromkeys(runs if np.iterable(runs) and not isinstance(runs, str) else [runs])
    if not sizes:
        raise InputError(f"{argument('runs')} is empty; give a number of runs, or several.")
    terms = [ComparisonSettings.checked(functions, size, noise, nu0, criterion, seed, **limits) for size in sizes]
    if not (splits := splits_of(functions, np.random.default_rng(seed))):
        raise InputError(
            f"Holding functions out needs a ParametricClass, or at least {FOLDS} distinct rows in a FiniteClass or a "
            f"LinearClass.from_samples, but this is {functions!r}."
        )
    return pd.concat({each.runs: held_out_table(splits, each, designs) for each in terms}, names=["runs"])


def held_out_table(splits: list[Split], settings: ComparisonSettings, designs: Any) -> "pd.DataFrame":
    """Return each design's mean scores over the splits, under the predictor that serves it better."""
    import pandas as pd

    scores: dict[Any, list[Floats]] = {}
    with serial_blas():
        for split in splits:
            for name, score in _scores(split, settings, designs):
                scores.setdefault(name, []).append(score)
    rows = [mean[mean[:, 0].argmin()] for mean in (np.mean(trials, axis=0) for trials in scores.values())]
    return pd.DataFrame(rows, pd.Index(list(scores), name="design", tupleize_cols=False), COLUMNS[: len(rows[0])])


def _scores(split: Split, settings: ComparisonSettings, designs: Any) -> Iterator[tuple[Any, Floats]]:
    """Yield each design's name, and a row of the table for each predictor."""
    problems = [settings.problem(split.planned), settings.problem(split.whole)] if split.whole else []
    losses = [loss_of_entries(problem) for problem in problems]
    unit = split.known.largest_difference() or 1.0
    seed = int(settings.rng.integers(2**63))
    for name, make in settings.entrants(split.planned, designs, split.known).items():
        entries = [Entry.of(split.planned, make()) for _ in range(RANDOM_DRAWS if name == RANDOM else 1)]
        trials = [_errors(split, entry, settings, unit, seed) for entry in entries]
        errors = Errors(*(np.mean(part, axis=0) for part in zip(*trials)))
        values = [loss(entries[0]._replace(functions=problem.functions)) for loss, problem in zip(losses, problems)]
        if values and (implied := _implied_value(problems[0], errors.squares[0], unit)) is not None:
            values[1] = implied
        rms = np.sqrt(errors.squares.mean(axis=1))
        yield name, np.column_stack([unit * errors.largest, unit * rms, [values, values]])


def _errors(split: Split, entry: Entry, settings: ComparisonSettings, unit: float, seed: int) -> Errors:
    noise = noise_on_sites(settings.noise or Normal(), split.planned, entry.functions)
    counts = entry.amounts.astype(np.int64).repeat(responses_of(split.planned))
    return simulated_errors(*split.at(entry.functions), counts, noise, unit, seed)


def _implied_value(problem: Problem, squares: Floats, unit: float) -> float | None:
    """For samples, ``nu0 * V`` is the squared error that the regression expects; so the one it makes implies a V."""
    if not isinstance(problem.functions, GaussianClass) or callable(problem.nu0) or not problem.nu0:
        return None
    if problem.loss.is_maximum:
        return squares.max() * unit / problem.nu0 * unit
    return squares.mean() * unit / problem.nu0 * unit if isinstance(problem.loss, MeanVariance) else None
