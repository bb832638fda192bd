"""The alignment ladder of the MULTICOM paper: ever looser searches, until one gives 2.5L rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from engine.coevolution.weights import effective_rows
from engine.model.alignment import Alignment
from engine.model.project import Homologs, Rung, SearchSettings
from engine.model.target import Target
from engine.runtime.errors import ResourceError
from engine.runtime.job import Job
from engine.search import hhblits
from engine.search.gather import gather
from engine.search.jackhmmer import ENOUGH_ROWS, MAX_ROWS, JackHmmer

LADDERS = {
    "full": ((75, 68, 60), (1e-40, 1e-30, 1e-20, 1e-10, 1e-4, 1.0)),
    "short": ((60,), (1e-20, 1e-10, 1e-4, 1.0)),
}
"""HHblits coverages in percent, then JackHMMER E-values."""


@dataclass
class _Climb:
    target: Target
    rungs: list[Rung] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    best: tuple[Rung, Alignment] | None = None
    complete: bool = True

    @property
    def done(self) -> bool:
        return self.best is not None and self.best[0].rows >= ENOUGH_ROWS * len(self.target)

    def step(self, name: str, search: Callable[[Job], Alignment], unavailable: str, job: Job) -> None:
        if self.done:
            return
        if not unavailable and self.best and job.out_of_time:
            unavailable, self.complete = "the time limit was reached", False
        if unavailable:
            self.rungs.append(Rung(name, skipped=unavailable))
            return
        try:
            alignment = search(job.part(0, 0.9))
        except ResourceError as error:
            self.rungs.append(Rung(name, skipped=str(error)))
            self.complete = False
            return
        alignment = alignment.take(np.arange(min(alignment.rows, MAX_ROWS)))
        rung = Rung(name, alignment.rows, effective_rows(alignment, job.part(0.9, 1)), tuple(alignment.depth.tolist()))
        self.rungs.append(rung)
        if self.best is None or rung.rows >= self.best[0].rows:
            self.best = rung, alignment

    def result(self) -> Homologs:
        if self.best is None:
            raise ResourceError(f"No search could run for {self.target.id}: {self.rungs[0].skipped}.")
        rung, alignment = self.best
        if not self.done:
            self.notes.append(f"No rung reached 2.5L rows; the deepest, {rung.name}, has {rung.rows:,}.")
        if not self.complete:
            self.notes.append("The search was cut short, by the time limit or a failed rung. This is the best so far.")
        return Homologs(alignment, rung.m_eff, rung.name, tuple(self.rungs), tuple(self.notes), self.complete)


def climb(targets: Sequence[Target], settings: SearchSettings, job: Job) -> list[Homologs]:
    """The targets share the scans of the FASTA database."""
    coverages, e_values = LADDERS[settings.ladder]
    climbs, no_hhblits = [_Climb(target) for target in targets], hhblits.why_unavailable(settings)
    for each in climbs:
        if no_hhblits and settings.hhblits_database:
            each.notes.append(f"The HHblits rungs were skipped: {no_hhblits}.")
        for coverage in coverages:
            search = partial(hhblits.hhblits, each.target, settings, coverage)
            each.step(f"HHblits, coverage {coverage}%", search, no_hhblits, job.part(0, 0))

    remaining = [(each, JackHmmer(each.target)) for each in climbs if not each.done]
    if remaining and settings.database:
        gather([jackhmmer for _, jackhmmer in remaining], Path(settings.database), e_values, job.part(0, 0.8))
    rest = job.part(0.8, 1)
    for number, (each, jackhmmer) in enumerate(remaining):
        own = rest.part(number / len(remaining), (number + 1) / len(remaining))
        for rank, e_value in enumerate(e_values):
            search = partial(jackhmmer.alignment, e_value, settings.include_weak_hits)
            step = own.part(rank / len(e_values), (rank + 1) / len(e_values))
            each.step(
                f"JackHMMER, E {e_value:.0e}".replace("1e+00", "1").replace("e-0", "e-"),
                search,
                "" if settings.database else "no FASTA database was chosen",
                step,
            )
        each.complete &= jackhmmer.census.complete and not job.out_of_time
        if jackhmmer.census.skipped:
            each.notes.append(
                f"{jackhmmer.census.skipped:,} database records were skipped: empty, over 100,000 residues, "
                "or with characters that are not amino acids."
            )
    return [each.result() for each in climbs]
