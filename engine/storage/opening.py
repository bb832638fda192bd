"""Opens stored records: a project, a protein's result folder, or a batch's."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from contactscope.model.project import Project
from contactscope.model.record import Record
from contactscope.model.target import safe_name
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.runtime.memory import available_memory
from contactscope.storage.project_file import read_project
from contactscope.storage.result_folder import ResultFolder, is_result_folder
from contactscope.storage.run_json import RUN_JSON, read_run_json

_UNPACKED_PER_BYTE = 2  # about how much the stored arrays grow in memory


class Opened(NamedTuple):
    """A project, and what the user should be told about how it was read."""

    project: Project
    notes: tuple[str, ...] = ()


def _holds_protein(folder: Path, protein: str) -> bool:
    with suppress(InputError):
        return read_run_json(folder).get("id") == protein
    return False


def protein_folders(path: Path) -> list[Path]:
    """Returns a protein's own result folder, or those in a batch's."""
    return [path] if is_result_folder(path) else sorted(filter(is_result_folder, path.iterdir()))


def _folders_to_read(path: Path, protein: str | None) -> list[Path]:
    if is_result_folder(path):
        return [path]
    if protein and _holds_protein(named := path / safe_name(protein), protein):
        return [named]
    folders = protein_folders(path)
    if not folders:
        raise InputError(f"{path} is not a result folder: neither it nor a folder in it has a {RUN_JSON}.")
    size = _UNPACKED_PER_BYTE * sum(file.stat().st_size for folder in folders for file in folder.glob("data/*"))
    if size > available_memory():
        raise InputError(
            f"The {len(folders):,} proteins in {path} need about {size / 1e9:.1f} GB, which is more than the free "
            "memory. Open one protein's folder."
        )
    return folders


def _read_folders(path: Path, job: Job, protein: str | None) -> Opened:
    folders = _folders_to_read(path, protein)
    records = list[Record]()
    notes = list[str]()
    for done, location in enumerate(folders):
        job.progress(done / len(folders))
        try:
            folder = ResultFolder(location)
        except InputError as error:
            notes.append(str(error))
            continue
        assert folder.record is not None
        records.append(folder.record)
        notes += [f"{file} cannot be read. The text files serve as far as they can." for file in folder.unreadable]
        if edited := folder.edited_files(folder.record.results):
            notes.append(f"In {location}, {', '.join(edited)} changed after the run. To use an edit, open that file.")
    if not records:
        raise InputError(notes[0])
    return Opened(Project.of(records), tuple(notes))


def open_stored(path: Path, job: Job, protein: str | None = None) -> Opened:
    """Returns what a project file, a result folder or its `run.json` holds. A damaged folder of a batch is left out.

    If it has a protein with the id `protein`, the others need not be read.
    """
    if path.is_dir():
        return _read_folders(path, job, protein)
    if path.name == RUN_JSON:
        return _read_folders(path.parent, job, protein)
    return Opened(read_project(path, protein))
