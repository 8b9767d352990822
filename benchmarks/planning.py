"""Whole runs: `plan` beside `solve`, and beside AlgDesign and pyoptex where those are installed."""

import shutil
import subprocess
import sys
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from tables import STRUCTURED, fields, response_surface
from timing import duration, main, report, timed

import fdesign_cvx as fd

SURFACES = [(3, 14), (4, 20), (5, 28), (6, 36)]  # factors and runs, on three levels

# Runs optFederov with its defaults, then with as many repeats as fill the given seconds. Prints the time, the number
# of repeats and the chosen rows of each.
FEDEROV = """
library(AlgDesign)
given <- commandArgs(TRUE); x <- read.csv(given[1], header = FALSE); set.seed(0)
once <- function(repeats) {
    start <- Sys.time()
    rows <- optFederov(~ . - 1, x, as.integer(given[2]), criterion = given[3], nRepeats = repeats)$rows
    c(as.numeric(Sys.time() - start, units = "secs"), repeats, rows)
}
invisible(once(1)); result <- once(5); cat(result, "\\n")
wanted <- as.numeric(given[4])
while (result[1] < wanted) result <- once(ceiling(result[2] * 1.1 * wanted / result[1]))
cat(result, "\\n")
"""


def tables():
    """60 runs on 1,000 x 500, which should cost at most ten times the weights."""
    for kind in STRUCTURED:
        functions = fd.FiniteClass(kind(1000, 500, np.random.default_rng(0)))
        weights, design = timed(partial(fd.solve, functions, nu0=functions.default_nu0(None, 60)), 2)
        seconds, plan = timed(partial(fd.plan, functions, 60))
        rounded = fd.evaluate(functions, fd.round_design(design, 60), nu0=plan.nu0).value
        note = f"{seconds / weights:.1f} times `solve`; V {plan.value:.4g}, against {rounded:.4g} by rounding"
        report(f"plan, 60 runs, {kind.__name__} 1,000 x 500", seconds, note=note)


def surfaces():
    """Yield each exact design problem: its name, class, runs and criterion, and our time and value."""
    fd.plan(fd.LinearClass(response_surface(2, 3)), 7, criterion="I")
    for factors, runs in SURFACES:
        functions = fd.LinearClass(response_surface(factors, 3))
        for criterion in "DI":
            seconds, plan = timed(partial(fd.plan, functions, runs, criterion=criterion))
            yield f"plan, {criterion}, quadratic in {factors} factors, {runs} runs", functions, plan, seconds


def algdesign():
    """optFederov is given twice our time, and is also run with its default of five repeats."""
    if (
        not shutil.which("Rscript")
        or subprocess.run(["Rscript", "-e", "library(AlgDesign)"], capture_output=True).returncode
    ):
        return print("Skipped: there is no Rscript with AlgDesign on the PATH.", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        script, table = Path(folder, "federov.R"), Path(folder, "features.csv")
        script.write_text(FEDEROV)
        for job, functions, plan, seconds in surfaces():
            np.savetxt(table, functions.features, delimiter=",")
            command = ["Rscript", script, table, str(plan.counts.sum()), plan.criterion, str(2 * seconds)]
            lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
            default, long = (np.array(line.split(), float) for line in lines)
            first, second = (loss(functions, plan, result[2:].astype(int) - 1) for result in (default, long))
            note = (
                f"loss {plan.value:.5g} against {second:.5g}; its defaults reach {first:.5g} in {duration(default[0])}"
            )
            report(job, seconds, f"AlgDesign, {long[1]:.0f} repeats", long[0], note)


def loss(functions, plan, rows):
    return fd.evaluate(functions, np.bincount(rows, minlength=len(plan.counts)), criterion=plan.criterion).value


def pyoptex():
    """Its coordinate exchange with its default of ten starts, on the same levels and the same moments."""
    if not find_spec("pyoptex"):
        return print("Skipped: pyoptex is not installed.", file=sys.stderr)
    for job, functions, plan, seconds in surfaces():
        search = coordinate_exchange(functions.features, int(plan.counts.sum()), plan.criterion)
        search(n_tries=1)  # compiles it
        theirs, (settings, _) = timed(search)
        grid = functions.features[:, 1 : 1 + settings.shape[1]]
        rows = [np.abs(grid - setting).sum(axis=1).argmin() for setting in settings.to_numpy()]
        report(job, seconds, "pyoptex", theirs, f"loss {plan.value:.5g} against {loss(functions, plan, rows):.5g}")


def coordinate_exchange(features, runs, criterion):
    from pyoptex.doe import fixed_structure as peer
    from pyoptex.doe.fixed_structure.metric import Dopt, Iopt

    class OnTheGrid(Iopt):
        def preinit(self, params):
            self.moments = features.T @ features / len(features)

    def quadratic(settings):
        linear = np.column_stack([np.ones(len(settings)), settings])
        return np.ascontiguousarray(linear[:, first] * linear[:, second])

    count = round(np.log(len(features)) / np.log(3))
    first, second = np.triu_indices(count + 1)
    factors = [peer.Factor(f"x{k}", type="continuous", levels=[-1, 0, 1]) for k in range(count)]
    operators = peer.default_fn(factors, Dopt() if criterion == "D" else OnTheGrid(), quadratic)
    np.random.seed(0)  # noqa: NPY002
    return partial(peer.create_fixed_structure_design, peer.create_parameters(factors, operators, runs))


def large():
    """The largest jobs of each kind."""
    rng = np.random.default_rng(0)
    surface, sensors = fd.LinearClass(response_surface(6, 10)), fd.LinearClass.from_samples(fields(500, 2000, rng))
    jobs = {
        "60 runs, fields 10,000 x 200": (fd.FiniteClass(fields(10_000, 200, rng)), 60, {}),
        "60 runs, fields 200 x 20,000": (fd.FiniteClass(fields(200, 20_000, rng)), 60, {}),
        "D, 40 runs, 1,000,000 x 28": (surface, 40, {"criterion": "D"}),
        "G, 40 runs, 1,000,000 x 28": (surface, 40, {}),
        "I, 20 of 2,000 sensors": (sensors, 20, {"criterion": "I", "max_per_point": 1, "noise": 0.05}),
    }
    for job, (functions, runs, options) in jobs.items():
        seconds, plan = timed(partial(fd.plan, functions, runs, **options))
        report(f"plan, {job}", seconds, note=f"efficiency {plan.efficiency:.2f}")


if __name__ == "__main__":
    main(tables, algdesign, pyoptex, large)
