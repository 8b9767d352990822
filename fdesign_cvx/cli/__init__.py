"""The ``fdesign`` command. Each subcommand has a module, imported only once the arguments have been parsed."""

import io
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from ..errors import DesignError
from .parser import as_option, parse

BAD_INPUT = 2
INTERRUPTED = 130
CLOSED_PIPE = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label need not fit the terminal's encoding
    notes = logging.getLogger("fdesign_cvx")
    notes.addFilter(wording := _Wording())
    try:
        args = parse(sys.argv[1:] if argv is None else list(argv))
        return import_module(f".{args.command}", __name__).run(args) or 0
    except DesignError as error:
        return _fail(error.worded(as_option), BAD_INPUT)
    except MemoryError:
        return _fail("There is not enough memory. Use fewer rows or columns, or a .npy table.", BAD_INPUT)
    except KeyboardInterrupt:
        return _fail("Interrupted.", INTERRUPTED)
    except BrokenPipeError:
        with suppress(OSError, AttributeError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush would fail too
        return CLOSED_PIPE
    finally:
        notes.removeFilter(wording)


class _Wording(logging.Filter):
    """Spell a note's arguments as options; and say it once, though a command may read a file for two purposes."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        if isinstance(record.args, tuple):
            record.args = tuple(arg.worded(as_option) if isinstance(arg, DesignError) else arg for arg in record.args)
        is_new = record.getMessage() not in self._said
        self._said.add(record.getMessage())
        return is_new


def _fail(message: str, status: int) -> int:
    print(f"fdesign: {message}", file=sys.stderr)
    return status
