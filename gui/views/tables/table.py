"""The one kind of table: compact, read-only, and ready to be copied or exported."""

import logging
import re
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLocale, Qt
from PySide6.QtGui import QContextMenuEvent, QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QHeaderView, QMenu, QTableView

from contactscope.gui.dialogs import prompts
from contactscope.gui.views.tables.array_table import ArrayModel, Column, spreadsheet_rows
from contactscope.model.target import safe_name
from contactscope.tasks.write import format_clipboard, write_table

log = logging.getLogger(__name__)


def _as_value(text: str) -> object:
    """Returns a number that was formatted for the eye as a number again, and the dash of a missing one as nothing."""
    if re.fullmatch(r"[-+]?\d{1,3}(,?\d{3})*(\.\d+)?(e[-+]?\d+)?", text):
        number = text.replace(",", "")
        return int(number) if number.isdigit() else float(number)
    return "" if text == "–" else text


class Table(QTableView):
    """Rows are selected whole. Ctrl+C copies them under their headings."""

    def __init__(self, title: str, sortable: bool = False) -> None:
        """`title` says in the Export menu what it lists."""
        super().__init__(showGrid=False, wordWrap=False, alternatingRowColors=True, accessibleName=title)
        self.title = title
        self.rows = ArrayModel()
        self.setModel(self.rows)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setHighlightSections(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        if sortable:
            self.setSortingEnabled(True)
            self.sortByColumn(0, Qt.SortOrder.AscendingOrder)

    @property
    def selected(self) -> np.ndarray:
        """The selected items, from the top."""
        is_selected = np.zeros(len(self.rows.order), bool)
        selection = self.selectionModel().selection()
        for span in map(selection.at, range(selection.count())):
            is_selected[span.top() : span.bottom() + 1] = True
        return self.rows.order[is_selected]

    def text_at(self, row: int, column: int) -> str:
        """Returns what a cell shows."""
        return self.rows.index(row, column).data()

    def show_rows(
        self,
        header: Sequence[str],
        rows: Sequence[Sequence[str]],
        left_aligned: bool = False,
        headings: Sequence[str] = (),
    ) -> None:
        """Shows rows of text, centred after the first column unless `left_aligned`. `headings` are as in `Column`."""
        columns = []
        for place, title in enumerate(header):
            is_number = place > 0 and not left_aligned
            texts = np.array([cells[place] for cells in rows], object)
            heading = headings[place] if headings else ""
            columns.append(
                Column(title, texts, heading=heading, exported=_as_value if is_number else None, is_centred=is_number)
            )
        self.rows.show(columns)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.horizontalHeader().setStretchLastSection(True)

    def fit_height(self, most_rows: int) -> None:
        """Fixes the table's height to show all its rows, up to `most_rows`."""
        rows_height = min(self.rows.rowCount(), most_rows) * self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + rows_height + 4)

    def _spreadsheet_rows(self, items: np.ndarray) -> list[Sequence[object]]:
        shown = [column for place, column in enumerate(self.rows.columns) if not self.isColumnHidden(place)]
        return spreadsheet_rows(shown, items)

    def copy(self) -> None:
        """Puts the selected rows on the clipboard; with none, all."""
        items = self.selected if len(self.selected) else self.rows.order
        text = format_clipboard(self._spreadsheet_rows(items), QLocale.system().decimalPoint())
        QGuiApplication.clipboard().setText(text)
        log.info("Copied %s of %s rows.", f"{len(items):,}", f"{len(self.rows.order):,}")

    def export(self) -> None:
        """Writes all the rows as CSV, to a file that the user picks."""
        rows = self._spreadsheet_rows(self.rows.order)
        if path := prompts.choose_destination(self, "Export", f"{safe_name(self.title.lower())}.csv"):
            with prompts.reporting(self):
                write_table(rows, path)
                log.info("Wrote %s", path)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Copy", self.copy)
        menu.addAction("Select all", self.selectAll)
        menu.addAction("Export as CSV…", self.export)
        menu.popup(event.globalPos())
