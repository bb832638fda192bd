"""How a user may name files and folders: by their paths, as zip archives, or by their ids in a database."""

import os
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from contactscope.formats.kinds import Kind, kind_of
from contactscope.inputs.fetching import fetch
from contactscope.inputs.zips import unpacked
from contactscope.model.identifiers import parse_identifier
from contactscope.runtime.job import Job

__all__ = ["fetch", "unpacked"]
"""What the window calls once it has asked."""

AnyPath = str | PathLike[str]


def as_path(path: AnyPath) -> Path:
    """Returns the path. In text, "~" is the user's own folder, as in a shell."""
    return Path(os.path.expanduser(path) if isinstance(path, str) else path)


def as_paths(paths: AnyPath | Iterable[AnyPath] | None) -> list[Path]:
    """Returns none, one or several paths as a list."""
    if paths is None:
        return []
    return [as_path(paths)] if isinstance(paths, str | PathLike) else list(map(as_path, paths))


def input_path(given: AnyPath, job: Job) -> Path:
    """Returns the file or folder to read. A zip is unpacked. Text that is an id, and no file's name, is fetched."""
    path = as_path(given)
    identifier = parse_identifier(given) if isinstance(given, str) and not os.path.lexists(path) else None
    if identifier:
        job.on_note(f"Fetching {identifier}.")
        return fetch(identifier, job)
    return unpacked(path, job) if path.is_file() and kind_of(path) == Kind.ZIP else path
