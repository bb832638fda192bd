"""Where ContactScope keeps its own files, and who may write to a folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import appdirs

from engine.runtime.errors import ResourceError


def data_folder() -> Path:
    return Path(os.environ.get("CONTACTSCOPE_HOME") or appdirs.user_data_dir("contactscope", False))


def cache_folder() -> Path:
    home = os.environ.get("CONTACTSCOPE_HOME")
    return Path(home, "cache") if home else Path(appdirs.user_cache_dir("contactscope", False))


@contextmanager
def exclusive(folder: Path, wait: float = 0) -> Iterator[None]:
    """Creates the folder and keeps other ContactScopes out of it. The system ends the lock if this process dies."""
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
