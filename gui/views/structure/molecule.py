"""The picture in the 3D view, and the pointer and keys that turn it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QKeyEvent, QMouseEvent, QPaintEngine, QPainter, QWheelEvent

from contactscope.graphics.camera import Camera
from contactscope.graphics.mesh import NOBODY, Mesh
from contactscope.gui.state import garbage
from contactscope.gui.theme import rgb, theme
from contactscope.gui.views.figures.figure import Canvas, Key, key_height, paint_key, paint_tag, tag_area
from contactscope.gui.views.structure.labels import paint_labels, place_labels

if TYPE_CHECKING:
    from contactscope.graphics.raster import Picture

# In pixels.
_DRAG_PER_RADIAN = 100
_CLICK_SLACK = 4  # a press and a release this far apart are a drag
_PICK_SLACK = 4
_MOST_PIXELS = 24e6

_FOCUS_RADIUS = 11  # ångströms that are in view around residues that were searched for
_MIN_ZOOM, _MAX_ZOOM = 0.3, 12
_KEY_TURN = np.radians(10)
_KEY_ZOOM = 1.2
_VEIL = 0.5  # over the ribbons, while there are details
_SMOOTHING = 2  # samples along each side of a pixel, once the picture is at rest
_VECTOR_SAMPLES = 6  # likewise in SVG and PDF, whose unit is as coarse as a screen's pixel
_REST_MS = 200
_TURNS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}
_ZOOMS = {Qt.Key.Key_Plus: _KEY_ZOOM, Qt.Key.Key_Equal: _KEY_ZOOM, Qt.Key.Key_Minus: 1 / _KEY_ZOOM}


class Details(NamedTuple):
    """What is drawn for the selection. It shows through the ribbons."""

    meshes: tuple[Mesh, ...] = ()
    """From `joined`. Each is drawn over those before it."""
    labels: tuple[tuple[str, np.ndarray], ...] = ()
    """Names, with the (3,) point that each belongs to."""
    focus: np.ndarray = np.zeros((0, 3))
    """(n, 3) the points to look at closely."""


class _Frame(NamedTuple):
    inputs: tuple[object, ...]
    picture: "Picture"
    image: QImage
    covered: np.ndarray
    """(height, width) in the widget's pixels: where the details are."""


