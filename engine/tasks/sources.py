"""Choosing where a protein's homologs come from."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from contactscope.inputs.alignment_folder import AlignmentFolder
from contactscope.inputs.entries import absolute
from contactscope.model.alignment import MAX_ROWS
from contactscope.model.homologs import COLABFOLD_SERVER, LADDER_NAMES, AlignmentSource
from contactscope.model.record import Record
from contactscope.model.target import Target
from contactscope.pipeline.freshness import can_refilter
from contactscope.runtime.errors import InputError, require_one_of, require_within
from contactscope.runtime.job import Job
from contactscope.runtime.pipes import is_pipe, rereadable
from contactscope.search.databases import locate

__all__ = ["absolute"]
"""A source keeps its paths so."""


class SourceChoice(NamedTuple):
    """What a user has said about the homologs. The source gives none if they have named none."""

    source: AlignmentSource
    row_filter: dict[str, Any]
    """Those of `min_coverage`, `min_identity` and `max_rows` that they gave. They also apply to a kept source."""


def nowhere_to_search() -> InputError:
    """Returns the error for an alignment that has no source."""
    return InputError("align needs somewhere to search.", "Give {database}, {hhblits_database} or {server}.")


def _database_file(name: str) -> str:
    """Returns the path of the listed database with this name, or else the name as a path."""
    database = locate(name)
    if database and is_pipe(Path(database)):
        raise InputError(f"{database} is a pipe, but a database is read several times. Give a file.")
    if database and not Path(database).is_file():
        raise InputError(f"{database}: there is no such file. Check the path.")
    return database


def choose_source(
    *,
    alignments: Sequence[Path] = (),
    database: str = "",
    server: str | bool = False,
    hhblits_database: str = "",
    hhblits: str = AlignmentSource.hhblits,
    ladder: str = AlignmentSource.ladder,
    include_weak_hits: bool = False,
    min_coverage: float | None = None,
    min_identity: float | None = None,
    max_rows: int | None = None,
) -> SourceChoice:
    """Returns the choice, checked. The filters are in percent. Paths become absolute, for a folder to keep."""
    require_one_of("ladder", ladder, LADDER_NAMES)
    if sum(map(bool, (alignments, database, server))) > 1:
        raise InputError("There are several sources of homologs.", "Give one of {alignment}, {database} and {server}.")
    if hhblits_database and (alignments or server):
        raise InputError(
            "There are several sources of homologs.",
            "{hhblits_database} goes with {database} or alone, not with {alignment} or {server}.",
        )
    for path in alignments:
        if not rereadable(path).exists():
            raise InputError(f"{path}: there is no such file. Check the path.")
    row_filter: dict[str, Any] = {}
    for name, percent in {"min_coverage": min_coverage, "min_identity": min_identity}.items():
        if percent is not None:
            require_within(name, percent, 0, 100)
            row_filter[name] = percent / 100
    if max_rows is not None:
        require_within("max_rows", max_rows, 0, MAX_ROWS)
        row_filter["max_rows"] = int(max_rows)
    source = AlignmentSource(
        database=absolute(_database_file(database)),
        hhblits_database=absolute(locate(hhblits_database)),
        hhblits=hhblits,
        server=COLABFOLD_SERVER if server is True else server or "",
        ladder=ladder,
        include_weak_hits=include_weak_hits,
        **row_filter,
    )
    return SourceChoice(source.with_alignments([*map(absolute, alignments)]) if alignments else source, row_filter)


class SourceMatcher:
    """Gives each protein of a batch its own source."""

    def __init__(self, shared: AlignmentSource) -> None:
        self._shared = shared
        is_folder = len(shared.alignments) == 1 and Path(shared.alignment).is_dir()
        self._folder = AlignmentFolder(Path(shared.alignment)) if is_folder else None

    def source_of(self, record: Record) -> AlignmentSource:
        """Returns the protein's file in the shared folder; the shared source; or else the files that it came with."""
        if self._folder:
            return self._shared.with_alignments([*map(absolute, self._folder.find(record.target))])
        if record.source and record.source.alignment and not self._shared.gives_homologs:
            return self._shared.with_alignments(record.source.alignments)
        return self._shared


def alignments_in_folder(targets: Sequence[Target], path: Path, job: Job) -> dict[int, list[str]]:
    """Returns, by index, the alignment files in the folder for each target that has any."""
    folder = AlignmentFolder(path)
    found = {}
    for index, target in enumerate(targets):
        job.progress(index / len(targets))
        with suppress(InputError):
            found[index] = [absolute(file) for file in folder.find(target)]
    return found


def refiltered(record: Record, kept: AlignmentSource, choice: SourceChoice) -> AlignmentSource:
    """Returns a source that was used before, with the chosen filter. That alone never sends a sequence to a server."""
    own = replace(kept, hhblits=choice.source.hhblits)
    source = replace(own, **choice.row_filter)
    if source.server and source != own and not can_refilter(replace(record, source=source)):
        raise InputError(
            f"The alignment of {record.target.id} came from a server.", "To filter it anew, add {server:True}."
        )
    return source
