"""Designs and plans on disk, as versioned JSON. Loading one runs no code."""

import hashlib
import json
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..arrays import Floats, Seed, blocks
from ..classes.base import FunctionClass
from ..criteria import BY_NAME
from ..errors import InputError
from ..results import Certificate, Design, Limits, Status, Step
from ..results.design import Bounded
from ..results.plan import Plan
from .formats import File, decoded, file_name, read_bytes, read_grid
from .grid import log
from .output import plain, write_bytes
from .runs import read_amounts
from .sheets import write_sheet

FORMAT, VERSION = "fdesign", 1
SETTINGS = ("status", "value", "lower_bound", "criterion", "nu0", "tol", "certified", "hardest")


def save_design(design: Bounded, path: File, *, functions: FunctionClass | None = None, seed: Seed = 0) -> None:
    """Save a `Design` or a `Plan`: as JSON, with its settings and its certificate, or as a sheet for the bench.

    Parameters
    ----------
    path
        A name that ends in ``.csv`` gets the sheet: a design's points and weights, or a row for each of a plan's new
        runs with an empty column for the observation. A sheet that holds observations is never replaced.
    functions
        The class that was solved, so that the JSON keeps a fingerprint of its table.
    seed
        Of the random order of the runs in a sheet.

    Examples
    --------
    >>> import pathlib, tempfile, fdesign_cvx as fd
    >>> functions = fd.FiniteClass([[0, 0, 0], [1, -3, 2]])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     fd.save_design(fd.solve(functions), path := pathlib.Path(folder, "design.json"))
    ...     fd.verify(functions, fd.load_design(path)).holds
    True
    """
    if not isinstance(design, Design | Plan):
        raise InputError(f"save_design takes a Design or a Plan, and then a path; not {type(design).__name__}.")
    if str(path).lower().endswith(".csv"):
        return write_sheet(design, path, seed)
    if callable(design.nu0):
        raise InputError("A design whose nu0 is a function cannot be saved as JSON, which holds no code; pickle it.")
    support = np.flatnonzero(design.weights)
    saved = {"format": FORMAT, "version": VERSION, "kind": "plan" if isinstance(design, Plan) else "design"}
    saved |= {name: getattr(design, name) for name in SETTINGS}
    saved |= {"fingerprint": fingerprint(functions), "support": support}
    if isinstance(design, Plan):
        saved |= {"counts": design.counts[support], "total_counts": design.total_counts[support]}
        saved |= {"singular": design.singular}
    else:
        saved |= {"weights": design.weights[support], "method": design.method, "solver": design.solver}
        saved |= {"history": design.history}
    saved |= {
        name: part and vars(part) for name, part in (("certificate", design.certificate), ("limits", design.limits))
    }
    numbered = design.points == range(len(design.points))
    saved |= {"points": len(design.points) if numbered else design.points, "coordinates": dict(design.coordinates)}
    lines = (
        f' "{key}": {json.dumps(plain(part), ensure_ascii=False, default=_encode_label)}' for key, part in saved.items()
    )
    write_bytes(path, ("{\n" + ",\n".join(lines) + "\n}\n").encode())


def load_design(path: File, *, functions: FunctionClass | None = None) -> Bounded:
    """Load the `Design` or `Plan` that `save_design` wrote as JSON. Its claims are as saved: `verify` checks them.

    Given ``functions``, a note is logged if the design was made for another table.
    """
    return _load(file_name(path), read_bytes(path), functions)


def read_design(path: File, functions: FunctionClass, **options: Any) -> Bounded | Floats:
    """Return a saved design; or, from a sheet, the weight or count of each point."""
    data = read_bytes(path)
    if b'"format":' in data.replace(b"\0", b""):
        return _load(file_name(path), data, functions)
    return read_amounts(read_grid(path, data=data, **options), functions)


