"""What a plan will deliver, and how many runs it takes."""

from .diagnose import diagnose
from .size import runs_needed

__all__ = ["diagnose", "runs_needed"]
