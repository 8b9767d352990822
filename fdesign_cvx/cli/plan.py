"""``fdesign plan``."""

from argparse import Namespace
from dataclasses import replace

import numpy as np

import fdesign_cvx as fd

from .. import tables
from ..arrays import Floats
from ..errors import InputError, Interrupted
from .problem import Problem, read_budget, text_options
from .report import finish_design, start


def run(args: Namespace) -> None:
    problem = start(args)
    existing = np.sum([_runs(args, problem, path) for path in args.existing], axis=0) if args.existing else None
    if args.narrow:
        problem = _narrowed(args, problem)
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
        return np.rint(design.weights_on(problem.functions.points) * design.total_counts.sum())
    if not isinstance(design, np.ndarray) or (design % 1).any():
        raise InputError(f"{path} holds weights, but --existing takes whole runs: a run sheet, counts or a plan.")
    return design


def _narrowed(args: Namespace, problem: Problem) -> Problem:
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
