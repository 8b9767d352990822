"""Bands, narrowing and comparisons, on usual and on large inputs."""

from functools import partial

import numpy as np
import tables
from timing import main, report, timed

import fdesign_cvx as fd


def experiment(truth, points, noise):
    return {"points": points, "observations": np.random.default_rng(1).normal(truth[points], noise), "noise": noise}


def all_pairs_band(table, points, observations, noise):
    """The same envelope, with every plausible member tested against every other."""
    measured, level = table[:, points], np.log(len(table) / 0.05)
    losses, squares, kept = np.square(measured - observations).sum(axis=1), np.vecdot(measured, measured), []
    plausible = np.flatnonzero(losses <= losses.min() + 2 * noise**2 * level)
    for rows in np.array_split(plausible, 1 + len(plausible) // 20):
        gaps = np.maximum(squares[rows, None] + squares - 2 * measured[rows] @ measured.T, 0)
        kept.extend(rows[(losses[rows, None] - losses <= 2 * noise * np.sqrt(2 * gaps * level) - gaps).all(axis=1)])
    kept = table[[*kept, losses.argmin()]]
    return kept.min(axis=0), kept.max(axis=0)


def finite_bands():
    for make, count, noise in (
        (tables.kinetics, 1000, 0.05),
        (tables.kinetics, 100_000, 0.02),
        (tables.fields, 100_000, 0.4),
    ):
        table = make(count, 500, np.random.default_rng(0))
        functions, data = fd.FiniteClass(table), experiment(table[0], np.repeat([5, 20, 60, 120, 250, 499], 4), noise)
        ours, band = timed(partial(fd.confidence_band, functions, **data), 2)
        theirs, limits = timed(partial(all_pairs_band, table, **data))
        assert np.array_equal((band.lower, band.upper), limits)
        report(f"band, {make.__name__} {count:,} x 500, 24 runs", ours, "NumPy, every pair", theirs)


def weak_observations():
    """Nearly every member stays plausible."""
    for make in tables.kinetics, tables.classifiers, tables.unstructured:
        table = make(100_000, 500, np.random.default_rng(0))
        functions, data = fd.FiniteClass(table), experiment(table[0], np.arange(0, 500, 10), 1.0)
        for verb in fd.confidence_band, fd.narrow:
            seconds, _ = timed(partial(verb, functions, **data))
            report(f"{verb.__name__}, {make.__name__} 100,000 x 500, 50 noisy runs", seconds)


def linear_bands():
    rng = np.random.default_rng(0)
    for factors, levels, runs in (3, 5, 50), (3, 100, 50), (3, 10, 10**6), (3, 100, 10**6):
        features = tables.response_surface(factors, levels)
        functions = fd.LinearClass(features)
        data = experiment(features @ rng.normal(size=features.shape[1]), rng.integers(len(features), size=runs), 0.1)

        def plain(features=features, data=data):
            measured = features[data["points"]]
            estimate = features @ np.linalg.lstsq(measured, data["observations"])[0]
            return estimate, np.sqrt(np.vecdot(features @ np.linalg.inv(measured.T @ measured), features))

        (ours, band), (theirs, fit) = timed(partial(fd.confidence_band, functions, **data), 3), timed(plain, 3)
        assert np.allclose(band.estimate, fit[0])
        report(f"band, quadratic on {len(features):,} points, {runs:,} runs", ours, "numpy.linalg.lstsq", theirs)


def sample_bands():
    for count, size in (200, 500), (100_000, 200), (50, 200_000):
        table = tables.kinetics(count + 1, size, np.random.default_rng(0))
        functions = fd.LinearClass.from_samples(table[1:])
        data = experiment(table[0], np.arange(1, size, size // 20), 0.02)
        seconds, _ = timed(partial(fd.confidence_band, functions, **data), 2)
        report(f"band, from_samples {count:,} x {size:,}, 20 runs", seconds)


def comparisons():
    rng = np.random.default_rng(0)
    table = tables.kinetics(1000, 500, rng)
    fd.compare(fd.FiniteClass(table[:700]), steps=2)  # loads the compiled kernels
    report("compare, kinetics 1,000 x 500", timed(lambda: fd.compare(fd.FiniteClass(table)))[0])
    for functions in fd.FiniteClass(table), fd.LinearClass.from_samples(table):
        seconds, _ = timed(partial(fd.compare, functions, runs=12, noise=0.02))
        report(f"compare, 12 runs, the same as a {type(functions).__name__}", seconds)


def large_comparisons():
    table = fd.FiniteClass(tables.kinetics(100_000, 100, np.random.default_rng(0)))
    surface = fd.LinearClass(tables.response_surface(3, 100))
    report(
        "held_out_error, 24 runs, kinetics 100,000 x 100", timed(lambda: fd.held_out_error(table, 24, noise=0.02))[0]
    )
    report("compare, 24 runs, quadratic on 1,000,000 points", timed(lambda: fd.compare(surface, runs=24))[0])
    report("compare, 10 steps, the same", timed(lambda: fd.compare(surface, steps=10))[0])


if __name__ == "__main__":
    main(finite_bands, weak_observations, linear_bands, sample_bands, comparisons, large_comparisons)
