"""Draws pieces of backbone in software, so that it needs no GPU. Drag rotates, the wheel zooms, a click picks."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QWheelEvent

from gui.theme import rgb, theme
from gui.views.cartoon import Pieces
from gui.views.figure import Canvas, Key, paint_key

_KEY_HEIGHT = 18


class Molecule(Canvas):
    picked = Signal(int)
    """A residue's position, or -1 for the background."""

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(200, 160)
        self.setToolTip("Drag rotates, the wheel zooms, and a click selects a residue's contacts")
        self.rotation, self.zoom = np.eye(3), 1.0
        self.trace, self._centre, self._radius = np.zeros((0, 3)), np.zeros(3), 1.0
        self.links: list[tuple[np.ndarray, str]] = []
        """(count, 2) pairs of residues to join, and their colour."""
        self._pieces: Pieces | None = None
        self._key: Key = ()
        self._pressed = self._last = QPointF()

    def show_pieces(self, parts: Sequence[Pieces], trace: np.ndarray, key: Key) -> None:
        """`trace` is (L, 3): where each residue is picked and joined, NaN if it is absent."""
        self._pieces = Pieces(*map(np.concatenate, zip(*parts, strict=True))) if parts else None
        self.trace, self._key, self._centre = trace, key, np.nanmean(trace, 0)
        self._radius = float(np.nanpercentile(np.linalg.norm(trace - self._centre, axis=1), 97)) + 2
        self.update()

    def _scale(self) -> float:
        return self.zoom * min(self.width(), self.height() - _KEY_HEIGHT) / 2 / self._radius

    def project(self, points: np.ndarray) -> np.ndarray:
        """To pixels across and down, and pixels towards the viewer."""
        middle = [self.width() / 2, (self.height() - _KEY_HEIGHT) / 2, 0]
        return (points - self._centre) @ self.rotation * self._scale() * [1, -1, 1] + middle

    def _draw_pieces(self, painter: QPainter, pieces: Pieces) -> None:
        ends, left, right = (self.project(pieces.ends + sign * pieces.sides) for sign in (0, 1, -1))
        ribbon, along, depth = pieces.sides.any((1, 2)), ends[:, 1] - ends[:, 0], ends[..., 2].mean(1)
        normal = np.cross(along, left[:, 0] - ends[:, 0])
        facing = np.abs(normal @ [-0.3, -0.4, 0.87]) / (np.linalg.norm(normal, axis=1) + 1e-9)
        broadside = np.linalg.norm(along[:, :2], axis=1) / (np.linalg.norm(along, axis=1) + 1e-9)
        light = 0.55 + 0.45 * np.where(ribbon, facing, broadside)
        fog = (0.25 - 0.3 * depth / (self._radius * self._scale())).clip(0, 0.6)[:, None]
        shades = (pieces.colours * light[:, None] * (1 - fog) + fog * rgb(theme.colours.paper)).astype(int)
        corners = np.concatenate([left, right[:, ::-1]], 1)[..., :2]
        order = np.argsort(depth)
        columns: tuple[np.ndarray, ...] = (
            np.asarray(ribbon),
            shades,
            ends[..., :2].reshape(-1, 4),
            corners,
            2 * pieces.radii * self._scale(),
        )
        pen = QPen(QColor(), 1, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
        for flat, shade, line, quad, width in zip(*(each[order].tolist() for each in columns), strict=True):
            colour = QColor(*shade)
            pen.setColor(colour)
            pen.setWidthF(1 if flat else width)
            painter.setPen(pen)
            if flat:
                painter.setBrush(colour)
                painter.drawPolygon([QPointF(*corner) for corner in quad])
            else:
                painter.drawLine(QLineF(*line))

    def draw(self, painter: QPainter) -> None:
        if self._pieces:
            self._draw_pieces(painter, self._pieces)
        points = self.project(self.trace)[:, :2]
        for pairs, colour in self.links:
            lines = [QLineF(*each) for each in points[pairs].reshape(-1, 4).tolist() if np.isfinite(each).all()]
            for name, width in ((theme.colours.ink, 4.2), (colour, 2.4)):
                painter.setPen(QPen(QColor(name), width, c=Qt.PenCapStyle.RoundCap))
                for line in lines:
                    painter.drawLine(line)
        paint_key(painter, QRectF(self.rect()), self._key)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self._last = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved, self._last = (event.position() - self._last) / 100, event.position()
        (cos_x, cos_y), (sin_x, sin_y) = np.cos(moved.toTuple()), np.sin(moved.toTuple())
        sideways = np.array([[cos_x, 0, -sin_x], [0, 1, 0], [sin_x, 0, cos_x]])
        self.rotation = self.rotation @ sideways @ np.array([[1, 0, 0], [0, cos_y, sin_y], [0, -sin_y, cos_y]])
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if (event.position() - self._pressed).manhattanLength() < 4:
            apart = np.linalg.norm(self.project(self.trace)[:, :2] - event.position().toTuple(), axis=1)
            self.picked.emit(int(np.nanargmin(apart)) if np.nanmin(apart) < 16 else -1)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom = float(np.clip(self.zoom * 1.001 ** event.angleDelta().y(), 0.3, 12))
        self.update()
