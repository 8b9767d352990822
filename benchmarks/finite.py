"""Finite classes: both methods against what one would otherwise write, then sizes that only this package reaches."""

import os
import resource
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import cvxpy as cp
import highspy
import numpy as np
import tables
from scipy.optimize import LinearConstraint, linprog
from scipy.spatial.distance import pdist
from timing import main, report, timed

import fdesign_cvx as fd

NU0, TOL = 1e-4, 1e-6


def game_rows(table, first, second):
    squares = np.square(table[first] - table[second])
    squares = squares[squares.any(axis=1)]
    return (NU0 + squares) / squares.max(axis=1, keepdims=True)


def every_row(table):
    return game_rows(table, *np.triu_indices(len(table), 1))


def row_generation(table):
    """An expert's method: SciPy's pairwise distances find the 50 worst pairs, and HiGHS keeps its basis."""
    points, (first, second) = table.shape[1], np.triu_indices(len(table), 1)
    numerators, solver = pdist(table, "chebyshev") ** 2, highspy.Highs()
    solver.silent()
    solver.addCols(points, np.ones(points), np.zeros(points), np.full(points, np.inf), 0, [], [], [])
    weights, bound = np.full(points, 1 / points), 0.0
    while True:
        support = np.flatnonzero(weights)
        values = numerators / (NU0 + pdist(table[:, support] * weights[support] ** 0.5, "sqeuclidean"))
        if values.max() <= (1 + TOL) * bound:
            return values.max()
        worst = np.argpartition(values, -50)[-50:]
        rows = game_rows(table, *(ends[worst[values[worst] > bound]] for ends in (first, second)))
        starts, columns = np.arange(0, rows.size, points), np.arange(rows.size) % points
        solver.addRows(
            len(rows), np.ones(len(rows)), np.full(len(rows), np.inf), rows.size, starts, columns, rows.ravel()
        )
        solver.run()
        cover = np.clip(solver.getSolution().col_value, 0, None)
        bound = cover.sum()
        weights = cover / bound


def one_full_lp(table):
    rows = every_row(table)
    return linprog(np.ones(table.shape[1]), -rows, -np.ones(len(rows))).fun


def textbook_bisection(table):
    """Every pair in one feasibility problem, asked again for each t."""
    rows, weights, t = every_row(table), cp.Variable(table.shape[1], nonneg=True), cp.Parameter(nonneg=True)
    problem = cp.Problem(cp.Minimize(0), [t * (rows @ weights) >= 1, cp.sum(weights) == 1])
    interval = [0.0, 1 / rows.mean(axis=1).min()]
    while interval[1] > (1 + TOL) * interval[0]:
        t.value = sum(interval) / 2
        try:
            with warnings.catch_warnings(action="ignore"):
                is_feasible = problem.solve(solver="ECOS" if "ECOS" in cp.installed_solvers() else "CLARABEL") == 0
        except cp.SolverError:
            is_feasible = False
        interval[int(is_feasible)] = t.value
    return interval[1]


def solve(table, **options):
    design = fd.solve(fd.FiniteClass(table), nu0=NU0, **options)
    assert design.status == "optimal"
    return design


def race(families, shape, baseline, method="auto", repeats=1):
    for family in families:
        table = family(*shape, np.random.default_rng(7))
        ours, design = timed(lambda table=table: solve(table, method=method), repeats + 1)
        theirs, value = timed(lambda table=table: baseline(table), repeats)
        assert abs(value / design.value - 1) < 1e-4
        job = f"{method}, {family.__name__} {shape[0]:,} x {shape[1]:,}"
        report(job, ours, baseline.__name__.replace("_", " "), theirs)


def small():
    race(tables.STRUCTURED, (20, 30), row_generation, repeats=20)
    race(tables.STRUCTURED, (60, 100), row_generation, repeats=10)


def large():
    race(tables.STRUCTURED, (3000, 1000), row_generation)
    race(tables.STRUCTURED[:3], (200, 20_000), row_generation)
    race([tables.unstructured], (300, 400), row_generation)


def textbook():
    race(tables.STRUCTURED, (60, 100), textbook_bisection, "bisection")
    race([tables.fields], (60, 100), textbook_bisection)
    race([tables.fields], (150, 200), one_full_lp)
    table = tables.fields(1000, 500, np.random.default_rng(7))
    report("bisection, fields 1,000 x 500", timed(lambda: solve(table, method="bisection"))[0])


def verbs():
    for functions, points in (1000, 500), (10_000, 500), (200, 20_000):
        table = tables.fields(functions, points, rng := np.random.default_rng(7))
        members, design, budget = fd.FiniteClass(table), solve(table), LinearConstraint(rng.random(points), ub=0.3)
        for job, call in {
            "solve": lambda table=table: solve(table),
            "solve, with a budget": lambda table=table, budget=budget: solve(table, constraints=budget),
            "solve, weights <= 0.02": lambda table=table: solve(table, weight_bounds=(0, 0.02)),
            "evaluate": lambda members=members, design=design: fd.evaluate(members, design),
            "verify": lambda members=members, design=design: fd.verify(members, design),
            "verify, exact": lambda members=members, design=design: fd.verify(members, design, exact=True),
        }.items():
            report(f"{job}, fields {functions:,} x {points:,}", timed(call)[0])


def growth(family, sizes):
    """Solve ever taller tables, after one that loads the kernels."""
    solve(tables.kinetics(3000, 50, np.random.default_rng(7)))
    before = None
    for functions in sizes:
        table = family(functions, 500, np.random.default_rng(7))
        seconds = timed(lambda table=table: solve(table))[0]
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        ratio = f"{seconds / before:.0f}x a tenth of the rows; " if before else ""
        report(f"{family.__name__} {functions:,} x 500", seconds, note=f"{ratio}peak {peak:.1f} GiB")
        before = seconds


def few_parameters():
    growth(tables.kinetics, [10_000, 100_000])


def million():
    growth(tables.kinetics, [100_000, 1_000_000])


def many_parameters():
    growth(tables.fields, [10_000, 100_000])


def first_run():
    """A new user's first large table, in a process with no compiled kernels, and their second."""
    script = (
        "import finite, numpy, tables, timing; table = tables.fields(3000, 1000, numpy.random.default_rng(7)); "
        "print(timing.timed(lambda: finite.solve(table))[0])"
    )
    with tempfile.TemporaryDirectory() as cache:
        options = {"cwd": Path(__file__).parent, "env": os.environ | {"NUMBA_CACHE_DIR": cache}}
        for run in "first", "second":
            seconds = float(subprocess.check_output([sys.executable, "-c", script], **options))
            report(f"{run} process, fields 3,000 x 1,000", seconds)


def cluster():
    from distributed import Client

    table = tables.fields(30_000, 500, np.random.default_rng(7))
    functions, design = fd.FiniteClass(table), solve(table)

    def scan(oracle):
        return timed(lambda: oracle.hardest(design.weights, 1000, 0.8 * design.value), 2)[0]

    threads = scan(functions.oracle(NU0))
    for workers in 1, 2:
        with Client(
            n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as client:
            sending, oracle = timed(lambda client=client: functions.distributed_oracle(NU0, client))
            job, note = f"one scan, fields 30,000 x 500, Dask workers: {workers}", f"{sending:.1f} s to send the table"
            report(job, scan(oracle), "threads", threads, note)


if __name__ == "__main__":
    main(small, large, textbook, verbs, few_parameters, million, many_parameters, first_run, cluster)
