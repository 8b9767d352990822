"""``fdesign solve``."""

import sys
from argparse import Namespace
from contextlib import nullcontext
from typing import Any

import fdesign_cvx as fd

from ..errors import InputError, Interrupted
from ..results import Step
from ..solvers.bounds import print_progress
from ..tables.grid import log
from .problem import read_budget
from .report import finish_design, start

QUIET_SECONDS, CONNECT_SECONDS = 1.0, 10


def run(args: Namespace) -> None:
    problem = start(args)
    if args.scheduler and not isinstance(problem.functions, fd.FiniteClass):
        raise InputError("--scheduler spreads the pairs of a table's rows; other classes do not need it.")
    if args.kind == "samples" and args.nu0 is None:
        log.warning(
            "At nu0 = 0 the samples' faintest wiggles count in full. Give --nu0 (noise**2 / runs), or use plan."
        )
    try:
        with _client(args.scheduler) if args.scheduler else nullcontext() as client:
            design = fd.solve(
                problem.functions,
                nu0=args.nu0 or 0.0,
                criterion=args.criterion or "G",
                method=args.method,
                weight_bounds=(None, args.max_weight),
                constraints=read_budget(args, problem.functions),
                tol=args.tol,
                time_limit=args.time_limit,
                progress=sys.stderr.isatty() and _progress,
                client=client,
            )
    except Interrupted as stop:
        finish_design(args, problem, stop.design)
        raise
    finish_design(args, problem, design)


def _progress(step: Step) -> None:
    if step.seconds > QUIET_SECONDS:
        print_progress(step)


def _client(address: str) -> Any:
    try:
        from dask.distributed import Client

        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'fdesign-cvx[dask]'.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
