"""Aligns records to a profile with HMMER, and builds the next profile from them."""

import io
import string
from collections import deque
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pyhmmer.easel import DigitalSequenceBlock, MSAFile, TextSequence
from pyhmmer.plan7 import HMM, Background, Builder, Domain, Pipeline

from contactscope.runtime.job import Job
from contactscope.runtime.threads import parallel_map, thread_count
from contactscope.search.chunks import AMINO, numbered_sequence

_BLOCKS_PER_THREAD = 24
_BLOCK_RECORDS = (8, 200)  # the fewest and the most that a thread searches between checks for Cancel
_PROFILE_ROWS = 3000
_WITHOUT_INSERTIONS = str.maketrans("", "", string.ascii_lowercase)


class Segment(NamedTuple):
    """A stretch of a record that matches the profile: one of HMMER's domains."""

    a2m: str
    """In all the query's columns, with insertions in lower case."""
    first: int
    last: int
    """The record's residues, counted from 1."""
    e_value: float
    """Among the records that match."""

    @classmethod
    def of(cls, domain: Domain, length: int) -> "Segment":
        """Returns the domain, for a query of this length."""
        match = domain.alignment
        a2m = "-" * (match.hmm_from - 1) + match.target_sequence + "-" * (length - match.hmm_to)
        return cls(a2m, match.target_from, match.target_to, domain.c_evalue)

    @property
    def row(self) -> str:
        """Without its insertions."""
        return self.a2m.translate(_WITHOUT_INSERTIONS)


class Hit(NamedTuple):
    """How one record matches a profile."""

    e_value: float
    score: float
    """In bits."""
    segments: list[Segment]


def hits_among(profile: HMM, records: Mapping[int, bytes], job: Job, **options: float) -> dict[int, Hit]:
    """Returns the hits among records, which are residues by number. `options` are those of HMMER's pipeline."""
    idle: deque[Pipeline] = (
        deque()
    )  # one for each search would pile up, since only a full garbage collection frees them
    numbers = list(records)
    size = min(max(len(numbers) // (_BLOCKS_PER_THREAD * thread_count()), _BLOCK_RECORDS[0]), _BLOCK_RECORDS[1])
    block_count = -(-len(numbers) // size)

    def search_block(block: int) -> dict[int, Hit]:
        job.check()
        try:
            pipeline = idle.pop()
        except IndexError:
            pipeline = Pipeline(AMINO, **options)  # type: ignore[arg-type]
        sequences = [numbered_sequence(number, records[number]) for number in numbers[block::block_count]]
        found = pipeline.search_hmm(profile.copy(), DigitalSequenceBlock(AMINO, sequences))
        pipeline.clear()
        idle.append(pipeline)
        return {
            int(hit.name): Hit(hit.evalue, hit.score, [Segment.of(domain, profile.M) for domain in hit.domains])
            for hit in found
        }

    return {number: hit for found in parallel_map(search_block, range(block_count)) for number, hit in found.items()}


def build_profile(query: str, segments: Sequence[Segment]) -> HMM:
    """Returns the profile, in the query's columns, of the query and at most 3,000 evenly spaced segments."""
    builder = Builder(AMINO, architecture="hand")
    if not segments:
        return builder.build(TextSequence(name="query", sequence=query).digitize(AMINO), Background(AMINO))[0]
    rows = [query, *(segment.a2m for segment in segments[:: len(segments) // _PROFILE_ROWS + 1])]
    text = "".join(f">{number}\n{row}\n" for number, row in enumerate(rows))
    with MSAFile(io.BytesIO(text.encode()), "a2m", digital=True, alphabet=AMINO) as file:
        msa = file.read()
    msa.name = "profile"  # type: ignore[union-attr]
    return builder.build_msa(msa, Background(AMINO))[0]  # type: ignore[arg-type]
