"""Small helpers for building widgets. Labels are always plain text, since they may show a user's words."""

from collections.abc import Callable, Iterable, Sequence
from html import escape

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction, QMouseEvent, QPalette
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QTableView,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

Part = QWidget | QLayout | str | None
"""In a row or column, text is a label and None is stretch."""


def label(text: str = "", *, muted: bool = False, bold: bool = False, scale: float = 1, wrap: bool = True) -> QLabel:
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    font = widget.font()
    font.setBold(bold)
    font.setPointSizeF(font.pointSizeF() * scale)
    widget.setFont(font)
    if muted:
        widget.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return widget


def button(text: str, action: Callable[[], object], tip: str = "") -> QPushButton:
    widget = QPushButton(text, toolTip=tip)
    widget.clicked.connect(lambda: action())
    return widget


def choice(options: dict[str, str], chosen: Callable[[str], object], tip: str = "") -> QComboBox:
    """`options` gives each value's title. Only the user's own choices call `chosen`."""
    box = QComboBox(toolTip=tip, sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
    fill(box, options, "")
    box.activated.connect(lambda: chosen(box.currentData()))
    return box


def fill(box: QComboBox, options: dict[str, str], current: str) -> None:
    with QSignalBlocker(box):
        box.clear()
        for value, title in options.items():
            box.addItem(title, value)
        box.setCurrentIndex(max(0, box.findData(current)))


def as_tip(text: str) -> str:
    return f"<qt>{escape(text)}</qt>"


def allow(control: QWidget | QAction, why_not: str) -> None:
    """Enables the control, or disables it and lets its tooltip say why."""
    if control.property("own_tip") is None:
        control.setProperty("own_tip", control.toolTip())
    control.setEnabled(not why_not)
    control.setToolTip(why_not or control.property("own_tip"))


def _box(layout: QBoxLayout, parts: Iterable[Part], margin: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is None:
            layout.addStretch()
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(label(part, wrap=False) if isinstance(part, str) else part)
    return layout


def row(*parts: Part, margin: int = 0) -> QBoxLayout:
    return _box(QHBoxLayout(), parts, margin)


def column(*parts: Part, margin: int = 0) -> QBoxLayout:
    return _box(QVBoxLayout(), parts, margin)


def style_table(table: QTableView) -> None:
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + 6)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setAlternatingRowColors(True)
    table.horizontalHeader().setHighlightSections(False)
    table.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
    table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)


class TickMenu(QMenu):
    """Stays open while the user ticks its entries."""

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if (action := self.actionAt(event.position().toPoint())) and action.isCheckable():
            action.trigger()
        else:
            super().mouseReleaseEvent(event)


class TextTable(QTableWidget):
    """A short, read-only table."""

    def __init__(self) -> None:
        super().__init__()
        style_table(self)

    def show_rows(self, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        self.clear()
        self.setColumnCount(len(header))
        self.setRowCount(len(rows))
        self.setHorizontalHeaderLabels(list(header))
        for number, cells in enumerate(rows):
            for place, text in enumerate(cells):
                item = QTableWidgetItem(text)
                item.setToolTip(as_tip(text))
                if place:
                    item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                self.setItem(number, place, item)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.horizontalHeader().setStretchLastSection(True)

    def fit_height(self, most_rows: int) -> None:
        rows = min(self.rowCount(), most_rows) * self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + rows + 4)
