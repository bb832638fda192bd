"""Makes it cheaper for large tensors to come and go, as they do all the time. This has an effect on Linux only."""

import ctypes
import os
import sys

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # glibc's names for them begin with M_
_KEPT_BYTES = 512 << 20
_LARGEST_REUSED_BYTES = 192 << 20


def use_huge_pages() -> None:
    """Asks torch for them, if the system has them. Call it before torch is imported."""
    if os.path.exists("/sys/kernel/mm/transparent_hugepage"):
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")


def reuse_freed_memory() -> None:
    """Keeps some freed memory for the next tensor, in place of handing it back and having it zeroed again."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        libc.mallopt(_MMAP_THRESHOLD, _LARGEST_REUSED_BYTES)
        libc.mallopt(_TRIM_THRESHOLD, _KEPT_BYTES)
