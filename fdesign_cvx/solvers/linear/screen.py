"""Finding the highest score among very many points without scoring them all again."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Indices
from ...classes.linear.whitening import WhitenedFeatures, rows_of

MARGIN = 1.02  # far beyond rounding, so that the points just below the highest are scored too
WORST_CONDITION = 1e5  # of a root whose scores are accurate enough to bound others
MOST_SUSPECTS = 0.3  # as a share of the points; gathering more takes as long as a whole pass


@dataclass
class Screen:
    """Bounds new scores by those of the last whole pass: ``|y U| <= |y V| norm(V^-1 U)``.

    Attributes
    ----------
    root, scores
        V, and ``|y V|**2`` at each point.
    suspects
        The points that the last call scored; None if it scored all.
    """

    whitened: WhitenedFeatures
    root: Floats | None = None
    scores: Floats | None = None
    suspects: Indices | None = None

    def highest_scores(self, root: Floats, members: Indices) -> Floats:
        """Return ``|y @ root|**2`` at the new `suspects`. Any other point scores lower than one of the ``members``."""
        whitened = self.whitened
        self.suspects = self._suspects(root, members)
        if self.suspects is None:
            self.root = root
            self.scores = whitened.squared_norms(whitened.points, root)
            return self.scores
        return whitened.squared_norms(rows_of(whitened.points, self.suspects), root)

    def points(self, positions: Indices) -> Indices:
        """Return the points that some of the last scores belong to."""
        return positions if self.suspects is None else self.suspects[positions]

    def _suspects(self, root: Floats, members: Indices) -> Indices | None:
        if self.root is None or self.scores is None or not np.isfinite(self.root.sum() + root.sum()):
            return None
        axes, sizes, _ = np.linalg.svd(self.root, full_matrices=False)
        if len(sizes) < len(axes) or not sizes[-1] * WORST_CONDITION > sizes[0]:
            return None
        growth = np.linalg.norm((axes / sizes).T @ root, 2) ** 2
        level = np.square(self.whitened.images(members, root)).sum(axis=1).max()
        if not 0 < level < np.inf:
            return None
        is_suspect = self.scores >= level / (MARGIN * growth)
        return is_suspect.nonzero()[0] if np.count_nonzero(is_suspect) <= MOST_SUSPECTS * len(is_suspect) else None
