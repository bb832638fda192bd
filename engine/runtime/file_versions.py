"""Tells whether a file has been written, without reading it."""

import ctypes
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from contactscope.runtime.pipes import rereadable


class Version(NamedTuple):
    """What changes when a file is written."""

    size: int
    modified: int
    changed: int
    """Unlike the date of modification, a copy cannot set this back."""


def _change_time(path: Path) -> int:
    """On Windows, `stat` gives the time of creation in its place."""
    if sys.platform != "win32":
        return path.stat().st_ctime_ns
    import msvcrt

    basic_info = (ctypes.c_int64 * 5)()  # the times of creation, access, writing and change; and the attributes
    with open(path, "rb") as file:
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(file.fileno()))
        ctypes.windll.kernel32.GetFileInformationByHandleEx(handle, 0, basic_info, ctypes.sizeof(basic_info))
    return basic_info[3]


def version_of(path: Path) -> Version | None:
    """Returns the file's version, or None if it cannot be reached."""
    with suppress(OSError):
        file = rereadable(path)
        status = file.stat()
        return Version(status.st_size, status.st_mtime_ns, _change_time(file))
    return None
