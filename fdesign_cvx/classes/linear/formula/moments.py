"""The mean of ``x x^T`` over a region, which is all that criterion I needs of it."""

import numpy as np

from ....arrays import Floats, blocks
from ....domain import Region
from ....domain.quadrature import independent_groups, quadrature
from .model import FormulaModel

NEGLIGIBLE = 1e-15  # an eigenvalue of the scaled moments below this share of the largest is rounding


def moments(model: FormulaModel, region: Region) -> Floats:
    """Return the uniform mean of ``x x^T``.

    Groups of factors that no variable, condition or mixture links are independent. Each column is a product over the
    groups, so each moment is a product of means, every one over few dimensions.
    """
    result = np.outer(model.scales, model.scales)
    for group in independent_groups(region, [variable.expression.factors for variable in model.variables.values()]):
        variables = [name for name, found in model.variables.items() if set(found.expression.factors) & set(group)]
        if variables:
            settings, weights = quadrature(region, group, _degree(model, variables))
            means = np.zeros_like(result)
            for block in blocks(len(settings), model.width, 1 << 20):
                part = model.part(region.columns(settings[block]), variables)
                means += (part.T * weights[block]) @ part
            result *= means
    return result


def moment_root(model: FormulaModel, region: Region) -> Floats:
    """Return R such that ``R.T @ R`` is `moments`."""
    matrix = moments(model, region)
    scales = np.sqrt(matrix.diagonal())
    scales[scales == 0] = 1
    sizes, axes = np.linalg.eigh(matrix / scales / scales[:, None])
    kept = sizes > NEGLIGIBLE * len(sizes) * sizes[-1]
    return (axes[:, kept] * np.sqrt(sizes[kept])).T * scales


def _degree(model: FormulaModel, variables: list[str]) -> int | None:
    """Return the degree of the product of two columns in these variables; None unless they are polynomials."""
    degrees = {}
    for name in variables:
        if (leading := model.variables[name].expression.leading()) is None:
            return None
        degrees[name] = leading.powers.total()
    return 2 * max(sum(degrees.get(name, 0) for name in block.variables) for block in model.blocks)
