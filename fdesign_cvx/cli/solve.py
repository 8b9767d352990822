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
from .inputs.runs import budget_of, noise_of
from .inputs.stored import options_to_store
from .parser.options import keywords
from .report import design_result, finish, start

QUIET_SECONDS = 1.0  # a quicker solve shows no progress
CONNECT_SECONDS = 10


def run(args: Namespace) -> None:
    functions = start(args)
    if args.scheduler and not isinstance(functions, fd.FiniteClass):
        raise InputError("--scheduler spreads the pairs of a table's rows; other classes do not need it.")
    if args.kind == "samples" and args.nu0 is None:
        log.warning(
            "At nu0 = 0 the samples' faintest wiggles count in full. Give --nu0 (noise**2 / runs), or use plan."
        )
    options = keywords(args, "--nu0 --criterion --method --tol --time-limit")
    options |= {"noise": noise_of(args, functions), "constraints": budget_of(args, functions)}
    if args.max_weight is not None:
        options["weight_bounds"] = (None, args.max_weight)
    try:
        with _client(args.scheduler) if args.scheduler else nullcontext() as client:
            design = fd.solve(functions, progress=sys.stderr.isatty() and _progress, client=client, **options)
    except Interrupted as stop:
        finish(args, functions, design_result(stop.design, functions, options_to_store(args)))
        raise
    finish(args, functions, design_result(design, functions, options_to_store(args)))


def _progress(step: Step) -> None:
    if step.seconds > QUIET_SECONDS:
        print_progress(step)


def _client(address: str) -> Any:
    try:
        from dask.distributed import Client

        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except ImportError:
        raise InputError('--scheduler needs Dask: pip install "dask[distributed]".') from None
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
