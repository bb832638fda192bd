"""JackHMMER on candidates gathered in a few scans, with the E-values of the whole database."""

import io
from collections.abc import Sequence
from pathlib import Path

from pyhmmer.easel import DigitalSequenceBlock, TextSequence
from pyhmmer.plan7 import HMM, Background, Builder, TopHits, Trace

from engine.model.alignment import Alignment
from engine.model.target import Target
from engine.runtime.job import Job
from engine.runtime.threads import parallel_map
from engine.search.scan import AMINO, Candidates, Census, Parsed, Searcher, scan

MAX_ROWS = 50_000
ENOUGH_ROWS = 2.5  # times L
INCLUSION = 1e-3  # HMMER's own limit on what joins a profile
_ITERATIONS = 5
_SETTLED = 0.02  # the share of new members at which scanning stops
_BLOCK = 48


class JackHmmer:
    def __init__(self, target: Target) -> None:
        self.target, self.candidates, self.census = target, Candidates(), Census()
        self._query = TextSequence(name="query", sequence=target.sequence).digitize(AMINO)
        self.first_profile: HMM = self._builder().build(self._query, Background(AMINO))[0]
        self._names: list[str] = []
        self._profiles: dict[int, HMM] = {}
        self._blocks: list[DigitalSequenceBlock] = []

    @staticmethod
    def _builder() -> Builder:
        return Builder(AMINO, architecture="hand")

    def take_candidates(self, census: Census) -> None:
        """Candidates are renamed by number, since a database may repeat a name."""
        records = [record.copy() for _, (_, record) in sorted(self.candidates.found.items())]
        self.census, self._names = census, [record.name for record in records]
        for number, record in enumerate(records):
            record.name, record.description = str(number), ""
        self._blocks = [
            DigitalSequenceBlock(AMINO, records[at : at + _BLOCK]) for at in range(0, len(records) or 1, _BLOCK)
        ]

    def hits(self, profile: HMM, e_value: float, job: Job) -> TopHits:
        # Aligning domains is the slow step. A record far short of the threshold by its Forward score need not reach it.
        forward = min(1e-5, 1e3 * e_value / self.census.records)
        searcher = Searcher(Z=self.census.records, E=e_value, incE=e_value, incdomE=e_value, F3=forward)

        def search(block: DigitalSequenceBlock) -> TopHits:
            job.check()
            return searcher(profile, block)

        first, *others = parallel_map(search, self._blocks)
        hits = first.merge(*others)
        for hit in list(hits.included)[MAX_ROWS:]:
            hit.included = False
        return hits

    def next_profile(self, hits: TopHits) -> HMM:
        """Rungs that find the same hits share the profile, which is slow to calibrate."""
        traces = [Trace.from_sequence(self._query)]
        rows = hits.to_msa(AMINO, [self._query], traces, digitize=True, all_consensus_cols=True)
        rows.name, text = "profile", io.BytesIO()
        rows.write(text, "a2m")
        key = hash(tuple(sorted(b"".join(each.splitlines()[1:]) for each in text.getvalue().split(b">"))))
        if key not in self._profiles:
            self._profiles[key] = self._builder().build_msa(rows, Background(AMINO))[0]  # type: ignore[arg-type]
        return self._profiles[key]

    def alignment(self, e_value: float, include_weak_hits: bool, job: Job) -> Alignment:
        """One rung. Hits above `INCLUSION` never shape the profile, and join the alignment only on request."""
        profile, members = self.first_profile, set[str]()
        for iteration in range(1, _ITERATIONS + 1):
            job.progress(iteration / (_ITERATIONS + 1))
            hits = self.hits(profile, min(e_value, INCLUSION), job)
            before, members = members, {hit.name for hit in hits.included}
            if members <= before or iteration == _ITERATIONS or job.out_of_time:
                break
            profile = self.next_profile(hits)
        if include_weak_hits and e_value > INCLUSION:
            hits = self.hits(profile, e_value, job)
        rows, names = [self.target.sequence], [self.target.id]
        for hit in hits.included:
            for match in (domain.alignment for domain in hit.domains.included):
                letters = zip(match.hmm_sequence, match.target_sequence.replace("*", "X"), strict=True)
                row = "-" * (match.hmm_from - 1) + "".join(letter for column, letter in letters if column != ".")
                rows.append(row.upper().ljust(len(self.target), "-"))
                names.append(f"{self._names[int(hit.name)]}/{match.target_from}-{match.target_to}")
        return Alignment.from_rows(rows[:MAX_ROWS], names[:MAX_ROWS])


def gather(searches: Sequence[JackHmmer], database: Path, e_values: Sequence[float], job: Job) -> None:
    """Fill each search's candidates, sharing the scans.

    A search follows the loosest rung that it may need, and leaves once a scan brings it almost nothing new.
    """
    profiles = {search: search.first_profile for search in searches}
    parsed: dict[int, Parsed] = {}
    for number in range(1, _ITERATIONS + 1):
        before = {search: set(search.candidates.found) for search in profiles}
        step = job.part(1 - 0.65 ** (number - 1), 1 - 0.65**number)
        census = scan(database, [(profile, search.candidates) for search, profile in profiles.items()], parsed, step)
        for search, profile in list(profiles.items()):
            search.take_candidates(
                census if number == 1 or census.complete else Census(search.census.records, 0, False)
            )
            if job.out_of_time:
                search.census.complete = False
                continue
            hits = search.hits(profile, INCLUSION, job)
            found, enough = list(hits.included), ENOUGH_ROWS * len(search.target)
            limit = next(
                (each for each in e_values if sum(hit.evalue <= each for hit in found) + 1 >= enough), INCLUSION
            )
            for hit in found:
                hit.included = hit.evalue <= limit
            places = sorted(search.candidates.found)
            members = [places[int(hit.name)] for hit in found if hit.included]
            if len(set(members) - before[search]) <= _SETTLED * len(members):
                del profiles[search]
            else:
                profiles[search] = search.next_profile(hits)
        if not profiles or job.out_of_time:
            break
