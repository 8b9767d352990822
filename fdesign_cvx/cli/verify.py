"""``fdesign verify``."""

from argparse import Namespace
from math import inf

import fdesign_cvx as fd

from ..errors import InputError
from .problem import narrowed
from .report import finish, start


def run(args: Namespace) -> int:
    problem = start(args)
    if args.narrow:
        problem = narrowed(args, problem)
    elif args.existing or args.noise is not None:
        raise InputError("--existing and --noise go with --narrow; a saved plan holds its own runs and nu0.")
    design = fd.load_design(args.saved, functions=problem.functions)
    try:
        design.weights_on(problem.functions.points)
    except InputError as error:
        bracket = fd.Bracket(0.0, inf, (f"The design is for other points. {error}",))
    else:
        bracket = fd.verify(problem.functions, design, exact=args.exact)
    lower, upper = float(bracket.lower), float(bracket.upper)
    lines = [f"The design {'holds' if bracket.holds else 'does NOT hold'}{' (exact arithmetic)' * args.exact}"]
    lines.append(f"Recomputed with nu0 = {design.nu0:.6g}: no weights do better than {lower:.9g}")
    if problem.functions.certified:
        lines[-1] += f", and its value is {upper:.9g}"
    else:
        lines.append("Not proved: its value, which is the worst that a search of the class found")
    lines += bracket.problems
    second_stage = isinstance(design, fd.Plan) and (design.total_counts > design.counts).any()
    if second_stage and not bracket.holds and not args.narrow:
        lines.append("If it was planned with --narrow, give that here too, with the same --existing and --noise.")
    fields = {"holds": bracket.holds, "problems": bracket.problems, "value": upper, "lower_bound": lower}
    fields |= {"status": design.status, "nu0": design.nu0, "criterion": design.criterion, "certified": design.certified}
    fields |= {"exact": {"value": str(bracket.upper), "lower_bound": str(bracket.lower)}} if args.exact else {}
    finish(args, problem, "\n".join(lines), fields)
    return 0 if bracket.holds else 1
