"""Keeps a large FASTA database in the cache as arrays, so that it is unpacked and parsed only once."""

import io
import shutil
import zipfile
from collections.abc import Generator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

import numpy as np

from contactscope.runtime.checksums import checksum, input_checksum
from contactscope.runtime.errors import ResourceError
from contactscope.runtime.files import delete, open_unpacked, remove_leftovers, replacing
from contactscope.runtime.folders import cache_folder, exclusive
from contactscope.runtime.job import Job
from contactscope.search.chunks import Chunk, read_chunks

_FORMAT = 1  # raise it when `Chunk`, or how a file is cut into chunks, changes
_SMALLEST_BYTES = 20e6  # of a database that is worth preparing
_PACKING_RATIO = 2.5  # at most, for compressed protein sequences
_SPARE_BYTES = 5e9  # that must stay free on the disk, besides as much again as the prepared database takes
_MOST_KEPT = 3

Parsed = tuple[Chunk, int]
"""A chunk, and how many of its records were skipped."""


def prepared_folder() -> Path:
    """Returns where prepared databases are kept."""
    return cache_folder() / "databases"


def _prefix(database: Path) -> str:
    return checksum(str(database.absolute()))[:16]


def forget(database: Path) -> None:
    """Deletes what was prepared from any version of this file."""
    for file in prepared_folder().glob(f"{_prefix(database)}-*.zip"):
        delete(file)


def _read(file: Path, job: Job) -> Generator[Parsed, None, None]:
    file.touch()
    with zipfile.ZipFile(file) as archive:
        members = archive.namelist()
        for done, name in enumerate(members):
            job.progress(done / len(members))
            content = io.BytesIO(archive.read(name))
            skipped, *arrays = (np.load(content) for _ in range(1 + len(Chunk._fields)))
            yield Chunk(*arrays), int(skipped)


def _has_room(database: Path) -> bool:
    with open_unpacked(database) as (content, file):
        size = database.stat().st_size * (1 if content is file else _PACKING_RATIO)
    return shutil.disk_usage(prepared_folder()).free > 2 * size + _SPARE_BYTES


def _parse_and_write(database: Path, file: Path, job: Job) -> Generator[Parsed, None, None]:
    """Yields nothing if the disk has too little room. Only a database that has been read to its end is kept."""
    with exclusive(file.parent):
        remove_leftovers(file.parent)
        forget(database)
        for unused in sorted(file.parent.glob("*.zip"), key=lambda own: -own.stat().st_mtime)[_MOST_KEPT - 1 :]:
            delete(unused)
        if not _has_room(database):
            return
        with replacing(file) as temporary, zipfile.ZipFile(temporary, "w") as archive:
            for number, (chunk, skipped) in enumerate(map(Chunk.parse, read_chunks(database, job))):
                with archive.open(str(number), "w") as member:
                    for array in (skipped, *chunk):
                        np.save(member, array)
                yield chunk, skipped


def database_chunks(database: Path, job: Job) -> Generator[Parsed, None, None]:
    """Yields a FASTA database's records. The cache only saves time, so wherever it fails, the file itself is read."""
    done = 0
    if database.is_file() and database.stat().st_size >= _SMALLEST_BYTES:
        file = prepared_folder() / f"{_prefix(database)}-{input_checksum(database)[:16]}-{_FORMAT}.zip"
        try:
            with closing(_read(file, job) if file.exists() else _parse_and_write(database, file, job)) as chunks:
                for parsed in chunks:
                    done += 1
                    yield parsed
            if done:
                return
        except zipfile.BadZipFile:
            with suppress(OSError):
                delete(file)
        except (OSError, ResourceError):
            pass
    yield from map(Chunk.parse, islice(read_chunks(database, job), done, None))
