"""Figures, which paint alike on screen and into a file."""

from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from contactscope.gui.theme import theme

Key = Sequence[tuple[str, str]]
"""A legend: each entry's colour and text."""
_KEY_ENTRY_PADDING = 26  # pixels, for the swatch and the space around it


def _entry_width(metrics: QFontMetrics, text: str) -> int:
    return metrics.horizontalAdvance(text) + _KEY_ENTRY_PADDING


def _line_width(metrics: QFontMetrics, entries: Key) -> int:
    return sum(_entry_width(metrics, text) for _, text in entries)


def _key_lines(metrics: QFontMetrics, width: float, key: Key) -> list[list[tuple[str, str]]]:
    lines: list[list[tuple[str, str]]] = [[]]
    for entry in key:
        if lines[-1] and _line_width(metrics, [*lines[-1], entry]) > width - 8:
            lines.append([])
        lines[-1].append(entry)
    return lines


def key_height(metrics: QFontMetrics, width: int, key: Key) -> int:
    """Returns the pixels that a legend takes from the bottom of an area this wide."""
    return 4 + metrics.height() * len(_key_lines(metrics, width, key)) if key else 0


def paint_key(painter: QPainter, area: QRectF, key: Key) -> None:
    """Paints a legend along the bottom of the area, centred, in as many lines as it takes."""
    metrics = painter.fontMetrics()
    for number, line in enumerate(reversed(_key_lines(metrics, area.width(), key))):
        x = area.center().x() - _line_width(metrics, line) / 2 + 6
        y = area.bottom() - 6 - number * metrics.height()
        for colour, text in line:
            painter.fillRect(QRectF(x, y - 9, 10, 10), QColor(colour))
            painter.setPen(QColor(theme.colours.ink))
            painter.drawText(QPointF(x + 14, y), text)
            x += _entry_width(metrics, text)


def paint_tag(painter: QPainter, centre: QPointF, text: str) -> QRectF:
    """Paints a name on a patch of the background's colour, and returns the patch."""
    patch = tag_area(painter, centre, text)
    paper = QColor(theme.colours.paper)
    paper.setAlpha(205)
    painter.fillRect(patch, paper)
    painter.setPen(QColor(theme.colours.ink))
    painter.drawText(patch, Qt.AlignmentFlag.AlignCenter, text)
    return patch


def tag_area(painter: QPainter, centre: QPointF, text: str) -> QRectF:
    """Returns the patch that `paint_tag` would cover."""
    patch = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(text) + 6, painter.fontMetrics().height())
    patch.moveCenter(centre)
    return patch


class Canvas(QWidget):
    """A figure drawn with a painter."""

    caption = ""
    """What it shows, for the line under it in a file."""

    def lay_out(self) -> None:
        """Does nothing: it is drawn afresh at whatever size and font it has."""

    def draw(self, painter: QPainter) -> None:
        """Draws the figure's content. Subclasses supply it."""
        raise NotImplementedError

    def paint_figure(self, painter: QPainter) -> None:
        """Paints the background and the figure, on screen or into a file."""
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(self.rect(), QColor(theme.colours.paper))
        self.draw(painter)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint_figure(painter)


class Plots(pg.GraphicsLayoutWidget):
    """A figure of pyqtgraph plots, with a legend below them."""

    caption = ""
    """What it shows, for the line under it in a file."""

    def __init__(self) -> None:
        super().__init__()
        self._plots: list[pg.PlotItem] = []
        self._key: Key = ()

    def add_plot(self, row: int, column: int, x: str = "", y: str = "", **options: object) -> pg.PlotItem:
        """Adds a plot to the grid, and returns it. `x` and `y` are the axes' labels; `options` go to pyqtgraph."""
        plot = self.addPlot(row, column, enableMenu=False, **options)
        for side, text in (("bottom", x), ("left", y)):
            plot.getAxis(side).enableAutoSIPrefix(False)
            if text:
                plot.setLabel(side, text)
        plot.hideButtons()
        self._plots.append(plot)
        return plot

    def restyle(self, key: Key) -> None:
        """Sets the legend, makes room for it, and applies the theme's colours."""
        self._key = key
        self._make_room_for_key()
        self.setBackground(theme.colours.paper)
        for axis in (plot.getAxis(side) for plot in self._plots for side in ("left", "bottom")):
            if axis.textPen().color() != QColor(theme.colours.ink):
                axis.setPen(theme.colours.muted)
                axis.setTextPen(theme.colours.ink)
        self.viewport().update()

    def _make_room_for_key(self) -> None:
        self.ci.setContentsMargins(6, 8, 14, 4 + key_height(self.fontMetrics(), max(200, self.width()), self._key))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if hasattr(self, "_key"):  # pyqtgraph sends one while it is being built
            self._make_room_for_key()

    def lay_out(self) -> None:
        """Gives the axes the figure's font family, and the plots their places, without waiting for the event loop."""
        for axis in (plot.getAxis(side) for plot in self._plots for side in ("left", "bottom")):
            font = QFont(axis.style["tickFont"] or self.font())
            font.setFamily(self.font().family())
            axis.setTickFont(font)
            axis.label.setFont(font)
        self.ci.layout.activate()
        for plot in self._plots:
            plot.layout.activate()

    def drawForeground(self, painter: QPainter, _: QRectF) -> None:
        painter.setFont(self.font())
        paint_key(painter, self.mapToScene(self.viewport().rect()).boundingRect(), self._key)

    def paint_figure(self, painter: QPainter) -> None:
        """Paints the plots into a file, with pyqtgraph's items in their export mode."""
        items = [item for item in self.scene().items() if hasattr(item, "setExportMode")]
        for item in items:
            item.setExportMode(True, {"antialias": True, "painter": painter, "resolutionScale": 1})
        self.render(painter, QRectF(self.rect()), self.rect())
        for item in items:
            item.setExportMode(False)


Figure = Canvas | Plots


def line_pen(colour: str, style: int = 0) -> object:
    """Returns a pen for a curve. Styles 0, 1 and 2 are solid, dashed and dotted, and then they repeat."""
    styles = Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine
    return pg.mkPen(colour, width=2, style=styles[style % len(styles)])
