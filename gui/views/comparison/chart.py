"""Shows one of a comparison's charts."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontInfo, QMouseEvent, QPainter, QPen
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QSizePolicy, QToolTip

from contactscope.gui.theme import theme
from contactscope.gui.views.figures.figure import Canvas
from contactscope.gui.widgets import as_tip
from contactscope.reports.comparison_charts import Chart, Picture
from contactscope.reports.drawing import Look

_REACH = 8  # pixels, within which the pointer is on a point


class ChartCanvas(Canvas):
    """The chart is drawn afresh for each size, font and theme."""

    chosen = Signal(int)
    """The user has clicked the point of this row."""

    def __init__(self, chart: Chart | None = None) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(240, 150)
        self.names: list[str] = []
        """Each row's, for the tooltip."""
        self.marked_row: int | None = None
        self.show_chart(chart)

    def show_chart(self, chart: Chart | None) -> None:
        """Replaces the chart. With None, the canvas is blank."""
        self._chart = chart
        self._look: Look | None = None
        self._picture = Picture("")
        self._renderer = QSvgRenderer()
        self.caption = chart.caption if chart else ""
        self.update()

    @property
    def picture(self) -> Picture:
        """The chart as it looks now."""
        colours = theme.colours
        look = Look(
            self.width(),
            self.height(),
            font_size=QFontInfo(self.font()).pixelSize(),
            family=self.font().family(),
            paper=colours.paper,
            ink=colours.ink,
            muted=colours.muted,
            faint=colours.faint,
            series=theme.series,
        )
        if self._chart and look != self._look:
            self._look = look
            self._picture = self._chart.draw(look)
            self._renderer.load(self._picture.svg.encode())
        return self._picture

    def draw(self, painter: QPainter) -> None:
        picture = self.picture
        self._renderer.render(painter, QRectF(self.rect()))
        is_on_screen = painter.device().devType() == self.devType()
        painter.setPen(QPen(QColor(theme.colours.ink), 1.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for x, y in picture.points[picture.rows == self.marked_row] if is_on_screen else ():
            painter.drawEllipse(QPointF(x, y), _REACH - 1, _REACH - 1)

    def _row_at(self, position: QPointF) -> int | None:
        picture = self.picture
        distances = np.linalg.norm(picture.points - position.toTuple(), axis=1)
        return int(picture.rows[distances.argmin()]) if (distances <= _REACH).any() else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        row = self._row_at(event.position())
        self.setCursor(Qt.CursorShape.ArrowCursor if row is None else Qt.CursorShape.PointingHandCursor)
        QToolTip.showText(event.globalPosition().toPoint(), "" if row is None else as_tip(self.names[row]), self)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (row := self._row_at(event.position())) is not None:
            self.chosen.emit(row)
