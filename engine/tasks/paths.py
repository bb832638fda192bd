"""How a user may name files."""

import os
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

AnyPath = str | PathLike[str]


def as_path(path: AnyPath) -> Path:
    """Returns the path. In text, "~" is the user's own folder, as in a shell."""
    return Path(os.path.expanduser(path) if isinstance(path, str) else path)


def as_paths(paths: AnyPath | Iterable[AnyPath] | None) -> list[Path]:
    """Returns none, one or several paths as a list."""
    if paths is None:
        return []
    return [as_path(paths)] if isinstance(paths, str | PathLike) else list(map(as_path, paths))
