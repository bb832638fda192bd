"""The shown contacts as a table."""

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QTimer
from PySide6.QtWidgets import QHeaderView

from contactscope.gui.state.workspace import NO_PAIRS, Workspace
from contactscope.gui.views.base import View
from contactscope.gui.views.tables.array_table import Column
from contactscope.gui.views.tables.pair_columns import listing
from contactscope.gui.views.tables.table import Table
from contactscope.gui.widgets import column
from contactscope.model.target import runs
from contactscope.reports.conformations import are_among


class ContactTable(View):
    """The pairs that `listing` gives."""

    def __init__(self, workspace: Workspace) -> None:
        pause = QTimer(singleShot=True, interval=80)  # lets the map keep up with the slider
        super().__init__(workspace, pause.timeout, workspace.found_changed)
        pause.setParent(self)
        workspace.display_changed.connect(pause.start)
        self.table = Table("Pairs of residues", sortable=True)
        self.model = self.table.rows
        self._pairs = NO_PAIRS
        self._syncing = False
        self.table.horizontalHeader().setResizeContentsPrecision(0)
        self.table.selectionModel().selectionChanged.connect(self._user_selected)
        self.model.modelReset.connect(self._show_selection)
        workspace.selection_changed.connect(self._show_selection)
        workspace.found_changed.connect(self.table.scrollToTop)
        self.set_content(column(self.table))

    def missing(self) -> str:
        workspace = self.workspace
        if len(workspace.found) and not len(workspace.found_pairs()):
            has_data = workspace.prediction or workspace.structure
            return "No partner is predicted or observed." if has_data else "Click Predict to see its partners."
        has_pairs = workspace.prediction or workspace.structure or len(workspace.found)
        return "" if has_pairs else "Predicted contacts will be listed here."

    def redraw(self) -> None:
        assert self.workspace.record is not None
        target = self.workspace.record.target
        self._pairs, details = listing(self.workspace)
        columns = [Column("#", np.arange(1, len(self._pairs) + 1), heading="Rank")]
        for title, positions in zip("ij", self._pairs.T, strict=True):
            names = target.residue_name, self.workspace.residue_name
            columns.append(Column(title, positions, *names, heading=f"Residue {title}"))
        self.model.show([*columns, *details])
        header = self.table.horizontalHeader()
        metrics = self.fontMetrics()
        has_text = bool(details) and details[-1].values.dtype.kind != "f"
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        is_ranked = self.workspace.prediction and not len(self.workspace.found) and not self.workspace.conformations
        header.setSectionHidden(0, not is_ranked)
        residue = ("W:" if target.is_complex else "") + "W" + max(target.numbering, key=len)
        for section, widest in enumerate(["0000", residue, residue, *(detail.title for detail in details[:-1])]):
            header.resizeSection(section, max(map(metrics.horizontalAdvance, (widest, "00.00"))) + 10)
        header.setStretchLastSection(has_text)
        if not has_text:
            header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)

    def _user_selected(self) -> None:
        if not self._syncing:
            self._syncing = True
            self.workspace.select_pairs(self._pairs[self.table.selected])
            self._syncing = False

    def _show_selection(self) -> None:
        if self._syncing:
            return
        is_selected = are_among(np.sort(self._pairs[self.model.order], 1), self.workspace.selected_pairs)
        spans = (
            [] if len(self.workspace.found) and is_selected.all() else runs(is_selected)
        )  # the table is the selection
        selection = QItemSelection()
        for start, stop in spans:
            selection.select(self.model.index(start, 0), self.model.index(stop - 1, self.model.columnCount() - 1))
        self._syncing = True
        self.table.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._syncing = False
        if spans:
            self.table.scrollTo(self.model.index(spans[0][0], 0))
