"""The measures that the reports are made of, under the names that a front end needs to show them."""

from contactscope.evaluation.assemblies import partners_of
from contactscope.evaluation.contacts import Evaluator
from contactscope.evaluation.models import ModelScores
from contactscope.evaluation.support import ABSENT, CANNOT_TELL, JUDGEMENTS, SUSPECT, Support
from contactscope.pipeline.oligomers import oligomer_candidates

__all__ = [
    "ABSENT",
    "CANNOT_TELL",
    "JUDGEMENTS",
    "SUSPECT",
    "Evaluator",
    "ModelScores",
    "Support",
    "oligomer_candidates",
    "partners_of",
]
