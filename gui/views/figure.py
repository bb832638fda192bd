"""Figures, which paint alike on screen and into a file."""

from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from gui.theme import theme

Key = Sequence[tuple[str, str]]
"""A legend: each entry's colour and text."""
_KEY_ENTRY_PADDING = 26  # pixels, for the swatch and the space around it


def _entry_width(metrics: QFontMetrics, text: str) -> int:
    return metrics.horizontalAdvance(text) + _KEY_ENTRY_PADDING


def _line_width(metrics: QFontMetrics, entries: Key) -> int:
    return sum(_entry_width(metrics, text) for _, text in entries)


def paint_key(painter: QPainter, area: QRectF, key: Key) -> None:
    """Paints a legend along the bottom of the area, centred, in as many lines as it takes."""
    metrics = painter.fontMetrics()
    lines: list[list[tuple[str, str]]] = [[]]
    for entry in key:
        if lines[-1] and _line_width(metrics, [*lines[-1], entry]) > area.width() - 8:
            lines.append([])
        lines[-1].append(entry)
    for number, line in enumerate(reversed(lines)):
        x = area.center().x() - _line_width(metrics, line) / 2 + 6
        y = area.bottom() - 6 - number * metrics.height()
        for colour, text in line:
            painter.fillRect(QRectF(x, y - 9, 10, 10), QColor(colour))
            painter.setPen(QColor(theme.colours.ink))
            painter.drawText(QPointF(x + 14, y), text)
            x += _entry_width(metrics, text)


class Canvas(QWidget):
    """A figure drawn with a painter."""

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
        metrics = self.fontMetrics()
        key_lines = _line_width(metrics, key) // max(300, self.width() - 60) + 1 if key else 0
        self.ci.setContentsMargins(6, 8, 14, 8 + metrics.height() * key_lines)
        self.setBackground(theme.colours.paper)
        for axis in (plot.getAxis(side) for plot in self._plots for side in ("left", "bottom")):
            if axis.textPen().color() != QColor(theme.colours.ink):
                axis.setPen(theme.colours.muted)
                axis.setTextPen(theme.colours.ink)
        self.viewport().update()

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
