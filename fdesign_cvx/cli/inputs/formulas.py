"""A formula over factors, or over the candidates in a file."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

import fdesign_cvx as fd

from ... import tables
from ...classes.base import FunctionClass
from ...errors import InputError
from ...tables.candidates import ALL_COLUMNS, VARIABLE
from ...tables.cells import fold
from ...tables.options import Options
from ...tables.point_records import BLOCK, OBSERVATION
from ...tables.runs import COST, NOISE
from ...tables.sheets import own_worksheet
from ..parser.options import keywords
from .places import typed_places
from .refusals import refuse
from .table_classes import TEXT_OPTIONS

NOT_FACTORS = ("run", "point", *BLOCK)  # of a run sheet


def formula_class(args: Namespace) -> FunctionClass:
    """Return the linear class of ``--formula``. A response to the left of its ``~`` names the observations."""
    if "~" in args.formula and args.response is None and args.observations:
        args.response = args.formula.partition("~")[0].strip(" `") or None
    places = typed_places(args)
    if places is None:
        places = read_candidates(args, args.formula)
    targets = None
    if args.targets:
        targets = tables.read_candidates(args.targets, args.formula, **keywords(args, TEXT_OPTIONS))
    return fd.LinearClass.from_formula(args.formula, places, targets=targets)


def read_candidates(args: Namespace, formula: str) -> pd.DataFrame:
    """Return the settings in TABLE; or without one, those of the runs that the command was given."""
    refuse(args, "--labels --missing --long --replicates --transpose --header", "a file of candidates")
    run_files = [path for path in (args.observations, args.design, *args.existing) if path]
    if args.table is None and not run_files:
        raise InputError("There is nowhere to measure: give a TABLE of candidates, or --factor for each factor.")
    path = args.table or run_files[0]
    if args.table is None and path == "-":
        raise InputError("Runs that are their own candidates are read twice, so they must be in a file.")
    options: dict[str, Any] = {"sheet": own_worksheet(path)} | keywords(args, f"--keep --sheet --block {TEXT_OPTIONS}")
    args.own_candidates |= any(_is_same(path, other) for other in run_files)
    other_data = [*COST * _is_same(path, args.costs), *NOISE * _is_same(path, args.noise)]
    selection = Options(columns=tuple(args.columns), rows=tuple(args.rows), exclude=tuple(args.exclude))
    terms = formula.rpartition("~")[2]
    if ALL_COLUMNS.search(terms) and (args.own_candidates or other_data or args.columns or args.exclude):
        # Only the factors must be complete, so see first which columns they are.
        columns = list(selection.part_of(path, tables.read_candidates(path, "1", **options)))
        factors = columns if args.columns or not args.own_candidates else _settings_among(columns, args.response)
        factors = [name for name in factors if fold(name) not in other_data]
        selection = replace(selection, columns=tuple(factors))
        terms = " + ".join(f"`{name}`" for name in factors)
        args.columns = factors  # so that a saved design says which they were
    candidates = selection.part_of(path, tables.read_candidates(path, terms, **options))
    if not args.own_candidates:
        return candidates
    used = {quoted or plain for quoted, plain in VARIABLE.findall(terms)}
    return candidates[[name for name in candidates if name in used]].drop_duplicates().reset_index(drop=True)


def _is_same(path: str, other: str | None) -> bool:
    return other is not None and Path(path).resolve() == Path(other).resolve()


def _settings_among(columns: list[str], response: str | None) -> list[str]:
    """Return those columns of a file of results that are settings. In a run sheet, remarks follow the observation."""
    folded = list(map(fold, columns))
    if "observation" in folded[1:]:
        columns = columns[: folded.index("observation")]
    results = [fold(response)] if response else [name for name in OBSERVATION if name in folded][:1]
    return [name for name in columns if fold(name) not in (*NOT_FACTORS, *results)]
