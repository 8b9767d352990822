"""SciPy's BLAS and LAPACK routines, loaded when one is first called.

Loading `scipy.linalg` takes a hundred times as long as solving a small table, which has no use for it.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from .threads import hold_new_libraries


@cache
def _load(library: str, name: str) -> Any:
    routine = getattr(import_module(f"scipy.linalg.{library}"), name)
    hold_new_libraries()
    return routine


def _deferred(library: str, name: str) -> Callable[..., Any]:
    return lambda *arguments, **options: _load(library, name)(*arguments, **options)


get_blas_funcs = _deferred("blas", "get_blas_funcs")
dgemm = _deferred("blas", "dgemm")
dger = _deferred("blas", "dger")
dtrmm = _deferred("blas", "dtrmm")
dtrsm = _deferred("blas", "dtrsm")

get_lapack_funcs = _deferred("lapack", "get_lapack_funcs")
dgetrf = _deferred("lapack", "dgetrf")
dgetrs = _deferred("lapack", "dgetrs")
dpotrf = _deferred("lapack", "dpotrf")
dpotrs = _deferred("lapack", "dpotrs")
dpstrf = _deferred("lapack", "dpstrf")
dsyev = _deferred("lapack", "dsyev")
dtrtri = _deferred("lapack", "dtrtri")
dtrtrs = _deferred("lapack", "dtrtrs")
