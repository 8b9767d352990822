"""Classes by name: the paper's examples, and common dose-response and kinetic models."""

from .cells import *  # noqa: F403
from .examples import *  # noqa: F403
from .models import *  # noqa: F403
