"""Takes several targets' searches through one rung, with scans of the database that they share."""

from collections.abc import Sequence
from pathlib import Path

from contactscope.runtime.job import Job
from contactscope.search.jackhmmer import JackHmmer
from contactscope.search.scan import scan


def gather(searches: Sequence[JackHmmer], database: Path, e_value: float, job: Job) -> None:
    """Iterates each search at this E-value, with a new scan whenever its profile has outgrown its candidates."""
    done = 0.0
    while searches:
        step = job.part(done, done := (1 + done) / 2)
        if scanning := [search for search in searches if search.needs_scan]:
            all_candidates, counts = scan(database, [search.prefilter for search in scanning], step.part(0, 0.7))
            for search, candidates in zip(scanning, all_candidates, strict=True):
                search.take_candidates(candidates, counts)
        for index, search in enumerate(searches):
            step.part(0.7, 1).progress(index / len(searches))
            search.iterate(e_value, job)
        searches = [search for search in searches if search.needs_scan and not job.out_of_time]
