"""What a design says of itself and of its problem, apart from its two bounds."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..classes.fingerprint import FACT, fingerprint
from ..description import SAME
from ..domain import Domain
from ..labels import listing, locate, show
from ..problem import Problem
from ..results import Status
from ..results.design import Bounded
from ..results.plan import Plan

WHOLE = 1e-9  # how far the runs that weights stand for may be from whole numbers, as a share of all the runs


def other_problem(problem: Problem, design: Bounded) -> Iterator[str]:
    """Name each way in which the design was made for another problem."""
    stated = design.problem
    actual = problem.describe()
    if FACT in stated.facts:
        actual += fingerprint(problem.functions)
    names = stated.differences(actual)
    for name in ["class"] if "class" in names else names:
        if name == FACT:
            yield "The design was made for a table with other numbers, or with its rows in another order."
        else:
            then, now = (_shown(description.facts[name]) for description in (stated, actual))
            yield f"The design was made for another problem: its {name} was {then}, but here is {now}."
    if problem.functions.domain.region is None:
        yield from _other_points(problem.functions.domain, design)


def _shown(fact: Any) -> str:
    if isinstance(fact, dict):
        return ", ".join(f"{name}: {_shown(part)}".removeprefix(": ") for name, part in fact.items())
    if isinstance(fact, list | tuple):
        return f"({listing(map(_shown, fact))})"
    return show(fact)


def _other_points(domain: Domain, design: Bounded) -> Iterator[str]:
    if len(domain) != len(design.points):
        yield f"The design was made for {len(design.points):,} points, but here are {len(domain):,}."
        return
    by_position = tuple(domain.labels) == tuple(design.points) or set(domain.labels) != set(design.points)
    positions = np.arange(len(domain)) if by_position else locate(domain.labels, design.points)
    for name in design.coordinates.keys() & domain.coordinates.keys():
        then = design.coordinates[name]
        now = domain.coordinates[name][positions]
        if (different := _differ(then, now)).any():
            at = int(different.argmax())
            yield f"In the design, point {show(design.points[at])} has {name} = {then[at]}, but here it has {now[at]}."
            return


def _differ(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    if first.dtype.kind in "biuf" and second.dtype.kind in "biuf":
        return ~np.isclose(first, second, rtol=SAME, atol=0, equal_nan=True)
    import pandas as pd

    texts = (pd.Series(column).astype(object).fillna("").map(str).to_numpy() for column in (first, second))
    return np.not_equal(*texts)


def inconsistent(problem: Problem, design: Bounded) -> Iterator[str]:
    """Name each field of the design that contradicts another, or the class."""
    certified = problem.measured.certified and problem.functions.domain.region is None
    if design.certified != certified:
        yield f"The design says certified={design.certified}, but for this problem that is {certified}."
    if design.status == Status.OPTIMAL and not certified:
        yield "The design claims to be optimal, but its value rests on a search; it can only have converged."
    if isinstance(design, Plan):
        yield from _miscounted(design)


def _miscounted(plan: Plan) -> Iterator[str]:
    total = plan.total_counts.sum(dtype=float)
    existing = plan.total_counts - plan.counts
    if not np.allclose(plan.weights * total, plan.total_counts, rtol=0, atol=WHOLE * total):
        yield "The plan's counts are not those that its weights stand for."
    if plan.counts.min() < 0 or existing.min() < 0:
        yield "The plan has a negative number of new or existing runs."
    if plan.run_points is not None:
        listed = np.bincount(plan.run_points, minlength=len(plan.points))
        if not np.array_equal(listed, plan.total_counts):
            yield "The runs in the plan's blocks are not those that it counts."
    elif plan.certificate is not None:
        # The bound was proved for weights that are at least the existing runs' share.
        least = 0.0 if plan.limits is None else plan.limits.lower * total
        forced = least - existing  # the runs at the centre
        if forced.min() < -WHOLE * total or abs(forced.sum() - plan.center) > WHOLE * total * len(forced):
            yield "The plan's new runs are not its total less the existing runs that its proof assumes."
