"""Compares methods over many targets."""

from collections.abc import Iterable
from pathlib import Path

from contactscope.model.scorecard import PRECISION, Measure
from contactscope.model.tops import ROUNDINGS
from contactscope.reports.comparison import Comparison
from contactscope.runtime.errors import InputError, require_one_of
from contactscope.runtime.job import Job
from contactscope.runtime.messages import Message
from contactscope.tasks.comparison_folder import write_comparison
from contactscope.tasks.contenders import Predictions, as_given
from contactscope.tasks.paths import AnyPath, as_path
from contactscope.tasks.progress import shown
from contactscope.tasks.score_targets import score_targets
from contactscope.tasks.study import Study


def _listed(texts: str | Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _optional(path: AnyPath | None) -> Path | None:
    return as_path(path) if path else None


def require_values(comparison: Comparison) -> None:
    """Refuses a comparison in which no method has a value, with the first reason."""
    standings = comparison.standings
    if not standings.methods:
        gaps = comparison.gap_table()
        reason = f" {gaps[0]['target']}: {gaps[0]['reason']}" if gaps else ""
        raise InputError(f"No method has a value of “{standings.title}” for any target.{reason}")


def compare(
    *predictions: Predictions,
    natives: AnyPath | None = None,
    domains: AnyPath | None = None,
    sequence: AnyPath | None = None,
    alignment: AnyPath | None = None,
    method: str | Iterable[str] = (),
    reading: str | Iterable[str] = (),
    measure: str = PRECISION,
    range: str = "long",
    top: str | int = "L/5",
    group: str = "",
    missing_as_zero: bool = False,
    rounding: str = "up",
    out: AnyPath | None = None,
    overwrite: bool = False,
    job: Job | None = None,
) -> Comparison:
    """Returns how methods compare over many targets. With `out`, the tables, figures and report go to that folder.

    Each of `predictions` is a batch's folder, a project, a list of proteins, or a folder of contact files or models
    that are named after their targets; or a dictionary that gives such things their names. `natives` is a folder of
    structures, and `domains` a table of ranges and groups. `sequence` is for files that name none, and `alignment` is a
    folder that gives each target's depth. `method` chooses among our own results. `reading` settles how a folder's
    files are read, as in "plmc:offset=1". The tests are by `measure`, `range` and `top`.

    >>> protein = cs.read("1F0T_A.pdb.gz")
    >>> alone = cs.predict(protein, "fusion-offline")
    >>> aligned = cs.predict(cs.align(protein, database="database.fasta.gz"), "fusion-offline")
    >>> comparison = cs.compare({"alone": [alone], "aligned": [aligned]}, top="L")
    >>> comparison.table()[0]["best"]
    'aligned'
    """
    require_one_of("rounding", rounding, ROUNDINGS)
    chosen = Measure(measure, range, str(top), group, missing_as_zero)
    study = Study(
        as_given(predictions),
        natives=_optional(natives),
        domains=_optional(domains),
        sequence=_optional(sequence),
        alignment=_optional(alignment),
        methods=_listed(method),
        readings=_listed(reading),
        rounding=rounding,
    )
    with shown(job) as job:
        scorecard, questions, needs_sequences = score_targets(study, job)
        for note in (*scorecard.notes, *(question.as_note() for question in questions)):
            job.on_note(note)
        if needs_sequences and not sequence:
            job.on_note(Message("Some files name no sequence, and could not be placed.", "Give {sequence}."))
        comparison = Comparison(scorecard, chosen)
        require_values(comparison)
        if comparison.standings.could_count_more:
            job.on_note(
                Message("Targets that a method lacks are left out.", "{missing_as_zero:True} counts them as 0.")
            )
        if out is not None:
            write_comparison(comparison, as_path(out), overwrite, job)
    return comparison
