"""Inverts a large covariance matrix in place, in steps short enough to cancel between."""

import torch
from torch import Tensor

from contactscope.runtime.job import Job
from contactscope.runtime.products import row_products

_BLOCK_SIZE = 384


def _row_blocks(size: int) -> list[slice]:
    """Returns the stretches of rows in which a symmetric matrix's lower triangle is worked on."""
    return [slice(start, min(start + _BLOCK_SIZE, size)) for start in range(0, size, _BLOCK_SIZE)]


def _mirror_(matrix: Tensor) -> Tensor:
    """Returns the matrix after copying its lower triangle of blocks to the upper."""
    for rows in _row_blocks(len(matrix)):
        matrix[: rows.start, rows] = matrix[rows, : rows.start].T
    return matrix


def negative_inverse_(matrix: Tensor, job: Job) -> Tensor:
    """Returns minus the inverse of a positive definite (n, n) matrix, which it overwrites.

    The block sweep operator works on the lower triangle alone, which is mirrored at the end.
    """
    size = len(matrix)
    blocks = _row_blocks(size)
    for number, pivot in enumerate(blocks):
        job.progress(number / len(blocks))
        before = slice(0, pivot.start)
        onwards = slice(pivot.start, size)
        pivot_columns = torch.cat([matrix[pivot, before].T, matrix[onwards, pivot]])
        pivot_inverse = torch.linalg.inv(pivot_columns[pivot].cpu().double()).to(matrix)
        swept_columns = row_products(pivot_columns, pivot_inverse.T.contiguous())
        for rows in blocks:
            matrix[rows, : rows.stop].sub_(row_products(swept_columns[rows], pivot_columns[: rows.stop]))
        swept_columns[pivot] = -pivot_inverse
        matrix[onwards, pivot] = swept_columns[onwards]
        matrix[pivot, before] = swept_columns[before].T
    return _mirror_(matrix)


def _symmetric_product(first: Tensor, second: Tensor, out: Tensor, job: Job) -> Tensor:
    """Returns `out` filled with `first @ second.T`, which must be symmetric, since only half is computed."""
    for rows in _row_blocks(len(out)):
        job.progress((rows.start / len(out)) ** 2)
        out[rows, : rows.stop] = row_products(first[rows], second[: rows.stop])
    return _mirror_(out)


def negative_inverse_of_low_rank(factor: Tensor, ridge: float, out: Tensor, job: Job) -> Tensor:
    """Returns the (n, n) `out` filled with minus the inverse of `factor @ factor.T + ridge I`.

    `factor` is (n, rank). By Woodbury's identity, only a (rank, rank) matrix has to be inverted.
    """
    transposed = factor.T.contiguous()
    rank = len(transposed)
    small = _symmetric_product(transposed, transposed, out.new_empty(rank, rank), job.part(0, 0.2))
    del transposed
    small.diagonal().add_(ridge)
    solved = row_products(factor, negative_inverse_(small, job.part(0.2, 0.4)))
    _symmetric_product(solved, factor, out, job.part(0.4, 1)).diagonal().add_(1)
    return out.div_(-ridge)
