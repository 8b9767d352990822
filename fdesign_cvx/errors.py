"""The package's exceptions, whose messages know which of their words are arguments."""

import re
from collections.abc import Callable
from typing import Any

# Unicode's noncharacters, which no text holds, fence off an argument: its name, and its value as code and as text.
_OPEN, _SEPARATOR, _CLOSE = "\ufdd0", "\ufdd1", "\ufdd2"
_MENTION = re.compile(f"{_OPEN}(.*?){_SEPARATOR}(.*?){_SEPARATOR}(.*?){_CLOSE}", re.DOTALL)


def argument(name: str, value: Any = None) -> str:
    """Mention an argument in an error's message, so that each interface can spell it in its own way.

    Examples
    --------
    >>> error = InputError(f"Raise {argument('max_points', 3)}.")
    >>> str(error), error.arguments, error.worded(lambda name, value: f"--{name} {value}")
    ('Raise max_points=3.', ('max_points',), 'Raise --max_points 3.')
    """
    code, text = ("", "") if value is None else (f"={value!r}", str(value))
    return _OPEN + _SEPARATOR.join([name, code, text]) + _CLOSE


class DesignError(Exception):
    """Base of every error that the package raises.

    Attributes
    ----------
    arguments
        The names of the arguments that the message mentions.
    """

    def __init__(self, message: str = "") -> None:
        #: The message with its `argument` mentions, from which another error's message can be built.
        self.template = str(message)
        self.arguments = tuple(dict.fromkeys(name for name, _, _ in _MENTION.findall(self.template)))
        super().__init__(self.worded(lambda name, value: None))

    def worded(self, spell: Callable[[str, str], str | None]) -> str:
        """Return the message with ``spell(name, value)`` for each argument; where that is None, as in Python."""
        return _MENTION.sub(lambda mention: spell(mention[1], mention[3]) or mention[1] + mention[2], self.template)


class InputError(DesignError, ValueError):
    """An argument or a file cannot be used; the message names the place and the way out."""


class InfeasibleError(DesignError):
    """No design meets the constraints, or every one that does has an infinite value."""


class NotEstimableError(InfeasibleError, InputError):
    """The features cannot estimate what was asked, under any design."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a solve. ``design`` is the best design found, with valid bounds."""

    def __init__(self, design: Any) -> None:
        super().__init__(design)
        self.design = design

    def __str__(self) -> str:
        return "the best design so far is this exception's `design`"
