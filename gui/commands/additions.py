"""Adding to the open protein: its alignment, its native structure, other programs' contacts, a consensus."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QCheckBox, QWidget

from engine.formats.contacts import read_contacts
from engine.formats.structures import read_structure
from engine.model.contact_map import ContactMap
from engine.model.structure import Structure
from engine.model.target import parse_residues, safe_name
from engine.pipeline.evaluate import judge_of
from engine.pipeline.methods import METHODS
from engine.predictors.consensus import consensus
from engine.runtime.errors import InputError
from engine.runtime.job import Job
from gui.dialogs import prompts
from gui.dialogs.waiting import wait_for
from gui.state.study import Study
from gui.state.workspace import Workspace
from gui.widgets import column, label


class Additions:
    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        self._window, self._workspace = window, workspace

    def use_source(self, **source: str) -> None:
        """Exactly one of: an alignment, a search on this computer, the server; or none."""
        search = self._workspace.settings.search
        none = {
            "alignment": "",
            "database": "",
            "server": "",
            "hhblits_database": search.hhblits_database if "database" in source else "",
        }
        self._workspace.configure(search=replace(search, **(none | source)))  # type: ignore[arg-type]

    def alignment(self, path: Path | None = None) -> None:
        if path := path or prompts.choose_file(self._window, "Alignment"):
            self.use_source(alignment=str(path.absolute()))

    def change(self, **changes: Any) -> None:
        """Changes the structure, chain or domain, if the protein can still be judged afterwards."""
        workspace, index = self._workspace, self._workspace.index
        record = workspace.records[index]
        study = Study(replace(record, **changes), workspace.settings.rounding)
        with prompts.reporting(self._window):
            parse_residues(study.record.domain, len(record.target))
            wait_for(self._window, "Mapping the structure", lambda _: study.prepared())
            if workspace.records[index] is record:
                workspace.put(index, study)
            else:  # a result arrived meanwhile
                workspace.update(index, **changes)

    def native(self, path: Path | None = None) -> None:
        if path := path or prompts.choose_file(self._window, "Native structure"):
            with prompts.reporting(self._window):
                self.change(structure=wait_for(self._window, "Reading", lambda _: read_structure(path)), chain=None)

    def natives_from_folder(self) -> None:
        if not (folder := prompts.choose_folder(self._window, "Folder of native structures")):
            return
        records, found = list(self._workspace.records), dict[int, Structure]()

        def match(job: Job) -> None:
            files: dict[str, list[Path]] = {}
            for file in sorted(folder.iterdir()):
                stem = safe_name(file.name.removesuffix(".gz").rpartition(".")[0])
                files.setdefault(stem.casefold(), []).append(file)
            for index, record in enumerate(records):
                job.progress(index / len(records))
                name = record.target.id.casefold()
                for file in files.get(name, []) + files.get(name[:4], []):  # 1abcA may be in 1abc.cif
                    try:
                        structure = read_structure(file)
                        judge_of(replace(record, structure=structure, chain=None), "up")
                    except InputError:
                        continue
                    found[index] = structure
                    break

        with prompts.reporting(self._window):
            wait_for(self._window, "Matching structures", match, cancellable=True)
            self._workspace.update_many({index: {"structure": each, "chain": None} for index, each in found.items()})
            if unmatched := [record.target.id for index, record in enumerate(records) if index not in found]:
                names = ", ".join(unmatched[:10])
                raise InputError(
                    f"{len(unmatched)} of {len(records)} proteins have no file with their name and sequence: {names}."
                )

    def _add(self, contacts: ContactMap) -> None:
        """Under a name that neither a method nor another result has."""
        workspace, name, copies = self._workspace, contacts.method, 1
        results = workspace.records[workspace.index].contacts
        while name in results or name in METHODS:
            copies += 1
            name = f"{contacts.method}-{copies}"
        workspace.update(workspace.index, contacts=results | {name: replace(contacts, method=name)})
        workspace.show(upper=name)

    def contacts(self, path: Path | None = None) -> None:
        if path := path or prompts.choose_file(self._window, "RR file, FreeContact list or CCMpred matrix"):
            target = self._workspace.records[self._workspace.index].target
            with prompts.reporting(self._window):
                if contacts := wait_for(self._window, "Reading", lambda _: read_contacts(path, target)[0]):
                    self._add(contacts)

    def consensus(self) -> None:
        results = self._workspace.records[self._workspace.index].contacts
        boxes = {name: QCheckBox(name, checked=True) for name in results}
        intro = label(
            "The consensus keeps the long-range contacts that are in the top 5L of all these, by their summed ranks."
        )
        with prompts.form(self._window, "Consensus", column(intro, *boxes.values())) as accepted:
            if not accepted:
                return
            chosen = [results[name] for name, box in boxes.items() if box.isChecked()]
            with prompts.reporting(self._window):
                if len(chosen) < 2:
                    raise InputError("A consensus needs at least two results.")
                self._add(consensus(chosen, "consensus"))
