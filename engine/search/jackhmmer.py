"""JackHMMER on candidates gathered in a few scans, with the E-values of the whole database."""

from pyhmmer.easel import DigitalSequenceBlock, TextSequence
from pyhmmer.plan7 import HMM, Background, Builder, Domain, TopHits, Trace

from contactscope.model.alignment import Alignment
from contactscope.model.target import Target
from contactscope.runtime.job import Job
from contactscope.runtime.threads import parallel_map
from contactscope.search.chunks import AMINO, numbered_sequence
from contactscope.search.scan import Candidates, DatabaseCounts, PipelinePool, RecordLocation

MAX_ROWS = 50_000
ENOUGH_ROWS = 2.5  # times L
INCLUSION = 1e-3  # HMMER's own E-value for joining a profile
ITERATIONS = 5
_BLOCK_RECORDS = 48  # that a thread searches between checks for Cancel
_FORWARD_P_VALUE = 1e-5  # HMMER's own for its Forward filter
_FORWARD_MARGIN = 1e3  # the factor by which a Forward score's E-value may miss the threshold


def _builder() -> Builder:
    """Returns a profile builder whose match states are the query's columns."""
    return Builder(AMINO, architecture="hand")


def _aligned_row(domain: Domain, length: int) -> str:
    """Returns a matched domain as a row in the query's `length` columns, without its insertions."""
    match = domain.alignment
    columns = zip(match.hmm_sequence, match.target_sequence, strict=True)
    letters = "".join(letter for consensus, letter in columns if consensus != ".")
    leading_gaps = "-" * (match.hmm_from - 1)
    return (leading_gaps + letters.upper()).ljust(length, "-")


class JackHmmer:
    """One target's iterative profile search. `gather` fills its candidates, and every rung then searches only those."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.candidates: Candidates = {}
        self.database_counts = DatabaseCounts()
        self.locations: list[RecordLocation] = []
        """Where each candidate is in the database; a hit's name is an index into this."""
        self._query = TextSequence(name="query", sequence=target.sequence).digitize(AMINO)
        self.first_profile: HMM = _builder().build(self._query, Background(AMINO))[0]
        """The profile of the query alone."""
        self._cached_profiles: dict[int, HMM] = {}
        self._blocks: list[DigitalSequenceBlock] = []

    def index_candidates(self, database_counts: DatabaseCounts) -> None:
        """Makes the present candidates the records that `hits` searches, with E-values for a database of this size."""
        self.database_counts = database_counts
        self.locations = sorted(self.candidates)
        records = [
            numbered_sequence(number, self.candidates[location].residues)
            for number, location in enumerate(self.locations)
        ]
        starts = range(0, max(1, len(records)), _BLOCK_RECORDS)  # `hits` needs a block, even an empty one
        self._blocks = [DigitalSequenceBlock(AMINO, records[start : start + _BLOCK_RECORDS]) for start in starts]

    def hits(self, profile: HMM, e_value: float, job: Job) -> TopHits:
        """Returns the candidates that match the profile within the E-value. The best `MAX_ROWS` are included."""
        records = self.database_counts.records
        # Aligning domains is the slow step, so records that score far short of the threshold are dropped before it.
        forward_p_value = min(_FORWARD_P_VALUE, _FORWARD_MARGIN * e_value / records)
        pipelines = PipelinePool(Z=records, E=e_value, incE=e_value, incdomE=e_value, F3=forward_p_value)

        def search_block(block: DigitalSequenceBlock) -> TopHits:
            job.check()
            return pipelines.search(profile, block)

        first, *others = parallel_map(search_block, self._blocks)
        hits = first.merge(*others)
        for hit in list(hits.included)[MAX_ROWS:]:
            hit.included = False
        return hits

    def next_profile(self, hits: TopHits) -> HMM:
        """Returns the profile of the query and the included hits.

        Profiles are cached, since they are slow to calibrate and rungs often find the same hits.
        """
        matches = frozenset(
            (self.locations[int(hit.name)], domain.alignment.hmm_from, domain.alignment.target_sequence)
            for hit in hits.included
            for domain in hit.domains.included
        )
        key = hash(matches)
        if key not in self._cached_profiles:
            traces = [Trace.from_sequence(self._query)]
            msa = hits.to_msa(AMINO, [self._query], traces, digitize=True, all_consensus_cols=True)
            msa.name = "profile"
            self._cached_profiles[key] = _builder().build_msa(msa, Background(AMINO))[0]  # type: ignore[arg-type]
        return self._cached_profiles[key]

    def alignment(self, e_value: float, include_weak_hits: bool, job: Job) -> Alignment:
        """Returns one rung's alignment: the query, and a row for each domain found by iterating at this E-value.

        Hits weaker than `INCLUSION` never shape the profile, and join the alignment only on request.
        """
        profile = self.first_profile
        previous_members: set[str] = set()
        for iteration in range(1, ITERATIONS + 1):
            job.progress(iteration / (ITERATIONS + 1))
            hits = self.hits(profile, min(e_value, INCLUSION), job)
            members = {hit.name for hit in hits.included}
            if members <= previous_members or iteration == ITERATIONS or job.out_of_time:
                break
            profile = self.next_profile(hits)
            previous_members = members
        if include_weak_hits and e_value > INCLUSION:
            hits = self.hits(profile, e_value, job)

        rows = [self.target.sequence]
        names = [self.target.id]
        for hit in hits.included:
            candidate = self.candidates[self.locations[int(hit.name)]]
            for domain in hit.domains.included:
                rows.append(_aligned_row(domain, len(self.target)))
                span = f"{domain.alignment.target_from}-{domain.alignment.target_to}"
                names.append(f"{candidate.name}/{span} {candidate.species}".strip())
        return Alignment.from_rows(rows[:MAX_ROWS], names[:MAX_ROWS])
