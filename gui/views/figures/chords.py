"""The shown contacts as chords across the sequence, as in Figure 3 of the MULTICOM paper."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPainterPath, QPen

from contactscope.gui.state.workspace import Workspace
from contactscope.gui.theme import PINK, VIOLET, theme
from contactscope.gui.views.base import View
from contactscope.gui.views.chains import CHAIN_COLOURS, residue_ticks
from contactscope.gui.views.figures.figure import Canvas, paint_key
from contactscope.gui.views.map.layers import by_verdict, prediction_caption
from contactscope.gui.widgets import column
from contactscope.model.target import Target, runs

_SWEEP = 350  # degrees, which leaves a gap between the chain's ends
_MOST_CHORDS = 1000


class _Chords(Canvas):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.setToolTip("Click the ring to select a residue's contacts")

    def _centre(self) -> QPointF:
        return QPointF(self.width() / 2, self.height() / 2 - 12)

    def _degrees(self, position: float) -> float:
        """Clockwise from the top."""
        assert self._workspace.record is not None
        return (360 - _SWEEP) / 2 + _SWEEP * (position + 0.5) / len(self._workspace.record.target)

    def point(self, position: float, inset: float = 0) -> QPointF:
        """Returns where a position lies on the ring, or this many pixels inside it."""
        angle = np.radians(self._degrees(position))
        radius = min(self.width(), self.height() - 24) / 2 - 44 - inset
        return self._centre() + QPointF(np.sin(angle), -np.cos(angle)) * radius

    def _draw_chords(self, painter: QPainter, pairs: np.ndarray, colour: QColor, width: float) -> None:
        painter.setPen(QPen(colour, width))
        for i, j in pairs.tolist():
            path = QPainterPath(self.point(i))
            path.quadTo((self.point(i) + self.point(j)) / 2 * 0.3 + self._centre() * 0.7, self.point(j))
            painter.drawPath(path)

    def _draw_chains(self, painter: QPainter, target: Target) -> list[tuple[str, str]]:
        """Draws an arc outside the ring for each chain, and returns their entries in the legend."""
        for span, colour in zip(target.chain_spans, CHAIN_COLOURS, strict=False):
            painter.setPen(QPen(QColor(colour), 4, c=Qt.PenCapStyle.FlatCap))
            painter.drawPolyline([self.point(at, -15) for at in np.linspace(span.start + 0.5, span.stop - 1.5, 200)])
        return [(colour, f"chain {chain.name}") for chain, colour in zip(target.chains, CHAIN_COLOURS, strict=False)]

    def draw(self, painter: QPainter) -> None:
        analysis = self._workspace.analysis
        selected = self._workspace.selected_pairs
        if analysis is None:
            return
        length = len(analysis.record.target)
        groups = by_verdict(analysis, self._workspace.shown_pairs()[:_MOST_CHORDS], self._workspace.display.range)
        for pairs, name, _ in groups:
            colour = QColor(name)
            colour.setAlpha(60 if len(selected) else 170)
            self._draw_chords(painter, pairs, colour, 1)
        self._draw_chords(painter, selected[:_MOST_CHORDS], QColor(theme.colours.ink), 2)
        states = np.array(list(analysis.local.states if analysis.local else "C" * length))
        for state, name in (("C", theme.colours.faint), ("H", PINK), ("E", VIOLET)):
            painter.setPen(QPen(QColor(name), 9, c=Qt.PenCapStyle.FlatCap))
            for start, stop in runs(states == state):
                painter.drawPolyline(
                    [self.point(at, -7) for at in np.linspace(start - 0.5, stop - 0.5, 4 * (stop - start))]
                )
        painter.setPen(QColor(theme.colours.ink))
        target = analysis.record.target
        for position, text in residue_ticks(target, length, 16):
            box = QRectF(-24, -10, 48, 20).translated(self.point(position, -33 if target.is_complex else -28))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
        chains = self._draw_chains(painter, target) if target.is_complex else []
        ring = [(PINK, "helix (ring)"), (VIOLET, "strand (ring)")] if analysis.local else []
        paint_key(painter, QRectF(self.rect()), [*((colour, name) for _, colour, name in groups), *ring, *chains])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        assert self._workspace.record is not None
        apart = [
            (self.point(at) - event.position()).manhattanLength() for at in range(len(self._workspace.record.target))
        ]
        self._workspace.select_residues(np.array([np.argmin(apart)] if min(apart) < 40 else [], int))


class ChordView(View):
    """The Chords tab."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.display_changed, workspace.selection_changed)
        self.canvas = _Chords(workspace)
        self.figures = {"Chord diagram": self.canvas}
        self.set_content(column(self.canvas, margin=6))

    def missing(self) -> str:
        return "" if self.workspace.prediction else "Click Predict, and the contacts will be drawn here as chords."

    def redraw(self) -> None:
        self.canvas.caption = prediction_caption(self.workspace)
        self.canvas.update()
