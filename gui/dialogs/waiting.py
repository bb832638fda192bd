"""Waits for slow work while the window stays alive."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QDialog, QProgressBar, QWidget

from engine.runtime.errors import Cancelled
from engine.runtime.job import Job
from gui.state.tasks import Task
from gui.widgets import button, column, label, row

Output = TypeVar("Output")
_PATIENCE = 400  # milliseconds before a dialog appears


class _Progress(QDialog):
    def __init__(self, parent: QWidget, title: str, task: Task, cancellable: bool) -> None:
        super().__init__(parent, windowTitle="ContactScope")
        self._task, self._cancellable = task, cancellable
        self._text, self._bar = label(f"{title}…"), QProgressBar(maximum=0, minimumWidth=320)
        self.setLayout(
            column(self._text, self._bar, row(None, button("Cancel", self.reject)) if cancellable else None, margin=12)
        )
        task.progressed.connect(self._show)
        task.finished.connect(self.accept)

    def _show(self, stage: str, fraction: float) -> None:
        if stage:
            self._text.setText(f"{stage[0].upper()}{stage[1:]}…")
        self._bar.setMaximum(1000)
        self._bar.setValue(round(1000 * fraction))

    def reject(self) -> None:
        """The dialog stays until the work has ended."""
        if self._cancellable:
            self._task.cancel()


def wait_for(parent: QWidget, title: str, work: Callable[[Job], Output], cancellable: bool = False) -> Output | None:
    """Runs the work on a thread and raises what it raises. None if the user cancelled."""
    task, loop = Task(work), QEventLoop()
    dialog, timer = _Progress(parent, title, task, cancellable), QTimer(singleShot=True)
    ended: list[bool] = []
    dialog.accepted.connect(lambda: ended.append(True))
    dialog.accepted.connect(loop.quit)
    timer.timeout.connect(loop.quit)
    task.start()
    timer.start(_PATIENCE)
    loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    if not ended:
        dialog.exec()
    task.wait()
    dialog.deleteLater()
    if task.error and not isinstance(task.error, Cancelled):
        raise task.error
    return task.result
