"""Where the F-design helps, and how often bands cover: the figures of docs/when-it-helps.md and docs/how-to/bands.md.

Run as ``python benchmarks/accuracy.py models|ignoring|noises``, or as ``python benchmarks/accuracy.py sensors|coverage
[TABLE:NOISE:SENSORS ...]``. Each TABLE is a file with a row for each curve, whose numeric columns are all points.
Without any, the tables are digits and simulations.
"""

import argparse
import contextlib
from pathlib import Path

import numpy as np
import tables
from sklearn.datasets import load_digits

import fdesign_cvx as fd
from fdesign_cvx import catalog
from fdesign_cvx.noise import Bernoulli, Normal, Poisson

SEEDS = range(4)
DOSES, HOURS = np.linspace(0, 100, 101), np.linspace(0, 24, 97)
EFFECT = {"base": (0, 0.2), "top": (0.4, 0.8)}
MODELS = {
    "Michaelis-Menten": (catalog.michaelis_menten, DOSES, {"top": (0.5, 1), "half": (2, 40)}),
    "Emax": (catalog.emax, DOSES, EFFECT | {"half": (2, 60)}),
    "Sigmoid Emax": (catalog.sigmoid_emax, DOSES, EFFECT | {"half": (2, 60), "hill": (0.7, 4)}),
    "Sigmoid Emax, narrow ranges": (catalog.sigmoid_emax, DOSES, EFFECT | {"half": (25, 35), "hill": (1.8, 2.2)}),
    "Logistic": (catalog.logistic, DOSES, EFFECT | {"half": (20, 80), "width": (2, 12)}),
    "Exponential decay": (catalog.exponential, HOURS, EFFECT | {"rate": (0.1, 2)}),
    "One-compartment": (
        catalog.one_compartment,
        HOURS,
        {"scale": (0.5, 1), "absorption": (0.5, 4), "elimination": (0.05, 0.4)},
    ),
}
#: For each kind of noise: itself, the size of the response, and the runs at each of six doses.
NOISES = {
    "By point": (Normal(np.linspace(0.03, 0.15, 21)), 1, 4),
    "Proportional": (Normal(sd=0.01, cv=0.2), 1, 4),
    "Binary": (Bernoulli(), 1, 40),
    "Counts": (Poisson(), 10, 6),
    "Estimated": (Normal(0.05), 1, 2),
}
CHEAP, DEAR = 300, 100  # experiments, for a band that takes a millisecond and one that takes a tenth of a second


