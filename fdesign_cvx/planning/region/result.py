"""From the settings that a search of a region found to a `Plan`, with its loss worked out afresh, and a bound."""

from dataclasses import replace

import numpy as np

from ...arrays import Floats, Indices
from ...domain import Domain
from ...results import Design, Hardest, Limits, Status
from ...results.plan import Plan
from ...solvers.evaluate import evaluate
from . import exact
from .bound import EquivalenceBound
from .problem import RegionProblem

WEIGHTS_TOL = 1e-3  # of the optimal weights; a plan that comes as near to their bound tries its own


def region_plan(problem: RegionProblem, settings: Floats, weights: Design | None, *, is_cut_short: bool) -> Plan:
    """Return the plan with these new runs, on its own points. ``weights`` are the optimal ones, if they were found."""
    request = problem.request
    amounts = request.existing.repeats
    points, point = np.unique(np.vstack([problem.made, settings]), axis=0, return_inverse=True)
    old, new = np.split(point, [len(amounts)])
    counts = np.bincount(new, minlength=len(points))
    totals = counts + np.bincount(old, amounts, len(points)).astype(np.int64)
    domain = Domain.within(problem.region, points)
    run_points = np.append(old.repeat(amounts), new) if request.layout.is_blocked else new
    fields = request.problem.settings() | request.layout.fields(run_points)
    fields["certified"] = False
    plan = Plan(
        **fields,
        points=domain.labels,
        coordinates=domain.coordinates,
        counts=counts,
        total_counts=totals,
        weights=totals / totals.sum(),
        value=np.inf,
        lower_bound=0.0,
        status=Status.TIME_LIMIT if is_cut_short else Status.HEURISTIC,
    )
    plan = _scored(problem, plan, points) if problem.is_linear else _evaluated(problem, plan)
    if plan.value == np.inf:
        raise request.nothing_found()
    return _bounded(problem, plan, points, new[request.layout.at_centre], weights)


def _scored(problem: RegionProblem, plan: Plan, points: Floats) -> Plan:
    listed = problem.listed
    listing = problem.listing
    value, information, variances = exact.score(listed, plan, problem.features(points))
    largest = variances.max()
    hardest = listed.hardest_target(variances)
    is_singular = bool(information.null_space.size)
    if listing.target_region is not None and (listing.picks_targets or plan.noise is not None) and not is_singular:
        found = listing.largest_variances(listed, information.factor)
        if found.values[0] > largest or listing.averages:
            largest = found.values[0]
            hardest = Hardest((), Domain.within(listing.target_region, found.settings[:1]).name(0))
    return replace(
        plan,
        value=float(largest if listed.loss.is_maximum else value),
        hardest=str(hardest) if listed.loss.is_maximum else "",
        standard_error=exact.standard_error(listed, largest, plan.total_counts.sum()),
        singular=is_singular,
    )


def _evaluated(problem: RegionProblem, plan: Plan) -> Plan:
    found = evaluate(problem.request.problem.functions, plan)
    return replace(plan, value=found.value, hardest=str(found.hardest or ""), standard_error=found.standard_error)


def _bounded(problem: RegionProblem, plan: Plan, points: Floats, centres: Indices, weights: Design | None) -> Plan:
    """Add the better of two bounds: that of the optimal weights, and that of the equivalence theorem."""
    is_blocked = plan.run_blocks is not None
    is_inside = problem.region.contains(points).all()  # runs from outside may beat any weights within
    given = np.zeros(len(points))  # the share that is not free to move
    if not is_blocked:
        given = (
            plan.total_counts - plan.counts + np.bincount(centres, minlength=len(points))
        ) / plan.total_counts.sum()
    bound = 0.0
    certificate = None
    if weights is not None and is_inside:
        bound = weights.lower_bound
        certificate = weights.certificate
    has_own = problem.is_linear and not plan.singular and (is_inside or not is_blocked)
    may_be_tighter = given.any() or not bound or plan.value <= bound * (1 + 2 * WEIGHTS_TOL)
    if has_own and may_be_tighter:
        own = EquivalenceBound(problem, plan, points, given).best(bound)
        bound, certificate = max((bound, certificate), own, key=lambda each: each[0])
    return replace(
        plan,
        lower_bound=min(bound, plan.value),
        certificate=certificate,
        limits=Limits(given, np.ones(len(given)), np.empty((0, len(given))), np.empty(0)) if given.any() else None,
        status=Status.CONVERGED if plan.value <= bound * (1 + plan.tol) else plan.status,
    )
