"""What the networks predict between copies of one chain, as in a homo-oligomer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from contactscope.model.distogram import BINS, CONTACT_BINS

_PAIRS_PER_RESIDUE = 16


def _contact(probabilities: np.ndarray) -> np.ndarray:
    return probabilities[..., :CONTACT_BINS].sum(-1, dtype=np.float32).clip(0, 1)


@dataclass(frozen=True, eq=False)
class CopyDistances:
    """How near residue i of one copy of a chain comes to residue j of any other. Only the likelier pairs are kept."""

    pairs: np.ndarray
    """(count, 2) with i <= j, the likeliest contact first. In a complex, both are in a chain's first copy."""
    probabilities: np.ndarray
    """(count, BINS) float16, of the least CB-CB distance."""

    @classmethod
    def from_matrix(cls, probabilities: np.ndarray) -> "CopyDistances":
        """Returns the likelier pairs of one chain's symmetric (L, L, BINS) probabilities."""
        pairs = np.argwhere(np.tri(len(probabilities), dtype=bool).T).astype(np.int32)
        best = np.argsort(-_contact(probabilities)[*pairs.T], kind="stable")[: _PAIRS_PER_RESIDUE * len(probabilities)]
        return cls.joined([cls(pairs[best], probabilities[*pairs[best].T].astype(np.float16))])

    @classmethod
    def joined(cls, parts: Sequence["CopyDistances"]) -> "CopyDistances":
        """Returns the pairs of several chains or windows. A pair that several have keeps its likeliest."""
        pairs = np.concatenate([np.zeros((0, 2), np.int32), *(part.pairs for part in parts)])
        probabilities = np.concatenate([np.zeros((0, BINS), np.float16), *(part.probabilities for part in parts)])
        likeliest_first = np.argsort(-_contact(probabilities), kind="stable")
        _, first_of_each_pair = np.unique(pairs[likeliest_first], axis=0, return_index=True)
        kept = likeliest_first[np.sort(first_of_each_pair)]
        return cls(pairs[kept], probabilities[kept])

    @cached_property
    def scores(self) -> np.ndarray:
        """(count,) probabilities of contact, descending."""
        return _contact(self.probabilities)

    def placed_at(self, positions: np.ndarray) -> "CopyDistances":
        """Returns the same for a longer sequence, in which its residues have these ascending positions."""
        return CopyDistances(positions[self.pairs].astype(np.int32), self.probabilities)

    def part(self, positions: np.ndarray) -> "CopyDistances":
        """Returns the pairs among these ascending positions, counted as if there were no others."""
        is_inside = np.isin(self.pairs, positions).all(1)
        return CopyDistances(positions.searchsorted(self.pairs[is_inside]), self.probabilities[is_inside])
