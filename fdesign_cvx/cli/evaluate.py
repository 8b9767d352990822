"""``fdesign evaluate``."""

from argparse import Namespace
from functools import partial
from typing import Any

import pandas as pd

import fdesign_cvx as fd

from ..classes.base import FunctionClass
from ..problem import Problem
from ..results.design import Bounded
from .inputs.runs import design_in, noise_of
from .inputs.stored import restore_table_class
from .parser.options import keywords
from .report import Result, entries, finish, records, start, summary_at_targets


def run(args: Namespace) -> None:
    restore_table_class(args, args.design)
    functions = start(args)
    noise = noise_of(args, functions)
    design = design_in(args, functions, args.design)
    options = keywords(args, "--nu0 --criterion --variance-ratio")
    if isinstance(design, fd.Plan) and noise is not None and args.nu0 is None:  # its own is for its own noise
        criterion = args.criterion or design.stated_criterion
        runs = int(design.total_counts.sum())
        options["nu0"] = Problem.checked(functions, noise=noise, criterion=criterion, nu0=None, runs=runs).nu0
    result = fd.evaluate(functions, design, noise=noise, **options)
    names = ("value", "efficiency", "nu0", "criterion", "certified", "standard_error", "runs")
    fields = {name: getattr(result, name) for name in names}
    fields["hardest"] = str(result.hardest or "")
    fields["design"] = _weights(functions, design)
    fields["pointwise"] = records("point", result.targets, result.coordinates, V=result.pointwise)
    summary = partial(summary_at_targets, result, functions)
    finish(args, functions, Result(summary, fields, result.to_frame, result.plot))


def _weights(functions: FunctionClass, design: Any) -> list[dict[str, Any]]:
    """Return the design as it was understood."""
    if isinstance(design, Bounded):
        return entries(design, "weight", design.weights)
    if not isinstance(design, pd.DataFrame):
        shares = design / design.max()  # the sum of huge amounts might overflow
        return entries(functions, "weight", shares / shares.sum())
    return design.to_dict("records")
