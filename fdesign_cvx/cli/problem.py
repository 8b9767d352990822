"""From the arguments to a function class."""

import inspect
from argparse import Namespace
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import fdesign_cvx as fd

from .. import checks, tables
from ..arrays import Floats
from ..classes.base import FunctionClass
from ..errors import InputError
from ..labels import listing

SELECTING = ("columns", "rows", "exclude", "labels", "long", "transpose")
MOST_GRID = 10**6


@dataclass(frozen=True)
class Problem:
    """A class, a few words on what was read, and how many functions that was; None if they are infinitely many."""

    functions: FunctionClass
    description: str
    size: int | None = None


def read_problem(args: Namespace) -> Problem:
    checks.whole("--seed", args.seed, least=0)
    if args.model:
        return _model(args)
    if args.table is None:
        raise InputError(f"A file is missing: give a TABLE, or a --model. See fdesign {args.command} --help.")
    _refuse(args, ("range", "grid"), "a table; it goes with --model")
    return _formula(args) if args.formula else _features(args) if args.kind == "linear" else _curves(args)


def text_options(args: Namespace) -> dict[str, Any]:
    """Return the options that hold for every file."""
    return {"decimal": args.decimal, "encoding": args.encoding}


def read_budget(args: Namespace, functions: FunctionClass, existing: Floats | None = None) -> list[Any]:
    """Return ``--costs`` and ``--budget`` as constraints; runs that exist are paid for."""
    if args.costs is None and args.budget is None:
        return []
    if args.costs is None or args.budget is None:
        raise InputError("--costs and --budget go together; give both.")
    from scipy.optimize import LinearConstraint

    costs = tables.read_costs(args.costs, functions, **text_options(args))
    spent = 0.0 if existing is None else costs @ existing
    return [LinearConstraint(costs[None], ub=checks.number("--budget", args.budget) + spent)]


def narrowed(args: Namespace, problem: Problem) -> Problem:
    """Keep the functions that the observations in ``--existing`` still allow."""
    if not args.existing or args.noise is None:
        raise InputError("--narrow needs the observations, in --existing, and their --noise.")
    functions = problem.functions
    read = [tables.read_observations(path, functions, **text_options(args)) for path in args.existing]
    positions, observations = map(np.concatenate, zip(*read))
    left = fd.narrow(
        functions, [functions.points[k] for k in positions], observations, noise=args.noise, seed=args.seed
    )
    words = f"{len(left.values):,} of them remain" if isinstance(left, fd.FiniteClass) else "narrowed"
    return replace(problem, functions=left, description=f"{problem.description}; {words} after {len(positions)} runs")


def _refuse(args: Namespace, options: tuple[str, ...], case: str) -> None:
    """An option that does nothing would mislead."""
    for option in options:
        if getattr(args, option):
            name = "class" if option == "kind" else option.replace("_", "-")
            raise InputError(f"--{name} does not apply to {case}.")


def _table_options(args: Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in (*SELECTING, "header", "sheet")} | text_options(args)


def _curves(args: Namespace) -> Problem:
    options = _table_options(args)
    table = tables.read_table(args.table, **options)
    size = f"{len(table):,} {'sample curves' if args.kind == 'samples' else 'functions'} on {table.shape[1]:,} points"
    if args.kind == "samples":
        _refuse(args, ("targets", "target_columns"), "--class samples")
        return Problem(fd.LinearClass.from_samples(table), size, len(table))
    targets = None
    if args.targets or args.target_columns:
        options |= {"rows" if args.transpose else "columns": args.target_columns, "exclude": ()}
        options |= {"sheet": None} if args.targets else {}
        targets = tables.read_table(args.targets or args.table, **options)
        if targets.index.is_unique and len(targets) > len(table) and table.index.isin(targets.index).all():
            targets = targets.loc[table.index]
        size += f", with {targets.shape[1]:,} targets"
    return Problem(fd.FiniteClass(table, targets=targets), size, len(table))


