"""Work on another thread."""

import time
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QThread, Signal

from contactscope.gui.state import garbage
from contactscope.runtime.job import Job

_STACK_BYTES = 16 << 20  # the default on macOS is too small for numba's compiler
_REPORT_SECONDS = 0.05  # between signals of one stage's progress, so that they do not flood the window


class Task(QThread):
    """A thread that runs one function. Once it has finished, `result` or `error` holds the outcome."""

    progressed = Signal(str, float)
    noted = Signal(str)

    def __init__(self, work: Callable[[Job], Any]) -> None:
        super().__init__()
        self.setStackSize(_STACK_BYTES)
        self._work = work
        self._reported_stage = ""
        self._reported_time = 0.0
        self.job = Job(on_progress=self._progress, on_note=self.noted.emit)
        self.result: Any = None
        self.error: Exception | None = None

    def _progress(self, stage: str, fraction: float) -> None:
        if stage != self._reported_stage or time.monotonic() > self._reported_time + _REPORT_SECONDS:
            self._reported_stage = stage
            self._reported_time = time.monotonic()
            self.progressed.emit(stage, fraction)

    def begin(self) -> None:
        """Starts the thread."""
        garbage.hold_for(self)
        self.start()

    def join(self) -> None:
        """Waits for the thread to end."""
        self.wait()
        garbage.release_finished()

    def run(self) -> None:
        """Does the work, on the new thread."""
        try:
            self.result = self._work(self.job)
        except Exception as error:
            self.error = error

    def cancel(self) -> None:
        """Asks the work to stop at its next check, and returns at once."""
        self.job.stop.set()
