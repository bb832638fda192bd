"""Why a predicted pair may be missing from the native structure."""

import numpy as np

from engine.evaluation.mapping import MappedChain, matching_chains
from engine.model.alignment import Alignment
from engine.model.geometry import CB, CONTACT_DISTANCE

HIT, NEAR_MISS, OTHER_COPY, GAPPY, MISS, UNKNOWN = range(6)
VERDICTS = ("contact", "near miss", "between copies", "gappy column", "false", "unresolved")
_NEAR = 10.0
_GAPPY = 0.5


class VerdictClassifier:
    """Gives each predicted pair one of `VERDICTS`."""

    def __init__(self, native: MappedChain, sequence: str, alignment: Alignment | None) -> None:
        self._native = native
        chains = matching_chains(native.structure, sequence) if len(native.structure.chains) > 1 else []
        self._copies = [each.backbone[:, CB] for each in chains if each.chain.id != native.chain.id]
        self._gappy = alignment.depth < _GAPPY * alignment.rows if alignment else np.zeros(len(sequence), bool)

    def verdicts(self, pairs: np.ndarray) -> np.ndarray:
        """Returns indices into `VERDICTS`, (count,), for pairs (count, 2)."""
        i, j = pairs.T
        distance, own = self._native.distances[i, j], self._native.backbone[:, CB]
        between = np.zeros(len(pairs), bool)
        for copy in self._copies:
            for here, there in ((i, j), (j, i)):
                between |= np.linalg.norm(own[here] - copy[there], axis=1) < CONTACT_DISTANCE
        cases = [
            np.isnan(distance),
            distance < CONTACT_DISTANCE,
            between,
            distance < _NEAR,
            self._gappy[i] | self._gappy[j],
        ]
        return np.select(cases, [UNKNOWN, HIT, OTHER_COPY, NEAR_MISS, GAPPY], MISS)
