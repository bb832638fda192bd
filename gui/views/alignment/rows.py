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

from contactscope.gui.state.workspace import Workspace
from contactscope.gui.theme import GREEN, LIGHT, ORANGE, PINK, RED, SKY, theme
from contactscope.gui.views.chains import residue_ticks
from contactscope.model.alignment import Alignment
from contactscope.model.alphabet import AMINO_ACIDS, encode_letters

_CLASS_COLOURS = {"AVILMC": SKY, "FWY": LIGHT.blue, "KRH": RED, "DE": PINK, "STNQ": GREEN, "GP": ORANGE}
_LETTER_COLOURS = {letter: colour for letters, colour in _CLASS_COLOURS.items() for letter in letters}
_COLOURS = [QColor(_LETTER_COLOURS[letter]) for letter in AMINO_ACIDS]
_TINT_ALPHA = 70
_TINTS = np.array(
    [(colour.red(), colour.green(), colour.blue(), _TINT_ALPHA) for colour in _COLOURS] + [(0, 0, 0, 0)], np.uint8
)
"""(21, 4) the RGBA background of each state; a gap's is clear."""
_LOGO_HEIGHT = 54  # pixels
_NAMES_WIDTH = 130  # pixels
_RULER_STEP = 10  # columns between the numbers under the logo
_SCROLL_MARGIN = 5  # columns shown before a selection that is scrolled to


def logo_heights(alignment: Alignment) -> np.ndarray:
    """Returns (L, 20) letter heights from 0 to 1: each letter's share of all rows, times its column's information."""
    occupancy = alignment.frequencies.sum(1, keepdims=True)
    among_residues = alignment.frequencies / np.maximum(occupancy, 1e-9)
    entropy = -(among_residues * np.log(among_residues + 1e-9)).sum(1, keepdims=True)
    return alignment.frequencies * (1 - entropy / np.log(len(AMINO_ACIDS)))


