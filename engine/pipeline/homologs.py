"""The alignment stage: a file, a search (cached), or the sequence alone."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from contactscope import __version__
from contactscope.coevolution.weights import effective_rows
from contactscope.formats.alignments.complexes import read_complex_alignment
from contactscope.formats.alignments.reading import read_alignment
from contactscope.formats.result_schema import decode_homologs, encode_homologs, read_stored, write_stored
from contactscope.model.alignment import Alignment
from contactscope.model.homologs import AlignmentSource, Homologs
from contactscope.model.pairing import first_copies, pair_by_origin, side_by_side, unpaired
from contactscope.model.target import Target
from contactscope.pipeline.complexes import pairing_notes
from contactscope.pipeline.fingerprints import alignment_fingerprint, filter_inputs, source_inputs
from contactscope.pipeline.row_checks import without_false_pairs, without_misfits
from contactscope.pipeline.search_ahead import Found, SearchAhead
from contactscope.runtime.checksums import checksum
from contactscope.runtime.errors import InputError
from contactscope.runtime.folders import cache_folder
from contactscope.runtime.job import Job
from contactscope.runtime.pipes import is_pipe
from contactscope.search.colabfold import pair_on_server, search_server
from contactscope.search.ladder import climb
from contactscope.search.quality import coverage_warnings

_BATCH = 12  # records that share the scans
_CACHE_BYTES = 2e9


def _cache_file(target: Target, source: AlignmentSource) -> Path:
    """Returns where a search is cached. The row filter is applied later, so it is no part of the key."""
    inputs = source_inputs(source.with_filter_of(None))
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


def _cached(found: Found) -> Found:
    """Returns the searches, after storing those that are complete."""
    for file, homologs in found.items():
        if homologs.complete:
            _write_cache(file, homologs)
    return found


def _search_locally(batch: Sequence[Target], source: AlignmentSource, job: Job) -> Found:
    files = [_cache_file(member, source) for member in batch]
    return _cached(dict(zip(files, climb(batch, source, job), strict=True)))


def _coverage_notes(alignment: Alignment, target: Target) -> tuple[str, ...]:
    if not target.is_complex:
        return coverage_warnings(alignment)
    return tuple(
        f"Chain {target.chains[index].name}: {note}"
        for index in first_copies(target)
        for note in coverage_warnings(alignment.of_chains([index]))
    )


def _filtered(found: Homologs, target: Target, source: AlignmentSource, inputs: dict[str, str], job: Job) -> Homologs:
    """Returns what the source's filter leaves, with its M_eff, and the fingerprint of these inputs.

    A complex has an M_eff for each chain and one for the paired rows. Over all the rows it would mean little, since
    one chain's unpaired rows all agree in the other chain's gaps.
    """
    job, estimated = job.watched()
    all_rows = replace(found.alignment, names=(target.id, *found.alignment.names[1:]))
    alignment = source.kept_rows(all_rows)
    chains = [alignment.of_chains([index]) for index in range(len(target.chains))] if target.is_complex else []
    if chains:
        m_eff = effective_rows(alignment.take(alignment.paired_rows), job)
    else:
        m_eff = found.m_eff if found.m_eff and alignment.rows == all_rows.rows else effective_rows(alignment, job)
    homologs = replace(
        found,
        alignment=alignment,
        m_eff=m_eff,
        chain_m_effs=tuple(effective_rows(chain, job) for chain in chains),
        notes=found.notes + _coverage_notes(alignment, target),
        source=source,
        unfiltered_rows=all_rows.rows,
        unfiltered=all_rows if source.is_filtered else None,
    )
    is_complete = homologs.complete and not estimated.is_set()
    return replace(homologs, complete=is_complete, fingerprint=alignment_fingerprint(homologs, inputs))


def refilter(homologs: Homologs, target: Target, source: AlignmentSource, job: Job) -> Homologs:
    """Returns the homologs under the source's filter in place of their own. Nothing is read or searched."""
    assert homologs.all_rows is not None
    outdated_notes = _coverage_notes(homologs.alignment, target)
    found = replace(
        homologs,
        alignment=homologs.all_rows,
        m_eff=0 if homologs.source.is_filtered else homologs.m_eff,
        notes=tuple(note for note in homologs.notes if note not in outdated_notes),
        title="",
    )
    inputs = homologs.fingerprint.inputs | filter_inputs(source) if source.gives_homologs else {}
    return _filtered(found, target, source, inputs, job)


