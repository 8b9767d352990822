"""Seeded problems that are meant to be hard: ties, duplicates, near-duplicates, extreme units and offsets."""

import numpy as np

from tests.reference import smooth_table


def awkward_table(rng, functions, points):
    """Return a table with a few of the features that break solvers."""
    kind = rng.integers(5)
    if kind == 0:
        table = smooth_table(functions, points, rng)
    elif kind == 1:
        table = rng.integers(0, rng.choice([2, 3]), (functions, points)).astype(float)
    elif kind == 2:
        table = np.exp(-(((np.linspace(0, 1, points) - rng.random((functions, 1))) / rng.choice([0.02, 0.2])) ** 2))
    elif kind == 3:
        table = rng.standard_cauchy((functions, points))
    else:
        table = rng.normal(size=(functions, points)) * 10.0 ** rng.uniform(-4, 4, points)
    if rng.random() < 0.4:
        copies = rng.integers(functions, size=(2, 1 + functions // 4))
        nudges = rng.normal(size=(copies.shape[1], points)) * (rng.random((copies.shape[1], points)) < 0.3)
        table[copies[0]] = table[copies[1]] + rng.choice([0, 1e-12, 1e-6]) * nudges
    if rng.random() < 0.2:
        table[:, rng.integers(points)] = table[:, 0] if rng.random() < 0.5 else 3.0
    table = table + rng.choice([0, 0, 0, 1e9])
    if rng.random() < 0.15:
        return table.astype(np.float32)
    return table * rng.choice([1, 1, 1, 1e-170, 1e-8, 1e8, 1e160])
