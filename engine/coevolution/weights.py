"""Sequence weights: each row counts as one over the number of rows close to it, itself included."""

from collections.abc import Sequence
from functools import partial

import numba
import numpy as np

from engine.model.alignment import DASH, Alignment
from engine.runtime.job import Job
from engine.runtime.threads import parallel_map, thread_count

_VECTOR = 128  # rows are padded to whole SIMD vectors
_OFFSETS = 128  # partners of a row in one pass; they stay in cache
_EXACT_ROWS, _SAMPLED_ROWS = 100_000, 10_000


def _padded(letters: np.ndarray, gaps_match: bool) -> tuple[np.ndarray, np.ndarray]:
    """The rows, and the rows to compare them with."""
    rows = np.pad(np.ascontiguousarray(letters), ((0, 0), (0, -letters.shape[1] % _VECTOR)))
    return rows, rows if gaps_match else np.where(rows == DASH, np.uint8(1), rows)


def _pass_width(rows: np.ndarray) -> int:
    """Narrow enough for a pass over the rows to be short, so that Cancel is heard."""
    return int(np.clip(4e9 // rows.size, 4, _OFFSETS))


@numba.njit(inline="always")
def _mismatches(own: np.ndarray, theirs: np.ndarray) -> np.int16:
    count = np.int16(0)
    for column in range(len(own)):
        count = np.int16(count + np.int16(own[column] != theirs[column]))
    return count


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
            mismatches = _mismatches(own, partners[other])
            if mismatches < widest:
                for level in range(len(limits)):
                    if mismatches < limits[level]:
                        counts[level, row] += 1
                        counts[level, other] += 1


@numba.njit(nogil=True, cache=True)
def _family_sizes(rows: np.ndarray, partners: np.ndarray, limit: int, chosen: np.ndarray) -> np.ndarray:
    """Each chosen row and its neighbours, counted."""
    own, sizes = rows[chosen], np.ones(len(chosen), np.int32)
    for other in range(len(partners)):
        theirs = partners[other]
        for number in range(len(chosen)):
            if _mismatches(own[number], theirs) < limit and chosen[number] != other:
                sizes[number] += 1
    return sizes


def sequence_weights(letters: np.ndarray, limits: Sequence[int], job: Job, gaps_match: bool = True) -> np.ndarray:
    """(limits, rows) weights, where neighbours differ in fewer columns than the limit.

    Out of time, the counts are scaled up from the pairs compared so far, which are a random sample.
    """
    total = len(letters)
    order = np.random.default_rng(0).permutation(total)
    rows, partners = _padded(letters[order], gaps_match)
    bounds, end, threads = np.array(limits, np.int16), total // 2 + 1, thread_count()
    counts = np.zeros((threads, len(limits), total), np.int32)
    width = _pass_width(rows)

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


def _sampled_weights(letters: np.ndarray, limit: int, job: Job, gaps_match: bool) -> np.ndarray:
    """The exact weights of a random sample of the rows. Out of time, of a smaller one."""
    rows, partners = _padded(letters, gaps_match)
    sample, threads = np.random.default_rng(0).choice(len(rows), _SAMPLED_ROWS, replace=False), thread_count()
    width, sizes = threads * _pass_width(rows), list[np.ndarray]()
    for start in range(0, len(sample), width):
        job.progress(start / len(sample))
        if start and job.out_of_time:
            break
        parts = np.array_split(sample[start : start + width], threads)
        sizes += parallel_map(partial(_family_sizes, rows, partners, limit), parts)
    return 1 / np.concatenate(sizes)


def effective_rows(alignment: Alignment, job: Job, gaps_match: bool = True) -> float:
    """M_eff as the MULTICOM paper computes it: neighbours differ in fewer than floor(0.38 L) columns.

    Past `_EXACT_ROWS` it is an unbiased estimate, whose cost grows with the rows and not with their square.
    """
    limit = max(1, alignment.length * 38 // 100)
    if alignment.rows > _EXACT_ROWS:
        return alignment.rows * float(_sampled_weights(alignment.letters, limit, job, gaps_match).mean())
    return float(sequence_weights(alignment.letters, [limit], job, gaps_match).sum(dtype=np.float64))
