"""Checks structures against a prediction: where each is supported, suspect or out of register."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from contactscope.evaluation.assemblies import distances_to_copies
from contactscope.evaluation.register_errors import RegisterError, find_register_errors
from contactscope.evaluation.support import JUDGEMENTS, SUPPORTED, SUSPECT, NearPairs, Support
from contactscope.formats.tables import as_number
from contactscope.model.contact_map import ContactMap
from contactscope.model.geometry import CB
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.numbering import numbered_like
from contactscope.model.target import Target, runs
from contactscope.reports.verdicts import OTHER_COPY, VerdictClassifier

_STRONG = 0.9  # probability
_BROKEN_DISTANCE = 12.0  # ångströms
_SHORTEST_STRETCH = 4  # residues
_WHOLE_SHARE = 0.9
_LEAST_JUDGED = 25  # percent of the residues

_near_pairs: WeakKeyDictionary[ContactMap, NearPairs] = WeakKeyDictionary()


class Stretch(NamedTuple):
    """The positions from `start` up to `stop`."""

    start: int
    stop: int


def can_validate(prediction: ContactMap) -> bool:
    """Returns whether a prediction has the distances and torsions that a check needs."""
    return bool(prediction.distogram and prediction.local)


@dataclass(frozen=True, eq=False)
class Validation:
    """One structure, checked against a prediction for which `can_validate` holds. Each part is worked out on demand."""

    target: Target
    prediction: ContactMap
    structure: MappedChain

    def __repr__(self) -> str:
        name = self.structure.structure.name
        return (
            f"<Validation of {name}, chain {self.structure.chain.id}: {self.verdict}, support {self.support.mean:.1f}>"
        )

    def table(self, numbered: Target | None = None) -> dict[str, list]:
        """Returns columns with a row for each residue, in this target's numbering; by default, in the structure's."""
        numbered = numbered or numbered_like(self.target, self.structure)
        positions = np.flatnonzero(self.structure.resolved).tolist()
        shifts = np.zeros(len(numbered), int)
        for start, stop, shift, _ in self.register_errors:
            shifts[start:stop] = shift
        return {
            "chain": [numbered.chain_at(position).name for position in positions],
            "number": [as_number(numbered.numbering[position]) for position in positions],
            "residue": [numbered.sequence[position] for position in positions],
            "support": [round(value, 1) for value in self.support.values[positions].tolist()],
            "judgement": [JUDGEMENTS[judgement] for judgement in self.support.judgements[positions]],
            "shift": shifts[positions].tolist(),
        }

    @cached_property
    def support(self) -> Support:
        """For each position of the sequence."""
        prediction = self.prediction
        assert prediction.distogram is not None
        if prediction not in _near_pairs:
            _near_pairs[prediction] = NearPairs(prediction.distogram, prediction.chain_starts, prediction.disordered)
        return _near_pairs[prediction].support(self.structure.backbone)

    @property
    def can_tell(self) -> bool:
        """Whether the prediction can judge enough of the residues for a word on the whole."""
        return self.support.share(SUPPORTED) + self.support.share(SUSPECT) >= _LEAST_JUDGED

    @cached_property
    def register_errors(self) -> list[RegisterError]:
        """Those of each chain in turn. There are none unless the prediction can judge the structure."""
        distogram = self.prediction.distogram
        local = self.prediction.local
        errors = []
        assert distogram is not None
        assert local is not None
        if self.can_tell:
            for span in self.target.chain_spans:
                sequence, backbone = self.target.sequence[span], self.structure.backbone[span]
                for error in find_register_errors(distogram.part(span), local.part(span), sequence, backbone):
                    errors.append(error._replace(start=span.start + error.start, stop=span.start + error.stop))
        return [error for error in errors if self.prediction.disordered[error.start : error.stop].mean() < 0.5]

    def stretches(self, judgement: int) -> list[Stretch]:
        """Returns the runs of four or more residues of one chain that have this judgement."""
        return [
            Stretch(span.start + start, span.start + stop)
            for span in self.target.chain_spans
            for start, stop in runs(self.support.judgements[span] == judgement)
            if stop - start >= _SHORTEST_STRETCH
        ]

    def distances(self, pairs: np.ndarray) -> np.ndarray:
        """Returns (count,) the structure's CB-CB distances for (count, 2) pairs."""
        first, second = self.structure.backbone[pairs.T, CB]
        return np.linalg.norm(first - second, axis=1)

    @cached_property
    def broken(self) -> np.ndarray:
        """The ranks of the strong predictions that lie far apart, and do not touch between copies either."""
        ranks = np.flatnonzero(self.prediction.scores >= _STRONG)
        ranks = ranks[~self.prediction.disordered[self.prediction.pairs[ranks]].any(1)]
        ranks = ranks[self.distances(self.prediction.pairs[ranks]) > _BROKEN_DISTANCE]
        to_copies = distances_to_copies(self.structure, self.target.sequence)
        verdicts = VerdictClassifier(self.structure, to_copies, None).verdicts(self.prediction.pairs[ranks])
        return ranks[verdicts != OTHER_COPY]

    def prepared(self) -> "Validation":
        """Returns itself, with the slow work done on the caller's thread."""
        _ = self.support, self.register_errors, self.broken
        return self

    @property
    def verdict(self) -> str:
        """One of "supported", "partly suspect", "suspect" and "cannot tell", for the whole structure."""
        if not self.can_tell:
            return "cannot tell"
        if self.support.share(SUSPECT) > self.support.share(SUPPORTED):
            return "suspect"
        return "partly suspect" if self.register_errors or self.stretches(SUSPECT) else "supported"


def are_partial(validations: Sequence[Validation]) -> list[bool]:
    """Returns which structures lack over a tenth of the residues that the most complete loaded one has."""
    sizes = [int(validation.structure.resolved.sum()) for validation in validations]
    loaded = [
        size
        for size, validation in zip(sizes, validations, strict=True)
        if not validation.structure.structure.is_folded_here
    ]
    return [size < _WHOLE_SHARE * max(loaded or sizes) for size in sizes]


def ranks_of(validations: Sequence[Validation]) -> list[int]:
    """Returns each structure's rank from 1, by its mean support.

    Partial structures come after the others, so that a fragment does not outrank the whole. Models that were folded
    here come last, since they were made to fit a prediction.
    """
    keys = [
        (validation.structure.structure.is_folded_here, is_partial, -validation.support.mean)
        for validation, is_partial in zip(validations, are_partial(validations), strict=True)
    ]
    best_first = sorted(range(len(keys)), key=keys.__getitem__)
    return [best_first.index(index) + 1 for index in range(len(keys))]
