"""Adding to the open protein: structures, other programs' contacts, a consensus."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem, QSpinBox, QWidget

from contactscope.gui.dialogs import prompts
from contactscope.gui.dialogs.waiting import Output, wait_for
from contactscope.gui.state.wording import in_window_words
from contactscope.gui.state.workspace import MODEL, Workspace
from contactscope.gui.widgets import column, label
from contactscope.model.contact_choices import Ambiguous, Choices
from contactscope.model.contact_map import ContactMap
from contactscope.model.record import Record
from contactscope.model.structure import Structure
from contactscope.model.target import parse_residues, safe_name
from contactscope.reports.analysis import key_of
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.tasks.copies import with_copies
from contactscope.tasks.edit import (
    consensus_of,
    has_same_atoms,
    imported_contacts,
    joined_record,
    map_as_built,
    natives_in_folder,
    with_free_name,
    with_id,
    with_new_native,
    with_structures,
)
from contactscope.tasks.measure import open_ensemble
from contactscope.tasks.mutations import with_scan_from
from contactscope.tasks.parts import Part, Sort, with_tracks_from
from contactscope.tasks.read import open_structure

_LARGEST_OFFSET = 99_999


class Additions:
    """Each command changes the shown protein, unless it says otherwise."""

    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        self._window = window
        self._workspace = workspace

    def prepare(self, record: Record | None) -> None:
        """Works out the scores of a protein that is about to be shown, while the window stays alive."""
        if record:
            analysis = self._workspace.analysis_of(record)
            wait_for(self._window, "Scoring", lambda _: analysis.prepared())

    def show_protein(self, index: int) -> None:
        """Makes another of the project's proteins the shown one."""
        self.prepare(self._workspace.records[index])
        self._workspace.show_record(index)

    def change(self, text: str, changed: Callable[[Record], Record], series: object = None) -> None:
        """Applies a change, if the protein can still be judged afterwards.

        `text` names it in the Edit menu. Successive changes of one `series` are undone together.
        """
        workspace = self._workspace
        index = self._workspace.index
        record = workspace.records[index]
        analysis = workspace.analysis_of(changed(record))
        with prompts.reporting(self._window):
            parse_residues(analysis.record.domain, len(record.target))
            wait_for(self._window, "Matching the structures to the sequence", lambda _: analysis.prepared())
            if workspace.records[index] is record:
                workspace.put(text, index, analysis, series)
            else:  # a result arrived meanwhile
                self.change(text, changed, series)

    def choose_domain(self, domain: str) -> None:
        """Focuses on these residues, such as "21-44,172-216", counted from 1 in the sequence."""
        self.change("Choose a domain", lambda record: replace(record, domain=domain))

    def choose_copies(self, count: int) -> None:
        """Shows the protein with this many copies. It is added to the project, unless that has it."""
        workspace = self._workspace
        old = workspace.records[workspace.index]
        with prompts.reporting(self._window):
            new = wait_for(self._window, "Matching the structures to the copies", lambda _: with_copies(old, count))
            assert new is not None
            stem = re.sub(r"-x\d$", "", old.target.id)
            name = stem if count == 1 else f"{stem}-x{count}"
            ids = [record.target.id for record in workspace.records]
            if name in ids and workspace.records[ids.index(name)].target.has_same_residues(new.target):
                self.show_protein(ids.index(name))
            elif new is not old:
                workspace.add("Choose the copies", [with_id(new, name)])

    def choose_native(self, name: str) -> None:
        """Judges by another of the protein's structures; with an empty name, by none."""
        self.change("Choose the native", lambda record: replace(record, native_name=name or None))

    def choose_chain(self, chain: str) -> None:
        """Judges by this chain of the native structure."""
        native = self._workspace.records[self._workspace.index].native
        assert native is not None
        self.change("Choose a chain", lambda record: record.with_native(replace(native, mapped_chains=(chain,))))

    def native(self, path: Path | None = None) -> None:
        """Adds the structure in this file, or in one that the user picks, and judges by it."""
        if path := path or prompts.choose_file(self._window, "Native structure"):
            with prompts.reporting(self._window):
                for structure in self.read_structures([path]).values():
                    self.change(f"Add {path.name}", partial(with_new_native, structure=structure))

    def models(self, proteins: Sequence[Record]) -> None:
        """Adds another program's models. If the shown protein has no source of homologs, it gets their alignment."""
        structures = [replace(model, mapped_chains=()) for protein in proteins for model in protein.structures]
        source = proteins[0].source

        def changed(record: Record) -> Record:
            is_wanted = source and not self._workspace.source_of(record).gives_homologs and not record.predictions
            return with_structures(replace(record, source=source) if is_wanted else record, structures)

        self.change("Add models", changed)

    def read_structures(self, paths: Sequence[Path]) -> dict[Path, Structure]:
        """Returns the structure in each file, or the ensemble in a folder. A bad file is reported."""
        problems: list[str] = []

        def read(job: Job) -> dict[Path, Structure]:
            structures = {}
            for done, path in enumerate(paths):
                part = replace(job.part(done / len(paths), (done + 1) / len(paths)), on_note=problems.append)
                try:
                    structures[path] = (open_ensemble if path.is_dir() else open_structure)(path, part)
                except InputError as error:
                    problems.append(in_window_words(error))
            return structures

        structures = wait_for(self._window, "Reading", read, cancellable=True) or {}
        prompts.tell_all(self._window, problems)
        return structures

    def structures(self, structures: Sequence[Structure]) -> None:
        """Adds the structures, and shows the first. If there is no native, an experimental one is."""
        if not structures:
            return
        target = self._workspace.records[self._workspace.index].target
        map_as_built(structures[0], target)  # refuses another protein
        what = structures[0].name if len(structures) == 1 else f"{len(structures)} structures"
        self.change(f"Add {what}", lambda record: with_structures(record, structures))
        record = self._workspace.records[self._workspace.index]
        kept = next((structure for structure in record.structures if has_same_atoms(structure, structures[0])), None)
        if kept and kept is not record.native:
            self.show_in_3d(key_of(kept))

    def _from_table(self, path: Path, read: Callable[[Record, Path, Job], Record], field: str) -> bool:
        """Takes this field of the record from what `read` makes of a table. Returns whether it could be read."""
        record = self._workspace.records[self._workspace.index]
        notes: list[str] = []
        with prompts.reporting(self._window):
            changed = wait_for(self._window, "Reading", lambda _: read(record, path, Job(on_note=notes.append)))
            self._workspace.update(f"Add {path.name}", **{field: getattr(changed, field)})
            prompts.tell_all(self._window, notes)
            return True
        return False

    def tracks(self, path: Path | None = None) -> None:
        """Adds the tracks in this table, or in one that the user picks."""
        if path := path or prompts.choose_file(self._window, "A CSV file with a column “position”, and values"):
            self._from_table(path, with_tracks_from, "tracks")

    def scan(self, path: Path | None = None) -> None:
        """Adds the measured mutations in this table, or in one that the user picks."""
        path = path or prompts.choose_file(self._window, "A CSV file with the columns “mutant” and “score”")
        if path and self._from_table(path, with_scan_from, "scans"):
            self._workspace.loaded.emit(Part(Sort.SCAN, self._workspace.records[self._workspace.index].scans[-1].name))

    def show_in_3d(self, key: str) -> None:
        """Shows the structure with this key in the 3D view, and below the map's diagonal if no other one is there."""
        workspace = self._workspace
        keys = list(workspace.analysis.structures) if workspace.analysis else []
        if key in keys:
            lower = workspace.display.lower
            workspace.show(model=keys.index(key), lower=MODEL if lower == workspace.display.upper else lower)

    def natives_from_folder(self) -> None:
        """Gives every protein the structure of its name in a folder that the user picks."""
        if not (folder := prompts.choose_folder(self._window, "Folder of native structures")):
            return
        workspace = self._workspace
        records = list(self._workspace.records)
        with prompts.reporting(self._window):
            found = wait_for(
                self._window,
                "Matching structures",
                lambda job: natives_in_folder(records, folder, job),
                cancellable=True,
            )
            if found is None:
                return
            workspace.put_many(
                "Add natives",
                {index: with_new_native(workspace.records[index], native) for index, native in found.items()},
            )
            if unmatched := [record.target.id for index, record in enumerate(records) if index not in found]:
                names = ", ".join(unmatched[:10])
                raise InputError(
                    f"{len(unmatched)} of {len(records)} proteins have no file with their name and sequence: {names}."
                )

    def _add(self, prediction: ContactMap) -> None:
        workspace = self._workspace
        prediction = with_free_name(prediction, workspace.records[workspace.index].predictions)
        self.change(f"Add {prediction.method}", lambda record: record.with_prediction(prediction))
        workspace.show(upper=prediction.method)

    def ask_for_offset(self, cause: str) -> int | None:
        """Returns the number that the user wants added to a file's residue numbers, or None on Cancel."""
        offset = QSpinBox(minimum=-_LARGEST_OFFSET, maximum=_LARGEST_OFFSET)
        question = label(
            f"{cause}\n\nIf it is numbered otherwise than the sequence, what should be added to its numbers?"
        )
        with prompts.form(self._window, "Numbering", column(question, offset), "Import") as accepted:
            return offset.value() if accepted else None

    def read_contacts(self, path: Path, read: Callable[[Choices, Job], Output]) -> Output | None:
        """Returns what `read` makes of a contact file, after asking about whatever it leaves open. None on Cancel."""
        choices = Choices()
        while True:
            try:
                return wait_for(self._window, "Reading", partial(read, choices))
            except InputError as error:
                cause = error.message.cause.replace(str(path), path.name)
                if isinstance(error, Ambiguous):
                    parameter = error.choice
                    value = error.answers.get(prompts.ask(self._window, cause, [*error.answers, "Cancel"]))
                elif "offset" in error.message.parameters:
                    parameter = "offset"
                    value = self.ask_for_offset(cause)
                else:
                    raise
            if value is None:
                return None
            choices = replace(choices, **{parameter: value})

    def contacts(self, path: Path | None = None) -> None:
        """Adds the prediction in this file, or in one that the user picks."""
        if path := path or prompts.choose_file(self._window, "Contacts: an RR file, a list of pairs or a matrix"):
            with prompts.reporting(self._window):
                target = self._workspace.records[self._workspace.index].target
                native = self._workspace.evaluator.native if self._workspace.evaluator else None
                prediction = self.read_contacts(
                    path, lambda choices, _: imported_contacts(path, target, choices, native)
                )
                if prediction:
                    self._add(prediction)

    def join(self) -> None:
        """Adds the complex of the proteins that the user ticks. They stay in the project too."""
        workspace = self._workspace
        proteins = QListWidget()
        for record in workspace.records:
            item = QListWidgetItem(f"{record.target.id}, {len(record.target):,} residues", proteins)
            item.setCheckState(Qt.CheckState.Checked if len(workspace.records) == 2 else Qt.CheckState.Unchecked)
        intro = label("Tick the proteins that may bind each other. They become the chains of a new complex.")
        with prompts.form(self._window, "Join proteins", column(intro, proteins), "Join") as accepted:
            rows = [row for row in range(proteins.count()) if proteins.item(row).checkState() == Qt.CheckState.Checked]
        if not accepted:
            return
        if len(rows) < 2:
            raise InputError("A complex needs at least two proteins.")
        members = [workspace.records[row] for row in rows]
        name = safe_name("-".join(member.target.id for member in members))
        workspace.add("Join proteins", [joined_record(members, name)])

    def consensus(self) -> None:
        """Adds the consensus of the predictions that the user ticks."""
        workspace = self._workspace
        predictions = workspace.records[workspace.index].predictions
        boxes = {
            name: QCheckBox(workspace.title_of(name), checked=name not in workspace.out_of_date) for name in predictions
        }
        intro = label(
            "The consensus keeps the long-range contacts that all the ticked results rank highly, best first."
        )
        with prompts.form(self._window, "Consensus", column(intro, *boxes.values())) as accepted:
            if not accepted:
                return
            chosen = [predictions[name] for name, box in boxes.items() if box.isChecked()]
            with prompts.reporting(self._window):
                if len(chosen) < 2:
                    raise InputError("A consensus needs at least two results.")
                self._add(consensus_of(chosen))
