"""JackHMMER on candidates gathered in a few scans, with the E-values of the whole database."""

from pyhmmer.easel import DigitalSequenceBlock, TextSequence
from pyhmmer.plan7 import HMM, Background, Builder, TopHits, Trace

from engine.model.alignment import Alignment
from engine.model.target import Target
from engine.runtime.job import Job
from engine.runtime.threads import parallel_map
from engine.search.chunks import AMINO, numbered
from engine.search.scan import Candidates, Census, Searcher

MAX_ROWS = 50_000
ENOUGH_ROWS = 2.5  # times L
INCLUSION = 1e-3  # HMMER's own limit on what joins a profile
ITERATIONS = 5
_BLOCK = 48


class JackHmmer:
    def __init__(self, target: Target) -> None:
        self.target, self.candidates, self.census = target, Candidates(), Census()
        self._query = TextSequence(name="query", sequence=target.sequence).digitize(AMINO)
        self.first_profile: HMM = self._builder().build(self._query, Background(AMINO))[0]
        self.places: list[tuple[int, int]] = []
        """Where each candidate is in the database; a hit's name is an index into this."""
        self._profiles: dict[int, HMM] = {}
        self._blocks: list[DigitalSequenceBlock] = []

    @staticmethod
    def _builder() -> Builder:
        return Builder(AMINO, architecture="hand")

    def take_candidates(self, census: Census) -> None:
        self.census, self.places = census, sorted(self.candidates)
        records = [numbered(number, self.candidates[place].residues) for number, place in enumerate(self.places)]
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
        matches = ((hit.name, domain.alignment) for hit in hits.included for domain in hit.domains.included)
        key = hash(frozenset((self.places[int(name)], each.hmm_from, each.target_sequence) for name, each in matches))
        if key not in self._profiles:
            traces = [Trace.from_sequence(self._query)]
            rows = hits.to_msa(AMINO, [self._query], traces, digitize=True, all_consensus_cols=True)
            rows.name = "profile"
            self._profiles[key] = self._builder().build_msa(rows, Background(AMINO))[0]  # type: ignore[arg-type]
        return self._profiles[key]

    def alignment(self, e_value: float, include_weak_hits: bool, job: Job) -> Alignment:
        """One rung. Hits above `INCLUSION` never shape the profile, and join the alignment only on request."""
        profile, members = self.first_profile, set[str]()
        for iteration in range(1, ITERATIONS + 1):
            job.progress(iteration / (ITERATIONS + 1))
            hits = self.hits(profile, min(e_value, INCLUSION), job)
            before, members = members, {hit.name for hit in hits.included}
            if members <= before or iteration == ITERATIONS or job.out_of_time:
                break
            profile = self.next_profile(hits)
        if include_weak_hits and e_value > INCLUSION:
            hits = self.hits(profile, e_value, job)
        rows, names = [self.target.sequence], [self.target.id]
        for hit in hits.included:
            name = self.candidates[self.places[int(hit.name)]].name
            for match in (domain.alignment for domain in hit.domains.included):
                letters = zip(match.hmm_sequence, match.target_sequence, strict=True)
                row = "-" * (match.hmm_from - 1) + "".join(letter for column, letter in letters if column != ".")
                rows.append(row.upper().ljust(len(self.target), "-"))
                names.append(f"{name}/{match.target_from}-{match.target_to}")
        return Alignment.from_rows(rows[:MAX_ROWS], names[:MAX_ROWS])
