"""Compiling kernels with numba."""

import gc
import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from numbers import Number
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache, NullCache
from numba.extending import is_jitted

from .. import __version__

Function = TypeVar("Function", bound=Callable[..., Any])
#: Kernels choose their integers' types, for speed and so that a callee is compiled only once.
Integer = int | np.integer[Any]


def kernel(function: Function) -> Function:
    """Compile a serial loop that releases the GIL, so that threads of our own can share the work.

    numba's ``parallel=True`` is avoided: its thread pools survive neither a fork nor two callers. Sums may be
    reordered, so that they vectorise; NaN and infinity keep their meaning. The cache on disk notices changes to a
    kernel's own file, and to the constants and kernels that it imports.
    """
    return _compiled(function)


def lean_kernel(function: Function) -> Function:
    """Compile a `kernel` that makes no arrays. With no references to count, it compiles and runs faster."""
    return _compiled(function, _nrt=False)


def subroutine(function: Function) -> Function:
    """Mark a short part of a `lean_kernel`. It has no entry from Python, which is slower to compile than a loop."""
    return _part(function)


def long_subroutine(function: Function) -> Function:
    """Mark a `subroutine` that is called from several places, and takes too long to compile into each."""
    return _part(function, forceinline=False)


def stage(function: Function) -> Function:
    """Mark a `subroutine` that is called from one place, and calls others.

    It is pasted into its caller before anything is compiled, since numba compiles callees anew at every level.
    """
    return _part(function, inline="always")


def _part(function: Function, **options: Any) -> Function:
    compiled: Any = _compiled(function, _nrt=False, no_cpython_wrapper=True, **options)
    compiled._cache = NullCache()  # its callers' caches hold it
    return cast(Function, compiled)


def _compiled(function: Function, **options: Any) -> Function:
    defaults: dict[str, Any] = {"nogil": True, "error_model": "numpy", "forceinline": True, "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(fastmath={"reassoc", "contract"}, **(defaults | options))(function)
    compiled.compile = _collector_paused()(compiled.compile)
    with suppress(RuntimeError):  # there is nowhere to write the cache
        compiled._cache = (_Cache if options.get("_nrt", True) else _LeanCache)(function)
    return cast(Function, compiled)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """The compiler makes so many objects that looking for garbage among them would take a tenth of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class _Cache(FunctionCache):
    """numba freezes global constants and callees into the code, but its own cache does not look at other files."""

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        names = self._py_func.__globals__
        constants = sorted((name, repr(value)) for name, value in names.items() if isinstance(value, Number | tuple))
        digest = hashlib.sha256(repr((__version__, constants)).encode())
        for source in sorted({inspect.getfile(value.py_func) for value in names.values() if is_jitted(value)}):
            digest.update(Path(source).read_bytes())
        return (*super()._index_key(signature, codegen), digest.hexdigest())

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk only means compiling again next time
            super().save_overload(signature, compiled)


class _LeanCache(_Cache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba would first load all of its compiler, for the sake of a runtime that a lean kernel never calls."""
        with suppress(OSError):
            return self._load_overload(signature, context)
