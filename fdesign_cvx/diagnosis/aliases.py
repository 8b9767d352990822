"""The second-order terms that a formula leaves out, and by which a plan may be misled."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Indices
from ..classes.linear.formula_class import FormulaClass
from ..domain import Domain


def omitted_terms(functions: FormulaClass, positions: Indices) -> pd.DataFrame:
    """Return, at some points and in coded units, each product and square of the factors that the formula lacks."""
    if not functions.factors:
        return pd.DataFrame(index=range(len(positions)))
    places = _places(functions)
    columns = Domain.of(places).coordinates.values()
    can_bend = any(column.dtype.kind in "iuf" and len(np.unique(column)) > 2 for column in columns)
    full = FormulaClass("quadratic" if can_bend else "interactions", places).coded().model
    own, available = (Counter(model.column_factors) for model in (functions.model, full))
    # A formula may spell a term in many ways, so terms are told apart by their factors: a square is a second column.
    omitted = [
        column
        for column, (name, factors) in enumerate(zip(full.names, full.column_factors))
        if own[factors] < available[factors] and factors and name not in functions.model.names
    ]
    table = full({name: column[positions] for name, column in functions.coordinates.items()})
    return pd.DataFrame(table[:, omitted], columns=[full.names[column] for column in omitted])


def _places(functions: FormulaClass) -> Any:
    """Return the region; or a short table with every level of every factor, which is all that a coding needs."""
    if functions.domain.region is not None:
        return functions.domain.region
    levels = {name: pd.unique(functions.coordinates[name]) for name in functions.factors}
    length = max(map(len, levels.values()))
    return pd.DataFrame({name: np.resize(column, length) for name, column in levels.items()})
