"""``fdesign compare``."""

from argparse import Namespace
from typing import Any

import fdesign_cvx as fd

from .. import tables
from ..errors import InputError
from .problem import text_options
from .report import finish, records, start

HELD_OUT = "error and rms are on functions that the plans did not see, in the table's units"


def run(args: Namespace) -> None:
    problem = start(args)
    if args.plot and (args.runs or args.nu0 == 0 or not args.steps or args.criterion not in (None, "G")):
        raise InputError("--plot draws the heuristics' steps, which need criterion G, nu0 > 0 and no --runs.")
    table = fd.compare(
        problem.functions,
        {path: tables.read_design(path, problem.functions, **text_options(args)) for path in args.design},
        nu0=args.nu0,
        criterion=args.criterion or "G",
        steps=args.steps,
        runs=args.runs,
        noise=args.noise,
        max_per_point=args.max_per_point,
        max_points=args.max_points,
        time_limit=args.time_limit,
        seed=args.seed,
    )
    nu0, bound, value = table.attrs["nu0"], table.attrs["lower_bound"], table["value"].iloc[0]

    def plot(ax: Any) -> None:
        if not table.attrs["history"]:
            raise InputError("--plot draws the heuristics' steps, which need --nu0 > 0.")
        fd.plots.convergence(table.attrs["history"], optimum=value, ax=ax)

    lines = [f"With nu0 = {nu0:.6g}, no weights do better than {bound:.7g}", *[HELD_OUT] * ("error" in table), ""]
    lines.append(table.rename_axis(None).to_string(na_rep="", float_format="{:.4g}".format))
    columns = {name: column.to_numpy() for name, column in table.items()}
    fields = {"value": value, "lower_bound": bound, "nu0": nu0, "designs": records("design", table.index, **columns)}
    finish(args, problem, "\n".join(lines), fields, lambda: table, plot)
