"""Runs the user's own HHblits."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from contactscope.formats.alignments.reading import read_alignment
from contactscope.model.alignment import Alignment
from contactscope.model.homologs import AlignmentSource
from contactscope.model.target import Target
from contactscope.runtime.errors import ResourceError
from contactscope.runtime.job import Job
from contactscope.runtime.threads import thread_count

_FLAGS = ["-n", "3", "-maxfilt", "500000", "-diff", "inf", "-e", "0.001", "-id", "99", "-v", "1"]
_FLAGS += ["-realign_max", "100000"]  # else only the best 500 hits are aligned accurately
_POLL_SECONDS = 0.05
_QUOTED_CHARACTERS = 200  # from the end of the log, when HHblits fails


def database_prefix(path: str) -> str:
    """Returns the path that HHblits takes for a database, given that path or any of the database's files."""
    return re.sub(r"_(c?a3m|hhm|cs219|sequence|header)\.ff(data|index)$", "", path)


def database_files(path: str) -> list[Path]:
    """Returns the files of a database that HHblits reads. Those that it needs are listed even if they are missing."""
    prefix = database_prefix(path)
    if Path(f"{prefix}_ca3m.ffdata").exists():
        parts = ["ca3m", "sequence", "header", "cs219"]
    elif Path(f"{prefix}_hhm.ffdata").exists():
        parts = ["a3m", "hhm", "cs219"]
    else:
        parts = ["a3m", "cs219"]
    return [Path(f"{prefix}_{part}.{kind}") for part in parts for kind in ("ffdata", "ffindex")]


def why_unavailable(source: AlignmentSource) -> str:
    """Returns the reason that HHblits cannot run, or an empty string if it can."""
    if not source.hhblits_database:
        return "no HHblits database was chosen"
    if not shutil.which(source.hhblits):
        return f"{source.hhblits} was not found; install HH-suite, or give the program's path"
    missing = [file for file in database_files(source.hhblits_database) if not file.is_file()]
    return f"{missing[0]} is missing" if missing else ""


def _users_environment() -> dict[str, str]:
    """Returns the environment without the bundled application's libraries, which do not suit other programs."""
    environment = dict(os.environ)
    if getattr(sys, "frozen", False):
        environment.pop("LD_LIBRARY_PATH", None)
        if original := environment.pop("LD_LIBRARY_PATH_ORIG", None):
            environment["LD_LIBRARY_PATH"] = original
    return environment


def _kill_tree(process: psutil.Popen) -> None:
    """Kills a process and its children, since the program may be a wrapper script."""
    members: list[psutil.Process] = []
    with suppress(psutil.NoSuchProcess):
        members = [*process.children(recursive=True), process]
    for member in members:
        with suppress(psutil.NoSuchProcess):  # a wrapper ends with its child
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
        try:
            process = psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=_users_environment())
        except OSError as error:
            raise ResourceError(f"{source.hhblits} is not a program that this computer can run") from error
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
