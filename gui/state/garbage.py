"""Keeps Python's garbage collector on the window's thread while a worker runs.

The collector runs on whichever thread allocates. On a worker, it would destroy the window's discarded timers and
widgets under the event loop, which crashes Qt.
"""

import gc
from functools import cache

from PySide6.QtCore import QThread, QTimer

_INTERVAL_MS = 250
_workers: list[QThread] = []


@cache
def _timer() -> QTimer:
    timer = QTimer(interval=_INTERVAL_MS)
    timer.timeout.connect(_collect)
    return timer


def _collect() -> None:
    """Collects the oldest of the young generations that is due. A full collection would stall the window."""
    release_finished()
    due = [generation for generation in (0, 1) if gc.get_count()[generation] > gc.get_threshold()[generation]]
    if due:
        gc.collect(due[-1])


def hold_for(worker: QThread) -> None:
    """Stops automatic collection until this worker, which is about to start, has finished."""
    _workers.append(worker)
    gc.disable()
    _timer().start()


def release_finished() -> None:
    """Starts automatic collection again, if no worker is left."""
    _workers[:] = [worker for worker in _workers if not worker.isFinished()]
    if not _workers:
        _timer().stop()
        gc.enable()
