"""Checking a design on a region: a new search, from another seed, gives a list on which the usual checkers run."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast

import numpy as np

from ..classes.linear.linear_class import LinearClass
from ..classes.regional import averaged, witnessed
from ..classes.runs import Runs, with_runs
from ..domain import Domain, Region
from ..domain.search import FEW_FACTORS, Score, maxima
from ..labels import show
from ..problem import Problem
from ..results import Certificate, Limits
from ..results.design import Bounded
from ..results.plan import Plan
from .blocks import within_blocks
from .case import Case, Recomputed, is_well_formed, recompute, sites
from .feasible import oversteps
from .linear import Model

SEED = 20_260_419  # any but the solvers'
FRESH = 300  # settings drawn anew, of each kind
RADII = 1e-2, 1e-3, 1e-4  # at which the design's own settings get neighbours, where there is no score to climb
STARTS = 128
FEWEST_STARTS = 8
MOST_NEAR = 200  # of the design's own settings from which a search climbs
SWEEP_WORK = 5e7  # starts times factors times squared terms, so that a check takes seconds
NEAR_THE_TOP = 0.01  # a local maximum within this share of the highest may be one that the proof rests on
SEARCHED = 1e-5  # two searches for one maximum may differ by this share
SEARCHED_TWICE = 1e-3  # and by this, where the class is searched too


def recompute_on_region(problem: Problem, design: Bounded) -> tuple[Recomputed, list[str]]:
    """Return both bounds as a new search finds them, and what is wrong with the runs or the standard error."""
    problems = oversteps(None, design.weights, design.points)
    if not (np.isfinite(design.weights).all() and design.weights.min() >= 0 and design.weights.any()):
        return Recomputed(0.0, np.inf), ["The weights are not all finite and >= 0, with some positive."]
    check = _Check(problem, design)
    found = check.bounds()
    return found, [*problems, *_outside(check.region, design), *check.false_error(found)]


def _outside(region: Region, design: Bounded) -> Iterator[str]:
    """Runs that were made before may be anywhere, but new ones must be possible."""
    is_new = (design.counts if isinstance(design, Plan) else design.weights) > 0
    if (outside := is_new & ~region.contains(region.settings(design.coordinates))).any():
        where = ", ".join(f"{name}={show(design.coordinates[name].item(outside.argmax()))}" for name in region.names)
        yield f"The design has a run at {where}, which is outside the region."


class _Check:
    """A design's runs, placed among new settings of the region."""

    def __init__(self, problem: Problem, design: Bounded) -> None:
        region = problem.functions.domain.region
        assert region is not None
        assert not callable(problem.nu0)
        self.region = region
        self.problem = problem
        self.stated = cast(Any, problem.functions)  # it has `at`, with targets
        self.nu0 = problem.nu0
        self.design = design
        self.rng = np.random.default_rng(SEED)
        self.noise = None if problem.noise is None or problem.noise.is_constant else problem.noise
        self.criterion = problem.criterion.anchored(problem.functions, self.noise)
        self.is_largest = problem.criterion is problem.loss and problem.loss.is_maximum
        self.certificate = design.certificate if is_well_formed(design.certificate) else None
        settings = region.settings(design.coordinates)
        self.own = settings[region.contains(settings)]

        terms = problem.linear.features.shape[1] if isinstance(problem.linear, LinearClass) else 1
        self.starts = int(np.clip(SWEEP_WORK / (len(region.factors) * terms**2), FEWEST_STARTS, STARTS))
        points = replace(Domain.within(region, self._points()), region=region)
        self.runs: Runs = with_runs(self.stated.at(points), design)
        self.weights = self.runs.totals / self.runs.totals.sum()

    def _listed(self, functions: Any) -> Problem:
        return replace(self.problem, functions=functions, reduction=self.criterion.reduce(functions, self.noise))

    def _on(self, region: Region, settings: np.ndarray) -> Any:
        points = Domain.within(region, settings)
        return self.stated.at(points, targets=points)

    def _fresh(self, region: Region) -> np.ndarray:
        drawn = region.sample(FRESH, self.rng), region.corners(FRESH, self.rng, middles=1 / 3)
        faces = region.faces(FRESH * (self.problem.linear is None), self.rng)
        return np.vstack([faces, region.representatives(), self.own[region.contains(self.own)], *drawn])

    def _points(self) -> np.ndarray:
        """Return settings among which the certificate should pay most."""
        given = self.region.settings(self.problem.functions.coordinates)
        linear = self.problem.linear
        if isinstance(linear, LinearClass) and (proof := self._proof(linear)) is not None:
            directions = np.transpose(np.linalg.qr(proof.witnesses, mode="r"))

            def score(settings: np.ndarray) -> np.ndarray:
                functions = self._on(self.region, settings)
                measured = functions if self.noise is None else functions.measured(self.noise)
                return np.square(measured.features @ directions).sum(axis=1)

            found = [maxima(self.region, score, self.rng, near=self.own[:MOST_NEAR], starts=self.starts).settings]
        else:
            found = [self.region.around(self.own, radius) for radius in RADII]
        return np.unique(np.vstack([given, self._fresh(self.region), *found]), axis=0)

    def _proof(self, linear: LinearClass) -> Certificate | None:
        fits = self.certificate is not None and self.certificate.witnesses.shape[1] == linear.features.shape[1]
        return self.certificate if fits else None

    def _at_hardest_targets(self) -> Problem:
        """Return the problem on the list, with targets among which the variance should be largest."""
        listed = self._listed(self.runs.functions)
        if (region := self.stated.target_domain.region) is None:
            return listed
        region = region.without_steps()
        targets = self._fresh(region)
        if (score := self._variance(listed, region)) is not None:
            level = score(targets).max() * (1 - NEAR_THE_TOP)
            found = maxima(region, score, self.rng, near=self.own[:MOST_NEAR], starts=self.starts, level=level)
            targets = np.vstack([targets, found.settings])
        if self.certificate is not None and listed.linear is None:
            targets = np.vstack([targets, *(self._peak(row, region, targets) for row in self.certificate.witnesses)])
        functions: Any = self.runs.functions
        return self._listed(functions.at(functions.domain, targets=Domain.within(region, np.unique(targets, axis=0))))

    def _peak(self, witness: np.ndarray, region: Region, known: np.ndarray) -> np.ndarray:
        """Return where one of the certificate's differences is largest. Short of that, it would prove too little."""

        def squares(settings: np.ndarray) -> np.ndarray:
            at_targets = witnessed(self._on(region, settings), witness[None], 0.0).at_targets
            return at_targets.reshape(len(settings), -1).max(axis=1)

        near = known[np.argsort(-squares(known))[:FEWEST_STARTS]]
        return maxima(region, squares, self.rng, near=near, starts=0, tol=SEARCHED).settings[:1]

    def _variance(self, listed: Problem, region: Region) -> Score | None:
        """Return V at any targets; for a class that is not linear, that of the certificate's differences."""
        checked, case = self._case(listed)
        if isinstance(checked, LinearClass):
            checked, case = self._in_blocks(checked, case)
            model = Model(checked.features, checked.targets, self.nu0, checked.precision)
            root = model.basis @ model.inverse_root(case.effective_weights)[0]

            def variances(settings: np.ndarray) -> np.ndarray:
                squares = witnessed(self._on(region, settings), root.T, 0.0).at_targets
                return squares.sum(axis=0).reshape(len(settings), -1).max(axis=1)

            return variances
        if self.certificate is None:
            return None
        witnesses = self.certificate.witnesses
        seen = np.maximum(witnessed(listed.measured, witnesses, self.nu0).payoffs @ self.weights, np.finfo(float).tiny)

        def ratios(settings: np.ndarray) -> np.ndarray:
            squares = witnessed(self._on(region, settings), witnesses, 0.0).at_targets / seen[:, None]
            return squares.reshape(len(seen), len(settings), -1).max(axis=(0, 2))

        return ratios

    def _case(self, listed: Problem) -> tuple[Any, Case]:
        """The bound is for weights within the region, beside the share of any runs that the design took as given."""
        checked, precision = sites(listed)
        lower = np.zeros(len(self.weights))
        if self.design.limits is not None and self.runs.blocks is None:
            np.add.at(lower, self.runs.positions, self.design.limits.lower[self.design.weights > 0])
        inside = self.region.contains(self.region.settings(listed.functions.coordinates))
        is_free = inside.all() and not lower.any()
        limits = (
            None if is_free else Limits(lower, np.where(inside, 1.0, lower), np.empty((0, len(lower))), np.empty(0))
        )
        return checked, Case(self.weights, self.nu0, listed.loss.name, limits, self.certificate, precision)

    def _in_blocks(self, checked: Any, case: Case) -> tuple[Any, Case]:
        """Return the class with a point for each run, less what the blocks take, and the case of using each once."""
        if self.runs.blocks is None or not isinstance(self.design, Plan):
            return checked, case
        rows = within_blocks(checked.features[self.runs.positions], self.runs.blocks, self.design.variance_ratio)
        runs = LinearClass(
            rows, targets=checked.targets, precision=checked.precision, log_det_shift=checked.log_det_shift
        )
        once = np.ones((len(rows), 1))
        return runs, replace(case, weights=once[:, 0], precision=once, limits=None, certificate=None)

    def bounds(self) -> Recomputed:
        """Recompute the bound and the value."""
        loss = self.problem.loss
        if self.is_largest:
            listed = self._at_hardest_targets()
        elif loss.heeds_targets and not loss.is_maximum and self.stated.target_domain.region is not None:
            listed = self._listed(averaged(self.runs.functions))
        else:
            listed = self._listed(self.runs.functions)
        checked, case = self._case(listed)
        found = recompute(checked, case)
        if self.runs.blocks is not None:
            found = found._replace(upper=recompute(*self._in_blocks(checked, case)).upper)
        if self.is_largest:
            found = found._replace(upper=self._at_least(found.upper, self.design.value))
            found = found._replace(lower=max(found.lower, self._rank_bound(checked)))
        return found._replace(rounding=found.rounding + (SEARCHED if checked.certified else SEARCHED_TWICE))

    def _rank_bound(self, checked: Any) -> float:
        """Where every run is at a target, the mean variance over the runs is the rank, whatever the weights."""
        is_plain = isinstance(self.problem.measured, LinearClass) and self.noise is None and not self.nu0
        if not (is_plain and self.stated.predicts_points and len(self.own) == len(self.design.weights)):
            return 0.0
        return float(Model(checked.features, checked.targets, 0.0, checked.precision).basis.shape[1])

    def _at_least(self, found: float, claimed: float) -> float:
        """In many factors one search may miss a maximum that another found, so only a higher one refutes a claim."""
        return max(found, claimed) if len(self.region.factors) > FEW_FACTORS else found

    def false_error(self, found: Recomputed) -> Iterator[str]:
        """Check the standard error, where it follows from the value or from one information matrix."""
        claimed = self.design.standard_error
        if claimed is None or self.problem.noise is None or not (self.is_largest or self.problem.linear):
            return
        variance = self.design.value
        if not self.is_largest:
            checked, case = self._in_blocks(*self._case(self._at_hardest_targets()))
            variance = recompute(checked, replace(case, criterion="G", certificate=None)).upper
        runs = self.design.total_counts.sum() if isinstance(self.design, Plan) else 1
        error = self._at_least(self.problem.noise.scale * np.sqrt(variance / runs), claimed)
        if not np.isclose(claimed, error, rtol=found.rounding, atol=0):
            yield f"The design claims the standard error {claimed:.9g}, but has {error:.9g}."
