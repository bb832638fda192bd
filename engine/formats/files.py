"""Reading text within a size limit, and writing files whole or not at all."""

import gzip
import io
import os
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from engine.runtime.errors import InputError


@contextmanager
def open_unpacked(path: Path) -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """The file's content, unpacked if it is gzipped, and the file itself. Read errors name the file."""
    try:
        with open(path, "rb") as file:
            yield cast(BinaryIO, gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file), file
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path}: the gzip file is damaged or cut short. Download or copy it again.") from error
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from error


def read_lines(path: Path, megabytes: int) -> Iterator[str]:
    """Lines without their endings or NUL bytes. The size is checked before any line is parsed."""
    with open_unpacked(path) as (content, _):
        size = 0
        while block := content.read(1 << 20):
            size += len(block)
            if size > megabytes * 1e6:
                raise InputError(
                    f"{path} holds over {megabytes:,} MB, the limit for this kind of file. Use a part of it."
                )
        content.seek(0)
        text = io.TextIOWrapper(content, "utf-8", "replace")
        while line := text.readline(1 << 24):
            yield line.replace("\0", "").replace("\xa0", " ").lstrip("\ufeff\ufffd").rstrip()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path to write to, which takes the file's place once it is whole."""
    temporary = path.with_name(f".{uuid.uuid4().hex[:12]}.part")
    try:
        yield temporary
        with open(temporary, "rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        if temporary.exists():
            temporary.unlink()


def remove_leftovers(folder: Path) -> None:
    """The temporary files of a process that was killed. The caller must hold the folder's lock."""
    for file in folder.glob(f".{'[0-9a-f]' * 12}.part"):
        file.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, "utf-8", newline="\n")
