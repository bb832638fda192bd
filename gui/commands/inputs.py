"""Reads what a user starts from into records, and tells whether a file belongs to the protein that is open."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from contactscope.evaluation.mapping import matching_chains
from contactscope.formats.alignments.reading import blocks_at, used_matches
from contactscope.formats.kinds import Kind, kind_of
from contactscope.formats.structures.reading import read_structure
from contactscope.gui.dialogs.chains import choose_chains
from contactscope.gui.dialogs.waiting import wait_for
from contactscope.gui.state.batch import Batch
from contactscope.inputs.entries import read_inputs
from contactscope.inputs.structures import Entry, chains_named
from contactscope.model.homologs import AlignmentSource
from contactscope.model.record import Record
from contactscope.model.structure import Structure
from contactscope.pipeline.request import Request
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job

_MOST_ALIGNED_AT_ONCE = 4  # proteins; a larger batch's alignments wait for Predict


class Inputs(NamedTuple):
    """Proteins to open, and what the user should be told about them."""

    entries: list[Entry]
    notes: list[str]


def _with_alignment(entry: Entry, options: AlignmentSource, is_shown_now: bool, job: Job) -> Entry:
    """Returns the entry with the user's options on its own alignment, which is read if it is to be shown."""
    if not isinstance(entry, Record) or not entry.source:
        return entry
    source = options.with_alignments(entry.source.alignments)
    record = replace(entry, source=source)
    with suppress(InputError):  # Predict will say what is wrong with it; the rest can be seen meanwhile
        for step in Batch([]).run(record, Request(), job) if is_shown_now else ():
            record = step.record
    return record


def read_starting_files(window: QWidget, paths: Sequence[Path], options: AlignmentSource) -> Inputs | None:
    """Returns the proteins in these files and folders, or None if the user cancels."""
    choose, notes = None, list[str]()
    if len(paths) == 1 and kind_of(paths[0]) == Kind.STRUCTURE:
        structure = wait_for(window, "Reading", lambda _: read_structure(paths[0]))
        assert structure is not None
        if not (chains := choose_chains(window, structure)):
            return None
        choose = chains_named(chains)

    def read(job: Job) -> list[Entry]:
        entries = read_inputs(paths, replace(job, on_note=notes.append), choose)
        return [_with_alignment(entry, options, len(entries) <= _MOST_ALIGNED_AT_ONCE, job) for entry in entries]

    entries = wait_for(window, "Reading", read, cancellable=True)
    return None if entries is None else Inputs(entries, notes)


def belongs_to(record: Record, path: Path, kind: Kind) -> bool:
    """Returns whether a structure or an alignment is of the record's protein, or of one of its chains."""
    sequences = [chain.sequence for chain in record.target.chains]
    if kind == Kind.STRUCTURE:
        structure = read_structure(path)
        return any(matching_chains(structure, sequence) for sequence in sequences)
    blocks = blocks_at(path)
    return any(used_matches(blocks, sequence) for sequence in sequences)


def is_model_of(record: Record, structure: Structure) -> bool:
    """Returns whether the structure has each of the record's chains."""
    return all(matching_chains(structure, chain.sequence) for chain in record.target.chains)
