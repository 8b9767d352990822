"""Lines that only summarise the others, as a total does. A name may hint at one; the numbers decide."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from ..arrays import Floats, Indices, Mask
from ..labels import listing
from .grid import SAMPLE, Grid
from .names import in_series, plain
from .suspects import doubt_lines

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
SPREAD = re.compile(r"sd|std|stdev|se|sem|n|count")
WITHIN = 5000  # lines from the end, among which names are looked at
MOST = 16  # summaries that are checked
TAIL = 6  # lines at the end, which may summarise those before them whatever their names
ALONE = 4  # times nearer to a sum or a mean than any other line, which is seldom chance


def not_summaries(grid: Grid, lines: pd.DataFrame, kind: str) -> Mask:
    """Mark the lines that are not summaries of the others, by name and by value; stop at one that is so in one way."""
    values = lines.to_numpy()
    names = lines.index.get_level_values(0)
    named, sure, doubtful = np.zeros((3, len(values)), dtype=bool)
    named[-WITHIN:] = [isinstance(name, str) and bool(SUMMARY.match(name)) for name in names[-WITHIN:].tolist()]
    is_free = isinstance(names, pd.RangeIndex) | ~in_series(names[-SAMPLE:].tolist())  # "day 9" vouches for its line
    if is_free.any() and min(values.shape) > 2:
        doubtful[-SAMPLE:] = is_free & _is_sum_or_mean(values[:, :SAMPLE], is_free)
    if named.all():  # as with a mean, an SD and an N for each group
        doubtful = np.array([bool(SPREAD.fullmatch(plain(name))) for name in names])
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


def _is_sum_or_mean(values: Floats, is_free: Mask) -> Mask:
    """Among the last lines, mark the mean of all others; or a tail that has the sum or mean of all before it."""
    lines = values[-SAMPLE:]
    total = values.sum(axis=0)
    marked = _is_alone_at(lines, total / len(values))
    for after in range(1, min(TAIL, len(values) - 3) + 1):
        before = total - lines[-after:].sum(axis=0)
        statistics = before, before / (len(values) - after)
        if any((is_free & _is_alone_at(lines, statistic))[-after:].any() for statistic in statistics):
            marked[-after:] = True
    return marked


def _is_alone_at(lines: Floats, statistic: Floats) -> Mask:
    """Mark the one line that is a statistic but for rounding, unless it is just midway between two that are next."""
    given = np.isfinite(statistic)
    offsets = lines[:, given] - statistic[given]
    distances = np.abs(offsets).sum(axis=1) / given.sum()
    nearest, second, third = np.argsort(distances)[:3]
    is_near = distances[nearest] <= _rounding(lines[nearest, given]) + 1e-6 * distances[second]
    is_midway = ALONE * np.abs(offsets[second] + offsets[third]).sum() / given.sum() < distances[second]
    is_midway &= nearest < len(lines) - 1
    is_alone = ALONE * distances[nearest] < distances[second] and np.count_nonzero(statistic[given]) > 2
    return (np.arange(len(lines)) == nearest) & (is_near and is_alone and not is_midway)


def _agrees(line: Floats, statistic: Floats) -> bool:
    """Compare where both have numbers, allowing for rounding: by 0.5% at least, and 5% at most."""
    given = np.isfinite(line) & np.isfinite(statistic)
    size = np.abs(statistic[given]).max(initial=0)
    slack = np.clip(_rounding(line[given]), 0.005 * size, 0.05 * size)
    return bool(given.any() and np.abs(line - statistic)[given].max() <= slack)


def _rounding(line: Floats) -> float:
    """Return half a unit in the last decimal place that the numbers use."""
    return next((0.51 / 10**places for places in range(7) if np.array_equal(line, line.round(places))), 0.0)
