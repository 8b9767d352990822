"""``fdesign band``."""

from argparse import Namespace
from functools import partial

import fdesign_cvx as fd

from .inputs.runs import noise_of, observations_in
from .parser.options import keywords
from .report import Result, finish, records, start, summary_at_targets


def run(args: Namespace) -> None:
    functions = start(args)
    noise = noise_of(args, functions)
    places, observations = observations_in(args, functions, [args.observations])
    options = keywords(args, "--delta --variance-ratio --seed")
    band = fd.confidence_band(functions, places, observations, noise=noise, **options)
    fields = {name: getattr(band, name) for name in ("runs", "noise_df", "delta", "method", "certified", "assumes")}
    fields["noise"] = band.noise.describe().facts["noise"] if isinstance(band.noise, fd.noise.Noise) else band.noise
    fields["fit"] = dict(band.fit)
    fields["standard_errors"] = dict(band.standard_errors)
    limits = {"estimate": band.estimate, "lower": band.lower, "upper": band.upper}
    fields["band"] = records("point", band.targets, band.coordinates, **limits)
    summary = partial(summary_at_targets, band, functions)
    finish(args, functions, Result(summary, fields, band.to_frame, band.plot))
