"""Sequence weights: a row counts as one over the size of its cluster, which is itself and its close neighbours."""

from collections.abc import Sequence
from functools import partial

import numba
import numpy as np

from contactscope.model.alignment import DASH, Alignment
from contactscope.runtime.job import Job
from contactscope.runtime.kernels import cached_kernel
from contactscope.runtime.threads import parallel_map, thread_count

_VECTOR_BYTES = 128  # rows are padded to whole SIMD vectors
_UNMATCHED_GAP = np.uint8(1)  # equals no letter, and no padding
_BYTES_PER_PASS = 4e9  # compared between checks for Cancel
_MIN_PARTNERS = 4
_MAX_PARTNERS = 128  # few enough to stay in cache
_M_EFF_MISMATCH_PERCENT = 38
_EXACT_ROWS = 100_000
_SAMPLED_ROWS = 10_000


def _comparable_rows(letters: np.ndarray, gaps_match: bool) -> tuple[np.ndarray, np.ndarray]:
    """Returns the padded rows, and the partners to compare them with: the same rows, with gaps recoded if need be."""
    padding = -letters.shape[1] % _VECTOR_BYTES
    rows = np.pad(np.ascontiguousarray(letters), ((0, 0), (0, padding)))
    partners = rows if gaps_match else np.where(rows == DASH, _UNMATCHED_GAP, rows)
    return rows, partners


def _partners_per_pass(rows: np.ndarray) -> int:
    """Returns how many partners each row meets in one pass. A pass cannot be cancelled, so it must be short."""
    return int(np.clip(_BYTES_PER_PASS // rows.size, _MIN_PARTNERS, _MAX_PARTNERS))


@numba.njit(inline="always")
def _mismatches(row: np.ndarray, partner: np.ndarray) -> np.int16:
    """Returns the Hamming distance. The casts keep the sum in 16 bits, so that more columns fit in a SIMD vector."""
    count = np.int16(0)
    for column in range(len(row)):
        count = np.int16(count + np.int16(row[column] != partner[column]))
    return count


@cached_kernel()
def _count_neighbours(
    rows: np.ndarray, partners: np.ndarray, start: int, stop: int, limits: np.ndarray, counts: np.ndarray
) -> None:
    """Compares every row with those `start` to `stop` places after it, wrapping round at the end.

    Each pair of neighbours adds 1 to both rows in `counts`, (limits, rows).
    """
    row_count = len(rows)
    loosest_limit = max(limits)
    for index in range(row_count):
        row = rows[index]
        for offset in range(start, stop):
            other = index + offset if index + offset < row_count else index + offset - row_count
            if 2 * offset == row_count and other < index:
                continue  # a pair exactly half way round is met from both of its rows
            mismatches = _mismatches(row, partners[other])
            if mismatches < loosest_limit:
                for level in range(len(limits)):
                    if mismatches < limits[level]:
                        counts[level, index] += 1
                        counts[level, other] += 1


@cached_kernel()
def _cluster_sizes(rows: np.ndarray, partners: np.ndarray, limit: int, chosen: np.ndarray) -> np.ndarray:
    """Returns, for each chosen row index, one more than the number of its neighbours."""
    chosen_rows = rows[chosen]
    sizes = np.ones(len(chosen), np.int32)
    for other in range(len(partners)):
        partner = partners[other]
        for number in range(len(chosen)):
            if _mismatches(chosen_rows[number], partner) < limit and chosen[number] != other:
                sizes[number] += 1
    return sizes


def sequence_weights(letters: np.ndarray, limits: Sequence[int], job: Job, gaps_match: bool = True) -> np.ndarray:
    """Returns (limits, rows) weights for (rows, L) letters. Neighbours differ in fewer columns than the limit.

    If time runs out, the counts are scaled up from the pairs compared so far. The rows are shuffled first, so those
    pairs are a random sample.
    """
    row_count = len(letters)
    order = np.random.default_rng(0).permutation(row_count)
    rows, partners = _comparable_rows(letters[order], gaps_match)
    limit_array = np.array(limits, np.int16)
    end_offset = row_count // 2 + 1  # going half way round meets every pair
    threads = thread_count()
    offsets_per_pass = min(_partners_per_pass(rows), max(1, end_offset // (2 * threads)))
    counts = np.zeros((threads, len(limits), row_count), np.int32)

    def count_pass(first_offset: int, thread: int) -> None:
        start = first_offset + thread * offsets_per_pass
        stop = min(start + offsets_per_pass, end_offset)
        _count_neighbours(rows, partners, start, stop, limit_array, counts[thread])

    compared = 1.0  # share of all pairs
    for offset in range(1, end_offset, threads * offsets_per_pass):
        job.progress(offset / end_offset)
        if offset > 1 and job.out_of_time:
            compared = (offset - 1) / (end_offset - 1)
            job.on_note(f"At the time limit, sequence weights were estimated from {compared:.0%} of the pairs of rows.")
            job.on_estimate()
            break
        parallel_map(partial(count_pass, offset), range(threads))
    weights = np.empty((len(limits), row_count), np.float32)
    weights[:, order] = 1 / (1 + counts.sum(0) / compared)
    return weights


def _sampled_weights(letters: np.ndarray, limit: int, job: Job, gaps_match: bool) -> np.ndarray:
    """Returns the exact weights of a random sample of the rows. If time runs out, the sample is smaller."""
    rows, partners = _comparable_rows(letters, gaps_match)
    sample = np.random.default_rng(0).choice(len(rows), _SAMPLED_ROWS, replace=False)
    threads = thread_count()
    batch_size = threads * _partners_per_pass(rows)
    sizes: list[np.ndarray] = []
    for start in range(0, len(sample), batch_size):
        job.progress(start / len(sample))
        if start and job.out_of_time:
            job.on_estimate()
            break
        batches = np.array_split(sample[start : start + batch_size], threads)
        sizes += parallel_map(partial(_cluster_sizes, rows, partners, limit), batches)
    return 1 / np.concatenate(sizes)


def effective_rows(alignment: Alignment, job: Job, gaps_match: bool = True) -> float:
    """Returns M_eff as the MULTICOM paper computes it: neighbours differ in fewer than floor(0.38 L) columns.

    Past `_EXACT_ROWS` it is an unbiased estimate, whose cost grows with the rows and not with their square.
    """
    limit = max(1, alignment.length * _M_EFF_MISMATCH_PERCENT // 100)
    if alignment.rows > _EXACT_ROWS:
        return alignment.rows * float(_sampled_weights(alignment.letters, limit, job, gaps_match).mean())
    return float(sequence_weights(alignment.letters, [limit], job, gaps_match).sum(dtype=np.float64))
