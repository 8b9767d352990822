"""Where a result goes: standard output, a file and a picture."""

import errno
import io
import json
from argparse import Namespace
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..classes.base import FunctionClass
from ..errors import InputError
from ..labels import show
from ..results.design import Bounded
from ..results.plan import Plan
from ..results.record import Report
from ..tables import save_design
from ..tables.output import destination, plain, require_replaceable, write_bytes
from ..tables.spreadsheet import SHEETS, write_columns
from .inputs import read_class
from .inputs.refusals import needs

INPUTS = ("table", "targets", "design", "designs", "saved", "observations", "existing", "costs", "noise")
SUFFIXES = {"output": (*SHEETS, ".json"), "plot": (".png", ".svg", ".pdf")}
PICTURE_INCHES = (7.2, 4.4)
PICTURE_DPI = 150
REGION_ROWS = 12


@dataclass(frozen=True)
class Result:
    """What a command has to show.

    Attributes
    ----------
    summary, fields
        What is printed, without and with ``--json``. The summary is only made if it is wanted.
    table, design
        What ``--output`` saves: a sheet of the one, or the other with the ``options`` that stated its problem.
    """

    summary: Callable[[], str]
    fields: Mapping[str, Any]
    table: Callable[[], pd.DataFrame] | None = None
    plot: Callable[..., Any] | None = None
    design: Bounded | None = None
    options: Mapping[str, Any] = field(default_factory=dict)


def start(args: Namespace) -> FunctionClass:
    """Read the class, and make sure before any work that the result can be written and will destroy nothing."""
    needs(args, "--force", "--output --plot")
    given = (getattr(args, name) for name in INPUTS)
    inputs = [Path(path) for paths in given for path in (paths if isinstance(paths, list) else [paths]) if path]
    for option, suffixes in SUFFIXES.items():
        if (name := getattr(args, option)) is None:
            continue
        require_replaceable(name, overwrite=True)
        path = destination(name)
        if path.is_file() and any(other.exists() and path.samefile(other) for other in inputs):
            raise InputError(f"--{option} {name} would overwrite an input. Choose another name.")
        if Path(name).suffix.lower() not in suffixes:
            raise InputError(f"--{option} takes a name that ends in {' or '.join(suffixes)}, not {name!r}.")
        require_replaceable(name, overwrite=bool(args.force))
    return read_class(args)


def finish(args: Namespace, functions: FunctionClass, result: Result) -> None:
    """Write the files that were asked for, and print the result: even if one of them cannot be written."""
    description = functions.describe()
    read = {
        "functions": description.facts.get("functions"),
        "points": None if functions.domain.region is not None else len(functions.points),
        "problem": description.lines,
    }
    fields = {**read, **result.fields}
    printed = json.dumps(plain(fields), default=str) if args.json or args.output else ""
    try:
        if args.output:
            _save(args, functions, result, printed)
        if args.plot and result.plot:
            write_bytes(args.plot, _picture(result.plot, Path(args.plot).suffix), overwrite=bool(args.force))
    finally:
        _print(printed if args.json else result.summary())


def design_result(design: Bounded, functions: FunctionClass, options: Mapping[str, Any], preface: str = "") -> Result:
    """Return what ``solve`` and ``plan`` show."""
    names = ("value", "lower_bound", "status", "nu0", "criterion", "certified", "hardest", "standard_error")
    fields = {name: getattr(design, name) for name in names}
    fields["efficiency"] = design.efficiency if design.certified else None
    if isinstance(design, Plan):
        fields["runs"] = design.counts.sum()
        fields["design"] = entries(design, "count", design.counts)
    else:
        fields["design"] = entries(design, "weight", design.weights)
    return Result(
        summary=lambda: f"{preface}\n{design.summary()}".lstrip(),
        fields=fields,
        plot=lambda ax: design.plot(functions, ax=ax),
        design=design,
        options=options,
    )


def summary_at_targets(result: Report, functions: FunctionClass) -> str:
    """Return a summary with a row for each target; or, of the hundreds that stand for a region, with a few."""
    if functions.target_domain.region is None:
        return result.summary()
    return result.summary(REGION_ROWS).replace("see to_frame()", "--output writes them all")


def entries(places: Any, name: str, amounts: np.ndarray) -> list[dict[str, Any]]:
    """Return amounts on the points of a class or a design as JSON lists them: those that are used, with settings."""
    return [
        {"point": places.points[k], name: amounts[k]} | _settings(places.coordinates, k)
        for k in np.flatnonzero(amounts).tolist()
    ]


def records(index: str, labels: Any, coordinates: Any = None, /, **columns: Any) -> list[dict[str, Any]]:
    """Return a table as JSON lists it."""
    rows = enumerate(zip(labels, *map(plain, columns.values())))
    return [dict(zip((index, *map(show, columns)), row)) | _settings(coordinates, k) for k, row in rows]


def frame_records(index: str, frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Return a DataFrame as JSON lists it."""
    return records(index, frame.index, **{str(name): column.to_numpy() for name, column in frame.items()})


def _settings(coordinates: Any, position: int) -> dict[str, Any]:
    return {"settings": {name: values[position] for name, values in coordinates.items()}} if coordinates else {}


def _save(args: Namespace, functions: FunctionClass, result: Result, printed: str) -> None:
    overwrite = bool(args.force)
    if result.design is not None:
        save_design(
            result.design, args.output, functions=functions, seed=args.seed, overwrite=overwrite, options=result.options
        )
    elif args.output.lower().endswith(".json"):
        write_bytes(args.output, f"{printed}\n".encode(), overwrite=overwrite)
    elif result.table is not None:
        frame = result.table()
        columns = {f"{name} (setting)" if name == frame.index.name else name: part for name, part in frame.items()}
        write_columns(args.output, {frame.index.name: frame.index, **columns}, overwrite=overwrite)


def _picture(plot: Callable[..., Any], suffix: str) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure(figsize=PICTURE_INCHES, layout="constrained")
    plot(ax=figure.subplots())
    picture = io.BytesIO()
    figure.savefig(picture, format=suffix[1:].lower(), dpi=PICTURE_DPI)
    return picture.getvalue()


def _print(text: str) -> None:
    try:
        print(text, flush=True)
    except OSError as error:
        if error.errno in (errno.EPIPE, errno.EINVAL):  # the second is how Windows reports a closed pipe
            raise BrokenPipeError from None
        raise InputError(f"The result cannot be printed: {error.strerror}.") from None
