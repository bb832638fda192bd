"""Comparing methods over many targets: making the comparison, opening its targets, and exporting it."""

import logging
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from contactscope.gui.dialogs import prompts
from contactscope.gui.dialogs.compare import StudyChoices
from contactscope.gui.dialogs.waiting import wait_for
from contactscope.gui.state import preferences
from contactscope.gui.state.wording import in_window_words
from contactscope.gui.state.workspace import Workspace
from contactscope.model.project import Project
from contactscope.model.scorecard import Row, Scorecard
from contactscope.reports.analysis import Analysis
from contactscope.reports.comparison import Comparison
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.tasks.compare import require_values
from contactscope.tasks.compared_protein import compared_protein
from contactscope.tasks.comparison_folder import write_comparison
from contactscope.tasks.score_targets import score_targets
from contactscope.tasks.study import Study

log = logging.getLogger(__name__)
_SKIP = "Leave those files out"


class Comparisons:
    """A project has one comparison at a time."""

    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        self._window = window
        self._workspace = workspace
        self._last = Study([])
        self._opened: dict[Row, int] = {}
        """The key of the protein that each row has been opened as."""
        workspace.replaced.connect(self._opened.clear)

    def _scorecard(self, study: Study) -> Scorecard | None:
        """Returns the scores, after asking how to read any folder whose files leave that open. None on Cancel."""
        while scored := wait_for(self._window, "Comparing", partial(score_targets, study), cancellable=True):
            answers = [
                question.answers.get(prompts.ask(self._window, question.doubt, [*question.answers, _SKIP]))
                for question in scored.questions
            ]
            if not (readings := [answer for answer in answers if answer and answer not in study.readings]):
                return scored.scorecard
            study = replace(study, readings=[*study.readings, *readings])
        return None

    def _show(self, comparison: Comparison) -> None:
        require_values(comparison)
        wait_for(self._window, "Comparing", lambda _: comparison.charts())  # which loads SciPy
        workspace = self._workspace
        if not workspace.is_open and not workspace.history.count():
            workspace.open(Project(settings=preferences.reusable(workspace.own_settings)))
        workspace.put_comparison(comparison)

    def compare(self) -> None:
        """Asks what to compare, and shows the result. Choices that cannot be used come back for correction."""
        workspace = self._workspace
        opened = set(self._opened.values())
        proteins = [
            record
            for key, record in zip(workspace.keys, workspace.records, strict=True)
            if record.predictions and key not in opened
        ]
        while True:
            choices = StudyChoices(self._last, proteins)
            with prompts.form(self._window, "Compare methods", choices, "Compare") as accepted:
                self._last = choices.study
            if not accepted:
                return
            with prompts.reporting(self._window):
                if scorecard := self._scorecard(replace(self._last, rounding=workspace.settings.rounding)):
                    self._show(Comparison(scorecard))
                return

    def measure_by(self, **changes: Any) -> None:
        """Changes fields of the measure."""
        comparison = self._workspace.comparison
        assert comparison is not None
        with prompts.reporting(self._window):
            comparison = Comparison(comparison.scorecard, replace(comparison.measure, **changes))
        self._workspace.show_comparison(comparison)

    def show_notes(self) -> None:
        """Shows how the files were read."""
        assert self._workspace.comparison is not None
        notes = QPlainTextEdit("\n\n".join(self._workspace.comparison.scorecard.notes), readOnly=True)
        with prompts.form(self._window, "How the files were read", notes):
            pass

    def open_row(self, row: Row) -> bool:
        """Makes the row's target the protein that the other tabs show. Returns whether that could be done."""
        workspace = self._workspace
        if self._opened.get(row) in workspace.keys:
            workspace.show_record(workspace.keys.index(self._opened[row]))
            return True
        records = list(workspace.records)

        def read(job: Job) -> tuple[int | None, Analysis]:
            index, record = compared_protein(row, records, replace(job, on_note=log.warning))
            return index, Analysis(record, workspace.settings.rounding).prepared()

        try:
            opened = wait_for(self._window, "Opening", read)
        except (InputError, OSError) as error:
            log.warning("%s cannot be opened. %s", row.subject.name, in_window_words(error))
            return False
        assert opened is not None
        index, analysis = opened
        if index is None:
            workspace.add(f"Open {row.subject.name}", [analysis.record])
            self._opened[row] = workspace.keys[workspace.index]
        else:
            if workspace.records[index] is records[index] is not analysis.record:  # unless a result arrived meanwhile
                workspace.put(f"Open {row.subject.name}", index, analysis)
            workspace.show_record(index)
        return True

    def export_all(self) -> None:
        """Writes the tables, the figures and the report to a folder that the user picks."""
        comparison = self._workspace.comparison
        assert comparison is not None
        if not (folder := prompts.choose_folder(self._window, "Folder for the tables, the figures and the report")):
            return
        with prompts.reporting(self._window):
            try:
                wait_for(self._window, "Writing", partial(write_comparison, comparison, folder, False))
            except InputError as error:
                if prompts.ask(self._window, error.message.cause, ["Replace it", "Cancel"]) == "Cancel":
                    return
                wait_for(self._window, "Writing", partial(write_comparison, comparison, folder, True))
            log.info("Wrote %s, with the tables and the figures beside it", folder / "report.html")
