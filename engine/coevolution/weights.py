"""Sequence weights: each row counts as one over the number of rows close to it, itself included."""

import math
from collections.abc import Sequence
from functools import partial

import numba
import numpy as np

from engine.model.alignment import DASH, Alignment
from engine.runtime.job import Job
from engine.runtime.threads import parallel_map, thread_count

_VECTOR = 128  # rows are padded to whole SIMD vectors
_OFFSETS = 128  # partners of a row in one pass; they stay in cache


@numba.njit(nogil=True, cache=True)
def _count_neighbours(
    rows: np.ndarray, partners: np.ndarray, first: int, last: int, limits: np.ndarray, counts: np.ndarray
) -> None:
    """Compare every row with those `first` to `last` places after it, around the end."""
    total, widest = len(rows), limits.max()
    for row in range(total):
        own = rows[row]
        for offset in range(first, last):
            other = row + offset if row + offset < total else row + offset - total
            if 2 * offset == total and other < row:
                continue
            theirs = partners[other]
            mismatches = np.int16(0)
            for column in range(len(own)):
                mismatches = np.int16(mismatches + np.int16(own[column] != theirs[column]))
            if mismatches < widest:
                for level in range(len(limits)):
                    if mismatches < limits[level]:
                        counts[level, row] += 1
                        counts[level, other] += 1


def sequence_weights(letters: np.ndarray, limits: Sequence[int], job: Job, gaps_match: bool = True) -> np.ndarray:
    """(limits, rows) weights, where neighbours differ in fewer columns than the limit.

    Out of time, the counts are scaled up from the pairs compared so far, which are a random sample.
    """
    total, length = letters.shape
    order = np.random.default_rng(0).permutation(total)
    rows = np.zeros((total, math.ceil(length / _VECTOR) * _VECTOR), np.uint8)
    rows[:, :length] = letters[order]
    partners = rows if gaps_match else np.where(rows == DASH, np.uint8(1), rows)
    bounds, end, threads = np.array(limits, np.int16), total // 2 + 1, thread_count()
    counts = np.zeros((threads, len(limits), total), np.int32)
    width = int(np.clip(4e9 // rows.size, 4, _OFFSETS))  # a pass stays short enough for Cancel

    def count(start: int, thread: int) -> None:
        first = start + thread * width
        _count_neighbours(rows, partners, first, min(first + width, end), bounds, counts[thread])

    compared = 1.0
    for start in range(1, end, threads * width):
        job.progress(start / end)
        if start > 1 and job.out_of_time:
            compared = (start - 1) / (end - 1)
            job.on_note(f"At the time limit, sequence weights were estimated from {compared:.0%} of the pairs of rows.")
            break
        parallel_map(partial(count, start), range(threads))
    weights = np.empty((len(limits), total), np.float32)
    weights[:, order] = 1 / (1 + counts.sum(0) / compared)
    return weights


def effective_rows(alignment: Alignment, job: Job, gaps_match: bool = True) -> float:
    """M_eff as the MULTICOM paper computes it: neighbours differ in fewer than floor(0.38 L) columns."""
    limit = max(1, alignment.length * 38 // 100)
    return float(sequence_weights(alignment.letters, [limit], job, gaps_match).sum(dtype=np.float64))
