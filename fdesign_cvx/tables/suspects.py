"""What to make of a line that is unlike the others: names, if that is sure; else a reason to stop."""

import numpy as np
import pandas as pd

from ..arrays import Floats, Mask
from ..labels import listing, show
from .advice import Doubt, Remedy
from .cells import is_number
from .grid import SAMPLE, Grid
from .names import is_axis, is_corner
from .signs import WEIGHTS, is_ordered, signs_of

#: The weight of signs that puts a line in doubt. Functions differ among themselves more than points do.
DOUBT = {"point": 5, "function": 8, "names": 6}
SURE = 11  # from which a first line that is in order is taken for names


def weight_as_names(lines: Floats, names: list[str] | None) -> int:
    """Weigh the signs that the first line holds the names of the others, or their settings."""
    lines = lines[:, np.isfinite(lines[0])]
    if not np.isfinite(lines[1:]).all(axis=1).any():  # then leave out the cells with gaps, and not the lines
        lines = lines[:, np.isfinite(lines).all(axis=0)]
    others = np.flatnonzero(np.isfinite(lines).all(axis=1) & (lines != lines[0]).any(axis=1))
    if not len(others) or len(set(lines[0])) < 2:
        return 0
    compared = [0, *others]
    signs = signs_of(lines[compared], names and [names[k] for k in compared])
    return sum(WEIGHTS[sign].as_names for sign, marked in signs.items() if marked[0])


def names_the_rest(grid: Grid, lines: Floats, names: list[str] | None, shown: str, *remedies: Remedy) -> bool:
    """Say whether the first row or column holds names, by its own name or by its numbers; stop if it is unclear."""
    if names and (is_corner(names[0]) or not (names[0] or is_number(names[-1]))):  # among numbers, no name is a gap
        return True
    if (weight := weight_as_names(lines, names)) < DOUBT["names"]:
        return False
    if weight < SURE or not is_ordered(lines[0, np.isfinite(lines[0])]):
        raise Doubt(grid.refusal(f"{shown} may hold names, or data."), *remedies)
    grid.note(f"{shown} is taken for names.")
    return True


def refuse_strangers(grid: Grid, lines: pd.DataFrame, kind: str, role: str) -> None:
    """Stop at the rows of ``lines`` that do not belong. In the file each is a ``kind``, and it would be a ``role``."""
    if len(lines) < 2:
        return
    if role == "function" and len(lines) > 2 * SAMPLE:
        lines = lines.iloc[np.r_[:SAMPLE, -SAMPLE:0]]
    names = ["".join(map(show, name)) if isinstance(name, tuple) else show(name) for name in lines.index.tolist()]
    signs = signs_of(lines.to_numpy(), None if isinstance(lines.index, pd.RangeIndex) else names)
    weights = np.sum([WEIGHTS[sign].as_stranger * marked for sign, marked in signs.items()], axis=0)
    if not (strange := weights >= DOUBT[role]).any():
        return
    reasons = "; ".join(
        sign for sign, marked in signs.items() if WEIGHTS[sign].as_stranger > 0 and marked[strange].any()
    )
    first = names[strange.argmax()]
    remedies: list[Remedy] = []
    if (kind, role) == ("column", "function") and strange.sum() == 1:
        remedies.append(("Does it name the rows?", {"labels": first}))
    if (kind, role) == ("column", "point") and is_axis(first) and is_ordered(lines[strange].to_numpy()[0]):
        remedies.append((f"Is there a row for each {first}?", {"labels": first, "transpose": True}))
    what = f"{role}s" if strange.sum() > 1 else f"a {role}"
    raise doubt_lines(grid, kind, lines, strange, f"may not be {what} ({reasons})", *remedies)


def doubt_lines(grid: Grid, kind: str, lines: pd.DataFrame, marked: Mask, problem: str, *remedies: Remedy) -> Doubt:
    """Return the refusal of some lines, which offers to leave them out or to use them."""
    names = lines.index[marked]
    patterns = list(dict.fromkeys(map(show, names)))
    shown = listing((pattern or "with no name" for pattern in patterns), 12)
    leave_out = ("Leave that out?", {"exclude": patterns[0] if len(patterns) == 1 else patterns[:12]})
    offers = sorted([leave_out, *remedies], key=lambda remedy: "transpose" not in remedy[1])  # an axis is the likelier
    refusal = grid.refusal(f"the {kind}{'s' * (len(names) > 1)} {shown} {problem}.")
    return Doubt(refusal, *offers, (f"Use all {kind}s?", {f"{kind}s": "*"}))