def fingerprint(functions: FunctionClass | None) -> str | None:
    """Return a hash of the numbers that a class was made from; None if it has no table."""
    tables = (getattr(functions, name, None) for name in ("values", "samples", "features"))
    if (table := next((table for table in tables if isinstance(table, np.ndarray)), None)) is None:
        return None
    digest = hashlib.sha256(str(table.shape).encode())
    for block in blocks(*table.shape):
        # Twelve digits, so that the last one, in which readers and formats differ, does not count.
        digest.update(np.ascontiguousarray((table[block].astype("<f8") + 0.0).view("<u8") + 2**11 >> 12).data)
    return digest.hexdigest()


def _load(name: str, data: bytes, functions: FunctionClass | None) -> Bounded:
    advice = "Save it again, with --output FILE.json or save_design."
    try:
        saved = json.load(decoded(name, data), object_hook=_decode_label)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not a saved design, or is damaged ({error}). {advice}") from None
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise InputError(f"{name} is not a saved design. {advice}")
    if isinstance(saved.get("version"), int) and saved["version"] > VERSION:
        version = f"{name} has format version {saved.get('version')!r}, and this fdesign-cvx reads {VERSION}."
        raise InputError(f"{version} Upgrade it: pip install --upgrade fdesign-cvx.")
    try:
        design = _design(saved)
    except KeyError as error:
        raise InputError(f"{name} is damaged: it has no {error}. {advice}") from None
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"{name} is damaged: {str(error).rstrip('.')}. {advice}") from None
    if saved.get("fingerprint") and fingerprint(functions) not in (None, saved["fingerprint"]):
        log.warning("%s was made for a table with other numbers, or another order of rows or columns.", name)
    return design


def _design(saved: dict[str, Any]) -> Bounded:
    checks.whole("version", saved["version"], most=VERSION)
    points = saved["points"]
    points = _tuples(points) if isinstance(points, list) else range(checks.whole("points", points, most=10**9))
    size, support = len(points), np.array([checks.whole("support", k, least=0) for k in saved["support"]], dtype=int)
    if not len(support) or support.max() >= size or len(set(support)) < len(support):
        raise ValueError("its support does not match its points")

    def spread(key: str) -> Floats:
        values = np.zeros(size)
        values[support] = checks.vector(key, saved[key], len(support))
        return checks.per_point(key, values, points)

    shared: dict[str, Any] = {
        "points": points,
        "coordinates": {name: _column(name, values, size) for name, values in saved["coordinates"].items()},
        "status": Status(saved["status"]),
        "criterion": checks.choice("criterion", saved["criterion"], BY_NAME),
        "objective": BY_NAME[saved["criterion"]],
        "value": np.inf if saved["value"] is None else checks.number("value", saved["value"]),
        "certified": bool(saved["certified"]),
        "hardest": str(saved["hardest"]),
        "certificate": None if saved["certificate"] is None else _certificate(**saved["certificate"]),
        "limits": None if saved["limits"] is None else _limits(size, **saved["limits"]),
        **{key: checks.number(key, saved[key]) for key in ("lower_bound", "nu0", "tol")},
    }
    if checks.choice("kind", saved["kind"], ("design", "plan")) == "design":
        history = tuple(
            Step(time, np.inf if value is None else value, *rest) for time, value, *rest in saved["history"]
        )
        return Design(
            weights=spread("weights"),
            method=str(saved["method"]),
            solver=str(saved["solver"]),
            history=history,
            **shared,
        )
    counts, total = (checks.counts(key, spread(key), points) for key in ("counts", "total_counts"))
    if (counts > total).any() or not total.any():
        raise ValueError("its counts exceed its total_counts")
    singular = bool(saved.get("singular"))
    return Plan(counts=counts, total_counts=total, weights=total / total.sum(), singular=singular, **shared)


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


def _encode_label(label: Any) -> Any:
    """Dates and times keep their type; any other label that JSON lacks is saved as its text."""
    return {"$time": pd.Timestamp(label).isoformat()} if isinstance(label, datetime | np.datetime64) else str(label)


def _decode_label(entry: dict[str, Any]) -> Any:
    return pd.Timestamp(str(entry["$time"])) if entry.keys() == {"$time"} else entry
