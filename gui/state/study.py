"""A record, with what is worked out from it on demand."""

from dataclasses import dataclass
from functools import cached_property

from engine.evaluation.contacts import Judge
from engine.evaluation.false_positives import Explainer
from engine.evaluation.models import ModelScores
from engine.model.distogram import LocalStructure
from engine.model.project import Record
from engine.pipeline.evaluate import judge_models, judge_of


@dataclass(frozen=True, eq=False)
class Study:
    record: Record
    rounding: str

    @cached_property
    def judge(self) -> Judge | None:
        return judge_of(self.record, self.rounding)

    @cached_property
    def explainer(self) -> Explainer | None:
        alignment = self.record.homologs.alignment if self.record.homologs else None
        return Explainer(self.judge.native, self.record.target.sequence, alignment) if self.judge else None

    @cached_property
    def model_scores(self) -> list[ModelScores]:
        return judge_models(self.judge, self.record) if self.judge else []

    @cached_property
    def precision(self) -> dict[str, dict[str, float]]:
        """Long-range, by method and top."""
        return (
            {name: self.judge.precision(each, "long") for name, each in self.record.contacts.items()}
            if self.judge
            else {}
        )

    @property
    def local(self) -> LocalStructure | None:
        return next((each.local for _, each in sorted(self.record.contacts.items()) if each.local), None)

    def prepared(self) -> "Study":
        """Does the slow work now, on the caller's thread. Raises if the native structure does not fit."""
        if self.judge:
            _ = self.judge.contacts("all"), self.explainer, self.model_scores, self.precision
        return self
