"""JackHMMER on the candidates of a few scans, with the E-values of the whole database.

Each rung goes on from the profile that the one before has reached, and a round aligns only what is not yet settled.
"""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from contactscope.model.alignment import Alignment
from contactscope.model.target import Target
from contactscope.runtime.job import Job
from contactscope.runtime.threads import thread_count
from contactscope.search.chunks import row_name
from contactscope.search.matches import Hit, Segment, build_profile, hits_among
from contactscope.search.prefilter import HMMER_P_VALUE, Prefilter
from contactscope.search.scan import Candidates, DatabaseCounts

MAX_ROWS = 50_000
ENOUGH_ROWS = 2.5  # times L
INCLUSION = 1e-3  # HMMER's own E-value for joining a profile
_ROUNDS = 5  # of one rung, and one more after each scan
_MOST_SCANS = 5
_GROWTH_FOR_ROUND = 1.02  # the factor by which the hits must outnumber the profile's, for another round
_GROWTH_FOR_SCAN = 1.25  # likewise, those of the last scan's profile
_MATURE_HITS = 300  # a profile of this many aligns as well as any later one
_SAMPLE_RECORDS = 100
_SHORTEST_SEGMENT = 60  # residues
_WHOLE_SHARE = 0.85  # of the query's length
_STRICT, _STRICT_P_VALUE = 1e-10, 1e-4  # a hit within this E-value easily passes the prefilter at this P-value
_FORWARD_P_VALUE = 1e-5  # HMMER's own for its Forward filter
_NEAR_MISS = 1e3  # the factor by which an E-value may miss the threshold, for its record to be aligned and kept in view
_CLEARLY_BETTER = 3  # the factor by which a P-value must fall, for a record to be tried again


class _Match(NamedTuple):
    """A record, as it was last aligned."""

    hit: Hit
    header: bytes
    residues: bytes
    profile_hits: int
    """How many hits had made the profile that it was aligned to."""


