"""Checks that an alignment's rows belong to its query: that they are its family, and in register with it.

A profile is grown from the query, as in PSI-BLAST (Altschul et al. 1997) but on the columns as they are given. A row's
fit is its score on that profile, in standard deviations above what its own residues would score in any order.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from engine.model.alphabet import AMINO_ACIDS, GAP, STATES, state_counts

_SAMPLE = 1500  # rows
_ROWS_AT_ONCE = 4096
_PSEUDOCOUNTS = 6
_MOST_ROUNDS = 8
_SURE_FIT = 5.0  # for a row to join the profile
_DOUBTFUL_FIT = 3.5
_CHANCE_FIT = 1.6
_FEWEST_RESIDUES = 20
_FEWEST_STRANGERS = 3
SHIFTS = (1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6, 7, -7, 8, -8)

# Robinson & Robinson (1991), PNAS 88:8880.
_BACKGROUND = np.array([78, 51, 45, 54, 19, 43, 63, 74, 22, 51, 90, 57, 22, 39, 52, 71, 58, 13, 32, 64]) / 998


@cache
def _substitutions() -> np.ndarray:
    """Returns (20, 20) the probability that each row's amino acid is replaced by each column's, by BLOSUM62."""
    from Bio.Align import substitution_matrices

    blosum = substitution_matrices.load("BLOSUM62")
    half_bits = np.array([[blosum[first][second] for second in AMINO_ACIDS] for first in AMINO_ACIDS])
    odds = _BACKGROUND * 2 ** (half_bits / 2)
    return odds / odds.sum(1, keepdims=True)


def _profile(codes: np.ndarray) -> np.ndarray:
    """Returns (L, 21) the log odds, in bits, of each state in each column of (rows, L) codes. A gap's are 0."""
    counts = state_counts(codes)
    kinds = (counts[:, :GAP] > 0).sum(1, keepdims=True)
    shares = np.pad(1 / np.maximum(counts[:, :GAP] * kinds, 1), ((0, 0), (0, 1)))
    weights = shares[np.arange(codes.shape[1]), codes].sum(1) / np.maximum((codes != GAP).sum(1), 1)  # Henikoff's
    weighted = state_counts(codes, weights)[:, :GAP]
    totals = weighted.sum(1, keepdims=True)
    observed = np.where(totals > 0, weighted / np.maximum(totals, 1e-12), _BACKGROUND)
    evidence = kinds.mean() - 1
    frequencies = (evidence * observed + _PSEUDOCOUNTS * observed @ _substitutions()) / (evidence + _PSEUDOCOUNTS)
    return np.pad(np.log2(frequencies / _BACKGROUND), ((0, 0), (0, 1))).astype(np.float32)


def _fits(codes: np.ndarray, profile: np.ndarray) -> np.ndarray:
    """Returns (rows,) each row's fit to the profile."""
    fits = []
    for part in np.split(codes, range(_ROWS_AT_ONCE, len(codes), _ROWS_AT_ONCE)):
        is_residue = (part != GAP).astype(np.float32)
        residues = np.maximum(is_residue.sum(1, keepdims=True), 1)
        composition = state_counts(part.T)[:, :GAP].astype(np.float32) / residues
        expected = composition @ profile[:, :GAP].T
        variance = composition @ np.square(profile[:, :GAP]).T - np.square(expected)
        excess = profile[np.arange(len(profile)), part] - expected
        fits.append((excess * is_residue).sum(1) / np.sqrt((variance * is_residue).sum(1).clip(1e-6)))
    return np.concatenate(fits)
