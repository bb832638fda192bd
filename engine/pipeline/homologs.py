"""The alignment stage: a file, a search (cached), or the sequence alone."""

import hashlib
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from engine import __version__
from engine.coevolution.weights import effective_rows
from engine.formats.alignments import read_alignment
from engine.formats.archive import read_archive, write_archive
from engine.model.alignment import Alignment
from engine.model.project import Homologs, Record, SearchSettings, Settings
from engine.model.target import Target
from engine.runtime.errors import InputError
from engine.runtime.folders import cache_folder
from engine.runtime.job import Job
from engine.search import hhblits
from engine.search.colabfold import search_server
from engine.search.ladder import climb
from engine.search.quality import coverage_warnings

_BATCH = 12  # records that share the scans
_CACHE_BYTES = 2e9


def source_key(target: Target, search: SearchSettings) -> str:
    """Changes when the sequence, a setting or a file that the alignment comes from does."""
    files = [Path(search.alignment), Path(search.database), *hhblits.database_files(search.hhblits_database)]
    states = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()]
    program = search.hhblits_database and shutil.which(search.hhblits)
    options = replace(search, alignment="", database="", hhblits_database="")
    missing = [name for name in (search.alignment, search.database) if name and not Path(name).is_file()]
    return hashlib.sha256(repr((__version__, target.sequence, options, states, missing, program)).encode()).hexdigest()


class HomologFinder:
    def __init__(self, settings: Settings, upcoming: Sequence[Target] = ()) -> None:
        """A search also serves the next few `upcoming` targets."""
        self._search, self._time_limit, self._upcoming = settings.search, settings.time_limit, list(upcoming)
        self._ready: dict[str, Homologs] = {}

    def _cache_file(self, target: Target) -> Path:
        key = source_key(target, replace(self._search, min_coverage=0, min_identity=0))
        return cache_folder() / "searches" / f"{key}.zip"

    def _remember(self, target: Target, homologs: Homologs) -> None:
        """The cache only saves time, so failing to write it is no error."""
        self._ready[target.sequence], file = homologs, self._cache_file(target)
        if homologs.complete:
            with suppress(OSError):
                file.parent.mkdir(parents=True, exist_ok=True)
                write_archive(file, homologs)
                size = 0
                for old in sorted(file.parent.glob("*.zip"), key=lambda each: -each.stat().st_mtime):
                    if (size := size + old.stat().st_size) > _CACHE_BYTES:
                        old.unlink()

    def _searched(self, target: Target, job: Job) -> Homologs:
        with suppress(InputError):
            return self._ready.pop(target.sequence, None) or read_archive(self._cache_file(target), Homologs)
        if self._search.server:
            job.on_note(f"Sending the sequence of {target.id} to {self._search.server}.")
            alignment = search_server(target, self._search.server, job)
            self._remember(target, Homologs(alignment, effective_rows(alignment, job), self._search.server))
        else:
            later = self._upcoming[self._upcoming.index(target) + 1 :] if target in self._upcoming else []
            batch = [target, *(each for each in later[: _BATCH - 1] if not self._cache_file(each).exists())]
            for each, homologs in zip(batch, climb(batch, self._search, job), strict=True):
                self._remember(each, homologs)
        return self._ready.pop(target.sequence)

    def _find(self, target: Target, job: Job) -> Homologs:
        search = self._search
        if search.alignment:
            found = Homologs(read_alignment(Path(search.alignment), target), 0, Path(search.alignment).name)
        elif search.searches:
            found = self._searched(target, job)
        else:
            found = Homologs(Alignment.from_rows([target.sequence]), 1, "the sequence alone")
        alignment = Alignment(found.alignment.letters, (target.id, *found.alignment.names[1:]))
        alignment = alignment.filtered(search.min_coverage, search.min_identity)
        m_eff = (
            found.m_eff if found.m_eff and alignment.rows == found.alignment.rows else effective_rows(alignment, job)
        )
        return replace(found, alignment=alignment, m_eff=m_eff, notes=found.notes + coverage_warnings(alignment))

    def align(self, record: Record, job: Job) -> Record:
        """The record with its alignment. Its other results are left as they are."""
        began = time.perf_counter()
        homologs = self._find(record.target, job.stage("alignment", self._time_limit))
        seconds = record.seconds | {"alignment": time.perf_counter() - began}
        return replace(record, search=self._search, homologs=homologs, seconds=seconds)
