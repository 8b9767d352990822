"""``fdesign verify``."""

from argparse import Namespace
from math import inf

import fdesign_cvx as fd

from ..errors import InputError
from .report import finish, start


def run(args: Namespace) -> int:
    problem = start(args)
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
    fields = {"holds": bracket.holds, "problems": bracket.problems, "value": upper, "lower_bound": lower}
    fields |= {"status": design.status, "nu0": design.nu0, "criterion": design.criterion, "certified": design.certified}
    fields |= {"exact": {"value": str(bracket.upper), "lower_bound": str(bracket.lower)}} if args.exact else {}
    finish(args, problem, "\n".join(lines), fields)
    return 0 if bracket.holds else 1
