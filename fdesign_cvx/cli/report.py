"""Where a result goes: standard output, a file and a picture."""

import io
import json
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import InputError
from ..labels import show
from ..results.design import Bounded
from ..results.plan import Plan
from ..tables import save_design
from ..tables.output import plain, require_replaceable, write_bytes
from ..tables.spreadsheet import write_rows
from .problem import Problem, read_problem

INPUTS = ("table", "targets", "design", "saved", "observations", "existing", "costs")
SUFFIXES = {"output": (".csv", ".json"), "plot": (".png", ".svg", ".pdf")}


def start(args: Namespace) -> Problem:
    """Read the problem, once it is clear that the result can be written and will replace no input."""
    given = (getattr(args, name, None) for name in INPUTS)
    inputs = [Path(path) for paths in given for path in (paths if isinstance(paths, list) else [paths]) if path]
    for option, suffixes in SUFFIXES.items():
        if (name := getattr(args, option)) is None:
            continue
        path = Path(name)
        if path.is_file() and any(other.exists() and path.samefile(other) for other in inputs):
            raise InputError(f"--{option} {name} would overwrite an input. Choose another name.")
        if path.suffix.lower() not in suffixes:
            raise InputError(f"--{option} takes a name that ends in {' or '.join(suffixes)}, not {name!r}.")
        require_replaceable(path)
    return read_problem(args)


def finish(
    args: Namespace,
    problem: Problem,
    summary: str,
    fields: dict[str, Any],
    table: Callable[[], pd.DataFrame] | Bounded | None = None,
    plot: Callable[..., Any] | None = None,
) -> None:
    """Write the files that were asked for, and print the result: even if one of them cannot be written."""
    sizes = {"functions": problem.size, "points": len(problem.functions.points)}
    printed = json.dumps(plain(fields | sizes), default=str) if args.json or args.output else ""
    try:
        if args.output and isinstance(table, Bounded):
            save_design(table, args.output, functions=problem.functions, seed=args.seed)
        elif args.output and args.output.lower().endswith(".json"):
            write_bytes(args.output, f"{printed}\n".encode())
        elif args.output and callable(table):
            frame = table()
            write_rows(args.output, [[frame.index.name, *frame.columns], *frame.itertuples(name=None)])
        if args.plot and plot:
            _save_plot(args.plot, plot)
    finally:
        print(printed if args.json else f"Read {problem.description}\n{summary}")


def finish_design(args: Namespace, problem: Problem, design: Bounded) -> None:
    names = ("value", "lower_bound", "status", "nu0", "criterion", "certified", "hardest")
    fields = {name: getattr(design, name) for name in names}
    amounts = ("count", design.counts) if isinstance(design, Plan) else ("weight", design.weights)
    fields |= {"efficiency": design.efficiency if design.certified else None, "design": entries(problem, *amounts)}
    finish(args, problem, design.summary(), fields, design, lambda ax: design.plot(problem.functions, ax=ax))


def entries(problem: Problem, name: str, amounts: Floats) -> list[dict[str, Any]]:
    """Return a design as JSON lists it: each chosen point with its amount and, for candidates, their settings."""
    points, coordinates = problem.functions.points, problem.functions.coordinates
    return [
        {"point": points[k], name: amounts[k]}
        | ({"settings": {factor: values[k] for factor, values in coordinates.items()}} if coordinates else {})
        for k in np.flatnonzero(amounts).tolist()
    ]


def records(index: str, labels: Any, **columns: Any) -> list[dict[str, Any]]:
    """Return a table as JSON lists it."""
    return [dict(zip((index, *map(show, columns)), row)) for row in zip(labels, *map(plain, columns.values()))]


def _save_plot(path: str, plot: Callable[..., Any]) -> None:
    from matplotlib.figure import Figure

    figure, picture = Figure(figsize=(7.2, 4.4), layout="constrained"), io.BytesIO()
    plot(ax=figure.subplots())
    figure.savefig(picture, format=Path(path).suffix[1:].lower(), dpi=150)
    write_bytes(path, picture.getvalue())
