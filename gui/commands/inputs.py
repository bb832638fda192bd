"""Reads what a user starts from, after asking which of a structure's chains to open."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from contactscope.gui.dialogs.chains import choose_chains
from contactscope.gui.dialogs.waiting import wait_for
from contactscope.model.homologs import AlignmentSource
from contactscope.model.record import Record
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.tasks.read import Entry, Kind, kind_of, open_structure, starting_entries, structure_entries
from contactscope.tasks.running import Batch, Request, load_engine

_MOST_ALIGNED_AT_ONCE = 4  # proteins; a larger batch's alignments wait for Predict


class Inputs(NamedTuple):
    """Proteins to open, and what the user should be told about them."""

    entries: list[Entry]
    notes: list[str]


def _with_alignment(entry: Entry, options: AlignmentSource, is_shown_now: bool, job: Job) -> Entry:
    """Returns the entry with the user's options on its own alignment, which is read if it is to be shown."""
    if not isinstance(entry, Record) or not entry.source:
        return entry
    record = replace(entry, source=options.with_alignments(entry.source.alignments))
    if is_shown_now:
        load_engine(job.stage("starting"))
        with suppress(InputError):  # Predict will say what is wrong with it; the rest can be seen meanwhile
            for step in Batch().run(record, Request(), job):
                record = step.record
    return record


def _read_structure_file(window: QWidget, path: Path) -> Inputs | None:
    notes: list[str] = []
    structure = wait_for(window, "Reading", lambda job: open_structure(path, replace(job, on_note=notes.append)))
    assert structure is not None
    if not (chains := choose_chains(window, structure)):
        return None
    entries = wait_for(
        window, "Reading", lambda _: structure_entries(path, structure, chains, Job(on_note=notes.append))
    )
    return None if entries is None else Inputs(entries, notes)


def read_starting_files(window: QWidget, paths: Sequence[Path], options: AlignmentSource) -> Inputs | None:
    """Returns the proteins in these files and folders, or None if the user cancels."""
    if len(paths) == 1 and kind_of(paths[0]) == Kind.STRUCTURE:
        return _read_structure_file(window, paths[0])
    notes: list[str] = []

    def read(job: Job) -> list[Entry]:
        entries = starting_entries(paths, replace(job, on_note=notes.append))
        return [_with_alignment(entry, options, len(entries) <= _MOST_ALIGNED_AT_ONCE, job) for entry in entries]

    entries = wait_for(window, "Reading", read, cancellable=True)
    return None if entries is None else Inputs(entries, notes)
