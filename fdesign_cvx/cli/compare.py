"""``fdesign compare``."""

from argparse import Namespace
from typing import Any

import fdesign_cvx as fd

from ..errors import InputError
from .inputs.runs import design_in, noise_of
from .parser.options import keywords
from .report import Result, finish, frame_records, start

HELD_OUT = "error and rms are on functions that the plans did not see, in the table's units"
OPTIONS = "--nu0 --criterion --steps --runs --max-per-point --max-points --time-limit --seed"


def run(args: Namespace) -> None:
    functions = start(args)
    if args.plot and (args.runs or args.nu0 == 0 or args.steps == 0 or args.criterion not in (None, "G")):
        raise InputError("--plot draws the heuristics' steps, which need criterion G, nu0 > 0 and no --runs.")
    designs = {path: design_in(args, functions, path) for path in args.designs}
    table = fd.compare(functions, designs, noise=noise_of(args, functions), **keywords(args, OPTIONS))
    nu0 = table.attrs["nu0"]
    bound = table.attrs["lower_bound"]
    value = table["value"].iloc[0]

    def plot(ax: Any) -> None:
        if not table.attrs["history"]:
            raise InputError("--plot draws the heuristics' steps, which need --nu0 > 0.")
        fd.plots.convergence(table.attrs["history"], optimum=value, ax=ax)

    lines = [*functions.describe().lines, f"With nu0 = {nu0:.6g}, no weights do better than {bound:.7g}"]
    if "error" in table:
        lines.append(HELD_OUT)
    lines += ["", table.rename_axis(None).to_string(na_rep="", float_format="{:.4g}".format)]
    fields = {"value": value, "lower_bound": bound, "nu0": nu0, "designs": frame_records("design", table)}
    finish(args, functions, Result(lambda: "\n".join(lines), fields, lambda: table, plot))
