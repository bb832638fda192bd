"""Streams a FASTA database past several profiles at once, in bounded memory and on all cores."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pyhmmer.easel import DigitalSequenceBlock
from pyhmmer.plan7 import HMM, Pipeline, TopHits

from engine.runtime.errors import InputError
from engine.runtime.job import Job
from engine.runtime.threads import thread_count
from engine.search.chunks import AMINO, Chunk, numbered, read_chunks
from engine.search.prefilter import Prefilter

_CANDIDATE_CHANCE = 1e-4  # P-value; ten times as lax as HMMER's last filter
_MAX_CANDIDATES = 100_000


class Candidate(NamedTuple):
    """A record that might be a homolog."""

    score: float
    name: str
    residues: bytes


Candidates = dict[tuple[int, int], Candidate]
"""By the record's chunk, and its number within it."""


@dataclass
class Census:
    records: int = 0
    skipped: int = 0
    complete: bool = True


class Searcher:
    """Lends pipelines to threads. Making one for each search would pile them up: only a full collection frees them."""

    def __init__(self, **options: Any) -> None:
        self._options, self._idle = options, deque[Pipeline]()

    def __call__(self, profile: HMM, records: DigitalSequenceBlock) -> TopHits:
        try:
            pipeline = self._idle.pop()
        except IndexError:
            pipeline = Pipeline(AMINO, **self._options)
        hits = pipeline.search_hmm(profile.copy(), records)
        pipeline.clear()
        self._idle.append(pipeline)
        return hits


def _keep_best(candidates: Candidates) -> None:
    if len(candidates) > 1.2 * _MAX_CANDIDATES:
        for place in sorted(candidates, key=lambda place: candidates[place].score)[:-_MAX_CANDIDATES]:
            del candidates[place]


def scan(path: Path, profiles: Sequence[tuple[HMM, Candidates]], job: Job) -> Census:
    """Adds each profile's new hits to its candidates. Out of time, it stops where it is."""
    searcher = Searcher(Z=1, E=_CANDIDATE_CHANCE, F3=_CANDIDATE_CHANCE)
    prefilters = [Prefilter(profile) for profile, _ in profiles]
    census, threads = Census(), thread_count()

    def search(number: int, text: bytes) -> tuple[Chunk, list[Candidates]]:
        chunk, results = Chunk(text), []
        for prefilter, (profile, known) in zip(prefilters, profiles, strict=True):
            job.check()
            fresh = [index for index in prefilter.passing(chunk) if (number, index) not in known]
            records = DigitalSequenceBlock(AMINO, [numbered(index, chunk.residues(index)) for index in fresh])
            scores = {int(hit.name): hit.score for hit in searcher(profile, records)}
            results.append(
                {
                    (number, index): Candidate(scores[index], chunk.name(index), chunk.residues(index))
                    for index in scores
                }
            )
        return chunk, results

    def collect(future: Future) -> None:
        chunk, results = future.result()
        census.records += len(chunk)
        census.skipped += chunk.skipped
        for (_, candidates), hits in zip(profiles, results, strict=True):
            candidates.update(hits)
            _keep_best(candidates)

    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future] = deque()
        for number, text in enumerate(read_chunks(path, job)):
            if number and job.out_of_time:
                census.complete = False
                break
            pending.append(pool.submit(search, number, text))
            if len(pending) > 4 * threads:
                collect(pending.popleft())
        for future in pending:
            collect(future)
    if not census.records:
        raise InputError(f"{path} has no protein sequences that can be searched. Give a protein FASTA file.")
    return census
