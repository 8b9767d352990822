"""``--narrow``: the class that is left after the first observations."""

from argparse import Namespace
from typing import Any

import pandas as pd

import fdesign_cvx as fd

from ...classes.base import FunctionClass
from ...errors import InputError
from ...labels import locate
from ...tables.output import plain
from .runs import observations_in


def observed(args: Namespace, functions: FunctionClass) -> dict[str, Any]:
    """Return the observations in ``--existing`` as plain data, which a saved plan keeps."""
    if not args.existing:
        raise InputError("--narrow needs the observations, in --existing.")
    places, values = observations_in(args, functions, args.existing)
    if isinstance(places, pd.DataFrame):
        return plain({"settings": places.to_dict("list"), "values": values})
    return plain({"positions": locate(functions.points, places), "values": values})


def narrowed(functions: FunctionClass, observations: Any, noise: Any, seed: int) -> tuple[FunctionClass, str]:
    """Return what some `observed` data leave of a class, and a line that says so."""
    if noise is None:
        raise InputError("--narrow needs the observations' --noise.")
    try:
        if "settings" in observations:
            places = pd.DataFrame(observations["settings"])
        else:
            places = [functions.points[position] for position in observations["positions"]]
        values = list(observations["values"])
    except (LookupError, TypeError, ValueError):
        raise InputError("The observations that the plan keeps are not for these points.") from None
    left = fd.narrow(functions, places, values, noise=noise, seed=seed)
    line = f"Narrowed to what {len(values):,} observations still allow"
    if isinstance(left, fd.FiniteClass) and isinstance(functions, fd.FiniteClass):
        line += f": {len(left.values):,} of {len(functions.values):,} functions"
    return left, line
