"""A design or a plan as plain data, in the present format. Reading it checks every field, and runs no code."""

from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from .. import checks, noise
from ..arrays import Floats, Indices
from ..criteria import BY_NAME
from ..description import Description
from ..labels import Labels
from ..results import Certificate, Design, Limits, Status, Step
from ..results.design import Bounded
from ..results.plan import Plan

FORMAT = "fdesign"
VERSION = 2
CLAIMS = ("status", "value", "lower_bound", "standard_error", "criterion", "nu0", "tol", "certified", "hardest")
NOISES = {kind.__name__: kind for kind in (noise.Normal, noise.Bernoulli, noise.Poisson)}
MOST_POINTS = 10**9


def to_json(design: Design | Plan) -> dict[str, Any]:
    """Return the keys of a saved design. Amounts are kept for the support alone."""
    support = np.flatnonzero(design.weights)
    saved: dict[str, Any] = {"format": FORMAT, "version": VERSION}
    saved["kind"] = "plan" if isinstance(design, Plan) else "design"
    saved["problem"] = {"lines": design.problem.lines, "facts": dict(design.problem.facts), "axis": design.problem.axis}
    saved |= {name: getattr(design, name) for name in CLAIMS}
    saved["value_is_bound"] = design.value_is_bound
    saved["support"] = support
    if isinstance(design, Plan):
        saved["counts"] = design.counts[support]
        saved["total_counts"] = design.total_counts[support]
        saved["singular"] = design.singular
        saved["center"] = design.center
        saved["blocks"] = None if design.run_points is None else _blocks_of(design)
    else:
        saved["weights"] = design.weights[support]
        saved |= {"method": design.method, "solver": design.solver, "history": design.history}
        saved["picks"] = design.picks
    saved["certificate"] = design.certificate and vars(design.certificate)
    saved["limits"] = design.limits and vars(design.limits)
    saved["points"] = len(design.points) if design.points == range(len(design.points)) else design.points
    saved["coordinates"] = dict(design.coordinates)
    return saved


def _blocks_of(plan: Plan) -> dict[str, Any]:
    return {name: getattr(plan, name) for name in ("run_points", "run_blocks", "hard_to_change", "variance_ratio")}


def from_json(saved: dict[str, Any]) -> Bounded:
    """The inverse of `to_json`. Damage raises whatever error it meets."""
    checks.whole("version", saved["version"], least=VERSION, most=VERSION)
    points = saved["points"]
    points = _tuples(points) if isinstance(points, list) else range(checks.whole("points", points, most=MOST_POINTS))
    support = _positions("support", saved["support"], len(points))
    if not len(support) or len(set(support)) < len(support):
        raise ValueError("its support does not match its points")

    def spread(key: str) -> Floats:
        values = np.zeros(len(points))
        values[support] = checks.vector(key, saved[key], len(support))
        return checks.per_point(key, values, points)

    shared = _claims(saved, points) | _problem(saved, len(points))
    if checks.choice("kind", saved["kind"], ("design", "plan")) == "design":
        history = tuple(Step(time, _loss("history", value), *rest) for time, value, *rest in saved["history"])
        method = {"method": str(saved["method"]), "solver": str(saved["solver"]), "picks": _tuples(saved["picks"])}
        return Design(weights=spread("weights"), history=history, **(shared | method))
    counts, total = (checks.counts(key, spread(key), points) for key in ("counts", "total_counts"))
    if (counts > total).any() or not total.any():
        raise ValueError("its counts exceed its total_counts")
    shared["center"] = checks.whole("center", saved["center"], least=0)
    if saved["blocks"] is not None:
        shared |= _blocks(len(points), **saved["blocks"])
    return Plan(
        counts=counts, total_counts=total, weights=total / total.sum(), singular=bool(saved["singular"]), **shared
    )


def _claims(saved: dict[str, Any], points: Labels) -> dict[str, Any]:
    error = saved["standard_error"]
    return {
        "points": points,
        "status": Status(saved["status"]),
        "value": _loss("value", saved["value"]),
        "value_is_bound": bool(saved["value_is_bound"]),
        "lower_bound": checks.number("lower_bound", saved["lower_bound"]),
        "standard_error": None if error is None else checks.number("standard_error", error),
        "tol": checks.number("tol", saved["tol"]),
        "certified": bool(saved["certified"]),
        "hardest": str(saved["hardest"]),
        "certificate": None if saved["certificate"] is None else _certificate(**saved["certificate"]),
    }


def _problem(saved: dict[str, Any], size: int) -> dict[str, Any]:
    stated = saved["problem"]
    description = Description(tuple(map(str, stated["lines"])), dict(stated["facts"]), str(stated.get("axis", "")))
    settings = dict(description.facts.get("noise", {}))
    kind = NOISES.get(settings.pop("kind", ""))
    if not isinstance(saved["criterion"], str):
        raise ValueError("its criterion has no name")
    return {
        "problem": description,
        "noise": None if kind is None else kind(**settings),
        "criterion": saved["criterion"],
        "objective": BY_NAME.get(saved["criterion"]),
        "nu0": checks.number("nu0", saved["nu0"]),
        "limits": None if saved["limits"] is None else _limits(size, **saved["limits"]),
        "coordinates": {name: _column(name, values, size) for name, values in saved["coordinates"].items()},
    }


def _blocks(size: int, run_points: Any, run_blocks: Any, hard_to_change: Any, variance_ratio: Any) -> dict[str, Any]:
    if len(run_points) != len(run_blocks):
        raise ValueError("some run has no block")
    return {
        "run_points": _positions("run_points", run_points, size),
        "run_blocks": _positions("run_blocks", run_blocks, len(run_blocks)),
        "hard_to_change": tuple(map(str, hard_to_change)),
        "variance_ratio": None if variance_ratio is None else checks.number("variance_ratio", variance_ratio),
    }


def _loss(name: str, value: Any) -> float:
    """JSON has no infinity."""
    return np.inf if value is None else checks.number(name, value)


def _positions(name: str, values: Any, size: int) -> Indices:
    return np.array([checks.whole(name, value, least=0, most=size - 1) for value in values], dtype=np.intp)


def _certificate(witnesses: Any, multipliers: Any, prices: Any) -> Certificate:
    if (rows := np.array(witnesses)).dtype.kind not in "iuf":
        raise ValueError("its witnesses are not numbers")
    return Certificate(rows, checks.vector("multipliers", multipliers, len(rows)), checks.vector("prices", prices))


def _limits(size: int, lower: Any, upper: Any, matrix: Any, bound: Any) -> Limits:
    rows = np.array([checks.vector("matrix", row, size) for row in matrix]).reshape(-1, size)
    sides = checks.vector("lower", lower, size), checks.vector("upper", upper, size)
    return Limits(*sides, rows, checks.vector("bound", bound, len(rows)))


def _column(name: str, values: list[Any], size: int) -> np.ndarray:
    if len(values) != size:
        raise ValueError(f"{name} is not given for every point")
    return pd.Series(values).to_numpy()


def _tuples(label: Any) -> Any:
    if isinstance(label, dict):
        raise ValueError("a point has no label")
    return tuple(map(_tuples, label)) if isinstance(label, list) else label


def encode_label(label: Any) -> Any:
    """Dates and times keep their type; any other label that JSON lacks is saved as its text."""
    return {"$time": pd.Timestamp(label).isoformat()} if isinstance(label, datetime | np.datetime64) else str(label)


def decode_label(entry: dict[str, Any]) -> Any:
    return pd.Timestamp(str(entry["$time"])) if entry.keys() == {"$time"} else entry
