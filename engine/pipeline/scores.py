"""Scores a prediction or a model against a native structure, for the window, the commands and the reports alike."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from engine.evaluation.contacts import TOPS, Evaluator
from engine.evaluation.mapping import MappedChain, map_own_model, map_structure
from engine.evaluation.models import FEWEST_COMMON_RESIDUES, ModelScores, score_model
from engine.model.contact_map import RANGES, ContactMap
from engine.model.geometry import nearness
from engine.model.record import Record
from engine.model.target import parse_residues


def _rounded(values: dict[str, float]) -> dict[str, float]:
    return {name: round(value, 2) for name, value in values.items()}


@dataclass(frozen=True, eq=False)
class Scores:
    """How well one prediction or model agrees with the native structure."""

    evaluator: Evaluator
    subject: ContactMap | MappedChain
    superposition: ModelScores | None
    """For a model."""

    @cached_property
    def contacts(self) -> ContactMap:
        """The prediction; or a model's pairs, nearest first."""
        if isinstance(self.subject, ContactMap):
            return self.subject
        return ContactMap.from_matrix("model", nearness(self.subject.distances))

    @cached_property
    def long_range(self) -> dict[str, float]:
        """Long-range precision in percent, at each of `TOPS`."""
        return self.evaluator.precision(self.contacts, "long")

    def report(self) -> dict[str, Any]:
        """Returns every measure, for JSON. Percentages have two decimals; ConEVA's measures are of the top L/5."""
        evaluator, contacts = self.evaluator, self.contacts
        return {
            "L": evaluator.length,
            "chain": evaluator.native.chain.id,
            "mapped_by": evaluator.native.mapped_by,
            "residues": evaluator.domain_label,
            "rounding": evaluator.rounding,
            "native": {name: len(evaluator.contacts(name)) for name in ("short", "medium", "long")},
            **(self.superposition.summary() if self.superposition else {}),
            "precision": {name: _rounded(evaluator.precision(contacts, name)) for name in RANGES},
            "ceiling": {name: _rounded({top: evaluator.ceiling(name, top) for top in TOPS}) for name in RANGES},
            "predicted": {name: len(contacts.ranks(name, evaluator.scored)) for name in RANGES},
            "measures": {name: _rounded(evaluator.measures(contacts, name, "L/5")) for name in RANGES},
        }


def score(evaluator: Evaluator, subject: ContactMap | MappedChain) -> Scores:
    """Returns the scores of a prediction or a model. TM-score and GDT-TS are over the native's scored residues."""
    if isinstance(subject, ContactMap):
        return Scores(evaluator, subject, None)
    native = np.where(evaluator.scored[:, None, None], evaluator.native.backbone, np.nan)
    return Scores(evaluator, subject, score_model(subject.backbone, native))


def evaluator_of(record: Record, rounding: str = "up") -> Evaluator | None:
    """Returns the evaluator for the record's native structure and domain, or None if it has no native."""
    if record.native is None:
        return None
    native = map_structure(record.native, record.target.sequence)
    return Evaluator(native, parse_residues(record.domain, len(record.target)), rounding)


def score_own_models(evaluator: Evaluator, record: Record) -> list[ModelScores]:
    """Returns the scores of the record's models, best first. Empty if they have too few of the scored residues."""
    models = [map_own_model(model, len(record.target)) for model in record.models]
    if not models or (models[0].resolved & evaluator.scored).sum() < FEWEST_COMMON_RESIDUES:
        return []
    return [found for model in models if (found := score(evaluator, model).superposition)]
