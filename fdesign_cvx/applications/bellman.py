"""A direct test of candidate Q-functions against the transitions, which needs no Bellman completeness."""

from collections import Counter, defaultdict
from math import log

import numpy as np

from ..arrays import Floats, Mask
from ..errors import InputError
from .episodes import Transition
from .ledger import RANGE_TOLERANCE, RewardRange

FALSE_ALARM = 0.01  # about the chance of refuting a true backup, in a whole run
TEST_GROWTH = 1.1  # the episodes grow by this factor between tests, so that these take a vanishing share of the time


class BellmanTest:
    """Holds each function f to the mean of ``reward + max f(next state)``, at each step, state and action seen.

    That sum lies in a known range, so Chernoff's bound for coins says how far its mean can stray from f's backup.

    Attributes
    ----------
    dropped
        The functions that are not their own backups, and for which no other function is.
    """

    def __init__(self, table: Floats, limits: RewardRange, episodes: int) -> None:
        self.table = table
        self.limits = limits
        self.ahead = np.pad(table[:, 1:].max(axis=3), [(0, 0), (0, 1), (0, 0)])
        self.lows = limits.low + self.ahead.min(axis=2, initial=0)
        self.widths = limits.high + self.ahead.max(axis=2, initial=0) - self.lows
        self.level = log(2 * len(table) * episodes / FALSE_ALARM)
        self.counts: Counter[tuple[int, int, int]] = Counter()
        self.sums: defaultdict[tuple[int, int, int], Floats] = defaultdict(lambda: np.zeros(len(table)))
        self.dropped = np.zeros(len(table), bool)
        self.episodes = episodes
        self.due = 1.0

    def record(self, path: list[Transition]) -> None:
        """Take in an episode, whose rewards are scaled, and test the functions if that is due."""
        for seen in path:
            cell = seen.step, seen.state, seen.action
            self.counts[cell] += 1
            self.sums[cell] += self.limits.low + self.limits.width * seen.reward
            if not seen.terminated:
                self.sums[cell] += self.ahead[:, seen.step, seen.next_state]
        done = path[0].episode + 1
        if done >= min(self.due, self.episodes):
            self.due = done * TEST_GROWTH
            self._test()

    def _test(self) -> None:
        steps, states, actions = np.array(list(self.counts)).T
        counts = np.array(list(self.counts.values()))
        lows = self.lows[:, steps]
        widths = self.widths[:, steps]
        means = (np.array(list(self.sums.values())).T / counts - lows) / widths
        claims = self.table[:, steps, states, actions]

        def fit(backups: Floats, row: int | slice) -> Mask:
            """Return which of some functions may be the backups of those in ``row``."""
            return (counts * _divergence(means[row], (backups - lows[row]) / widths[row]) <= self.level).all(axis=-1)

        is_refuted = ~fit(claims, slice(None))
        if (is_refuted | self.dropped).all():
            raise InputError(
                "No function fits the transitions: each breaks the Bellman equation, so the optimal Q-function is not "
                "among q_functions. Add candidates, or check the horizon and the rewards."
            )
        for row in np.flatnonzero(is_refuted & ~self.dropped).tolist():
            nearest = np.square(claims - lows[row] - widths[row] * means[row]) @ counts
            self.dropped[row] = not (fit(claims[nearest.argmin()], row) or fit(claims, row).any())


def _divergence(seen: Floats, claimed: Floats) -> Floats:
    """Return the Kullback-Leibler divergence between coins."""
    seen, claimed = (share.clip(RANGE_TOLERANCE, 1 - RANGE_TOLERANCE) for share in (seen, claimed))
    return seen * np.log(seen / claimed) + (1 - seen) * np.log((1 - seen) / (1 - claimed))
