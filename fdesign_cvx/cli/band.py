"""``fdesign band``."""

from argparse import Namespace

import fdesign_cvx as fd

from .. import tables
from .problem import text_options
from .report import finish, records, start


def run(args: Namespace) -> None:
    problem = start(args)
    functions = problem.functions
    positions, observations = tables.read_observations(args.observations, functions, **text_options(args))
    points = [functions.points[position] for position in positions]
    band = fd.confidence_band(functions, points, observations, noise=args.noise, delta=args.delta, seed=args.seed)
    fields = {name: getattr(band, name) for name in ("runs", "noise", "delta", "method", "certified", "assumes")}
    limits = {"estimate": band.estimate, "lower": band.lower, "upper": band.upper}
    fields |= {"fit": dict(band.fit), "band": records("point", band.targets, **limits)}
    finish(args, problem, band.summary(), fields, band.to_frame, band.plot)
