"""The alignment ladder of the MULTICOM paper: ever looser searches, until one gives 2.5L rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from contactscope.coevolution.weights import effective_rows
from contactscope.model.alignment import Alignment
from contactscope.model.homologs import AlignmentSource, Homologs, Rung
from contactscope.model.target import Target
from contactscope.runtime.errors import ResourceError
from contactscope.runtime.job import Job
from contactscope.search import hhblits
from contactscope.search.gather import gather
from contactscope.search.jackhmmer import ENOUGH_ROWS, MAX_ROWS, JackHmmer

LADDERS = {
    "full": ((75, 68, 60), (1e-40, 1e-30, 1e-20, 1e-10, 1e-4, 1.0)),
    "short": ((60,), (1e-20, 1e-10, 1e-4, 1.0)),
}
"""HHblits coverages in percent, then JackHMMER E-values."""
_LATE = "the time limit was reached"


@dataclass
class _LadderState:
    """One target's progress up the ladder."""

    target: Target
    rungs: list[Rung] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    best: tuple[Rung, Alignment] | None = None
    """The deepest rung so far, and its alignment."""
    complete: bool = True
    """False once a rung has failed, or time has run out."""

    @property
    def deep_enough(self) -> bool:
        """Returns whether a rung has given 2.5L rows."""
        return self.best is not None and self.best[0].rows >= ENOUGH_ROWS * len(self.target)

    def try_rung(self, name: str, search: Callable[[Job], Alignment], skip_reason: str, job: Job) -> None:
        """Runs a search and records its rung, or records why it was skipped. Does nothing once deep enough."""
        if self.deep_enough:
            return
        if skip_reason:
            self.complete &= skip_reason != _LATE
            self.rungs.append(Rung(name, skipped=skip_reason))
            return
        try:
            alignment = search(job.part(0, 0.9))
        except ResourceError as error:
            self.rungs.append(Rung(name, skipped=str(error)))
            self.complete = False
            return
        alignment = alignment.take(np.arange(min(alignment.rows, MAX_ROWS)))
        m_eff = effective_rows(alignment, job.part(0.9, 1))
        rung = Rung(name, alignment.rows, m_eff, tuple(alignment.depth.tolist()))
        self.rungs.append(rung)
        if self.best is None or rung.rows >= self.best[0].rows:
            self.best = rung, alignment

    def result(self) -> Homologs:
        """Returns the deepest alignment, with the record of every rung. Raises `ResourceError` if none could run."""
        if self.best is None:
            raise ResourceError(f"No search could run for {self.target.id}: {self.rungs[0].skipped}.")
        rung, alignment = self.best
        if not self.deep_enough:
            found = {1: "no related sequence", 2: "1 related sequence"}.get(rung.rows)
            self.notes.append(f"Found {found or f'{rung.rows - 1:,} related sequences'}; more would help.")
        if not self.complete:
            self.notes.append("The search was cut short, by the time limit or a failure. This is the best so far.")
        return Homologs(alignment, rung.m_eff, rung.name, tuple(self.rungs), tuple(self.notes), self.complete)


def _format_e_value(e_value: float) -> str:
    """Returns an E-value in its shortest form: 1e-20, 1e-4 or 1."""
    return f"{e_value:.0e}".replace("1e+00", "1").replace("e-0", "e-")


def _climb_jackhmmer(
    states: Sequence[_LadderState], e_values: Sequence[float], source: AlignmentSource, job: Job
) -> None:
    """Takes the targets up the JackHMMER rungs together."""
    searches = [(state, JackHmmer(state.target)) for state in states]
    for number, e_value in enumerate(e_values):
        climbing = [(state, search) for state, search in searches if not state.deep_enough]
        rung_job = job.part(1 - 0.4**number, 1 - 0.4 ** (number + 1))
        is_late = number > 0 and job.out_of_time
        skip_reason = "no FASTA database was chosen" if not source.database else _LATE if is_late else ""
        if not skip_reason:
            gather([search for _, search in climbing], Path(source.database), e_value, rung_job.part(0, 0.95))
        for state, search in climbing:
            alignment = partial(search.alignment, e_value, source.include_weak_hits)
            state.try_rung(f"JackHMMER, E {_format_e_value(e_value)}", alignment, skip_reason, rung_job.part(1, 1))
            state.complete &= search.database_counts.complete and not job.out_of_time
    for state, search in searches:
        if skipped := search.database_counts.skipped:
            state.notes.append(
                f"{skipped:,} database records were skipped: empty, over 100,000 residues, "
                "or with characters that are not amino acids."
            )


def climb(targets: Sequence[Target], source: AlignmentSource, job: Job) -> list[Homologs]:
    """Returns each target's homologs, from the first rung that gives 2.5L rows or else from the deepest.

    The HHblits rungs come first. The targets that need more then share the scans of the FASTA database.
    """
    coverages, e_values = LADDERS[source.ladder]
    states = [_LadderState(target) for target in targets]

    why_no_hhblits = hhblits.why_unavailable(source)
    for state in states:
        if why_no_hhblits and source.hhblits_database:
            state.notes.append(f"The HHblits searches were skipped: {why_no_hhblits}.")
        for coverage in coverages:
            search = partial(hhblits.hhblits, state.target, source, coverage)
            skip_reason = why_no_hhblits or (_LATE if state.best and job.out_of_time else "")
            state.try_rung(f"HHblits, coverage {coverage}%", search, skip_reason, job.part(0, 0))

    _climb_jackhmmer([state for state in states if not state.deep_enough], e_values, source, job)
    return [state.result() for state in states]
