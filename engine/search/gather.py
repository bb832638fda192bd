"""Gathers the candidate homologs of several targets, in scans of the database that they share."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pyhmmer.plan7 import HMM, TopHits

from contactscope.runtime.job import Job
from contactscope.search.jackhmmer import ENOUGH_ROWS, INCLUSION, ITERATIONS, JackHmmer
from contactscope.search.scan import scan

_CONVERGED_SHARE = 0.02  # a search needs no further scan once no more than this share of its hits is new


def _hits_of_last_rung(search: JackHmmer, profile: HMM, e_values: Sequence[float], job: Job) -> TopHits:
    """Returns the profile's hits, with those included that pass the loosest E-value that the ladder may yet need."""
    hits = search.hits(profile, INCLUSION, job)
    included = list(hits.included)
    threshold = INCLUSION
    for e_value in e_values:
        rows = 1 + sum(hit.evalue <= e_value for hit in included)  # the query is a row too
        if rows >= ENOUGH_ROWS * len(search.target):
            threshold = e_value
            break
    for hit in included:
        hit.included = hit.evalue <= threshold
    return hits


def gather(searches: Sequence[JackHmmer], database: Path, e_values: Sequence[float], job: Job) -> None:
    """Fills each search's candidates, by scanning the database with its profile and then with better ones.

    A search drops out once a scan brings it almost nothing new. `e_values` are the ladder's, strictest first.
    """
    profiles = {search: search.first_profile for search in searches}
    for iteration in range(1, ITERATIONS + 1):
        scan_job = job.part(1 - 0.65 ** (iteration - 1), 1 - 0.65**iteration)
        scanned = scan(database, [(profile, search.candidates) for search, profile in profiles.items()], scan_job)
        for search, profile in list(profiles.items()):
            known = set(search.locations)
            # E-values need the size of the whole database, which a later scan that was cut short has not seen.
            counts = scanned if iteration == 1 or scanned.complete else search.database_counts
            search.index_candidates(replace(counts, complete=scanned.complete and not job.out_of_time))
            if job.out_of_time or iteration == ITERATIONS:
                continue
            hits = _hits_of_last_rung(search, profile, e_values, job)
            members = {search.locations[int(hit.name)] for hit in hits.included}
            if len(members - known) <= _CONVERGED_SHARE * len(members):
                del profiles[search]
            else:
                profiles[search] = search.next_profile(hits)
        if not profiles or job.out_of_time:
            break
