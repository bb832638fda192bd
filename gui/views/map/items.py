"""The contact map's graphics. Residue k, counted from 0, is centred on coordinate k + 1."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen

from contactscope.gui.theme import YELLOW, theme
from contactscope.gui.views.figures.figure import paint_tag

Group = tuple[np.ndarray, str]
"""(count, 2) cells as (row, column), and their colour."""
_MAX_ROUND_MARKS = 1500  # more are drawn as squares, which is far quicker
_FEW_CROSSES = 200
_MOST_NAMED = 12
_ZOOMED_IN = 0.8  # cells to a pixel; below it, dots are round and larger
_COARSEST_CELLS = 200  # a side of the heat map's coarsest level has at most this many


class Marks(pg.GraphicsObject):
    """Dots, crosses, rings around the selection, grey bands over unresolved residues, and the diagonal."""

    def __init__(self) -> None:
        super().__init__()
        self.length = 1
        self.dots: Sequence[Group] = ()
        self.crosses: Sequence[Group] = ()
        self.unresolved: Sequence[tuple[int, int]] = ()
        """Runs of residues, as (start, stop)."""
        self.chain_starts: Sequence[int] = (0,)
        self.selected = np.zeros((0, 2), int)
        """(count, 2) cells."""
        self.found: list[tuple[int, int, str]] = []
        """The runs of residues that were searched for, each as start, stop and name."""
        self._squares = pg.Qt.internals.PrimitiveArray(QRectF, 4)

    def resize(self, length: int) -> None:
        """Sets the number of residues along each side."""
        self.prepareGeometryChange()
        self.length = length

    def boundingRect(self) -> QRectF:
        """Returns the whole map's square."""
        return QRectF(0.5, 0.5, self.length, self.length)

    def _draw_marks(self, painter: QPainter, cells: np.ndarray, size: float, prefer_round: bool) -> None:
        """Draws a mark, `size` cells wide, on each of the cells that are in view."""
        view = self.getViewBox().viewRect().adjusted(-size, -size, size, size)
        y, x = cells.T + 1.0
        inside = (x > view.left()) & (x < view.right()) & (y > view.top()) & (y < view.bottom())
        corners = np.column_stack([x[inside], y[inside]]) - size / 2
        is_round = prefer_round and len(corners) < _MAX_ROUND_MARKS
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, is_round)
        if is_round:
            for left, top in corners.tolist():
                painter.drawEllipse(QRectF(left, top, size, size))
        elif len(corners):
            self._squares.resize(len(corners))
            self._squares.ndarray()[:] = np.column_stack([corners, np.full_like(corners, size)])
            painter.drawRects(*self._squares.drawargs())

    def paint(self, painter: QPainter, *_: object) -> None:
        """Paints the bands, the frame, the diagonal and the chains' boundaries, then the dots, then the selection."""
        pixel = self.getViewBox().viewPixelSize()[0]  # its width, in cells
        grey = QColor(theme.colours.muted)
        grey.setAlpha(45)
        for start, stop in self.unresolved:
            painter.fillRect(QRectF(start + 0.5, 0.5, stop - start, self.length), grey)
            painter.fillRect(QRectF(0.5, start + 0.5, self.length, stop - start), grey)
        highlight = QColor(YELLOW)
        highlight.setAlpha(70)
        for start, stop, _name in self.found:
            painter.fillRect(QRectF(start + 0.5, 0.5, stop - start, self.length), highlight)
            painter.fillRect(QRectF(0.5, start + 0.5, self.length, stop - start), highlight)
        painter.setPen(QPen(QColor(theme.colours.faint), pixel))
        painter.drawRect(self.boundingRect())
        painter.drawLine(QLineF(0.5, 0.5, self.length + 0.5, self.length + 0.5))
        painter.setPen(QPen(QColor(theme.colours.muted), pixel))
        for start in self.chain_starts[1:]:
            painter.drawLine(QLineF(start + 0.5, 0.5, start + 0.5, self.length + 0.5))
            painter.drawLine(QLineF(0.5, start + 0.5, self.length + 0.5, start + 0.5))
        painter.setPen(Qt.PenStyle.NoPen)
        zoomed_in = pixel < _ZOOMED_IN
        size = max(0.95, (3.6 if zoomed_in else 2) * pixel)
        for cells, colour in self.dots:
            painter.setBrush(QColor(colour))
            self._draw_marks(painter, cells, size, prefer_round=zoomed_in)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for cells, colour in self.crosses:
            is_few = len(cells) < _FEW_CROSSES
            arm = max(0.5, (4 if is_few else 2) * pixel)
            painter.setPen(QPen(QColor(colour), (2 if is_few else 1) * pixel))
            for slope in (arm, -arm):
                painter.drawLines([QLineF(x - arm, y - slope, x + arm, y + slope) for y, x in (cells + 1).tolist()])
        painter.setBrush(Qt.BrushStyle.NoBrush)
        ring_width = 1.2 * pixel if len(self.selected) < _MAX_ROUND_MARKS else 0  # 0 is Qt's quick hairline
        painter.setPen(QPen(QColor(theme.colours.ink), ring_width))
        self._draw_marks(painter, self.selected, size + 3 * pixel, prefer_round=True)
        painter.setFont(self.getViewWidget().font())
        for start, stop, name in self.found[:_MOST_NAMED]:
            painter.save()
            painter.translate((start + stop + 1) / 2, (start + stop + 1) / 2)
            painter.scale(pixel, pixel)
            paint_tag(painter, QPointF(), name)
            painter.restore()


