"""Keeps what was parsed from a file for its next use, as long as the file does not change."""

import threading
from pathlib import Path
from typing import Generic, TypeVar

from contactscope.runtime.file_versions import Version, version_of

Content = TypeVar("Content")


class KeptFiles(Generic[Content]):
    """Past `most_bytes`, the oldest are dropped. The newest always stays."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._kept: dict[Path, tuple[Version | None, Content, int]] = {}
        self._bytes = 0
        self._lock = threading.RLock()

    def get(self, path: Path) -> Content | None:
        """Returns what was kept of the file, if it is unchanged."""
        version, content, _ = self._kept.get(path.absolute(), (None, None, 0))
        return content if version and version == version_of(path) else None

    def put(self, path: Path, version: Version | None, content: Content, size: int) -> None:
        """Keeps the content, of `size` bytes, that this version of the file has."""
        with self._lock:
            self.drop(path)
            while self._kept and self._bytes + size > self._most_bytes:
                self.drop(next(iter(self._kept)))
            self._kept[path.absolute()] = version, content, size
            self._bytes += size

    def drop(self, path: Path) -> None:
        """Forgets the file."""
        with self._lock:
            _, _, size = self._kept.pop(path.absolute(), (None, None, 0))
            self._bytes -= size
