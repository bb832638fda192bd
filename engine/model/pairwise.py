"""Lines up two versions of one protein's sequence."""

import numpy as np
from Bio.Align import PairwiseAligner

from engine.model.alphabet import GAP, encode


def align(sequence: str, other: str) -> np.ndarray:
    """(len(other),) each residue's position in `sequence`, or -1. Overhangs and long gaps are cheap."""
    aligner = PairwiseAligner(mode="global", match_score=2, mismatch_score=-1.5, wildcard="X")
    aligner.open_gap_score, aligner.extend_gap_score, aligner.end_gap_score = -8, -0.1, 0
    own, theirs = aligner.align(sequence, other)[0].indices
    return own[theirs >= 0]


def agreement(sequence: str, other: str, positions: np.ndarray) -> tuple[int, int]:
    """How many placed residues are the same, and how many differ. Unusual residues count as neither."""
    own, theirs = encode(sequence)[positions[positions >= 0]], encode(other)[positions >= 0]
    usual = (own != GAP) & (theirs != GAP)
    return int((usual & (own == theirs)).sum()), int((usual & (own != theirs)).sum())


def same_protein(sequence: str, other: str, positions: np.ndarray) -> bool:
    """Allows tags, missing parts and a few mutations; not a homolog."""
    same, different = agreement(sequence, other, positions)
    shorter = min(len(sequence), len(other))
    return same >= max(min(0.5 * shorter, 50), min(12, 0.7 * len(sequence))) and same >= 0.85 * (same + different)
