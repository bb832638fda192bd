"""Opening and saving projects, and starting them from any input."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from contactscope.gui.commands.additions import Additions
from contactscope.gui.commands.inputs import read_starting_files
from contactscope.gui.commands.sources import Sources
from contactscope.gui.dialogs import prompts
from contactscope.gui.dialogs.waiting import wait_for
from contactscope.gui.state import preferences
from contactscope.gui.state.recovery import Recovery, abandoned_copies
from contactscope.gui.state.runner import Runner
from contactscope.gui.state.workspace import Workspace
from contactscope.model.project import Project, View, Viewpoint
from contactscope.model.record import Record
from contactscope.model.target import safe_name
from contactscope.reports.comparison import Comparison
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.tasks.edit import has_a_chain_of, is_alignment_of, is_model_of
from contactscope.tasks.example import example_record
from contactscope.tasks.read import BadRecord, Entry, Kind, kind_of, open_files, open_project, text_entries
from contactscope.tasks.save import PROJECT_SUFFIX, UNKNOWN, input_checksum, write_project

ALIGNMENT_TAB = 2
_MOST_NOTES = 5
_OPENING_ORDER = {Kind.STRUCTURE: 1, Kind.ALIGNMENT: 2, Kind.CONTACTS: 3}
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
        self._sources = sources
        self._file_checksum = UNKNOWN
        """Of the project's file, when this window last read or wrote it."""
        self.recovery = Recovery(workspace)

    def release(self) -> bool:
        """Ends the open project, after asking about unsaved work. Returns False if the user would rather not."""
        workspace = self._workspace
        has_results = any(record.results or record.structures for record in workspace.records)
        has_work = workspace.path or workspace.comparison or has_results
        if (workspace.unsaved and has_work) or self._runner.busy:
            running = " The run in progress will be stopped." if self._runner.busy else ""
            answer = prompts.ask(
                self._window, f"Save this project's results first?{running}", ["Save", "Discard", "Cancel"]
            )
            if answer == "Cancel" or (answer == "Save" and not self.save()):
                return False
        self._runner.reset()
        self.recovery.discard()
        return True

    def _tell(self, notes: Sequence[str]) -> None:
        if notes:
            more = [f"There are {len(notes) - _MOST_NOTES:,} more such notes."] if len(notes) > _MOST_NOTES else []
            prompts.tell(self._window, "\n\n".join([*notes[:_MOST_NOTES], *more]))

    def _start(self, entries: Sequence[Entry], notes: Sequence[str] = ()) -> bool:
        """Opens a new project of these proteins. Returns False if the user keeps the old one."""
        records = tuple(entry for entry in entries if isinstance(entry, Record))
        problems = [entry.problem for entry in entries if isinstance(entry, BadRecord)]
        if not records:
            raise InputError(problems[0])
        if not self.release():
            return False
        shows_alignment = records[0].homologs and not records[0].structures
        view = View(viewpoint=Viewpoint(tab=ALIGNMENT_TAB if shows_alignment else 0))
        self._workspace.open(Project(records, preferences.reusable(self._workspace.own_settings), view))
        heading = [f"{len(problems)} of {len(entries)} records were left out."] if problems else []
        self._tell([*heading, *problems, *notes])
        return True

    def _start_from(self, paths: Sequence[Path]) -> None:
        """Opens a new project of the proteins in these files and folders."""
        inputs = read_starting_files(self._window, paths, self._workspace.own_settings.source)
        if inputs and self._start(*inputs) and len(paths) == 1:
            preferences.remember_file(paths[0])

    def _start_from_contacts(self, path: Path) -> None:
        entries = self._additions.read_contacts(path, lambda choices, job: open_files([path], job, choices=choices))
        if entries:
            self._start(entries)

    def _add_or_start(self, path: Path, kind: Kind, record: Record) -> None:
        """Adds a structure or an alignment to the shown protein. One of another protein can start a new project."""
        if kind == Kind.STRUCTURE:
            members = self._additions.read_members(path)
            if wait_for(self._window, "Reading", lambda _: has_a_chain_of(record, members[0].structure)):
                self._additions.structure(path, members)
                return
        elif wait_for(self._window, "Reading", lambda _: is_alignment_of(record, path)):
            self._sources.choose_alignment(path)
            return
        question = f"{path.name} is {kind} of another protein than {record.target.id}."
        if prompts.ask(self._window, question, ["Open it as a new project", "Cancel"]) != "Cancel":
            self._start_from([path])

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
            answers = ["Add them to it", "Open them as a new project", "Cancel"]
            answer = prompts.ask(self._window, f"{path.name} has models of {record.target.id}.", answers)
            if answer == answers[0]:
                self._additions.models([model for protein in own for model in protein.structures])
            if answer != answers[1]:
                return
        if self._start(*inputs):
            preferences.remember_file(path)

    def _load(self, path: Path, on_note: Callable[[str], None] = Job.on_note) -> Project:
        own = self._workspace.own_settings

        def read(job: Job) -> Project:
            project = open_project(path, replace(job, on_note=on_note), own)
            if project.scorecard:
                Comparison(project.scorecard, project.measure).charts()  # which loads SciPy
            return project

        project = wait_for(self._window, "Opening", read)
        assert project is not None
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
        if self.release():
            settings = replace(preferences.reusable(self._workspace.own_settings), methods=project.settings.methods)
            self._workspace.open(replace(project, settings=settings))
            preferences.remember_file(path)
            self._tell(notes)

    def open(self, path: Path | None = None) -> None:
        """Opens any file or folder, or a file that the user picks. Its content tells what to do with it."""
        if not (path := path or prompts.choose_file(self._window, "Open sequences, a structure or any other file")):
            return
        with prompts.reporting(self._window):
            kind = kind_of(path)
            record = self._workspace.record
            if kind == Kind.PROJECT:
                self._open_project(path)
            elif kind == Kind.RESULT_FOLDER:
                self._open_folder(path)
            elif kind == Kind.MODEL_FOLDER:
                self._open_models(path)
            elif kind == Kind.CONTACTS:
                (self._additions.contacts if record else self._start_from_contacts)(path)
            elif kind in (Kind.STRUCTURE, Kind.ALIGNMENT) and record:
                self._add_or_start(path, kind, record)
            else:
                self._start_from([path])

    def open_folder(self) -> None:
        """Opens a folder that the user picks."""
        if path := prompts.choose_folder(self._window, "Folder of alignments, or of any program's results"):
            self.open(path)

    def open_all(self, paths: list[Path]) -> None:
        """Opens first what defines the protein, since the other files add to it. Several of one kind are a batch."""
        with prompts.reporting(self._window):
            kinds = {path: kind_of(path) for path in paths}
            only_kind, *other_kinds = set(kinds.values()) or [Kind.OTHER]
            starts_batch = only_kind == Kind.SEQUENCES or (only_kind in _BATCH_KINDS and not self._workspace.record)
            if len(paths) > 1 and starts_batch and not other_kinds:
                self._start_from(paths)
                return
            for path in sorted(paths, key=lambda each: _OPENING_ORDER.get(kinds[each], 0)):
                self.open(path)

    def paste(self) -> None:
        """Opens the sequences that the user pastes. Text that cannot be used comes back for correction."""
        text = ""
        while True:
            editor = QPlainTextEdit(text, placeholderText="A protein sequence, or FASTA records")
            with prompts.form(self._window, "Paste a sequence", editor, "Open") as accepted:
                text = editor.toPlainText()
            with prompts.reporting(self._window):
                if accepted:
                    notes: list[str] = []
                    self._start(text_entries(text, "The pasted text", Job(on_note=notes.append)), notes)
                return

    def open_example(self) -> None:
        """Opens trypsin, with its database and its crystal structure."""
        if self.release():
            settings = preferences.reusable(self._workspace.own_settings)
            self._workspace.open(Project((example_record(settings.source),), settings))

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
