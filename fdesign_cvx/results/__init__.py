"""What the verbs return: frozen, picklable records of arrays and labels."""

from .certificate import Bracket, Certificate, Limits
from .design import Design, Status, Step
from .evaluation import Evaluation, Hardest

__all__ = ["Bracket", "Certificate", "Design", "Evaluation", "Hardest", "Limits", "Status", "Step"]
