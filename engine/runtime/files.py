"""Reading text within a size limit, and writing files whole or not at all."""

import errno
import gzip
import io
import os
import re
import stat
import sys
import time
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, cast

import webencodings

from contactscope.runtime.errors import InputError
from contactscope.runtime.pipes import is_pipe, rereadable

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PACKED_SUFFIXES = (".gz", ".zst")
MAYBE_PACKED = r"(?:\.gz|\.zst)?"
"""A pattern for the end of a file's name."""
_GZIP_MAGIC = b"\x1f\x8b"
_ZSTANDARD_MAGIC = b"\x28\xb5\x2f\xfd"
_WINDOWS_IN_USE = (5, 32, 1224)  # access denied, sharing violation, and mapped by a process
_PAUSES_SECONDS = (0.01, 0.04, 0.15, 0.3, 0.5, 1, 1)  # between attempts on a file that is in use
_BLOCK_BYTES = 1 << 20


def stem_of(path: Path) -> str:
    """Returns the file's name without its suffixes, such as ".pdb.gz". A pipe's name says nothing: it is "input"."""
    return "input" if is_pipe(path) else re.sub(rf"(\.\w+)?{MAYBE_PACKED}$", "", path.name, count=1)


def _unpacked(file: io.BufferedReader) -> BinaryIO:
    start = file.peek(len(_ZSTANDARD_MAGIC))
    if start.startswith(_GZIP_MAGIC):
        return cast(BinaryIO, gzip.GzipFile(fileobj=file))
    if start.startswith(_ZSTANDARD_MAGIC):
        return cast(BinaryIO, zstd.ZstdFile(file))
    return file


@contextmanager
def open_unpacked(path: Path) -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """Yields the file's content, out of any gzip or Zstandard, and the file itself. Read errors name the file."""
    try:
        with open(rereadable(path), "rb") as file:
            yield _unpacked(file), file
    except (EOFError, zlib.error, gzip.BadGzipFile, zstd.ZstdError) as error:
        raise InputError(f"{path}: the compressed file is damaged or cut short. Download or copy it again.") from error
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from error


def decode_lines(blocks: Iterable[bytes]) -> Iterator[str]:
    """Yields the lines of a text, without trailing space. It is UTF-8, unless its byte-order mark says UTF-16."""
    texts, _ = webencodings.iter_decode(blocks, "utf-8")
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    unfinished = list[str]()
    for text in texts:
        *lines, rest = newlines.decode(text).replace("\xa0", " ").replace("\ufeff", "").split("\n")
        if lines:
            lines[0] = "".join(unfinished) + lines[0]
            unfinished = []
            yield from map(str.rstrip, lines)
        unfinished.append(rest)
    if any(unfinished):
        yield "".join(unfinished).rstrip()


def read_lines(path: Path, megabytes: int, keep_nul: bool = False) -> Iterator[str]:
    """Yields the file's lines. The size is checked before any is parsed. NUL ends a record in some databases' dumps."""
    with open_unpacked(path) as (content, _):
        size = 0
        has_nul = False
        while block := content.read(_BLOCK_BYTES):
            size += len(block)
            has_nul = has_nul or b"\0" in block
            if size > megabytes * 1e6:
                raise InputError(
                    f"{path} holds over {megabytes:,} MB, the limit for this kind of file. Use a part of it."
                )
        content.seek(0)
        lines = decode_lines(iter(partial(content.read, _BLOCK_BYTES), b""))
        yield from lines if keep_nul or not has_nul else (line.replace("\0", "") for line in lines)


def quoted(text: str, limit: int = 40) -> str:
    """Returns the start of a user's text for a message, in quotes, with nothing that cannot be printed."""
    printable = "".join(
        character if character.isprintable() and character != "\ufffd" else "?" for character in " ".join(text.split())
    )
    return f"“{printable[:limit]}…”" if len(printable) > limit else f"“{printable}”"


def _once_free(change: Callable[[], object], path: Path) -> None:
    """Makes a change that Windows refuses while the file is open, as it briefly is in a virus scanner or a sync."""
    for pause in _PAUSES_SECONDS:
        try:
            change()
        except OSError as error:
            if getattr(error, "winerror", None) not in _WINDOWS_IN_USE or path.is_dir():
                raise
            time.sleep(pause)
        else:
            return
    raise OSError(errno.EBUSY, "Another program has this file open", str(path))


def move(source: Path, destination: Path) -> Path:
    """Returns `destination`, after the file has taken its place."""
    _once_free(partial(source.replace, destination), destination)
    return destination


def delete(path: Path) -> None:
    """Deletes the file, if there is one."""
    _once_free(partial(path.unlink, missing_ok=True), path)


def _create_like(temporary: Path, original: Path) -> None:
    """Creates an empty file with the original's permissions, before any content could be read from it."""
    if not os.access(original, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    status = original.stat()
    temporary.touch(0o600)
    if hasattr(os, "chown"):
        with suppress(OSError):  # the group is kept where the user belongs to it
            os.chown(temporary, -1, status.st_gid)
    with suppress(OSError):  # some file systems have no modes
        temporary.chmod(stat.S_IMODE(status.st_mode))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary path to write to, which takes the file's place once it is whole.

    The file keeps its permissions, and a symbolic link keeps pointing to it. A device or a pipe is written directly.
    """
    if path.is_char_device() or path.is_fifo():
        yield path
        return
    destination = Path(os.path.realpath(path))
    temporary = destination.with_name(f".{uuid.uuid4().hex[:12]}.part")
    try:
        if destination.is_file():
            _create_like(temporary, destination)
        yield temporary
        with open(temporary, "rb+") as file:
            os.fsync(file.fileno())
        move(temporary, destination)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        if temporary.exists():
            delete(temporary)


def remove_leftovers(folder: Path) -> None:
    """Deletes the temporary files of a process that was killed. The caller must hold the folder's lock."""
    for file in folder.glob(f".{'[0-9a-f]' * 12}.part"):
        delete(file)


def write_text(path: Path, text: str) -> None:
    """Writes UTF-8 with LF line ends, whole or not at all."""
    with replacing(path) as temporary:
        temporary.write_text(text, "utf-8", newline="\n")