def _halved(cells: np.ndarray) -> np.ndarray:
    """Returns a square matrix at half the resolution, keeping the value of largest magnitude in each 2 x 2 block."""
    cells = np.pad(cells, (0, len(cells) % 2), "edge")
    quarters = np.stack([cells[row::2, column::2] for row in (0, 1) for column in (0, 1)])
    low, high = quarters.min(0), quarters.max(0)
    return np.where(-low > high, low, high)


class Heat(pg.ImageItem):
    """A heat map. Zoomed out, each pixel shows the strongest cell under it, so that no contact drops out of sight."""

    def __init__(self) -> None:
        super().__init__(axisOrder="row-major")
        self._is_exported = False
        self._levels: list[np.ndarray] = []
        """The values as int8, at full resolution and then at each half of it."""

    def show_values(self, values: np.ndarray | None, colours: Sequence[str] = ()) -> None:
        """Shows (L, L) values from -1 to 1 on a gradient through the colours. None hides the map."""
        self._levels = []
        self.setVisible(values is not None)
        if values is None:
            return
        self._levels = [(values * 127).astype(np.int8)]
        while len(self._levels[-1]) > _COARSEST_CELLS:
            self._levels.append(_halved(self._levels[-1]))
        self.setLookupTable(pg.ColorMap(None, colours).getLookupTable(nPts=256))
        self.follow_view()

    def setExportMode(self, export: bool, options: object = None) -> None:
        """A file gets every cell, since it has more pixels than the screen."""
        self._is_exported = export
        self.follow_view()

    def follow_view(self) -> None:
        """Shows the visible part of the finest level that has at most one cell to a pixel."""
        if not self._levels:
            return
        view = self.getViewBox().viewRect()
        cells_per_pixel = 1.0 if self._is_exported else max(1.0, self.getViewBox().viewPixelSize()[0])
        level = min(int(np.ceil(np.log2(cells_per_pixel))), len(self._levels) - 1)
        values = self._levels[level]
        cell_size = 2**level  # in residues
        # With a cell or two to spare on every side.
        left = int(np.clip(view.left() / cell_size - 1, 0, len(values) - 1))
        top = int(np.clip(view.top() / cell_size - 1, 0, len(values) - 1))
        right = left + int(view.width() / cell_size) + 3
        bottom = top + int(view.height() / cell_size) + 3
        visible = values[top:bottom, left:right]
        rows, columns = visible.shape
        area = 0.5 + left * cell_size, 0.5 + top * cell_size, columns * cell_size, rows * cell_size
        colour_indices = visible.view(np.uint8) + np.uint8(128)  # -128 to 127 becomes 0 to 255
        self.setImage(colour_indices, levels=(0, 255), rect=area)


class SelectingBox(pg.ViewBox):
    """The map's viewport. Dragging pans and the wheel zooms; dragging with Shift or the right button draws a box."""

    clicked = Signal(float, float, bool)
    """Row, column, and whether to add to the selection."""
    boxed = Signal(QRectF)
    """The box, in columns and rows counted from 0."""
    reset = Signal()
    """A double click."""

    def mouseClickEvent(self, event: Any) -> None:
        event.accept()
        point = self.mapSceneToView(event.scenePos())
        if event.double():
            self.reset.emit()
        else:
            add_to_selection = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
            self.clicked.emit(point.y() - 1, point.x() - 1, add_to_selection)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        shift_held = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if not (shift_held or event.button() == Qt.MouseButton.RightButton):
            self.rbScaleBox.hide()
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        self.updateScaleBox(event.buttonDownPos(), event.pos())
        if event.isFinish():
            self.rbScaleBox.hide()
            corners = self.mapToView(event.buttonDownPos()), self.mapToView(event.pos())
            self.boxed.emit(QRectF(*corners).normalized().translated(-1, -1))
