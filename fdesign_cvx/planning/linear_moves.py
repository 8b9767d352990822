"""Moves for a linear class: each changes the information matrix by rank two, so its effect has a closed form."""

from dataclasses import replace

import numpy as np

from ..arrays import Indices, smallest
from ..classes.linear.frame import Frame, spread_sample
from ..classes.linear.linear_class import LinearClass
from ..results import Hardest
from .moves import Effects, Options

NUDGE = 1e-9  # added to M, so that moves into and out of singular plans can be ranked
NEARLY_SINGULAR = 1e6
SHORTLIST = 60
POWER = 10
FINE = 30
MEMORY = 0.0


class LinearObjective:
    """One of the five criteria, with a pool of the targets that plans have found hard."""

    def __init__(self, functions: LinearClass, frame: Frame, criterion: str) -> None:
        self.functions, self.frame, self.criterion = functions, frame, criterion
        self.width = 600
        self.work = 2e5 + len(frame.targets) * frame.rank * (1 + frame.rank / 20) + frame.rank**3
        self.hard = spread_sample(len(frame.targets), 1000)

    def judge(self, counts: Indices) -> tuple[float, str]:
        information = self.frame.information(counts / counts.sum())
        if self.criterion != "G":
            return self.frame.loss(self.criterion, information), ""
        variances = self.frame.variances(information)
        self.hard = np.union1d(self.hard, smallest(-variances, 50))
        return float(variances.max()), str(Hardest((), self.functions.target_points[variances.argmax()]))

    def moves(self, columns: Indices, counts: Indices) -> "LinearMoves":
        frame = self.frame
        if self.criterion == "G":
            targets = frame.targets[self.hard] @ frame.basis
        elif self.criterion == "I":
            targets = frame.target_root.T * np.sqrt(frame.target_root.shape[1])
        else:
            targets = frame.to_features
        local = replace(
            frame, points=frame.rows(columns), targets=targets, basis=np.eye(frame.rank), aliased=frame.aliased[:0]
        )
        return LinearMoves(local, self.criterion, int(counts.sum()))


class LinearMoves:
    def __init__(self, frame: Frame, criterion: str, total: int) -> None:
        self.frame, self.criterion, self.total = frame, criterion, total
        self.points = frame.points.T / np.sqrt(total)
        self.points = np.ascontiguousarray(self.points)
        self.ridge = frame.ridge.T @ frame.ridge + NUDGE * np.eye(frame.rank)
        self.targets = frame.targets / (np.abs(frame.targets).max() or 1.0)
        self.unit = np.abs(frame.targets).max() ** 2
        self.focus = 0.0

    def effects(self, counts: Indices, options: Options) -> Effects:
        sources, amounts, allowed = options
        used, rank = counts.nonzero()[0], self.frame.rank
        chosen = self.points[:, used]
        root = np.linalg.cholesky(chosen * counts[used] @ chosen.T + self.ridge)
        whiten = np.linalg.inv(root)
        points = whiten @ self.points
        own = np.einsum("ij,ij->j", points, points)
        cross = points[:, sources].T @ points
        gained, kept = own + 1 / amounts[:, None], (1 / amounts - own[sources])[:, None]
        ratio = gained * kept
        ratio += cross * cross
        work = 8e4 + len(counts) * (rank**2 * 0.08 + len(sources) * (4 + 0.05 * rank)) + 0.3 * rank**3
        if self.criterion == "D":
            loss = np.exp(-(2 * np.log(root.diagonal()).sum() + self.frame.log_det) / rank)
            scores = ratio * -(amounts * amounts * 1.0)[:, None]
        else:
            np.maximum(ratio, 1e-14 * gained / amounts[:, None], out=ratio)
            targets = self.targets @ whiten.T
            if self.criterion == "E":
                _, sizes, axes = np.linalg.svd(targets, full_matrices=False)
                targets = sizes[:, None] * axes
            variances = np.einsum("ij,ij->i", targets, targets)
            loss = self.unit * (
                variances.sum()
                if self.criterion == "A"
                else variances.mean()
                if self.criterion == "I"
                else variances.max()
            )
            guide = targets
            if self.criterion in "GE":
                focus = (variances / variances.max()) ** (POWER / 2)
                guide = targets * focus[:, None]
            reach = guide.T @ guide @ points
            spread = np.einsum("ij,ij->j", reach, points)
            scores = reach[:, sources].T @ points
            scores *= -2 * cross
            scores += gained * spread[sources, None]
            scores -= kept * spread
            scores /= ratio
            work *= 2
            if self.criterion in "GE":
                short = smallest(np.where(allowed, scores, np.inf).ravel(), SHORTLIST)
                row, sink = np.divmod(short, len(counts))
                leaving, coming = points[:, sources[row]].T @ targets.T, points[:, sink].T @ targets.T
                a, b, c = (
                    x[:, None] / ratio[row, sink, None] for x in (gained[row, sink], cross[row, sink], kept[row, 0])
                )
                first, second = a * leaving - b * coming, b * leaving + c * coming
                if self.criterion == "G":
                    after = variances + first * leaving - second * coming
                else:
                    after = np.linalg.eigvalsh(
                        np.diag(variances) + first[:, :, None] * leaving[:, None] - second[:, :, None] * coming[:, None]
                    )
                    work += len(short) * 60 * rank**2
                peak = after.max(axis=1)
                scores = np.full(scores.shape, np.inf)
                scores[row, sink] = peak * (np.abs(after / peak[:, None]).clip(0.1, 1) ** FINE).sum(axis=1) ** (
                    1 / FINE
                )
                work += after.size * (25 + 0.1 * rank)
        if whiten.diagonal().max() ** 2 > NEARLY_SINGULAR:
            loss = self.frame.loss(self.criterion, self.frame.information(counts / self.total))
        return Effects(loss, scores, work)
