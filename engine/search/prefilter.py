"""HMMER's first filter, the best ungapped match (Eddy 2011, PLoS Comput Biol 7:e1002195), on a whole chunk at once."""

import math

import numba
import numpy as np
from pyhmmer.plan7 import HMM, Background

from engine.search.chunks import AMINO, Chunk
from engine.search.lanes import FLOOR, LANES, floor, largest, load, maximum, saturating_add

_CHANCE = 0.02  # HMMER's P-value for this filter
_UNITS = 3 / math.log(2)  # thirds of a bit in a nat
_SLACK = 1  # units; covers rounding that differs from HMMER's


@numba.njit(nogil=True, cache=True)
def best_diagonals(scores: np.ndarray, codes: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Each record's best sum of scores along a stretch of one diagonal, up to 255. `scores` is from `ring`."""
    width, flat = scores.shape[1], scores.ravel()
    period, found = width - LANES, np.empty(len(starts), np.int64)
    for record in range(len(starts)):
        residues, best = codes[starts[record] : starts[record] + lengths[record]], floor()
        for band in range(0, period, LANES):
            column, sums, done = band, floor(), 0
            while done < len(residues):
                lap = residues[done : done + period - column]
                for step in range(len(lap)):
                    sums = saturating_add(sums, load(flat, lap[step] * width + column + step))
                    best = maximum(best, sums)
                column, done = 0, done + len(lap)
        found[record] = largest(best) - FLOOR
    return found


def ring(scores: np.ndarray) -> np.ndarray:
    """(codes, columns) scores bent into a ring, so that every lane always has a diagonal to follow.

    Two lowest scores at the seam end any match, and the first columns are repeated after it.
    """
    period = math.ceil((scores.shape[1] + 2) / LANES) * LANES
    padded = np.pad(scores.clip(FLOOR, 127), ((0, 0), (0, period - scores.shape[1])), constant_values=FLOOR)
    return np.ascontiguousarray(np.hstack([padded, padded[:, :LANES]]), np.int8)


class Prefilter:
    def __init__(self, profile: HMM) -> None:
        emissions = np.asarray(profile.match_emissions)[1:]  # type: ignore[attr-defined]
        odds = emissions / np.asarray(Background(AMINO).residue_frequencies)
        scores = np.zeros((AMINO.Kp, profile.M))  # an ambiguous residue counts for nothing
        scores[: AMINO.K] = np.round(_UNITS * np.log(odds.T.clip(1e-30)))
        self._scores = ring(scores)
        location, slope = np.asarray(profile.evalue_parameters.as_vector())[:2]  # of the Gumbel; `m_mu` raises in 0.12
        bits = location - math.log(-math.log1p(-_CHANCE)) / slope
        entry_and_exit = round(_UNITS * math.log(profile.M * (profile.M + 1) / 2)) + 3
        self._threshold = 3 * bits + entry_and_exit + 3 * _UNITS - _SLACK

    def passing(self, chunk: Chunk) -> list[int]:
        """The records that HMMER would look at further."""
        lengths = chunk.lengths
        flanks = 2 * np.round(_UNITS * np.log((lengths + 3) / 3))
        null_model = -_UNITS * (lengths * np.log1p(1 / lengths) + np.log1p(lengths))
        best = best_diagonals(self._scores, chunk.codes, chunk.starts, lengths)
        return np.flatnonzero(best >= self._threshold + flanks + null_model).tolist()
