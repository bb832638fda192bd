"""Choosing where each protein's alignment comes from."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from contactscope.gui.dialogs import prompts
from contactscope.gui.dialogs.waiting import wait_for
from contactscope.gui.state.workspace import Workspace
from contactscope.model.homologs import AlignmentSource
from contactscope.model.pairing import first_copies
from contactscope.runtime.errors import InputError
from contactscope.tasks.sources import absolute, alignments_in_folder

_CHOOSE = "Choose the homologs"
_FILTER = "Filter the alignment"


class Sources:
    """A source belongs to one protein. The last one chosen that is no file also serves those that have none."""

    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        self._window = window
        self._workspace = workspace

    @property
    def current(self) -> AlignmentSource:
        """The shown protein's source."""
        record = self._workspace.record
        return self._workspace.source_of(record) if record else self._workspace.settings.source

    def choose(self, *, alignment: str = "", database: str = "", hhblits_database: str = "", server: str = "") -> None:
        """Gives the shown protein one source; with no argument, none. A FASTA database keeps the HHblits rungs."""

        def chosen(source: AlignmentSource) -> AlignmentSource:
            rungs = source.hhblits_database if database else hhblits_database
            return replace(
                source,
                alignment=alignment,
                more_alignments=(),
                database=database,
                hhblits_database=rungs,
                server=server,
            )

        with self._workspace.editing(_CHOOSE):
            self._workspace.update(_CHOOSE, source=chosen(self.current))
            if not alignment:
                self._workspace.configure_source(chosen)

    def choose_alignment(self, path: Path | None = None) -> None:
        """Gives the shown protein this alignment file, or one that the user picks."""
        if path := path or prompts.choose_file(self._window, "Alignment"):
            self.choose(alignment=absolute(path))

    def choose_chain_alignments(self) -> None:
        """Gives the shown complex an alignment file for each of its proteins, which the user picks in turn."""
        target = self._workspace.records[self._workspace.index].target
        paths = []
        for index in first_copies(target):
            if not (path := prompts.choose_file(self._window, f"Alignment of chain {target.chains[index].name}")):
                return
            paths.append(absolute(path))
        self._workspace.update(_CHOOSE, source=self.current.with_alignments(paths))

    def choose_alignment_folder(self) -> None:
        """Gives each protein its own alignment, from a folder that the user picks."""
        if not (path := prompts.choose_folder(self._window, "Folder of alignments")):
            return
        workspace = self._workspace
        targets = [record.target for record in self._workspace.records]
        with prompts.reporting(self._window):
            found = wait_for(
                self._window,
                "Matching alignments",
                lambda job: alignments_in_folder(targets, path, job),
                cancellable=True,
            )
            if found is None:
                return
            records = {index: workspace.records[index] for index in found}
            for index, record in records.items():
                source = workspace.source_of(record).with_alignments(found[index])
                records[index] = replace(record, source=source)
            workspace.put_many(_CHOOSE, records)
            if unmatched := [target.id for index, target in enumerate(targets) if index not in found]:
                raise InputError(
                    f"{len(unmatched)} of {len(targets)} proteins have no alignment with their name or sequence, and "
                    f"keep their source: {', '.join(unmatched[:10])}."
                )

    def use_for_all(self) -> None:
        """Gives every protein the shown one's source. Each keeps its own row filter."""
        records = enumerate(self._workspace.records)
        source = self.current
        self._workspace.put_many(
            _CHOOSE, {index: replace(record, source=source.with_filter_of(record.source)) for index, record in records}
        )

    def filter_rows(self, **bounds: Any) -> None:
        """Changes `min_coverage`, `min_identity` or `max_rows` for the shown protein alone."""
        workspace = self._workspace
        if workspace.record and (source := replace(self.current, **bounds)) != self.current:
            with workspace.editing(_FILTER, series=(_FILTER, workspace.keys[workspace.index])):
                workspace.update(_FILTER, source=source)

    def change_options(self, **options: Any) -> None:
        """Changes these options in every protein's source. A server's address changes only where one is used."""

        def changed(source: AlignmentSource) -> AlignmentSource:
            source = replace(source, **options) if source.server else replace(replace(source, **options), server="")
            return replace(source, hhblits_database="") if source.alignment or source.server else source

        workspace = self._workspace
        updated = {
            index: replace(record, source=changed(record.source))
            for index, record in enumerate(workspace.records)
            if record.source and changed(record.source) != record.source
        }
        with workspace.editing("Change the search options"):
            workspace.put_many("", updated)
            workspace.configure_source(changed)
