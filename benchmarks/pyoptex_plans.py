"""Make pyoptex's plans for `regions.py`, which runs this in pyoptex's own environment.

It reads a case from each line of its input, and prints the seconds and the runs, both as JSON. Compiling is not timed.
"""

import contextlib
import json
import sys
import time

from pyoptex._seed import set_seed
from pyoptex.doe import fixed_structure
from pyoptex.doe.fixed_structure import splitk_plot
from pyoptex.doe.fixed_structure.splitk_plot.metric import Dopt, Iopt
from pyoptex.utils.model import model2Y2X, partial_rsm_names


def planned(case):
    """Use its split-plot module throughout: with its update formulas, that is the faster one even without blocks."""
    plots = case["plots"] or 1
    easy = splitk_plot.Plot(level=0, size=case["runs"] // plots)
    hard = splitk_plot.Plot(level=1, size=plots, ratio=1)
    factors = []
    effects = {}
    for name, levels in case["factors"].items():
        is_named = isinstance(levels[0], str)
        kind = "categorical" if is_named else "continuous"
        factors.append(fixed_structure.Factor(name, hard if name in case["hard"] else easy, type=kind, levels=levels))
        effects[name] = {"linear": "lin", "interactions": "tfi", "quadratic": "tfi" if is_named else "quad"}[
            case["model"]
        ]
    expand = model2Y2X(partial_rsm_names(effects), factors)
    operators = splitk_plot.default_fn(factors, Dopt() if case["criterion"] == "D" else Iopt(), expand)
    parameters = splitk_plot.create_parameters(factors, operators)
    set_seed(0)
    start = time.perf_counter()
    runs, _ = splitk_plot.create_splitk_plot_design(parameters, n_tries=case["tries"])
    return time.perf_counter() - start, runs.to_dict("list")


if __name__ == "__main__":
    for line in sys.stdin:
        case = json.loads(line)
        with contextlib.redirect_stdout(sys.stderr):
            few = dict(list(case["factors"].items())[: len(case["hard"]) + 1])
            planned(case | {"factors": few, "tries": 1})  # compiles
            result = planned(case)
        print(json.dumps(result), flush=True)
