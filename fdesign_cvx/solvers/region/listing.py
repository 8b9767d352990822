"""A problem whose points or targets are a region, stated on finite lists."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Floats, triangle_of
from ...classes.regional import averaged, witnessed
from ...domain import Domain, Region
from ...domain.search import STARTS, Maxima, Score, maxima
from ...problem import Problem
from ...results import Certificate

NEAR_THE_TOP = 0.9  # a target with this share of the largest variance may become the hardest
FACE_POINTS = 200  # in two factors, some forty on each edge
HARD_DIFFERENCES = 100  # that guide the search for targets, in a class that is not linear
FOLLOWED_PEAKS = 4
PEAK_RADII = 0.02, 0.004  # of each range; with their halves, they span the gaps between the first targets
STARTS_PER_FACTOR = 48  # for the value that is reported: the variance of a plan has very many local maxima
FEWEST_STARTS = 32
MOST_STARTS = 512
COSTLY_STARTS = 48  # for a class that is not linear, where each setting may cost thousands of calls of a model
SWEEP_WORK = 3e8  # starts times factors times squared terms: a search then takes a second or two


class Listing:
    """The lists that stand for a problem's regions, and the searches that add to them.

    Attributes
    ----------
    target_region
        Where one must predict, if that is a region.
    picks_targets
        True if the loss is the largest variance over it.
    averages
        True if the loss is a mean over it, so that the targets are the nodes of a quadrature rule.
    """

    def __init__(self, problem: Problem, seed: int = 0) -> None:
        self.problem = problem
        self._stated: Any = problem.functions
        self.rng = np.random.default_rng(seed)
        targets = problem.functions.target_domain.region
        self.target_region = None if targets is None else targets.without_steps()
        is_largest = problem.criterion is problem.loss and problem.loss.is_maximum
        self.picks_targets = targets is not None and is_largest
        self.averages = targets is not None and problem.loss.heeds_targets and not problem.loss.is_maximum
        self._noise = None if problem.noise is None or problem.noise.is_constant else problem.noise
        self._criterion = problem.criterion.anchored(problem.functions, self._noise)

    @cached_property
    def _functions(self) -> Any:
        return averaged(self.problem.functions) if self.averages else self.problem.functions

    @cached_property
    def first_targets(self) -> Floats:
        """Settings that stand for the `target_region`."""
        assert self.target_region is not None
        given = self.target_region.settings(self.problem.functions.target_domain.coordinates)
        return np.unique(
            np.vstack([given, self.target_region.representatives(), self.faces(self.target_region)]), axis=0
        )

    def faces(self, region: Region) -> Floats:
        """Return the settings on a region's boundary that a list needs beside its representatives.

        A search climbs only on the differences that the listed targets have shown to be hard, so it cannot stand in for
        them. That of a linear class sees every difference, and needs none.
        """
        is_needed = self.problem.linear is None and len(region.factors) > 1
        return region.faces(FACE_POINTS * is_needed, np.random.default_rng(0))

    def on(self, points: Domain, targets: Domain | Floats | None = None) -> Problem:
        """Return the problem on some points. ``targets`` are those points or settings, in place of the region's."""
        if isinstance(targets, np.ndarray):
            assert self.target_region is not None
            targets = Domain.within(self.target_region, targets)
        functions = self._functions.at(points) if targets is None else self._stated.at(points, targets=targets)
        reduction = self._criterion.reduce(functions, self._noise)
        return replace(self.problem, functions=functions, criterion=self._criterion, reduction=reduction, limits=None)

    def searched(self, points: Domain, weights: Floats) -> Problem:
        """Return the problem on some points, with targets that include the hardest for these weights."""
        if self.target_region is None:
            return self.on(points)
        listed = self.on(points, self.first_targets)
        if listed.linear is None and not self.picks_targets:
            return listed
        return self.on(points, self.with_first(self.hardest_targets(listed, weights)))

    def with_first(self, found: Maxima) -> Floats:
        """Return the `first_targets` and those that were found."""
        return np.unique(np.vstack([self.first_targets, found.settings]), axis=0)

    def scores(self, listed: Problem, certificate: Certificate) -> Score:
        """Return what a certificate pays at any settings: the most that it pays is inverse to the bound it proves."""
        region = self.problem.functions.domain.region
        nu0 = self.problem.nu0
        assert region is not None
        assert not callable(nu0)

        def measured(settings: Floats) -> Any:
            points = Domain.within(region, settings)
            return self.on(points, None if self.target_region is None else points).measured

        if listed.linear is not None:
            directions = certificate.witnesses
            root = triangle_of(directions).T if len(directions) > directions.shape[1] else directions.T
            ridge = nu0 * np.square(root).sum()
            return lambda settings: np.square(measured(settings).features @ root).sum(axis=1) + ridge
        if has_dear_scores(listed):
            return lambda settings: measured(settings).scores(certificate, nu0)
        rows = witnessed(listed.measured, certificate.witnesses, nu0)
        shares = certificate.multipliers / rows.at_targets.max(axis=1)
        return lambda settings: shares @ witnessed(measured(settings), certificate.witnesses, nu0).payoffs

    def hardest_targets(
        self, listed: Problem, weights: Floats, *, witnesses: Floats | None = None, near: Floats | None = None
    ) -> Maxima:
        """Search for the targets with the largest V: unless the class is linear, that of some hard differences."""
        assert not callable(listed.nu0)
        if listed.linear is not None:
            return self.largest_variances(listed, listed.whitened.information(weights).factor, near)
        if witnesses is None:
            found = listed.measured.oracle(listed.nu0).hardest(weights, HARD_DIFFERENCES, varied=True)
            witnesses = found.witnesses[np.argsort(found.payoffs(weights))[:HARD_DIFFERENCES]]
        return self._peaks_of(witnesses, listed, weights, near)

    def _peaks_of(self, witnesses: Floats, listed: Problem, weights: Floats, near: Floats | None) -> Maxima:
        """Return the highest peaks of some differences' V, and then the settings beside them."""
        assert self.target_region is not None
        assert not callable(listed.nu0)
        on_list = witnessed(listed.measured, witnesses, listed.nu0)
        seen = on_list.payoffs @ weights
        if not (len(seen) and seen.all()):
            return Maxima(self.first_targets[:1], np.zeros(1))  # V is 0 or infinite, wherever one looks

        def score(settings: Floats) -> Floats:
            squares = witnessed(self._predicting(settings), witnesses, 0.0).at_targets / seen[:, None]
            return squares.reshape(len(squares), len(settings), -1).max(axis=(0, 2))

        # A narrow peak may lie between all the search's own starts.
        targets = self.target_region.settings(listed.functions.target_domain.coordinates)
        peaks = targets[on_list.at_targets.reshape(len(seen), len(targets), -1).max(axis=2).argmax(axis=1)]
        found = self._top(score, peaks if near is None else np.vstack([near, peaks]), STARTS)
        # A peak moves once its difference is made hardest there, so that needs targets to move to.
        beside = np.vstack([self.target_region.around(found.settings[:FOLLOWED_PEAKS], each) for each in PEAK_RADII])
        return Maxima(np.vstack([found.settings, beside]), np.append(found.values, score(beside)))

    def largest_variances(self, listed: Problem, factor: Floats, near: Floats | None = None) -> Maxima:
        """Search for the largest variances of a linear class, where ``factor`` is as in `Information`."""
        assert self.target_region is not None
        root = listed.whitened.to_features @ factor
        starts = min(STARTS_PER_FACTOR * len(self.target_region.factors), self.most_starts(self.target_region))

        def variances(settings: Floats) -> Floats:
            return np.square(self._predicting(settings).targets @ root).sum(axis=1)

        return self._top(variances, near if near is None else self.rng.permutation(near)[: 2 * starts], starts)

    def most_starts(self, region: Region) -> int:
        """Return how many starts a search can afford."""
        if self.problem.linear is None:
            return COSTLY_STARTS
        rank = max(self.problem.whitened.rank, 1)
        return int(np.clip(SWEEP_WORK / (len(region.factors) * rank**2), FEWEST_STARTS, MOST_STARTS))

    def _top(self, score: Score, near: Floats | None, starts: int) -> Maxima:
        assert self.target_region is not None
        found = maxima(self.target_region, score, self.rng, near=near, starts=starts)
        kept = found.values >= NEAR_THE_TOP * found.values[0]
        return Maxima(found.settings[kept], found.values[kept])

    def _predicting(self, settings: Floats) -> Any:
        assert self.target_region is not None
        targets = Domain.within(self.target_region, settings)
        return self._stated.at(targets, targets=targets)


def has_dear_scores(listed: Problem) -> bool:
    """Say whether a class scores settings itself, as one with a prior does in each of its scenarios."""
    return hasattr(listed.measured, "scores")
