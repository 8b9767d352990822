"""``fdesign plan``."""

from argparse import Namespace
from typing import Any

import fdesign_cvx as fd

from ..errors import InputError, Interrupted
from .inputs.narrowing import narrowed, observed
from .inputs.refusals import needs, refuse
from .inputs.runs import block_sizes, budget_of, existing_runs, noise_of
from .inputs.stored import options_to_store
from .parser.options import keywords
from .report import design_result, finish, start

OPTIONS = "--nu0 --criterion --max-per-point --min-per-point --max-points --center --variance-ratio --time-limit --seed"


def run(args: Namespace) -> None:
    options = keywords(args, OPTIONS) | _blocks(args)
    runs = _runs(args, options.get("blocks"))
    needs(args, "--response", "--existing")
    functions = start(args)
    noise = noise_of(args, functions)
    existing = existing_runs(args, functions)
    options |= {"noise": noise, "existing": existing, "constraints": budget_of(args, functions, existing)}
    stored = options_to_store(args)
    left = functions
    preface = ""
    if args.narrow:
        stored["observations"] = observed(args, functions)
        left, preface = narrowed(functions, stored["observations"], noise, args.seed)
    try:
        plan = fd.runs_needed(left, args.error, **options) if runs is None else fd.plan(left, runs, **options)
    except Interrupted as stop:
        finish(args, left, design_result(stop.design, left, stored, preface))
        raise
    finish(args, left, design_result(plan, left, stored, preface))


def _blocks(args: Namespace) -> dict[str, Any]:
    needs(args, "--hard-to-change --variance-ratio", "--blocks")
    if args.blocks is None:
        return {}
    hard_to_change = [name.strip() for names in args.hard_to_change for name in names.split(",")]
    return {"blocks": block_sizes(args.blocks), "hard_to_change": hard_to_change}


def _runs(args: Namespace, blocks: list[int] | None) -> int | None:
    """Return the number of new runs; None if ``--error`` is to decide it."""
    if args.error is not None:
        refuse(args, "--runs --blocks", "--error, which finds the number of runs")
        needs(args, "--error", "--noise --cv --family")
        return None
    if args.runs is None and blocks is None:
        raise InputError("Say how many runs to make: --runs N; or --error E, for the fewest with that standard error.")
    return sum(blocks or ()) if args.runs is None else args.runs
