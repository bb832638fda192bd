"""Unpacks a zip archive into the cache, so that it can be read as the folder that it was made of."""

import shutil
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from contactscope.formats.kinds import Kind, kind_of
from contactscope.inputs.folder_contents import folder_parts
from contactscope.model.target import safe_name
from contactscope.runtime.checksums import file_checksum
from contactscope.runtime.errors import InputError, ResourceError
from contactscope.runtime.files import stem_of
from contactscope.runtime.folders import cache_folder, exclusive
from contactscope.runtime.job import Job
from contactscope.runtime.pipes import rereadable

_MOST_BYTES = 8e9
_MOST_FILES = 50_000
_CACHE_BYTES = 2e9
_NEVER_READ = (".pkl", ".pickle", ".png")
_LOCK_SECONDS = 600


def _is_wanted(member: zipfile.ZipInfo) -> bool:
    """macOS adds a hidden twin of each file."""
    path = PurePosixPath(member.filename)
    is_hidden = path.name.startswith(".") or "__MACOSX" in path.parts
    return not (member.is_dir() or is_hidden or path.suffix in _NEVER_READ)


def _nothing_in(path: Path) -> InputError:
    return InputError(f"{path} is a zip archive with no alignments, sequences, structures or results. Give another.")


def _extract(path: Path, folder: Path, job: Job) -> None:
    try:
        with zipfile.ZipFile(rereadable(path)) as archive:
            members = list(filter(_is_wanted, archive.infolist()))
            size = sum(member.file_size for member in members)
            if not members:
                raise _nothing_in(path)
            if size > _MOST_BYTES or len(members) > _MOST_FILES:
                limits = f"{_MOST_BYTES / 1e9:.0f} GB or {_MOST_FILES:,} files"
                raise InputError(f"{path} holds over {limits}, the limit for a zip. Unpack it, and open the folder.")
            if size > shutil.disk_usage(folder.parent).free:
                raise ResourceError(f"{cache_folder()} lacks the {size / 1e9:.1f} GB to unpack {path}. Free space.")
            for done, member in enumerate(members):
                job.progress(done / len(members))
                archive.extract(member, folder)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path} is damaged or cut short. Download or copy it again.") from error
    except RuntimeError as error:
        raise InputError(
            f"{path} has a password, or an unusual compression. Unpack it, and open the folder."
        ) from error


def _drop_oldest(cache: Path) -> None:
    """Keeps the cache within its limit. The newest always stays."""
    size = 0
    for folder in sorted(cache.glob("*/"), key=lambda folder: -folder.stat().st_mtime):
        if size > _CACHE_BYTES:
            shutil.rmtree(folder, ignore_errors=True)
        else:
            size += sum(file.stat().st_size for file in folder.rglob("*"))


def unpacked(path: Path, job: Job) -> Path:
    """Returns the folder with the archive's files. The same archive always gives the same folder."""
    cache = cache_folder() / "unpacked"
    place = cache / file_checksum(path)[:12]
    name = safe_name(stem_of(path).removesuffix(".result"))
    with exclusive(cache, _LOCK_SECONDS, job):
        if not (place / name).is_dir():
            with TemporaryDirectory(dir=cache) as temporary:
                _extract(path, Path(temporary, name), job.stage(f"unpacking {path.name}"))
                place.mkdir(mode=0o700, exist_ok=True)
                Path(temporary, name).rename(place / name)
        place.touch()
        _drop_oldest(cache)
    first, *others = (place / name).iterdir()
    folder = first if first.is_dir() and not others else place / name
    if kind_of(folder) == Kind.FOLDER:
        try:
            folder_parts(folder, Job())
        except InputError as error:
            raise _nothing_in(path) from error
    return folder
