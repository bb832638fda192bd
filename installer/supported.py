"""Which Pythons and computers all the libraries have wheels for. Any Python 3.8 can run this."""

from __future__ import annotations

import ctypes
import platform
import sys
import sysconfig
from pathlib import Path

OLDEST_PYTHON = (3, 11)
NEWEST_PYTHON = (3, 14)
LONGEST_WINDOWS_FOLDER = 90
"""Windows allows a path 259 characters, and those within the checkout have up to 165."""
_OLDEST_MACOS = 14
_OLDEST_GLIBC = {"x86_64": (2, 28), "aarch64": (2, 31)}
_GET_PYTHON = "Get Python {}.{} from https://www.python.org/downloads/".format(*NEWEST_PYTHON)
_VISUAL_CPP_LIBRARIES = ("msvcp140.dll", "msvcp140_atomic_wait.dll", "vcruntime140_1.dll", "vcruntime140_threads.dll")
_VISUAL_CPP_INSTALLER = "https://aka.ms/vs/17/release/vc_redist.x64.exe"


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".") if part.isdigit())


def _python_fault() -> str:
    version = platform.python_version()
    if not OLDEST_PYTHON <= _numbers(version)[:2] <= NEWEST_PYTHON:
        wanted = "{}.{} to {}.{}".format(*OLDEST_PYTHON, *NEWEST_PYTHON)
        return f"Its libraries are built for Python {wanted}, and this is {version}. {_GET_PYTHON}."
    if platform.python_implementation() != "CPython" or sysconfig.get_config_var("Py_GIL_DISABLED"):
        return f"Its libraries are not built for PyPy, or for a free-threaded Python. {_GET_PYTHON}."
    if sys.maxsize < 2**32:
        return f"It needs a 64-bit Python, and this one is 32-bit. {_GET_PYTHON}."
    return ""


def _mac_fault() -> str:
    version, _, machine = platform.mac_ver()
    if machine != "arm64":
        return (
            "PyTorch needs a Mac with Apple silicon, and this Python is for Intel. "
            f"If the Mac has Apple silicon: {_GET_PYTHON}."
        )
    if _numbers(version) < (_OLDEST_MACOS,):
        return f"PyTorch needs macOS {_OLDEST_MACOS} or later, and this is {version}. Update macOS."
    return ""


def _linux_fault() -> str:
    machine = platform.machine()
    if machine not in _OLDEST_GLIBC:
        return f"PyTorch is built for x86-64 and ARM64 processors, and this one is {machine}."
    library, version = platform.libc_ver()
    if library != "glibc" or _numbers(version) < _OLDEST_GLIBC[machine]:
        wanted = "{}.{}".format(*_OLDEST_GLIBC[machine])
        return f"Its libraries need a Linux with glibc {wanted} or later. Use a container of Debian 12 or Ubuntu 24.04."
    return ""


def _has_library(name: str) -> bool:
    try:
        ctypes.CDLL(name)
    except OSError:
        return False
    return True


def _windows_fault(checkout: Path) -> str:
    if sysconfig.get_platform() != "win-amd64":
        return (
            f"Its libraries are not built for Windows on ARM. {_GET_PYTHON}: the “64-bit” installer, not the “ARM64” "
            "one. Windows 11 runs that on ARM too."
        )
    if len(str(checkout)) > LONGEST_WINDOWS_FOLDER:
        return (
            f"The path of its folder has {len(str(checkout))} characters, and Windows leaves room for "
            f"{LONGEST_WINDOWS_FOLDER}. Move the folder, to {Path.home() / 'contactscope'} for example."
        )
    if not all(map(_has_library, _VISUAL_CPP_LIBRARIES)):
        return f"PyTorch needs Microsoft's latest Visual C++ libraries. Install them from {_VISUAL_CPP_INSTALLER}."
    return ""


def why_unsupported(checkout: Path) -> str:
    """Returns why the libraries cannot be installed in the checkout with this Python, and what to get; or nothing."""
    if fault := _python_fault():
        return fault
    system = platform.system()
    if system == "Darwin":
        return _mac_fault()
    if system == "Linux":
        return _linux_fault()
    if system == "Windows":
        return _windows_fault(checkout)
    return f"PyTorch is built for Linux, Windows and macOS, and this is {system}."
