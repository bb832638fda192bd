"""The alignment stage: a file, a search (cached), or the sequence alone."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from engine import __version__
from engine.coevolution.weights import effective_rows
from engine.formats.alignments import read_alignment
from engine.formats.checksums import checksum
from engine.formats.pipes import is_pipe
from engine.formats.result_schema import decode_homologs, encode_homologs, read_stored, write_stored
from engine.model.alignment import Alignment
from engine.model.homologs import AlignmentSource, Homologs
from engine.model.target import Target
from engine.pipeline.fingerprints import alignment_fingerprint, source_inputs
from engine.runtime.errors import InputError
from engine.runtime.folders import cache_folder
from engine.runtime.job import Job
from engine.search.colabfold import search_server
from engine.search.ladder import climb
from engine.search.quality import coverage_warnings

_BATCH = 12  # records that share the scans
_CACHE_BYTES = 2e9


def _cache_file(target: Target, source: AlignmentSource) -> Path:
    """Returns where a search is cached. The row filter is applied later, so it is no part of the key."""
    inputs = source_inputs(replace(source, min_coverage=0, min_identity=0))
    return cache_folder() / "searches" / f"{checksum(repr((__version__, target.sequence, inputs)))}.zip"


def _write_cache(file: Path, homologs: Homologs) -> None:
    """Stores a search, and drops the oldest past the limit. The cache only saves time, so failing is no error."""
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        write_stored(file, encode_homologs(homologs))
        size = 0
        for cached in sorted(file.parent.glob("*.zip"), key=lambda each: -each.stat().st_mtime):
            size += cached.stat().st_size
            if size > _CACHE_BYTES:
                cached.unlink()


class HomologFinder:
    """Finds alignments. One finder serves a whole batch, so that its proteins share the scans of a database."""

    def __init__(self, upcoming: Sequence[tuple[Target, AlignmentSource]] = ()) -> None:
        """`upcoming` lists the alignments that will be asked for, in order."""
        self._upcoming = list(upcoming)
        self._found: dict[Path, Homologs] = {}

    def _companions(self, target: Target, source: AlignmentSource) -> list[Target]:
        """Returns the next few targets that need the same search."""
        if (target, source) not in self._upcoming:
            return []
        following = self._upcoming[self._upcoming.index((target, source)) + 1 :]
        sharing = [other for other, other_source in following if other_source == source][: _BATCH - 1]
        return [other for other in sharing if not _cache_file(other, source).exists()]

    def _search(self, target: Target, source: AlignmentSource, job: Job) -> Homologs:
        file = _cache_file(target, source)
        if file in self._found:
            return self._found.pop(file)
        with suppress(InputError):
            return decode_homologs(read_stored(file))
        if source.server:
            job.on_note(f"Sending the sequence of {target.id} to {source.server}.")
            alignment = search_server(target, source.server, job)
            found = {file: Homologs(alignment, effective_rows(alignment, job), source.server)}
        else:
            batch = [target, *self._companions(target, source)]
            files = [_cache_file(member, source) for member in batch]
            found = dict(zip(files, climb(batch, source, job), strict=True))
        for member_file, homologs in found.items():
            if homologs.complete:
                _write_cache(member_file, homologs)
        self._found |= found
        return self._found.pop(file)

    def find(self, target: Target, source: AlignmentSource, job: Job) -> Homologs:
        """Returns the target's alignment from this source, filtered, with its fingerprint."""
        inputs = source_inputs(source)  # taken first, so that a file which changes meanwhile shows as changed
        if source.alignment:
            file = Path(source.alignment)
            found = Homologs(read_alignment(file, target), 0, "a pipe" if is_pipe(file) else file.name)
        elif source.searches:
            found = self._search(target, source, job)
        else:
            found = Homologs.none_for(target.sequence)
        alignment = Alignment(found.alignment.letters, (target.id, *found.alignment.names[1:]))
        alignment = alignment.filtered(source.min_coverage, source.min_identity)
        m_eff_holds = found.m_eff and alignment.rows == found.alignment.rows
        homologs = replace(
            found,
            alignment=alignment,
            m_eff=found.m_eff if m_eff_holds else effective_rows(alignment, job),
            notes=found.notes + coverage_warnings(alignment),
            source=source,
        )
        return replace(homologs, fingerprint=alignment_fingerprint(homologs, inputs))
