"""Lines up two versions of one protein's sequence."""

import numpy as np
from Bio.Align import PairwiseAligner

from contactscope.model.alphabet import GAP, encode
from contactscope.model.target import SAME_PROTEIN_IDENTITY


def align(sequence: str, other: str) -> np.ndarray:
    """Returns (len(other),) each residue's position in `sequence`, or -1. Overhangs and long gaps are cheap."""
    aligner = PairwiseAligner(mode="global", match_score=2, mismatch_score=-1.5, wildcard="X")
    aligner.open_gap_score = -8
    aligner.extend_gap_score = -0.1
    aligner.end_gap_score = 0
    in_sequence, in_other = aligner.align(sequence, other)[0].indices
    return in_sequence[in_other >= 0]


def best_offsets(sequence: str, other: str, numbers: np.ndarray) -> np.ndarray:
    """Returns the offsets that, added to the numbers of `other`'s residues, put the most on their own letters.

    `numbers` is (len(other),), counted from 1. The offset nearest to 0 comes first.
    """
    codes = encode(other)
    residues, positions = np.nonzero((codes[:, None] == encode(sequence)) & (codes != GAP)[:, None])
    offsets, votes = np.unique(positions + 1 - numbers[residues], return_counts=True)
    best = offsets[votes == votes.max(initial=0)]
    return best[np.argsort(np.abs(best), kind="stable")]


def agreement(sequence: str, other: str, positions: np.ndarray) -> tuple[int, int]:
    """Returns how many aligned residues are identical, and how many differ. Non-standard ones count as neither.

    `positions` is from `align`.
    """
    aligned = positions >= 0
    codes = encode(sequence)[positions[aligned]]
    other_codes = encode(other)[aligned]
    standard = (codes != GAP) & (other_codes != GAP)
    identical = codes == other_codes
    return int((standard & identical).sum()), int((standard & ~identical).sum())


def same_protein(sequence: str, other: str, positions: np.ndarray) -> bool:
    """Returns whether two aligned sequences are one protein: with tags, missing parts or mutations, but no homolog."""
    same, different = agreement(sequence, other, positions)
    shorter = min(len(sequence), len(other))
    enough_overlap = same >= min(0.5 * shorter, 50)
    more_than_chance = same >= min(12, 0.7 * len(sequence))
    nearly_identical = same >= SAME_PROTEIN_IDENTITY * (same + different)
    return enough_overlap and more_than_chance and nearly_identical


def are_one_protein(sequence: str, other: str) -> bool:
    """Returns `same_protein` for two sequences that are not yet aligned."""
    return sequence == other or same_protein(sequence, other, align(sequence, other))
