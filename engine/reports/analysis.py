"""A record, with the scores that are worked out from it on demand."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from contactscope.evaluation.assemblies import distances_to_copies, nearest_ends
from contactscope.evaluation.complexes import map_as_built, with_own_pool
from contactscope.evaluation.contacts import Evaluator
from contactscope.evaluation.mapping import OtherStructure, map_own_model, unscored_parts
from contactscope.evaluation.models import FEWEST_COMMON_RESIDUES, ModelScores
from contactscope.model.contact_map import COPIES, ContactMap
from contactscope.model.distogram import LocalStructure
from contactscope.model.domain_words import domains_of
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.project import Display
from contactscope.model.record import Record
from contactscope.model.restraints import RestraintList
from contactscope.model.structure import Role, Structure
from contactscope.model.target import parse_residues
from contactscope.pipeline.imports import doubt_about_numbering
from contactscope.reports.restraints import RestraintCheck
from contactscope.reports.scores import Scores, evaluator_of, score, score_own_models
from contactscope.reports.validation import Validation, can_validate
from contactscope.reports.verdicts import VerdictClassifier


def key_of(structure: Structure) -> str:
    """Returns what the display calls a loaded structure. No prediction's name has a colon."""
    return f"structure:{structure.name}"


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
        return VerdictClassifier(self.evaluator.native, self.evaluator.distances(COPIES), alignment)

    @cached_property
    def model_scores(self) -> list[ModelScores]:
        """Of the record's own models, best first."""
        return score_own_models(self.evaluator, self.record) if self.evaluator else []

    @cached_property
    def structures(self) -> dict[str, MappedChain]:
        """By key: the record's own models, best first; the loaded predicted structures; and the experimental ones."""
        record = self.record
        length = len(self.record.target)
        found = {f"model:{rank}": map_own_model(model, length) for rank, model in enumerate(record.models, 1)}
        for structure in sorted(record.structures, key=lambda each: each.role == Role.EXPERIMENTAL):
            if self.evaluator and structure is record.native and record.target.is_complex:
                found[key_of(structure)] = self.evaluator.native  # with the assignment of chains that is scored
                continue
            with suppress(OtherStructure):  # the sequence has been changed since
                found[key_of(structure)] = map_as_built(structure, record.target)
        return found

    @cached_property
    def domain(self) -> np.ndarray:
        """(L,) the residues that the user has focused on; by default, all."""
        return parse_residues(self.record.domain, len(self.record.target))

    @cached_property
    def _known_scores(self) -> dict[tuple[MappedChain, MappedChain], ModelScores | None]:
        own_models = zip(self.structures.values(), self.model_scores, strict=False)
        return {(model, self.evaluator.native): scores for model, scores in own_models if self.evaluator}

    def _evaluator_for(self, reference: MappedChain) -> Evaluator:
        """Returns the evaluator for any structure. Its identical chains can be taken in any order."""
        if self.evaluator and reference is self.evaluator.native:
            return self.evaluator
        placed, pools = with_own_pool(reference, self.record.target)
        return Evaluator(placed, self.domain, pools=pools, sequence=self.record.target.sequence)

    @cached_property
    def _to_copies(self) -> dict[MappedChain, np.ndarray]:
        return {}

    def distances(self, structure: MappedChain, range_name: str) -> np.ndarray:
        """Returns a structure's (L, L) distances for a range, as `Evaluator.distances` does."""
        if range_name != COPIES:
            return structure.distances
        if self.evaluator and structure is self.evaluator.native:
            return self.evaluator.distances(COPIES)
        if structure not in self._to_copies:
            placed, _ = with_own_pool(structure, self.record.target)
            self._to_copies[structure] = distances_to_copies(placed, self.record.target.sequence)
        return self._to_copies[structure]

    def ends_between_copies(self, structure: MappedChain, pairs: np.ndarray) -> np.ndarray:
        """Returns (count, 2, 3) each pair's CB atoms: one in the structure, and one in the copy where it is nearest.

        The second is NaN if the structure has no copy.
        """
        placed, _ = with_own_pool(structure, self.record.target)
        return nearest_ends(placed, self.record.target.sequence, pairs)

    def compared(self, structure: MappedChain, reference: MappedChain) -> ModelScores | None:
        """Returns one structure's scores on another, within the domain. None if they share too few residues."""
        if (structure, reference) not in self._known_scores:
            scores = None
            if (structure.resolved & reference.resolved & self.domain).sum() >= FEWEST_COMMON_RESIDUES:
                scores = score(self._evaluator_for(reference), structure).superposition
            self._known_scores[structure, reference] = scores
        return self._known_scores[structure, reference]

    def judged(self, structure: MappedChain) -> ModelScores | None:
        """Returns a structure's scores against the native; None without one, or for the native itself."""
        if self.evaluator is None or structure.structure is self.record.native:
            return None
        return self.compared(structure, self.evaluator.native)

    def is_superposed(self, key: str, display: Display) -> bool:
        """Returns whether the user wants this structure drawn on the one in 3D."""
        return (
            display.shows_native if self.structures[key].structure is self.record.native else key in display.superposed
        )

    def superposed(self, shown: MappedChain, display: Display) -> list[tuple[MappedChain, ModelScores]]:
        """Returns the structures to draw on the shown one, the native first, each with how that one lies on it."""
        found = list[tuple[MappedChain, ModelScores]]()
        for key, mapped in self.structures.items():
            is_native = mapped.structure is self.record.native
            other = self.evaluator.native if self.evaluator and is_native else mapped
            if mapped is not shown and self.is_superposed(key, display) and (scores := self.compared(shown, other)):
                found.insert(0 if is_native else len(found), (other, scores))
        return found

    @cached_property
    def _validations(self) -> dict[tuple[MappedChain, str], Validation]:
        return {}

    def with_distances(self, preferred: str) -> ContactMap | None:
        """Returns the named prediction, or another if that has no distances."""
        able = list(filter(can_validate, self.record.predictions.values()))
        return min(able, key=lambda each: (each.method != preferred, each.method != "fusion"), default=None)

    def validation(self, structure: MappedChain, preferred: str) -> Validation | None:
        """Returns a structure's check against the named prediction, or against another if that has no distances."""
        if not (prediction := self.with_distances(preferred)):
            return None
        check = Validation(self.record.target, prediction, structure)
        return self._validations.setdefault((structure, prediction.method), check)

    @cached_property
    def _restraint_checks(self) -> dict[tuple[RestraintList, MappedChain | None], RestraintCheck]:
        return {}

    def restraint_checks(self, structure: MappedChain | None) -> list[RestraintCheck]:
        """Returns each list of restraints, judged against this structure and the predicted distances."""
        checks = (
            RestraintCheck(own, self.record.target, structure, self.with_distances(""))
            for own in self.record.restraints
        )
        return [self._restraint_checks.setdefault((check.restraints, structure), check) for check in checks]

    @cached_property
    def native_warnings(self) -> list[str]:
        """About the parts of the native structure that are not scored."""
        return unscored_parts(self.evaluator.native, self.record.target.sequence) if self.evaluator else []

    @cached_property
    def doubts(self) -> dict[str, str]:
        """A warning for each imported list that fits the native clearly better with other numbers."""
        if self.evaluator is None:
            return {}
        native = self.evaluator.native
        predictions = self.record.predictions
        doubts = {name: doubt_about_numbering(prediction, native, name) for name, prediction in predictions.items()}
        return {name: f"{doubt.message.cause} Import it again to choose." for name, doubt in doubts.items() if doubt}

    @cached_property
    def _prediction_scores(self) -> dict[str, Scores]:
        if self.evaluator is None:
            return {}
        return {name: score(self.evaluator, prediction) for name, prediction in self.record.predictions.items()}

    @cached_property
    def precision(self) -> dict[str, dict[str, float]]:
        """Long-range, in percent, by method and top."""
        return {name: scores.long_range for name, scores in self._prediction_scores.items()}

    @cached_property
    def interface_precision(self) -> dict[str, dict[str, float]]:
        """Between a complex's chains, in percent, by method and top."""
        return {name: scores.interface for name, scores in self._prediction_scores.items()}

    @cached_property
    def copies_precision(self) -> dict[str, dict[str, float]]:
        """Between copies of a chain, likewise. It is empty for a method that cannot be judged there."""
        return {name: scores.between_copies for name, scores in self._prediction_scores.items()}

    @property
    def local(self) -> LocalStructure | None:
        """The predicted secondary structure and accessibility: `fusion`'s if there is one."""
        return next(
            (prediction.local for _, prediction in sorted(self.record.predictions.items()) if prediction.local), None
        )

    def carried_to(self, record: Record, rounding: str) -> "Analysis":
        """Returns the record's analysis. If only names, tracks or restraints differ, the scores carry over."""

        def scored(own: Record) -> tuple[object, ...]:
            return own.target.chains, own.results, own.structures, own.native_name, own.domain

        analysis = Analysis(record, rounding)
        if (scored(record), rounding) == (scored(self.record), self.rounding):
            vars(analysis).update(vars(self), record=record)
        return analysis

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
                self.copies_precision,
            )
        domains_of(self.record)
        if homologs := self.record.homologs:
            _ = homologs.alignment.depth, homologs.alignment.frequencies
        for structure in [*self.structures.values(), *([self.evaluator.native] if self.evaluator else [])]:
            if structure.structure.model_count > 1:
                _ = structure.contacts_in_any_model
        for structure in self.structures.values():
            if validation := self.validation(structure, ""):
                _ = validation.support
            for check in self.restraint_checks(structure):
                _ = check.report
        return self
