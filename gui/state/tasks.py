"""Work on another thread."""

import time
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QThread, Signal

from engine.runtime.job import Job

_STACK = 16 << 20  # the default on macOS is too small for numba's compiler


class Task(QThread):
    """Runs one function. Once it has finished, `result` or `error` holds the outcome."""

    progressed = Signal(str, float)
    noted = Signal(str)

    def __init__(self, work: Callable[[Job], Any]) -> None:
        super().__init__()
        self.setStackSize(_STACK)
        self._work, self._reported = work, ("", 0.0)
        self.job = Job(self._progress, self.noted.emit)
        self.result: Any = None
        self.error: Exception | None = None

    def _progress(self, stage: str, fraction: float) -> None:
        if stage != self._reported[0] or time.monotonic() > self._reported[1] + 0.05:
            self._reported = stage, time.monotonic()
            self.progressed.emit(stage, fraction)

    def run(self) -> None:
        try:
            self.result = self._work(self.job)
        except Exception as error:
            self.error = error

    def cancel(self) -> None:
        self.job.stop.set()
