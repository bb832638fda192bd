"""The measures that the reports are made of, under the names that a front end needs to show them."""

from contactscope.evaluation.assemblies import partners_of
from contactscope.evaluation.contacts import Evaluator
from contactscope.evaluation.models import ModelScores
from contactscope.evaluation.support import ABSENT, CANNOT_TELL, DISORDERED, JUDGEMENTS, SUSPECT, Support

__all__ = [
    "ABSENT",
    "CANNOT_TELL",
    "DISORDERED",
    "JUDGEMENTS",
    "SUSPECT",
    "Evaluator",
    "ModelScores",
    "Support",
    "partners_of",
]
