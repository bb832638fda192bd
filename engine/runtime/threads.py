"""Spreads kernels that release the GIL over the cores this process may use."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import psutil

Item = TypeVar("Item")
Output = TypeVar("Output")


def thread_count() -> int:
    """OMP_NUM_THREADS if set, as torch reads it too; else the cores that the system or scheduler allows."""
    requested = os.environ.get("OMP_NUM_THREADS", "")
    if requested.isdigit() and int(requested) > 0:
        return int(requested)
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1


def parallel_map(function: Callable[[Item], Output], items: Iterable[Item]) -> list[Output]:
    """Results in order. The first exception drops the items not yet started."""
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(function, items))
