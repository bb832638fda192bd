"""Projects and cached results: a zip of one JSON document and NumPy arrays. No pickle."""

import json
import zipfile
import zlib
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from engine.formats.files import open_unpacked, replacing
from engine.model.alignment import Alignment
from engine.model.contact_map import ContactMap
from engine.model.distogram import Distogram, LocalStructure
from engine.model.project import Homologs, Project, Record, Rung, SearchSettings, Settings
from engine.model.structure import Chain, Folding, Model, Structure
from engine.model.target import Target
from engine.runtime.errors import InputError
from engine.runtime.memory import available_memory

VERSION = 1
PROJECT_SUFFIX = ".contactscope"
Content = TypeVar("Content")
_TYPES = {
    kind.__name__: kind
    for kind in (
        *(Project, Record, Settings, SearchSettings, Target, Homologs, Rung, Alignment),
        *(ContactMap, Distogram, LocalStructure, Structure, Chain, Folding, Model),
    )
}


def _encode(value: Any, archive: zipfile.ZipFile) -> Any:
    """Every JSON object has one key, which names its type."""
    if isinstance(value, np.ndarray):
        name = f"arrays/{len(archive.filelist)}.npy"
        with archive.open(name, "w", force_zip64=True) as member:
            np.save(member, value, allow_pickle=False)
        return {"array": name}
    if is_dataclass(value):
        return {
            type(value).__name__: {each.name: _encode(getattr(value, each.name), archive) for each in fields(value)}
        }
    if isinstance(value, dict):
        return {"dict": {key: _encode(item, archive) for key, item in value.items()}}
    return [_encode(item, archive) for item in value] if isinstance(value, tuple | list) else value


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return tuple(_decode(item, archive) for item in value)
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    if kind == "array":
        with archive.open(content) as member:
            return np.lib.format.read_array(member, allow_pickle=False)
    items = {key: _decode(item, archive) for key, item in content.items()}
    return items if kind == "dict" else _TYPES[kind](**items)


def write_archive(path: Path, content: object) -> None:
    with (
        replacing(path) as temporary,
        zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr("contactscope.json", json.dumps({"version": VERSION, "content": _encode(content, archive)}))


def read_archive(path: Path, kind: type[Content]) -> Content:
    try:
        with open_unpacked(path) as (_, file), zipfile.ZipFile(file) as archive:
            if (size := sum(member.file_size for member in archive.filelist)) > available_memory():
                raise InputError(f"{path} unpacks to {size / 1e9:.1f} GB, which is more than the free memory.")
            document = json.loads(archive.read("contactscope.json"))
            if document["version"] > VERSION:
                raise InputError(f"{path} was saved by a newer ContactScope. Update this one to open it.")
            content = _decode(document["content"], archive)
        if not isinstance(content, kind):
            raise TypeError(type(content))
        return content
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, NotImplementedError) as error:
        raise InputError(f"{path} is damaged, or is not a ContactScope project. Open another copy of it.") from error
