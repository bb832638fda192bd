"""Keeps Python's garbage collector on the window's thread while a worker runs.

The collector runs on whichever thread allocates. On a worker, it would destroy the window's discarded timers and
widgets under the event loop, which crashes Qt.
"""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from PySide6.QtCore import QThread, QTimer

_INTERVAL_MS = 250
_MANY_MODULES = 200
_workers: list[QThread] = []
_frozen_modules = 0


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


def _freeze_libraries() -> None:
    """Exempts all that exists from collection, after a large import. Searching torch's objects would take 0.2 s."""
    global _frozen_modules
    if len(sys.modules) > _frozen_modules + _MANY_MODULES:
        _frozen_modules = len(sys.modules)
        gc.freeze()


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
        _freeze_libraries()
        gc.enable()


@contextmanager
def held() -> Iterator[None]:
    """Stops automatic collection for a block that starts threads of its own, and waits for them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
