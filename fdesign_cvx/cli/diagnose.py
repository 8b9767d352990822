"""``fdesign diagnose``."""

from argparse import Namespace
from typing import Any

import fdesign_cvx as fd

from .inputs.runs import design_in, noise_of
from .parser.options import keywords
from .report import Result, finish, frame_records, start


def run(args: Namespace) -> None:
    functions = start(args)
    noise = noise_of(args, functions)
    design = design_in(args, functions, args.design)
    diagnosis = fd.diagnose(functions, design, noise=noise, **keywords(args, "--effect --variance-ratio"))
    fields: dict[str, Any] = {
        "parameters": frame_records("parameter", diagnosis.parameters),
        "aliases": frame_records("parameter", diagnosis.aliases),
    }
    fields |= {name: getattr(diagnosis, name) for name in ("runs", "residual_df", "pure_error_df")}
    finish(args, functions, Result(diagnosis.summary, fields, diagnosis.to_frame, diagnosis.plot))
