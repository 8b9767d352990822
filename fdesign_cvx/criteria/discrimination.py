"""Criterion T."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from ..arrays import Floats, Indices, Nu0, smallest, support_of
from ..classes.base import FunctionClass
from ..classes.differences import Differences
from ..classes.oracle import Oracle
from ..classes.parametric.descent import Local, descend
from ..classes.scenarios import Parametric, member_name
from ..description import Description
from ..errors import InputError, NotEstimableError, argument
from ..noise import Noise
from ..results import Certificate
from .base import Criterion, Reduction
from .largest_variance import LargestVariance

SAMPLE = 200  # random pairs for each rival, from which fits set out
STARTS = 8  # of those, the closest that are fitted; as many again are the last fits
FIT_STEPS = 60
DIGITS = 4  # fits whose places agree to this many are one
STEP = 1e-7  # of a range, for slopes
SAME = 1e-9  # curves that differ by less than this share of their size are the same, for all that a fit can tell
CLOSE = 1e-6  # and those that differ by this little at every point cannot be told apart
RADII = np.geomspace(0.003, 1, 6)  # of a fit's neighbours, as a share of its misfit


class Discrimination(Criterion):
    """T: one over the least ``sum(weights * (first - rival)**2)``, from the first of the rivals to any other.

    The first model is taken for the truth. If its parameters have ranges, the least is over those too.

    Examples
    --------
    >>> import numpy as np, fdesign_cvx as fd
    >>> rivals = {
    ...     "parabola": (lambda x, c: c * x**2, {"c": 1}),
    ...     "line": (lambda x, a, b: a + b * x, {"a": (-2, 2), "b": (-2, 2)}),
    ... }
    >>> design = fd.solve(fd.ParametricClass.from_rivals(rivals, np.linspace(-1, 1, 21)), criterion="T")
    >>> design.support, round(design.value, 4)
    ([-1.0, 0.0, 1.0], 4.0)
    """

    name = "T"
    loss_name = "1 / least misfit"

    def reduce(self, functions: FunctionClass, noise: Noise | None) -> Reduction:
        if not isinstance(functions, Parametric) or len(functions.families) < 2:
            raise InputError(
                f"The criterion 'T' tells models apart, so it needs two or more, from "
                f"{argument('ParametricClass.from_rivals')}. The first is taken for the truth."
            )
        reduced = MisfitClass(functions, noise)
        return Reduction(reduced, LargestVariance(), reduced.describe())


class MisfitClass(FunctionClass):
    """The game whose rows are the squared gaps between a member of the first model and one of a rival.

    A witness is the rival's number, and then the parameter values of the first model and of the rival, padded with 0.
    """

    certified = False
    takes_functional = False

    def __init__(self, model: Any, noise: Noise | None) -> None:
        super().__init__(model.domain)
        self.model = model
        self.noise = noise
        self.families = model.families if noise is None else [family.measured(noise) for family in model.families]
        self.first, *rivals = self.families
        self.split = len(self.first.ranges)
        self.width = self.split + max(len(rival.ranges) for rival in rivals)

    def curves(self, number: int, parameters: Floats, points: Indices) -> Floats:
        """Return members of one model at some points, on the scale where the noise is constant."""
        family = self.families[number]
        responses = family.curve.responses
        sites = (points[:, None] * responses + np.arange(responses)).ravel()
        distinct = parameters[:, : len(family.ranges)] if family.ranges else parameters[:1, :0]
        values = family.values(distinct, np.tile(sites, (len(distinct), 1)))
        return np.broadcast_to(values, (len(parameters), len(sites)))

    def rows(self, witnesses: Floats, nu0: float) -> Differences:
        """Return the game's rows. A gap that rounding could explain is none."""
        points = np.arange(len(self.points))
        truths = self.curves(0, witnesses[:, 1:], points)
        gaps = truths.copy()
        for number in np.unique(witnesses[:, 0]).astype(int).tolist():
            own = witnesses[:, 0] == number
            gaps[own] -= self.curves(number, witnesses[own, 1 + self.split :], points)
        gaps[np.abs(gaps) <= SAME * np.abs(truths).max(axis=1, keepdims=True)] = 0
        squares = np.square(gaps).reshape(len(gaps), len(points), -1).sum(axis=2)
        return Differences(np.ones(len(gaps)), squares.argmax(axis=1), np.full(len(gaps), nu0), witnesses, squares)

    def scores(self, certificate: Certificate, nu0: float) -> Floats:
        """Return the sensitivity function of a certificate, which may come from other points of the same class."""
        return self.rows(certificate.witnesses, nu0).scores(certificate.multipliers)

    def hardest(self, weights: Floats, nu0: Nu0) -> Differences:
        return self.oracle(nu0).hardest(weights)

    def oracle(self, nu0: Nu0) -> Oracle:
        return _Fitter(self, nu0)

    def members_of(self, witness: np.ndarray) -> tuple[Hashable, ...]:
        rival = np.r_[witness[0], witness[1 + self.split :]]
        return member_name(self.model, np.r_[0, witness[1:]]), member_name(self.model, rival)

    def describe(self) -> Description:
        return Description(
            (f"The misfit is that of the closest rival to {self.first.name}",), {"truth": self.first.name}
        )


