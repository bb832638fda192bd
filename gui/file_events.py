"""Opens the documents that macOS's Finder hands over, which come as events and not as arguments."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QEvent, QObject, QTimer
from PySide6.QtGui import QFileOpenEvent


class FileEvents(QObject):
    """Gathers the files of one double-click or drop on the Dock, and has them opened together."""

    def __init__(self, application: QCoreApplication, open_all: Callable[[list[Path]], None]) -> None:
        super().__init__(application)
        self._open_all = open_all
        self._paths = list[Path]()
        application.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QFileOpenEvent) or not event.file():
            return False
        if not self._paths:
            QTimer.singleShot(0, self, self._open)
        self._paths.append(Path(event.file()))
        return True

    def _open(self) -> None:
        paths = self._paths
        self._paths = []
        self._open_all(paths)
