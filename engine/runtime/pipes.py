"""Pipes as input. A pipe can be read only once, so it is copied to a temporary file, which lasts until the exit."""

import os
import stat
import sys
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from contactscope.runtime.errors import InputError

STANDARD_INPUT = Path("-")
_MAX_MEGABYTES = 1500
_copies: dict[tuple[int, int], Path] = {}


@cache
def _folder() -> TemporaryDirectory:
    return TemporaryDirectory(prefix="contactscope-")


def _identity(path: Path) -> tuple[int, int] | None:
    """Returns the device and inode of a pipe or of standard input, and None for anything else."""
    try:
        status = os.fstat(sys.stdin.fileno()) if path == STANDARD_INPUT else path.stat()
    except (OSError, ValueError):
        return None
    is_stream = path == STANDARD_INPUT or stat.S_ISFIFO(status.st_mode)
    return (status.st_dev, status.st_ino) if is_stream else None


def is_pipe(path: Path) -> bool:
    """Returns whether the path is a pipe, or "-" for standard input."""
    return _identity(path) is not None


def existing_copy(path: Path) -> Path | None:
    """Returns the copy of a pipe that has been read. It never waits for one that has not."""
    identity = _identity(path)
    return _copies.get(identity) if identity else None


def rereadable(path: Path) -> Path:
    """Returns the path itself; or for a pipe, a file with all that came through it."""
    identity = _identity(path)
    if identity is None:
        return path
    if identity not in _copies:
        copy = Path(_folder().name, str(len(_copies)))
        opened = nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else open(path, "rb")  # noqa: SIM115
        with opened as pipe, open(copy, "wb") as file:
            while block := pipe.read(1 << 20):
                file.write(block)
                if file.tell() > _MAX_MEGABYTES * 1e6:
                    raise InputError(f"{path} sends over {_MAX_MEGABYTES:,} MB, the limit for a pipe. Give a file.")
        _copies[identity] = copy
    return _copies[identity]
