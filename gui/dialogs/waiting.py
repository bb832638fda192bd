"""Waits for slow work while the window stays alive."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QDialog, QProgressBar, QWidget

from contactscope.gui.state.tasks import Task
from contactscope.gui.widgets import button, column, label, row
from contactscope.runtime.errors import Cancelled
from contactscope.runtime.job import Job

Output = TypeVar("Output")
_DIALOG_DELAY_MS = 400  # quicker work shows no dialog
_BAR_STEPS = 1000


class _ProgressDialog(QDialog):
    def __init__(self, parent: QWidget, title: str, task: Task, cancellable: bool) -> None:
        super().__init__(parent, windowTitle="ContactScope")
        self._task = task
        self._cancellable = cancellable
        self._text = label(f"{title}…")
        self._bar = QProgressBar(maximum=0, minimumWidth=320)
        buttons = row(None, button("Cancel", self.reject)) if cancellable else None
        self.setLayout(column(self._text, self._bar, buttons, margin=12))
        task.progressed.connect(self._show_progress)
        task.finished.connect(self.accept)

    def _show_progress(self, stage: str, fraction: float) -> None:
        if stage:
            self._text.setText(f"{stage[0].upper()}{stage[1:]}…")
        self._bar.setMaximum(_BAR_STEPS)
        self._bar.setValue(round(_BAR_STEPS * fraction))

    def reject(self) -> None:
        """Asks the work to stop, if it may be cancelled. The dialog stays until the work has ended."""
        if self._cancellable:
            self._task.cancel()


def wait_for(parent: QWidget, title: str, work: Callable[[Job], Output], cancellable: bool = False) -> Output | None:
    """Runs the work on a thread, and returns its result or raises its error. Returns None if the user cancelled."""
    task = Task(work)
    loop = QEventLoop()
    dialog = _ProgressDialog(parent, title, task, cancellable)
    timer = QTimer(singleShot=True)
    ended: list[bool] = []
    dialog.accepted.connect(lambda: ended.append(True))
    dialog.accepted.connect(loop.quit)
    timer.timeout.connect(loop.quit)
    task.begin()
    timer.start(_DIALOG_DELAY_MS)
    loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    if not ended:
        dialog.exec()
    task.join()
    dialog.deleteLater()
    if task.error and not isinstance(task.error, Cancelled):
        raise task.error
    return task.result
