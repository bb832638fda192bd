"""Spreads kernels that release the GIL over the cores this process may use."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import psutil

Item = TypeVar("Item")
Output = TypeVar("Output")


def thread_count() -> int:
    """Returns OMP_NUM_THREADS if it is set, since torch obeys it too; else the cores that this process may use."""
    requested = os.environ.get("OMP_NUM_THREADS", "")
    if requested.isdigit() and int(requested) > 0:
        return int(requested)
    process = psutil.Process()
    if hasattr(process, "cpu_affinity"):  # not on macOS
        return len(process.cpu_affinity())
    return os.cpu_count() or 1


def parallel_map(function: Callable[[Item], Output], items: Iterable[Item], most: int | None = None) -> list[Output]:
    """Returns `function` of each item, in order, computed on threads. An exception drops the items not yet started."""
    with ThreadPoolExecutor(min(thread_count(), most or thread_count())) as pool:
        return list(pool.map(function, items))
