"""A formula over factors, or over the candidates in a file."""

import re
from argparse import Namespace
from pathlib import Path

import pandas as pd

import fdesign_cvx as fd

from ... import tables
from ...classes.base import FunctionClass
from ...errors import InputError
from ...tables.cells import fold
from ...tables.point_records import BLOCK, OBSERVATION
from ...tables.selection import Selection
from ...tables.sheets import own_worksheet
from ..parser.options import keywords
from .places import typed_places
from .refusals import refuse
from .table_classes import TEXT_OPTIONS

NAMED_FORMULAS = ("linear", "interactions", "quadratic")
NOT_FACTORS = ("run", "point", "observation")  # of a run sheet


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
    options = {"sheet": own_worksheet(path)} | keywords(args, f"--keep --sheet --block {TEXT_OPTIONS}")
    candidates = tables.read_candidates(path, formula, **options)
    if args.rows or args.columns or args.exclude:
        candidates = Selection(path, args.rows, args.columns, args.exclude, []).of(candidates)
    args.own_candidates |= any(Path(path).resolve() == Path(other).resolve() for other in run_files)
    if args.own_candidates:
        candidates = candidates[_factors(list(candidates), formula, args)].drop_duplicates().reset_index(drop=True)
    return candidates


def _factors(columns: list[str], formula: str, args: Namespace) -> list[str]:
    """Return those columns of a file of results that are settings."""
    terms = formula.rpartition("~")[2].strip()
    if terms not in NAMED_FORMULAS and not re.search(r"(?<![\w.])\.(?![\w.])", terms):
        return [name for name in columns if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", terms)]
    if args.columns:
        return columns
    folded = list(map(fold, columns))
    results = [fold(args.response)] if args.response else [name for name in OBSERVATION if name in folded][:1]
    return [name for name in columns if fold(name) not in (*NOT_FACTORS, *BLOCK, *results)]
