"""Choosing where each protein's alignment comes from."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from engine.model.homologs import AlignmentSource
from gui.dialogs import prompts
from gui.state.workspace import Workspace


class Sources:
    """A source belongs to one protein. The last one chosen that is no file also serves those that have none."""

    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        self._window, self._workspace = window, workspace

    @property
    def current(self) -> AlignmentSource:
        """The shown protein's source."""
        record = self._workspace.record
        return self._workspace.source_of(record) if record else self._workspace.settings.source

    def choose(self, *, alignment: str = "", database: str = "", hhblits_database: str = "", server: str = "") -> None:
        """Gives the shown protein one source; with no argument, none. A FASTA database keeps the HHblits rungs."""
        source = replace(
            self.current,
            alignment=alignment,
            database=database,
            hhblits_database=self.current.hhblits_database if database else hhblits_database,
            server=server,
        )
        self._workspace.update(self._workspace.index, source=source)
        if not alignment:
            self._workspace.configure(source=source)

    def choose_alignment(self, path: Path | None = None) -> None:
        """Gives the shown protein this alignment file, or one that the user picks."""
        if path := path or prompts.choose_file(self._window, "Alignment"):
            self.choose(alignment=str(path.absolute()))

    def use_for_all(self) -> None:
        """Gives every protein the shown one's source."""
        records, source = self._workspace.records, self.current
        self._workspace.put_many({index: replace(record, source=source) for index, record in enumerate(records)})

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
        if updated:
            workspace.put_many(updated)
        workspace.configure(source=changed(workspace.settings.source))
