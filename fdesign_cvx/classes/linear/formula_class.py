"""A regression model, given by a formula over named factors."""

from collections.abc import Hashable
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np

from ...arrays import Floats
from ...description import Description
from ...domain import Domain, Region
from ...errors import InputError, NotEstimableError
from ...labels import is_frame, listing, show
from .formula import FormulaModel
from .formula.moments import moment_root
from .formula.rounding import untyped
from .formula.variables import Categorical
from .linear_class import LinearClass
from .whitening import whiten

SHOWN = 12  # terms, factors or levels that a summary lists
PROBES = 20  # random settings at which every variable must have a value
POINTS_PER_TERM = 4  # that stand for a region, so that they estimate whatever it can


class FormulaClass(LinearClass):
    """The features are the columns of a formula's model matrix.

    Attributes
    ----------
    formula
        As it was given.
    model
        Gives the features at any settings: in natural units on a list, and in coded units on a region.
    factors
        The names of the factors that the formula uses.
    """

    def __init__(self, formula: str, candidates: Any, *, targets: Any = None) -> None:
        given = [candidates] if targets is None else [candidates, targets]
        if not (isinstance(formula, str) and all(is_frame(each) or isinstance(each, Region) for each in given)):
            raise InputError(
                "from_formula takes a formula as text, and a Region or DataFrames with a column for each factor."
            )
        self.formula = formula
        domain = _domain("candidates", candidates)
        region = domain.region
        self._natural = FormulaModel.fit(
            formula, domain.coordinates, _orders(candidates), region.mixture if region else ()
        )
        self.factors = tuple(name for name in domain.coordinates if name in self._natural.factors)
        self._fitted_on = domain
        self._is_pointwise = False
        self.model = self._natural if region is None else self._natural.coded()
        if region is not None and len(domain) < POINTS_PER_TERM * self.model.width:
            settings = region.representatives(POINTS_PER_TERM * self.model.width)
            domain = replace(Domain.within(region, settings), region=region)
        if region is not None:
            self._require_levels(region)
        self._place(domain, None if targets is None else _domain("targets", targets))
        if region is not None or targets is not None:
            self._require_pointwise()
        if targets is None:
            self.defect = self._defect()

    @property
    def natural(self) -> FormulaModel:
        """The `model` in the factors' own units."""
        return self._natural

    def _place(self, domain: Domain, targets: Domain | None, target_features: Floats | None = None) -> None:
        if targets is not None and target_features is None:
            target_features = self._features("targets", targets)
        super().__init__(
            self._features("candidates", domain),
            targets=target_features,
            points=domain,
            target_points=targets,
            feature_names=self.model.names,
            log_det_shift=self.model.log_det_shift,
        )

    def _features(self, name: str, domain: Domain) -> Floats:
        import pandas as pd

        for factor in self.factors:
            if factor in domain.coordinates and (missing := pd.isna(domain.coordinates[factor])).any():
                row = domain.labels[int(missing.argmax())]
                raise InputError(f"{name} has no {factor} in row {row!r}; fill it in or drop the row.")
        return self.model(domain.coordinates)

    def _require_levels(self, region: Region) -> None:
        """Raise if the formula takes a range's values as levels: it would say nothing in between."""
        columns = region.columns(region.without_steps().sample(PROBES, np.random.default_rng(0)))
        for name, variable in self.model.variables.items():
            if isinstance(variable, Categorical):
                try:
                    variable.rows(columns)
                except InputError:
                    raise InputError(
                        f"The formula's {name} takes a range as levels. Give the factor a list of levels, as in "
                        "[1, 2, 3], in place of a tuple."
                    ) from None

    def _require_pointwise(self) -> None:
        if not self._is_pointwise:
            self._natural.require_pointwise(self._fitted_on.coordinates)
            self._is_pointwise = True

    def at(self, points: Any, targets: Any = None) -> Self:
        """Return the same columns at other settings, and with the same targets unless others are given."""
        self._require_pointwise()
        moved = copy(self)
        domain = _domain("the settings", points)
        if targets is None:
            moved._place(domain, self.target_domain, self.targets)
        else:
            moved._place(domain, None if targets is points else _domain("targets", targets))
        return moved

    def coded(self) -> Self:
        """Return the class with ranges as -1 to 1 and balanced contrasts, as far as that keeps its span."""
        recoded = copy(self)
        recoded.model = self._natural.coded()
        recoded._place(self.domain, None if self.predicts_points else self.target_domain)
        return recoded

    def averaged(self) -> Self:
        """Return the class with a few stand-ins for targets, whose mean variance is that over the targets' region."""
        assert self.target_domain.region is not None
        root = moment_root(self.model, self.target_domain.region)
        averaged = copy(self)
        averaged._place(self.domain, Domain.labelled(range(len(root))), root * np.sqrt(len(root)))
        return averaged

    def _defect(self) -> str | None:
        """Say why no runs at the candidates can estimate every term, if that is so."""
        numbers = [name for name, (low, high) in self.model.ranges.items() if low < high]
        moved, tied = untyped(self.coordinates, numbers) if len(numbers) > 1 and not self.domain.region else ({}, [])
        tables = [(self.features, "")]
        if tied and all(self._is_smooth_in(name) for name in tied):
            exact = {**self.coordinates, **{name: moved[name] for name in moved if self._is_smooth_in(name)}}
            cause = f", since {listing(tied)} are tied to each other but for their last digits"
            table = self.model.part(exact, self.model.variables)
            tables.append((table[np.isfinite(table).all(axis=1)], cause))
        for table, cause in tables:
            try:
                whitened = whiten(table, None, 0.0, self.precision)
            except NotEstimableError:
                return None  # whitening will say so itself
            if len(whitened.aliased):
                mixture = " For shares of a mixture, drop the intercept with - 1." * bool(tied)
                return (
                    f"These settings cannot estimate the formula: on them, {self.describe_aliases(whitened, 'term')}"
                    f"{cause}.{mixture} Drop those terms, or give the factors more levels"
                )
        return None

    def _is_smooth_in(self, factor: str) -> bool:
        users = (variable for variable in self.model.variables.values() if factor in variable.expression.factors)
        return not any(isinstance(variable, Categorical) for variable in users)

    def describe(self) -> Description:
        terms = f"The truth is linear in {len(self.feature_names)} terms: {listing(self.feature_names, SHOWN)}"
        facts = {"class": "formula", "terms": sorted(self._natural.names)}
        region = self._fitted_on.region
        if region is None:
            factors = [f"{name}: {_levels(self.coordinates[name])}" for name in self.factors]
            more = [f"and {len(factors) - SHOWN} more"] * (len(factors) > SHOWN)
            places = f"On {self._places('candidate')}" + ", with " * bool(factors) + "; ".join(factors[:SHOWN] + more)
            return Description((terms, places), facts)
        targets = f", to predict {self.target_domain.span('target')}" * (self.target_domain.region is not region)
        return Description((terms, f"On the region {region}{targets}"), {**facts, **region.describe().facts})


def _domain(name: str, points: Any) -> Domain:
    """Take settings, with numbers that pandas holds as objects made plain."""
    if not is_frame(points):
        return Domain.of(points)
    if not points.size or points.columns.has_duplicates:
        raise InputError(f"{name} must have at least one row, and a column with a name of its own for each factor.")
    return Domain.of(points.infer_objects())


def _orders(candidates: Any) -> dict[str, tuple[Hashable, ...]]:
    """Return the levels of the factors that declare them."""
    if isinstance(candidates, Region):
        return {factor.name: factor.levels or () for factor in candidates.factors if not factor.is_numeric}
    return {
        str(name): tuple(column.cat.categories) for name, column in candidates.items() if column.dtype == "category"
    }


def _levels(column: np.ndarray) -> str:
    import pandas as pd

    levels = (np.sort(pd.unique(column)) if column.dtype.kind in "iuf" else pd.unique(column)).tolist()
    if column.dtype.kind in "iuf" and len(levels) > SHOWN // 2:
        return f"{len(levels):,} levels from {show(levels[0])} to {show(levels[-1])}"
    return listing(levels, SHOWN)
