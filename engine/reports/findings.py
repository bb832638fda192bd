"""A validation in words, as a table and as JSON, for the window and the command alike."""

from typing import Any, NamedTuple

import numpy as np

from contactscope.evaluation.support import CANNOT_TELL, DISORDERED, JUDGEMENTS, SUPPORTED, SUSPECT
from contactscope.formats.tables import as_number, format_csv
from contactscope.model.domain_words import unpacked_parts
from contactscope.model.domains import find_domains
from contactscope.model.numbering import numbered_like
from contactscope.model.residue_search import describe_residues
from contactscope.model.target import Target
from contactscope.reports.validation import Validation

_NOTABLE_PERCENT = 20


class Finding(NamedTuple):
    """Something that a user should look at."""

    kind: str
    positions: np.ndarray
    """A stretch, or the two ends of a pair."""
    detail: str
    is_pair: bool = False

    def where(self, target: Target) -> str:
        """Returns the residues, in the target's numbering."""
        if self.is_pair:
            return " – ".join(map(target.residue_name, self.positions))
        return describe_residues(np.isin(np.arange(len(target)), self.positions), target)


def findings(validation: Validation) -> list[Finding]:
    """Returns the register errors, the suspect stretches, those that cannot be judged, and the broken predictions."""
    found = []
    prediction = validation.prediction
    for start, stop, shift, _ in validation.register_errors:
        detail = f"shift by {shift:+}: the backbone at n belongs to residue n {'+' if shift > 0 else '-'} {abs(shift)}"
        found.append(Finding("register error", np.arange(start, stop), detail))
    for start, stop in validation.stretches(SUSPECT):
        detail = f"support {validation.support.values[start:stop].mean():.0f}, where the prediction is sure of itself"
        found.append(Finding("suspect", np.arange(start, stop), detail))
    for start, stop in validation.stretches(CANNOT_TELL):
        found.append(Finding("cannot tell", np.arange(start, stop), "the prediction is too weak here"))
    for start, stop in validation.stretches(DISORDERED):
        found.append(Finding("disordered", np.arange(start, stop), "predicted to have no fixed structure; not judged"))
    pairs = prediction.pairs[validation.broken]
    for pair, score, distance in zip(
        pairs, prediction.scores[validation.broken], validation.distances(pairs), strict=True
    ):
        detail = f"probability {score:.2f}, but {distance:.1f} Å apart"
        found.append(Finding("broken prediction", pair, detail, is_pair=True))
    return found


def describe_validation(validation: Validation, numbered: Target | None = None) -> list[str]:
    """Returns the verdict on the whole structure, and then what it leaves open, in this target's numbering."""
    support = validation.support
    supported, suspect, unknown = map(support.share, (SUPPORTED, SUSPECT, CANNOT_TELL))
    if not supported + suspect + unknown:
        return ["Cannot tell: all of this structure's residues are predicted to be disordered."]
    if validation.verdict == "cannot tell":
        return [
            f"Cannot tell: {unknown:.0f}% of the residues have too few confident predictions within this structure.",
            "A deeper alignment helps most, unless it is a small fragment.",
        ]
    proviso = " where it can be judged" if validation.verdict == "supported" and unknown > _NOTABLE_PERCENT else ""
    sentences = [
        f"{validation.verdict.capitalize()}{proviso}. Mean support {support.mean:.1f}: {supported:.0f}% of the "
        f"residues are supported, {suspect:.0f}% are suspect, and {unknown:.0f}% cannot be judged."
    ]
    if (disordered := support.judgements == DISORDERED).any():
        residues = describe_residues(disordered, numbered or validation.target)
        sentences.append(f"Residues {residues} are predicted to be disordered, and are left out.")
    domains = find_domains(validation.prediction)
    for parts in unpacked_parts(domains, numbered or validation.target, validation.structure.resolved):
        sentences.append(f"The prediction cannot tell how residues {parts} pack together.")
    if validation.structure.structure.is_folded_here:
        sentences.append("This model was folded from a prediction, so agreement with it is no proof.")
    return sentences


def format_support_table(validation: Validation, numbered: Target) -> str:
    """Returns CSV with a row for each of the structure's residues, in this target's numbering."""
    table = validation.table(numbered)
    return format_csv([list(table), *zip(*table.values(), strict=True)])


def validation_report(validation: Validation) -> dict[str, Any]:
    """Returns all that was found, for JSON, in the structure's own numbers."""
    structure = validation.structure
    support = validation.support
    prediction = validation.prediction
    numbers = list(map(as_number, numbered_like(validation.target, structure).numbering))

    def chain(position: int) -> str:
        return structure.part_at(position)[0].chain.id

    def stretch(start: int, stop: int) -> dict[str, Any]:
        return {"chain": chain(start), "first": numbers[start], "last": numbers[stop - 1]}

    pairs, scores = prediction.pairs[validation.broken], prediction.scores[validation.broken]
    return {
        "structure": structure.structure.name,
        "chain": structure.chain.id,
        "verdict": validation.verdict,
        "support": round(support.mean, 1),
        "shifts": [stretch(error.start, error.stop) | {"shift": error.shift} for error in validation.register_errors],
        "suspect": [stretch(*span) for span in validation.stretches(SUSPECT)],
        "cannot_tell": [stretch(*span) for span in validation.stretches(CANNOT_TELL)],
        "disordered": [stretch(*span) for span in validation.stretches(DISORDERED)],
        "broken": [
            {"pair": list(map(structure.label, pair)), "probability": round(score, 2), "distance": round(distance, 1)}
            for pair, score, distance in zip(pairs, scores.tolist(), validation.distances(pairs).tolist(), strict=True)
        ],
        "residues": [
            {
                "chain": chain(position),
                "number": numbers[position],
                "support": round(float(support.values[position]), 1),
                "judgement": JUDGEMENTS[support.judgements[position]],
            }
            for position in np.flatnonzero(structure.resolved).tolist()
        ],
    }
