"""The contacts that tell two structures of one protein apart, and which of them a prediction has."""

import numpy as np

from contactscope.model.contact_map import INTERFACE, ContactMap, in_range, separations
from contactscope.model.mapped_chain import MappedChain

APART = 10.0
"""Ångströms. A contact that is merely past 8 Å in the other structure is no difference."""
_LIKELY = 0.5  # probability


def unique_contacts(structure: MappedChain, other: MappedChain, chain_starts: tuple[int, ...]) -> np.ndarray:
    """Returns (count, 2): a structure's contacts, 6 or more apart or between chains, that lie apart in the other."""
    pairs = structure.contacts
    separation = separations(pairs[:, 0], pairs[:, 1], chain_starts)
    is_counted = in_range(separation, "all") | in_range(separation, INTERFACE)
    return pairs[is_counted & (other.distances[*pairs.T] > APART)]


def likely_pairs(prediction: ContactMap) -> np.ndarray:
    """Returns (count, 2) the pairs with a probability of 0.5 or more; or of plain scores, the top L."""
    if prediction.calibrated:
        return prediction.pairs[prediction.scores >= _LIKELY]
    return prediction.pairs[prediction.is_contact][: prediction.length]


def are_among(pairs: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Returns (count,) which of (count, 2) pairs are among the others, with their ends in the same order."""
    key = [1 << 16, 1]
    return np.isin(pairs @ key, others @ key)
