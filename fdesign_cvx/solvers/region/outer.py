"""The outer loop: solve on a list, search the region for what the list lacks, and at last merge neighbours."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, reciprocal, support_of
from ...backends.threads import serial_blas
from ...clock import Clock
from ...domain import Domain, Region
from ...domain.search import FEW_FACTORS, Score, maxima
from ...errors import InfeasibleError, InputError, Interrupted, argument
from ...results import Certificate, Design, Hardest, Status
from ..bounds import BestBounds
from ..solve import run
from .listing import Listing, has_dear_scores
from .merging import mergers, tidied

LIST_SHARE = 1 / 8  # of the tolerance goes to the problem on a list
LOOP_SHARE = 1 / 2  # of it to the loop, which leaves the rest for merging
GAP_REDUCTION = 100  # what a round's list is solved to, beside the gap that is left
FIRST_TOL = 1e-4
SEARCHED_TOL = 3e-3  # the same for a class that is not linear, where each further digit is dear
PATIENCE = 5  # rounds in which the gap may fail to shrink by a tenth
STARTS_PER_FACTOR = 12  # for the search of the region; and one for each support point, all of which may have to move
CONFIRMING = 4  # times as many starts go into a second search, before the gap is called closed
FIRST_CELLS = 4_000_000  # of the first list's features
MOST_TERMS = 100  # beyond which, in many factors, a solve takes many minutes
DIGITS = 5, 8  # of its range, to which a setting is rounded if that costs next to nothing


class Listed(NamedTuple):
    """A solution on a list: its support, with the value that a search of the targets gives it."""

    bounds: BestBounds
    settings: Floats
    weights: Floats
    value: float
    hardest: str


class Proof(NamedTuple):
    """A certificate, what it pays at any settings, its worth, and the most that it was found to pay."""

    certificate: Certificate
    score: Score
    worth: float
    most: float

    @property
    def bound(self) -> float:
        return float(self.worth / self.most)


def solve_on_region(bounds: BestBounds) -> Design:
    """Close a bracket over the region of its problem, or run out of time."""
    region = bounds.problem.functions.domain.region
    assert region is not None
    loop = OuterLoop(bounds, region, Listing(bounds.problem))
    try:
        with serial_blas():
            loop.solve()
    except KeyboardInterrupt:
        if loop.best is None:
            raise
        raise Interrupted(loop.design(Status.TIME_LIMIT)) from None
    return loop.design()


@dataclass
class OuterLoop:
    """Column generation, with a search of the region in place of a pass over the columns.

    A list's certificate holds on the whole region once it is divided by the most that it pays there. So the bound is
    as good as the search for that maximum, whose local maxima are also the points that the list lacks.
    """

    bounds: BestBounds
    region: Region
    listing: Listing
    best: Listed | None = None
    proof: Proof | None = None

    def __post_init__(self) -> None:
        problem = self.bounds.problem
        self._require_few_terms()
        self.settings = self._first_settings()
        # Where G is D, the points serve as the targets, which keeps that far easier problem.
        self.g_equals_d = (
            self.listing.picks_targets
            and self.listing.target_region is self.region
            and problem.linear is not None
            and problem.loss.smooth_equivalent(problem.whitened) is not None
        )
        self.targets = self.listing.first_targets if self.listing.picks_targets and not self.g_equals_d else None

    def _require_few_terms(self) -> None:
        problem = self.bounds.problem
        is_listed = self.region.count <= len(problem.functions.domain)
        if problem.linear is None or is_listed or self.bounds.clock.is_limited:
            return
        if (rank := problem.whitened.rank) > MOST_TERMS and len(self.region.factors) > FEW_FACTORS:
            raise InputError(
                f"Weights for {rank} terms may need {rank * (rank + 1) // 2:,} settings; on a region the limit is "
                f"{MOST_TERMS} terms. Ask for whole runs with {argument('plan')}, or set {argument('time_limit')}."
            )

    def _first_settings(self) -> Floats:
        """Return the class's own points and, for a large linear model, enough corners to hold most of its support."""
        problem = self.bounds.problem
        parts = [self.region.settings(problem.functions.domain.coordinates), self.listing.faces(self.region)]
        if problem.linear is not None and self.region.condition is None and self.region.count > len(parts[0]):
            rank = problem.whitened.rank
            count = min(2 * rank**2, FIRST_CELLS // max(rank, 1) // 2)
            parts.append(self.region.extremes(count, self.listing.rng))
        return np.unique(np.vstack(parts), axis=0)

    def solve(self) -> None:
        """Close the bracket, or run out of time or progress."""
        bounds = self.bounds
        finest = LIST_SHARE * bounds.tol
        coarsest = FIRST_TOL if bounds.problem.linear is not None else SEARCHED_TOL
        tol = max(coarsest, finest)
        least_gap = np.inf
        waited = 0
        while True:
            listed = self._solved(self.settings, tol)
            if self.best is None or listed.value <= self.best.value:
                self._keep(listed)
            new, bound = self._prove(listed, is_gaining=not waited)
            bounds.record()
            gap = bounds.value * reciprocal(bound) - 1 if bounds.value else 0.0
            waited = 0 if gap < 0.9 * least_gap else waited + 1
            least_gap = min(gap, least_gap)
            if gap <= LOOP_SHARE * bounds.tol or waited > PATIENCE or bounds.clock.expired:
                break
            merged = mergers(self.region, listed.settings, listed.weights)
            self.settings = np.unique(np.vstack([self.settings, new, *merged]), axis=0)
            tol = max(min(gap / GAP_REDUCTION, coarsest), finest)
        self._simplify()

    def _solved(self, settings: Floats, tol: float) -> Listed:
        points = Domain.within(self.region, settings)
        problem = self.listing.on(points, points if self.g_equals_d else self.targets)
        inner = BestBounds(problem, self.bounds.method, tol, self.bounds.clock)
        run(inner)
        assert inner.weights is not None
        self.bounds.solver = inner.solver
        support = support_of(inner.weights)
        listed = Listed(inner, settings[support], inner.weights[support], inner.value, inner.hardest)
        if not (self.listing.picks_targets and 0 < inner.value < np.inf):
            return listed
        witnesses = None if inner.certificate is None else inner.certificate.witnesses
        found = self.listing.hardest_targets(problem, inner.weights, witnesses=witnesses, near=listed.settings)
        if self.targets is not None:
            self.targets = np.unique(np.vstack([self.targets, found.settings]), axis=0)
        if found.values[0] <= inner.value:
            return listed
        target = Domain.within(self.listing.target_region or self.region, found.settings[:1]).name(0)
        hardest = inner.hardest if problem.linear is None else str(Hardest((), target))
        return listed._replace(value=float(found.values[0]), hardest=hardest)

    def _prove(self, listed: Listed, *, is_gaining: bool) -> tuple[Floats, float]:
        """Offer the bound that a list's certificate gives on the region. Return where it pays more, and that bound.

        Where scores are dear, a climb from the support comes first. If that leaves the gap open, the round ends there,
        and its bound only steers the loop.
        """
        inner = listed.bounds
        if inner.certificate is None:
            return listed.settings, self.bounds.lower_bound
        score = self.listing.scores(inner.problem, inner.certificate)
        on_list = score(self.settings).max()
        proof = Proof(inner.certificate, score, inner.lower_bound * on_list, on_list)
        most = self.listing.most_starts(self.region)
        starts = min(STARTS_PER_FACTOR * len(self.region.factors) + len(listed.settings), most)
        new = self.listing.rng.permutation(listed.settings)[: 4 * most]
        # A linear class's search is quick, so its first one is always finished, for the sake of some bound.
        clock = Clock() if self.proof is None and inner.problem.linear is not None else self.bounds.clock
        efforts = [starts, min(CONFIRMING * starts, most)]
        if is_gaining and self.proof is not None and has_dear_scores(inner.problem) and not clock.is_limited:
            efforts.insert(0, 0)
        for effort in efforts:
            found = maxima(
                self.region,
                score,
                self.listing.rng,
                near=new,
                starts=effort,
                level=on_list,
                tol=inner.tol / GAP_REDUCTION,
                clock=clock,
            )
            if clock.expired:  # an unfinished search would overstate the bound
                return new, self.bounds.lower_bound
            new = np.vstack([new, found.settings[found.values > on_list]])
            proof = proof._replace(most=max(proof.most, found.values[0]))
            if self.bounds.value > proof.bound * (1 + LOOP_SHARE * self.bounds.tol) or self.bounds.clock.expired:
                break
        if not effort:
            return new, proof.bound
        if self.proof is not None:  # an earlier search may have missed what this one found
            earlier = self.proof._replace(most=max(self.proof.most, self.proof.score(new).max()))
            proof = max(proof, earlier, key=lambda each: each.bound)
        self.proof = proof
        self.bounds.lower_bound = proof.bound
        self.bounds.certificate = proof.certificate
        return new, proof.bound

    def _keep(self, listed: Listed) -> None:
        self.best = listed
        self.bounds.keep(listed.weights, listed.value, listed.hardest)

    def _simplify(self) -> None:
        """Take the fewest and tidiest points that are still within the tolerance, or no worse."""
        assert self.best is not None
        self._take_first(mergers(self.region, self.best.settings, self.best.weights))
        self._take_first(tidied(self.region, self.best.settings, digits) for digits in DIGITS)

    def _take_first(self, trials: Iterable[Floats]) -> None:
        assert self.best is not None
        for settings in trials:
            is_done = np.array_equal(settings, self.best.settings) and self.best.bounds.tol < self.bounds.tol
            if is_done or self.bounds.clock.expired or self._accepts(settings):
                return

    def _accepts(self, settings: Floats) -> bool:
        try:
            listed = self._solved(settings, LIST_SHARE * self.bounds.tol)
        except InfeasibleError:
            return False  # too few points are left
        if is_good := listed.value <= self.bounds.value or self.bounds.proves(listed.value):
            self._keep(listed)
        return is_good

    def design(self, status: Status | None = None) -> Design:
        """Return the best design so far, on its support alone."""
        assert self.best is not None
        bounds = self.bounds
        points = Domain.within(self.region, self.best.settings)
        earned = Status.TIME_LIMIT if bounds.clock.expired else Status.INACCURATE
        stated = bounds.settings()
        stated.update(points=points.labels, coordinates=points.coordinates, certified=False)
        return Design(
            **stated,
            weights=self.best.weights,
            value=bounds.value,
            lower_bound=min(bounds.lower_bound, bounds.value),
            standard_error=self._standard_error(),
            status=status or (Status.CONVERGED if bounds.closed else earned),
            method=bounds.method,
            solver=bounds.solver,
            hardest=bounds.hardest,
            history=tuple(bounds.history),
        )

    def _standard_error(self) -> float | None:
        assert self.best is not None
        inner = self.best.bounds
        problem = inner.problem
        assert inner.weights is not None
        if problem.noise is not None and not self.listing.picks_targets:
            problem = self.listing.searched(problem.functions.domain, inner.weights)
        return problem.standard_error(inner.weights, self.best.value, 1)
