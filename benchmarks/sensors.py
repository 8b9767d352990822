"""Sensors on public tables, held out, beside PySensors and greedy; and on a kernel.

    python benchmarks/sensors.py [--meats FILE] [--openclip FILE] [--weather FILE] [--kernel]

The files are Tecator's ``meats.csv`` from Rdatasets, ``openclip_results.csv`` from mlfoundations/open_clip, and
``canadian_temperature_daily.csv`` from FDApy. PySensors is ``python-sensors`` on PyPI.
"""

import argparse
import sys
from importlib.util import find_spec
from itertools import product

import numpy as np
import pandas as pd
from timing import duration, timed

import fdesign_cvx as fd

FOLDS = 5
SHUFFLES = 4
SENSORS = 2, 3, 5
CURVE = "the curve"
PYSENSORS = "QR, modes", "QR, cases", "TPGR"
KERNEL_SEEDS = range(3)


def meats(path):
    table = pd.read_csv(path)
    return "Tecator", table.filter(like="x_").to_numpy(), 0.005, dict(table[["fat", "water", "protein"]])


def openclip(path):
    scores = pd.read_csv(path).iloc[:, -38:].to_numpy()
    return "OpenCLIP", scores, 0.02, {"mean score": scores.mean(axis=1)}


def weather(path):
    temperatures = pd.read_csv(path, index_col=0).to_numpy()
    return "Weather", temperatures, 0.5, {"annual mean": temperatures.mean(axis=1)}  # the table has no target


def gain_of(values, targets, chosen, noise):
    """The regression of the targets on noisy readings, which every method's sensors get."""
    joint = np.cov(np.hstack([values[:, chosen], targets]).T)
    count = len(chosen)
    return np.linalg.solve(joint[:count, :count] + noise**2 * np.eye(count), joint[:count, count:])


def squared_errors(known, fresh, chosen, noise):
    """The mean squared error on each fresh case, with the noise of its readings averaged out exactly."""
    values, targets = known
    gain = gain_of(values, targets, chosen, noise)
    predicted = targets.mean(axis=0) + (fresh[0] - values.mean(axis=0))[:, chosen] @ gain
    return np.square(predicted - fresh[1]).mean(axis=1) + noise**2 * np.square(gain).sum(axis=0).mean()


def greedy(values, targets, count, noise):
    """Add the sensor that lowers the targets' summed variance most."""
    width = values.shape[1]
    covariance = np.cov(np.hstack([values, targets]).T)
    chosen = []
    for _ in range(count):
        variances = covariance.diagonal()[:width] + noise**2
        gains = np.square(covariance[:width, width:]).sum(axis=1) / variances
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        covariance = covariance - np.outer(covariance[best], covariance[best]) / variances[best]
    return chosen


def pysensors(values, count, noise):
    """Return its sensors for the curve by QR on the leading modes and on all the cases, and by two-point greedy."""
    if not find_spec("pysensors"):
        return {}
    from pysensors import SSPOR
    from pysensors.basis import SVD, Identity
    from pysensors.optimizers import TPGR

    centred = values - values.mean(axis=0)
    modes = min(centred.shape) - 1
    models = (
        SSPOR(basis=SVD(n_basis_modes=count, random_state=0), n_sensors=count),
        SSPOR(basis=Identity(), n_sensors=count),
        SSPOR(basis=SVD(n_basis_modes=modes, random_state=0), optimizer=TPGR(count, noise=noise), n_sensors=count),
    )
    chosen = (list(model.fit(centred, quiet=True, seed=0).get_selected_sensors()) for model in models)
    return dict(zip(PYSENSORS, chosen))


def sensors_of(functions, count, criterion="I", **options):
    return fd.plan(functions, count, criterion=criterion, max_per_point=1, **options).counts.nonzero()[0]


def oracle(values, target, count, noise):
    """The best set of sensors for these very cases. It takes no prior."""
    root = np.hstack([values, target]).T
    root = (root - root.mean(axis=1, keepdims=True)) / np.sqrt(len(values) - 1)
    return sensors_of(fd.LinearClass(root[:-1], targets=root[-1:]), count, nu0=noise**2 / count)