class Molecule(Canvas):
    """A picture of meshes. It is drawn in software, so that it needs no GPU."""

    picked = Signal(int)
    """The owner of what was clicked, or `NOBODY`."""
    moved = Signal()
    """The user has turned, shifted or zoomed it."""

    def __init__(self, name_of: Callable[[int], str]) -> None:
        """`name_of` gives what to say of an owner that the pointer is on."""
        super().__init__(mouseTracking=True, focusPolicy=Qt.FocusPolicy.StrongFocus, accessibleName="3D view")
        self.setMinimumSize(200, 160)
        self.rotation = np.eye(3)
        self.zoom = 1.0
        self.pan = np.zeros(3)
        self.details = Details()
        self.hovered = ""
        self.label_patches: dict[str, QRectF] = {}
        self._name_of = name_of
        self._mesh: Mesh | None = None
        self._centre = np.zeros(3)
        self._radius = 1.0
        self._key: Key = ()
        self._frame: _Frame | None = None
        self._version = 0
        self._pressed_at = self._pointer = QPointF()
        self._settling = QTimer(self, singleShot=True, interval=_REST_MS)
        self._settling.timeout.connect(self.update)

    def show_mesh(self, mesh: Mesh, key: Key) -> None:
        """Shows a mesh, centred and scaled so that it fits."""
        self._mesh = mesh
        self._key = key
        points = mesh.points[::7] if len(mesh.points) else np.zeros((1, 3))
        self._centre = (points.min(0) + points.max(0)) / 2
        self._radius = float(np.linalg.norm(points - self._centre, axis=1).max()) + 1
        self.show_details(Details())

    def show_details(self, details: Details) -> None:
        """Replaces what is drawn for the selection."""
        self.details = details
        self._version += 1
        self.update()

    @property
    def _picture_height(self) -> int:
        return max(1, self.height() - key_height(self.fontMetrics(), self.width(), self._key))

    @property
    def camera(self) -> Camera:
        """In the widget's pixels. The points in focus fill the view, or else everything does."""
        centre, radius = self._centre, self._radius
        if len(focus := self.details.focus):
            centre = focus.mean(0)
            radius = min(radius, float(np.linalg.norm(focus - centre, axis=1).max()) + _FOCUS_RADIUS)
        scale = self.zoom * min(self.width(), self._picture_height) / 2 / radius
        return Camera(centre + self.pan, self.rotation, scale, (self.width() / 2, self._picture_height / 2), radius)

    def _samples(self, painter: QPainter) -> int:
        """Returns how many samples to take along each side of one of the widget's pixels."""
        device_pixels = painter.deviceTransform().m11()
        if self._settling.isActive():
            return 1
        if painter.paintEngine().type() != QPaintEngine.Type.Raster:
            wanted = _VECTOR_SAMPLES
        else:
            wanted = max(_SMOOTHING, int(np.ceil(device_pixels * (1 if painter.device() is self else _SMOOTHING))))
        return max(1, min(wanted, int(np.sqrt(_MOST_PIXELS / (self.width() * self._picture_height)))))

    def _render(self, mesh: Mesh, samples: int) -> _Frame:
        from contactscope.graphics.raster import Picture  # the scene's builder has loaded it

        width, height = self.width(), self._picture_height
        inputs = self._version, width, height, samples, self.zoom, *self.rotation.ravel(), *self.pan, theme.colours
        if self._frame and self._frame.inputs == inputs:
            return self._frame
        camera = self.camera.enlarged(samples)
        picture = Picture(samples * width, samples * height, camera, rgb(theme.colours.paper), round(0.6 * samples))
        picture.add(mesh, _VEIL if self.details.meshes else 0.0)
        covered = np.zeros((height, width), bool)
        for detail in self.details.meshes:
            covered |= picture.add(detail)[::samples, ::samples]
        image = QImage(picture.pixels.data, samples * width, samples * height, QImage.Format.Format_RGBX8888)
        return _Frame(inputs, picture, image, covered)

    def draw(self, painter: QPainter) -> None:
        """Draws the meshes, the names and the legend."""
        if self._mesh is None:
            return
        with garbage.held():
            frame = self._frame = self._render(self._mesh, self._samples(painter))
        area = QRectF(0, 0, self.width(), self._picture_height)
        image = frame.image
        if painter.paintEngine().type() == QPaintEngine.Type.Raster:
            size = painter.deviceTransform().mapRect(area).size().toSize()
            image = (
                image.scaled(size, mode=Qt.TransformationMode.SmoothTransformation)
                if size.width() < image.width()
                else image
            )
        painter.drawImage(area, image)
        camera = self.camera
        anchors = {name: camera.project(point)[:2] for name, point in self.details.labels}
        self.label_patches = {} if self._settling.isActive() else place_labels(painter, anchors, frame.covered)
        paint_labels(painter, anchors, self.label_patches)
        paint_key(painter, QRectF(self.rect()), self._key)
        if self.hovered and painter.device() is self:
            half_width = tag_area(painter, QPointF(), self.hovered).width() / 2
            x = np.clip(self._pointer.x(), half_width, self.width() - half_width)
            paint_tag(painter, QPointF(x, max(10, self._pointer.y() - 18)), self.hovered)

    def owner_at(self, point: QPointF) -> int:
        """Returns the owner of what is drawn at a point, or nearest to it within a few pixels."""
        if self._frame is None:
            return NOBODY
        owners = self._frame.picture.owners
        samples = owners.shape[1] / self.width()
        offsets = np.indices((2 * _PICK_SLACK + 1,) * 2).reshape(2, -1).T - _PICK_SLACK
        offsets = offsets[np.argsort(np.hypot(*offsets.T), kind="stable")]
        rows, columns = (samples * (offsets + np.array([point.y(), point.x()]))).astype(int).T
        near = owners[rows.clip(0, len(owners) - 1), columns.clip(0, owners.shape[1] - 1)]
        return int(next(iter(near[near != NOBODY]), NOBODY))

    def _show_hovered(self, text: str) -> None:
        if text or self.hovered:
            self.hovered = text
            self.update()

    def _note_move(self) -> None:
        self.hovered = ""
        self._settling.start()
        self.moved.emit()
        self.update()

    def turn(self, rightwards: float, downwards: float) -> None:
        """Turns the front of the structure by these radians."""
        cos_x, cos_y = np.cos((rightwards, downwards))
        sin_x, sin_y = np.sin((rightwards, downwards))
        yaw = np.array([[cos_x, 0, -sin_x], [0, 1, 0], [sin_x, 0, cos_x]])
        pitch = np.array([[1, 0, 0], [0, cos_y, sin_y], [0, -sin_y, cos_y]])
        self.rotation = self.rotation @ yaw @ pitch
        self._note_move()

    def _shift(self, right: float, down: float) -> None:
        self.pan = self.pan - self.rotation @ [right, -down, 0] / self.camera.scale
        self._note_move()

    def _zoom_by(self, factor: float) -> None:
        self.zoom = float(np.clip(self.zoom * factor, _MIN_ZOOM, _MAX_ZOOM))
        self._note_move()

    def reset(self) -> None:
        """Lays the structure upright again, and shows all of it."""
        self.rotation = np.eye(3)
        self.zoom = 1.0
        self.pan = np.zeros(3)
        self._note_move()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = self._pointer = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        step = event.position() - self._pointer
        self._pointer = event.position()
        if not event.buttons():
            owner = self.owner_at(self._pointer)
            self._show_hovered("" if owner == NOBODY else self._name_of(owner))
        elif event.buttons() & Qt.MouseButton.LeftButton and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.turn(step.x() / _DRAG_PER_RADIAN, step.y() / _DRAG_PER_RADIAN)
        else:
            self._shift(step.x(), step.y())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if (event.position() - self._pressed_at).manhattanLength() < _CLICK_SLACK:
            self.picked.emit(self.owner_at(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self._show_hovered("")

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom_by(1.001 ** event.angleDelta().y())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in _TURNS and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._shift(*np.multiply(_TURNS[key], 20))
        elif key in _TURNS:
            self.turn(*np.multiply(_TURNS[key], _KEY_TURN))
        elif key in _ZOOMS:
            self._zoom_by(_ZOOMS[key])
        elif key == Qt.Key.Key_Home:
            self.reset()
        else:
            super().keyPressEvent(event)