class AlignmentRows(QAbstractScrollArea):
    """A scrolling view of an alignment, in which a click selects a column."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._alignment = Alignment.from_rows(["-"])
        self._order = np.zeros(1, int)
        self._logo_heights = logo_heights(self._alignment)
        self._font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        self.viewport().setFont(self._font)
        metrics = self.viewport().fontMetrics()
        self._cell_width = metrics.horizontalAdvance("W") + 3
        self._cell_height = metrics.height()
        # Spaced so that a row drawn as one string puts a letter in each cell.
        spacing = self._cell_width - QFontMetricsF(self._font).horizontalAdvance("W")
        self._font.setLetterSpacing(self._font.SpacingType.AbsoluteSpacing, spacing)
        self._glyphs = [self._glyph(letter) for letter in AMINO_ACIDS]
        self.setToolTip("Click a column to select its contacts")
        workspace.selection_changed.connect(self._follow_selection)

    def _glyph(self, letter: str) -> QPainterPath:
        """Returns the letter's outline, stretched to fill a unit square."""
        font = self.viewport().font()
        font.setBold(True)
        path = QPainterPath()
        path.addText(0, 0, font, letter)
        box = path.boundingRect()
        to_unit_square = QTransform().scale(1 / max(box.width(), 1), 1 / max(box.height(), 1))
        return to_unit_square.translate(-box.left(), -box.top()).map(path)

    def show_alignment(self, alignment: Alignment, order: np.ndarray) -> None:
        """Shows the alignment with its rows in `order`, (rows,) indices. The query takes the place of the first."""
        self._alignment = alignment
        self._order = order
        self._logo_heights = logo_heights(alignment)
        self._fit_scroll_bars()
        self.viewport().update()

    def _in_view(self) -> tuple[int, int]:
        """Returns how many rows and columns fit."""
        size = self.viewport().size()
        rows = (size.height() - _LOGO_HEIGHT) // self._cell_height - 1  # the ruler takes one
        columns = (size.width() - _NAMES_WIDTH) // self._cell_width
        return max(1, rows), max(1, columns)

    def _fit_scroll_bars(self) -> None:
        bars = self.verticalScrollBar(), self.horizontalScrollBar()
        for bar, total, fitting in zip(bars, self._alignment.letters.shape, self._in_view(), strict=True):
            bar.setRange(0, max(0, total - fitting))
            bar.setPageStep(fitting)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_scroll_bars()

    def _follow_selection(self) -> None:
        selected = self._workspace.selected_residues
        bar = self.horizontalScrollBar()
        in_view = (selected >= bar.value()) & (selected < bar.value() + bar.pageStep())
        if len(selected) and not in_view.any():
            bar.setValue(int(selected[0]) - _SCROLL_MARGIN)
        self.viewport().update()

    def _column_left(self, position: int) -> int:
        """Returns the x of a column's left edge, in the viewport's pixels."""
        return _NAMES_WIDTH + (position - self.horizontalScrollBar().value()) * self._cell_width

    def column_centre(self, position: int) -> QPointF:
        """Returns the middle of a column at the foot of the logo, in the viewport's pixels."""
        return QPointF(self._column_left(position) + self._cell_width / 2, _LOGO_HEIGHT)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        x = event.position().x() - _NAMES_WIDTH
        position = self.horizontalScrollBar().value() + int(x // self._cell_width)
        if x >= 0 and position < self._alignment.length:
            self._workspace.select_residues(np.array([position]))

    def _paint_cells(self, painter: QPainter, rows: np.ndarray, columns: range, top: int) -> None:
        """Paints the residues' tints, as an image with a pixel for each, and outlines the selected columns."""
        tints = np.ascontiguousarray(
            _TINTS[encode_letters(self._alignment.letters[rows, columns.start : columns.stop])]
        )
        image = QImage(tints.data, len(columns), len(rows), 4 * len(columns), QImage.Format.Format_RGBA8888)
        height = len(rows) * self._cell_height
        painter.drawImage(QRectF(_NAMES_WIDTH, top, len(columns) * self._cell_width, height), image)
        painter.setPen(QColor(theme.colours.ink))
        for position in set(self._workspace.selected_residues.tolist()).intersection(columns):
            painter.drawRect(QRectF(self._column_left(position), 1, self._cell_width, top + height))

    def _paint_text(self, painter: QPainter, rows: np.ndarray, columns: range, top: int) -> None:
        """Paints the rows' letters, and then their names."""
        painter.setFont(self._font)
        painter.setPen(QColor(theme.colours.ink))
        baselines = (top + painter.fontMetrics().ascent() + self._cell_height * np.arange(len(rows))).tolist()
        for baseline, row in zip(baselines, rows, strict=True):
            letters = self._alignment.row(row)[columns.start : columns.stop]
            painter.drawText(QPointF(_NAMES_WIDTH + 1.5, baseline), letters)
        painter.setFont(self.font())
        painter.setPen(QColor(theme.colours.muted))
        for baseline, row in zip(baselines, rows, strict=True):
            name = self._alignment.names[row][:60]  # more than fits; a very long name is slow to measure
            name = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, _NAMES_WIDTH - 10)
            painter.drawText(QPointF(4, baseline), name)

    def _paint_logo(self, painter: QPainter, columns: range) -> None:
        """Paints each column's stack of letters, tallest on top, and the ruler under them."""
        record = self._workspace.record
        ruler = dict(residue_ticks(record.target, _RULER_STEP, 1)) if record else {}
        for position in columns:
            x = self._column_left(position)
            heights = self._logo_heights[position] * (_LOGO_HEIGHT - 4)
            y = float(_LOGO_HEIGHT)
            shortest_first = np.argsort(heights)
            for code in shortest_first[heights[shortest_first] > 1]:
                y -= heights[code]
                placement = QTransform(self._cell_width - 1, 0, 0, heights[code], x, y)
                painter.fillPath(placement.map(self._glyphs[code]), _COLOURS[code])
            if position in ruler:
                box = QRectF(x - 20, _LOGO_HEIGHT, 40 + self._cell_width, self._cell_height)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, ruler[position])

    def paintEvent(self, event: QPaintEvent) -> None:
        row_count, column_count = self._in_view()
        first_row = self.verticalScrollBar().value()
        first_column = self.horizontalScrollBar().value()
        rows = np.append(0, self._order[first_row + 1 : first_row + row_count + 1])  # the query stays on top
        columns = range(first_column, min(first_column + column_count + 1, self._alignment.length))
        top = _LOGO_HEIGHT + self._cell_height
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), QColor(theme.colours.paper))
            self._paint_cells(painter, rows, columns, top)
            self._paint_text(painter, rows, columns, top)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_logo(painter, columns)