class HomologFinder:
    """Finds alignments. One finder serves a whole batch, so that its proteins share the scans of a database.

    It searches for the next ones while the present ones are predicted, until it is closed.
    """

    def __init__(self, upcoming: Sequence[tuple[Target, AlignmentSource]] = ()) -> None:
        """`upcoming` lists the alignments that will be asked for, in order."""
        self._upcoming = list(upcoming)
        self._found: Found = {}
        self._ahead: SearchAhead | None = None

    def close(self) -> None:
        """Stops any search for proteins that will no longer be asked for."""
        if self._ahead:
            self._ahead.cancel()
            self._ahead = None

    def _following(self, target: Target, source: AlignmentSource, most: int) -> list[Target]:
        """Returns the next few targets that still need the same search."""
        if (target, source) not in self._upcoming:
            return []
        following = self._upcoming[self._upcoming.index((target, source)) + 1 :]
        sharing = [other for other, other_source in following if other_source == source and not other.is_complex]
        files = ((other, _cache_file(other, source)) for other in sharing[: 2 * _BATCH])
        return [other for other, file in files if file not in self._found and not file.exists()][:most]

    def _search_ahead(self, target: Target, source: AlignmentSource, seconds: float) -> None:
        """Starts on the targets that follow, unless a search is under way or enough is found already."""
        if not self._ahead and len(self._found) < _BATCH and (batch := self._following(target, source, _BATCH)):
            files = [_cache_file(member, source) for member in batch]
            self._ahead = SearchAhead(files, partial(_search_locally, batch, source), seconds)

    def _search(self, target: Target, source: AlignmentSource, job: Job) -> Homologs:
        file = _cache_file(target, source)
        seconds = job.deadline - time.monotonic()
        if self._ahead and file in self._ahead.files:
            self._found |= self._ahead.result(job)
            self._ahead = None
        if file not in self._found:
            with suppress(InputError):
                return decode_homologs(read_stored(file))
            self._found |= self._search_now(target, source, job)
        homologs = self._found.pop(file)
        if not source.server:
            self._search_ahead(target, source, seconds)
        return homologs

    def _search_now(self, target: Target, source: AlignmentSource, job: Job) -> Found:
        if not source.server:
            return _search_locally([target, *self._following(target, source, _BATCH - 1)], source, job)
        job.on_note(f"Sending the sequence of {target.id} to {source.server}.")
        alignment = search_server(target, source.server, job)
        return _cached(
            {_cache_file(target, source): Homologs(alignment, effective_rows(alignment, job), source.server)}
        )

    def _search_chains(self, target: Target, source: AlignmentSource, job: Job) -> Homologs:
        """Searches for each of a complex's proteins, and pairs what is found."""
        chains = first_copies(target)
        finder = HomologFinder([(chain, source) for chain in chains.values()])
        found = dict[int, Homologs]()
        for done, (index, chain) in enumerate(chains.items()):
            found[index] = finder._search(chain, source, job.part(done / len(chains), (done + 1) / len(chains)))
        alignments = {index: homologs.alignment for index, homologs in found.items()}
        groups = [unpaired(*each) for each in alignments.items()]
        if len(chains) > 1 and source.server:
            groups.insert(0, pair_on_server(chains, source.server, job))
        elif len(chains) > 1:
            groups = pair_by_origin(alignments)
        return Homologs(
            alignment=side_by_side(target, groups),
            m_eff=0,
            origin=source.server or "each chain's search",
            notes=tuple(
                f"Chain {target.chains[i].name}: {note}" for i, homologs in found.items() for note in homologs.notes
            ),
            complete=all(homologs.complete for homologs in found.values()),
        )

    def _unfiltered(self, target: Target, source: AlignmentSource, job: Job) -> Homologs:
        if files := list(map(Path, source.alignments)):
            if len(files) > 1 and not target.is_complex:
                raise InputError(f"Several alignments are for a complex, and {target.id} is one chain. Give one.")
            alignment = read_complex_alignment(files, target) if target.is_complex else read_alignment(files[0], target)
            origin = ", ".join("a pipe" if is_pipe(file) else file.name for file in files)
            return without_misfits(Homologs(alignment, 0, origin), target)
        if source.searches:
            return (self._search_chains if target.is_complex else self._search)(target, source, job)
        return Homologs.none_for(target)

    def find(self, target: Target, source: AlignmentSource, job: Job) -> Homologs:
        """Returns the target's alignment from this source, filtered, with its fingerprint."""
        inputs = source_inputs(source)  # taken first, so that a file which changes meanwhile shows as changed
        job, estimated = job.watched()
        found = self._unfiltered(target, source, job)
        if target.is_complex:
            found = without_false_pairs(found, target)
            notes = pairing_notes(found.alignment, target) if source.gives_homologs else ()
            found = replace(found, notes=found.notes + notes)
        found = replace(found, complete=found.complete and not estimated.is_set())
        return _filtered(found, target, source, inputs, job)
