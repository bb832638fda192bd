"""Compiles kernels with numba, through a cache on disk that is made again if it is damaged."""

import pickle
import zlib
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import caching, serialize
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


class _CheckedFiles(caching.IndexDataCacheFile):
    """Damage counts as a miss. Numba's own files carry no checksum, and it would run damaged machine code."""

    def _load_index(self) -> dict:
        try:
            return super()._load_index()
        except Exception:  # unpickling can raise anything
            return {}

    def _save_data(self, name: str, data: object) -> None:
        packed = serialize.dumps(data)
        super()._save_data(name, (zlib.crc32(packed), packed))

    def _load_data(self, name: str) -> object:
        try:
            checksum, packed = super()._load_data(name)
            return pickle.loads(packed) if zlib.crc32(packed) == checksum else None
        except Exception:
            return None


class _QuickCache(caching.FunctionCache):
    """Loads machine code with numba's runtime alone. Numba's own would set up the whole compiler, which takes 0.3 s."""

    def load_overload(self, sig: object, target_context: object) -> object:
        """Returns the compiled function, or None if it is not in the cache."""
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def cached_kernel(**options: Any) -> Callable[[Function], Function]:
    """Returns `numba.njit` with these options, cached, for a function that may then run on any thread."""

    def compiled(function: Function) -> Function:
        dispatcher: Any = numba.njit(nogil=True, cache=True, **options)(function)
        dispatcher._cache.__class__ = _QuickCache
        dispatcher._cache._cache_file.__class__ = _CheckedFiles
        return dispatcher

    return compiled
