"""Sensors on public tables, held out, beside PySensors and greedy; and on a kernel.

    python benchmarks/sensors.py [--meats FILE] [--openclip FILE] [--weather FILE] [--kernel]

The files are Tecator's ``meats.csv`` from Rdatasets, ``openclip_results.csv`` from mlfoundations/open_clip, and
``canadian_temperature_daily.csv`` from FDApy. PySensors is ``python-sensors`` on PyPI.
"""

import argparse
import sys
from importlib.util import find_spec

import numpy as np
import pandas as pd
from timing import duration, timed

import fdesign_cvx as fd

FOLDS = 5
SHUFFLES = 4
SENSORS = 3, 5
KERNEL_SEEDS = range(3)


def meats(path):
    table = pd.read_csv(path)
    return "Tecator", table.filter(like="x_").to_numpy(), 0.005, "fat", table["fat"].to_numpy()


def openclip(path):
    scores = pd.read_csv(path).iloc[:, -38:].to_numpy()
    return "OpenCLIP", scores, 0.02, "mean score", scores.mean(axis=1)


def weather(path):
    temperatures = pd.read_csv(path, index_col=0).to_numpy()
    return "Weather", temperatures, 0.5, "annual mean", temperatures.mean(axis=1)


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
    models = {
        "QR, modes": SSPOR(basis=SVD(n_basis_modes=count, random_state=0), n_sensors=count),
        "QR, cases": SSPOR(basis=Identity(), n_sensors=count),
        "TPGR": SSPOR(
            basis=SVD(n_basis_modes=modes, random_state=0), optimizer=TPGR(count, noise=noise), n_sensors=count
        ),
    }
    return {name: list(model.fit(centred, quiet=True, seed=0).get_selected_sensors()) for name, model in models.items()}


def sensors_of(functions, count, **options):
    return fd.plan(functions, count, criterion="I", max_per_point=1, **options).counts.nonzero()[0]


def planned(values, targets, count, noise):
    return sensors_of(fd.LinearClass.from_samples(values, targets=targets), count, noise=noise)


def held_out(values, target, count, noise):
    """Return each case's squared error when held out, over shuffled folds, with a column for each aim and method."""
    distinct = np.unique(values, axis=0, return_index=True)[1]  # a copy of a held-out case must not stay behind
    records = []
    # The oracle is the best set of sensors for all the cases, the held-out ones among them. It takes no prior.
    root = np.hstack([values, target[:, None]])[distinct].T
    root = (root - root.mean(axis=1, keepdims=True)) / np.sqrt(len(distinct) - 1)
    oracle = sensors_of(fd.LinearClass(root[:-1], targets=root[-1:]), count, nu0=noise**2 / count)
    for seed in range(SHUFFLES):
        for fold in np.array_split(np.random.default_rng(seed).permutation(distinct), FOLDS):
            rest = np.setdiff1d(distinct, fold)
            for_curve = planned(values[rest], None, count, noise)
            rivals = pysensors(values[rest], count, noise)
            for aim, targets in ("curve", values), ("target", target[:, None]):
                known = values[rest], targets[rest]
                ours = for_curve if aim == "curve" else planned(*known, count, noise)
                choices = {"plan": ours, "greedy": greedy(*known, count, noise), "curve plan": for_curve, **rivals}
                for method, chosen in (choices | {"oracle": oracle}).items():
                    errors = squared_errors(known, (values[fold], targets[fold]), chosen, noise)
                    records += [(aim, method, case, error) for case, error in zip(fold, errors)]
    table = pd.DataFrame(records, columns=["aim", "method", "case", "error"])
    return table.pivot_table("error", "case", ["aim", "method"])


def excess(errors, method):
    """A method's rms error relative to the plan's, with a standard error from the cases, on which they are paired."""
    means = errors.mean()
    ratio = np.sqrt(means[method] / means["plan"])
    spread = (errors[method] / means[method] - errors["plan"] / means["plan"]).sem() * ratio / 2
    return f"{ratio - 1:+.1%} ± {100 * spread:.1f}"


def tables(jobs):
    if not find_spec("pysensors"):
        print("Skipped: PySensors is not installed.", file=sys.stderr)
    print("| Table | Predicts | Sensors | Plan's rms error | Greedy | PySensors, best | Plan for the curve | Oracle |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for name, values, noise, target_name, target in jobs:
        for count in SENSORS:
            both = held_out(values, target, count, noise)
            for aim, label in ("curve", "the curve"), ("target", target_name):
                errors = both[aim]
                theirs = errors.mean().drop(["plan", "greedy", "curve plan", "oracle"])
                rival = f"{excess(errors, theirs.idxmin())} ({theirs.idxmin()})" if len(theirs) else ""
                others = [excess(errors, method) if aim == "target" else "" for method in ("curve plan", "oracle")]
                rms = f"{errors['plan'].mean() ** 0.5:.3g}"
                cells = name, label, count, rms, excess(errors, "greedy"), rival, *others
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
