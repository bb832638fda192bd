"""The shown contacts as a table."""

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, Qt, QTimer
from PySide6.QtWidgets import QHeaderView, QTableView

from engine.evaluation.false_positives import VERDICTS
from engine.model.target import runs
from gui.state.workspace import NO_PAIRS, Workspace
from gui.theme import theme
from gui.views.array_table import ArrayModel, Column, decimals
from gui.views.base import View
from gui.widgets import column, style_table


class ContactTable(View):
    """The pairs that pass the cut-off, best first."""

    def __init__(self, workspace: Workspace) -> None:
        pause = QTimer(singleShot=True, interval=80)  # lets the map keep up with the slider
        super().__init__(workspace, pause.timeout)
        pause.setParent(self)
        workspace.display_changed.connect(pause.start)
        self.model, self.table = ArrayModel(), QTableView(sortingEnabled=True)
        self._pairs, self._syncing = NO_PAIRS, False
        self.table.setModel(self.model)
        self.table.sortByColumn(0, Qt.SortOrder.AscendingOrder)
        style_table(self.table)
        self.table.horizontalHeader().setResizeContentsPrecision(0)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.selectionModel().selectionChanged.connect(self._user_selected)
        self.model.modelReset.connect(self._show_selection)
        workspace.selection_changed.connect(self._show_selection)
        self.set_content(column(self.table))

    def missing(self) -> str:
        return "" if self.workspace.prediction else "Predicted contacts will be listed here."

    def redraw(self) -> None:
        contacts, analysis = self.workspace.prediction, self.workspace.analysis
        assert contacts is not None and analysis is not None
        ranks, target = self.workspace.shown_ranks(contacts), analysis.record.target
        self._pairs = contacts.pairs[ranks]
        columns = [Column("#", np.arange(1, len(ranks) + 1))]
        for title, positions in zip("ij", self._pairs.T, strict=True):
            columns.append(Column(title, positions, target.residue_name, self.workspace.residue_name))
        columns.append(Column("Prob." if contacts.calibrated else "Score", contacts.scores[ranks], decimals(2)))
        if analysis.evaluator and analysis.classifier:
            columns.append(Column("Å", analysis.evaluator.native.distances[*self._pairs.T], decimals(1)))
            verdicts = analysis.classifier.verdicts(self._pairs)
            columns.append(Column("Verdict", verdicts, VERDICTS.__getitem__, colour=theme.verdicts.__getitem__))
        self.model.show(columns)
        header, metrics = self.table.horizontalHeader(), self.fontMetrics()
        header.setSectionResizeMode(
            QHeaderView.ResizeMode.Fixed if analysis.evaluator else QHeaderView.ResizeMode.Stretch
        )
        for section in range(len(columns) - 1):
            widest = "W0000" if not target.is_complex else "A:W000" if section in (1, 2) else "0000"
            header.resizeSection(section, metrics.horizontalAdvance(widest) + 8)

    def _user_selected(self) -> None:
        if not self._syncing:
            rows = [index.row() for index in self.table.selectionModel().selectedRows()]
            self._syncing = True
            self.workspace.select_pairs(self._pairs[self.model.order[rows]])
            self._syncing = False

    def _show_selection(self) -> None:
        if self._syncing:
            return
        key = [1 << 16, 1]
        spans = runs(np.isin(self._pairs[self.model.order] @ key, self.workspace.selected_pairs @ key))
        selection = QItemSelection()
        for start, stop in spans:
            selection.select(self.model.index(start, 0), self.model.index(stop - 1, self.model.columnCount() - 1))
        self._syncing = True
        self.table.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._syncing = False
        if spans:
            self.table.scrollTo(self.model.index(spans[0][0], 0))