class JackHmmer:
    """One target's iterative profile search."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.database_counts = DatabaseCounts()
        self._profile = build_profile(target.sequence, [])
        self._profile_hits = 0
        self._candidates: Candidates | None = None
        self._scanned_hits: list[int] = []
        """For each scan, how many hits had made its profile."""
        self._matches: dict[int, _Match] = {}
        """By the record's number. Some have yet to come within a rung's E-value."""
        self._searched_within = 0.0
        """The E-value within which the present profile has found all that the candidates hold."""
        self._tried: dict[tuple[float, int], float] = {}
        """By an E-value and a record's number, the prefilter's P-value when HMMER last looked at the record."""
        self._rounds: Counter[float] = Counter()

    @property
    def prefilter(self) -> Prefilter:
        """Of the present profile."""
        return Prefilter(self._profile)

    @property
    def needs_scan(self) -> bool:
        """Whether the profile has grown so much since the last scan that it may find other candidates."""
        if not self._scanned_hits:
            return True
        return len(self._scanned_hits) < _MOST_SCANS and self._profile_hits > _GROWTH_FOR_SCAN * self._scanned_hits[-1]

    def take_candidates(self, candidates: Candidates, counts: DatabaseCounts) -> None:
        """Takes what a scan with `prefilter` has found.

        E-values need the size of the whole database, which a later scan that was cut short has not seen.
        """
        self.database_counts = (
            counts if counts.complete or not self._scanned_hits else replace(self.database_counts, complete=False)
        )
        self._candidates = candidates
        self._scanned_hits.append(self._profile_hits)
        self._searched_within = 0

    def _within(self, e_value: float) -> dict[int, _Match]:
        """Returns the best `MAX_ROWS` matches within the E-value, best first."""
        within = [item for item in self._matches.items() if item[1].hit.e_value <= e_value]
        return dict(sorted(within, key=lambda item: (-item[1].hit.score, item[0]))[:MAX_ROWS])

    def _unsettled(self, e_value: float, within: float) -> dict[int, tuple[bytes, bytes]]:
        """Returns the header and the residues of each record that a round must align.

        Those are the candidates that are new or now look clearly better, the near misses, and the hits that a far
        poorer profile aligned.
        """
        assert self._candidates is not None
        records, numbers, _ = self._candidates
        hits = self._within(e_value)
        p_values = self.prefilter.p_values(records, thread_count())
        p_values[np.isin(numbers, list(hits))] = 1
        likely = np.flatnonzero(p_values <= (_STRICT_P_VALUE if e_value <= _STRICT else HMMER_P_VALUE))
        likeliest = likely[np.argsort(p_values[likely], kind="stable")][: 2 * (MAX_ROWS - len(hits))]
        unsettled = {}
        for index, number, p_value in zip(
            likeliest, numbers[likeliest].tolist(), p_values[likeliest].tolist(), strict=True
        ):
            if number in self._matches or p_value * _CLEARLY_BETTER < self._tried.get((within, number), np.inf):
                self._tried[within, number] = p_value
                unsettled[number] = records.header(index), records.residues(index)
        least_hits = min(_MATURE_HITS, self._profile_hits / 2)
        return unsettled | {
            number: (match.header, match.residues) for number, match in hits.items() if match.profile_hits < least_hits
        }

    def _search(self, e_value: float, job: Job) -> None:
        """Finds what the present profile matches within the E-value."""
        if e_value <= self._searched_within:
            return
        within = e_value if e_value <= _STRICT else max(e_value, INCLUSION)
        is_first_round = not self._profile_hits and e_value <= _STRICT
        align = self._align_samples if is_first_round else self._align
        align(self._unsettled(e_value, within), within, job)
        self._searched_within = within

    def _align_samples(self, unsettled: dict[int, tuple[bytes, bytes]], within: float, job: Job) -> None:
        """Aligns even samples of the records until their hits can make a mature profile, and leaves the rest to it.

        Aligning to the query alone is slow, and the next round would do it all again.
        """
        numbers = list(unsettled)
        samples = max(1, len(numbers) // _SAMPLE_RECORDS)
        for sample in range(samples):
            self._align({number: unsettled.pop(number) for number in numbers[sample::samples]}, within, job)
            if len(self._within(within)) >= _MATURE_HITS and not job.out_of_time:
                break
        for number in unsettled:
            del self._tried[within, number]

    def _align(self, unsettled: dict[int, tuple[bytes, bytes]], within: float, job: Job) -> None:
        """Aligns records, given their headers and residues, to the present profile. A hit stays one."""
        records = self.database_counts.records
        found = hits_among(
            self._profile,
            {number: residues for number, (_, residues) in unsettled.items()},
            job,
            Z=records,
            domZ=max(1, self._profile_hits),
            E=_NEAR_MISS * within,
            # Aligning domains is the slow step, so records that score far short of the threshold are dropped before it.
            F3=min(_FORWARD_P_VALUE, _NEAR_MISS * within / records),
        )
        for number, record in unsettled.items():
            earlier = self._matches.get(number)
            if hit := found.get(number, earlier and earlier.hit):
                hit = hit._replace(e_value=min(hit.e_value, earlier.hit.e_value)) if earlier else hit
                self._matches[number] = _Match(hit, *record, self._profile_hits)

    def _complete_rows(self, e_value: float, job: Job) -> None:
        """Aligns again the hits of earlier profiles that may match over more of their length, or twice."""

        def may_grow(match: _Match) -> bool:
            matched = sum(own.last - own.first + 1 for own in match.hit.segments if own.e_value <= e_value)
            unmatched = len(match.residues) - matched
            is_whole = matched > _WHOLE_SHARE * len(self.target) and unmatched < len(self.target) / 2
            return match.profile_hits < self._profile_hits and unmatched > _SHORTEST_SEGMENT and not is_whole

        hits = self._within(e_value).items()
        self._align({number: (own.header, own.residues) for number, own in hits if may_grow(own)}, INCLUSION, job)

    def _segments(self, e_value: float) -> list[tuple[_Match, Segment]]:
        matches = self._within(e_value).values()
        return [(match, own) for match in matches for own in match.hit.segments if own.e_value <= e_value]

    def iterate(self, e_value: float, job: Job) -> None:
        """Searches the candidates and renews the profile, until a round adds next to nothing or five are done.

        Hits weaker than `INCLUSION` never shape the profile.
        """
        e_value = min(e_value, INCLUSION)
        while True:
            self._search(e_value, job)
            self._rounds[e_value] += 1
            hits = len(self._within(e_value))
            has_settled = hits <= _GROWTH_FOR_ROUND * self._profile_hits
            if has_settled or self._rounds[e_value] >= _ROUNDS or job.out_of_time:
                return
            self._profile = build_profile(self.target.sequence, [segment for _, segment in self._segments(e_value)])
            self._profile_hits = hits
            self._searched_within = 0

    def alignment(self, e_value: float, include_weak_hits: bool, job: Job) -> Alignment:
        """Returns one rung's alignment, after `iterate`: the query, and a row for each matching segment.

        Hits weaker than `INCLUSION` join it only on request.
        """
        within = e_value if include_weak_hits else min(e_value, INCLUSION)
        is_last = e_value >= INCLUSION or 1 + len(self._segments(within)) >= ENOUGH_ROWS * len(self.target)
        if is_last and not job.out_of_time:
            self._complete_rows(within, job)
        if within > INCLUSION:
            self._search(within, job)
        segments = self._segments(within)[: MAX_ROWS - 1]
        rows = [self.target.sequence, *(segment.row for _, segment in segments)]
        names = [self.target.id, *(row_name(match.header, own.first, own.last) for match, own in segments)]
        return Alignment.from_rows(rows, names)
