"""``fdesign evaluate``."""

from argparse import Namespace

import numpy as np

import fdesign_cvx as fd

from .. import checks, tables
from ..errors import InputError
from ..solvers.evaluate import weights_of
from .problem import text_options
from .report import entries, finish, records, start


def run(args: Namespace) -> None:
    problem = start(args)
    functions, nu0 = problem.functions, args.nu0
    design = tables.read_design(args.design, functions, **text_options(args))
    if nu0 is None and args.noise is not None:
        counts = design.total_counts if isinstance(design, fd.Plan) else design
        if not isinstance(counts, np.ndarray) or (counts % 1).any() or not counts.any():
            raise InputError(f"--noise needs whole runs, but {args.design} holds weights; give --nu0.")
        nu0 = functions.default_nu0(checks.number("--noise", args.noise), int(counts.sum()))
    result = fd.evaluate(functions, design, nu0=nu0, criterion=args.criterion)
    fields = {name: getattr(result, name) for name in ("value", "nu0", "criterion", "certified")} | {
        "hardest": str(result.hardest or ""),
        "design": entries(problem, "weight", weights_of(design, functions.points)),
        "pointwise": records("point", result.targets, V=result.pointwise),
    }
    finish(args, problem, result.summary(), fields, result.to_frame, result.plot)
