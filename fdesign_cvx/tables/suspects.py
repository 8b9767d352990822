"""What to make of a line that is unlike the others: names, if that is sure; else a reason to stop."""

import numpy as np
import pandas as pd

from ..arrays import Floats, Mask
from ..labels import listing, show
from .advice import Doubt, Remedy
from .cells import fold
from .grid import Grid
from .names import AXIS, CORNER
from .signs import FEW, STRONG, WEAK, is_even, is_ordered, weigh

#: The weight of signs that puts a line in doubt. Functions differ among themselves more than points do.
DOUBT = {"point": STRONG, "function": 2 * STRONG}
DOUBT_OF_FIRST = 2 * WEAK  # the first line is where names and axes stand
SURE = DOUBT_OF_FIRST + STRONG  # from which a first line that is in order is taken for an axis
ENDS = 200  # among very many functions, this many at each end are examined


def is_axis(lines: Floats, names: list[str] | None) -> bool | None:
    """Say whether the first line was set by a person, as doses and ids are. None means that it is unclear."""
    lines = lines[:, np.isfinite(lines[0])]
    others = np.flatnonzero(np.isfinite(lines).all(axis=1) & (lines != lines[0]).any(axis=1))
    if not len(others) or len(set(lines[0])) < np.clip(lines.shape[1], 2, 3):
        return False
    compared = [0, *others]
    signs = weigh(lines[compared], names and [names[k] for k in compared], "names")
    weight = sum(weights[0] for weights in signs.values())
    is_chance = lines.shape[1] < FEW and not is_even(lines[0])  # so few numbers are often in order
    if weight >= SURE + is_chance * DOUBT_OF_FIRST and is_ordered(lines[0]):
        return True
    return None if weight >= DOUBT_OF_FIRST else False


def names_the_rest(grid: Grid, lines: Floats, names: list[str] | None, shown: str, *remedies: Remedy) -> bool:
    """Say whether the first row or column holds names, by its own name or by its numbers; stop if it is unclear."""
    if names and CORNER.fullmatch(fold(names[0])):
        return True
    if (verdict := is_axis(lines, names)) is None:
        raise Doubt(grid.refusal(f"{shown} may hold names, or data."), *remedies)
    if verdict:
        grid.note(f"{shown} is taken for names.")
    return verdict


def refuse_strangers(grid: Grid, lines: pd.DataFrame, kind: str, role: str) -> None:
    """Stop at the rows of ``lines`` that do not belong. In the file each is a ``kind``, and it would be a ``role``."""
    if len(lines) < 2:
        return
    if role == "function" and len(lines) > 2 * ENDS:
        lines = lines.iloc[np.r_[:ENDS, -ENDS:0]]
    names = ["".join(map(show, name)) if isinstance(name, tuple) else show(name) for name in lines.index.tolist()]
    signs = weigh(lines.to_numpy(), names, role)
    weights = np.sum(list(signs.values()), axis=0)
    strange = weights >= DOUBT[role]
    strange[0] |= weights[0] >= DOUBT_OF_FIRST
    if not strange.any():
        return
    reasons = "; ".join(reason for reason, weight in signs.items() if weight[strange].any())
    first = names[strange.argmax()]
    is_scan = AXIS.fullmatch(fold(first)) and is_ordered(lines.to_numpy()[strange.argmax()])
    remedies: list[Remedy] = []
    if (kind, role) == ("column", "function") and strange.sum() == 1:
        remedies.append(("Does it name the rows?", {"labels": first}))
    if (kind, role) == ("column", "point") and is_scan:
        remedies.append((f"Is there a row for each {first}?", {"labels": first, "transpose": True}))
    what = f"{role}s" if strange.sum() > 1 else f"a {role}"
    raise doubt_lines(grid, kind, lines, strange, f"may not be {what} ({reasons})", *remedies)


def doubt_lines(grid: Grid, kind: str, lines: pd.DataFrame, marked: Mask, problem: str, *remedies: Remedy) -> Doubt:
    """Return the refusal of some lines, which offers to leave them out or to use them."""
    names = lines.index[marked]
    waiver = {f"{kind}s": "*"}
    if kind == "column" and lines.columns.name and lines.columns.dtype.kind in "if":  # or "*" would take it for data
        waiver["labels"] = lines.columns.name
    patterns = list(dict.fromkeys(map(show, names)))
    shown = listing((pattern or "with no name" for pattern in patterns), 12)
    return Doubt(
        grid.refusal(f"the {kind}{'s' * (len(names) > 1)} {shown} {problem}."),
        ("Leave that out?", {"exclude": patterns[0] if len(patterns) == 1 else patterns[:12]}),
        *remedies,
        (f"Use all {kind}s?", waiver),
    )
