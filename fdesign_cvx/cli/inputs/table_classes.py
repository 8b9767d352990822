"""Classes that are read from a table: of curves, or of features."""

from argparse import Namespace
from typing import Any

import pandas as pd

import fdesign_cvx as fd

from ... import tables
from ...classes.base import FunctionClass
from ...errors import InputError
from ..parser.options import keywords
from .refusals import needs, refuse

TEXT_OPTIONS = "--decimal --encoding"  # they hold for every file
TABLE_OPTIONS = (
    "--columns --rows --exclude --keep --labels --missing --long --replicates --transpose --header --sheet --block"
)


def table_kind(args: Namespace) -> str:
    """Return the class of a table. Data from a new case are almost never exactly one of its rows."""
    return args.kind or ("samples" if args.command == "band" or args.narrow else "finite")


def curves_class(args: Namespace) -> FunctionClass:
    """Return the class of a table with a row for each curve."""
    needs(args, "--replicates", "--long")
    options = keywords(args, f"{TABLE_OPTIONS} {TEXT_OPTIONS}")
    side = _side(args)
    is_samples = table_kind(args) == "samples"
    if args.target_columns and args.table == "-" and not args.targets:
        raise InputError("--target-columns reads TABLE twice, so it must be a file, and not standard input.")
    if args.kind == "samples" and not args.targets and getattr(args, side) in ([], ["*"]):
        options["exclude"] = [*args.exclude, *args.target_columns]  # what is to be predicted cannot be measured
    table = tables.read_table(args.table, **options)
    targets = None
    if args.targets or args.target_columns:
        options |= {side: args.target_columns, "exclude": ()}
        if args.targets:
            options = {name: value for name, value in options.items() if name not in ("sheet", "block")}
        table, targets = _same_rows(table, tables.read_table(args.targets or args.table, **options), args)
    return fd.LinearClass.from_samples(table, targets=targets) if is_samples else fd.FiniteClass(table, targets=targets)


def features_class(args: Namespace) -> FunctionClass:
    """Return the linear class of a table with a row for each point."""
    refuse(args, "--target-columns", "--class linear, whose targets are the rows of --targets")
    side = _side(args)
    chosen: dict[str, Any] = {side: getattr(args, side) or "*"}  # features are not questioned about their scale
    features = tables.read_table(args.table, **keywords(args, f"{TABLE_OPTIONS} {TEXT_OPTIONS}") | chosen)
    targets = None
    if args.targets:
        targets = tables.read_table(args.targets, **keywords(args, f"--transpose --header {TEXT_OPTIONS}") | chosen)
        if set(features.columns) < set(targets.columns):
            targets = targets[features.columns]
    return fd.LinearClass(features, targets=targets)


def _side(args: Namespace) -> str:
    """Return the option that chooses, in the file as it is saved, what become the table's columns."""
    return "rows" if args.transpose else "columns"


def _same_rows(table: pd.DataFrame, targets: pd.DataFrame, args: Namespace) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Leave out of each table the rows that were left out of the other."""
    if not (table.index.is_unique and targets.index.is_unique):
        if args.missing and not table.index.equals(targets.index):
            raise InputError("With --missing, rows are matched to their targets by name; give each row its own.")
        return table, targets
    if args.missing:
        table = table[table.index.isin(targets.index)]
    if len(targets) > len(table) and table.index.isin(targets.index).all():
        targets = targets.loc[table.index]
    return table, targets
