"""Compiling kernels with numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a serial loop that releases the GIL, so that threads of our own can share the work.

    numba's ``parallel=True`` is avoided: its thread pools survive neither a fork nor two callers. Sums may be
    reordered, so that they vectorise; NaN and infinity keep their meaning. The cache on disk notices changes to a
    kernel's own file only, so a kernel calls no kernel of another file.
    """
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "forceinline": True}
    options["fastmath"] = {"reassoc", "contract"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # there is nowhere to write the cache
        return cast(Function, numba.njit(**options)(function))
