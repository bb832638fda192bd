"""Cuts a sequence into windows, tiles and fragments for the network, and blends its predictions."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np
import torch

from contactscope.model.distogram import CONTACT_BINS, Distogram

_PAIR_FIELDS = ("distance", "orientation")  # of `Prediction`; the others have one entry for each residue

# Each fragment's start and stop, in eighths of the sequence.
_LONG_FRAGMENTS = [(0, 6), (2, 8), (0, 4), (2, 6), (4, 8)]
_SHORT_FRAGMENTS = [(start, start + 2) for start in range(7)]
_MIN_LENGTH_FOR_LONG_FRAGMENTS = 70
_MIN_LENGTH_FOR_SHORT_FRAGMENTS = 400


class Prediction(NamedTuple):
    """The network's prediction in float32, with the arrays of `Distogram` and `LocalStructure`."""

    distance: np.ndarray
    """(L, L, BINS) probabilities."""
    orientation: np.ndarray
    """(L, L, 3)"""
    secondary: np.ndarray
    """(L, 3) probabilities."""
    accessibility: np.ndarray
    """(L,)"""
    torsions: np.ndarray
    """(L, 2, 2)"""

    @property
    def contact(self) -> np.ndarray:
        """(L, L) probabilities of a CB-CB distance under 8 Å."""
        return self.distance[..., :CONTACT_BINS].sum(-1).clip(0, 1)

    @property
    def distogram(self) -> Distogram:
        """The distances and orientations, as they are kept."""
        # torch halves ten times as quickly as NumPy.
        return Distogram(*(torch.from_numpy(values).half().numpy() for values in (self.distance, self.orientation)))


def windows(length: int, size: int) -> list[np.ndarray]:
    """Returns the positions of evenly spaced windows of up to `size` residues, which overlap by half or more."""
    last_start = max(0, length - size)
    count = math.ceil(last_start / (size // 2)) + 1
    starts = np.linspace(0, last_start, count).astype(int)
    return [start + np.arange(min(size, length)) for start in starts]


def uncovered(length: int, size: int) -> np.ndarray:
    """Returns an (L, L) mask of the pairs that lie in no single window."""
    mask = np.ones((length, length), bool)
    for window in windows(length, size):
        span = slice(window[0], window[-1] + 1)
        mask[span, span] = False
    return mask


def tiles(length: int, size: int) -> list[np.ndarray]:
    """Returns the positions of tiles that hold every uncovered pair. A tile is two stretches of up to half a window."""
    mask = uncovered(length, size)
    stretches = np.array_split(np.arange(length), math.ceil(length / (size // 2)))
    return [
        np.concatenate([first, second])
        for first, second in combinations(stretches, 2)
        if mask[np.ix_(first, second)].any()
    ]


def fragments(length: int) -> list[slice]:
    """Returns overlapping stretches at up to three scales, so that any domain is nearly alone in one of them."""
    eighths = []
    if length >= _MIN_LENGTH_FOR_LONG_FRAGMENTS:
        eighths += _LONG_FRAGMENTS
    if length >= _MIN_LENGTH_FOR_SHORT_FRAGMENTS:
        eighths += _SHORT_FRAGMENTS
    return [slice(length * start // 8, length * stop // 8) for start, stop in eighths]


def taper(length: int) -> np.ndarray:
    """Returns (L,) weights that rise linearly from 1 at each end to the middle."""
    from_start = np.arange(length) + 1
    return np.minimum(from_start, from_start[::-1])


class Blend:
    """Accumulates a weighted mean of predictions for parts of a sequence."""

    def __init__(self, length: int) -> None:
        self._length = length
        self._sums: dict[str, np.ndarray] = {}
        self._pair_weight = np.zeros((length, length), np.float32)
        self._residue_weight = np.zeros(length, np.float32)

    def add(self, positions: np.ndarray, prediction: Prediction, weights: np.ndarray) -> None:
        """Adds a prediction for the residues at `positions`, each with a weight. A pair gets the lesser of its two."""
        residue_weight = weights.astype(np.float32)
        pair_weight = np.minimum.outer(residue_weight, residue_weight)
        pairs = np.ix_(positions, positions)
        for field, values in prediction._asdict().items():
            index, weight = (pairs, pair_weight) if field in _PAIR_FIELDS else (positions, residue_weight)
            if field not in self._sums:
                shape = (self._length,) * weight.ndim + values.shape[weight.ndim :]
                self._sums[field] = np.zeros(shape, np.float32)
            self._sums[field][index] += values * _broadcastable(weight, values)
        self._pair_weight[pairs] += pair_weight
        self._residue_weight[positions] += residue_weight

    def mean(self) -> Prediction:
        """Returns the weighted mean for the whole sequence. Every pair must have been added at least once."""
        means = {}
        for field, total in self._sums.items():
            weight = self._pair_weight if field in _PAIR_FIELDS else self._residue_weight
            means[field] = total / _broadcastable(weight, total)
        return Prediction(**means)


def _broadcastable(weight: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Returns `weight` with axes appended, so that it broadcasts over the channels of `values`."""
    return weight.reshape(weight.shape + (1,) * (values.ndim - weight.ndim))
