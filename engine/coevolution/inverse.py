"""Inverts a large covariance matrix in place, in steps short enough to cancel between."""

import torch
from torch import Tensor

from contactscope.runtime.job import Job

_BLOCK_SIZE = 384


def row_blocks(size: int) -> list[slice]:
    """Returns the stretches of rows in which a symmetric matrix's lower triangle is worked on."""
    return [slice(start, min(start + _BLOCK_SIZE, size)) for start in range(0, size, _BLOCK_SIZE)]


def add_product_(part: Tensor, left: Tensor, right: Tensor) -> None:
    """Adds `left @ right` to a part of a matrix. On Apple's GPUs, `addmm_` can lose what it writes to a slice."""
    if part.device.type == "cpu":
        part.addmm_(left, right)
    else:
        part += left @ right


def mirror_(matrix: Tensor) -> Tensor:
    """Returns the matrix after copying its lower triangle of blocks to the upper."""
    for rows in row_blocks(len(matrix)):
        matrix[: rows.start, rows] = matrix[rows, : rows.start].T
    return matrix


def negative_inverse_(matrix: Tensor, job: Job) -> Tensor:
    """Returns minus the inverse of a positive definite (n, n) matrix, which it overwrites.

    The block sweep operator works on the lower triangle alone, which is mirrored at the end.
    """
    size = len(matrix)
    blocks = row_blocks(size)
    for number, pivot in enumerate(blocks):
        job.progress(number / len(blocks))
        before = slice(0, pivot.start)
        onwards = slice(pivot.start, size)
        pivot_columns = torch.cat([matrix[pivot, before].T, matrix[onwards, pivot]])
        pivot_inverse = torch.linalg.inv(pivot_columns[pivot].cpu().double()).to(matrix)
        swept_columns = pivot_columns @ pivot_inverse
        for rows in blocks:
            add_product_(matrix[rows, : rows.stop], -swept_columns[rows], pivot_columns[: rows.stop].T)
        swept_columns[pivot] = -pivot_inverse
        matrix[onwards, pivot] = swept_columns[onwards]
        matrix[pivot, before] = swept_columns[before].T
    return mirror_(matrix)
