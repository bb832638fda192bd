"""What the networks read from an alignment. Pair scores are scaled by their own spread, so any depth looks alike."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from engine.coevolution.inverse import negative_inverse_
from engine.coevolution.scores import apc
from engine.coevolution.weights import sequence_weights
from engine.model.alignment import Alignment
from engine.model.alphabet import CHARGE, GAP, HYDROPATHY, STATES, VOLUME, state_counts
from engine.runtime.job import Job

SINGLE_CHANNELS = 2 * STATES + 4
PAIR_CHANNELS = 18
MAX_ROWS = 20_000
_RIDGE = 3.5  # over the root of M_eff
_MAX_STATES = 12_000  # bounds the matrix to invert; the rarest states go first
_PROPERTIES = np.stack([np.append((each - each.mean()) / each.std(), 0) for each in (HYDROPATHY, CHARGE, VOLUME)])


@dataclass(frozen=True)
class WeightedRows:
    codes: np.ndarray
    """(rows, L)"""
    weights: np.ndarray
    """(rows,)"""

    @classmethod
    def of(cls, alignment: Alignment, job: Job) -> "WeightedRows":
        """Weights at 80% identity, on at most `MAX_ROWS` evenly spaced rows."""
        codes = alignment.codes[np.linspace(0, alignment.rows - 1, min(alignment.rows, MAX_ROWS)).astype(int)]
        return cls(codes, sequence_weights(codes, [math.ceil(0.2 * alignment.length)], job)[0])

    def columns(self, columns: np.ndarray) -> "WeightedRows":
        return WeightedRows(self.codes[:, columns], self.weights)

    def profile(self) -> np.ndarray:
        """(L, 21) weighted frequencies."""
        return state_counts(self.codes, self.weights) / self.weights.sum()


def single_features(rows: WeightedRows) -> Tensor:
    """(L, SINGLE_CHANNELS): the residue, the profile, its entropy and the depth."""
    profile, effective = rows.profile(), rows.weights.sum()
    filled = 1 - profile[:, GAP:]
    residues = profile[:, :GAP] / np.maximum(filled, 1e-6)
    entropy = -(residues * np.log(residues + 1e-9)).sum(1, keepdims=True)
    depth = np.log1p(np.minimum(effective * np.hstack([filled, np.ones_like(filled)]), 3000)) / 4
    mean_entropy = np.full_like(entropy, entropy.mean())
    channels = [np.eye(STATES)[rows.codes[0]], np.sqrt(residues), 1 - filled, entropy / 2, mean_entropy / 2, depth]
    return torch.from_numpy(np.hstack(channels)).float()


def _standardised(scores: Tensor) -> Tensor:
    """(..., L, L) over the root mean square of all but the nearest neighbours, compressed."""
    far = scores.triu(min(5, scores.shape[-1] - 1))
    spread = (far.square().sum() / far.count_nonzero().clamp_min(1)).sqrt()
    return (scores / spread.clamp_min(1e-12)).asinh().clamp(-6, 6)


def pair_features(rows: WeightedRows, job: Job) -> Tensor:
    """(L, L, PAIR_CHANNELS) from the covariance of the observed states and from its ridge-regularised inverse."""
    length, effective = rows.codes.shape[1], float(rows.weights.sum())
    profile = rows.profile()
    variable = np.where(profile < 1 - 1e-6, profile, 0)
    rare = np.clip(1.5 / effective, 0.003, 0.015)
    threshold = max(rare, np.quantile(variable, max(0, 1 - _MAX_STATES / variable.size)))
    columns, states = np.nonzero(variable > threshold)
    if not len(columns):
        return torch.zeros(length, length, PAIR_CHANNELS)
    frequency = torch.from_numpy(profile[columns, states]).float()
    share = rows.weights / effective

    covariance = torch.zeros(len(columns), len(columns))
    together = torch.zeros(length, length)
    for start in range(0, len(share), 512):
        job.progress(0.5 * start / len(share))
        codes, root = rows.codes[start : start + 512], torch.from_numpy(np.sqrt(share[start : start + 512, None]))
        centred = (torch.from_numpy(codes[:, columns] == states).float() - frequency) * root
        covariance.addmm_(centred.T, centred)
        filled = torch.from_numpy(codes != GAP) * root
        together.addmm_(filled.T, filled)

    column_of = torch.from_numpy(columns)

    def pooled(matrix: Tensor, left: np.ndarray, *rights: np.ndarray) -> list[Tensor]:
        """Sums over each pair of columns' states, weighted by `left` on one side and each of `rights` on the other."""
        half = torch.zeros(length, len(columns)).index_add_(0, column_of, matrix * torch.tensor(left).float()[:, None])
        return [
            torch.zeros(length, length).index_add_(1, column_of, half * torch.tensor(right).float()).fill_diagonal_(0)
            for right in rights
        ]

    def corrected(scores: Tensor) -> Tensor:
        return torch.from_numpy(apc(scores.numpy()))

    residue, gap, own = states != GAP, states == GAP, states == rows.codes[0, columns]
    covariance_norm = pooled(covariance.square(), residue, residue)[0].sqrt()
    rarity = residue / frequency.numpy()
    chi_square = pooled(covariance.square(), rarity, rarity)[0].log1p()
    covariance.diagonal().add_(_RIDGE / math.sqrt(effective))
    coupling = negative_inverse_(covariance, job.part(0.5, 0.9))

    norm = pooled(coupling.square(), residue, residue)[0].sqrt()
    typical = residue * np.sqrt(frequency.numpy())
    weighted_norm = pooled(coupling.square(), typical, typical)[0].sqrt()
    means = profile[:, :GAP] @ _PROPERTIES[:, :GAP].T / np.maximum(1 - profile[:, GAP:], 1e-6)
    properties = (_PROPERTIES[:, states] - means[columns].T) * residue
    channels = [
        *map(_standardised, (norm, corrected(norm), corrected(weighted_norm), corrected(covariance_norm))),
        _standardised(corrected(chi_square)),
        corrected(norm).mul(10).asinh().clamp(-6, 6),
        _standardised(pooled(coupling, gap, gap)[0]),
        _standardised(pooled(coupling, own, own)[0]),
        together,
        *_standardised(torch.stack([each for left in properties for each in pooled(coupling, left, *properties)])),
    ]
    return torch.stack(channels, -1)
