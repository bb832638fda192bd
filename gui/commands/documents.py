"""Opening and saving projects and sequences."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from engine.formats.archive import PROJECT_SUFFIX, read_archive, write_archive
from engine.formats.fasta import BadRecord, parse_sequences, read_one_sequence, read_sequences
from engine.formats.kinds import kind_of
from engine.formats.structures import read_structure
from engine.model.project import Project, Record
from engine.model.target import Target
from engine.runtime.errors import InputError
from gui.commands.additions import Additions
from gui.dialogs import prompts
from gui.dialogs.waiting import wait_for
from gui.state import preferences
from gui.state.recovery import Recovery, abandoned_copies
from gui.state.runner import Runner
from gui.state.workspace import Workspace
from resources import EXAMPLE_DATABASE, EXAMPLE_NATIVE, EXAMPLE_SEQUENCE


class Documents:
    def __init__(self, window: QWidget, workspace: Workspace, runner: Runner, additions: Additions) -> None:
        self._window, self._workspace, self._runner, self._additions = window, workspace, runner, additions
        self.recovery = Recovery(workspace)

    def release(self) -> bool:
        """Ends the open project, after asking about unsaved work. False if the user would rather not."""
        if self._workspace.unsaved or self._runner.busy:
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
        targets = [entry for entry in entries if isinstance(entry, Target)]
        problems = [entry.problem for entry in entries if isinstance(entry, BadRecord)]
        if not targets:
            raise InputError(problems[0])
        if not self.release():
            return False
        self._workspace.open(Project(tuple(map(Record, targets)), preferences.reusable(self._workspace.settings)))
        if problems:
            prompts.tell(
                self._window, "\n\n".join([f"{len(problems)} of {len(entries)} records were left out.", *problems[:5]])
            )
        return True

    def _load(self, path: Path) -> Project:
        project = wait_for(self._window, "Opening", lambda _: read_archive(path, Project))
        assert project is not None
        # A project may be someone else's: it does not choose which program runs here, or on which device.
        own = self._workspace.settings
        search = replace(project.settings.search, hhblits=own.search.hhblits)
        return replace(project, settings=replace(project.settings, search=search, device=own.device))

    def open(self, path: Path | None = None) -> None:
        """Any file that the product reads; its content tells what to do with it."""
        if not (path := path or prompts.choose_file(self._window, "Open sequences, a project or any other file")):
            return
        with prompts.reporting(self._window):
            kind = "project" if path.suffix == PROJECT_SUFFIX else kind_of(path)
            if kind == "project":
                project, stamp = self._load(path), path.stat().st_mtime_ns
                if self.release():  # which may have saved over this very file
                    self._workspace.open(project if path.stat().st_mtime_ns == stamp else self._load(path), path)
                    preferences.remember_file(path)
            elif kind == "sequences":
                if self._start(wait_for(self._window, "Reading", lambda _: read_sequences(path)) or []):
                    preferences.remember_file(path)
            elif self._workspace.record is None:
                raise InputError(f"{path.name} holds {kind} data. Open the protein's sequence first, then this file.")
            else:
                add = self._additions
                {"structure": add.native, "contacts": add.contacts, "alignment": add.alignment}[kind](path)

    def open_all(self, paths: list[Path]) -> None:
        """Sequences first, since the other files add to them."""
        with prompts.reporting(self._window):
            for path in sorted(paths, key=lambda each: kind_of(each) not in ("project", "sequences")):
                self.open(path)

    def paste(self) -> None:
        text = ""
        while True:  # text that cannot be used comes back for correction
            editor = QPlainTextEdit(text, placeholderText="A protein sequence, or FASTA records")
            with prompts.form(self._window, "Paste a sequence", editor, "Open") as accepted:
                text = editor.toPlainText().lstrip("\ufeff")
            with prompts.reporting(self._window):
                if accepted:
                    self._start(parse_sequences(text.splitlines(), "The pasted text"))
                return

    def open_example(self) -> None:
        if self.release():
            settings = preferences.reusable(self._workspace.settings)
            search = replace(settings.search, database=str(EXAMPLE_DATABASE), hhblits_database="")
            record = Record(read_one_sequence(EXAMPLE_SEQUENCE), structure=read_structure(EXAMPLE_NATIVE))
            self._workspace.open(Project((record,), replace(settings, search=search)))

    def save(self, choose: bool = False) -> bool:
        workspace = self._workspace
        name = workspace.records[0].target.id + PROJECT_SUFFIX
        path = (None if choose else workspace.path) or prompts.choose_destination(
            self._window, "Save the project", name
        )
        if path:
            with prompts.reporting(self._window):
                project = workspace.project
                wait_for(self._window, "Saving", lambda _: write_archive(path, project))
                preferences.remember_file(path)
                workspace.mark_saved(project, path)
                if not workspace.unsaved:
                    self.recovery.discard()
                return True
        return False

    def offer_recovery(self) -> None:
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
