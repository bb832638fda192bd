"""Runs the user's own HHblits."""

import re
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from engine.formats.alignments import read_alignment
from engine.model.alignment import Alignment
from engine.model.project import SearchSettings
from engine.model.target import Target
from engine.runtime.errors import ResourceError
from engine.runtime.job import Job
from engine.runtime.threads import thread_count

_FLAGS = ["-n", "3", "-maxfilt", "500000", "-diff", "inf", "-e", "0.001", "-id", "99", "-v", "1"]
_PARTS = [f"_{part}.{kind}" for part in ("a3m", "hhm", "cs219") for kind in ("ffdata", "ffindex")]


def database_prefix(path: str) -> str:
    """The name that HHblits wants, given it or any of the database's files."""
    return re.sub(r"_(a3m|hhm|cs219)\.ff(data|index)$", "", path)


def database_files(path: str) -> list[Path]:
    return [Path(database_prefix(path) + part) for part in _PARTS]


def why_unavailable(settings: SearchSettings) -> str:
    """Empty if HHblits can run."""
    if not settings.hhblits_database:
        return "no HHblits database was chosen"
    if not shutil.which(settings.hhblits):
        return f"{settings.hhblits} was not found; install HH-suite, or give the program's path"
    missing = [file for file in database_files(settings.hhblits_database) if not file.is_file()]
    return f"{missing[0]} is missing" if missing else ""


def _end(process: psutil.Popen) -> None:
    """The program may be a wrapper script, so its children go too."""
    with suppress(psutil.NoSuchProcess):
        for each in [*process.children(recursive=True), process]:
            each.kill()
    process.wait()


def hhblits(target: Target, settings: SearchSettings, coverage: int, job: Job) -> Alignment:
    with tempfile.TemporaryDirectory(prefix="contactscope-") as folder, tempfile.TemporaryFile() as log:
        query, result = Path(folder, "query.fasta"), Path(folder, "result.a3m")
        query.write_text(f">query\n{target.sequence}\n")
        database = Path(database_prefix(settings.hhblits_database)).absolute()
        command = [settings.hhblits, "-i", query, "-d", database, "-oa3m", result, "-o", Path(folder, "result.hhr")]
        command += [*_FLAGS, "-cov", str(coverage), "-cpu", str(thread_count())]
        process = psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            while process.poll() is None:
                job.sleep(0.05)
                if job.out_of_time:
                    raise ResourceError("HHblits was stopped at the time limit")
        finally:
            _end(process)
        if process.returncode or not result.exists():
            log.seek(0)
            said = " ".join(log.read().decode(errors="replace").split())[-200:]
            raise ResourceError(f"HHblits failed with status {process.returncode}: {said}")
        return read_alignment(result, target)