class _Fitter(Oracle):
    """Fits each rival to the first model by least squares, starting from a sample and from its last fits."""

    functions: MisfitClass

    def __init__(self, functions: MisfitClass, nu0: Nu0) -> None:
        super().__init__(functions, nu0)
        rng = np.random.default_rng(0)
        rivals = dict(enumerate(functions.families[1:], start=1))
        self.samples = {
            number: rng.random((SAMPLE, functions.split + len(rival.ranges))) for number, rival in rivals.items()
        }
        self.fits: dict[int, Floats] = {number: sample[:0] for number, sample in self.samples.items()}

    def hardest(self, weights: Floats, count: int = 1, floor: float = 0.0, *, varied: bool = False) -> Differences:
        assert not callable(self.nu0)
        witnesses = np.vstack([self._fitted(number, weights, with_neighbours=count > 1) for number in self.samples])
        found = self.functions.rows(witnesses, self.nu0)
        self._require_distinct(found)
        return found

    def _require_distinct(self, found: Differences) -> None:
        peaks = np.sqrt(found.squares().max(axis=1))
        closest = found.witnesses[[peaks.argmin()]]
        size = np.abs(self.functions.curves(0, closest[:, 1:], np.arange(found.width))).max()
        if peaks.min() <= CLOSE * size and not self.nu0:
            first, rival = self.functions.members_of(closest[0])
            raise NotEstimableError(
                f"No design tells the models apart: {rival} equals {first} at every point. Put the larger model "
                "first, and fix its parameters at values that the others cannot match."
            )

    def _fitted(self, number: int, weights: Floats, *, with_neighbours: bool) -> Floats:
        """Return witnesses of one rival's closest members."""
        sample = self.samples[number]
        if not sample.shape[1]:
            return self._witnesses(number, sample[:1])
        support = support_of(weights)
        misfit = _Misfit(self.functions, number, support, weights[support])
        closest = smallest(np.square(misfit.residuals(sample)).sum(axis=1), STARTS)
        starts = np.vstack([self.fits[number], sample[closest]])
        places, costs = descend(misfit, starts, FIT_STEPS, len(support))
        places = places[np.argsort(costs)]
        firsts = np.unique(places.round(DIGITS), axis=0, return_index=True)[1]
        places = self.fits[number] = places[np.sort(firsts)[:STARTS]]
        return self._witnesses(number, np.vstack([places, misfit.neighbours(places[0])]) if with_neighbours else places)

    def _witnesses(self, number: int, places: Floats) -> Floats:
        functions = self.functions
        witnesses = np.zeros((len(places), 1 + functions.width))
        witnesses[:, 0] = number
        witnesses[:, 1 : 1 + functions.split] = functions.first.parameters(places)
        rival = functions.families[number].parameters(places[:, functions.split :])
        witnesses[:, 1 + functions.split : 1 + places.shape[1]] = rival
        return witnesses


class _Misfit:
    """The logarithm of one rival's misfit under some weights, as a function of both models' places."""

    def __init__(self, functions: MisfitClass, number: int, support: Indices, weights: Floats) -> None:
        self.functions = functions
        self.number = number
        self.support = support
        self.roots = np.sqrt(weights).repeat(self.functions.first.curve.responses)

    def residuals(self, places: Floats) -> Floats:
        functions = self.functions
        rival = functions.families[self.number].parameters(places[:, functions.split :])
        truths = functions.curves(0, functions.first.parameters(places), self.support)
        return (truths - functions.curves(self.number, rival, self.support)) * self.roots

    def __call__(self, places: Floats, problems: Indices) -> Local:
        count, dimension = places.shape
        steps = np.where(places > 0.5, -STEP, STEP)  # inwards: a model may fail outside its box
        moved = places[:, None] + steps[:, None] * np.eye(1 + dimension, dimension, -1)
        residuals = self.residuals(moved.reshape(-1, dimension)).reshape(count, 1 + dimension, -1)
        slopes = (residuals[:, 1:] - residuals[:, :1]) / steps[:, :, None]
        misfit = np.square(residuals[:, 0]).sum(axis=1) + np.finfo(float).tiny
        gradient = 2 * np.vecdot(slopes, residuals[:, :1]) / misfit[:, None]
        curvature = 2 * slopes @ slopes.mT / misfit[:, None, None]
        return Local(np.log(misfit), gradient, curvature, np.tile(np.eye(dimension), (count, 1, 1)))

    def neighbours(self, place: Floats) -> Floats:
        """Return places along the axes of the misfit's curvature. Their rows show it to the game, saving rounds."""
        with np.errstate(all="ignore"):
            curvature = self(place[None], np.zeros(1, int)).curvature[0]
        if not np.isfinite(curvature).all():
            return place[None]
        sizes, axes = np.linalg.eigh(curvature)
        steps = axes.T / np.sqrt(np.maximum(sizes, 1))[:, None]
        return (place + np.multiply.outer(np.r_[RADII, -RADII], steps).reshape(-1, len(place))).clip(0, 1)
