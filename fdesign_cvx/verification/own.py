"""Checking a design on a user's own class, by what it offers."""

from dataclasses import replace

import numpy as np

from ..classes.base import FunctionClass
from ..classes.finite import FiniteClass
from ..classes.protocols import Listed, Witnessed
from ..errors import InputError
from .case import Case, Recomputed, recompute
from .finite import Table, from_rows


@recompute.register
def _own(functions: FunctionClass, case: Case) -> Recomputed:
    """The class is trusted for the rows of the certificate; and, unless it lists its members, to miss none."""
    found = functions.oracle(case.nu0).hardest(case.effective_weights)
    if isinstance(functions, Witnessed):
        hardest = functions.differences(found.witnesses)
        proof = functions.differences(case.certificate.witnesses) if case.certificate else None
    else:
        rows = found.witnesses
        are_rows = functions.predicts_points and rows.shape[1:] == (len(functions.points),)
        if not (are_rows and np.allclose(np.abs(rows) / found.peaks[:, None], np.sqrt(found.squares()))):
            raise InputError(
                f"{type(functions).__name__} has targets or witnesses of its own, so verify needs its method "
                "differences(witnesses); evaluate scores its designs without."
            )
        hardest = rows, rows
        proof = (case.witnesses, case.witnesses) if case.witnesses.shape[1:] == (len(functions.points),) else None
    if isinstance(functions, Listed):
        value = recompute(FiniteClass.of(functions), replace(case, certificate=None)).upper
    else:
        value = Table(*hardest, False, case).value() if len(found) else 0.0
    return from_rows(case, proof, value)
