"""Times whole processes on two threads."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

MAIN = Path(__file__).resolve().parents[2] / "main.py"
# A child inherits its parent's peak memory, so a small process stands in between.
_LAUNCHER = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Cost(NamedTuple):
    """A process's wall time and peak memory."""

    seconds: float
    gigabytes: float


def timed(*command: object) -> Cost:
    """Returns the cost of a command, run with nothing in ContactScope's cache."""
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"OMP_NUM_THREADS": "2", "CONTACTSCOPE_HOME": home}
        began = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)], env=environment, capture_output=True, text=True
        )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return Cost(time.perf_counter() - began, int(done.stdout) * 1024 / 1e9)


def contactscope(*arguments: object, out: Path | None = None) -> Cost:
    """Returns the cost of a ContactScope command that writes to `out`, or to a scratch folder."""
    with tempfile.TemporaryDirectory() as scratch:
        return timed(sys.executable, MAIN, *arguments, "--out", out or scratch)
