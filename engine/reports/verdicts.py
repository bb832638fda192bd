"""Why a predicted pair may be missing from the native structure."""

import numpy as np

from contactscope.model.alignment import Alignment
from contactscope.model.contact_map import COPIES
from contactscope.model.geometry import CONTACT_DISTANCE
from contactscope.model.mapped_chain import MappedChain

HIT, NEAR_MISS, OTHER_COPY, GAPPY, MISS, UNKNOWN = range(6)
VERDICTS = ("contact", "near miss", "between copies", "gappy column", "false", "unresolved")
_NEAR = 10.0
_GAPPY = 0.5


class VerdictClassifier:
    """Gives each predicted pair one of `VERDICTS`."""

    def __init__(self, native: MappedChain, to_copies: np.ndarray, alignment: Alignment | None) -> None:
        """`to_copies` is (L, L), the native's `distances_to_copies`."""
        self._native = native
        self._to_copies = to_copies
        self.between_copies = np.argwhere(np.triu(self._to_copies < CONTACT_DISTANCE))
        """(count, 2) the pairs, with i <= j, that touch between a chain and a copy of it."""
        self._gappy = np.zeros(len(to_copies), bool)
        if alignment:
            for index, span in enumerate(alignment.chain_spans):
                rows = alignment.has_chain[:, index].sum() if native.parts else alignment.rows
                self._gappy[span] = alignment.depth[span] < _GAPPY * rows

    def verdicts(self, pairs: np.ndarray, range_name: str = "all") -> np.ndarray:
        """Returns indices into `VERDICTS`, (count,), for (count, 2) pairs that were predicted in a range."""
        if range_name == COPIES:
            return self._verdicts_between_copies(pairs)
        i, j = pairs.T
        distance = self._native.distances[i, j]
        cases = [
            np.isnan(distance),
            distance < CONTACT_DISTANCE,
            self._to_copies[i, j] < CONTACT_DISTANCE,
            distance < _NEAR,
            self._gappy[i] | self._gappy[j],
        ]
        return np.select(cases, [UNKNOWN, HIT, OTHER_COPY, NEAR_MISS, GAPPY], MISS)

    def _verdicts_between_copies(self, pairs: np.ndarray) -> np.ndarray:
        distance = self._to_copies[*pairs.T]
        cases = [np.isnan(distance), distance < CONTACT_DISTANCE, distance < _NEAR]
        return np.select(cases, [UNKNOWN, OTHER_COPY, NEAR_MISS], MISS)
