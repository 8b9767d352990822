"""A linear class in coordinates where the uniform design's information matrix is about the identity."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Indices, Mask, blocks, distinct_rows, spread_sample, support_of, triangle_of
from ...backends.lapack import dpotrf, dtrtri
from ...backends.threads import cores, share_out
from ...errors import NotEstimableError, argument

WELL_CONDITIONED = 1e4  # up to this condition number, features are used as they are
SINGULAR = 1e-12  # a direction that a design sees this much less than another is not seen
IN_SPAN = 1e-9  # the share of a target that may lie outside a span by rounding
CLEAR_GAP = 100  # the margin by which a drop in the singular values must stand out, to be a dependence
THREADED_CELLS = 1_000_000  # a smaller pass is over before threads have started
PASS_CELLS = 1 << 16  # a block of a pass, and its image, stay in the cache
SMALL_PRODUCT = 900_000  # multiplications; up to about here OpenBLAS uses its factors in place, which is far quicker
PASS_ROWS = 500  # but a product with fewer rows wastes its time on the other factor
NARROW = 16  # an image with fewer columns is worked out transposed
SAMPLE = 100  # points that stand for all in the choice of coordinates, and so many more for each feature:
SAMPLE_PER_FEATURE = 4
LEAST_NOISE = 2e-14  # what a QR factorisation leaves of a dependent column
LARGEST_ROTATED = 1e5  # a feature, in units of the ridge's root, whose rounding in a rotation does not count


class Information(NamedTuple):
    """A design's information matrix M: its inverse on its range is ``factor @ factor.T``."""

    factor: Floats
    null_space: Floats  #: Orthonormal columns that span its null space.
    log_det: float


