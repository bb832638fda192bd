"""The folder that a comparison is written to. It lists its files' checksums, which tells the user's edits from ours."""

import json
from contextlib import suppress
from pathlib import Path

from contactscope.model.project import Project
from contactscope.reports.comparison import Comparison
from contactscope.reports.comparison_files import MAIN_FILES, comparison_files
from contactscope.runtime.checksums import file_checksum
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import delete, write_text
from contactscope.runtime.folders import exclusive
from contactscope.runtime.job import Job
from contactscope.storage.project_file import PROJECT_SUFFIX, write_project

INDEX = "comparison.json"
_PROJECT = f"comparison{PROJECT_SUFFIX}"
_REMEDY = "Choose another {out}, or add {overwrite:True}."


def _earlier(folder: Path) -> tuple[list[str], dict[str, str]]:
    """Returns the methods of the comparison that the folder holds, and the checksums of its files by name."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        index = json.loads((folder / INDEX).read_bytes())
        inside = {
            name: digest
            for name, digest in index["files"].items()
            if (folder / name).resolve().is_relative_to(folder.resolve())
        }
        return index["methods"], inside
    return [], {}


def _is_ours(file: Path, digest: str | None) -> bool:
    return file.is_file() and file_checksum(file) == digest


def write_comparison_file(comparison: Comparison, name: str, out: Path) -> None:
    """Writes one of `MAIN_FILES` alone."""
    write_text(out, MAIN_FILES[name](comparison))


def write_comparison(comparison: Comparison, folder: Path, overwrite: bool, job: Job) -> None:
    """Writes the tables, the figures, the report and a project.

    Without `overwrite`, it replaces only a comparison of the same methods, and no file that the user has changed.
    """
    job = job.stage("writing")
    texts: dict[str, str] = {}
    for name, text in comparison_files(comparison):
        job.progress(0.5 * len(texts) / (len(comparison.scorecard.rows) + 10))
        texts[name] = text
    with exclusive(folder):
        methods, written = _earlier(folder)
        if not overwrite and methods and set(methods) != set(comparison.scorecard.methods):
            raise InputError(f"{folder} holds a comparison of {', '.join(methods)}.", _REMEDY)
        for name in () if overwrite else (*texts, _PROJECT, *([] if methods else [INDEX])):
            if (folder / name).exists() and not _is_ours(folder / name, written.get(name)):
                raise InputError(f"{folder / name} is not as a comparison wrote it.", _REMEDY)
        for name, digest in written.items():
            if name not in texts and _is_ours(folder / name, digest):
                delete(folder / name)
        for done, (name, text) in enumerate(texts.items()):
            job.on_progress(job.name, 0.5 + 0.5 * done / len(texts))  # Cancel would leave the index behind the files
            (folder / name).parent.mkdir(exist_ok=True)
            write_text(folder / name, text)
        write_project(folder / _PROJECT, Project(scorecard=comparison.scorecard, measure=comparison.measure))
        checksums = {name: file_checksum(folder / name) for name in (*texts, _PROJECT)}
        write_text(folder / INDEX, json.dumps(comparison.report | {"files": checksums}, indent=1) + "\n")
