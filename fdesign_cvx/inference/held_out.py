"""How well designs predict functions that they were not planned on."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Floats, Indices, Nu0, Seed
from ..backends.threads import serial_blas
from ..classes.base import FunctionClass
from ..classes.linear.gaussian import GaussianClass
from ..errors import InputError
from ..noise import Noise, Normal
from ..solvers.evaluate import scorer
from .entrants import PLAN, RANDOM, ComparisonSettings
from .regression import Regression
from .splits import FOLDS, MOST_CELLS, Split, splits_of

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ["error", "rms", "planned_value", "held_out_value"]
EXPERIMENTS = 200  # about this many are simulated for each design and split, so few functions are each used again
RANDOM_DRAWS = 5
EXACT = 1e-6  # the noise that predictors assume of exact observations, as a share of the largest difference


def held_out_error(
    functions: FunctionClass,
    runs: Any,
    designs: Mapping[Any, Any] | None = None,
    *,
    noise: float | None = None,
    nu0: Nu0 | None = None,
    criterion: str = "G",
    max_per_point: int | None = None,
    max_points: int | None = None,
    time_limit: float | None = None,
    seed: Seed = 0,
) -> "pd.DataFrame":
    """Plan on some functions, simulate the experiment on the others, and report the error in their own units.

    A table's distinct rows are cut into five folds, and each is held out in turn until 500 rows have been; up to
    10,000 of the others are planned on. A `ParametricClass` is planned as it is, and scored on fresh draws. Every
    design gets whichever of two predictors serves it better: regression on the known functions' covariance, or their
    mean weighted by likelihood.

    Parameters
    ----------
    functions
        A `FiniteClass`, a `LinearClass.from_samples` or a `ParametricClass`.
    runs
        A number of runs, or several.
    designs
        Your own, by name, as in `compare`. A function is called with each class that is planned on.
    noise
        The standard deviation of the simulated noise. Without it, observations are exact.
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
        raise InputError("runs is empty; give a number of runs, or several.")
    contests = [ComparisonSettings.checked(functions, size, noise, nu0, criterion, seed, **limits) for size in sizes]
    if not (splits := splits_of(functions, np.random.default_rng(seed))):
        raise InputError(
            f"Holding functions out needs a ParametricClass, or at least {FOLDS} distinct rows in a FiniteClass or a "
            f"LinearClass.from_samples, but this is {functions!r}."
        )
    return pd.concat({c.runs: held_out_table(splits, c, designs) for c in contests}, names=["runs"])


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
    nu0 = settings.nu0
    loss = settings.problem(split.planned).loss
    scorers = [scorer(settings.problem(part)) for part in (split.planned, split.whole) if split.whole and part]
    unit, noise_seed = split.known.largest_difference() or 1.0, settings.rng.integers(2**63)
    for name, make in settings.entrants(split.planned, designs, split.known).items():
        draws = [make().counts] if name == PLAN else [make() for _ in range(RANDOM_DRAWS if name == RANDOM else 1)]
        errors = [_errors(split, counts, settings.noise or Normal(), unit, noise_seed) for counts in draws]
        largest, squares = (np.mean(part, axis=0) for part in zip(*errors))
        values = [score(draws[0]) for score in scorers]
        if isinstance(split.planned, GaussianClass) and loss.heeds_targets and nu0 and not callable(nu0):
            # Here nu0 * V is the squared error that the regression expects, so the one it makes implies a V.
            made = squares[0].max() if loss.is_maximum else squares[0].mean()
            values[1] = made * unit / nu0 * unit
        yield name, np.column_stack([unit * largest, unit * np.sqrt(squares.mean(axis=1)), [values, values]])


def _errors(split: Split, counts: Indices, noise: Noise, unit: float, seed: Any) -> tuple[Floats, Floats]:
    """Return for each predictor the mean largest error, and the mean squared error at each target, in ``unit``."""
    known, fresh, measured = split.known, split.fresh, counts.nonzero()[0]
    repeats = max(1, min(EXPERIMENTS, MOST_CELLS // fresh.targets.shape[1]) // len(fresh.values))
    spread = counts[measured] ** -0.5
    seen = np.random.default_rng(seed).normal(np.tile(fresh.values[:, measured], (repeats, 1)), noise.scale * spread)
    regression = Regression(known.values[:, measured], known.targets, max(noise.scale, EXACT * unit) * spread)
    predictions = np.array([regression.predict(seen), regression.weighted_mean(seen)])
    errors = np.abs(predictions - np.tile(fresh.targets, (repeats, 1))) / unit
    return errors.max(axis=2).mean(axis=1), np.square(errors).mean(axis=1)
