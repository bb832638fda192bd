"""Scores a prediction or a model against a native structure, for the window, the commands and the reports alike."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from contactscope.evaluation.complexes import placements
from contactscope.evaluation.contacts import Evaluator
from contactscope.evaluation.dockq import DockingJudge, how_well
from contactscope.evaluation.mapping import map_own_model
from contactscope.evaluation.models import FEWEST_COMMON_RESIDUES, ModelScores, score_model
from contactscope.model.contact_map import COPIES, INTERFACE, RANGES, ContactMap
from contactscope.model.geometry import CONTACT_DISTANCE, nearness
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.record import Record
from contactscope.model.scorecard import LARGEST_COUNT, LARGEST_SHARE, JudgedContacts
from contactscope.model.target import MAX_LENGTH, parse_residues


def _rounded(values: dict[str, float]) -> dict[str, float]:
    return {name: round(value, 2) for name, value in values.items()}


def describe_model(scores: Mapping[str, Any], decimals: int = 3) -> str:
    """Returns a model's `summary` as a sentence, or three for a complex."""
    text = "TM-score {tm_score:.{n}f}, GDT-TS {gdt_ts:.{n}f}, RMSD {rmsd:.{m}f} Å, lDDT {lddt:.{n}f}."
    if "dockq" in scores:
        text += f" The chains are joined {how_well(scores['dockq'])}."
        text += " DockQ {dockq:.{n}f}: Fnat {fnat:.{n}f}, iRMSD {irmsd:.{m}f} Å, LRMSD {lrmsd:.{m}f} Å."
    return text.format(**scores, n=decimals, m=decimals - 1)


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
        return ContactMap.from_matrix("model", nearness(self.subject.distances), self.evaluator.native.chain_starts)

    @cached_property
    def long_range(self) -> dict[str, float]:
        """Long-range precision in percent, at each of `TOPS`."""
        return self.evaluator.precision(self.contacts, "long")

    @cached_property
    def interface(self) -> dict[str, float]:
        """Precision between the chains in percent, at top 10 and 50. Empty for one chain."""
        return self.evaluator.precision(self.contacts, INTERFACE) if self.evaluator.has_interface else {}

    @cached_property
    def between_copies(self) -> dict[str, float]:
        """As `interface`, between copies of a chain. Empty unless they are predicted, and touch in the native."""
        is_judged = self.contacts.copies and self.evaluator.sequence and len(self.evaluator.contacts(COPIES))
        return self.evaluator.precision(self.contacts, COPIES) if is_judged else {}

    def judged_contacts(self) -> JudgedContacts:
        """Returns as much of the contacts as any top of any range needs, each pair marked right or wrong."""
        evaluator = self.evaluator
        most = max(LARGEST_SHARE * evaluator.length, LARGEST_COUNT)
        distinct_ranges = ("short", "medium", "long", INTERFACE)
        ranks = np.concatenate([self.contacts.ranks(name, evaluator.scored)[:most] for name in distinct_ranges])
        pairs = self.contacts.pairs[np.sort(ranks)]
        positions = np.flatnonzero(evaluator.scored)
        return JudgedContacts(
            length=evaluator.length,
            span=(int(positions[0]), int(positions[-1]) + 1),
            chain_starts=evaluator.native.chain_starts,
            possible={name: evaluator.possible(name) for name in (*RANGES, INTERFACE)},
            pairs=pairs.astype(np.int16),
            is_right=evaluator.native.distances[*pairs.T] < CONTACT_DISTANCE,
            native_pairs=np.concatenate([evaluator.contacts("all"), evaluator.contacts(INTERFACE)]).astype(np.int16),
        )

    def report(self) -> dict[str, Any]:
        """Returns every measure, for JSON. Percentages have two decimals; ConEVA's measures are of the top L/5.

        A model of a complex that is past a target's limit of residues has no measures of its contacts.
        """
        evaluator = self.evaluator
        report = {
            "L": evaluator.length,
            "chain": evaluator.native.chain.id,
            "mapped_by": evaluator.native.mapped_by,
            "residues": evaluator.domain_label,
            "rounding": evaluator.rounding,
            **(self.superposition.summary() if self.superposition else {}),
        }
        if isinstance(self.subject, MappedChain) and self.subject.parts:
            report["model_chain"] = self.subject.chain.id
        is_too_large = evaluator.native.parts and len(evaluator.domain) > MAX_LENGTH
        return report if is_too_large else report | self._contact_report()

    def _contact_report(self) -> dict[str, Any]:
        evaluator = self.evaluator
        contacts = self.contacts
        between = [INTERFACE] if evaluator.has_interface else []
        between += [COPIES] if self.between_copies else []
        ranges = [*RANGES, *between]
        return {
            "native": {name: len(evaluator.contacts(name)) for name in ("short", "medium", "long", *between)},
            "precision": {name: _rounded(evaluator.precision(contacts, name)) for name in ranges},
            "ceiling": {
                name: _rounded({top: evaluator.ceiling(name, top) for top in evaluator.tops(name)}) for name in ranges
            },
            "predicted": {name: len(evaluator.ranked(contacts, name)[0]) for name in ranges},
            "measures": {name: _rounded(evaluator.measures(contacts, name, "L/5")) for name in RANGES},
        }


def score(evaluator: Evaluator, subject: ContactMap | MappedChain) -> Scores:
    """Returns the scores of a prediction or a model. TM-score and GDT-TS are over the native's scored residues.

    A complex is scored under the assignment of identical chains that suits it best.
    """
    if isinstance(subject, ContactMap):
        return Scores(evaluator.assigned_for(subject), subject, None)

    docking = None
    if evaluator.native.parts:
        judge = DockingJudge(subject, evaluator.native.chain_starts, evaluator.domain)
        evaluator = evaluator.assigned_by(judge.pair_dockq)
        docking = judge.scores(evaluator.native.parts)
    scored_backbone = np.where(evaluator.domain[:, None, None], evaluator.native.backbone, np.nan)
    return Scores(evaluator, subject, replace(score_model(subject.backbone, scored_backbone), docking=docking))


def evaluator_of(record: Record, rounding: str = "up") -> Evaluator | None:
    """Returns the evaluator for the record's native structure and domain, or None if it has no native."""
    if record.native is None:
        return None
    native, pools = placements(record.native, record.target)
    evaluator = Evaluator(
        native, parse_residues(record.domain, len(record.target)), rounding, pools, record.target.sequence
    )
    first = next(iter(record.predictions.values()), None)
    return evaluator.assigned_for(first) if first else evaluator


def score_own_models(evaluator: Evaluator, record: Record) -> list[ModelScores]:
    """Returns the scores of the record's models, best first. Empty if they have too few of the scored residues."""
    models = [map_own_model(model, len(record.target)) for model in record.models]
    if not models or (models[0].resolved & evaluator.scored).sum() < FEWEST_COMMON_RESIDUES:
        return []
    return [found for model in models if (found := score(evaluator, model).superposition)]
