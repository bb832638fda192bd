"""Passes a database through the prefilters of several profiles at once, in bounded memory and on all cores."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.runtime.threads import thread_count
from contactscope.search.chunks import Chunk
from contactscope.search.prefilter import HMMER_P_VALUE, Prefilter
from contactscope.search.prepared import database_chunks

_CANDIDATE_P_VALUE = 2 * HMMER_P_VALUE  # laxer than HMMER's filter, since later profiles search these records too
_MAX_CANDIDATES = 120_000
_PRUNE_FACTOR = 1.3  # candidates may overrun their limit by this much, so that they are seldom sorted
_QUEUED_CHUNKS_PER_THREAD = 4


class Candidates(NamedTuple):
    """Records that might be homologs."""

    records: Chunk
    numbers: np.ndarray
    """(records,) each one's place in the database."""
    p_values: np.ndarray
    """(records,) from the prefilter."""

    @classmethod
    def best_of(cls, parts: Sequence["Candidates"]) -> "Candidates":
        """Returns those with the lowest P-values, at most `_MAX_CANDIDATES`, in the database's order."""
        chunks, all_numbers, all_p_values = zip(*parts, strict=True)
        p_values = np.concatenate(all_p_values)
        best = np.sort(np.argsort(p_values, kind="stable")[:_MAX_CANDIDATES])
        return cls(Chunk.joined(chunks).take(best), np.concatenate(all_numbers)[best], p_values[best])


@dataclass
class DatabaseCounts:
    """How many of a database's records a scan searched, and how many it could not."""

    records: int = 0
    skipped: int = 0
    complete: bool = True
    """False if time ran out."""


def scan(path: Path, prefilters: Sequence[Prefilter], job: Job) -> tuple[list[Candidates], DatabaseCounts]:
    """Returns each prefilter's candidates, and the counts of the records read. If time runs out, it stops there."""
    counts = DatabaseCounts()
    threads = thread_count()
    parts: list[list[Candidates]] = [[] for _ in prefilters]
    sizes = [0] * len(prefilters)

    def passing(chunk: Chunk, first_number: int, prefilter: Prefilter) -> Candidates:
        job.check()
        p_values = prefilter.p_values(chunk)
        indices = np.flatnonzero(p_values < _CANDIDATE_P_VALUE)
        return Candidates(chunk.take(indices), first_number + indices, p_values[indices])

    def collect(futures: list[Future[Candidates]]) -> None:
        for index, future in enumerate(futures):
            parts[index].append(future.result())
            sizes[index] += len(future.result().numbers)
            if sizes[index] > _PRUNE_FACTOR * _MAX_CANDIDATES:
                parts[index] = [Candidates.best_of(parts[index])]
                sizes[index] = _MAX_CANDIDATES

    with ThreadPoolExecutor(threads) as executor, closing(database_chunks(path, job)) as chunks:
        pending: deque[list[Future[Candidates]]] = deque()
        for chunk, skipped in chunks:
            if counts.records and job.out_of_time:
                counts.complete = False
                break
            pending.append([executor.submit(passing, chunk, counts.records, prefilter) for prefilter in prefilters])
            counts.records += len(chunk.lengths)
            counts.skipped += skipped
            if len(pending) > _QUEUED_CHUNKS_PER_THREAD * threads:
                collect(pending.popleft())
        for futures in pending:
            collect(futures)
    if not counts.records:
        raise InputError(f"{path} has no protein sequences that can be searched. Give a protein FASTA file.")
    return list(map(Candidates.best_of, parts)), counts
