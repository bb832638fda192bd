"""The one HTTP client. It trusts the system's certificates, and identifies ContactScope to the server."""

import hashlib
import shutil
import ssl
from collections.abc import Iterator
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import truststore

from contactscope import __version__
from contactscope.runtime.errors import InputError, ResourceError
from contactscope.runtime.job import Job

NETWORK_ERRORS = (OSError, HTTPException)
"""A disk's errors are `OSError`s too, so catch these only around code that writes no file."""
_TIMEOUT_SECONDS = 20
_NETWORK_READ_BYTES = 1 << 18
_DISK_READ_BYTES = 1 << 22
_MOST_BYTES = 1500e6  # of an answer that is held in memory


class Interrupted(ResourceError):
    """A download has stopped short. The message is the cause alone."""


class NotFound(InputError):
    """The server has nothing at an address. The message is the cause alone."""


def request(
    url: str, data: bytes | None = None, headers: dict[str, str] | None = None, contact: str = ""
) -> HTTPResponse:
    """Returns the open response to a GET, or to a POST of `data`. `contact` is added to the user agent."""
    if not url.startswith(("http://", "https://")):
        raise InputError(f"“{url}” is not a web address. Give one that starts with https://.")
    agent = {"User-Agent": f"contactscope/{__version__} {contact}".strip()}
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return urlopen(Request(url, data, agent | (headers or {})), timeout=_TIMEOUT_SECONDS, context=context)


def cause_of(error: Exception) -> str:
    """Returns a few words on why a request failed."""
    reason = getattr(error, "reason", None)
    if isinstance(reason, ssl.SSLCertVerificationError):
        return f"this computer does not trust the server's certificate: {reason.verify_message}"
    return str(reason if isinstance(reason, Exception) else error)


def _blocks(url: str, start: int) -> Iterator[tuple[int, bytes]]:
    """Yields each block of a file with its position: from `start`, or from 0 if the server cannot resume."""
    try:
        with request(url, headers={"Range": f"bytes={start}-"}) as response:
            position = start if response.status == HTTPStatus.PARTIAL_CONTENT else 0
            while block := response.read1(_NETWORK_READ_BYTES):
                yield position, block
                position += len(block)
    except NETWORK_ERRORS as error:
        raise Interrupted(cause_of(error)) from error
    raise Interrupted("the server sent too little")


def receive(url: str, partial: Path, size: int, job: Job) -> None:
    """Adds to the partial file until it has `size` bytes. Raises `Interrupted` once an attempt gets no further."""
    partial.touch()
    if shutil.disk_usage(partial.parent).free < size - partial.stat().st_size:
        raise ResourceError(
            f"{partial.parent} lacks the {size / 1e9:.1f} GB for this download. Choose another folder, or free space."
        )
    while (received := partial.stat().st_size) < size:
        try:
            with open(partial, "r+b") as file:
                for position, block in _blocks(url, received):
                    file.seek(position)
                    file.write(block)
                    job.progress(file.tell() / size)
                    if file.tell() >= size:
                        break
        except Interrupted:
            if partial.stat().st_size == received:
                raise


def file_digest(file: Path, algorithm: str, job: Job) -> str:
    """Returns a file's checksum in hexadecimal, reporting progress as it is read."""
    digest = hashlib.new(algorithm, usedforsecurity=False)
    size = file.stat().st_size
    with open(file, "rb") as content:
        while block := content.read(_DISK_READ_BYTES):
            digest.update(block)
            job.progress(content.tell() / size)
    return digest.hexdigest()


def get(url: str, job: Job) -> bytes:
    """Returns what is at the address. Raises `NotFound`, or `Interrupted` for any other failure."""
    content = bytearray()
    try:
        with request(url) as response:
            size = response.length or 0
            while block := response.read1(_NETWORK_READ_BYTES):
                content += block
                job.progress(len(content) / size if size else 0)
                if len(content) > _MOST_BYTES:
                    raise Interrupted(f"the answer is over {_MOST_BYTES / 1e6:,.0f} MB")
    except NETWORK_ERRORS as error:
        is_unknown = isinstance(error, HTTPError) and error.code in (HTTPStatus.NOT_FOUND, HTTPStatus.BAD_REQUEST)
        raise (NotFound if is_unknown else Interrupted)(cause_of(error)) from error
    if len(content) < size:
        raise Interrupted("the server sent too little")
    return bytes(content)
