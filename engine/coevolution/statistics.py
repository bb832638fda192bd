"""What the coevolution methods share: one pass for all their weights, and pair frequencies."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from engine.coevolution.design import Design
from engine.coevolution.weights import sequence_weights
from engine.model.alphabet import STATES, state_counts
from engine.runtime.job import Job


@dataclass(frozen=True, eq=False)
class Statistics:
    codes: np.ndarray
    """(rows, L)"""
    weights: dict[str, np.ndarray]
    """(rows,) under each program's own rule."""

    @classmethod
    def of(cls, codes: np.ndarray, job: Job) -> "Statistics":
        rows, length = codes.shape
        counts = state_counts(codes).astype(float)
        mean_identity = max((counts * (counts - 1)).sum() / max(rows * (rows - 1) * length, 1), 1e-3)
        limits = {
            "ccmpred": math.ceil(length / 5),
            "freecontact": length * 3 // 10 + 1,
            "gaussdca": max(1, int(length * min(0.5, 0.1216 / mean_identity))),
            "psicov": max(1, int(length * min(0.6, 0.1216 / mean_identity))),
        }
        return cls(codes, dict(zip(limits, sequence_weights(codes, list(limits.values()), job), strict=True)))

    def design(self, rule: str, device: torch.device) -> Design:
        return Design(self.codes, self.weights[rule], device)


def pair_frequencies(design: Design, job: Job) -> Tensor:
    """(21 L, 21 L) weighted."""
    size = design.length * STATES
    frequencies = torch.empty(size, size, device=design.device)
    for columns, states in design.tiles():
        job.progress(columns.start / design.length)
        product = torch.zeros_like(frequencies[:, states])
        for block in design.blocks:
            codes = block.codes[:, columns, None].long()
            shares = (block.weights / design.effective)[:, None, None].expand_as(codes)
            table = product.new_zeros(*codes.shape[:2], STATES).scatter_(2, codes, shares)
            product += block.transposed_times(table.flatten(1))
        frequencies[states] = design.fill_commonest(product, design.frequency[columns].flatten()).T
    return frequencies.clamp_min_(0)


def diagonal_blocks(matrix: Tensor, length: int) -> Tensor:
    """A view, (L, states, states), of each column's block with itself."""
    states = len(matrix) // length
    return matrix.view(length, states, length, states).diagonal(dim1=0, dim2=2).permute(2, 0, 1)


def reduce_blocks(matrix: Tensor, length: int, reduce: Callable[[Tensor], Tensor]) -> np.ndarray:
    """(L, L) from a function that turns (i, states, L, states) into (i, L)."""
    states = len(matrix) // length
    return torch.cat([reduce(rows) for rows in matrix.view(length, states, length, states).split(8)]).cpu().numpy()
