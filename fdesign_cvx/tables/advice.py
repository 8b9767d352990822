"""Advice that works: an option is offered only after the file has been read with it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, argument
from .grid import Grid
from .options import Options, as_tuple

Reader = Callable[[Grid, Options], pd.DataFrame]
#: When it is the right thing to do, and the arguments to add.
Remedy = tuple[str, dict[str, Any]]
MOST_STEPS = 4  # remedies in a row, where each leads to another doubt
MOST_OFFERS = 4


class Doubt(InputError):
    """A refusal, with the remedies that may settle it; `read_or_advise` tries them."""

    def __init__(self, problem: InputError | str, *remedies: Remedy) -> None:
        super().__init__(getattr(problem, "template", str(problem)))
        self.remedies = remedies


@np.errstate(all="ignore")  # the checks meet gaps, zeros and huge numbers, and a NaN passes for no sign
def read_or_advise(read: Reader, grid: Grid, options: Options) -> pd.DataFrame:
    """Read a table, or refuse with the options that would give one, and its size."""
    try:
        return read(grid, options)
    except Doubt as doubt:
        offers = _offers(partial(read, replace(grid, is_quiet=True)), options, doubt)
        raise InputError("\n  ".join([doubt.template, *islice(offers, MOST_OFFERS)])) from None


def _offers(read: Callable[[Options], pd.DataFrame], options: Options, doubt: Doubt) -> Iterator[str]:
    for question, arguments in doubt.remedies:
        try:
            arguments, table = _tried(read, options, arguments, MOST_STEPS)
        except InputError as error:
            if "long" in arguments and not options.long:  # the layout is understood, and the user must mend the rest
                yield f"{question} Then {error.template.partition(': ')[2]}"
            continue
        # An empty name goes in a list, or it would be spelt as no value at all.
        given = " ".join(argument(name, [""] if value == "" else value) for name, value in arguments.items())
        yield f"{question} Give {given} for a table of {len(table):,} x {table.shape[1]:,}."


def _tried(
    read: Callable[[Options], pd.DataFrame], options: Options, arguments: dict[str, Any], steps: int
) -> tuple[dict[str, Any], pd.DataFrame]:
    """Return some arguments, with any more that they turn out to need, and the table that they give."""
    options = options.extended(arguments)
    try:
        return arguments, read(options)
    except Doubt as doubt:
        for _, more in doubt.remedies[:2] if steps > 1 else ():
            # Waiving the checks, and dropping whatever still objects, would make a table of anything.
            is_waived = "*" in [*arguments.values(), *more.values()]
            if not is_waived and not ("header" in arguments and "header" in more):
                with suppress(InputError):
                    more, table = _tried(read, options, more, steps - 1)
                    if "exclude" in arguments and "exclude" in more:
                        more["exclude"] = [*as_tuple(arguments["exclude"]), *as_tuple(more["exclude"])]
                    return arguments | more, table
        raise
