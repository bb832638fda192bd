"""A record, with the scores that are worked out from it on demand."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from engine.evaluation.complexes import map_target
from engine.evaluation.contacts import Evaluator
from engine.evaluation.false_positives import VerdictClassifier
from engine.evaluation.mapping import MappedChain, OtherStructure, map_own_model, unscored_parts
from engine.evaluation.models import FEWEST_COMMON_RESIDUES, ModelScores
from engine.model.distogram import LocalStructure
from engine.model.record import Record
from engine.model.structure import Role
from engine.pipeline.additions import doubt_about_numbering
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
    def models(self) -> list[MappedChain]:
        """The record's own models, best first; then the predicted structures that were loaded for its sequence."""
        record = self.record
        models = [map_own_model(model, len(record.target)) for model in record.models]
        for structure in record.structures:
            if structure.role == Role.PREDICTED:
                with suppress(OtherStructure):  # the sequence has been changed since
                    models.append(map_target(structure, record.target))
        return models

    @cached_property
    def _loaded_model_scores(self) -> dict[int, ModelScores | None]:
        return {}

    def scores_of_model(self, rank: int) -> ModelScores | None:
        """Returns the scores of one of `models`, or None if it cannot be judged or is the native itself."""
        model, evaluator = self.models[rank], self.evaluator
        if rank < len(self.record.models):
            return self.model_scores[rank] if self.model_scores else None
        if not evaluator or model.structure is evaluator.native.structure:
            return None
        if rank not in self._loaded_model_scores:
            has_enough = (model.resolved & evaluator.scored).sum() >= FEWEST_COMMON_RESIDUES
            self._loaded_model_scores[rank] = score(evaluator, model).superposition if has_enough else None
        return self._loaded_model_scores[rank]

    @cached_property
    def native_warnings(self) -> list[str]:
        """About the parts of the native structure that are not scored."""
        return unscored_parts(self.evaluator.native, self.record.target.sequence) if self.evaluator else []

    @cached_property
    def doubts(self) -> dict[str, str]:
        """A warning for each imported list that fits the native clearly better with other numbers."""
        if self.evaluator is None:
            return {}
        native, predictions = self.evaluator.native, self.record.predictions
        doubts = {name: doubt_about_numbering(each, native, name) for name, each in predictions.items()}
        return {name: f"{each.doubt} Import it again to choose." for name, each in doubts.items() if each}

    @cached_property
    def precision(self) -> dict[str, dict[str, float]]:
        """Long-range, in percent, by method and top."""
        if self.evaluator is None:
            return {}
        return {name: score(self.evaluator, each).long_range for name, each in self.record.predictions.items()}

    @cached_property
    def interface_precision(self) -> dict[str, dict[str, float]]:
        """Between a complex's chains, in percent, by method and top."""
        if self.evaluator is None:
            return {}
        return {name: score(self.evaluator, each).interface for name, each in self.record.predictions.items()}

    @property
    def local(self) -> LocalStructure | None:
        """The predicted secondary structure and accessibility: `fusion`'s if there is one."""
        return next((each.local for _, each in sorted(self.record.predictions.items()) if each.local), None)

    def prepared(self) -> "Analysis":
        """Returns itself, with the slow work done on the caller's thread. Raises if the native does not fit."""
        if self.evaluator:
            _ = (
                self.evaluator.contacts("all"),
                self.classifier,
                self.model_scores,
                self.precision,
                self.doubts,
                self.interface_precision,
            )
        return self
