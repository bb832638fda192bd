"""Small helpers for building widgets. Labels are always plain text, since they may show a user's words."""

from collections.abc import Callable, Iterable, Mapping
from html import escape
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction, QIcon, QMouseEvent, QPalette, QPixmap
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QProxyStyle,
    QPushButton,
    QSplitter,
    QStyle,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

Part = QWidget | QLayout | str | None
"""In a row or column, text is a label and None is stretch."""
_TAB_PADDING = 7  # pixels, on both sides together
_USUAL_TIP = "usual_tip"  # the Qt property that keeps a control's tooltip while it is disabled


def label(text: str = "", *, muted: bool = False, bold: bool = False, scale: float = 1, wrap: bool = True) -> QLabel:
    """Returns a plain-text label. `scale` multiplies the font's size."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    font = widget.font()
    font.setBold(bold)
    font.setPointSizeF(font.pointSizeF() * scale)
    widget.setFont(font)
    if muted:
        widget.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return widget


def button(text: str, action: Callable[[], object], tip: str = "") -> QPushButton:
    """Returns a button that calls `action` with no arguments."""
    widget = QPushButton(text, toolTip=tip)
    widget.clicked.connect(lambda: action())
    return widget


def choice(options: dict[str, str], chosen: Callable[[str], object], tip: str = "") -> QComboBox:
    """Returns a drop-down list of `options`, which are titles by value. Only the user's own choices call `chosen`."""
    box = QComboBox(toolTip=tip, sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
    fill(box, options, "")
    box.activated.connect(lambda: chosen(box.currentData()))
    return box


def fill(box: QComboBox, options: dict[str, str], current: str) -> None:
    """Replaces a drop-down list's options and selects `current`, or else the first, without emitting signals."""
    with QSignalBlocker(box):
        box.clear()
        for value, title in options.items():
            box.addItem(title, value)
        box.setCurrentIndex(max(0, box.findData(current)))


def swatch(colour: str) -> QIcon:
    """Returns a small square of a #rrggbb colour."""
    square = QPixmap(10, 10)
    square.fill(colour)
    return QIcon(square)


def as_tip(text: str) -> str:
    """Returns a tooltip that shows the text literally, even if it looks like HTML."""
    return f"<qt>{escape(text)}</qt>"


def as_title(text: str) -> str:
    """Returns the title of a button or a menu entry that shows the text literally, even with an ampersand."""
    return text.replace("&", "&&")


def allow(control: QWidget | QAction, why_not: str) -> None:
    """Enables the control if `why_not` is empty; otherwise disables it, with the reason as its tooltip."""
    if control.property(_USUAL_TIP) is None:
        control.setProperty(_USUAL_TIP, control.toolTip())
    control.setEnabled(not why_not)
    control.setToolTip(why_not or control.property(_USUAL_TIP))


def _filled_layout(layout: QBoxLayout, parts: Iterable[Part], margin: int) -> QBoxLayout:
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
    """Returns a layout of the parts from left to right."""
    return _filled_layout(QHBoxLayout(), parts, margin)


def column(*parts: Part, margin: int = 0) -> QBoxLayout:
    """Returns a layout of the parts from top to bottom."""
    return _filled_layout(QVBoxLayout(), parts, margin)


def splitter(orientation: Qt.Orientation, sizes: dict[QWidget, int]) -> QSplitter:
    """Returns the widgets side by side or one above another, in these proportions, with handles between them."""
    parts = QSplitter(orientation, handleWidth=6)
    for widget in sizes:
        parts.addWidget(widget)
    parts.setSizes(list(sizes.values()))
    return parts


class TickMenu(QMenu):
    """A menu that stays open while the user ticks its entries."""

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if (action := self.actionAt(event.position().toPoint())) and action.isCheckable():
            action.trigger()
        else:
            super().mouseReleaseEvent(event)

    def add_tick(self, title: str, is_ticked: bool, changed: Callable[[bool], object]) -> QAction:
        """Adds an entry, and returns it. `changed` is told whether the user has ticked it."""
        action = self.addAction(as_title(title))
        action.setCheckable(True)
        action.setChecked(is_ticked)
        action.triggered.connect(lambda: changed(action.isChecked()))
        return action


def menu_button(text: str, menu: QMenu, tip: str = "") -> QPushButton:
    """Returns a button that opens the menu, and is no wider than its text needs."""
    widget = QPushButton(text, toolTip=tip)
    widget.setMenu(menu)
    widget.setFixedWidth(widget.fontMetrics().horizontalAdvance(text) + 32)
    return widget


class _NarrowTabs(QProxyStyle):
    """A style sheet would do as much, but it stops the pages from following the theme."""

    def pixelMetric(self, metric: QStyle.PixelMetric, option: Any = None, widget: QWidget | None = None) -> int:
        is_padding = metric == QStyle.PixelMetric.PM_TabBarTabHSpace
        return _TAB_PADDING if is_padding else super().pixelMetric(metric, option, widget)


class Tabs(QTabWidget):
    """Pages under narrow tabs, so that all of them fit on a laptop's screen."""

    def __init__(self, pages: Mapping[str, QWidget]) -> None:
        super().__init__(documentMode=True)
        style = _NarrowTabs("Fusion")
        style.setParent(self)
        self.tabBar().setStyle(style)
        for title, page in pages.items():
            self.addTab(page, title)
