"""The Export menu."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QWidget

from contactscope.evaluation.models import ModelScores
from contactscope.formats.alignments.reading import format_a3m
from contactscope.formats.structures.model_files import format_backbone
from contactscope.formats.tables import format_csv
from contactscope.gui.commands.figures import write_figure
from contactscope.gui.dialogs import prompts
from contactscope.gui.dialogs.figure import FigureChoices
from contactscope.gui.dialogs.waiting import wait_for
from contactscope.gui.state.workspace import Workspace
from contactscope.gui.views.figures.figure import Figure
from contactscope.gui.views.figures.page import Page
from contactscope.gui.views.tables.array_table import Column
from contactscope.model.structure import Model
from contactscope.model.target import safe_name
from contactscope.reports.contact_exports import EXPORTS
from contactscope.reports.findings import format_support_table
from contactscope.reports.model_exports import MODEL_EXPORTS
from contactscope.runtime.files import stem_of, write_text

log = logging.getLogger(__name__)


class Exports:
    """Each command asks for a file name, and writes something of the shown protein there."""

    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        self._window, self._workspace = window, workspace
        self._last_page = Page()

    def _write(self, name: str, text: Callable[[], str]) -> None:
        if path := prompts.choose_destination(self._window, "Export", name):
            with prompts.reporting(self._window):
                wait_for(self._window, "Writing", lambda _: write_text(path, text()))
                log.info("Wrote %s", path)

    def contacts(self, form: str) -> None:
        """Writes the shown prediction in one of the forms of `EXPORTS`."""
        record, contacts, export = self._workspace.record, self._workspace.prediction, EXPORTS[form]
        assert record is not None and contacts is not None
        rounding = self._workspace.settings.rounding
        self._write(
            f"{record.target.id}-{contacts.method}{export.suffix}", lambda: export.write(record, contacts, rounding)
        )

    def alignment(self) -> None:
        """Writes the alignment as A3M."""
        record = self._workspace.record
        assert record is not None and record.homologs is not None
        alignment = record.homologs.alignment
        self._write(f"{record.target.id}.a3m", lambda: format_a3m(alignment))

    def model(self, form: str, superposition: ModelScores | None = None) -> None:
        """Writes the shown model in one of the forms of `MODEL_EXPORTS`, moved by any superposition."""
        record, rank, export = self._workspace.record, self._workspace.display.model, MODEL_EXPORTS[form]
        assert record is not None and record.folding is not None
        model = record.folding.models[rank]
        if superposition:
            model = model.moved(superposition.rotation, superposition.shift)
        name = f"{record.target.id}-model_{rank + 1}{'-superposed' * bool(superposition)}{export.ending}"
        self._write(name, lambda: export.write(record, model))

    def support(self, suffix: str) -> None:
        """Writes the support of the structure in 3D: as ".csv", or as the B-factors of its backbone in ".pdb"."""
        validation = self._workspace.validation
        assert validation is not None
        structure, target = validation.structure, validation.target
        positions = np.flatnonzero(structure.resolved)
        model = Model(positions, structure.backbone[positions], validation.support.values[positions], 0)
        self._write(
            f"{safe_name(stem_of(Path(structure.structure.name)))}-support{suffix}",
            lambda: format_support_table(validation, target) if suffix == ".csv" else format_backbone(model, target),
        )

    def summary(self, columns: Sequence[Column]) -> None:
        """Writes the table of all proteins as CSV."""
        rows = zip(*(column.values.tolist() for column in columns), strict=True)
        self._write("summary.csv", lambda: format_csv([[column.title for column in columns], *rows]))

    def figure(self, figures: dict[str, Figure]) -> None:
        """Writes the one of these figures that the user picks."""
        assert self._workspace.record is not None
        choices = FigureChoices(figures, self._last_page)
        with prompts.form(self._window, "Export a figure", choices, "Export") as accepted:
            if not accepted:
                return
            self._last_page = choices.page
            name = safe_name(f"{self._workspace.record.target.id}-{choices.which.currentText().lower()}")
            if path := prompts.choose_destination(self._window, "Export", name + choices.suffix):
                write_figure(choices.figure, self._last_page, path, choices.dpi.value())
                log.info("Wrote %s", path)
