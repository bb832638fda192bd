"""HMMER's first filter, the best ungapped match (Eddy 2011, PLoS Comput Biol 7:e1002195), on a whole chunk at once.

Scores are whole numbers of thirds of a bit, as they are in HMMER's filter.
"""

import math
from functools import partial
from itertools import pairwise

import numpy as np
from pyhmmer.plan7 import HMM, Background

from contactscope.runtime.kernels import cached_kernel
from contactscope.runtime.threads import parallel_map
from contactscope.search import simd
from contactscope.search.chunks import AMINO, Chunk
from contactscope.search.simd import INT8_MAX, INT8_MIN, LANES

HMMER_P_VALUE = 0.02  # HMMER's own for this filter
_UNITS_PER_BIT = 3
_UNITS_PER_NAT = _UNITS_PER_BIT / math.log(2)
_EXIT_COST = _UNITS_PER_BIT  # of leaving the match for the flank, which has probability 1/2
_FLANK_LOOP_COST = 3 * _UNITS_PER_NAT  # HMMER's constant for all the flanking residues
_ROUNDING_SLACK = 1  # covers rounding that differs from HMMER's
_MIN_ODDS = 1e-30
_SEAM_COLUMNS = 2  # two of the lowest scores take any sum back to zero


@cached_kernel()
def best_diagonals(scores: np.ndarray, codes: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Returns (records,) each record's best ungapped match score, up to 255. `scores` is from `circular_scores`.

    Each SIMD lane follows one diagonal. Sums are held less 128, so that saturation keeps them from falling below zero.
    """
    width = scores.shape[1]
    period = width - LANES
    flat_scores = scores.ravel()
    best_scores = np.empty(len(bounds) - 1, np.int64)
    for record in range(len(best_scores)):
        residues = codes[bounds[record] : bounds[record + 1]]
        best = simd.lowest()
        for first_diagonal in range(0, period, LANES):
            column = first_diagonal
            sums = simd.lowest()
            done = 0
            while done < len(residues):
                lap = residues[done : done + period - column]  # until the columns wrap round
                for step in range(len(lap)):
                    sums = simd.saturating_add(sums, simd.load(flat_scores, lap[step] * width + column + step))
                    best = simd.maximum(best, sums)
                column = 0
                done += len(lap)
        best_scores[record] = simd.largest_lane(best) - INT8_MIN
    return best_scores


def circular_scores(scores: np.ndarray) -> np.ndarray:
    """Returns (codes, columns) match scores laid out for `best_diagonals`, as (codes, period + LANES) int8.

    The columns wrap round, so that every lane always has a diagonal to follow. A seam of lowest scores ends any match
    at the last column, and the first columns are repeated after it so that a vector can be loaded across it.
    """
    columns = scores.shape[1]
    period = math.ceil((columns + _SEAM_COLUMNS) / LANES) * LANES
    padded = np.pad(scores.clip(INT8_MIN, INT8_MAX), ((0, 0), (0, period - columns)), constant_values=INT8_MIN)
    return np.ascontiguousarray(np.hstack([padded, padded[:, :LANES]]), np.int8)


class Prefilter:
    """Tells which records' best ungapped match to a profile is good enough for a full search."""

    def __init__(self, profile: HMM) -> None:
        emissions = np.asarray(profile.match_emissions)[1:]  # type: ignore[attr-defined]
        odds = emissions / np.asarray(Background(AMINO).residue_frequencies)
        scores = np.zeros((AMINO.Kp, profile.M))  # an ambiguous residue scores 0
        scores[: AMINO.K] = np.round(_UNITS_PER_NAT * np.log(odds.T.clip(_MIN_ODDS)))
        self._scores = circular_scores(scores)

        # Read from the vector, since `m_mu` raises in pyhmmer 0.12.
        self._gumbel_mu, self._gumbel_lambda = np.asarray(profile.evalue_parameters.as_vector())[:2]
        entry_cost = round(_UNITS_PER_NAT * math.log(profile.M * (profile.M + 1) / 2))
        self._fixed_cost = entry_cost + _EXIT_COST + _FLANK_LOOP_COST - _ROUNDING_SLACK

    def _best_scores(self, chunk: Chunk, threads: int) -> np.ndarray:
        """Returns (records,) from `best_diagonals`, with an equal share of the records for each thread."""
        if threads == 1:
            return best_diagonals(self._scores, chunk.codes, chunk.bounds)
        cuts = np.linspace(0, len(chunk.lengths), threads + 1).astype(int)
        shares = [chunk.bounds[first : last + 1] for first, last in pairwise(cuts)]
        return np.concatenate(parallel_map(partial(best_diagonals, self._scores, chunk.codes), shares))

    def p_values(self, chunk: Chunk, threads: int = 1) -> np.ndarray:
        """Returns (records,) the chance of so good a match in an unrelated sequence; at most about HMMER's own."""
        lengths = chunk.lengths
        flank_cost = 2 * np.round(_UNITS_PER_NAT * np.log((lengths + 3) / 3))
        null_score = -_UNITS_PER_NAT * (lengths * np.log1p(1 / lengths) + np.log1p(lengths))
        best_scores = self._best_scores(chunk, threads)
        bits = (best_scores - self._fixed_cost - flank_cost - null_score) / _UNITS_PER_BIT
        return -np.expm1(-np.exp(-self._gumbel_lambda * (bits - self._gumbel_mu)))
