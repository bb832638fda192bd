"""The user's list of databases."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from contactscope.formats.kinds import Format, identify
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import delete, write_text
from contactscope.runtime.folders import data_folder, exclusive
from contactscope.runtime.job import Job
from contactscope.search import hhblits
from contactscope.search.downloads import Release, download

_LOCK_SECONDS = 10


@dataclass(frozen=True)
class Database:
    """An entry in the user's list of databases."""

    name: str
    path: str
    kind: str
    """Either "fasta" or "hhblits"."""
    downloaded: bool = False
    """Only a downloaded database's file is deleted with its entry."""

    @property
    def size_text(self) -> str:
        """Returns the size on disk, as “12.3 MB”, or “missing”."""
        files = hhblits.database_files(self.path) if self.kind == "hhblits" else [Path(self.path)]
        if not all(file.exists() for file in files):
            return "missing"
        return f"{sum(file.stat().st_size for file in files) / 1e6:,.1f} MB"


def default_folder() -> Path:
    """Returns the folder that downloads go to, unless the user chooses another."""
    return data_folder() / "databases"


def databases() -> dict[str, Database]:
    """Returns the listed databases by name."""
    file = data_folder() / "databases.json"
    try:
        return {entry["name"]: Database(**entry) for entry in json.loads(file.read_bytes())} if file.exists() else {}
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(f"{file} is damaged. Delete it, and add your databases again.") from error


def _set_entry(name: str, entry: Database | None) -> None:
    """Saves the list with this entry under the name, or without the name if the entry is None."""
    with exclusive(data_folder(), wait=_LOCK_SECONDS):
        updated = databases() | {name: entry}
        entries = [asdict(database) for database in updated.values() if database]
        write_text(data_folder() / "databases.json", json.dumps(entries, indent=1))


def locate(name_or_path: str) -> str:
    """Returns the path of the listed database with this name. An existing path or an unlisted name is unchanged."""
    if not name_or_path or Path(name_or_path).exists():
        return name_or_path
    listed = databases().get(name_or_path)
    return listed.path if listed else name_or_path


def add(path: Path, name: str = "") -> Database:
    """Lists the user's own FASTA or HHblits database, without copying it, and returns its entry."""
    prefix = hhblits.database_prefix(str(path.absolute()))
    if all(file.exists() for file in hhblits.database_files(prefix)):
        location = prefix
        kind = "hhblits"
    else:
        location = str(path.absolute())
        kind = "fasta"
        if identify(path).format != Format.FASTA or location.endswith(".ffdata"):
            raise InputError(
                f"{path} is neither FASTA nor a whole HHblits database (_cs219 files, with _a3m or _ca3m ones)."
            )
    entry = Database(name or Path(location).name.split(".")[0], location, kind)
    if databases().get(entry.name, entry) != entry:
        raise InputError(f"There is already a database named {entry.name}. Remove it, or give this one another name.")
    _set_entry(entry.name, entry)
    return entry


def install(release: Release, folder: Path, job: Job) -> Database:
    """Downloads a release into the folder, lists it, and returns its entry."""
    file = folder.absolute() / release.file_name
    listed = databases().get(release.name)
    if listed and Path(listed.path) != file:
        raise InputError(f"There is already a database named {release.name}, at {listed.path}. Remove it first.")
    if file.exists() and not (listed and listed.downloaded):
        raise InputError(f"{file} already exists. Add it as a database, or choose another folder.")
    entry = Database(release.name, str(download(release, file.parent, job)), "fasta", downloaded=True)
    _set_entry(entry.name, entry)
    return entry


def remove(name: str) -> None:
    """Takes a database off the list, and deletes its file if ContactScope downloaded it."""
    entry = databases().get(name)
    if entry is None:
        raise InputError(f"There is no database named {name}. “contactscope databases list” shows them.")
    _set_entry(name, None)
    from contactscope.search.prepared import forget  # loads numba

    forget(Path(entry.path))
    if entry.downloaded:
        delete(Path(entry.path))
