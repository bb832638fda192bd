"""The shown protein's sequence, with its numbers and the selection."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontDatabase, QGuiApplication, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea

from contactscope.gui.state.workspace import Workspace
from contactscope.gui.theme import LIGHT, theme
from contactscope.gui.views.chains import CHAIN_COLOURS, residue_ticks
from contactscope.gui.widgets import label
from contactscope.model.target import chain_indices, runs

_MARGIN = 8  # pixels
_BLOCK = 10  # residues between numbers


class SequenceStrip(QAbstractScrollArea):
    """Wrapped lines of letters. A click or a drag selects residues, and with Ctrl adds them."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(accessibleName="Sequence")
        self._workspace = workspace
        self._font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        self._font.setPointSizeF(self.font().pointSizeF())
        self._small_font = label(scale=0.75).font()
        self.viewport().setFont(self._font)
        metrics = self.viewport().fontMetrics()
        self._cell_width = metrics.horizontalAdvance("W") + 1
        self._letter_height = metrics.height()
        self._line_height = round(1.75 * metrics.height())
        self._anchor = 0
        self._kept = np.zeros(0, int)
        """What was selected before a drag with Ctrl."""
        self.viewport().setMouseTracking(True)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setMinimumHeight(self._line_height + 4)
        self.usual_height = 2 * self._line_height + 6
        for signal in (workspace.record_changed, theme.changed):
            signal.connect(self._fit)
        workspace.selection_changed.connect(self._follow_selection)

    @property
    def _length(self) -> int:
        return len(self._workspace.record.target) if self._workspace.record else 0

    @property
    def _per_line(self) -> int:
        return max(1, (self.viewport().width() - 2 * _MARGIN) // self._cell_width // _BLOCK) * _BLOCK

    def _fit(self) -> None:
        fitting = max(1, self.viewport().height() // self._line_height)
        self.verticalScrollBar().setRange(0, max(0, -(-self._length // self._per_line) - fitting))
        self.verticalScrollBar().setPageStep(fitting)
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _follow_selection(self) -> None:
        bar = self.verticalScrollBar()
        lines = self._workspace.selected_residues // self._per_line
        if len(lines) and not ((lines >= bar.value()) & (lines < bar.value() + bar.pageStep())).any():
            bar.setValue(int(lines[0]))
        self.viewport().update()

    def cell(self, position: int) -> QRectF:
        """Returns where a residue's letter is, in the viewport's pixels."""
        line, place = divmod(position, self._per_line)
        bottom = (line - self.verticalScrollBar().value() + 1) * self._line_height
        return QRectF(
            _MARGIN + place * self._cell_width, bottom - self._letter_height, self._cell_width, self._letter_height
        )

    def _position_at(self, point: QPointF) -> int:
        line = self.verticalScrollBar().value() + int(point.y() // self._line_height)
        place = int(np.clip((point.x() - _MARGIN) // self._cell_width, 0, self._per_line - 1))
        return int(np.clip(line * self._per_line + place, 0, self._length - 1))

    def _select_to(self, position: int) -> None:
        first, last = sorted((self._anchor, position))
        residues = np.union1d(self._kept, np.arange(first, last + 1))
        self._workspace.select_residues(residues, with_contacts=len(residues) == 1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        position = self._position_at(event.position())
        if not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            adds = event.modifiers() & Qt.KeyboardModifier.ControlModifier
            self._kept = self._workspace.selected_residues[: None if adds else 0]
            self._anchor = position
        self._select_to(position)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = self._position_at(event.position())
        self.viewport().setToolTip(self._workspace.residue_name(position))
        if event.buttons():
            self._select_to(position)

    def copy(self) -> None:
        """Puts each selected stretch on a line of the clipboard; or with none, the whole sequence."""
        assert self._workspace.record is not None
        target = self._workspace.record.target
        stretches = runs(np.isin(np.arange(len(target)), self._workspace.selected_residues))
        whole = ":".join(chain.sequence for chain in target.chains)
        QGuiApplication.clipboard().setText(
            "\n".join(target.sequence[start:stop] for start, stop in stretches) or whole
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        analysis = self._workspace.analysis
        if analysis is None:
            return
        target = analysis.record.target
        first = self.verticalScrollBar().value() * self._per_line
        shown = range(first, min(len(target), first + (self.verticalScrollBar().pageStep() + 1) * self._per_line))
        selected = set(self._workspace.selected_residues.tolist())
        colours = theme.colours
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), QColor(colours.paper))
            for position in shown:
                cell = self.cell(position)
                if position in selected:
                    painter.fillRect(cell, QColor(LIGHT.blue))
                if target.is_complex:
                    chain_colour = CHAIN_COLOURS[chain_indices(target.chain_starts, position)]
                    painter.fillRect(cell.adjusted(0, cell.height() - 2, 0, 0), QColor(chain_colour))
                ink = colours.ink if analysis.domain[position] else colours.muted
                painter.setPen(QColor(LIGHT.paper if position in selected else ink))
                painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, target.sequence[position])
            painter.setFont(self._small_font)
            painter.setPen(QColor(colours.muted))
            for position, text in residue_ticks(target, _BLOCK, 1):
                if position in shown:
                    above = self.cell(position).translated(0, 2 - self._letter_height).adjusted(-30, 0, 30, 0)
                    painter.drawText(above, Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom, text)
