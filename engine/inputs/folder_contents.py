"""Decides which of a folder's files are its proteins."""

from collections.abc import Sequence
from pathlib import Path

from contactscope.formats.alignments.search_folders import is_search_folder
from contactscope.formats.kinds import Format, Kind, identify, kind_of
from contactscope.formats.sequences.reading import read_sequences
from contactscope.formats.structures.model_folders import PredictionJob, find_jobs
from contactscope.model.target import Target
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import stem_of
from contactscope.runtime.job import Job

_STARTING_KINDS = (Kind.ALIGNMENT, Kind.SEQUENCES, Kind.STRUCTURE)  # the first of these that a folder has is used
_MOST_NAMED = 5


def _kind_in_folder(file: Path) -> Kind:
    """Returns what a file holds. Among other files, text that is no protein is a note, not a bad sequence."""
    try:
        found = identify(file)
        is_bare = (found.kind, found.format) == (Kind.SEQUENCES, Format.BARE)
        return Kind.OTHER if is_bare and not isinstance(read_sequences(file)[0], Target) else found.kind
    except InputError:
        return Kind.ALIGNMENT if ".a3m" in file.suffixes else Kind.OTHER  # reading it will say what is wrong


def files_by_kind(folder: Path) -> dict[Kind, list[Path]]:
    """Returns the files directly in a folder, by what they hold. Of one name in two forms, A3M or mmCIF is taken."""
    files = [child for child in folder.iterdir() if child.is_file() and not child.name.startswith(".")]
    found: dict[Kind, dict[str, Path]] = {}
    for file in sorted(files, key=lambda each: (stem_of(each), not {".a3m", ".cif"} & set(each.suffixes), each.name)):
        found.setdefault(_kind_in_folder(file), {}).setdefault(stem_of(file), file)
    return {kind: list(by_name.values()) for kind, by_name in found.items()}


def _beside_jobs(folder: Path, jobs: Sequence[PredictionJob], found: dict[Kind, list[Path]]) -> list[Path]:
    """Returns the alignments and structures in a folder that belong to none of its predictions."""
    names = {job.name for job in jobs}
    models = [path for job in jobs for path in (*job.spare_models, *(model.structure for model in job.models))]
    used = {*models, *(path for job in jobs for path in job.alignments)}
    alignments = [
        file for file in found.get(Kind.ALIGNMENT, ()) if file not in used and file.name.split(".")[0] not in names
    ]
    has_own_models = any(path.parent == folder and not path.name.startswith("AF-") for path in used)
    structures = [] if has_own_models else found.get(Kind.STRUCTURE, [])
    return alignments + [file for file in structures if file.name.rpartition("-model_v")[0] not in names]


def folder_parts(folder: Path, job: Job) -> Sequence[Path | PredictionJob]:
    """Returns the files or the predictions that a folder stands for. Proteins of another kind of file get a note."""
    if is_search_folder(folder):
        return [folder]
    found = {} if (folder / "run.json").exists() else files_by_kind(folder)
    if jobs := find_jobs(folder):
        return [*jobs, *_beside_jobs(folder, jobs, found)]
    kinds = [kind for kind in _STARTING_KINDS if kind in found]
    if not kinds and kind_of(folder) == Kind.RESULT_FOLDER:
        raise InputError(f"{folder} is a result folder.", "Give the sequences again, with that folder as {out}.")
    if not kinds:
        raise InputError(
            f"{folder} has no alignments, sequences, structures or results directly in it.",
            "If each protein has a folder there, give all the sequences in one file, with that folder as {alignment}.",
        )
    names = set(map(stem_of, found[kinds[0]]))
    if others := [file.name for kind in kinds[1:] for file in found[kind] if stem_of(file) not in names]:
        listed = ", ".join(others[:_MOST_NAMED]) + (", …" if len(others) > _MOST_NAMED else "")
        job.on_note(f"Only the files that hold {kinds[0]} were read from {folder}, and not {listed}.")
    return found[kinds[0]]
