"""The test for a line that does not belong in a table. A line is a row or a column, and a function or a point."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Mask
from ..labels import listing, show
from .advice import Doubt, Remedy
from .axis import SURE, axis_signs, is_counting, is_even
from .cells import fold
from .grid import Grid
from .names import CORNER, in_series, stem

#: Lines that go by a word among others that go by a number.
CONTROL = re.compile(r"control|ctrl|baseline|placebo|vehicle|untreated|pre|post|start|end|initial|final")
# The weight of evidence that stops the reader. Functions differ among themselves more than points do.
DOUBT = {"point": 2, "function": 3}
GAP = {"point": 4, "function": 10}  # how many times further than all others a line reaches, on another scale
ENDS = 200  # among very many lines, this many at each end are examined, by this many cells
FEW = 4  # among so few cells or lines, a pattern may be chance


def refuse_strangers(grid: Grid, lines: pd.DataFrame, kind: str, role: str) -> None:
    """Stop at the rows of ``lines`` that do not belong. In the file each is a ``kind``, and it would be a ``role``."""
    if role == "function" and len(lines) > 2 * ENDS:
        lines = lines.iloc[np.r_[:ENDS, -ENDS:0]]
    names = ["".join(map(show, name)) if isinstance(name, tuple) else show(name) for name in lines.index]
    with np.errstate(all="ignore"):
        signs = _signs(lines.to_numpy(), names, role)
    if (strange := np.sum(list(signs.values()), axis=0) >= DOUBT[role]).any():
        reasons = "; ".join(reason for reason, weights in signs.items() if weights[strange].any())
        are_labels = kind == "column" and strange.sum() == 1 and role == "function"
        remedies = [("Does it name the rows?", {"labels": show(lines.index[strange][0])})] if are_labels else []
        what = f"{role}s" if strange.sum() > 1 else f"a {role}"
        raise doubt_lines(grid, kind, lines, strange, f"may not be {what} ({reasons})", *remedies)


def _signs(values: Floats, names: list[str], role: str) -> dict[str, Any]:
    """Return each sign that a line does not belong, with its weight for each line."""
    in_family = in_series(names)
    free = ~in_family & (len(names) > 1)  # a name such as "day 3" vouches for its line
    folded = [fold(name) if is_free else "0" for name, is_free in zip(names, free)]
    unnamed = np.array([not name for name in folded])
    ((_, series),) = Counter(map(stem, names)).most_common(1)
    outnumbered = in_family.any() and series >= max(FEW, 2 * (len(names) - series))
    is_word = np.array([not (CONTROL.match(name) or "0" in stem(name)) for name in folded])

    cells = values[:, :ENDS]
    is_long = cells.shape[1] > FEW
    varies = np.ptp(cells, axis=1) > 0
    whole = (cells == np.rint(cells)).all(axis=1) & varies & is_long
    is_fine = (cells != cells.round(2)).any()  # among coarse fractions, a line may be whole by chance
    whole = _rare(whole) | (whole & free & is_fine)
    are_years = (cells.min(axis=1) >= 1900) & (cells.max(axis=1) <= 2100)
    counts = np.array([is_free and is_long and _is_tally(line) for is_free, line in zip(free, cells)])
    even = _rare(is_even(cells)) if is_long else False
    constant = _rare(~varies) & (cells[:, 0] != 0) & is_long
    far, apart = _on_another_scale(values, in_family, whole | counts, GAP[role])
    axis = np.zeros(len(names), dtype=int)
    if free[0] or role == "function":
        axis[0] = _axis_weight(cells[0], cells[1:])
    return {
        "no name": 3 * (unnamed & (2 * unnamed.sum() < len(names))),
        "the name of an axis or an id": 3 * np.array([bool(name and CORNER.fullmatch(name)) for name in folded]),
        "a word among numbered names": 2 * (is_word & outnumbered),
        "whole numbers among fractions": 2 * (whole & (free | are_years)),
        "a count": 2 * counts,
        "the numbers of an axis": axis,
        "another scale": free * (2 * far + (far & apart)),
        "equal steps, or none": 1 * (free & (even | constant)),
        "ahead of the rest": 1 * (np.logical_and.accumulate(_rare(whole & (cells.max(axis=1) > 1)) | far) & free),
    }


def _is_tally(line: Floats) -> bool:
    """Say whether a line counts up by ones. A long one may pause, as months do, or start again, as days do."""
    steps = np.diff(line)
    restarts = (steps <= -FEW) & (line[1:] == line.min())
    advances = ((steps == 0) | (steps == 1) | restarts).all() and np.ptp(line) > 1
    return is_counting(line) or bool(advances and len(line) > 3 * FEW)


def _axis_weight(first: Floats, others: Floats) -> int:
    """Weigh a first line that looks like an axis. A straight line among curves does too, but it lies among them."""
    signs = axis_signs(first, others)
    lies_among = signs and np.percentile(others, 5) <= first.max() and first.min() <= np.percentile(others, 95)
    return 3 if signs >= SURE and not lies_among else min(signs, 1) * (not lies_among)


def _rare(marked: Mask) -> Mask:
    return marked & (FEW * marked.sum() <= len(marked))


def _on_another_scale(values: Floats, in_family: Mask, ignored: Mask, gap: float) -> tuple[Mask, Mask]:
    """Mark the few lines that reach much further than the usual ones; and those that lie wholly outside these."""
    high = values.max(axis=1)
    low = values.min(axis=1)
    centre = np.median(high / 2 + low / 2)
    reach = np.maximum(high - centre, centre - low)
    if 2 * in_family.sum() >= len(in_family):
        limit = gap * reach[in_family].max()
    else:  # the last wide gap in the top third, if the lines below it are alike
        ranked = np.sort(reach[~ignored])[::-1]
        cuts = range(min(len(ranked) // 3, len(ranked) - 3), 0, -1)
        gaps = (k for k in cuts if ranked[k - 1] > gap * ranked[k] and 0 < ranked[k] <= gap * np.median(ranked[k:]))
        limit = next((ranked[k] for k in gaps), np.inf)
    far = reach > limit
    return far, (low > high[~far].max()) | (high < low[~far].min())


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
