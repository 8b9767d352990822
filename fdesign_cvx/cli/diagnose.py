"""``fdesign diagnose``."""

from argparse import Namespace

import fdesign_cvx as fd

from ..errors import InputError
from .inputs.runs import design_in, noise_of
from .parser.options import keywords
from .report import Result, finish, frame_records, start


def run(args: Namespace) -> None:
    functions = start(args)
    if (noise := noise_of(args, functions)) is None:
        raise InputError(
            "Standard errors need --noise, --cv or --family. With --noise 1 they are in units of the noise."
        )
    design = design_in(args, functions, args.design)
    diagnosis = fd.diagnose(functions, design, noise=noise, **keywords(args, "--effect --variance-ratio"))
    fields = {
        "parameters": frame_records("parameter", diagnosis.parameters),
        "aliases": frame_records("parameter", diagnosis.aliases),
        "residual_df": diagnosis.residual_df,
    }
    finish(args, functions, Result(diagnosis.summary, fields, diagnosis.to_frame, diagnosis.plot))
