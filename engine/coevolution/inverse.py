"""Inverts a large covariance matrix in place, in steps short enough to cancel between."""

import torch
from torch import Tensor

from engine.runtime.job import Job

_BLOCK = 384


def negative_inverse_(matrix: Tensor, job: Job) -> Tensor:
    """Minus the inverse of a positive definite matrix, by the block sweep operator on its lower triangle."""
    blocks = [slice(start, min(start + _BLOCK, len(matrix))) for start in range(0, len(matrix), _BLOCK)]
    for number, pivot in enumerate(blocks):
        job.progress(number / len(blocks))
        column = torch.cat([matrix[pivot, : pivot.start].T, matrix[pivot.start :, pivot]])
        inverse = torch.linalg.inv(column[pivot].cpu().double()).to(matrix)
        scaled = column @ inverse
        for rows in blocks:
            matrix[rows, : rows.stop].addmm_(scaled[rows], column[: rows.stop].T, alpha=-1)
        scaled[pivot] = -inverse
        matrix[pivot.start :, pivot], matrix[pivot, : pivot.start] = scaled[pivot.start :], scaled[: pivot.start].T
    for rows in blocks:
        matrix[: rows.start, rows] = matrix[rows, : rows.start].T
    return matrix
