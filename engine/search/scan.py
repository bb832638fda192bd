"""Streams a FASTA database past several profiles at once, in bounded memory and on all cores."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pyhmmer.easel import DigitalSequenceBlock
from pyhmmer.plan7 import HMM, Pipeline, TopHits

from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.runtime.threads import thread_count
from contactscope.search.chunks import AMINO, Chunk, numbered_sequence, read_chunks
from contactscope.search.prefilter import Prefilter

_CANDIDATE_P_VALUE = 1e-4  # ten times as lax as HMMER's last filter
_MAX_CANDIDATES = 100_000
_PRUNE_FACTOR = 1.2  # candidates may overrun their limit by this much, so that they are seldom sorted
_QUEUED_CHUNKS_PER_THREAD = 4


class Candidate(NamedTuple):
    """A record that might be a homolog."""

    score: float
    """In bits."""
    name: str
    residues: bytes
    """In HMMER's codes."""
    species: str = ""


RecordLocation = tuple[int, int]
"""The number of a record's chunk, and the record's index within it."""
Candidates = dict[RecordLocation, Candidate]


@dataclass
class DatabaseCounts:
    """How many of a database's records a scan searched, and how many it could not."""

    records: int = 0
    skipped: int = 0
    complete: bool = True
    """False if time ran out."""


class PipelinePool:
    """HMMER pipelines with the same options, which threads take turns to use.

    Making one for each search would pile them up, since only a full garbage collection frees them.
    """

    def __init__(self, **options: Any) -> None:
        self._options = options
        self._idle: deque[Pipeline] = deque()

    def search(self, profile: HMM, records: DigitalSequenceBlock) -> TopHits:
        """Returns the profile's hits among the records. Several threads may call it at once."""
        try:
            pipeline = self._idle.pop()
        except IndexError:
            pipeline = Pipeline(AMINO, **self._options)
        hits = pipeline.search_hmm(profile.copy(), records)
        pipeline.clear()
        self._idle.append(pipeline)
        return hits


def _prune(candidates: Candidates) -> None:
    """Deletes all but the best-scoring `_MAX_CANDIDATES`, once there are well over that many."""
    if len(candidates) > _PRUNE_FACTOR * _MAX_CANDIDATES:
        worst_first = sorted(candidates, key=lambda location: candidates[location].score)
        for location in worst_first[:-_MAX_CANDIDATES]:
            del candidates[location]


def scan(path: Path, profiles: Sequence[tuple[HMM, Candidates]], job: Job) -> DatabaseCounts:
    """Adds each profile's new hits to its candidates, and returns the counts of the records read.

    If time runs out, it stops where it is.
    """
    pipelines = PipelinePool(Z=1, E=_CANDIDATE_P_VALUE, F3=_CANDIDATE_P_VALUE)  # with Z = 1, E-values are P-values
    prefilters = [Prefilter(profile) for profile, _ in profiles]
    counts = DatabaseCounts()
    threads = thread_count()

    def search_chunk(chunk_number: int, text: bytes) -> tuple[Chunk, list[Candidates]]:
        chunk = Chunk(text)
        found_by_profile = []
        for prefilter, (profile, known) in zip(prefilters, profiles, strict=True):
            job.check()
            unseen = [index for index in prefilter.passing(chunk) if (chunk_number, index) not in known]
            records = DigitalSequenceBlock(AMINO, [numbered_sequence(index, chunk.residues(index)) for index in unseen])
            found: Candidates = {}
            for hit in pipelines.search(profile, records):
                index = int(hit.name)
                found[chunk_number, index] = Candidate(
                    hit.score, chunk.name(index), chunk.residues(index), chunk.species(index)
                )
            found_by_profile.append(found)
        return chunk, found_by_profile

    def collect(future: Future) -> None:
        chunk, found_by_profile = future.result()
        counts.records += len(chunk)
        counts.skipped += chunk.skipped
        for (_, candidates), found in zip(profiles, found_by_profile, strict=True):
            candidates.update(found)
            _prune(candidates)

    with ThreadPoolExecutor(threads) as executor:
        pending: deque[Future] = deque()
        for chunk_number, text in enumerate(read_chunks(path, job)):
            if chunk_number > 0 and job.out_of_time:
                counts.complete = False
                break
            pending.append(executor.submit(search_chunk, chunk_number, text))
            if len(pending) > _QUEUED_CHUNKS_PER_THREAD * threads:
                collect(pending.popleft())
        for future in pending:
            collect(future)
    if not counts.records:
        raise InputError(f"{path} has no protein sequences that can be searched. Give a protein FASTA file.")
    return counts
