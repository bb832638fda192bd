"""Keeps a copy of unsaved work, so that a crash loses none of it."""

import logging
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from contactscope.gui.state.tasks import Task
from contactscope.gui.state.workspace import Workspace
from contactscope.runtime.errors import explain
from contactscope.tasks.computer import data_folder
from contactscope.tasks.save import PROJECT_SUFFIX, write_project

_PAUSE = 1000  # milliseconds


def _lock(file: Path) -> QLockFile:
    lock = QLockFile(str(file.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # a lock is stale only once its process is gone
    return lock


def abandoned_copies() -> Iterator[Path]:
    """Yields the copies of windows that are no longer running, newest first."""
    for file in sorted((data_folder() / "recovery").glob(f"*{PROJECT_SUFFIX}"), key=lambda each: -each.stat().st_mtime):
        lock = _lock(file)
        if lock.tryLock(0):
            try:
                yield file
            finally:
                lock.unlock()


class Recovery(QObject):
    """Writes one window's project to the data folder shortly after each change."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.file = data_folder() / "recovery" / f"{uuid.uuid4().hex}{PROJECT_SUFFIX}"
        self._lock, self._timer = _lock(self.file), QTimer(self, singleShot=True, interval=_PAUSE)
        self._task: Task | None = None
        self._timer.timeout.connect(self._write)
        workspace.edited.connect(self._schedule)

    def _schedule(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _claim(self) -> None:
        self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._lock.tryLock(0)

    def _write(self) -> None:
        if self._task and self._task.isRunning():
            self._timer.start()
            return
        if self._task and self._task.result:  # a large project is copied less often
            self._timer.setInterval(max(_PAUSE, int(10_000 * self._task.result)))
        project = self._workspace.project

        def write(_: object) -> float:
            began = time.monotonic()
            try:
                self._claim()
                write_project(self.file, project)
            except OSError as error:
                logging.getLogger(__name__).warning("No recovery copy could be kept: %s", explain(error))
            return time.monotonic() - began

        self._task = Task(write)
        self._task.begin()

    def adopt(self, abandoned: Path) -> None:
        """Takes over the copy of a window that crashed."""
        self._claim()
        abandoned.replace(self.file)

    def discard(self) -> None:
        """Deletes the copy, once the work has been saved or given up."""
        self._timer.stop()
        if self._task:
            self._task.join()
        if self.file.exists():
            self.file.unlink()
        self._lock.unlock()
