"""Designs and plans on disk, as versioned JSON. Loading one runs no code."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..arrays import Seed
from ..classes.base import FunctionClass
from ..classes.fingerprint import FACT, fingerprint
from ..errors import InputError
from ..results import Design
from ..results.design import Bounded
from ..results.plan import Plan
from . import format_1
from .formats import File, file_name, read_bytes, read_grid
from .grid import log
from .output import plain, write_bytes
from .runs import read_amounts
from .schema import FORMAT, VERSION, decode_label, encode_label, from_json, to_json
from .sheets import write_sheet
from .spreadsheet import SHEETS

OTHER_TABLES = (".xls", ".xlsm", ".xlsb", ".ods", ".tsv", ".parquet", ".npy")  # JSON under such a name would mislead
ADVICE = "Save it again from the solve or the plan."


def save_design(
    design: Bounded,
    path: File,
    *,
    functions: FunctionClass | None = None,
    seed: Seed = 0,
    overwrite: bool = False,
    options: Mapping[str, Any] | None = None,
) -> None:
    """Save a `Design` or a `Plan`: as JSON, with its problem and its certificate, or as a sheet for the bench.

    Parameters
    ----------
    path
        A name that ends in ``.csv`` or ``.xlsx`` gets the sheet: a design's points and weights, or a row for each of a
        plan's new runs with an empty column for the observation.
    functions
        The class that was solved, so that the JSON keeps a fingerprint of its table.
    seed
        Of the random order of the runs in a sheet.
    overwrite
        By default a file is replaced only if this package wrote it, and nobody has changed it since.
    options
        Plain data to keep in the JSON, as the command line keeps how it read the table.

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
    suffix = Path(path).suffix.lower()
    if suffix in SHEETS:
        return write_sheet(design, path, seed, overwrite=overwrite)
    if suffix in OTHER_TABLES:
        raise InputError(f"{path} cannot be written; end its name in {', '.join(SHEETS)} or .json.")
    if callable(design.nu0):
        raise InputError("A design whose nu0 is a function cannot be saved as JSON, which holds no code; pickle it.")
    saved = to_json(design) | {"options": dict(options or {})}
    if functions is not None:
        saved["problem"]["facts"] |= fingerprint(functions).facts
    lines = (
        f' "{key}": {json.dumps(plain(part), ensure_ascii=False, default=encode_label)}' for key, part in saved.items()
    )
    write_bytes(path, ("{\n" + ",\n".join(lines) + "\n}\n").encode(), overwrite=overwrite)


def load_design(path: File, *, functions: FunctionClass | None = None) -> Bounded:
    """Load the `Design` or `Plan` that `save_design` wrote as JSON. Its claims are as saved: `verify` checks them.

    Given ``functions``, a note is logged if the design was made for another table.
    """
    return _load(file_name(path), read_bytes(path), functions)


def saved_options(path: File) -> dict[str, Any]:
    """Return the ``options`` that a design was saved with."""
    options = _parsed(file_name(path), read_bytes(path)).get("options")
    return options if isinstance(options, dict) else {}


def read_design(path: File, functions: FunctionClass, *, response: str | None = None, **options: Any) -> Any:
    """Return a saved design; or, from a sheet, its runs or weights."""
    data = read_bytes(path)
    if b'"format":' in data.replace(b"\0", b""):
        return _load(file_name(path), data, functions)
    return read_amounts(read_grid(path, data=data, **options), functions, response)


def _parsed(name: str, data: bytes) -> dict[str, Any]:
    try:
        saved = json.loads(data, object_hook=decode_label)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not a saved design, or is damaged ({error}). {ADVICE}") from None
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise InputError(f"{name} is not a saved design. {ADVICE}")
    if isinstance(saved.get("version"), int) and saved["version"] > VERSION:
        raise InputError(f"{name} has format version {saved['version']}, and this release reads {VERSION}. Upgrade it.")
    return saved


def _load(name: str, data: bytes, functions: FunctionClass | None) -> Bounded:
    saved = _parsed(name, data)
    try:
        design = from_json(format_1.migrated(saved) if saved["version"] == 1 else saved)
    except KeyError as error:
        raise InputError(f"{name} is damaged: it has no {error}. {ADVICE}") from None
    except (ValueError, TypeError, AttributeError, OverflowError, IndexError) as error:
        raise InputError(f"{name} is damaged: {str(error).rstrip('.')}. {ADVICE}") from None
    if functions is not None and (
        format_1.is_of_another_table(saved, functions)
        or (FACT in design.problem.facts and design.problem.differences(fingerprint(functions)))
    ):
        log.warning("%s was made for a table with other numbers, or another order of rows or columns.", name)
    return design
