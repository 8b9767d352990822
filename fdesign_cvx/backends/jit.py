"""Compiling kernels with numba."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from numbers import Number
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

from .. import __version__

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a serial loop that releases the GIL, so that threads of our own can share the work.

    numba's ``parallel=True`` is avoided: its thread pools survive neither a fork nor two callers. Sums may be
    reordered, so that they vectorise; NaN and infinity keep their meaning. The cache on disk notices changes to a
    kernel's own file and to the constants that it imports, so a kernel calls no kernel of another file.
    """
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "forceinline": True}
    compiled: Any = numba.njit(fastmath={"reassoc", "contract"}, **options)(function)
    with suppress(RuntimeError):  # there is nowhere to write the cache
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


class _Cache(FunctionCache):
    """numba freezes global constants into the code, but its own cache does not look at those of other files."""

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        names = self._py_func.__globals__
        constants = sorted((name, repr(value)) for name, value in names.items() if isinstance(value, Number | tuple))
        digest = hashlib.sha256(repr((__version__, constants)).encode()).hexdigest()
        return (*super()._index_key(signature, codegen), digest)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk only means compiling again next time
            super().save_overload(signature, compiled)
