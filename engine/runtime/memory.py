"""Refuses a job that cannot fit, before it starts."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

from contactscope.runtime.errors import InputError

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def _group_limits() -> Iterator[int]:
    """Yields the bytes that this process's control group, and each group above it, may use. Both versions are read."""
    if not _OWN_GROUPS.exists():
        return
    for line in _OWN_GROUPS.read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        root, name = (_GROUPS / controllers, "memory.limit_in_bytes") if controllers else (_GROUPS, "memory.max")
        group = Path(path.lstrip("/"))
        for file in (root / folder / name for folder in (group, *group.parents)):
            if os.access(file, os.R_OK) and (text := file.read_text().strip()).isdigit():
                yield int(text)


def available_memory() -> int:
    """Returns the free memory in bytes, within any limit that a container, a scheduler or `ulimit -v` sets."""
    process = psutil.Process()
    used = process.memory_info()
    headroom = [psutil.virtual_memory().available]
    if hasattr(psutil, "RLIMIT_AS") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        headroom.append(limit - used.vms)
    headroom += [limit - used.rss for limit in _group_limits()]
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
