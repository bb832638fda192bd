"""Streams a FASTA database past several profiles at once, in bounded memory and on all cores."""

import io
import re
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from pyhmmer.easel import Alphabet, DigitalSequence, DigitalSequenceBlock, SequenceFile
from pyhmmer.plan7 import HMM, Pipeline, TopHits

from engine.formats.files import open_unpacked
from engine.runtime.errors import InputError
from engine.runtime.job import Job
from engine.runtime.threads import thread_count

AMINO: Alphabet = Alphabet.amino()
_LONGEST_RECORD = 100_000  # residues; HMMER aborts past it
_CHUNK = 1 << 20
_KEPT_CHUNKS = 200  # stay parsed between scans, since parsing takes longer than searching
_CANDIDATE_CHANCE = 1e-4  # P-value; ten times as lax as HMMER's last filter
_MAX_CANDIDATES = 100_000

Place = tuple[int, int]
"""A record's chunk, and its number within it."""
Parsed = tuple[DigitalSequenceBlock, int]
"""A chunk's usable records, and how many others it has."""


@dataclass
class Candidates:
    """The records that might be one query's homologs, each with its best score."""

    found: dict[Place, tuple[float, DigitalSequence]] = field(default_factory=dict)

    def add(self, hits: dict[Place, tuple[float, DigitalSequence]]) -> None:
        self.found.update(hits)
        if len(self.found) > 1.2 * _MAX_CANDIDATES:
            self.found = dict(sorted(self.found.items(), key=lambda item: -item[1][0])[:_MAX_CANDIDATES])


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


def _chunks(path: Path, job: Job) -> Iterator[bytes]:
    """Runs of whole records. One too long to hold is cut, but stays too long for HMMER."""
    size = max(1, path.stat().st_size) if path.is_file() else 1
    with open_unpacked(path) as (content, file):
        rest = content.read(_CHUNK).removeprefix(b"\xef\xbb\xbf")
        rest = rest[re.match(rb"(\s+|[#;].*)*", rest).end() :]  # type: ignore[union-attr]
        if not rest.startswith(b">"):
            raise InputError(f"{path} is not a FASTA database: it does not start with “>”. Give a UTF-8 FASTA file.")
        while block := content.read(_CHUNK):
            job.progress(file.tell() / size)
            rest = rest[: 2 * _CHUNK] + block
            if (cut := rest.rfind(b"\n>") + 1) > 0:
                yield rest[:cut]
                rest = rest[cut:]
        yield rest


def _read(text: bytes) -> DigitalSequenceBlock:
    with SequenceFile(io.BytesIO(text + b"\n"), "fasta", digital=True, alphabet=AMINO) as file:
        block = file.read_block()
    return cast(DigitalSequenceBlock, block)


def _parse(chunk: bytes) -> Parsed:
    chunk = chunk if chunk.isascii() else chunk.decode(errors="replace").encode()
    try:
        records = _read(chunk)
        total = len(records)
    except ValueError:
        parts = [part.partition(b"\n") for part in chunk[1:].split(b"\n>")]
        cleaned = [(header.strip() or b"unnamed", re.sub(rb"[\s\d.*-]+", b"", body)) for header, _, body in parts]
        usable = b"".join(
            b">%s\n%s\n" % (header.replace(b"\0", b""), body) for header, body in cleaned if body.isalpha()
        )
        records, total = _read(usable) if usable else DigitalSequenceBlock(AMINO), len(parts)
    if not (lengths := list(map(len, records))) or min(lengths) == 0 or max(lengths) > _LONGEST_RECORD:
        records = DigitalSequenceBlock(AMINO, [record for record in records if 0 < len(record) <= _LONGEST_RECORD])
    return records, total - len(records)


def scan(path: Path, profiles: Sequence[tuple[HMM, Candidates]], parsed: dict[int, Parsed], job: Job) -> Census:
    """Adds each profile's new hits to its candidates. Out of time, it stops where it is.

    `parsed` carries the first chunks from one scan of a database to the next.
    """
    searcher = Searcher(Z=1, E=_CANDIDATE_CHANCE, F3=_CANDIDATE_CHANCE)
    known: list[dict[int, set[int]]] = [{} for _ in profiles]
    for seen, (_, candidates) in zip(known, profiles, strict=True):
        for number, index in candidates.found:
            seen.setdefault(number, set()).add(index)

    def search(
        number: int, records: DigitalSequenceBlock, skipped: int
    ) -> tuple[int, int, list[dict[Place, tuple[float, DigitalSequence]]]]:
        results = []
        for seen, (profile, _) in zip(known, profiles, strict=True):
            job.check()
            fresh = DigitalSequenceBlock(AMINO, records) if number in seen else records
            for index in sorted(seen.get(number, ()), reverse=True):
                del fresh[index]
            scores = {hit.name: hit.score for hit in searcher(profile, fresh)}
            named = enumerate(records) if scores else ()
            results.append(
                {(number, index): (scores[each.name], each.copy()) for index, each in named if each.name in scores}
            )
        return len(records), skipped, results

    census, threads = Census(), thread_count()

    def collect(future: Future) -> None:
        records, skipped, results = future.result()
        census.records += records
        census.skipped += skipped
        for (_, candidates), hits in zip(profiles, results, strict=True):
            candidates.add(hits)

    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future] = deque()
        for number, chunk in enumerate(_chunks(path, job)):
            if number and job.out_of_time:
                census.complete = False
                break
            part = parsed.get(number) or _parse(chunk)  # parsing needs the GIL, so it gains nothing from threads
            if number < _KEPT_CHUNKS:
                parsed[number] = part
            pending.append(pool.submit(search, number, *part))
            if len(pending) > 2 * threads:
                collect(pending.popleft())
        for future in pending:
            collect(future)
    if not census.records:
        raise InputError(f"{path} has no protein sequences that can be searched. Give a protein FASTA file.")
    return census
