"""Finds stretches of a structure whose backbone fits the prediction far better with the sequence slid along it."""

from typing import NamedTuple

import numpy as np

from contactscope.model.distogram import CENTRES, EDGES, Distogram, LocalStructure
from contactscope.model.geometry import BONDED_CA_DISTANCE, CA, distance_matrix, side_chain_points, torsions

SHIFTS = (1, -1, 2, -2, 3, -3, 4, -4)
_SHORTEST = 6  # residues
_NEAR = 10.0  # ångströms; further pairs are many, and say little of a residue's identity
_FLOOR = 0.5  # of the odds, so that no single wrong prediction decides
_TORSION_WEIGHT = 2.0
_OUTLIERS = 0.1  # the share of torsions that may lie anywhere
_LEAST_GAIN = 35.0  # in log odds
_COST_OF_AN_END = 35.0  # likewise, unless it is at a break in the chain, where a builder loses count
_MOST_ERRORS = 20

_SHELLS = np.diff(EDGES, prepend=3) * CENTRES[:-1] ** 1.5
_BACKGROUND = np.append(0.4 * _SHELLS / _SHELLS.sum(), 0.6)
"""(BINS,) the distribution of distances in any compact chain."""


class RegisterError(NamedTuple):
    """The backbone at each position from `start` up to `stop` belongs to the residue `shift` positions on."""

    start: int
    stop: int
    shift: int
    gain: float
    """In the log odds of the predicted distances and torsions once it is mended, less the cost of its ends."""


class _Threading:
    """One chain's backbone, and the odds of its near pairs under other residues' predictions."""

    def __init__(self, distogram: Distogram, local: LocalStructure, sequence: str, backbone: np.ndarray) -> None:
        self._distogram = distogram
        self._local = local
        self._length = len(sequence)
        self._is_glycine = np.array(list(sequence)) == "G"
        self._ca = backbone[:, CA]
        self._cb = side_chain_points(backbone)
        self._angles = torsions(backbone)
        near = np.argwhere(distance_matrix(self._cb) < _NEAR)
        self.pairs = near[np.abs(near[:, 0] - near[:, 1]) > 1]
        """(count, 2) in both orders."""

    def _moved(self, positions: np.ndarray, shift: int) -> np.ndarray:
        return (positions + shift).clip(0, self._length - 1)

    def log_odds(self, first_shift: int, second_shift: int) -> np.ndarray:
        """Returns (count,) for `pairs`, with the residues this many positions on at their two ends."""
        ends = self.pairs.T
        residues = np.stack([self._moved(ends[0], first_shift), self._moved(ends[1], second_shift)])
        first, second = np.where(self._is_glycine[residues, None], self._ca[ends], self._cb[ends])
        bins = np.searchsorted(EDGES, np.linalg.norm(first - second, axis=1))
        return np.log(self._distogram.probabilities[*residues, bins] / _BACKGROUND[bins] + _FLOOR)

    def torsion_odds(self, shift: int) -> np.ndarray:
        """Returns (L,) the log odds of phi and psi, under a von Mises distribution about each predicted angle."""
        predicted = self._local.torsions[self._moved(np.arange(self._length), shift)]
        certainty = np.linalg.norm(predicted, axis=-1).clip(0.01, 0.95)
        concentration = certainty * (2 - certainty**2) / (1 - certainty**2)
        cosines = (predicted[..., 0] * np.cos(self._angles) + predicted[..., 1] * np.sin(self._angles)) / certainty
        odds = np.exp(concentration * cosines.clip(-1, 1)) / np.i0(concentration)
        return np.nansum(np.log((1 - _OUTLIERS) * odds + _OUTLIERS), axis=1)

    def stretch_gains(self, shift: int, counted: np.ndarray) -> np.ndarray:
        """Returns (L + 1, L + 1) the gain from shifting each stretch, by start and stop. `counted` is an (L,) mask."""
        i, j = self.pairs.T
        as_built = self.log_odds(0, 0)
        weight = counted[i] & counted[j]
        # Across the stretch's ends, a shifted residue may land on or beside one that stays.
        one_end = (self.log_odds(shift, 0) - as_built) * weight * (np.abs(i - j) > abs(shift) + 2)
        both_ends = (self.log_odds(shift, shift) - as_built) * weight
        # A stretch's gain is the sum over its square: the diagonal has all that its residues gain by moving alone.
        terms = np.zeros((self._length + 1, self._length + 1), np.float32)
        terms[i + 1, j + 1] = both_ends / 2 - one_end
        own = _TORSION_WEIGHT * (self.torsion_odds(shift) - self.torsion_odds(0)) * counted
        np.fill_diagonal(terms[1:, 1:], np.bincount(i, one_end, self._length) + own)
        sums = terms.cumsum(0).cumsum(1)
        return sums.diagonal()[:, None] + sums.diagonal() - sums - sums.T


def _best_stretch(
    threading: _Threading, counted: np.ndarray, end_costs: np.ndarray, errors: list[RegisterError]
) -> RegisterError:
    """Returns the stretch and the shift that gain the most, net of the cost of its ends."""
    length = len(counted)
    before = np.append(0, counted.cumsum())
    taken = np.zeros(length + 1, int)
    for error in errors:
        taken[error.start + 1 :] += 1
    is_allowed = (before - before[:, None] >= _SHORTEST) & (taken == taken[:, None])
    is_allowed &= np.append(counted, False)[:, None] & np.append(False, counted)
    costs = np.where(is_allowed, end_costs[:, None] + end_costs, np.inf)
    candidates = []
    for shift in SHIFTS:
        gains = threading.stretch_gains(shift, counted)
        net = gains - costs
        net[: max(0, -shift)] = net[:, length + 1 - max(0, shift) :] = -np.inf  # the sequence would run out
        start, stop = map(int, np.unravel_index(net.argmax(), net.shape))
        candidates.append(RegisterError(start, stop, shift, float(net[start, stop])))
    return max(candidates, key=lambda each: each.gain)


def find_register_errors(
    distogram: Distogram, local: LocalStructure, sequence: str, backbone: np.ndarray
) -> list[RegisterError]:
    """Returns the register errors in one chain's (L, 5, 3) backbone, which is NaN where absent, in the chain's order.

    Each error that is found is then left out, since its neighbours in space would seem to be shifted the other way.
    """
    threading = _Threading(distogram, local, sequence, backbone)
    counted = np.isfinite(backbone[:, CA, 0])
    is_bonded = np.linalg.norm(np.diff(backbone[:, CA], axis=0), axis=1) < BONDED_CA_DISTANCE
    end_costs = np.pad(_COST_OF_AN_END * is_bonded, 1).astype(np.float32)
    errors: list[RegisterError] = []
    while (
        len(errors) < _MOST_ERRORS and (best := _best_stretch(threading, counted, end_costs, errors)).gain > _LEAST_GAIN
    ):
        errors.append(best)
        counted[best.start : best.stop] = False
    return sorted(errors)
