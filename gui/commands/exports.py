"""The Export menu."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QRadioButton, QWidget

from contactscope.gui.commands.figures import write_figure
from contactscope.gui.dialogs import prompts
from contactscope.gui.dialogs.figure import FigureChoices
from contactscope.gui.dialogs.waiting import wait_for
from contactscope.gui.state.workspace import Workspace
from contactscope.gui.views.comparison.chart import ChartCanvas
from contactscope.gui.views.figures.figure import Figure
from contactscope.gui.views.figures.page import Page
from contactscope.gui.views.tables.array_table import Column, spreadsheet_rows
from contactscope.gui.widgets import allow, column
from contactscope.model.target import safe_name
from contactscope.reports.forms import CONTACT_FORMS, MODEL_FORMS
from contactscope.reports.measures import ModelScores
from contactscope.runtime.job import Job
from contactscope.tasks.comparison_folder import write_comparison_file
from contactscope.tasks.running import with_chosen_rows
from contactscope.tasks.write import (
    stem_of,
    write_alignment,
    write_columns,
    write_contacts,
    write_model,
    write_support,
    write_table,
)

log = logging.getLogger(__name__)
RR_FORMS = {
    "rr": "Classic: the form that most programs read",
    "rmode1": "RMODE 1: probabilities of contact, as CASP14 takes them",
    "rmode2": "RMODE 2: with the predicted distances",
}


class Exports:
    """Each command asks for a file name, and writes something of the shown protein there."""

    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        self._window = window
        self._workspace = workspace
        self._last_page = Page()

    def _write(self, name: str, write: Callable[[Path], None]) -> None:
        if path := prompts.choose_destination(self._window, "Export", name):
            with prompts.reporting(self._window):
                wait_for(self._window, "Writing", lambda _: write(path))
                log.info("Wrote %s", path)

    def contacts(self, form: str) -> None:
        """Writes the shown prediction in one of `CONTACT_FORMS`."""
        record = self._workspace.record
        contacts = self._workspace.prediction
        assert record is not None
        assert contacts is not None
        rounding = self._workspace.settings.rounding
        name = f"{record.target.id}-{contacts.method}{CONTACT_FORMS[form].ending}"
        self._write(name, lambda path: write_contacts(record, contacts, path, form, rounding))

    def mutations(self) -> None:
        """Writes the score of every substitution, as the command does."""
        effects = self._workspace.effects
        assert effects is not None
        self._write(f"{effects.target.id}-mutations.csv", lambda path: write_columns(effects.table(), path))

    def rr(self) -> None:
        """Writes the shown prediction in the form of RR that the user picks."""
        contacts = self._workspace.prediction
        assert contacts is not None
        forms = {form: QRadioButton(meaning, objectName=form) for form, meaning in RR_FORMS.items()}
        forms["rr"].setChecked(True)
        allow(forms["rmode2"], "" if contacts.distogram else "This prediction has no distances. Use a fusion method.")
        with prompts.form(self._window, "Export contacts as CASP RR", column(*forms.values()), "Export") as accepted:
            if accepted:
                self.contacts(next(form for form, option in forms.items() if option.isChecked()))

    def alignment(self) -> None:
        """Writes as A3M the rows that the Alignment tab shows."""
        record = self._workspace.record
        assert record is not None
        self._write(f"{record.target.id}.a3m", lambda path: write_alignment(with_chosen_rows(record, Job()), path))

    def model(self, form: str, superposition: ModelScores | None = None) -> None:
        """Writes the shown model in one of `MODEL_FORMS`, moved by any superposition."""
        record = self._workspace.record
        rank = self._workspace.display.model
        assert record is not None
        assert record.folding is not None
        model = record.folding.models[rank]
        name = f"{record.target.id}-model_{rank + 1}"
        if superposition:
            model = model.moved(superposition.rotation, superposition.shift)
            name += "-superposed"
        self._write(name + MODEL_FORMS[form].ending, lambda path: write_model(record, model, path, form))

    def support(self, suffix: str) -> None:
        """Writes the support of the structure in 3D: as ".csv", or as the B-factors of its backbone in ".pdb"."""
        validation = self._workspace.validation
        assert validation is not None
        name = f"{safe_name(stem_of(Path(validation.structure.structure.name)))}-support{suffix}"
        self._write(name, lambda path: write_support(validation, path, as_table=suffix == ".csv"))

    def summary(self, columns: Sequence[Column]) -> None:
        """Writes the table of all proteins as CSV."""
        rows = spreadsheet_rows(columns, np.arange(len(columns[0].values)))
        self._write("summary.csv", lambda path: write_table(rows, path))

    def comparison(self, name: str) -> None:
        """Writes the comparison's file of this name: its table of targets, or its report."""
        comparison = self._workspace.comparison
        assert comparison is not None
        self._write(name, lambda path: write_comparison_file(comparison, name, path))

    def figure(self, figures: dict[str, Figure]) -> None:
        """Writes the one of these figures that the user picks."""
        choices = FigureChoices(figures, self._last_page)
        with prompts.form(self._window, "Export a figure", choices, "Export") as accepted:
            if not accepted:
                return
            self._last_page = choices.page
            record = None if isinstance(choices.figure, ChartCanvas) else self._workspace.record
            name = safe_name(f"{record.target.id if record else 'comparison'}-{choices.which.currentText().lower()}")
            if path := prompts.choose_destination(self._window, "Export", name + choices.suffix):
                write_figure(choices.figure, self._last_page, path, choices.dpi.value())
                log.info("Wrote %s", path)