def _features(args: Namespace) -> Problem:
    _refuse(args, ("target_columns",), "--class linear, whose targets are the rows of --targets")
    side = "rows" if args.transpose else "columns"
    options: dict[str, Any] = _table_options(args) | {side: getattr(args, side) or "*"}
    features, targets = tables.read_table(args.table, **options), None
    if args.targets:
        options = {side: options[side], "transpose": args.transpose, "header": args.header} | text_options(args)
        targets = tables.read_table(args.targets, **options)
        if set(features.columns) < set(targets.columns):
            targets = targets[features.columns]
    description = f"{len(features):,} points with {features.shape[1]:,} features"
    return Problem(fd.LinearClass(features, targets=targets), description)


def _formula(args: Namespace) -> Problem:
    _refuse(args, (*SELECTING, "target_columns", *["kind"] * (args.kind != "linear")), "a --formula")
    candidates = tables.read_candidates(args.table, args.formula, sheet=args.sheet, **text_options(args))
    targets = tables.read_candidates(args.targets, args.formula, **text_options(args)) if args.targets else None
    functions = fd.LinearClass.from_formula(args.formula, candidates, targets=targets)
    return Problem(functions, f"{len(candidates):,} candidates, for {len(functions.feature_names):,} coefficients")


def _model(args: Namespace) -> Problem:
    from ..catalog.models import MODELS

    if args.table is not None:
        raise InputError(f"--model takes the place of a TABLE; leave out {args.table}, or --model.")
    _refuse(args, (*SELECTING, "kind", "formula", "targets", "target_columns"), "a --model")
    ranges = dict(map(_range, args.range))
    rivals, used = {}, set()
    for name in args.model:
        model = MODELS[name := checks.choice("--model", name.lower().replace("-", "_"), MODELS)]
        parameters = list(inspect.signature(model).parameters)[1:]
        keys = {part: f"{name}.{part}" if f"{name}.{part}" in ranges else part for part in parameters}
        if missing := [key for key in keys.values() if key not in ranges]:
            formula = str(model.__doc__).splitlines()[0].replace("``", "")
            raise InputError(f"{name} needs {' '.join(f'--range {key}=LOW:HIGH' for key in missing)}. {formula}")
        rivals[name] = model, {part: ranges[key] for part, key in keys.items()}
        used |= set(keys.values())
    if unknown := sorted(set(ranges) - used):
        raise InputError(f"--range names {listing(unknown)}, but the parameters are {listing(sorted(used), 20)}.")
    points = _grid(args.grid)
    if len(rivals) == 1:
        functions = fd.ParametricClass(model, points, rivals[name][1], seed=args.seed)
    else:
        functions = fd.ParametricClass.from_rivals(rivals, points, seed=args.seed)
    return Problem(functions, f"{' or '.join(rivals)} on {len(points):,} points")


def _range(text: str) -> tuple[str, Any]:
    name, _, limits = text.partition("=")
    try:
        ends = tuple(map(float, limits.split(":", 1)))
    except ValueError:
        raise InputError(f"--range takes NAME=LOW:HIGH or NAME=VALUE, as in half=2:60; not {text!r}.") from None
    return name.strip(), ends if len(ends) == 2 else ends[0]


def _grid(text: str | None) -> Floats:
    try:
        numbers = [float(part) for part in str(text).split(":" if ":" in str(text) else ",")]
    except ValueError:
        numbers = []
    if not numbers or (":" in str(text) and len(numbers) != 3):
        raise InputError("--model needs its points: --grid START:STOP:COUNT, as in 0:100:101, or --grid 0,1,5,25.")
    if ":" not in str(text):
        return np.unique(checks.vector("--grid", numbers))
    start, stop, count = checks.vector("--grid", numbers)
    points = np.linspace(start, stop, checks.whole("The COUNT of --grid", float(count), least=2, most=MOST_GRID))
    return np.unique([float(f"{point:.12g}") for point in points])  # 0.3, not 0.30000000000000004
