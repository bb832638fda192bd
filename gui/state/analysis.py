"""A record, with the scores that are worked out from it on demand."""

from dataclasses import dataclass
from functools import cached_property

from engine.evaluation.contacts import Evaluator
from engine.evaluation.false_positives import VerdictClassifier
from engine.evaluation.models import ModelScores
from engine.model.distogram import LocalStructure
from engine.model.record import Record
from engine.pipeline.scores import evaluator_of, score, score_own_models


@dataclass(frozen=True, eq=False)
class Analysis:
    """Without a native structure, the scores are None or empty."""

    record: Record
    rounding: str

    @cached_property
    def evaluator(self) -> Evaluator | None:
        """For the record's native structure and domain."""
        return evaluator_of(self.record, self.rounding)

    @cached_property
    def classifier(self) -> VerdictClassifier | None:
        """Tells why a predicted pair is right or wrong."""
        if self.evaluator is None:
            return None
        alignment = self.record.homologs.alignment if self.record.homologs else None
        return VerdictClassifier(self.evaluator.native, self.record.target.sequence, alignment)

    @cached_property
    def model_scores(self) -> list[ModelScores]:
        """Of the record's own models, best first."""
        return score_own_models(self.evaluator, self.record) if self.evaluator else []

    @cached_property
    def precision(self) -> dict[str, dict[str, float]]:
        """Long-range, in percent, by method and top."""
        if self.evaluator is None:
            return {}
        return {name: score(self.evaluator, each).long_range for name, each in self.record.predictions.items()}

    @property
    def local(self) -> LocalStructure | None:
        """The predicted secondary structure and accessibility: `fusion`'s if there is one."""
        return next((each.local for _, each in sorted(self.record.predictions.items()) if each.local), None)

    def prepared(self) -> "Analysis":
        """Returns itself, with the slow work done on the caller's thread. Raises if the native does not fit."""
        if self.evaluator:
            _ = self.evaluator.contacts("all"), self.classifier, self.model_scores, self.precision
        return self
