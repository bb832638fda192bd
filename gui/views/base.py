"""What views share: a hint while there is nothing to show, and redrawing only when seen."""

from PySide6.QtCore import Qt, SignalInstance
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout, QStackedLayout, QWidget

from gui.state.workspace import Workspace
from gui.theme import theme
from gui.views.figure import Figure
from gui.widgets import label


class View(QWidget):
    """Shows its content, or the next step to take if there is nothing to show yet."""

    def __init__(self, workspace: Workspace, *signals: SignalInstance) -> None:
        super().__init__()
        self.workspace, self._stale = workspace, True
        self._content, self._hint = QWidget(), label(muted=True, scale=1.1)
        self._hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._hint.setMargin(24)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self._hint)
        self._pages.addWidget(self._content)
        self.figures: dict[str, Figure] = {}
        for signal in (workspace.record_changed, theme.changed, *signals):
            signal.connect(self.invalidate)

    def set_content(self, layout: QLayout) -> None:
        self._content.setLayout(layout)

    def missing(self) -> str:
        """What the user must do first, or empty."""
        return ""

    def redraw(self) -> None:
        raise NotImplementedError

    def invalidate(self) -> None:
        self._stale = not self.isVisible()
        if not self._stale:
            self._hint.setText(self.missing())
            self._pages.setCurrentWidget(self._hint if self._hint.text() else self._content)
            if not self._hint.text():
                self.redraw()

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale:
            self.invalidate()
