"""An option that does nothing would mislead, and is refused."""

from argparse import Namespace

from ...errors import InputError
from ..parser.options import value_of


def refuse(args: Namespace, options: str, case: str) -> None:
    """Refuse any of these options, which do not apply to the case at hand."""
    for option in options.split():
        if value_of(args, option) is not None:
            raise InputError(f"{option} does not apply to {case}.")


def needs(args: Namespace, options: str, others: str) -> None:
    """Refuse any of these options, unless one of the others is given too."""
    if all(value_of(args, other) is None for other in others.split()):
        for option in options.split():
            if value_of(args, option) is not None:
                raise InputError(f"{option} goes with {' or '.join(others.split())}; give that too, or leave it out.")