def held_out(values, targets, count, noise):
    """Return each case's squared error when held out, over shuffled folds, with a column for each aim and method."""
    distinct = np.unique(values, axis=0, return_index=True)[1]  # a copy of a held-out case must not stay behind
    targets = {aim: np.asarray(target)[:, None] for aim, target in targets.items()}
    oracles = {aim: oracle(values[distinct], target[distinct], count, noise) for aim, target in targets.items()}
    records = []
    for seed in range(SHUFFLES):
        for fold in np.array_split(np.random.default_rng(seed).permutation(distinct), FOLDS):
            rest = np.setdiff1d(distinct, fold)
            curves = fd.LinearClass.from_samples(values[rest])
            for_curve = {criterion: sensors_of(curves, count, criterion, noise=noise) for criterion in "IG"}
            unaimed = for_curve | pysensors(values[rest], count, noise)
            for aim, wanted in ({CURVE: values} | targets).items():
                known = values[rest], wanted[rest]
                choices = unaimed | {"greedy": greedy(*known, count, noise)}
                if aim == CURVE:
                    choices["plan"] = for_curve["I"]
                else:
                    aimed = fd.LinearClass.from_samples(values[rest], targets=wanted[rest])
                    choices["plan"] = sensors_of(aimed, count, noise=noise)
                    choices["oracle"] = oracles[aim]
                for method, chosen in choices.items():
                    errors = squared_errors(known, (values[fold], wanted[fold]), chosen, noise)
                    records += [(aim, method, case, error) for case, error in zip(fold, errors)]
    table = pd.DataFrame(records, columns=["aim", "method", "case", "error"])
    return table.pivot_table("error", "case", ["aim", "method"])


def saving(errors, method):
    """By how much the plan's rms error is lower than a method's, with a standard error from the paired cases."""
    means = errors.mean()
    ratio = np.sqrt(means["plan"] / means[method])
    spread = (errors[method] / means[method] - errors["plan"] / means["plan"]).sem() * ratio / 2
    return f"{1 - ratio:.1%} ± {100 * spread:.1f}"


def savings(errors, aim):
    """Return the cells from greedy's on. Of PySensors' methods, the one that did best on these cases stands for all."""
    theirs = errors.mean().filter(PYSENSORS)
    cells = [saving(errors, "greedy"), saving(errors, theirs.idxmin()) if len(theirs) else ""]
    return cells + ["" if aim == CURVE else saving(errors, method) for method in ("I", "G", "oracle")]


def tables(jobs):
    if not find_spec("pysensors"):
        print("Skipped: PySensors is not installed.", file=sys.stderr)
    print("| Table | Predicts | Sensors | Plan's error | Greedy | PySensors | Curve, I | Curve, G | Oracle |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    for name, values, noise, targets in jobs:
        found = {count: held_out(values, targets, count, noise) for count in SENSORS}
        for aim, count in product([CURVE, *targets], SENSORS):
            errors = found[count][aim]
            cells = name, aim, count, f"{errors['plan'].mean() ** 0.5:.3g}", *savings(errors, aim)
            print("|", " | ".join(map(str, cells)), "|", flush=True)


def kernel():
    """20 of 2,000 random points in four dimensions, against always measuring where the variance is largest."""
    from sklearn.gaussian_process.kernels import Matern

    matern = Matern(0.7, nu=2.5)
    noise = 0.1

    def variances(covariance, chosen):
        rows = covariance[chosen]
        gains = np.linalg.solve(rows[:, chosen] + noise**2 * np.eye(len(chosen)), rows)
        return covariance.diagonal() - np.einsum("ij,ij->j", rows, gains)

    print("| Seed | Time, with the kernel | Largest variance | Greedy's | Change |\n|--:|--:|--:|--:|--:|")
    for seed in KERNEL_SEEDS:
        places = np.random.default_rng(seed).random((2000, 4))
        seconds, plan = timed(
            lambda places=places: fd.plan(fd.LinearClass.from_kernel(matern, places), 20, noise=noise, max_per_point=1)
        )
        covariance = matern(places)
        chosen = [0]
        while len(chosen) < 20:
            chosen.append(variances(covariance, chosen).argmax())
        ours, theirs = (variances(covariance, points).max() for points in (plan.counts.nonzero()[0], chosen))
        print(f"| {seed} | {duration(seconds)} | {ours:.3f} | {theirs:.3f} | {ours / theirs - 1:+.0%} |", flush=True)


if __name__ == "__main__":
    readers = meats, openclip, weather
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for reader in readers:
        parser.add_argument(f"--{reader.__name__}", metavar="FILE")
    parser.add_argument(
        "--kernel", action="store_true", help="also time the kernel, which is the default without files"
    )
    arguments = vars(parser.parse_args())
    jobs = [reader(path) for reader in readers if (path := arguments[reader.__name__])]
    if jobs:
        tables(jobs)
    if arguments["kernel"] or not jobs:
        kernel()
