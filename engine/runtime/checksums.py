"""SHA-256 checksums of content and of files."""

import hashlib
from functools import lru_cache
from pathlib import Path

import numpy as np

from contactscope.runtime.file_versions import Version, version_of
from contactscope.runtime.pipes import existing_copy, rereadable

UNKNOWN = "unknown"
"""Stands for the checksum of a file that cannot be read, or that an older release did not record."""
_READ_WHOLE = 64_000_000  # bytes
_SAMPLES, _SAMPLE_BYTES = 64, 1 << 16


def checksum(*parts: str | bytes | np.ndarray) -> str:
    """Returns the checksum of the parts, one after another."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(np.ascontiguousarray(part).data)
        else:
            digest.update(part.encode() if isinstance(part, str) else part)
    return digest.hexdigest()


def file_checksum(path: Path) -> str:
    """Returns the checksum of all of a file."""
    with open(rereadable(path), "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=20_000)
def _input_checksum(path: Path, version: Version) -> str:
    if version.size <= _READ_WHOLE:
        return file_checksum(path)
    samples = []
    with open(path, "rb") as file:
        for start in np.linspace(0, version.size - _SAMPLE_BYTES, _SAMPLES).astype(int):
            file.seek(start)
            samples.append(file.read(_SAMPLE_BYTES))
    return checksum(f"{version.size} {version.modified}", *samples)


def input_checksum(path: Path) -> str:
    """Returns a checksum that changes when an input file does, or `UNKNOWN` if the file cannot be read.

    A database can be far too large to read for this. So past 64 MB, its size, date and samples stand for it.
    """
    path = existing_copy(path) or path
    try:
        version = version_of(path) if path.is_file() else None
        return _input_checksum(path.absolute(), version) if version else UNKNOWN
    except (OSError, ValueError):
        return UNKNOWN
