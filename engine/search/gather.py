"""Gathers the candidates of several searches, in scans of the database that they share."""

from collections.abc import Sequence
from pathlib import Path

from pyhmmer.plan7 import HMM, TopHits

from engine.runtime.job import Job
from engine.search.jackhmmer import ENOUGH_ROWS, INCLUSION, ITERATIONS, JackHmmer
from engine.search.scan import Census, scan

_SETTLED = 0.02  # the share of new members at which scanning stops


def _hits_of_last_rung(search: JackHmmer, profile: HMM, e_values: Sequence[float], job: Job) -> TopHits:
    """Included are the hits of the loosest rung that the ladder may yet need."""
    hits = search.hits(profile, INCLUSION, job)
    found, enough = list(hits.included), ENOUGH_ROWS * len(search.target)
    limit = next((each for each in e_values if sum(hit.evalue <= each for hit in found) + 1 >= enough), INCLUSION)
    for hit in found:
        hit.included = hit.evalue <= limit
    return hits


def gather(searches: Sequence[JackHmmer], database: Path, e_values: Sequence[float], job: Job) -> None:
    """A search leaves once a scan brings it almost nothing new."""
    profiles = {search: search.first_profile for search in searches}
    for number in range(1, ITERATIONS + 1):
        step = job.part(1 - 0.65 ** (number - 1), 1 - 0.65**number)
        census = scan(database, [(profile, search.candidates) for search, profile in profiles.items()], step)
        for search, profile in list(profiles.items()):
            before = set(search.places)
            whole = census if number == 1 or census.complete else search.census
            search.take_candidates(Census(whole.records, whole.skipped, census.complete and not job.out_of_time))
            if job.out_of_time or number == ITERATIONS:
                continue
            hits = _hits_of_last_rung(search, profile, e_values, job)
            members = {search.places[int(hit.name)] for hit in hits.included}
            if len(members - before) <= _SETTLED * len(members):
                del profiles[search]
            else:
                profiles[search] = search.next_profile(hits)
        if not profiles or job.out_of_time:
            break
