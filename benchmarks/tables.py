"""Inputs of the kinds that users bring. Each table has a row for each function and a column for each point."""

import numpy as np


def fields(functions, points, rng):
    """A Gaussian random field on the unit square, as a network of sensors would see it."""
    places, waves = rng.random((points, 2)), rng.normal(0, 5, (150, 2))
    angles = waves @ places.T
    return rng.normal(0, 0.08, (functions, 300)) @ np.vstack([np.sin(angles), np.cos(angles)])


def kinetics(functions, points, rng):
    """Concentration after an oral dose, for a population of patients."""
    hours = np.linspace(0, 24, points)
    absorption, elimination, scale = rng.lognormal([0.3, -2.0, 0.0], [0.4, 0.4, 0.2], (functions, 3)).T[:, :, None]
    return scale * (np.exp(-elimination * hours) - np.exp(-absorption * hours))


def ensembles(functions, points, rng):
    """Small tanh networks on a pool of inputs."""
    pool = rng.normal(size=(points, 6))
    return np.array([np.tanh(pool @ rng.normal(size=(6, 12))) @ rng.normal(0, 0.1, 12) for _ in range(functions)])


def classifiers(functions, points, rng):
    """The 0/1 votes of linear classifiers on a pool."""
    scores = rng.normal(size=(functions, 4)) @ rng.normal(size=(4, points))
    return (scores > rng.normal(0, 0.6, (functions, 1))).astype(float)


def unstructured(functions, points, rng):
    """Independent entries: nearly every point is in the support."""
    return rng.random((functions, points))


def response_surface(factors, levels):
    """The features of a full quadratic on a grid over [-1, 1]."""
    axes = np.meshgrid(*[np.linspace(-1, 1, levels)] * factors)
    linear = np.column_stack([np.ones(levels**factors), *(axis.ravel() for axis in axes)])
    first, second = np.triu_indices(factors + 1)
    return np.ascontiguousarray(linear[:, first] * linear[:, second])


STRUCTURED = (fields, kinetics, ensembles, classifiers)
