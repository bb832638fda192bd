"""Where ContactScope keeps its own files, and who may write to a folder."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import appdirs

from contactscope.runtime.errors import ResourceError
from contactscope.runtime.job import Job

_LOCK_POLL_SECONDS = 0.05


def data_folder() -> Path:
    """Returns the folder for the user's databases and other lasting files: CONTACTSCOPE_HOME, if it is set."""
    return Path(os.environ.get("CONTACTSCOPE_HOME") or appdirs.user_data_dir("contactscope", appauthor=False))


def cache_folder() -> Path:
    """Returns the folder for files that can be made again."""
    home = os.environ.get("CONTACTSCOPE_HOME")
    return Path(home, "cache") if home else Path(appdirs.user_cache_dir("contactscope", appauthor=False))


@contextmanager
def exclusive(folder: Path, wait: float = 0, job: Job | None = None) -> Iterator[None]:
    """Creates the folder and locks other ContactScope processes out of it for the length of the block.

    Raises `ResourceError` if the lock is not free within `wait` seconds; the job can cancel that wait. The system
    frees the lock if this process dies.
    """
    from filelock import FileLock, Timeout  # slow to import

    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    deadline = time.monotonic() + wait
    while not lock.is_locked:
        try:
            lock.acquire(blocking=False)
        except Timeout as error:
            if time.monotonic() >= deadline:
                raise ResourceError(
                    f"Another ContactScope is writing to {folder}. Wait for it, or choose another folder."
                ) from error
            (job or Job()).sleep(_LOCK_POLL_SECONDS)
    try:
        yield
    finally:
        lock.release()
