"""``fdesign verify``."""

from argparse import Namespace
from collections.abc import Mapping
from math import inf
from typing import Any

import fdesign_cvx as fd

from .. import tables
from ..classes.base import FunctionClass
from ..errors import InputError
from ..results.design import Bounded
from ..tables.spreadsheet import SHEETS
from .inputs.narrowing import narrowed, observed
from .inputs.refusals import refuse
from .inputs.runs import noise_of
from .inputs.stored import other_quantities, restore
from .parser import as_option
from .report import Result, finish, start

NARROW_HINT = "If it was planned with --narrow, give that here too, with the same --existing and --noise."


def run(args: Namespace) -> int:
    if args.saved == "-":
        raise InputError("The saved design must be a file, and not standard input.")
    if str(args.table).lower().endswith(".json") and args.saved.lower().endswith(SHEETS):
        raise InputError(f"The table comes first: fdesign verify {args.saved} {args.table}")
    design = fd.load_design(args.saved)
    stored = tables.saved_options(args.saved)
    restore(args, stored, design)
    functions = start(args)
    if not args.narrow and not args.own_candidates:
        refuse(args, "--existing", "verify without --narrow: a saved plan holds its own runs")
    if not args.narrow and design.noise is None:
        refuse(args, "--noise --cv --family", "a design that was made without a noise")
    functions, bracket = _checked(args, functions, design, stored)
    problems = [*other_quantities(args, stored), *bracket.problems]

    lower, upper = float(bracket.lower), float(bracket.upper)
    verdict = f"The design {'does NOT hold' if problems else 'holds'}" + " (exact arithmetic)" * bool(args.exact)
    lines = [*functions.describe().lines, verdict, *_bound_lines(design, lower, upper), *problems]
    is_second_stage = isinstance(design, fd.Plan) and (design.total_counts > design.counts).any()
    if problems and is_second_stage and not (args.narrow or stored):
        lines.append(NARROW_HINT)
    fields = {"holds": not problems, "problems": problems, "value": upper, "lower_bound": lower}
    fields |= {name: getattr(design, name) for name in ("status", "nu0", "criterion", "certified")}
    if args.exact:
        fields["exact"] = {"value": str(bracket.upper), "lower_bound": str(bracket.lower)}
    finish(args, functions, Result(lambda: "\n".join(lines), fields))
    return 1 if problems else 0


def _checked(
    args: Namespace, functions: FunctionClass, design: Bounded, stored: Mapping[str, Any]
) -> tuple[FunctionClass, "fd.Bracket"]:
    """Return the class that the design is held against, and what comes of that."""
    noise = noise_of(args, functions)
    if args.narrow:
        is_stored = "observations" in stored and not args.existing
        observations = stored["observations"] if is_stored else observed(args, functions)
        try:
            functions, _ = narrowed(functions, observations, design.noise if noise is None else noise, args.seed)
        except InputError as error:
            if not is_stored:
                raise
            return functions, fd.Bracket(0.0, inf, (f"The plan is for another problem. {error.worded(as_option)}",))
    return functions, fd.verify(functions, design, exact=bool(args.exact), noise=noise)


def _bound_lines(design: Bounded, lower: float, upper: float) -> list[str]:
    recomputed = f"Recomputed with nu0 = {design.nu0:.6g}:"
    if "region" in design.problem.facts:
        return [f"{recomputed} a new search finds no weights that do better than {lower:.9g}; that is no proof"]
    bound = f"{recomputed} no weights do better than {lower:.9g}"
    if design.certified:
        return [f"{bound}, and its value is {upper:.9g}"]
    return [bound, "Not proved: its value, which is the worst that a search of the class found"]
