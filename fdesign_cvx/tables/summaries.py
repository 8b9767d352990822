"""Lines that only summarise the others, as a total does. A name may hint at one; the numbers decide."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from ..arrays import Floats, Indices, Mask
from ..labels import listing
from .grid import Grid
from .names import in_series, plain
from .suspects import ENDS, doubt_lines

#: The first word of a name, and what such a line may hold. The name alone proves nothing: "Max" may be anyone's.
STATISTICS: dict[str, Callable[[Floats], list[Floats]]] = {
    "(?:sub|grand )?totals?|sum|summe|gesamt|all": lambda lines: [lines.sum(0)],
    "mean|average|avg|overall|mittelwert": lambda lines: [lines.mean(0)],
    r"geo[a-z]*\W*mean": lambda lines: [np.exp(np.log(lines).mean(0))],
    "median": lambda lines: [np.median(lines, 0)],
    "sd|std|stdev|standard deviation": lambda lines: [lines.std(0), lines.std(0, ddof=1)],
    "se|sem|std error|standard error": lambda lines: [lines.std(0, ddof=1) / np.sqrt(len(lines))],
    "n|count": lambda lines: [np.isfinite(lines).sum(0)],
    "min|minimum": lambda lines: [lines.min(0)],
    "max|maximum": lambda lines: [lines.max(0)],
}
SUMMARY = re.compile(rf"\W*(?:{'|'.join(STATISTICS)})\b", re.IGNORECASE)
#: Names that are nothing but a summary's.
TOTAL = re.compile(r"(sub|grand )?totals?|sum|mean|average|avg|median|sd|std|stdev")
WITHIN = 5000  # lines from the end, among which names are looked at
MOST = 16  # summaries that are checked
TAIL = 4  # lines at the end, which are checked whatever their names
CELLS = 50  # of each of those
ALONE = 20  # times nearer to the mean than any other line, which is seldom chance


def not_summaries(grid: Grid, lines: pd.DataFrame, kind: str) -> Mask:
    """Mark the lines that are not summaries of the others, by name and by value; stop at one that is so in one way."""
    values = lines.to_numpy()
    names = lines.index.get_level_values(0)
    named, sure = np.zeros((2, len(values)), dtype=bool)
    named[-WITHIN:] = [isinstance(name, str) and bool(SUMMARY.match(name)) for name in names[-WITHIN:].tolist()]
    with np.errstate(all="ignore"):
        doubtful = _from_first_summary(values[:, :CELLS], names) | _is_mean_of_rest(values[:, :CELLS], names)
        others = ~named & ~doubtful
        for line in np.flatnonzero(~others)[-MOST:] if others.sum() > 1 else ():
            word = plain(names[line])
            meant = [find for first, find in STATISTICS.items() if not word or re.match(rf"({first})\b", word)]
            sure[line] = any(_agrees(values[line], each) for find in meant for each in find(values[others]))
            doubtful[line] |= bool(TOTAL.fullmatch(word))
    if (doubtful & ~sure).any():
        raise doubt_lines(grid, kind, lines, doubtful & ~sure, "may only summarise the others")
    if sure.any():
        summaries = listing(name or "the last" for name in lines.index[sure])
        grid.note(f"left out, as it only summarises the other {kind}s: {summaries}.")
    return ~sure


def ends_in_total(grid: Grid, rows: Indices) -> bool:
    """Say whether the last of some records is called a total or a mean, and is one wherever it has a number."""
    words = grid.texts(rows[-1], grid.wordy[rows[-1]])
    if len(words) != 1 or not TOTAL.fullmatch(plain(words[0])) or len(rows) < 3:
        return False
    sums = np.nansum(grid.numbers[rows[:-1]], axis=0)
    return any(_agrees(grid.numbers[rows[-1]], sums / count) for count in (1, len(rows) - 1))


def _from_first_summary(values: Floats, names: pd.Index) -> Mask:
    """Mark one of the last lines that is the sum or the mean of all before it, and those that follow it.

    A name such as "day 9" among "day 1" to "day 8" vouches for its line.
    """
    unlabelled = isinstance(names, pd.RangeIndex)
    free = np.ones(len(values), dtype=bool)
    free[-ENDS:] = unlabelled or ~in_series(names[-ENDS:].tolist())
    start = max(len(values) - TAIL, 3)
    head = values[:start].sum(axis=0)
    for position in range(start, len(values)):
        line = values[position]
        before = values[:position]
        if not free[position] or len(line) < 3 or np.ptp(line) == 0 or np.count_nonzero(before[:ENDS], 0).max() < 3:
            continue  # among few numbers, or mostly zeros, it would be no surprise
        total = head + before[start:].sum(axis=0)
        spread = before[:ENDS].std(axis=0).max()
        slack = np.clip(0 if unlabelled else _rounding(line), 0.001 * spread, 0.05 * spread)
        is_mean = position > 3 and np.abs(line - total / position).max() < slack
        if is_mean or (_agrees(line, total) and not _agrees(line, before.max(axis=0))):  # or one line dwarfs the rest
            return free & (np.arange(len(values)) >= position)
    return np.zeros(len(values), dtype=bool)


def _is_mean_of_rest(values: Floats, names: pd.Index) -> Mask:
    """Mark a line with a name of its own that is the mean of all the others, and not just midway along a ramp."""
    marked = np.zeros(len(values), dtype=bool)
    if TAIL <= len(values) <= ENDS and values.shape[1] > TAIL:
        distances = np.abs(values - values.mean(axis=0)).max(axis=1)  # the mean of the others is that of all
        nearest, second, third = np.argsort(distances)[:3]
        is_near = distances[nearest] <= _rounding(values[:, 0]) + _rounding(values[nearest]) + 1e-6 * distances[second]
        is_alone = ALONE * distances[nearest] < distances[second]
        is_midway = np.abs(values[second] + values[third] - 2 * values[nearest]).max() < distances[second] / ALONE
        marked[nearest] = is_near and is_alone and not (is_midway or in_series(names.tolist())[nearest])
    return marked


def _agrees(line: Floats, statistic: Floats) -> bool:
    """Compare where both have numbers, allowing for rounding: by 0.5% at least, and 5% at most."""
    given = np.isfinite(line) & np.isfinite(statistic)
    size = np.abs(statistic[given]).max(initial=0)
    slack = np.clip(_rounding(line[given]), 0.005 * size, 0.05 * size)
    return bool(given.any() and np.abs(line - statistic)[given].max() <= slack)


def _rounding(line: Floats) -> float:
    """Return half a unit in the last decimal place that the numbers use."""
    return next((0.51 / 10**places for places in range(7) if np.array_equal(line, line.round(places))), 0.0)
