"""Cuts a protein into stretches for the networks, and blends their predictions."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from engine.model.distogram import CONTACT_BINS


class Prediction(NamedTuple):
    """Arrays as in `Distogram` and `LocalStructure`."""

    distance: np.ndarray
    orientation: np.ndarray
    secondary: np.ndarray
    accessibility: np.ndarray
    torsions: np.ndarray

    @property
    def contact(self) -> np.ndarray:
        """(L, L) probabilities."""
        return self.distance[..., :CONTACT_BINS].sum(-1).clip(0, 1)


def windows(length: int, size: int) -> list[np.ndarray]:
    """Positions of stretches that overlap by half or more."""
    count = max(0, math.ceil((length - size) / (size // 2))) + 1
    return [start + np.arange(min(size, length)) for start in np.linspace(0, max(0, length - size), count).astype(int)]


def uncovered(length: int, size: int) -> np.ndarray:
    """(L, L) the pairs that lie in no one window."""
    mask = np.ones((length, length), bool)
    for window in windows(length, size):
        mask[window[0] : window[-1] + 1, window[0] : window[-1] + 1] = False
    return mask


def tiles(length: int, size: int) -> list[np.ndarray]:
    """Positions of pairs of distant stretches, which between them hold every uncovered pair."""
    mask, parts = uncovered(length, size), np.array_split(np.arange(length), math.ceil(length / (size // 2)))
    return [np.concatenate(pair) for pair in combinations(parts, 2) if mask[np.ix_(*pair)].any()]


def pieces(length: int) -> list[slice]:
    """Overlapping stretches at up to three scales, so that any domain is nearly alone in one."""
    eighths = [(0, 6), (2, 8), (0, 4), (2, 6), (4, 8)] if length >= 70 else []
    eighths += [(start, start + 2) for start in range(7)] if length >= 400 else []
    return [slice(length * start // 8, length * stop // 8) for start, stop in eighths]


def taper(length: int) -> np.ndarray:
    """(L,) weights by which residues near the ends count least."""
    return np.minimum(np.arange(length, 0, -1), np.arange(length) + 1)


class Blend:
    """A weighted mean of predictions for parts of a sequence."""

    def __init__(self, length: int) -> None:
        self._sums: list[np.ndarray] = []
        self._pair_weight, self._single_weight = np.zeros((length, length), np.float32), np.zeros(length, np.float32)

    def add(self, positions: np.ndarray, part: Prediction, weights: np.ndarray) -> None:
        """A pair counts by the lesser of its residues' weights."""
        single = weights.astype(np.float32)
        pair, block = np.minimum.outer(single, single), np.ix_(positions, positions)
        if not self._sums:
            shapes = [self._pair_weight.shape + each.shape[2:] for each in part[:2]]
            shapes += [self._single_weight.shape + each.shape[1:] for each in part[2:]]
            self._sums = [np.zeros(shape, np.float32) for shape in shapes]
        for total, values in zip(self._sums[:2], part[:2], strict=True):
            total[block] += values * pair[..., None]
        for total, values in zip(self._sums[2:], part[2:], strict=True):
            total[positions] += (values.T * single).T
        self._pair_weight[block] += pair
        self._single_weight[positions] += single

    def mean(self) -> Prediction:
        pairs = [total / self._pair_weight[..., None] for total in self._sums[:2]]
        return Prediction(*pairs, *((total.T / self._single_weight).T for total in self._sums[2:]))
