"""Simulate concentrations.csv, and draw the README's picture from it. Run it from the top of the repository.

The table is simulated, not measured: 200 patients' blood levels (mg/L) after one oral dose, every half hour for a
day, from a one-compartment model with log-normal absorption, elimination and volume.
"""

import numpy as np
import pandas as pd
from PIL import Image

import fdesign_cvx as fd

hours = np.arange(1, 49) / 2
rng = np.random.default_rng(0)
absorption, elimination, volume = (
    median * rng.lognormal(0, spread, (200, 1)) for median, spread in [(1.0, 0.4), (0.12, 0.35), (30, 0.15)]
)
levels = (
    300
    / volume
    * absorption
    / (absorption - elimination)
    * (np.exp(-elimination * hours) - np.exp(-absorption * hours))
)
patients = pd.Index([f"simulated {number}" for number in range(1, 201)], name="patient")
table = pd.DataFrame(levels.round(2), patients, [f"{hour:g}" for hour in hours])
table.to_csv("examples/concentrations.csv", lineterminator="\n")

functions = fd.FiniteClass(fd.read_table("examples/concentrations.csv"))
ax = fd.plan(functions, 12, noise=0.3, max_points=5).plot(functions)
ax.set(xlabel="hours after the dose", ylabel="concentration (mg/L)")
ax.figure.set_size_inches(7.2, 3.2)
ax.figure.savefig("docs/images/plan.png", dpi=110)
Image.open("docs/images/plan.png").convert("RGB").quantize(64).save("docs/images/plan.png")  # a third of the size