@dataclass(frozen=True, eq=False)
class WhitenedFeatures:
    """Coordinates ``y = points @ basis``, in which ``M = sum(weights * y y^T) + ridge^T ridge``.

    Attributes
    ----------
    points, targets
        The features themselves where that is accurate, to save a copy; else their coordinates.
    to_features
        Takes a direction in these coordinates to one in the features' own.
    aliased
        For each feature that depends on earlier ones, the combination of features that vanishes. Empty with a ridge.
    inestimable
        The targets that lie outside the span of the points.
    """

    points: Floats
    targets: Floats
    basis: Floats
    ridge: Floats
    to_features: Floats
    log_det: float  #: What to add to ``log det M`` to have it in the features' own coordinates.
    aliased: Floats
    inestimable: Mask
    predicts_points: bool  #: Whether the targets are the points.

    @property
    def rank(self) -> int:
        return self.basis.shape[1]

    def rows(self, chosen: Indices | slice) -> Floats:
        """Return the coordinates of some points."""
        return rows_of(self.points, chosen) @ self.basis

    def images(self, chosen: Indices, directions: Floats) -> Floats:
        """Return ``rows(chosen) @ directions``, multiplied in the cheaper order."""
        if len(chosen) <= directions.shape[1]:
            return self.rows(chosen) @ directions
        return rows_of(self.points, chosen) @ (self.basis @ directions)

    def target_rows(self, chosen: Indices | slice) -> Floats:
        """Return the coordinates of some targets."""
        return rows_of(self.targets, chosen) @ self.basis

    def root(self, weights: Floats, within: Indices | None = None) -> Floats:
        """Return a short matrix R with ``M = R^T R``. The weights need not sum to 1."""
        support = support_of(weights) if within is None else within[weights[within] > 0]
        root = self.ridge
        for block in blocks(len(support), self.rank, max(1 << 16, 8 * self.rank**2)):
            root = triangle_of(root) if len(root) > self.rank else root
            root = np.vstack([self.rows(support[block]) * np.sqrt(weights[support[block], None]), root])
        return root

    def information(self, weights: Floats, within: Indices | None = None) -> Information:
        """Factor M. Forming it squares its condition number, so that quick way is kept only if it proves small.

        Points ``within`` which all the weight is known to lie save a search for them.
        """
        root = self.root(weights, within)
        triangle, failed = dpotrf(root.T @ root)
        if self.rank and not failed:
            factor = dtrtri(triangle)[0]
            if np.vdot(triangle, triangle) * np.vdot(factor, factor) < 1e3 * self.rank**2:
                return Information(factor, factor[:, :0], 2 * np.log(triangle.diagonal()).sum() + self.log_det)
        _, sizes, axes = np.linalg.svd(root, full_matrices=len(root) < self.rank)
        seen = self.rank if len(self.ridge) else np.count_nonzero(sizes > SINGULAR * sizes.max(initial=0))
        log_det = 2 * np.log(sizes).sum() + self.log_det if seen == self.rank else -np.inf
        return Information(axes[:seen].T / sizes[:seen], axes[seen:].T, log_det)

    def squared_norms(self, table: Floats, directions: Floats) -> Floats:
        """Return ``|y @ directions|**2`` for each row of `points` or `targets`, in one pass."""
        matrix = self.basis @ directions
        result = np.empty(len(table))

        height = max(min(PASS_CELLS // max(len(matrix), 1), SMALL_PRODUCT // max(matrix.size, 1)), PASS_ROWS)
        ones = np.ones(matrix.shape[1])
        is_narrow = len(ones) < NARROW

        def fill(share: slice) -> None:
            rows = table[share]
            out = result[share]
            with np.errstate(over="ignore"):
                for block in blocks(len(rows), 1, height):
                    if is_narrow:
                        image = matrix.T @ rows[block].T  # long rows, which NumPy sums far faster than short ones
                        np.einsum("ij,ij->j", image, image, out=out[block])
                    else:
                        image = rows[block] @ matrix
                        np.dot(np.square(image, out=image), ones, out=out[block])

        if table.size < THREADED_CELLS or (workers := cores()) == 1:
            fill(slice(None))
        else:
            share_out(fill, len(table), table.shape[1], -(-len(table) // workers) * table.shape[1])
        return result

    def variances(self, information: Information) -> Floats:
        """Return the variance of the prediction at each target: infinite where it cannot be estimated."""
        variances = self.squared_norms(self.targets, information.factor)
        if information.null_space.size:
            outside = self.squared_norms(self.targets, information.null_space)
            variances[outside > IN_SPAN**2 * self.squared_norms(self.targets, np.eye(self.rank))] = np.inf
        if len(self.aliased):
            variances[self.inestimable] = np.inf
        return variances

    @cached_property
    def target_root(self) -> Floats:
        """A matrix K such that ``K @ K.T`` is the mean of ``y y^T`` over the targets."""
        few = self.with_few_targets().target_rows(slice(None))
        return few.T / np.sqrt(len(few))

    def with_few_targets(self) -> "WhitenedFeatures":
        """Return the same with at most `rank` targets, whose mean variance is the same under every design."""
        if len(self.targets) <= self.rank:
            return self
        with np.errstate(all="ignore"):
            moments = self.targets.T @ self.targets
            scales = np.sqrt(moments.diagonal())
            safe = 1e-140 < scales.min() <= scales.max() < 1e140
        if safe and np.linalg.eigvalsh(moments / scales / scales[:, None])[0] > 1e-4:
            triangle = np.linalg.cholesky(moments).T
        else:
            triangle = triangle_of(self.targets)
        axes, sizes, _ = np.linalg.svd(triangle @ self.basis, full_matrices=False)
        few = axes[:, sizes >= SINGULAR * sizes.max(initial=0)].T @ triangle
        return self.with_targets(few * np.sqrt(len(few) / len(self.targets)), bool(self.inestimable.any()))

    def with_targets(self, targets: Floats, inestimable: bool = False) -> "WhitenedFeatures":
        """Return the same coordinates with other targets, given like `targets`."""
        return replace(self, targets=targets, inestimable=np.full(len(targets), inestimable), predicts_points=False)

    def on(self, columns: Indices) -> "WhitenedFeatures":
        """Return the same coordinates and targets, with some of the points."""
        return replace(self, points=rows_of(self.points, columns), predicts_points=False)


def rows_of(table: Floats, chosen: Indices | slice) -> Floats:
    """Return ``table[chosen]``. `numpy.take` is many times quicker on rows in C order, but would copy any other."""
    return table.take(chosen, axis=0) if table.flags.c_contiguous and not isinstance(chosen, slice) else table[chosen]


def whiten(features: Floats, targets: Floats | None, nu0: float, precision: float) -> WhitenedFeatures:
    """Choose coordinates. ``precision`` is the rounding error of the features as they were given."""
    count, width = features.shape
    ridge = np.sqrt(nu0) * np.eye(width if nu0 else 0, width)
    sample = features[spread_sample(count, SAMPLE + SAMPLE_PER_FEATURE * width)]
    triangle = _quick_triangle(np.vstack([sample / np.sqrt(len(sample)), ridge]))
    if triangle is None:
        triangle = triangle_of(np.vstack([triangle_of(features) / np.sqrt(count), ridge]))
        if not _is_well_conditioned(triangle):
            return _whiten_accurately(features, targets, triangle, ridge, precision)
    scales = _column_scales(triangle)
    to_features = dtrtri(triangle / scales)[0] / scales[:, None]
    return WhitenedFeatures(
        points=features,
        targets=features if targets is None else targets,
        basis=to_features,
        ridge=np.sqrt(nu0) * to_features[: len(ridge)],
        to_features=to_features,
        log_det=_log_det(triangle),
        aliased=np.empty((0, width)),
        inestimable=np.zeros(count if targets is None else len(targets), bool),
        predicts_points=targets is None,
    )


def _quick_triangle(table: Floats) -> Floats | None:
    """Return the R of a QR factorisation by way of Cholesky's, if a cheap bound proves it well conditioned."""
    scales = _column_scales(table)
    scaled = table / scales
    triangle, failed = dpotrf(scaled.T @ scaled)
    if failed:
        return None
    lengths = np.linalg.norm(triangle, axis=0)
    with np.errstate(over="ignore"):
        condition = np.sqrt(len(lengths)) * np.linalg.norm(dtrtri(triangle / lengths)[0])
    return triangle * scales if condition < WELL_CONDITIONED else None


def _whiten_accurately(
    features: Floats, targets: Floats | None, triangle: Floats, ridge: Floats, precision: float
) -> WhitenedFeatures:
    """Leave out the features that depend on others, and work out the coordinates themselves, with spare digits."""
    width = features.shape[1]
    scales = _column_scales(triangle)
    kept: Indices = np.arange(width)
    aliased: Floats = np.empty((0, width))
    inestimable = np.zeros(len(features if targets is None else targets), bool)
    if not len(ridge):
        kept, aliased = _independent_columns(triangle / scales, max(LEAST_NOISE, 2 * precision))
        if len(aliased):
            _require_clear_gap(triangle / scales, len(kept), features)
        triangle = triangle_of(triangle[:, kept])
        if targets is not None:
            leaks = np.linalg.norm((targets / scales) @ aliased.T / np.linalg.norm(aliased, axis=1), axis=1)
            inestimable = leaks > max(IN_SPAN, 10 * precision) * np.linalg.norm(targets / scales, axis=1)
    basis = np.zeros((width, len(kept)))
    basis[kept] = np.linalg.inv(triangle / scales[kept])
    to_features = basis / scales[:, None]
    points = _accurate_product(features, scales, basis)
    return WhitenedFeatures(
        points=points,
        targets=points if targets is None else _accurate_product(targets, scales, basis),
        basis=np.eye(len(kept)),
        ridge=ridge @ to_features,
        to_features=to_features,
        log_det=_log_det(triangle),
        aliased=aliased,
        inestimable=inestimable,
        predicts_points=targets is None,
    )


def _log_det(triangle: Floats) -> float:
    return 2 * np.log(np.abs(np.diag(triangle))).sum()


def whiten_in_span(features: Floats, targets: Floats | None, nu0: float, precision: float) -> WhitenedFeatures:
    """Choose coordinates for predictions, which a ridge leaves unchanged outside the span of the points and targets."""
    spanning = [features] if targets is None else [features, targets]
    is_wide = 2 * sum(map(len, spanning)) <= features.shape[1]
    # Rotating the features rounds them, which must be small beside the ridge.
    if not (is_wide and max(np.abs(table).max() for table in spanning) < LARGEST_ROTATED * nu0**0.5):
        return whiten(features, targets, nu0, precision)
    axes = np.linalg.qr(np.vstack(spanning).T)[0]
    rotated = [table @ axes for table in spanning]
    whitened = whiten(rotated[0], None if targets is None else rotated[1], nu0, precision)
    return replace(whitened, to_features=axes @ whitened.to_features)


def _column_scales(triangle: Floats) -> Floats:
    """Powers of two, so that dividing by them is exact."""
    return np.ldexp(1.0, np.frexp(np.abs(triangle).max(axis=0))[1])


def _is_well_conditioned(triangle: Floats) -> bool:
    sizes = np.linalg.svd(triangle / _column_scales(triangle), compute_uv=False)
    return len(sizes) == triangle.shape[1] and bool(sizes[-1] * WELL_CONDITIONED > sizes[0])


def _require_clear_gap(triangle: Floats, rank: int, features: Floats) -> None:
    """Raise unless the directions that are left out are absent, rather than lost in rounding.

    Powers of a large number have singular values that fall by a steady factor until they drown. A true dependence
    shows as one drop that is deeper than all those before it together.
    """
    sizes = np.linalg.svd(triangle, compute_uv=False)
    if not 0 < rank < len(sizes):
        return
    dropped = max(sizes[rank] / sizes[0], np.finfo(float).eps)
    if (sizes[rank - 1] / sizes[0]) ** 2 < CLEAR_GAP * dropped and len(distinct_rows(features)) > rank:
        raise NotEstimableError(
            f"Rounding hides whether the {features.shape[1]} features are independent: only {rank} directions stand "
            "out from it, and the others fade away with no clear gap. Centre and scale each variable before taking "
            f"its powers, as poly(x, 3) does in a formula, and use double precision; or set {argument('nu0')} > 0."
        )


def _independent_columns(triangle: Floats, noise: float) -> tuple[Indices, Floats]:
    """Keep each column that the earlier ones do not explain. Return them, and how the others are explained."""
    height, width = triangle.shape
    kept: list[int] = []
    axes = np.empty((height, 0))
    recipes = np.empty((width, 0))
    aliased = []
    for column in range(width):
        rest, recipe = triangle[:, column], np.eye(1, width, column)[0]  # rest == triangle @ recipe throughout
        for _ in range(2):
            parts = rest @ axes
            rest, recipe = rest - axes @ parts, recipe - recipes @ parts
        if (length := np.linalg.norm(rest)) <= noise * np.linalg.norm(recipe):
            aliased.append(recipe)
        else:
            kept.append(column)
            axes, recipes = np.column_stack([axes, rest / length]), np.column_stack([recipes, recipe / length])
    return np.array(kept, dtype=np.intp), np.reshape(aliased, (-1, width))


def _accurate_product(table: Floats, scales: Floats, basis: Floats) -> Floats:
    """Return ``table / scales @ basis`` with some 20 more bits, since its terms cancel.

    Both factors are split so that the leading parts have few enough bits to multiply and add without rounding.
    """

    def leading(matrix: Floats, axis: int) -> Floats:
        shift = np.ldexp(0.75, np.frexp(np.abs(matrix).max(axis=axis, keepdims=True))[1] + 53 - bits)
        return (matrix + shift) - shift

    bits = (52 - table.shape[1].bit_length()) // 2
    result = np.empty((len(table), basis.shape[1]))
    basis_head = leading(basis, 0)
    for block in blocks(*table.shape):
        head = leading(rows := table[block] / scales, 1)
        result[block] = head @ basis_head + (head @ (basis - basis_head) + (rows - head) @ basis)
    return result
