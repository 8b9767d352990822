"""Starting the command, and each command on a small and on a large table."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from timing import main, report, timed

SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)


def curves(functions, points):
    rng, doses = np.random.default_rng(0), np.linspace(0, 100, points)
    top, half = rng.uniform(0.4, 0.8, (functions, 1)), rng.uniform(2, 60, (functions, 1))
    index = pd.Index([f"curve {k}" for k in range(functions)], name="curve")
    return pd.DataFrame(top * doses / (half + doses), index, [f"dose {k}" for k in range(points)])


def python(*arguments):
    subprocess.run([sys.executable, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL, cwd=FOLDER)


def start():
    curves(30, 20).to_csv(FOLDER / "table.csv")
    theirs, _ = timed(partial(python, "-c", "import pandas"), 5)
    for job, arguments in ("--help", ["--help"]), ("solve, 30 x 20", ["solve", "table.csv"]):
        ours, _ = timed(partial(python, "-m", "fdesign_cvx", *arguments), 5)
        report(f"fdesign {job}", ours, "import pandas", theirs)


def each_command(functions, points):
    table = curves(functions, points)
    table.to_csv(FOLDER / "table.csv")
    observed = table.iloc[0].iloc[:: points // 10] + np.random.default_rng(0).normal(0, 0.05, 10)
    observed.rename("observation").rename_axis("point").to_csv(FOLDER / "observed.csv")
    for command, rest in {
        "solve": "--output design.json",
        "verify": "design.json",
        "plan": "--runs 24 --noise 0.05 --output runs.csv",
        "evaluate": "runs.csv --noise 0.05",
        "band": "observed.csv --noise 0.05",
        "compare": "--design runs.csv",
    }.items():
        seconds, _ = timed(partial(python, "-m", "fdesign_cvx", command, "table.csv", *rest.split()))
        report(f"fdesign {command}, {functions:,} x {points:,}", seconds)


def small():
    each_command(30, 20)


def large():
    each_command(2000, 300)


if __name__ == "__main__":
    main(start, small, large)
