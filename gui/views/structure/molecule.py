"""Draws pieces of backbone in software, so that it needs no GPU. Drag rotates, the wheel zooms, a click picks."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QWheelEvent

from contactscope.gui.theme import rgb, theme
from contactscope.gui.views.figures.figure import Canvas, Key, key_height, paint_key, paint_tag, tag_area
from contactscope.gui.views.structure.cartoon import Pieces

# In pixels.
_KEY_HEIGHT = 18
_LINK_WIDTH = 2.4
_LINK_OUTLINE_WIDTH = 4.2
_DRAG_PER_RADIAN = 100
_CLICK_SLACK = 4  # a press and a release this far apart are a drag
_PICK_RADIUS = 16

_LIGHT_DIRECTION = (-0.3, -0.4, 0.87)  # from the upper left, in front
_AMBIENT_LIGHT = 0.55
_DIRECT_LIGHT = 0.45
_VEIL = 110  # out of 255, over the backbone while side chains are shown
_FOCUS_RADIUS = 13  # ångströms that are in view around residues that were searched for
_MIN_ZOOM = 0.3
_MAX_ZOOM = 12


class Molecule(Canvas):
    """A rotatable picture of a backbone, with lines between chosen residues."""

    picked = Signal(int)
    """A residue's position, or -1 for the background."""
    moved = Signal()
    """The user has rotated or zoomed."""

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(200, 160)
        self.setToolTip("Drag rotates, the wheel zooms, and a click selects a residue's contacts")
        self.rotation = np.eye(3)
        self.zoom = 1.0
        self.trace = np.zeros((0, 3))
        self._centre = np.zeros(3)
        self._radius = 1.0
        self.links: list[tuple[np.ndarray, str]] = []
        """(count, 2) pairs of residues to join, and their colour."""
        self.names: dict[int, str] = {}
        """The residues to label, by position. Where two labels overlap, the earlier is drawn."""
        self.focus = np.zeros(0, int)
        """The residues to look at closely."""
        self.sticks: Pieces | None = None
        """Side chains, which are drawn over the backbone so that it hides none."""
        self._pieces: Pieces | None = None
        self._key: Key = ()
        self._pressed_at = self._dragged_to = QPointF()

    def show_pieces(self, parts: Sequence[Pieces], trace: np.ndarray, key: Key) -> None:
        """Shows these pieces, centred and scaled so that all fit.

        `trace` is (L, 3): where each residue is picked and joined, NaN if it is absent.
        """
        self._pieces = Pieces(*map(np.concatenate, zip(*parts, strict=True))) if parts else None
        self.trace = trace
        self._key = key
        points = self._pieces.ends[:, 0] if self._pieces else trace[np.isfinite(trace[:, 0])]
        self._centre = (points.min(0) + points.max(0)) / 2
        from_centre = np.linalg.norm(points - self._centre, axis=1)
        self._radius = float(from_centre.max()) + 1
        self.update()

    def _sphere_in_view(self) -> tuple[np.ndarray, float]:
        """Returns the centre and the radius of what fills the view: the residues in focus, or else everything."""
        points = self.trace[self.focus[self.focus < len(self.trace)]]
        points = points[np.isfinite(points[:, 0])]
        if not len(points):
            return self._centre, self._radius
        spread = float(np.linalg.norm(points - points.mean(0), axis=1).max())
        return points.mean(0), min(self._radius, spread + _FOCUS_RADIUS)

    def _pixels_per_angstrom(self) -> float:
        return self.zoom * min(self.width(), self.height() - _KEY_HEIGHT) / 2 / self._sphere_in_view()[1]

    def project(self, points: np.ndarray) -> np.ndarray:
        """Returns (..., 3) points in pixels: across, down, and towards the viewer."""
        middle = [self.width() / 2, (self.height() - _KEY_HEIGHT) / 2, 0]
        return (points - self._sphere_in_view()[0]) @ self.rotation * self._pixels_per_angstrom() * [1, -1, 1] + middle

    def _shades(self, pieces: Pieces, ends: np.ndarray, edge: np.ndarray) -> np.ndarray:
        """Returns (n, 3) each piece's RGB, lit by its direction and faded by its depth.

        `ends` and `edge` are the projected middles and edges of the pieces, (n, 2, 3).
        """
        along = ends[:, 1] - ends[:, 0]
        normal = np.cross(along, edge[:, 0] - ends[:, 0])
        ribbon_light = np.abs(normal @ _LIGHT_DIRECTION) / (np.linalg.norm(normal, axis=1) + 1e-9)
        tube_light = np.linalg.norm(along[:, :2], axis=1) / (np.linalg.norm(along, axis=1) + 1e-9)
        light = _AMBIENT_LIGHT + _DIRECT_LIGHT * np.where(pieces.is_ribbon, ribbon_light, tube_light)
        nearness = ends[..., 2].mean(1)
        fog = (0.25 - 0.3 * nearness / (self._radius * self._pixels_per_angstrom())).clip(0, 0.6)[:, None]
        return (pieces.colours * light[:, None] * (1 - fog) + fog * rgb(theme.colours.paper)).astype(int)

    def _draw_pieces(self, painter: QPainter, pieces: Pieces) -> None:
        """Draws ribbons as quadrilaterals and tubes as thick lines, from the back to the front."""
        ends = self.project(pieces.ends)
        left = self.project(pieces.ends + pieces.sides)
        right = self.project(pieces.ends - pieces.sides)
        # Python lists are far quicker than arrays to read one item at a time.
        is_ribbon = pieces.is_ribbon.tolist()
        shades = self._shades(pieces, ends, left).tolist()
        ribbon_corners = np.concatenate([left, right[:, ::-1]], 1)[..., :2].tolist()
        tube_lines = ends[..., :2].reshape(-1, 4).tolist()
        tube_widths = (2 * pieces.radii * self._pixels_per_angstrom()).tolist()
        back_to_front = np.argsort(ends[..., 2].mean(1)).tolist()

        pen = QPen(QColor(), 1, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
        for piece in back_to_front:
            colour = QColor(*shades[piece])
            pen.setColor(colour)
            pen.setWidthF(1 if is_ribbon[piece] else tube_widths[piece])
            painter.setPen(pen)
            if is_ribbon[piece]:
                painter.setBrush(colour)
                painter.drawPolygon([QPointF(*corner) for corner in ribbon_corners[piece]])
            else:
                painter.drawLine(QLineF(*tube_lines[piece]))

    def _draw_names(self, painter: QPainter, points: np.ndarray) -> None:
        """Labels residues, just above their (L, 2) points."""
        patches: list[QRectF] = []
        for position, name in self.names.items():
            if np.isfinite(points[position]).all():
                centre = QPointF(*points[position]) - QPointF(0, painter.fontMetrics().height() / 2 + 2)
                if not any(map(tag_area(painter, centre, name).intersects, patches)):
                    patches.append(paint_tag(painter, centre, name))

    def draw(self, painter: QPainter) -> None:
        """Draws the backbone, the links, side chains and names over it, and the legend."""
        painter.save()
        painter.setClipRect(
            self.rect().adjusted(0, 0, 0, -key_height(painter.fontMetrics(), self.width(), self._key)),
            Qt.ClipOperation.IntersectClip,
        )
        if self._pieces:
            self._draw_pieces(painter, self._pieces)
        if self.sticks:
            painter.fillRect(self.rect(), QColor(*rgb(theme.colours.paper).tolist(), _VEIL))
        points = self.project(self.trace)[:, :2]
        for pairs, colour in self.links:
            lines = [QLineF(*ends) for ends in points[pairs].reshape(-1, 4).tolist() if np.isfinite(ends).all()]
            for pen_colour, width in ((theme.colours.ink, _LINK_OUTLINE_WIDTH), (colour, _LINK_WIDTH)):
                painter.setPen(QPen(QColor(pen_colour), width, c=Qt.PenCapStyle.RoundCap))
                for line in lines:
                    painter.drawLine(line)
        if self.sticks:
            self._draw_pieces(painter, self.sticks)
        self._draw_names(painter, points)
        painter.restore()
        paint_key(painter, QRectF(self.rect()), self._key)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = self._dragged_to = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        angles = ((event.position() - self._dragged_to) / _DRAG_PER_RADIAN).toTuple()
        self._dragged_to = event.position()
        cos_x, cos_y = np.cos(angles)
        sin_x, sin_y = np.sin(angles)
        yaw = np.array([[cos_x, 0, -sin_x], [0, 1, 0], [sin_x, 0, cos_x]])
        pitch = np.array([[1, 0, 0], [0, cos_y, sin_y], [0, -sin_y, cos_y]])
        self.rotation = self.rotation @ yaw @ pitch
        self.moved.emit()
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if (event.position() - self._pressed_at).manhattanLength() < _CLICK_SLACK:
            distances = np.linalg.norm(self.project(self.trace)[:, :2] - event.position().toTuple(), axis=1)
            self.picked.emit(int(np.nanargmin(distances)) if np.nanmin(distances) < _PICK_RADIUS else -1)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom = float(np.clip(self.zoom * 1.001 ** event.angleDelta().y(), _MIN_ZOOM, _MAX_ZOOM))
        self.moved.emit()
        self.update()
