"""The package's exceptions."""

from typing import Any


class DesignError(Exception):
    """Base of every error that the package raises."""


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
