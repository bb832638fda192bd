"""The alignment's rows under a sequence logo. Only what is in view is painted."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFontDatabase,
    QFontMetricsF,
    QImage,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QResizeEvent,
    QTransform,
)
from PySide6.QtWidgets import QAbstractScrollArea

from engine.model.alignment import Alignment
from engine.model.alphabet import AMINO_ACIDS, GAP, state_counts
from gui.state.workspace import Workspace
from gui.theme import GREEN, LIGHT, ORANGE, PINK, RED, SKY, theme

_CLASSES = {"AVILMC": SKY, "FWY": LIGHT.blue, "KRH": RED, "DE": PINK, "STNQ": GREEN, "GP": ORANGE}
_COLOURS = [QColor(next(colour for group, colour in _CLASSES.items() if letter in group)) for letter in AMINO_ACIDS]
_TINTS = np.array([(each.red(), each.green(), each.blue(), 70) for each in _COLOURS] + [(0, 0, 0, 0)], np.uint8)
_LOGO, _NAMES = 54, 130  # pixels


class AlignmentRows(QAbstractScrollArea):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._alignment, self._order = workspace, Alignment.from_rows(["-"]), np.zeros(1, int)
        self._font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        self.viewport().setFont(self._font)
        metrics = self.viewport().fontMetrics()
        self._width, self._height = metrics.horizontalAdvance("W") + 3, metrics.height()
        self._font.setLetterSpacing(
            self._font.SpacingType.AbsoluteSpacing, self._width - QFontMetricsF(self._font).horizontalAdvance("W")
        )
        self._glyphs = [self._glyph(letter) for letter in AMINO_ACIDS]
        self.setToolTip("Click a column to select its contacts")
        workspace.selection_changed.connect(self._follow_selection)

    def _glyph(self, letter: str) -> QPainterPath:
        """The letter, stretched to fill a unit square."""
        path, font = QPainterPath(), self.viewport().font()
        font.setBold(True)
        path.addText(0, 0, font, letter)
        box = path.boundingRect()
        return (
            QTransform()
            .scale(1 / max(box.width(), 1), 1 / max(box.height(), 1))
            .translate(-box.left(), -box.top())
            .map(path)
        )

    def show_alignment(self, alignment: Alignment, order: np.ndarray) -> None:
        self._alignment, self._order = alignment, order
        sample = alignment.codes[:: alignment.rows // 3000 + 1]
        counts = state_counts(sample)[:, :GAP]
        shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
        self._heights = shares * (1 + (shares * np.log(shares + 1e-9)).sum(1, keepdims=True) / np.log(GAP))
        self._fit_scroll_bars()
        self.viewport().update()

    def _in_view(self) -> tuple[int, int]:
        """How many rows and columns fit."""
        size = self.viewport().size()
        return max(1, (size.height() - _LOGO) // self._height - 1), max(1, (size.width() - _NAMES) // self._width)

    def _fit_scroll_bars(self) -> None:
        bars = self.verticalScrollBar(), self.horizontalScrollBar()
        for bar, total, fitting in zip(bars, self._alignment.letters.shape, self._in_view(), strict=True):
            bar.setRange(0, max(0, total - fitting))
            bar.setPageStep(fitting)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_scroll_bars()

    def _follow_selection(self) -> None:
        selected, bar = self._workspace.selected_residues, self.horizontalScrollBar()
        if len(selected) and not ((selected >= bar.value()) & (selected < bar.value() + bar.pageStep())).any():
            bar.setValue(int(selected[0]) - 5)
        self.viewport().update()

    def column_centre(self, position: int) -> QPointF:
        return QPointF(_NAMES + (position - self.horizontalScrollBar().value() + 0.5) * self._width, _LOGO)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        position = self.horizontalScrollBar().value() + int((event.position().x() - _NAMES) // self._width)
        if event.position().x() >= _NAMES and position < self._alignment.length:
            self._workspace.select_residues(np.array([position]))

    def _paint_logo(self, painter: QPainter, columns: range) -> None:
        for place, position in enumerate(columns):
            x, bottom, heights = _NAMES + place * self._width, float(_LOGO), self._heights[position] * (_LOGO - 4)
            for code in np.argsort(heights)[np.sort(heights) > 1]:
                bottom -= heights[code]
                painter.fillPath(
                    QTransform(self._width - 1, 0, 0, heights[code], x, bottom).map(self._glyphs[code]), _COLOURS[code]
                )
            if position % 10 == 9:
                painter.drawText(
                    QRectF(x - 20, _LOGO, 40 + self._width, self._height),
                    Qt.AlignmentFlag.AlignCenter,
                    str(position + 1),
                )

    def paintEvent(self, event: QPaintEvent) -> None:
        count, span = self._in_view()
        first = self.verticalScrollBar().value()
        left = self.horizontalScrollBar().value()
        rows = np.append(0, self._order[first + 1 : first + count + 1])  # the query stays on top
        columns, top = range(left, min(left + span + 1, self._alignment.length)), _LOGO + self._height
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), QColor(theme.colours.paper))
            tints = np.ascontiguousarray(_TINTS[self._alignment.codes[rows, columns.start : columns.stop]])
            image = QImage(tints.data, len(columns), len(rows), 4 * len(columns), QImage.Format.Format_RGBA8888)
            painter.drawImage(QRectF(_NAMES, top, len(columns) * self._width, len(rows) * self._height), image)
            painter.setPen(QColor(theme.colours.ink))
            for position in set(self._workspace.selected_residues.tolist()).intersection(columns):
                painter.drawRect(
                    QRectF(_NAMES + (position - left) * self._width, 1, self._width, top + len(rows) * self._height)
                )
            painter.setFont(self._font)
            baselines = top + painter.fontMetrics().ascent() + self._height * np.arange(len(rows))
            for baseline, index in zip(baselines.tolist(), rows, strict=True):
                painter.drawText(
                    QPointF(_NAMES + 1.5, baseline), self._alignment.row(index)[columns.start : columns.stop]
                )
            painter.setFont(self.font())
            painter.setPen(QColor(theme.colours.muted))
            for baseline, index in zip(baselines.tolist(), rows, strict=True):
                name = painter.fontMetrics().elidedText(
                    self._alignment.names[index][:60], Qt.TextElideMode.ElideRight, _NAMES - 10
                )
                painter.drawText(QPointF(4, baseline), name)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_logo(painter, columns)
