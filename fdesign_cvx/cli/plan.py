"""``fdesign plan``."""

from argparse import Namespace

import numpy as np

import fdesign_cvx as fd

from .. import tables
from ..arrays import Floats
from ..errors import InputError, Interrupted
from .problem import Problem, narrowed, read_budget, text_options
from .report import finish_design, start


def run(args: Namespace) -> None:
    problem = start(args)
    existing = np.sum([_runs(args, problem, path) for path in args.existing], axis=0) if args.existing else None
    if args.narrow:
        problem = narrowed(args, problem)
    try:
        plan = fd.plan(
            problem.functions,
            args.runs,
            noise=args.noise,
            nu0=args.nu0,
            criterion=args.criterion or "G",
            existing=existing,
            max_per_point=args.max_per_point,
            max_points=args.max_points,
            constraints=read_budget(args, problem.functions, existing),
            time_limit=args.time_limit,
            seed=args.seed,
        )
    except Interrupted as stop:
        finish_design(args, problem, stop.design)
        raise
    finish_design(args, problem, plan)


def _runs(args: Namespace, problem: Problem, path: str) -> Floats:
    design = tables.read_design(path, problem.functions, **text_options(args))
    if isinstance(design, fd.Plan):
        return design.total_counts_on(problem.functions.points)
    if not isinstance(design, np.ndarray) or (design % 1).any():
        raise InputError(f"{path} holds weights, but --existing takes whole runs: a run sheet, counts or a plan.")
    return design
