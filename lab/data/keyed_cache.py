"""Cache files whose names change with whatever made them, so that a stale one is never read."""

import inspect
from pathlib import Path
from types import ModuleType

import torch

from contactscope.runtime.checksums import checksum
from contactscope.runtime.files import replacing
from lab.data.chains import CACHE

_KEY_LENGTH = 10


def key_of(*makers: ModuleType | str | bytes) -> str:
    """Returns a short checksum of modules' source code, and of any other text."""
    parts = (inspect.getsource(maker) if isinstance(maker, ModuleType) else maker for maker in makers)
    return checksum(*parts)[:_KEY_LENGTH]


def keyed_folder(kind: str, *makers: ModuleType | str) -> Path:
    """Returns the folder for one kind of result, as these modules and weights compute it."""
    return CACHE / f"{kind}-{key_of(*makers)}"


def save(value: object, file: Path) -> None:
    """Writes a value with `torch.save`, whole or not at all."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with replacing(file) as temporary:
        torch.save(value, temporary)
