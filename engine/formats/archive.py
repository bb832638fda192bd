"""A zip file of one JSON document and NumPy arrays, with no pickle. Projects and stored results are such files."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from contactscope.runtime.errors import InputError
from contactscope.runtime.files import open_unpacked, replacing
from contactscope.runtime.memory import available_memory

Document = dict[str, Any]
Arrays = dict[str, np.ndarray]
MALFORMED = (LookupError, ValueError, TypeError, AttributeError)
"""What reading a document raises when it does not follow its schema."""
_DOCUMENT = "contactscope.json"


class Archive:
    """An open archive. Arrays are kept in groups, to which the document refers by name."""

    def __init__(self, file: zipfile.ZipFile) -> None:
        self._file = file

    def write_document(self, document: Document) -> None:
        """Stores the archive's one JSON document."""
        self._file.writestr(_DOCUMENT, json.dumps(document))

    def read_document(self) -> Document:
        """Returns the archive's one JSON document."""
        return json.loads(self._file.read(_DOCUMENT))

    def write_arrays(self, arrays: Arrays) -> dict[str, str]:
        """Stores the arrays. Returns the name of the zip member that holds each."""
        members = {}
        for name, array in arrays.items():
            members[name] = f"arrays/{len(self._file.filelist)}-{name}.npy"
            with self._file.open(members[name], "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
        return members

    def read_array(self, member: str) -> np.ndarray:
        """Returns the array in the named zip member."""
        with self._file.open(member) as content:
            return np.lib.format.read_array(content, allow_pickle=False)

    def read_arrays(self, members: dict[str, str]) -> Arrays:
        """Returns the arrays for which `write_arrays` returned these names."""
        return {name: self.read_array(member) for name, member in members.items()}


@contextmanager
def writing_archive(path: Path) -> Iterator[Archive]:
    """Yields an empty archive, which takes the file's place once it is whole."""
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        yield Archive(file)


@contextmanager
def reading_archive(path: Path) -> Iterator[Archive]:
    """Yields the archive. Damage that shows while it is read, or decoded, is reported as bad input."""
    try:
        with open_unpacked(path) as (_, raw), zipfile.ZipFile(raw) as file:
            size = sum(member.file_size for member in file.filelist)
            if size > available_memory():
                raise InputError(f"{path} unpacks to {size / 1e9:.1f} GB, which is more than the free memory.")
            yield Archive(file)
    except (zipfile.BadZipFile, zlib.error, NotImplementedError, *MALFORMED) as error:
        raise InputError(f"{path} is damaged, or is not a ContactScope project. Open another copy of it.") from error
