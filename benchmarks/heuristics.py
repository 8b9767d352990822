"""The heuristics against plain NumPy with the same iterates, and the cheating code against one sparse LP."""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog
from tables import STRUCTURED, unstructured
from timing import main, report, timed

import fdesign_cvx as fd

NU0, STEPS = 1e-4, 200


def plain_steps(table, weights, moves):
    """As quick as NumPy alone makes it: every pair's peak is found once, and a step updates its sum from one column."""
    first, second = np.triu_indices(len(table), 1)
    peaks, where, totals = [], [], []
    for i in range(len(table) - 1):
        squares = (table[i] - table[i + 1 :]) ** 2
        peaks.append(squares.max(axis=1))
        where.append(squares.argmax(axis=1))
        totals.append(squares @ weights)
    peaks, where, totals = map(np.concatenate, (peaks, where, totals))
    for keep, add in moves:
        ratios = peaks / (NU0 + totals)
        point = where[ratios >= ratios.max() * (1 - 1e-12)].min()
        column = table[:, point].copy()
        totals = keep * totals + add * (column[first] - column[second]) ** 2
        weights = keep * weights
        weights[point] += add
    return weights


def race(method, start, moves, shape=(1000, 500)):
    for family in (*STRUCTURED, unstructured):
        table = family(*shape, np.random.default_rng(0))
        ours, design = timed(lambda table=table: method(fd.FiniteClass(table), STEPS, nu0=NU0, ties="first"), 3)
        theirs, weights = timed(lambda table=table: plain_steps(table, np.full(shape[1], start / shape[1]), moves))
        assert np.allclose(design.weights, weights, rtol=1e-9, atol=0)
        job = f"{STEPS} steps of {method.__name__}, {family.__name__} {shape[0]:,} x {shape[1]:,}"
        report(job, ours, "NumPy, updating by columns", theirs, "the same iterates")


def greedy():
    race(fd.greedy, 0, [(1, 1 / STEPS)] * STEPS)


def frank_wolfe():
    race(fd.frank_wolfe, 1, [(t / (t + 1), 1 / (t + 1)) for t in range(1, STEPS + 1)])


def sparse_lp(table):
    """Minimise ``sum(mass)`` with every pair's ``h**2 @ mass >= 1``. All the peaks are 1, so nu0 only shifts 1 / V."""
    first, second = np.triu_indices(len(table), 1)
    rows = sparse.csr_array(table)
    squares = (rows[first] - rows[second]).power(2)
    return 1 / (NU0 + 1 / linprog(np.ones(table.shape[1]), A_ub=-squares, b_ub=-np.ones(len(first))).fun)


def cheating_code():
    functions = fd.catalog.cheating_code(10)
    ours, design = timed(lambda: fd.solve(functions, nu0=NU0), 2)
    theirs, value = timed(lambda: sparse_lp(functions.values))
    assert design.status == "optimal"
    assert abs(design.value / value - 1) < 1e-5
    report("Solve the cheating code, k = 10", ours, "one sparse HiGHS LP", theirs, "523,776 pairs")


if __name__ == "__main__":
    main(greedy, frank_wolfe, cheating_code)
