"""The test for a line that does not belong in a table. A line is a row or a column, and a function or a point."""

import re
from collections import Counter
from collections.abc import Callable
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

STATISTICS: dict[str, list[Callable[[Floats], Any]]] = {
    "(?:sub|grand )?totals?|sum|summe|gesamt|all": [lambda lines: lines.sum(0)],
    "mean|average|avg|overall|mittelwert": [lambda lines: lines.mean(0)],
    "median": [lambda lines: np.median(lines, 0)],
    "sd|std|stdev|standard deviation": [lambda lines: lines.std(0), lambda lines: lines.std(0, ddof=1)],
    "se|sem|std error|standard error": [lambda lines: lines.std(0, ddof=1) / np.sqrt(len(lines))],
    "n|count": [lambda lines: np.isfinite(lines).sum(0)],
    "min|minimum": [lambda lines: lines.min(0)],
    "max|maximum": [lambda lines: lines.max(0)],
}
SUMMARY = rf"(?:{'|'.join(STATISTICS)})\b"
#: Names that are nothing but a summary's; "Max" and "all-MiniLM" may be anyone's.
TOTAL = re.compile(r"(sub|grand )?totals?|sum|mean|average|avg|median|sd|std|stdev")
#: Lines that go by a word among others that go by a number.
CONTROL = re.compile(r"control|ctrl|baseline|placebo|vehicle|untreated|pre|post|start|end|initial|final")
# The weight of evidence that stops the reader. Functions differ among themselves more than points do.
DOUBT = {"point": 2, "function": 3}
GAP = {"point": 4, "function": 10}  # how many times further than all others a line reaches, on another scale
ENDS = 200  # among very many lines, this many at each end are examined, by this many cells
SUMMARIES_WITHIN = 5000  # lines from the end
FEW = 4  # among so few cells or lines, a pattern may be chance


def not_summaries(grid: Grid, lines: pd.DataFrame, kind: str) -> Mask:
    """Mark the lines that are not summaries of the others, by name and by value; stop at one that is so in one way."""
    values = lines.to_numpy()
    names = lines.index.get_level_values(0)
    named, sure, doubtful = np.zeros((3, len(values)), dtype=bool)
    named[-SUMMARIES_WITHIN:] = names[-SUMMARIES_WITHIN:].astype(str).str.match(SUMMARY, case=False)
    with np.errstate(all="ignore"):
        for line in np.flatnonzero(named)[-len(STATISTICS) * 2 :] if (~named).sum() > 1 else ():
            word = fold(names[line]).rstrip(":.")
            meant = [each for pattern, some in STATISTICS.items() if re.match(rf"({pattern})\b", word) for each in some]
            sure[line] = any(agrees(values[line], statistic(values[~named])) for statistic in meant)
            doubtful[line] = not sure[line] and bool(TOTAL.fullmatch(word))
        if not (sure | doubtful).any() and (last := _unnamed_summary(values[:, :50], names)) is not None:
            (sure if names[last] == "" else doubtful)[last] = True
    if doubtful.any():
        raise _doubt(grid, kind, lines, doubtful, "may only summarise the others")
    if sure.any():
        summaries = listing(name or "the last" for name in lines.index[sure])
        grid.note(f"left out, as it only summarises the other {kind}s: {summaries}.")
    return ~sure


def _unnamed_summary(values: Floats, names: pd.Index) -> int | None:
    """Return which of the last lines, whatever it is called, is the sum or the mean of all before it."""
    unlabelled = isinstance(names, pd.RangeIndex)
    for position in range(max(len(values) - 3, 3), len(values)):
        line = values[position]
        before = values[:position]
        if len(line) < 3 or np.ptp(line) == 0 or np.count_nonzero(before[:ENDS], axis=0).max() < 3:
            continue  # among few numbers, or mostly zeros, it would be no surprise
        total = before.sum(axis=0)
        spread = before[:ENDS].std(axis=0).max()
        slack = np.clip(0 if unlabelled else _rounding(line), 0.001 * spread, 0.05 * spread)
        is_mean = position > 3 and np.abs(line - total / position).max() < slack
        if (is_mean or agrees(line, total)) and (unlabelled or not in_series(names)[position]):
            return position
    return None


def agrees(line: Floats, statistic: Floats) -> bool:
    """Compare where both have numbers, allowing for rounding: by 0.5% at least, and 5% at most."""
    given = np.isfinite(line) & np.isfinite(statistic)
    size = np.abs(statistic[given]).max(initial=0)
    slack = np.clip(_rounding(line[given]), 0.005 * size, 0.05 * size)
    return bool(given.any() and np.abs(line - statistic)[given].max() <= slack)


def _rounding(line: Floats) -> float:
    """Return half a unit in the last decimal place that the numbers use."""
    return next((0.51 / 10**places for places in range(7) if np.array_equal(line, line.round(places))), 0.0)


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
        raise _doubt(grid, kind, lines, strange, f"may not be {role}s ({reasons})", *remedies)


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
    counts = np.array([is_free and is_long and is_counting(line) for is_free, line in zip(free, cells)])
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


def _doubt(grid: Grid, kind: str, lines: pd.DataFrame, marked: Mask, problem: str, *remedies: Remedy) -> Doubt:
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
