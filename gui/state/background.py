"""Work that a view needs before it can draw, and that may be too slow for the window's own thread."""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, Signal

from contactscope.gui.state.tasks import Task
from contactscope.runtime.job import Job

Output = TypeVar("Output")
_PATIENCE_MS = 60  # quicker work is waited for, so that nothing flickers


class Background(QObject, Generic[Output]):
    """Runs one piece of work at a time, and keeps the last result."""

    finished = Signal()
    """Asking again will now get further."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._task: Task | None = None
        self._wanted: object = None
        self._done: tuple[object, Output] | None = None

    @property
    def busy(self) -> bool:
        """Whether a result is still to come."""
        return self._task is not None

    def result(self, inputs: object, work: Callable[[Job], Output]) -> Output | None:
        """Returns what the work gives for these inputs; or None, and `finished` follows."""
        if self._done and self._done[0] == inputs:
            return self._done[1]
        if self._task:
            if inputs != self._wanted:
                self._task.cancel()
            return None
        task = self._task = Task(work)
        self._wanted = inputs
        task.finished.connect(self._announce)
        task.begin()
        if not task.wait(_PATIENCE_MS):
            return None
        self._collect(task)
        return task.result

    def _collect(self, task: Task) -> None:
        task.join()
        self._task = None
        if task.job.stop.is_set():
            return
        if task.error:
            raise task.error
        self._done = self._wanted, task.result

    def _announce(self) -> None:
        if self._task and self.sender() is self._task:
            self._collect(self._task)
            self.finished.emit()

    def stop(self) -> None:
        """Ends any work, and waits for its thread."""
        if self._task:
            self._task.cancel()
            self._collect(self._task)
