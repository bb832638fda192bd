"""Refuses a job that cannot fit, before it starts."""

from collections.abc import Callable
from pathlib import Path

import psutil

from engine.runtime.errors import InputError

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def available_memory() -> int:
    """Returns the free memory in bytes, within any limit that a container or `ulimit -v` sets."""
    process = psutil.Process()
    used = process.memory_info()
    headroom = [psutil.virtual_memory().available]
    if hasattr(psutil, "RLIMIT_AS") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        headroom.append(limit - used.vms)
    if _CONTAINER_LIMIT.exists() and (text := _CONTAINER_LIMIT.read_text().strip()).isdigit():
        headroom.append(int(text) - used.rss)
    return max(0, min(headroom))


def require_memory(stage: str, length: int, bytes_for: Callable[[int], float]) -> None:
    """Raises `InputError` if a stage will not fit in the free memory, saying how many residues would.

    `bytes_for` estimates the stage's need for a number of residues.
    """
    available = available_memory()
    if bytes_for(length) > available:
        longest_that_fits = sum(bytes_for(size) <= available for size in range(1, length))
        raise InputError(
            f"{stage} needs about {bytes_for(length) / 1e9:.1f} GB for {length:,} residues, and "
            f"{available / 1e9:.1f} GB is free: enough for {longest_that_fits:,} residues. "
            "Use one domain, or free some memory."
        )
