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
from engine.model.homologs import AlignmentSource
from engine.model.target import Target
from engine.runtime.errors import ResourceError
from engine.runtime.job import Job
from engine.runtime.threads import thread_count

_FLAGS = ["-n", "3", "-maxfilt", "500000", "-diff", "inf", "-e", "0.001", "-id", "99", "-v", "1"]
_FILE_SUFFIXES = [f"_{part}.{kind}" for part in ("a3m", "hhm", "cs219") for kind in ("ffdata", "ffindex")]
_POLL_SECONDS = 0.05
_QUOTED_CHARACTERS = 200  # from the end of the log, when HHblits fails


def database_prefix(path: str) -> str:
    """Returns the path that HHblits takes for a database, given that path or any of the database's files."""
    return re.sub(r"_(a3m|hhm|cs219)\.ff(data|index)$", "", path)


def database_files(path: str) -> list[Path]:
    """Returns the six files that make up a database, whether or not they exist."""
    return [Path(database_prefix(path) + suffix) for suffix in _FILE_SUFFIXES]


def why_unavailable(source: AlignmentSource) -> str:
    """Returns the reason that HHblits cannot run, or an empty string if it can."""
    if not source.hhblits_database:
        return "no HHblits database was chosen"
    if not shutil.which(source.hhblits):
        return f"{source.hhblits} was not found; install HH-suite, or give the program's path"
    missing = [file for file in database_files(source.hhblits_database) if not file.is_file()]
    return f"{missing[0]} is missing" if missing else ""


def _kill_tree(process: psutil.Popen) -> None:
    """Kills a process and its children, since the program may be a wrapper script."""
    with suppress(psutil.NoSuchProcess):
        for member in [*process.children(recursive=True), process]:
            member.kill()
    process.wait()


def hhblits(target: Target, source: AlignmentSource, coverage: int, job: Job) -> Alignment:
    """Returns HHblits's alignment of the hits that cover at least `coverage` percent of the target."""
    with tempfile.TemporaryDirectory(prefix="contactscope-") as folder, tempfile.TemporaryFile() as log:
        query = Path(folder, "query.fasta")
        result = Path(folder, "result.a3m")
        query.write_text(f">query\n{target.sequence}\n")
        database = Path(database_prefix(source.hhblits_database)).absolute()
        command = [source.hhblits, "-i", query, "-d", database, "-oa3m", result, "-o", Path(folder, "result.hhr")]
        command += [*_FLAGS, "-cov", str(coverage), "-cpu", str(thread_count())]
        process = psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            while process.poll() is None:
                job.sleep(_POLL_SECONDS)
                if job.out_of_time:
                    raise ResourceError("HHblits was stopped at the time limit")
        finally:
            _kill_tree(process)
        if process.returncode or not result.exists():
            log.seek(0)
            output = " ".join(log.read().decode(errors="replace").split())[-_QUOTED_CHARACTERS:]
            raise ResourceError(f"HHblits failed with status {process.returncode}: {output}")
        return read_alignment(result, target)
