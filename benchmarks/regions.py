"""Plans on regions, beside pyoptex, AlgDesign and published plans.

    python benchmarks/regions.py --pyoptex OTHER/bin/python [--rscript Rscript] [--only TEXT] [SUITE ...]

pyoptex runs in an environment of its own. Each rival has its default settings, but for fewer starts on the largest
models. We are then given a tenth of its time, and all of it, and the table has our efficiency relative to its plan.
Nobody's time includes imports, compiling, or stating the model.
"""

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from timing import duration, timed

import fdesign_cvx as fd

MOST_SECONDS = 10  # that we take, however long the rival took
MARGIN = 0.8  # of the time that we are given is passed as the limit, since the last step overruns it


class Case(NamedTuple):
    """A model in some factors: an entry of 0 is a range, and any other a number of named levels."""

    model: str
    levels: list[int]
    runs: int
    criterion: str
    tries: int = 10
    plots: int = 0
    hard: int = 0

    @property
    def names(self):
        return [f"x{position + 1}" for position in range(len(self.levels))]

    @property
    def factors(self):
        """The levels that the rivals choose from."""
        numbers = [-1, 0, 1] if self.model == "quadratic" else [-1, 1]
        return {name: list("abcdefgh"[:count]) or numbers for name, count in zip(self.names, self.levels)}

    def functions(self):
        factors = {name: list("abcdefgh"[:count]) or (-1, 1) for name, count in zip(self.names, self.levels)}
        return fd.LinearClass.from_formula(self.model, fd.Region(factors))

    def planned(self, functions, deadline=None):
        """Return our run sheet, within about so many seconds."""
        options = (
            {"blocks": [self.runs // self.plots] * self.plots, "hard_to_change": self.names[: self.hard]}
            if self.plots
            else {}
        )
        limit = None if deadline is None else MARGIN * deadline
        return fd.plan(functions, self.runs, criterion=self.criterion, time_limit=limit, **options).run_sheet()

    def loss(self, runs):
        if self.plots and "block" not in runs:
            runs = runs.assign(block=np.arange(self.runs) // (self.runs // self.plots))
        return fd.evaluate(
            self.functions(), runs, criterion=self.criterion, variance_ratio=1 if self.plots else None
        ).value

    def __str__(self):
        factors = "x".join(map(str, self.levels)) + " levels" if any(self.levels) else f"{len(self.levels)} factors"
        return f"{self.criterion}, {self.model}, {factors}, {self.runs} runs" + f" in {self.plots} whole plots" * bool(
            self.plots
        )


CASES = [
    *(
        Case("quadratic", [0] * factors, runs, criterion, tries)
        for factors, runs, tries in [(6, 36, 10), (8, 55, 10), (10, 76, 10), (15, 150, 2), (20, 250, 1)]
        for criterion in "DI"
    ),
    *(Case("quadratic", [0] * 5, 42, criterion, plots=21, hard=1) for criterion in "DI"),
    *(Case("quadratic", [0] * 7, 60, criterion, plots=12, hard=2) for criterion in "DI"),
    Case("linear", [0] * 14, 18, "D"),
    Case("linear", [0] * 30, 35, "D"),
    Case("interactions", [0] * 8, 44, "D"),
    Case("linear", [2, 3, 3, 4, 5, 6], 30, "D"),
    Case("interactions", [3, 3, 4, 5], 60, "D"),
]

SLOWEST = Case("quadratic", [0] * 20, 250, "I", tries=1)

# Prints the seconds that optFederov takes with its defaults, and the rows that it chooses.
FEDEROV = """
library(AlgDesign)
given <- commandArgs(TRUE); x <- read.csv(given[1], header = FALSE); space <- read.csv(given[2], header = FALSE)
set.seed(0); start <- Sys.time()
rows <- optFederov(~ . - 1, x, as.integer(given[3]), criterion = given[4], space = space)$rows
cat(as.numeric(Sys.time() - start, units = "secs"), rows)
"""
MOST_CANDIDATES = 20_000  # for AlgDesign, which needs them all listed


def compare(case, rival, seconds, runs):
    """Print our efficiency relative to the rival's plan, with a tenth of its time and with all of it."""
    theirs = case.loss(runs)
    cells = []
    for share in 0.1, 1:
        ours, sheet = timed(partial(case.planned, case.functions(), min(share * seconds, MOST_SECONDS)))
        cells.append(f"{theirs / case.loss(sheet):.1%} in {duration(ours)}")
    print(f"| {case} | {rival} | {duration(seconds)} | {' | '.join(cells)} |", flush=True)


def pyoptex(options, cases):
    if options.pyoptex is None:
        return print("Skipped pyoptex: give its interpreter with --pyoptex.", file=sys.stderr)
    command = [options.pyoptex, Path(__file__).with_name("pyoptex_plans.py")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, text=True, bufsize=1, **pipes) as rival:
        for case in cases:
            print(
                json.dumps(case._asdict() | {"factors": case.factors, "hard": case.names[: case.hard]}),
                file=rival.stdin,
            )
            seconds, runs = json.loads(rival.stdout.readline())
            compare(case, f"pyoptex, {case.tries} start{'s' * (case.tries > 1)}", seconds, pd.DataFrame(runs))


def algdesign(options, cases):
    """It gets the same terms, and for I the same moments. It has no split plots with random effects."""
    if options.rscript is None:
        return print("Skipped AlgDesign: give an Rscript that has it with --rscript.", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        script, table, space = (Path(folder, name) for name in ("federov.R", "features.csv", "space.csv"))
        script.write_text(FEDEROV)
        for case in cases:
            if case.plots or np.prod([len(levels) for levels in case.factors.values()], dtype=float) > MOST_CANDIDATES:
                continue
            grid = fd.candidate_grid(**case.factors)
            np.savetxt(table, case.functions().at(grid).features, delimiter=",")
            np.savetxt(space, case.functions().averaged().targets, delimiter=",")
            command = [options.rscript, script, table, space, str(case.runs), case.criterion]
            result = subprocess.run(command, capture_output=True, text=True)
            if result.returncode:
                print(f"| {case} | AlgDesign | failed: {' '.join(result.stderr.split())[-60:]} | | |")
                continue
            seconds, *rows = map(float, result.stdout.split())
            compare(case, "AlgDesign", seconds, grid.iloc[np.array(rows, int) - 1])


def quadratic(runs):
    return np.column_stack(
        [a * b for a, b in itertools.combinations_with_replacement([np.ones(len(runs)), *runs.T], 2)]
    )


def published_score(case, sheet):
    """Score a quadratic plan as its source does, in NumPy alone."""
    factors = len(case.levels)
    rows = quadratic(sheet[case.names].to_numpy())
    if case.plots:
        same = np.equal.outer(*[sheet["block"].to_numpy()] * 2)
        return np.linalg.det(rows.T @ np.linalg.solve(np.eye(len(rows)) + same, rows)) ** (1 / rows.shape[1])
    information = rows.T @ rows / len(rows)
    if case.criterion == "D":
        return np.linalg.det(information) ** (1 / len(information))
    if case.criterion == "I":
        nodes, weights = np.polynomial.legendre.leggauss(3)
    else:
        nodes = np.linspace(-1, 1, {2: 101, 3: 41, 4: 17, 5: 9}[factors])
    grid = quadratic(np.array(list(itertools.product(nodes, repeat=factors))))
    variances = np.vecdot(grid @ np.linalg.inv(information), grid)
    if case.criterion == "G":
        return 100 * len(information) / variances.max()
    return 1 / (np.prod(list(itertools.product(weights / 2, repeat=factors)), axis=1) @ variances)


PUBLISHED = [
    (Case("quadratic", [0] * 2, 6, "G"), 74.4, "Walsh and Borkowski (2022)"),
    (Case("quadratic", [0] * 2, 12, "G"), 88.1, "Walsh and Borkowski (2022)"),
    (Case("quadratic", [0] * 3, 12, "G"), 83.1, "Walsh and Borkowski (2022)"),
    (Case("quadratic", [0] * 4, 15, "G"), 70.6, "Walsh and Borkowski (2022)"),
    (Case("quadratic", [0] * 5, 21, "G"), 68.0, "Walsh and Borkowski (2022)"),
    (Case("quadratic", [0] * 2, 6, "I"), 0.217679, "Borkowski (2003)"),
    (Case("quadratic", [0] * 2, 12, "I"), 0.275229, "Borkowski (2003)"),
    (Case("quadratic", [0] * 3, 10, "I"), 0.145864, "Borkowski (2003)"),
    (Case("quadratic", [0] * 2, 6, "D"), 0.4231, "Borkowski (2003)"),
    (Case("quadratic", [0] * 5, 42, "D", plots=21, hard=1), 13.488, "Goos and Vandebroek (2003)"),
]


def published(only):
    """Higher is better: G-efficiency on a fine grid, one over the mean variance, or a root of the determinant."""
    print("| Plan | Published | Source | Ours, by default | Time |\n|---|--:|---|--:|--:|")
    for case, best, source in PUBLISHED:
        if only in str(case):
            seconds, sheet = timed(partial(case.planned, case.functions()))
            print(
                f"| {case} | {best} | {source} | {published_score(case, sheet):.6g} | {duration(seconds)} |", flush=True
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help="published, pyoptex or algdesign; by default all")
    parser.add_argument("--pyoptex", help="a Python that has pyoptex")
    parser.add_argument("--rscript", help="an Rscript that has AlgDesign")
    parser.add_argument("--only", default="", help="the cases whose description holds this text")
    parser.add_argument("--slow", action="store_true", help="add I in 20 factors, which takes pyoptex minutes")
    options = parser.parse_args()
    suites = options.suites or ["published", "pyoptex", "algdesign"]
    for plots in 0, 4:  # compiles the kernels
        case = Case("quadratic", [0, 0], 8, "I", plots=plots, hard=1)
        case.planned(case.functions())
    if "published" in suites:
        published(options.only)
    if rivals := [suite for suite in (pyoptex, algdesign) if suite.__name__ in suites]:
        print("\n| Plan | Rival | Its time | Ours, in a tenth of that | Ours, in as long |\n|---|---|--:|--:|--:|")
    for suite in rivals:
        suite(options, [case for case in CASES if options.only in str(case) and (options.slow or case != SLOWEST)])


if __name__ == "__main__":
    main()
