"""The API pages name everything public, and their table of classes against verbs is true."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd

API = Path(__file__).parents[1] / "docs" / "api"
X = np.linspace(0.25, 1, 4)
TABLE = np.random.default_rng(0).random((10, 4))
NU0 = 0.05
SETTINGS = pd.DataFrame({"x": X})
RANGE = fd.Region({"x": (0.25, 1)})
RATES = {"rate": (0.2, 1)}


class Own(fd.FunctionClass):
    def hardest(self, weights, nu0):
        return fd.Differences.of(TABLE, nu0)


def decay(x, rate):
    return np.exp(-rate * x)


def runs(functions):
    """One run at each of four places."""
    return np.ones(4) if functions.domain.region is None else SETTINGS


def observed(functions):
    points = list(functions.points) if functions.domain.region is None else SETTINGS
    return functions, points, [0.8, 0.7, 0.6, 0.5]


def solved(functions, **options):
    return fd.solve(functions, nu0=NU0, tol=1e-2, **options)


CLASSES = {
    "Finite": lambda: fd.FiniteClass(TABLE),
    "Differences": lambda: fd.FiniteClass.from_differences(TABLE),
    "Samples": lambda: fd.LinearClass.from_samples(TABLE),
    "Kernel": lambda: fd.LinearClass.from_kernel(np.exp(-np.abs(X[:, None] - X)), X),
    "Linear": lambda: fd.LinearClass.from_formula("x", SETTINGS),
    "Region": lambda: fd.LinearClass.from_formula("x", RANGE),
    "Local": lambda: fd.LinearClass.from_model(decay, X, {"rate": 0.5}),
    "Parametric": lambda: fd.ParametricClass(decay, X, RATES, draws=16),
    "Hölder": lambda: fd.HolderClass(X, beta=1),
    "Own": lambda: Own(range(4)),
}
VERBS = {
    "solve": solved,
    "evaluate": lambda f: fd.evaluate(f, runs(f), nu0=NU0),
    "plan": lambda f: fd.plan(f, 4, noise=0.3),
    "verify": lambda f: fd.verify(f, solved(f)),
    "compare": lambda f: fd.compare(f, nu0=NU0, steps=3),
    "runs_needed": lambda f: fd.runs_needed(f, 0.25, noise=0.3),
    'method="bisection"': lambda f: solved(f, method="bisection"),
    "exact=True": lambda f: fd.verify(f, solved(f), exact=True),
    "nu0": lambda f: fd.solve(f, nu0=lambda h: np.abs(h).mean(axis=1)),
    "weight_bounds": lambda f: solved(f, weight_bounds=(0, 0.4)),
    "blocks": lambda f: fd.plan(f, 4, noise=0.3, criterion="G", blocks=[2, 2]),
    **{f'"{name}"': lambda f, name=name: fd.solve(f, criterion=name) for name in ["D", "Ds", "A", "I", "E"]},
    '"maximin D"': lambda f: fd.solve(f, criterion="maximin D"),
    "noise": lambda f: solved(f, noise=[1, 2, 1, 3]),
    "Normal(cv=...)": lambda f: solved(f, noise=fd.noise.Normal(sd=0.1, cv=0.1)),
    "Bernoulli": lambda f: solved(f, noise=fd.noise.Bernoulli()),
    "Poisson": lambda f: solved(f, noise=fd.noise.Poisson()),
    "diagnose": lambda f: fd.diagnose(f, runs(f), noise=0.3),
    "confidence_band": lambda f: fd.confidence_band(*observed(f), noise=1),
    "narrow": lambda f: fd.narrow(*observed(f), noise=1),
    "held_out_error": lambda f: fd.held_out_error(f, 1, noise=0.3),
    "greedy": lambda f: fd.greedy(f, 3, nu0=NU0),
    "frank_wolfe": lambda f: fd.frank_wolfe(f, 3, nu0=NU0),
    "subgradient": lambda f: fd.subgradient(f, 3, nu0=NU0),
    "sparsify": lambda f: fd.sparsify(f, solved(f)),
    "complexity": lambda f: fd.complexity.eluder_dimension(f, 0.5),
}


def works(verb, functions):
    try:
        VERBS[verb](functions)
    except fd.InputError:
        return False
    return True


@pytest.mark.parametrize("name", CLASSES)
def test_table_of_classes_against_verbs(name):
    section = (API / "index.md").read_text(encoding="utf-8").split("## Classes against verbs")[1]
    header, _, *rows = ([cell.strip() for cell in row.split("|")] for row in re.findall(r"^\|(.*)\|$", section, re.M))
    assert header[1:] == list(CLASSES)
    claims = {verb: row[header.index(name)] == "✓" for row in rows for verb in re.findall("`(.*?)`", row[0])}
    assert claims == {verb: works(verb, CLASSES[name]()) for verb in VERBS}


def test_every_public_name_is_documented():
    pages = "".join(page.read_text(encoding="utf-8") for page in API.glob("*.md"))
    assert set(fd.__all__) <= set(re.findall(r"^::: [\w.]+\.(\w+)$", pages, re.M))
    assert set(fd.applications.__all__) <= set(re.findall(r"\w+", pages))
