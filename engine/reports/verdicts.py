"""Why a predicted pair may be missing from the native structure."""

import numpy as np

from contactscope.evaluation.assemblies import with_its_copies
from contactscope.evaluation.complexes import contacts_between
from contactscope.model.alignment import Alignment
from contactscope.model.geometry import CONTACT_DISTANCE
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.target import spans_of

HIT, NEAR_MISS, OTHER_COPY, GAPPY, MISS, UNKNOWN = range(6)
VERDICTS = ("contact", "near miss", "between copies", "gappy column", "false", "unresolved")
_NEAR = 10.0
_GAPPY = 0.5


class VerdictClassifier:
    """Gives each predicted pair one of `VERDICTS`."""

    def __init__(self, native: MappedChain, sequence: str, alignment: Alignment | None) -> None:
        self._native = native
        found = [np.zeros((0, 2), int)]
        may_have_copies = len(native.structure.chains) > 1 or native.structure.assemblies
        for part, span in zip(native.parts or [native], spans_of(native.chain_starts, len(sequence)), strict=True):
            anchor, copies = with_its_copies(part, sequence[span]) if may_have_copies else (part, [])
            found += [span.start + contacts_between(anchor, copy) for copy in copies]
        self.between_copies = np.unique(np.sort(np.concatenate(found), 1), axis=0)
        """(count, 2) the pairs, with i <= j, that touch between a chain and a copy of it."""
        self._gappy = np.zeros(len(sequence), bool)
        if alignment:
            for index, span in enumerate(alignment.chain_spans):
                rows = alignment.has_chain[:, index].sum() if native.parts else alignment.rows
                self._gappy[span] = alignment.depth[span] < _GAPPY * rows

    def verdicts(self, pairs: np.ndarray) -> np.ndarray:
        """Returns indices into `VERDICTS`, (count,), for pairs (count, 2)."""
        i, j = pairs.T
        distance = self._native.distances[i, j]
        key = [len(self._gappy), 1]
        between = np.isin(np.sort(pairs, 1) @ key, self.between_copies @ key)
        cases = [
            np.isnan(distance),
            distance < CONTACT_DISTANCE,
            between,
            distance < _NEAR,
            self._gappy[i] | self._gappy[j],
        ]
        return np.select(cases, [UNKNOWN, HIT, OTHER_COPY, NEAR_MISS, GAPPY], MISS)
