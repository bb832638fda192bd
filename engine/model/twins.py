"""Undoes the false pairs of two chains that are homologs of each other.

A search for either finds the same proteins. A row that has one of them on both sides, or two recent duplicates, makes
each column seem to coevolve with its twin in the other chain.
"""

from itertools import combinations

import numpy as np
from Bio.Align import PairwiseAligner, substitution_matrices

from contactscope.model.alignment import DASH, Alignment
from contactscope.model.alphabet import AMINO_ACIDS, GAP, encode

_PROBES = 12
_PROBE_LENGTH = 10
_HOMOLOGY_SCORE = 60  # by BLOSUM62; about E = 0.005 for two chains of 300 residues
_FEWEST_COMPARED = 15  # twin columns in which a row has both residues
_MARGIN = 0.1  # of identity, over that of two rows paired at random


def are_one_stretch(first: np.ndarray, second: np.ndarray) -> bool:
    """Returns whether two rows of letters, in any columns, hold much the same part of one protein."""
    shorter, longer = sorted((row[row != DASH].tobytes() for row in (first, second)), key=len)
    starts = range(0, len(shorter) - _PROBE_LENGTH + 1, max(1, len(shorter) // _PROBES))
    return 2 * sum(shorter[start : start + _PROBE_LENGTH] in longer for start in starts) > len(starts)


def _twin_columns(first: str, second: str) -> np.ndarray:
    """Returns (2, count) the positions that correspond in two sequences; none unless they are homologs."""
    aligner = PairwiseAligner(mode="local", substitution_matrix=substitution_matrices.load("BLOSUM62"))
    aligner.open_gap_score, aligner.extend_gap_score = -12, -1
    standard = ["".join(np.array([*AMINO_ACIDS, "X"])[encode(sequence)]) for sequence in (first, second)]
    if aligner.score(*standard) < _HOMOLOGY_SCORE:
        return np.zeros((2, 0), int)
    indices = aligner.align(*standard)[0].indices
    return indices[:, (indices >= 0).all(0)]


def _identity(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Returns (rows,) the identity of two sets of (rows, columns) codes; 0 where too little can be compared."""
    compared = ((first != GAP) & (second != GAP)).sum(1)
    identical = ((first == second) & (first != GAP)).sum(1)
    return np.where(compared >= _FEWEST_COMPARED, identical / np.maximum(compared, 1), 0)


def _false_pairs(pairs: Alignment) -> np.ndarray:
    """Returns (rows,) which rows of two chains, all of them paired, are no true partners."""
    first, second = pairs.chain_spans
    is_false = np.array([are_one_stretch(row[first], row[second]) for row in pairs.letters])
    own, twin = _twin_columns(pairs.query[first], pairs.query[second])
    if len(own):
        left = pairs.codes[:, own]
        right = pairs.codes[:, second.start + twin]
        by_chance = _identity(left, right[np.random.default_rng(0).permutation(pairs.rows)])
        usual_identity = np.median(by_chance[by_chance > 0]) if by_chance.any() else 0
        are_too_alike = _identity(left, right) > usual_identity + _MARGIN
        straight = _identity(left, left[:1]) + _identity(right, right[:1])
        crossed = _identity(left, right[:1]) + _identity(right, left[:1])
        is_false |= are_too_alike | (crossed > straight)
    is_false[0] = False
    return is_false


def without_twin_pairs(alignment: Alignment) -> tuple[Alignment, dict[tuple[int, int], int]]:
    """Returns the alignment with each false pair parted into rows of their own, and their count for each two chains."""
    counts = {}
    for first, second in combinations(sorted(set(alignment.first_copies)), 2):
        paired = np.flatnonzero(alignment.has_chain[:, [first, second]].all(1))
        parted = paired[_false_pairs(alignment.of_chains([first, second], paired))]
        if len(parted):
            counts[first, second] = len(parted)
            is_second = alignment.columns_of_protein(second)
            letters = np.vstack([alignment.letters, np.where(is_second, alignment.letters[parted], np.uint8(DASH))])
            letters[np.ix_(parted, is_second)] = DASH
            names = (*alignment.names, *(alignment.names[row] for row in parted))
            alignment = Alignment(letters, names, alignment.chain_starts)
    return alignment, counts
