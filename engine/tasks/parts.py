"""A protein's parts, as the project lists them: its results, and all that the user has loaded."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from contactscope.formats.track_table import read_tracks
from contactscope.inputs.records import with_changed_structure, with_id
from contactscope.model.fingerprint import ALIGNMENT, FOLDING
from contactscope.model.homologs import AlignmentSource
from contactscope.model.names import UniqueNames
from contactscope.model.record import Record
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job

_USUAL_TITLES = {ALIGNMENT: "Alignment", FOLDING: "Models"}


class Sort(StrEnum):
    """What a part is. Names are unique within each."""

    RESULT = "result"
    STRUCTURE = "structure"
    TRACK = "track"
    RESTRAINTS = "list of restraints"
    SCAN = "scan"


class Part(NamedTuple):
    """One thing that can be renamed or deleted."""

    sort: Sort
    name: str


_LOADED = {Sort.RESTRAINTS: "restraints", Sort.SCAN: "scans", Sort.TRACK: "tracks"}
"""The record's field for each sort that nothing else refers to."""


def parts_of(record: Record) -> list[Part]:
    """Returns the alignment, the predictions, the models, the structures, and then all else that the user loaded."""
    return [
        *(Part(Sort.RESULT, name) for name in record.results),
        *(Part(Sort.STRUCTURE, structure.name) for structure in record.structures),
        *(Part(sort, own.name) for sort, field in _LOADED.items() for own in getattr(record, field)),
    ]


def title_of(record: Record, part: Part) -> str:
    """Returns what the user knows the part by."""
    if part.sort == Sort.RESULT:
        return record.results[part.name].title or _USUAL_TITLES.get(part.name, part.name)
    return part.name


def with_part_renamed(record: Record, part: Part, title: str) -> Record:
    """Returns the record with the part under this title. Its results stay up to date."""
    title = " ".join(title.split())
    others = [title_of(record, other) for other in parts_of(record) if other.sort == part.sort and other != part]
    if not title or title in others:
        raise InputError(f"Each {part.sort} needs a name of its own. Type another.")
    if part.sort == Sort.RESULT:
        return record.with_title(part.name, title)
    if part.sort == Sort.STRUCTURE:
        old = next(structure for structure in record.structures if structure.name == part.name)
        return with_changed_structure(record, old, replace(old, name=title))
    field = _LOADED[part.sort]
    renamed: Any = tuple(replace(own, name=title) if own.name == part.name else own for own in getattr(record, field))
    return replace(record, **{field: renamed})


def without_parts(record: Record, parts: Iterable[Part]) -> Record:
    """Returns the record without these parts. What was made from them stays. An alignment takes its source along."""
    parts = set(parts)
    for structure in record.structures:
        if Part(Sort.STRUCTURE, structure.name) in parts:
            record = with_changed_structure(record, structure, None)
    if Part(Sort.RESULT, ALIGNMENT) in parts:
        record = replace(record, source=AlignmentSource())
    for sort, field in _LOADED.items():
        kept: Any = tuple(own for own in getattr(record, field) if Part(sort, own.name) not in parts)
        record = replace(record, **{field: kept})
    return record.without([part.name for part in parts if part.sort == Sort.RESULT])


def with_tracks_from(record: Record, path: Path, job: Job) -> Record:
    """Returns the record with the tracks in a table, under names that it does not have yet."""
    names = UniqueNames(track.name for track in record.tracks)
    added = (replace(track, name=names.make(track.name)) for track in read_tracks(path, record.target, job))
    return replace(record, tracks=(*record.tracks, *added))


def with_free_ids(records: Sequence[Record], taken: Iterable[str]) -> list[Record]:
    """Returns the records under ids that are neither taken nor each other's."""
    ids = UniqueNames(taken)
    unique = []
    for record in records:
        free = ids.make(record.target.id)
        unique.append(record if free == record.target.id else with_id(record, free))
    return unique
