"""From the parsed arguments to what the library takes: a class, a noise, runs."""

from argparse import Namespace

from ... import checks
from ...classes.base import FunctionClass
from ...errors import InputError
from .refusals import refuse
from .table_classes import curves_class, features_class

MODEL_OPTIONS = "--range --guess --quantity --grid"
REGION_OPTIONS = "--factor --where --mixture"


def read_class(args: Namespace) -> FunctionClass:
    """Return what the truth may be, with the places where it can be measured."""
    checks.whole("--seed", args.seed, least=0)
    if args.model:
        from .models import model_class

        refuse(args, "--class --formula --target-columns", "a --model")
        return model_class(args)
    if args.formula:
        from .formulas import formula_class

        refuse(args, f"{MODEL_OPTIONS} --target-columns" + " --class" * (args.kind != "linear"), "a --formula")
        return formula_class(args)
    if args.table is None and (args.factor or args.mixture):
        raise InputError("Factors need a model: give --formula linear, interactions or quadratic, or one of your own.")
    if args.table is None:
        raise InputError(
            f"A file is missing: give a TABLE, a --model, or --factor and --formula. See fdesign {args.command} --help."
        )
    refuse(args, MODEL_OPTIONS, "a table; it goes with --model")
    refuse(args, REGION_OPTIONS, "a table; it takes the place of one, with --formula or --model")
    return features_class(args) if args.kind == "linear" else curves_class(args)
