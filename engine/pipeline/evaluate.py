"""Judges a record's results against its native structure."""

from typing import Any

import numpy as np

from engine.evaluation.contacts import TOPS, Judge
from engine.evaluation.mapping import map_structure
from engine.evaluation.models import ModelScores, score_model
from engine.model.contact_map import RANGES, ContactMap
from engine.model.project import Record
from engine.model.target import parse_residues


def describe(judge: Judge) -> dict[str, Any]:
    return {
        "L": judge.length,
        "chain": judge.native.chain.id,
        "mapped_by": judge.native.mapped_by,
        "rounding": judge.rounding,
        "native": {name: len(judge.contacts(name)) for name in ("short", "medium", "long")},
    }


def judge_contacts(judge: Judge, prediction: ContactMap) -> dict[str, Any]:
    """Percentages to two decimals. ConEVA's measures are those of the top L/5."""

    def rounded(values: dict[str, float]) -> dict[str, float]:
        return {name: round(value, 2) for name, value in values.items()}

    return {
        "precision": {name: rounded(judge.precision(prediction, name)) for name in RANGES},
        "ceiling": {name: rounded({top: judge.ceiling(name, top) for top in TOPS}) for name in RANGES},
        "predicted": {name: len(prediction.ranks(name, judge.scored)) for name in RANGES},
        "measures": {name: rounded(judge.measures(prediction, name, "L/5")) for name in RANGES},
    }


def judge_of(record: Record, rounding: str) -> Judge | None:
    """None if the record has no native structure."""
    if record.structure is None:
        return None
    native = map_structure(record.structure, record.target.sequence, record.chain)
    return Judge(native, parse_residues(record.domain, len(record.target)), rounding)


def judge_models(judge: Judge, record: Record) -> list[ModelScores]:
    """On the residues that are both scored and folded; empty if there are too few."""
    if record.folding is None:
        return []
    models = [model.on_sequence(len(record.target)) for model in record.folding.models]
    shared = judge.scored & np.isfinite(models[0][:, 0, 0])
    native = np.where(shared[:, None, None], judge.native.backbone, np.nan)
    return [score_model(model, native) for model in models] if shared.sum() >= 4 else []
