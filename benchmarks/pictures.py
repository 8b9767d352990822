"""Drawing and saving a picture of many points, against handing them all to matplotlib."""

import io

import numpy as np
from matplotlib.figure import Figure
from timing import main, report, timed

from fdesign_cvx import plots


def saved(draw):
    figure = Figure(figsize=(7.2, 4.4), layout="constrained")
    draw(figure.subplots())
    figure.savefig(io.BytesIO(), format="png")


def race(job, ours, theirs):
    report(job, timed(lambda: saved(ours), 2)[0], "matplotlib, every point", timed(lambda: saved(theirs))[0])


def lines():
    rng, x = np.random.default_rng(0), np.linspace(0, 1, 1_000_000)
    table = np.sin(np.outer([2, 3, 5, 8], x)) + rng.normal(0, 0.05, (4, len(x)))
    race("4 curves on 1,000,000 points", lambda ax: plots.curves(table, None, x, ax=ax), lambda ax: ax.plot(x, table.T))


def plane():
    x, y, values = np.random.default_rng(0).random((3, 300_000))
    race(
        "300,000 points in the plane",
        lambda ax: plots.plane({"x": x, "y": y}, values=values, ax=ax),
        lambda ax: ax.scatter(x, y, 4, values, linewidths=0),
    )


if __name__ == "__main__":
    main(lines, plane)
