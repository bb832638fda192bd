"""The contact map's graphics. Residue k, counted from 0, is centred on coordinate k + 1."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen

from gui.theme import theme

Group = tuple[np.ndarray, str]
"""(count, 2) cells as (row, column), and their colour."""


class Marks(pg.GraphicsObject):
    """Dots, rings around the selection, grey bands over unresolved residues, and the diagonal."""

    def __init__(self) -> None:
        super().__init__()
        self.length = 1
        self.dots: Sequence[Group] = ()
        self.unresolved: Sequence[tuple[int, int]] = ()
        self.selected = np.zeros((0, 2), int)
        self._squares = pg.Qt.internals.PrimitiveArray(QRectF, 4)

    def resize(self, length: int) -> None:
        self.prepareGeometryChange()
        self.length = length

    def boundingRect(self) -> QRectF:
        return QRectF(0.5, 0.5, self.length, self.length)

    def _draw(self, painter: QPainter, cells: np.ndarray, size: float, round_: bool) -> None:
        view = self.getViewBox().viewRect().adjusted(-size, -size, size, size)
        y, x = cells.T + 1.0
        inside = (x > view.left()) & (x < view.right()) & (y > view.top()) & (y < view.bottom())
        corners = np.column_stack([x[inside], y[inside]]) - size / 2
        round_ = round_ and len(corners) < 1500
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, round_)
        if round_:
            for left, top in corners.tolist():
                painter.drawEllipse(QRectF(left, top, size, size))
        elif len(corners):
            self._squares.resize(len(corners))
            self._squares.ndarray()[:] = np.column_stack([corners, np.full_like(corners, size)])
            painter.drawRects(*self._squares.drawargs())

    def paint(self, painter: QPainter, *_: object) -> None:
        pixel, grey = self.getViewBox().viewPixelSize()[0], QColor(theme.colours.muted)
        grey.setAlpha(45)
        for start, stop in self.unresolved:
            painter.fillRect(QRectF(start + 0.5, 0.5, stop - start, self.length), grey)
            painter.fillRect(QRectF(0.5, start + 0.5, self.length, stop - start), grey)
        painter.setPen(QPen(QColor(theme.colours.faint), pixel))
        painter.drawRect(self.boundingRect())
        painter.drawLine(QLineF(0.5, 0.5, self.length + 0.5, self.length + 0.5))
        painter.setPen(Qt.PenStyle.NoPen)
        size = max(0.95, (3.6 if pixel < 0.8 else 2) * pixel)
        for cells, colour in self.dots:
            painter.setBrush(QColor(colour))
            self._draw(painter, cells, size, pixel < 0.8)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QPen(QColor(theme.colours.ink), 1.2 * pixel if len(self.selected) < 1500 else 0))
        self._draw(painter, self.selected, size + 3 * pixel, True)


class Heat(pg.ImageItem):
    """Zoomed out, each pixel shows the strongest cell under it, so that no contact drops out of sight."""

    def __init__(self) -> None:
        super().__init__(axisOrder="row-major")
        self._levels: list[np.ndarray] = []

    def show_values(self, values: np.ndarray | None, colours: Sequence[str] = ()) -> None:
        """`values` is (L, L) from -1 to 1, drawn along the colours."""
        self._levels = []
        self.setVisible(values is not None)
        if values is None:
            return
        self._levels = [(values * 127).astype(np.int8)]
        while len(self._levels[-1]) > 200:
            cells = np.pad(self._levels[-1], (0, len(self._levels[-1]) % 2), "edge")
            quarters = np.stack([cells[row::2, column::2] for row in (0, 1) for column in (0, 1)])
            low, high = quarters.min(0), quarters.max(0)
            self._levels.append(np.where(-low > high, low, high))
        self.setLookupTable(pg.ColorMap(None, colours).getLookupTable(nPts=256))
        self.follow_view()

    def follow_view(self) -> None:
        """Shows the visible part of the finest level that has at most one cell to a pixel."""
        if self._levels:
            view, cells = self.getViewBox().viewRect(), max(1.0, self.getViewBox().viewPixelSize()[0])
            level = min(int(np.ceil(np.log2(cells))), len(self._levels) - 1)
            values, side = self._levels[level], 1 << level
            left, top = (int(np.clip(edge / side - 1, 0, len(values) - 1)) for edge in (view.left(), view.top()))
            part = values[top : top + int(view.height() / side) + 3, left : left + int(view.width() / side) + 3]
            place = 0.5 + left * side, 0.5 + top * side, part.shape[1] * side, part.shape[0] * side
            self.setImage(part.view(np.uint8) + np.uint8(128), levels=(0, 255), rect=place)


class SelectingBox(pg.ViewBox):
    """Dragging pans and the wheel zooms; dragging with Shift or the right button draws a box."""

    clicked = Signal(float, float, bool)
    """Row, column, and whether to add to the selection."""
    boxed = Signal(QRectF)
    reset = Signal()

    def mouseClickEvent(self, event: Any) -> None:
        event.accept()
        point = self.mapSceneToView(event.scenePos())
        if event.double():
            self.reset.emit()
        else:
            self.clicked.emit(
                point.y() - 1, point.x() - 1, bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
            )

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if not (event.modifiers() & Qt.KeyboardModifier.ShiftModifier or event.button() == Qt.MouseButton.RightButton):
            self.rbScaleBox.hide()
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        self.updateScaleBox(event.buttonDownPos(), event.pos())
        if event.isFinish():
            self.rbScaleBox.hide()
            corners = self.mapToView(event.buttonDownPos()), self.mapToView(event.pos())
            self.boxed.emit(QRectF(*corners).normalized().translated(-1, -1))
