"""What is said about runs: their noise, their cost, their blocks, and the files of those that were made."""

import re
from argparse import Namespace
from os.path import realpath
from typing import Any

import numpy as np
import pandas as pd

import fdesign_cvx as fd

from ... import checks, tables
from ...arrays import Floats
from ...classes.base import FunctionClass
from ...errors import InputError
from ...results.design import Bounded
from ...tables.point_records import settings_at
from ...tables.runs import read_noise
from ...tables.sheets import has_own_encoding, own_worksheet
from ..parser.options import keywords
from .places import numbers
from .refusals import refuse
from .table_classes import TEXT_OPTIONS

BLOCKS = re.compile(r"\s*(?:(\d{1,6})\s*[xX*])?\s*(\d{1,9})\s*")


def noise_of(args: Namespace, functions: FunctionClass) -> Any:
    """Return the noise as the library takes it; None if none is given."""
    if args.family:
        refuse(args, "--noise --cv", "a --family, whose noise follows from the mean")
        return fd.noise.Bernoulli() if args.family == "binary" else fd.noise.Poisson()
    deviation: Any = None
    if args.noise is not None:
        number = numbers(args.noise, " ")
        deviation = checks.number("--noise", number[0]) if number and len(number) == 1 else _noise_file(args, functions)
    if args.cv is None:
        return deviation
    return fd.noise.Normal(0.0 if deviation is None else deviation, checks.number("--cv", args.cv))


def _noise_file(args: Namespace, functions: FunctionClass) -> Floats:
    if numbers(args.noise.replace(",", ".").removesuffix("%"), ":"):
        raise InputError(f"--noise takes a number such as 0.1, or a file; not {args.noise!r}. For a share, use --cv.")
    _require_list(functions, "A file for --noise")
    return read_noise(args.noise, functions, **keywords(args, TEXT_OPTIONS))


def budget_of(args: Namespace, functions: FunctionClass, existing: Any = None) -> list[Any]:
    """Return ``--costs`` and ``--budget`` as constraints; runs that exist are paid for."""
    if args.costs is None and args.budget is None:
        return []
    if args.costs is None or args.budget is None:
        raise InputError("--costs and --budget go together; give both.")
    from scipy.optimize import LinearConstraint

    _require_list(functions, "--costs")
    costs = tables.read_costs(args.costs, functions, **keywords(args, TEXT_OPTIONS))
    if isinstance(existing, pd.DataFrame):
        raise InputError("--budget needs runs in --existing that are all candidates, and not in blocks.")
    spent = 0.0 if existing is None else costs @ existing
    return [LinearConstraint(costs[None], ub=checks.number("--budget", args.budget) + spent)]


def _require_list(functions: FunctionClass, what: str) -> None:
    if functions.domain.region is not None:
        raise InputError(f"{what} needs a list of points: a TABLE or a --grid, in place of --factor.")


def block_sizes(text: str) -> list[int]:
    """Return the sizes that ``--blocks`` lists.

    Examples
    --------
    >>> block_sizes("2x4,3")
    [4, 4, 3]
    """
    parts = [BLOCKS.fullmatch(part) for part in text.split(",")]
    sizes = [int(part[2]) for part in parts if part for _ in range(int(part[1] or 1))]
    if None in parts or not sizes or text.strip().isdigit():  # a lone number may be the count or the size
        raise InputError(
            f"--blocks takes COUNTxSIZE, as 7x4 for seven blocks of four, or sizes, as 4,4,3; not {text!r}."
        )
    return sizes


def design_in(args: Namespace, functions: FunctionClass, path: str) -> Bounded | Floats | pd.DataFrame:
    """Return the design in a file: a saved one, an amount for each point, or rows of settings."""
    return tables.read_design(path, functions, **_file_options(args, path))


def existing_runs(args: Namespace, functions: FunctionClass) -> Floats | pd.DataFrame | None:
    """Return all the runs in ``--existing``: a count for each point, or a row of settings for each run."""
    parts = [_whole_runs(args, functions, path) for path in args.existing]
    if not any(isinstance(part, pd.DataFrame) for part in parts):
        return np.sum(parts, axis=0) if parts else None
    return _joined(functions, [part if isinstance(part, pd.DataFrame) else _each_run(part) for part in parts])


def observations_in(args: Namespace, functions: FunctionClass, paths: list[str]) -> tuple[Any, Floats]:
    """Return the places and the values of the observations in some files, as `confidence_band` takes them."""
    if len(set(map(realpath, paths))) < len(paths):
        raise InputError("One file of observations is given twice, which would pass them off as replicates.")
    places, values = zip(*(tables.read_observations(path, functions, **_file_options(args, path)) for path in paths))
    if any(isinstance(part, pd.DataFrame) for part in places):
        return _joined(functions, list(places)), np.concatenate(values)
    return [functions.points[position] for position in np.concatenate(places).tolist()], np.concatenate(values)


def _file_options(args: Namespace, path: str) -> dict[str, Any]:
    options = keywords(args, f"--response {TEXT_OPTIONS}")
    if has_own_encoding(path):  # --encoding is then meant for the table
        options.pop("encoding", None)
    sheet = args.sheet if args.table in (None, path) and args.sheet else own_worksheet(path)
    return options | ({"sheet": sheet} if sheet else {})


def _whole_runs(args: Namespace, functions: FunctionClass, path: str) -> Floats | pd.DataFrame:
    design = design_in(args, functions, path)
    if isinstance(design, fd.Plan):
        return _runs_of_plan(design, functions)
    if isinstance(design, pd.DataFrame):
        amount = next(
            (name for name in ("count", "weight") if name in design and name not in functions.coordinates), None
        )
        if amount is None:
            return design
        if not (design[amount] % 1).any():
            return design.drop(columns=amount).take(_each_run(design[amount].to_numpy()))
    if not isinstance(design, np.ndarray) or (design % 1).any():
        raise InputError(f"{path} holds weights, but --existing takes whole runs: a run sheet, counts or a plan.")
    return design


def _runs_of_plan(plan: "fd.Plan", functions: FunctionClass) -> Floats | pd.DataFrame:
    if plan.run_points is not None:
        return settings_at(plan, plan.run_points).assign(block=plan.run_blocks)
    same_list = plan.coordinates.keys() == functions.coordinates.keys() and all(
        np.array_equal(values, plan.coordinates[name]) for name, values in functions.coordinates.items()
    )
    if same_list or not (plan.coordinates and functions.coordinates):
        return plan.total_counts_on(functions.points)
    return settings_at(plan, _each_run(plan.total_counts))  # its labels refer to a list of its own


def _each_run(counts: Any) -> Any:
    return np.repeat(np.arange(len(counts)), counts.astype(np.intp))


def _joined(functions: FunctionClass, parts: list[Any]) -> pd.DataFrame:
    """Join the runs of several files, given as positions or as settings. Block 1 of one is not block 1 of the next."""
    frames = [part if isinstance(part, pd.DataFrame) else settings_at(functions, part) for part in parts]
    runs = pd.concat(frames, ignore_index=True)
    if len(frames) > 1 and "block" in runs and "block" not in functions.coordinates:
        files = np.repeat(np.arange(len(frames)), list(map(len, frames)))
        runs["block"] = runs.groupby([files, "block"], dropna=False, sort=False).ngroup() + 1
    return runs
