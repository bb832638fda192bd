"""What the coevolution methods share: sequence weights, pair frequencies, and views of (21 L, 21 L) matrices."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from contactscope.coevolution.gpu_weights import weights_on
from contactscope.coevolution.one_hot import OneHotAlignment
from contactscope.model.alphabet import STATES, state_counts
from contactscope.runtime.devices import CPU
from contactscope.runtime.job import Job

_ADAPTIVE_THRESHOLD = 0.1216  # over the mean identity: the share of mismatches at which GaussDCA and PSICOV cluster
_MIN_MEAN_IDENTITY = 1e-3
_REDUCED_COLUMNS = 8  # at a time, which keeps the temporary arrays small


def _mean_identity(codes: np.ndarray) -> float:
    """Returns the share of columns in which two rows agree, averaged over all pairs of rows."""
    rows, length = codes.shape
    counts = state_counts(codes).astype(float)
    matches = (counts * (counts - 1)).sum()
    comparisons = rows * (rows - 1) * length
    return matches / max(comparisons, 1)


def _adaptive_limit(codes: np.ndarray, max_share: float) -> int:
    """Returns the mismatches under which GaussDCA and PSICOV cluster two rows. It is larger in a diverse alignment."""
    share = _ADAPTIVE_THRESHOLD / max(_mean_identity(codes), _MIN_MEAN_IDENTITY)
    return max(1, int(codes.shape[1] * min(max_share, share)))


@dataclass(frozen=True, eq=False)
class Statistics:
    """An encoded alignment with its sequence weights: the input of every coevolution method."""

    codes: np.ndarray
    """(rows, L) states 0-20."""
    weights: dict[str, np.ndarray]
    """(rows,) weights, by the name of the program whose rule gave them."""
    chain_starts: tuple[int, ...] = (0,)

    @classmethod
    def of(
        cls, codes: np.ndarray, job: Job, chain_starts: tuple[int, ...] = (0,), device: torch.device = CPU
    ) -> "Statistics":
        """Returns (rows, L) codes with their weights under every program's rule, from one pass over pairs of rows."""
        length = codes.shape[1]
        mismatch_limits = {
            "ccmpred": max(1, length // 5),  # more identical columns than 80% of L, rounded up
            "gremlin": math.ceil(length / 5),  # over 80% identity
            "freecontact": length * 3 // 10 + 1,  # at least 70% identity
            "gaussdca": _adaptive_limit(codes, max_share=0.5),
            "psicov": _adaptive_limit(codes, max_share=0.6),
        }
        weights = weights_on(device, codes, list(mismatch_limits.values()), job)
        return cls(codes, dict(zip(mismatch_limits, weights, strict=True)), chain_starts)

    def one_hot(self, weighting: str, device: torch.device) -> OneHotAlignment:
        """Returns the alignment on a device, under the weights that `weighting` names."""
        return OneHotAlignment(self.codes, self.weights[weighting], device)


def pair_frequencies(one_hot: OneHotAlignment, job: Job) -> Tensor:
    """Returns the (21 L, 21 L) weighted frequency with which each two states occur in one row."""
    size = one_hot.length * STATES
    frequencies = torch.empty(size, size, device=one_hot.device)
    for columns, states in one_hot.tiles():
        job.progress(columns.start / one_hot.length)
        tile = torch.zeros_like(frequencies[:, states])
        for block in one_hot.blocks:
            codes = block.codes[:, columns, None].long()
            row_shares = (block.weights / one_hot.m_eff)[:, None, None].expand_as(codes)
            weighted_rows = tile.new_zeros(*codes.shape[:2], STATES).scatter_(2, codes, row_shares)
            tile += block.transposed_times(weighted_rows.flatten(1))
        frequencies[states] = one_hot.fill_consensus_(tile, one_hot.frequencies[columns].flatten()).T
    return frequencies.clamp_min_(0)  # the consensus states' are differences, which rounding can take below 0


def diagonal_blocks(matrix: Tensor, length: int) -> Tensor:
    """Returns a writable view, (L, states, states), of each column's block with itself."""
    states = len(matrix) // length
    blocks = matrix.view(length, states, length, states)
    return blocks.diagonal(dim1=0, dim2=2).permute(2, 0, 1)


def reduce_blocks(matrix: Tensor, length: int, reduce: Callable[[Tensor], Tensor]) -> np.ndarray:
    """Returns (L, L) values, one for each pair of columns. `reduce` turns (i, states, L, states) into (i, L)."""
    states = len(matrix) // length
    blocks = matrix.view(length, states, length, states)
    return torch.cat([reduce(band) for band in blocks.split(_REDUCED_COLUMNS)]).cpu().numpy()
