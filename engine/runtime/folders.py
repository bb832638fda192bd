"""Where ContactScope keeps its own files, and who may write to a folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import appdirs

from contactscope.runtime.errors import ResourceError


def data_folder() -> Path:
    """Returns the folder for the user's databases and other lasting files: CONTACTSCOPE_HOME, if it is set."""
    return Path(os.environ.get("CONTACTSCOPE_HOME") or appdirs.user_data_dir("contactscope", appauthor=False))


def cache_folder() -> Path:
    """Returns the folder for files that can be made again."""
    home = os.environ.get("CONTACTSCOPE_HOME")
    return Path(home, "cache") if home else Path(appdirs.user_cache_dir("contactscope", appauthor=False))


@contextmanager
def exclusive(folder: Path, wait: float = 0) -> Iterator[None]:
    """Creates the folder and locks other ContactScope processes out of it for the length of the block.

    Raises `ResourceError` if the lock is not free within `wait` seconds. The system frees it if this process dies.
    """
    from filelock import FileLock, Timeout  # slow to import

    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(timeout=wait)
    except Timeout as error:
        raise ResourceError(
            f"Another ContactScope is writing to {folder}. Wait for it, or choose another folder."
        ) from error
    with lock:
        yield
