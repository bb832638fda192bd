"""Names in the 3D view, each put where it hides the least."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPen

from contactscope.gui.theme import theme
from contactscope.gui.views.figures.figure import paint_tag, tag_area

_DISTANCES = (14, 26, 40, 58)  # pixels from an atom to the edge of its label
_DIRECTIONS = 12


def _cover(patch: QRectF, covered: np.ndarray) -> int:
    """Returns how many of an (height, width) mask's pixels a patch would hide."""
    return int(
        covered[
            max(0, int(patch.top())) : int(patch.bottom()) + 1, max(0, int(patch.left())) : int(patch.right()) + 1
        ].sum()
    )


def place_labels(painter: QPainter, anchors: dict[str, np.ndarray], covered: np.ndarray) -> dict[str, QRectF]:
    """Returns the patch for each name that finds room near its (2,) anchor. The earlier names choose first.

    No patch lies on another, or on a pixel of the (height, width) mask `covered`.
    """
    area = QRectF(0, 0, covered.shape[1], covered.shape[0])
    patches: dict[str, QRectF] = {}
    for name, anchor in anchors.items():
        if not area.contains(QPointF(*anchor)):
            continue
        size = tag_area(painter, QPointF(), name).size().toTuple()
        outward = np.arctan2(anchor[1] - area.center().y(), anchor[0] - area.center().x())
        turns = sorted(np.linspace(-np.pi, np.pi, _DIRECTIONS, endpoint=False), key=abs)
        directions = np.array([(np.cos(outward + turn), np.sin(outward + turn)) for turn in turns])
        centres = (
            anchor + direction * np.add(distance, np.divide(size, 2))
            for distance in _DISTANCES
            for direction in directions
        )
        for patch in (tag_area(painter, QPointF(*centre), name) for centre in centres):
            if area.contains(patch) and not any(map(patch.intersects, patches.values())) and not _cover(patch, covered):
                patches[name] = patch
                break
    return patches


def paint_labels(painter: QPainter, anchors: dict[str, np.ndarray], patches: dict[str, QRectF]) -> None:
    """Paints each name in its patch, with a hairline that stops just short of its anchor."""
    for name, patch in patches.items():
        x, y = anchors[name]
        edge = QPointF(np.clip(x, patch.left(), patch.right()), np.clip(y, patch.top(), patch.bottom()))
        leader = QLineF(edge, QPointF(x, y))
        leader.setLength(max(0.1, leader.length() - 4))
        painter.setPen(QPen(QColor(theme.colours.ink), 0.7))
        painter.drawLine(leader)
    for name, patch in patches.items():
        paint_tag(painter, patch.center(), name)
