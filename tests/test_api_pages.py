"""The API pages name everything public, and their table of classes against verbs is true."""

import re
from pathlib import Path

import numpy as np
import pytest

import fdesign_cvx as fd

API = Path(__file__).parents[1] / "docs" / "api"
X, TABLE, NU0 = np.linspace(0, 1, 4), np.random.default_rng(0).random((10, 4)), 0.05


class Own(fd.FunctionClass):
    def hardest(self, weights, nu0):
        return fd.Differences.of(TABLE, nu0)


def observed(functions):
    return functions, list(functions.points), [0.6] * 4


CLASSES = {
    "Finite": lambda: fd.FiniteClass(TABLE),
    "Differences": lambda: fd.FiniteClass.from_differences(TABLE),
    "Linear": lambda: fd.LinearClass(np.vander(X, 2)),
    "Samples": lambda: fd.LinearClass.from_samples(TABLE),
    "Parametric": lambda: fd.ParametricClass(lambda x, rate: np.exp(-rate * x), X, {"rate": (0, 1)}, draws=16),
    "Hölder": lambda: fd.HolderClass(X, beta=1),
    "Your own": lambda: Own(range(4)),
}
VERBS = {
    "solve": lambda f: fd.solve(f, nu0=NU0),
    'method="bisection"': lambda f: fd.solve(f, nu0=NU0, method="bisection"),
    "criterion": lambda f: [fd.solve(f, nu0=NU0, criterion=criterion) for criterion in "DAEI"],
    "nu0": lambda f: fd.solve(f, nu0=lambda h: np.abs(h).mean(axis=1)),
    "evaluate": lambda f: fd.evaluate(f, np.ones(4), nu0=NU0),
    "verify": lambda f: fd.verify(f, fd.solve(f, nu0=NU0)),
    "exact=True": lambda f: fd.verify(f, fd.solve(f, nu0=NU0), exact=True),
    "plan": lambda f: fd.plan(f, 4, noise=0.3),
    "sparsify": lambda f: fd.sparsify(f, fd.solve(f, nu0=NU0)),
    "greedy": lambda f: fd.greedy(f, 3, nu0=NU0),
    "frank_wolfe": lambda f: fd.frank_wolfe(f, 3, nu0=NU0),
    "subgradient": lambda f: fd.subgradient(f, 3, nu0=NU0),
    "compare": lambda f: fd.compare(f, nu0=NU0, steps=3),
    "held_out_error": lambda f: fd.held_out_error(f, 1, noise=0.3),
    "confidence_band": lambda f: fd.confidence_band(*observed(f), noise=1),
    "narrow": lambda f: fd.narrow(*observed(f), noise=1),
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
