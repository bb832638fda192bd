"""Remembers whether a quick way to compute agrees, on this computer, with float32 on its CPU."""

import json
import os
import platform
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import torch

from contactscope import __version__
from contactscope.runtime.checksums import checksum
from contactscope.runtime.files import write_text
from contactscope.runtime.folders import cache_folder

_INSTRUCTION_LIMITS = ("ATEN_CPU_CAPABILITY", "ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA")


def disagreement(name: str, found: np.ndarray, expected: np.ndarray, tolerance: float) -> str:
    """Returns how far the named result is from the expected one, if that is over this share of it; or nothing."""
    error = np.linalg.norm(found - expected) / np.linalg.norm(expected)
    if not np.isfinite(error):
        return f"in a test, {name} was not a number"
    return f"in a test, {name} was wrong by {error:.0%}" if error > tolerance else ""


def error_text(error: Exception) -> str:
    """Returns the first line of an error's message, to stand within a sentence."""
    return str(error).partition("\n")[0].rstrip(". ") or type(error).__name__


def _circumstances() -> list[str]:
    """Returns all that could change a check's outcome. The computers of a cluster share one cache."""
    computer = [platform.node(), platform.machine(), platform.release(), platform.version()]
    return [__version__, torch.__version__, *computer, *(os.environ.get(name, "") for name in _INSTRUCTION_LIMITS)]


def remembered_fault(subject: str, check: Callable[[], str]) -> str:
    """Returns what `check` finds wrong with the subject, or nothing. It runs once, and again after any update.

    An exception is a fault too, but is not remembered: a GPU may only be busy.
    """
    file = cache_folder() / "checks" / f"{checksum(repr([subject, *_circumstances()]))[:16]}.json"
    with suppress(OSError, ValueError, LookupError, TypeError):
        return json.loads(file.read_bytes())["fault"]
    try:
        fault = check()
    except Exception as error:  # a private operator or a driver can raise anything
        return error_text(error)
    with suppress(OSError):  # the check then runs each time
        file.parent.mkdir(parents=True, exist_ok=True)
        write_text(file, json.dumps({"subject": subject, "fault": fault}))
    return fault
