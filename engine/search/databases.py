"""The user's list of databases."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from engine.formats.files import open_unpacked, write_text
from engine.runtime.errors import InputError
from engine.runtime.folders import data_folder, exclusive
from engine.runtime.job import Job
from engine.search import hhblits
from engine.search.downloads import Release, download


@dataclass(frozen=True)
class Database:
    name: str
    path: str
    kind: str
    """"fasta" or "hhblits"."""
    downloaded: bool = False
    """Only a downloaded database's file is deleted with its entry."""

    @property
    def size_text(self) -> str:
        files = hhblits.database_files(self.path) if self.kind == "hhblits" else [Path(self.path)]
        return (
            f"{sum(file.stat().st_size for file in files) / 1e6:,.1f} MB" if all(map(Path.exists, files)) else "missing"
        )


def default_folder() -> Path:
    return data_folder() / "databases"


def databases() -> dict[str, Database]:
    file = data_folder() / "databases.json"
    try:
        return {entry["name"]: Database(**entry) for entry in json.loads(file.read_bytes())} if file.exists() else {}
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(f"{file} is damaged. Delete it, and add your databases again.") from error


def _change(name: str, entry: Database | None) -> None:
    with exclusive(data_folder(), wait=10):
        entries = [asdict(each) for each in (databases() | {name: entry}).values() if each]
        write_text(data_folder() / "databases.json", json.dumps(entries, indent=1))


def locate(name_or_path: str) -> str:
    """A listed database's path, unless a file has that name."""
    listed = None if not name_or_path or Path(name_or_path).exists() else databases().get(name_or_path)
    return listed.path if listed else name_or_path


def add(path: Path, name: str = "") -> Database:
    """Lists the user's own FASTA or HHblits database where it lies."""
    location, kind = hhblits.database_prefix(str(path.absolute())), "hhblits"
    if not all(map(Path.exists, hhblits.database_files(location))):
        location, kind = str(path.absolute()), "fasta"
        with open_unpacked(path) as (content, _):
            start = content.read(1 << 16).removeprefix(b"\xef\xbb\xbf")
        if b"\n>" not in b"\n" + start or location.endswith(".ffdata"):
            raise InputError(f"{path} is neither FASTA nor a whole HHblits database (_a3m, _hhm and _cs219 files).")
    entry = Database(name or Path(location).name.split(".")[0], location, kind)
    if databases().get(entry.name, entry) != entry:
        raise InputError(f"There is already a database named {entry.name}. Remove it, or give this one another name.")
    _change(entry.name, entry)
    return entry


def install(release: Release, folder: Path, job: Job) -> Database:
    file, old = folder.absolute() / release.url.rsplit("/", 1)[1], databases().get(release.name)
    if old and Path(old.path) != file:
        raise InputError(f"There is already a database named {release.name}, at {old.path}. Remove it first.")
    if file.exists() and not (old and old.downloaded):
        raise InputError(f"{file} already exists. Add it as a database, or choose another folder.")
    entry = Database(release.name, str(download(release, file.parent, job)), "fasta", downloaded=True)
    _change(entry.name, entry)
    return entry


def remove(name: str) -> None:
    entry = databases().get(name)
    if entry is None:
        raise InputError(f"There is no database named {name}. “contactscope databases list” shows them.")
    _change(name, None)
    if entry.downloaded:
        Path(entry.path).unlink(missing_ok=True)
