"""Opening and saving projects, and adding any input to them."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QWidget

from contactscope.gui.commands.additions import Additions
from contactscope.gui.commands.inputs import read_starting_files
from contactscope.gui.commands.restraints import Restraints
from contactscope.gui.commands.sources import Sources
from contactscope.gui.dialogs import prompts
from contactscope.gui.dialogs.chains import choose_chains
from contactscope.gui.dialogs.new_protein import ask_for_proteins
from contactscope.gui.dialogs.waiting import wait_for
from contactscope.gui.state import preferences
from contactscope.gui.state.recovery import Recovery, abandoned_copies
from contactscope.gui.state.runner import Runner
from contactscope.gui.state.workspace import Workspace
from contactscope.model.identifiers import Identifier, identifiers_in
from contactscope.model.project import Project, View, Viewpoint
from contactscope.model.record import Record
from contactscope.model.target import safe_name
from contactscope.reports.comparison import Comparison
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.tasks.edit import has_a_chain_of, is_alignment_of, is_model_of
from contactscope.tasks.example import example_record
from contactscope.tasks.measure import lists_links
from contactscope.tasks.paths import fetch, unpacked
from contactscope.tasks.read import (
    BadRecord,
    Entry,
    Kind,
    kind_of,
    open_files,
    open_project,
    structure_entries,
    text_entries,
)
from contactscope.tasks.save import PROJECT_SUFFIX, UNKNOWN, input_checksum, write_project

log = logging.getLogger(__name__)
ALIGNMENT_TAB = 2
_OPENING_ORDER = {Kind.STRUCTURE: 1, Kind.ALIGNMENT: 2, Kind.CONTACTS: 3, Kind.RESTRAINTS: 4, Kind.MUTANTS: 4}
_BATCH_KINDS = (Kind.ALIGNMENT, Kind.STRUCTURE, Kind.MODEL_FOLDER)


class Documents:
    """What the File menu does."""

    def __init__(
        self, window: QWidget, workspace: Workspace, runner: Runner, additions: Additions, sources: Sources
    ) -> None:
        self._window = window
        self._workspace = workspace
        self._runner = runner
        self._additions = additions
        self.restraints = Restraints(window, workspace, additions)
        self._sources = sources
        self._file_checksum = UNKNOWN
        """Of the project's file, when this window last read or wrote it."""
        self.recovery = Recovery(workspace)

    def release(self) -> bool:
        """Ends the open project, after asking about unsaved work. Returns False if the user would rather not."""
        workspace = self._workspace
        has_results = any(record.results or record.structures for record in workspace.records)
        has_work = workspace.path or workspace.comparison or has_results
        if (workspace.unsaved and has_work and workspace.is_open) or self._runner.busy:
            running = " The run in progress will be stopped." if self._runner.busy else ""
            answer = prompts.ask(
                self._window, f"Save this project's results first?{running}", ["Save", "Discard", "Cancel"]
            )
            if answer == "Cancel" or (answer == "Save" and not self.save()):
                return False
        self._runner.reset()
        self.recovery.discard()
        return True

    def _take(self, entries: Sequence[Entry], notes: Sequence[str] = (), methods: tuple[str, ...] = ()) -> None:
        """Adds these proteins to the project, or begins one with them. A new one predicts with any `methods`."""
        workspace = self._workspace
        records = tuple(entry for entry in entries if isinstance(entry, Record))
        problems = [entry.problem for entry in entries if isinstance(entry, BadRecord)]
        if not records:
            raise InputError(problems[0])
        self._additions.prepare(records[0])
        if workspace.is_open or workspace.history.count():
            what = records[0].target.id if len(records) == 1 else f"{len(records):,} proteins"
            workspace.add(f"Add {what}", records)
            log.info("Added %s to the project.", what)
        else:
            shows_alignment = records[0].homologs and not records[0].structures and not records[0].predictions
            view = View(viewpoint=Viewpoint(tab=ALIGNMENT_TAB if shows_alignment else 0))
            settings = preferences.reusable(workspace.own_settings)
            workspace.open(Project(records, replace(settings, methods=methods or settings.methods), view))
        heading = [f"{len(problems)} of {len(entries)} records were left out."] if problems else []
        prompts.tell_all(self._window, [*heading, *problems, *notes])

    def _take_files(self, paths: Sequence[Path]) -> bool:
        """Takes the proteins in these files and folders. Returns False if the user cancels."""
        if inputs := read_starting_files(self._window, paths, self._workspace.own_settings.source):
            self._take(*inputs)
        return inputs is not None

    def _take_contacts(self, path: Path) -> None:
        entries = self._additions.read_contacts(path, lambda choices, job: open_files([path], job, choices=choices))
        if entries:
            self._take(entries)

    def _add_structures(self, paths: Sequence[Path], record: Record) -> None:
        """Adds to the shown protein those that are of it. The others become proteins of their own."""
        files = self._additions.read_structures(paths)
        own = wait_for(
            self._window, "Reading", lambda _: [path for path in files if has_a_chain_of(record, files[path])]
        )
        assert own is not None
        self._additions.structures([files[path] for path in own])
        if others := [path for path in files if path not in own]:
            self._take_files(others)

    def _add_alignment(self, path: Path, record: Record) -> None:
        if wait_for(self._window, "Reading", lambda _: is_alignment_of(record, path)):
            self._sources.choose_alignment(path)
        else:
            self._take_files([path])

    def _open_models(self, path: Path) -> None:
        """Opens another program's results. Those for the shown protein can be added to it instead."""
        inputs = read_starting_files(self._window, [path], self._workspace.own_settings.source)
        record = self._workspace.record
        if inputs is None:
            return
        proteins = [entry for entry in inputs.entries if isinstance(entry, Record)]
        own = [
            protein
            for protein in proteins
            if record and protein.structures and is_model_of(record, protein.structures[0])
        ]
        if record and own:
            answers = ["Add them to it", "Open them separately", "Cancel"]
            answer = prompts.ask(self._window, f"{path.name} has models of {record.target.id}.", answers)
            if answer == answers[0]:
                self._additions.models(own)
            if answer != answers[1]:
                return
        self._take(*inputs)

    def _load(self, path: Path, on_note: Callable[[str], None] = Job.on_note) -> Project:
        own = self._workspace.own_settings

        def read(job: Job) -> Project:
            project = open_project(path, replace(job, on_note=on_note), own)
            if project.scorecard:
                Comparison(project.scorecard, project.measure).charts()  # which loads SciPy
            return project

        project = wait_for(self._window, "Opening", read)
        assert project is not None
        self._additions.prepare(project.records[project.view.protein] if project.records else None)
        return project

    def _open_project(self, path: Path) -> None:
        checksum = input_checksum(path)
        project = self._load(path)
        if self.release():
            if input_checksum(path) != checksum:  # the open project has just been saved over this very file
                checksum = input_checksum(path)
                project = self._load(path)
            self._workspace.open(project, path)
            self._file_checksum = checksum
            preferences.remember_file(path)

    def _open_folder(self, path: Path) -> None:
        notes: list[str] = []
        project = self._load(path, notes.append)
        self._take(project.records, notes, project.settings.methods)

    def _as_folder(self, path: Path) -> Path | None:
        """Returns the path; or for a zip its unpacked folder, or None on Cancel."""
        if kind_of(path) != Kind.ZIP:
            return path
        return wait_for(self._window, "Unpacking", lambda job: unpacked(path, job), cancellable=True)

    def open(self, path: Path | None = None) -> None:
        """Opens any file or folder, or a file that the user picks. All but a project is added to the open project."""
        if not (given := path or prompts.choose_file(self._window, "Open sequences, a structure or any other file")):
            return
        with prompts.reporting(self._window):
            if not (path := self._as_folder(given)):
                return
            kind = kind_of(path)
            record = self._workspace.record
            protein_count = len(self._workspace.records)
            if kind == Kind.PROJECT:
                self._open_project(path)
            elif kind == Kind.RESULT_FOLDER:
                self._open_folder(path)
            elif kind == Kind.MODEL_FOLDER:
                self._open_models(path)
            elif kind == Kind.CONTACTS and record and wait_for(self._window, "Reading", lambda _: lists_links(path)):
                self.restraints.add(path)
            elif kind == Kind.CONTACTS:
                (self._additions.contacts if record else self._take_contacts)(path)
            elif kind == Kind.MUTANTS and record:
                self._additions.scan(path)
            elif kind == Kind.RESTRAINTS:
                self.restraints.add(path)
            elif kind == Kind.STRUCTURE and record:
                self._add_structures([path], record)
            elif kind == Kind.ALIGNMENT and record:
                self._add_alignment(path, record)
            else:
                self._take_files([path])
            if len(self._workspace.records) > protein_count:
                preferences.remember_file(given)

    def open_folder(self) -> None:
        """Opens a folder that the user picks."""
        if path := prompts.choose_folder(self._window, "Folder of alignments, or of any program's results"):
            self.open(path)

    def open_ensemble(self) -> None:
        """Opens the models in a folder that the user picks as one structure: of the shown protein, or of a new one."""
        if not (path := prompts.choose_folder(self._window, "Folder with a PDB or mmCIF file for each model")):
            return
        for structure in self._additions.read_structures([path]).values():
            if (record := self._workspace.record) and has_a_chain_of(record, structure):
                self._additions.structures([structure])
            elif chains := choose_chains(self._window, structure):
                self._take(structure_entries(path, structure, chains, Job()))

    def open_all(self, paths: list[Path]) -> None:
        """Opens first what defines the protein, since the other files add to it. Several of one kind are a batch."""
        with prompts.reporting(self._window):
            kinds = {path: kind_of(path) for path in paths}
            record = self._workspace.record
            only_kind, *other_kinds = set(kinds.values()) or [Kind.OTHER]
            starts_batch = only_kind == Kind.SEQUENCES or (only_kind in _BATCH_KINDS and not record)
            if len(paths) > 1 and starts_batch and not other_kinds:
                self._take_files(paths)
                return
            for order in sorted({_OPENING_ORDER.get(kind, 0) for kind in kinds.values()}):
                self._open_in_turn([path for path in paths if _OPENING_ORDER.get(kinds[path], 0) == order])

    def _open_in_turn(self, paths: Sequence[Path]) -> None:
        """Structures for the shown protein are added together, as one edit."""
        for done, path in enumerate(paths):
            if (record := self._workspace.record) and kind_of(path) == Kind.STRUCTURE:
                self._add_structures(paths[done:], record)
                return
            self.open(path)

    def _fetch(self, identifiers: Sequence[Identifier]) -> None:
        """Opens these entries. One that cannot be had is reported, and is raised if it is the only one."""
        notes: list[str] = []

        def fetch_all(job: Job) -> list[Path]:
            paths = []
            for identifier in identifiers:
                try:
                    paths.append(fetch(identifier, replace(job, on_note=notes.append)))
                except InputError as error:
                    if len(identifiers) == 1:
                        raise
                    notes.append(str(error))
            return paths

        if paths := wait_for(self._window, "Fetching", fetch_all, cancellable=True):
            self.open_all(paths)
        prompts.tell_all(self._window, notes)

    def paste(self) -> None:
        """Takes the sequences that the user pastes, or fetches the ids. Text that fails comes back for correction."""
        text: str | None = ""
        while (text := ask_for_proteins(self._window, text or "")) is not None:
            with prompts.reporting(self._window):
                if identifiers := identifiers_in(text):
                    self._fetch(identifiers)
                else:
                    notes: list[str] = []
                    self._take(text_entries(text, "The pasted text", Job(on_note=notes.append)), notes)
                return

    def close(self) -> None:
        """Ends the project, so that the next file begins another."""
        if self.release():
            self._workspace.open(Project(settings=preferences.reusable(self._workspace.own_settings)))

    def open_example(self) -> None:
        """Opens trypsin, with its database and its crystal structure."""
        if self.release():
            settings = preferences.reusable(self._workspace.own_settings)
            record = example_record(settings.source)
            self._additions.prepare(record)
            self._workspace.open(Project((record,), settings))

    def _destination(self, choose: bool) -> Path | None:
        """Returns where to save, or None. Work that another window has saved there is not replaced unasked."""
        opened = self._workspace.path
        subject = "comparison" if self._workspace.comparison else safe_name(self._workspace.records[0].target.id)
        name = (opened.stem if opened else subject) + PROJECT_SUFFIX
        path = (None if choose else opened) or prompts.choose_destination(self._window, "Save the project", name)
        is_opened_file = path and opened and path.resolve() == opened.resolve()
        if not path or not is_opened_file or input_checksum(path) in (self._file_checksum, UNKNOWN):
            return path
        answer = prompts.ask(
            self._window,
            f"{path.name} has been changed since you opened it, perhaps in another window. Saving over it erases "
            "those changes.",
            ["Save a copy…", "Overwrite", "Cancel"],
        )
        return self._destination(choose=True) if answer == "Save a copy…" else path if answer == "Overwrite" else None

    def save(self, choose: bool = False) -> bool:
        """Saves the project; with `choose`, under a new name. Returns whether it was saved."""
        workspace = self._workspace
        if path := self._destination(choose):
            with prompts.reporting(self._window):
                project = workspace.project
                wait_for(self._window, "Saving", lambda _: write_project(path, project))
                self._file_checksum = input_checksum(path)
                preferences.remember_file(path)
                workspace.mark_saved(project, path)
                if not workspace.unsaved:
                    self.recovery.discard()
                return True
        return False

    def start_with(self, paths: list[Path]) -> None:
        """Does what a new window does first: offers any work that a crash left, and then opens these files."""
        self.offer_recovery()
        self.open_all(paths)

    def offer_recovery(self) -> None:
        """Asks what to do with the unsaved work of each window that crashed."""
        for file in abandoned_copies():
            answer = prompts.ask(
                self._window, "ContactScope closed with unsaved work. Recover it?", ["Recover", "Discard", "Later"]
            )
            if answer == "Discard":
                file.unlink()
            elif answer == "Recover":
                with prompts.reporting(self._window):
                    self._workspace.open(self._load(file), unsaved=True)
                    self.recovery.adopt(file)
                    return
