"""Opening and saving projects, result folders and sequences."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from engine.formats.checksums import input_checksum
from engine.formats.fasta import BadRecord, parse_sequences, read_one_sequence, read_sequences
from engine.formats.kinds import is_stored, kind_of
from engine.formats.structures import read_structure
from engine.model.fingerprint import UNKNOWN
from engine.model.project import Project, Settings
from engine.model.record import Record
from engine.model.target import Target, safe_name
from engine.runtime.errors import InputError
from engine.storage.opening import Opened, open_stored
from engine.storage.project_file import PROJECT_SUFFIX, write_project
from gui.commands.additions import Additions
from gui.commands.sources import Sources
from gui.dialogs import prompts
from gui.dialogs.waiting import wait_for
from gui.state import preferences
from gui.state.recovery import Recovery, abandoned_copies
from gui.state.runner import Runner
from gui.state.workspace import Workspace
from resources import EXAMPLE_DATABASE, EXAMPLE_NATIVE, EXAMPLE_SEQUENCE

_MOST_NOTES = 5


def _for_this_computer(project: Project, own: Settings) -> Project:
    """Returns the project with the user's own program and device. It may be someone else's, and may choose neither."""
    program = own.source.hhblits
    records = []
    for record in project.records:
        source = record.source and replace(record.source, hhblits=program)
        records.append(replace(record, source=source))
    settings = replace(project.settings, source=replace(project.settings.source, hhblits=program), device=own.device)
    return replace(project, records=tuple(records), settings=settings)


class Documents:
    """What the File menu does."""

    def __init__(
        self, window: QWidget, workspace: Workspace, runner: Runner, additions: Additions, sources: Sources
    ) -> None:
        self._window, self._workspace, self._runner = window, workspace, runner
        self._additions, self._sources = additions, sources
        self._file_checksum = UNKNOWN
        """Of the project's file, when this window last read or wrote it."""
        self.recovery = Recovery(workspace)

    def release(self) -> bool:
        """Ends the open project, after asking about unsaved work. Returns False if the user would rather not."""
        workspace = self._workspace
        has_work = workspace.path or any(record.results or record.structures for record in workspace.records)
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

    def _start(self, entries: list[Target | BadRecord]) -> bool:
        """Opens a new project of these sequences. Returns False if the user keeps the old one."""
        targets = [entry for entry in entries if isinstance(entry, Target)]
        problems = [entry.problem for entry in entries if isinstance(entry, BadRecord)]
        if not targets:
            raise InputError(problems[0])
        if not self.release():
            return False
        self._workspace.open(Project(tuple(map(Record, targets)), preferences.reusable(self._workspace.settings)))
        if problems:
            heading = f"{len(problems)} of {len(entries)} records were left out."
            prompts.tell(self._window, "\n\n".join([heading, *problems[:_MOST_NOTES]]))
        return True

    def _load(self, path: Path) -> Opened:
        opened = wait_for(self._window, "Opening", lambda job: open_stored(path, job))
        assert opened is not None
        return Opened(_for_this_computer(opened.project, self._workspace.settings), opened.notes)

    def _open_project(self, path: Path) -> None:
        checksum, project = input_checksum(path), self._load(path).project
        if self.release():
            if input_checksum(path) != checksum:  # the open project has just been saved over this very file
                checksum, project = input_checksum(path), self._load(path).project
            self._workspace.open(project, path)
            self._file_checksum = checksum
            preferences.remember_file(path)

    def _open_folder(self, path: Path) -> None:
        project, notes = self._load(path)
        if self.release():
            settings = replace(preferences.reusable(self._workspace.settings), methods=project.settings.methods)
            self._workspace.open(replace(project, settings=settings))
            preferences.remember_file(path)
            if notes:
                more = [f"There are {len(notes) - _MOST_NOTES:,} more such notes."] * (len(notes) > _MOST_NOTES)
                prompts.tell(self._window, "\n\n".join([*notes[:_MOST_NOTES], *more]))

    def open(self, path: Path | None = None) -> None:
        """Opens any file or result folder, or one that the user picks. Its content tells what to do with it."""
        if not (path := path or prompts.choose_file(self._window, "Open sequences, a project or any other file")):
            return
        with prompts.reporting(self._window):
            kind = kind_of(path)
            if kind == "project":
                self._open_project(path)
            elif kind == "result folder":
                self._open_folder(path)
            elif kind == "sequences":
                if self._start(wait_for(self._window, "Reading", lambda _: read_sequences(path)) or []):
                    preferences.remember_file(path)
            elif self._workspace.record is None:
                raise InputError(f"{path.name} holds {kind} data. Open the protein's sequence first, then this file.")
            elif kind == "alignment":
                self._sources.choose_alignment(path)
            elif kind == "structure":
                self._additions.native(path)
            else:
                self._additions.contacts(path)

    def open_folder(self) -> None:
        """Opens a result folder that the user picks."""
        if path := prompts.choose_folder(self._window, "Result folder of one protein, or of a batch"):
            self.open(path)

    def open_all(self, paths: list[Path]) -> None:
        """Opens the sequences first, since the other files add to them."""
        with prompts.reporting(self._window):
            for path in sorted(paths, key=lambda each: not is_stored(each) and kind_of(each) != "sequences"):
                self.open(path)

    def paste(self) -> None:
        """Opens the sequences that the user pastes. Text that cannot be used comes back for correction."""
        text = ""
        while True:
            editor = QPlainTextEdit(text, placeholderText="A protein sequence, or FASTA records")
            with prompts.form(self._window, "Paste a sequence", editor, "Open") as accepted:
                text = editor.toPlainText().lstrip("\ufeff")
            with prompts.reporting(self._window):
                if accepted:
                    self._start(parse_sequences(text.splitlines(), "The pasted text"))
                return

    def open_example(self) -> None:
        """Opens trypsin, with its database and its crystal structure."""
        if self.release():
            settings = preferences.reusable(self._workspace.settings)
            source = replace(settings.source, database=str(EXAMPLE_DATABASE), hhblits_database="")
            record = Record(read_one_sequence(EXAMPLE_SEQUENCE), source).with_native(read_structure(EXAMPLE_NATIVE))
            self._workspace.open(Project((record,), settings))

    def _destination(self, choose: bool) -> Path | None:
        """Returns where to save, or None. Work that another window has saved there is not replaced unasked."""
        opened = self._workspace.path
        name = (opened.stem if opened else safe_name(self._workspace.records[0].target.id)) + PROJECT_SUFFIX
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
                    self._workspace.open(self._load(file).project, unsaved=True)
                    self.recovery.adopt(file)
                    return