def row(*cells):
    print(
        "| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def held_out(functions, runs, designs=None, **options):
    """Return the held-out scores, averaged over seeds."""
    return sum(fd.held_out_error(functions, runs, designs, seed=seed, **options).loc[runs] for seed in SEEDS) / len(
        SEEDS
    )


def against(error, others):
    return [f"{other / error - 1:+.0%}" for other in others]


def median(low, high):
    """Of the prior that a range stands for: the fairest single guess."""
    return np.sqrt(low * high) if 0 < 10 * low <= high else (low + high) / 2


def models(_, runs=24, noise=0.05):
    rivals = ["locally D-optimal", "equally spaced", "random", "pivoted QR", "ellipsoid"]
    row("Model", "F-design's error", *rivals)
    for name, (model, points, ranges) in MODELS.items():
        functions = fd.ParametricClass(model, points, ranges)
        local = fd.LinearClass.from_model(model, points, {key: median(*ends) for key, ends in ranges.items()})
        ellipsoid = fd.LinearClass.from_samples(functions.draw(2000, seed=99).values)
        designs = {
            "locally D-optimal": fd.plan(local, runs, criterion="D"),
            "ellipsoid": fd.plan(ellipsoid, runs, noise=noise, criterion="I"),
        }
        errors = held_out(functions, runs, designs, noise=noise)["error"]
        row(name, errors["plan"], *against(errors["plan"], errors[rivals]))


def sensors(jobs):
    rivals = ["equally spaced", "random"]
    row(
        "Table",
        "Sensors",
        "Noise",
        "QR's error",
        "F-design",
        "ellipsoid, G",
        "ellipsoid, I",
        *rivals,
        "V planned",
        "V held out",
    )
    for name, table, noise, count in jobs:
        designs = {
            key: lambda known, key=key, count=count, noise=noise: fd.plan(
                fd.LinearClass.from_samples(known.values), count, noise=noise, criterion=key, max_per_point=1
            )
            for key in "GI"
        }
        scores = held_out(fd.FiniteClass(table), count, designs, noise=noise, max_per_point=1)
        errors, values = scores["error"], scores.loc["plan", ["planned_value", "held_out_value"]]
        label = f"{name}, {len(table):,} x {table.shape[1]}"
        row(
            label,
            count,
            noise,
            errors["pivoted QR"],
            *against(errors["pivoted QR"], errors[["plan", "G", "I", *rivals]]),
            *values,
        )


def trial(functions, truth, points, noise, rng, **options):
    """Return whether a 95% band covers, whether it was refused, its largest half-width, and its largest error."""
    labels = [functions.points[point] for point in points]
    try:
        band = fd.confidence_band(functions, labels, rng.normal(truth[points], noise), noise=noise, **options)
    except fd.InputError:
        return 0, 1, np.nan, np.nan
    return band.covers(truth), 0, band.width / 2, np.abs(band.estimate - truth).max()


def summarise(name, trials):
    covered, refused, reach, error = np.nanmean(trials, axis=0)
    row(name, len(trials), f"{covered:.1%}", f"{refused:.1%}", f"{reach / error:.1f}")


def coverage(jobs):
    row("Class and truth", "Experiments", "Covered", "Refused", "Half-width / error")
    rng, points = np.random.default_rng(0), np.repeat([0, 3, 8, 20, 45, 100], 10)
    model = fd.ParametricClass(*MODELS["Sigmoid Emax"])
    many, few, fresh = (model.draw(count, seed=count) for count in (2000, 150, CHEAP))
    cubic = fd.LinearClass(np.vander(DOSES / 100, 4))
    for name, functions, truths, options in [
        ("FiniteClass, 2,000 rows; a row", many, many.values[:CHEAP], {}),
        ('the same, "sequential"', many, many.values[:CHEAP], {"method": "sequential"}),
        ('the same, "theorem"', many, many.values[:DEAR], {"method": "theorem"}),
        ("FiniteClass, 150 rows; a new curve", few, fresh.values, {}),
        ("from_samples, 150 rows; a new curve", fd.LinearClass.from_samples(few.values), fresh.values, {}),
        ("ParametricClass; a new curve", model, fresh.values[:DEAR], {}),
        ("HolderClass; a new curve", fd.HolderClass(DOSES, beta=1, constant=0.4), fresh.values[:DEAR], {}),
        ("LinearClass; a cubic", cubic, rng.normal(size=(CHEAP, 4)) @ cubic.features.T, {}),
    ]:
        summarise(name, [trial(functions, truth, points, 0.1, rng, **options) for truth in truths])
    for name, table, noise, count in jobs:
        table, trials = np.unique(table, axis=0), []
        for _ in range(20):
            known, fresh = np.split(rng.permutation(table), [len(table) * 4 // 5])
            functions = fd.LinearClass.from_samples(known)
            points = fd.plan(functions, count, noise=noise, criterion="I", max_per_point=1).counts.nonzero()[0]
            trials += [trial(functions, truth, points, noise, rng) for truth in fresh[:25]]
        summarise(f"from_samples, {name}; a held-out row", trials)


def classes_of_one_response(size):
    """Yield each kind of class with its true curves, which lie between 0.05 and 0.9 times ``size``."""
    doses = DOSES[::5]
    ranges = {"base": (0.05 * size, 0.2 * size), "top": (0.4 * size, 0.7 * size), "half": (5, 60)}
    model = fd.ParametricClass(catalog.emax, doses, ranges)
    known = model.draw(400, seed=1)
    fresh = model.draw(CHEAP, seed=2).values
    features = np.column_stack([np.ones(len(doses)), doses / (20 + doses), doses / 100])
    coefficients = size * np.random.default_rng(3).uniform([0.05, 0.2, 0], [0.2, 0.5, 0.2], (CHEAP, 3))
    guess = {"base": 0.1 * size, "top": 0.5 * size, "half": 20}
    yield "`FiniteClass`", known, known.values[:CHEAP]
    yield "`LinearClass`", fd.LinearClass(features), coefficients @ features.T
    yield "`from_samples`", fd.LinearClass.from_samples(known.values), fresh
    yield "`HolderClass`", fd.HolderClass(np.log(5 + doses), beta=1, constant=0.7 * size, amplitude=size), fresh
    yield "`from_model`", fd.LinearClass.from_model(catalog.emax, doses, guess), fresh
    yield "`ParametricClass`", model, fresh[:DEAR]


def share_covered(functions, truths, noise, stated, repeats):
    """Return the share of 95% bands that hold the truth, from runs at six points; a refusal counts as a miss."""
    rng = np.random.default_rng(0)
    points = np.repeat([0, 1, 2, 4, 9, 20], repeats)
    labels = [functions.points[point] for point in points]
    covered = 0
    for truth in truths:
        with contextlib.suppress(fd.InputError):
            observations = noise.at(points).sample(truth[points], rng)
            covered += fd.confidence_band(functions, labels, observations, noise=stated).covers(truth)
    return covered / len(truths)


def noises(_):
    shares = {}
    for heading, (noise, size, repeats) in NOISES.items():
        stated = None if heading == "Estimated" else noise
        for name, functions, truths in classes_of_one_response(size):
            share = share_covered(functions, truths, noise, stated, repeats)
            shares.setdefault((name, len(truths)), []).append(f"{share:.1%}")
    row("Class", "Experiments", *NOISES)
    for case, cells in shares.items():
        row(*case, *cells)


def ignoring(_):
    """Hold the plan for the real study against one that takes the noise as constant, or the curve as the aim."""
    row("Study", "Runs", "Ignored", "Worst case, ignoring", "G's error", "ignoring", "I's error", "ignoring")
    hours = HOURS[1::2]
    kinetics = MODELS["One-compartment"][2]
    sigmoid = {"base": 0, "top": 1, "half": (20, 80), "width": (2, 12)}
    decay = {"base": (0.2, 1), "top": (20, 40), "rate": (0.1, 1)}
    area = {"AUC": lambda scale, elimination: scale / elimination}
    emax = MODELS["Emax"][2]
    by_dose = Normal(np.where(DOSES[::4] % 8, 0.03, 0.12))
    for name, model, points, ranges, targets, runs, noise in [
        ("Emax, every other dose 4 times as noisy", catalog.emax, DOSES[::4], emax, None, 24, by_dose),
        ("One-compartment, 15% error", catalog.one_compartment, hours, kinetics, None, 12, Normal(0.005, 0.15)),
        ("Logistic, binary", catalog.logistic, DOSES[::4], sigmoid, None, 120, Bernoulli()),
        ("Decay, counts", catalog.exponential, HOURS[::4], decay, None, 24, Poisson()),
        ("One-compartment, its area", catalog.one_compartment, hours, kinetics, area, 12, Normal(0.03)),
        ("Emax, its ED50", catalog.emax, DOSES[::4], emax, {"ED50": lambda half: half}, 48, Normal(0.05)),
    ]:
        functions = fd.ParametricClass(model, points, ranges, targets=targets)
        curves = fd.ParametricClass(model, points, ranges)
        typical = np.sqrt(np.square(noise.deviation(curves.draw(500).values)).mean())
        plans = {
            "G": fd.plan(functions, runs, noise=noise),
            "G, ignoring": fd.plan(curves, runs, noise=typical),
            "I, ignoring": fd.plan(curves, runs, noise=typical, criterion="I"),
        }
        designs = {key: plan.counts for key, plan in plans.items()}
        errors = held_out(functions, runs, designs, noise=noise, criterion="I")["error"]
        worst = fd.evaluate(functions, designs["G, ignoring"], noise=noise).value / plans["G"].value
        row(
            name,
            runs,
            "the target" if targets else "the noise",
            f"{np.sqrt(worst) - 1:+.0%}",
            errors["G"],
            *against(errors["G"], errors[["G, ignoring"]]),
            errors["plan"],
            *against(errors["plan"], errors[["I, ignoring"]]),
        )


def built_in_tables():
    rng = np.random.default_rng(0)
    yield "Digits", load_digits().data, 1.0, 16
    yield "Simulated field", tables.fields(300, 200, rng), 0.05, 20
    yield "Simulated kinetics", tables.kinetics(300, 97, rng), 0.02, 4


def read(job):
    path, noise, count = job.rsplit(":", 2)
    return Path(path).stem, fd.read_table(path).to_numpy(), float(noise), int(count)


if __name__ == "__main__":
    suites = {suite.__name__: suite for suite in (models, ignoring, sensors, coverage, noises)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=suites)
    parser.add_argument("tables", nargs="*", type=read, metavar="TABLE:NOISE:SENSORS")
    arguments = parser.parse_args()
    suites[arguments.suite](arguments.tables or built_in_tables())
