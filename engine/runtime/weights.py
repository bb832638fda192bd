"""The trained weights that ship with the product. Importing this module does not import torch."""

import hashlib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from contactscope.resources import FOLDER
from contactscope.runtime.errors import ResourceError

if TYPE_CHECKING:
    from torch import Tensor

WEIGHTS = FOLDER / "weights"
_HEADER_LENGTH_BYTES = 8  # a safetensors file is the header's length, the JSON header, then the tensor data
_DIGEST_DIGITS = 16


def weights_file(name: str) -> Path:
    """Returns the path of the named weights file."""
    return WEIGHTS / f"{name}.safetensors"


def load_weights(name: str) -> dict[str, "Tensor"]:
    """Returns the named file's tensors by key, in float32 on the CPU."""
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    file = weights_file(name)
    try:
        tensors = load_file(file, backend="pread")  # Windows cannot replace a file that is mapped
        return {key: tensor.float() for key, tensor in tensors.items()}
    except (OSError, SafetensorError) as error:
        raise ResourceError(f"{file} is missing or damaged. Install ContactScope again.") from error


def weights_digest(name: str) -> str:
    """Returns the first 16 hex digits of the SHA-256 of the named file's tensor data, or "missing" if it is unreadable.

    The header is left out, so that a change to the metadata alone does not change the digest.
    """
    file = weights_file(name)
    try:
        status = file.stat()
        return _tensor_digest(file, status.st_size, status.st_mtime_ns)
    except (OSError, EOFError):
        return "missing"


@cache
def _tensor_digest(file: Path, size: int, mtime_ns: int) -> str:
    """The size and the time are part of the cache's key, so that a changed file is read again."""
    with open(file, "rb") as content:
        header_length = int.from_bytes(content.read(_HEADER_LENGTH_BYTES), "little")
        data_start = _HEADER_LENGTH_BYTES + header_length
        if data_start > size:
            raise EOFError(f"{file} ends inside its header")
        content.seek(data_start)
        return hashlib.sha256(content.read()).hexdigest()[:_DIGEST_DIGITS]
