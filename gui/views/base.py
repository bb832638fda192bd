"""What views share: a hint while there is nothing to show, and redrawing only when seen."""

import sys

from PySide6.QtCore import Qt, SignalInstance
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout, QStackedLayout, QWidget

from contactscope.gui.state.workspace import Workspace
from contactscope.gui.theme import theme
from contactscope.gui.views.figures.figure import Figure
from contactscope.gui.widgets import label


class View(QWidget):
    """A view that shows its content, or the next step to take if there is nothing to show yet.

    It is redrawn when the record or the theme changes, and on any of the given signals.
    """

    def __init__(self, workspace: Workspace, *signals: SignalInstance) -> None:
        super().__init__()
        self.workspace = workspace
        self._stale = True
        self._content = QWidget()
        self._hint = label(muted=True, scale=1.1)
        self._hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._hint.setMargin(24)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self._hint)
        self._pages.addWidget(self._content)
        self.figures: dict[str, Figure] = {}
        """The figures that can be exported, by name."""
        for signal in (workspace.record_changed, theme.changed, *signals):
            signal.connect(self.invalidate)

    def set_content(self, layout: QLayout) -> None:
        """Sets the widgets to show once nothing is missing."""
        self._content.setLayout(layout)

    def missing(self) -> str:
        """Returns what the user must do before there is anything to show, or an empty string."""
        return ""

    def stand_in(self) -> QWidget | None:
        """Returns an up-to-date widget to show for now, in place of the content or the hint."""
        return None

    def redraw(self) -> None:
        """Updates the content from the workspace. Called only while the view is visible and nothing is missing."""
        raise NotImplementedError

    def invalidate(self) -> None:
        """Redraws the view now if it is visible, and otherwise when it is next shown."""
        self._stale = not self.isVisible()
        if self._stale:
            return
        hint = self.missing()
        self._hint.setText(hint)
        if stand_in := self.stand_in():
            if self._pages.indexOf(stand_in) < 0:
                self._pages.addWidget(stand_in)
            self._pages.setCurrentWidget(stand_in)
        elif hint:
            self._pages.setCurrentWidget(self._hint)
        else:
            self._pages.setCurrentWidget(self._content)
            self.redraw()

    def showEvent(self, event: QShowEvent) -> None:
        try:
            if self._stale:
                self.invalidate()
        except Exception as error:  # raised through Qt's own event code, it would end the process
            sys.excepthook(type(error), error, error.__traceback__)
