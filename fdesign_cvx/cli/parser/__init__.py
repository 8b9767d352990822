"""From the words of a command to its arguments. Nothing here imports NumPy, so that ``--help`` is instant."""

import argparse

from ... import __version__
from .commands import COMMANDS, INTRODUCTION
from .options import GROUPS, OPTIONS, POSITIONALS, attribute
from .spelling import as_option

__all__ = ["as_option", "parse"]

EVERYWHERE = ("--json", "--seed")
SHARED_GROUPS = ("what the truth may be", "where one can measure, in place of TABLE", "how to read TABLE")


def parse(argv: list[str]) -> argparse.Namespace:
    """Return the arguments; or print help or a usage error, and exit.

    Every option has an attribute, whatever the command. It is None, or an empty list, unless the option was given.
    """
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser("fdesign", description=INTRODUCTION, formatter_class=layout)
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, command in COMMANDS.items():
        subparser = subparsers.add_parser(
            name,
            help=command.purpose,
            usage=f"%(prog)s {command.usage} [options]",
            description=f"{command.purpose[0].upper()}{command.purpose[1:]}.\n\nexamples:\n{command.examples}",
            formatter_class=layout,
        )
        if argv[:1] == [name]:
            _add_arguments(subparser, name)
            return subparser.parse_intermixed_args(argv[1:])  # so that TABLE may be left out, or follow an option
    return parser.parse_args(argv or ["--help"])


def _add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    command = COMMANDS[name]
    taken = {*command.options.split(), *EVERYWHERE}
    parser.set_defaults(command=name, own_candidates=False, **dict.fromkeys(POSITIONALS))
    parser.set_defaults(**{attribute(option): settings.get("default") for option, settings in OPTIONS.items()})
    parser.add_argument("table", nargs="?", **POSITIONALS["table"])
    if command.file:
        parser.add_argument(command.file, **POSITIONALS[command.file])
    for title, options in GROUPS.items():
        group = parser.add_argument_group(title)
        for option, settings in options.items():
            if title in SHARED_GROUPS or option in taken:
                group.add_argument(option, **settings)
