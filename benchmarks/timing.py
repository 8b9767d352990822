"""What every benchmark shares: the clock, and one form of report."""

import sys
import time


def timed(call, repeats=1):
    """Return the shortest time of some calls, and the last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def report(job, ours, baseline=None, theirs=None, note=""):
    """Print a row of a Markdown table: the job, our time, the baseline, its time, the ratio."""
    against = f"{baseline} | {duration(theirs)} | {theirs / ours:.1f}x" if baseline else " | | "
    print(f"| {job} | {duration(ours)} | {against} | {note} |", flush=True)


def duration(seconds):
    return f"{seconds * 1e3:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def main(*suites):
    """Run the suites that the command line names, or all of them."""
    by_name = {suite.__name__: suite for suite in suites}
    if unknown := set(sys.argv[1:]) - set(by_name):
        sys.exit(f"Unknown suite {', '.join(unknown)}; choose from {', '.join(by_name)}.")
    print("| Job | fdesign_cvx | Baseline | Its time | Speed-up | Note |\n|---|--:|---|--:|--:|---|")
    for name in sys.argv[1:] or by_name:
        by_name[name]()
