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


_AVX2_ALONE = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma,+bmi2,+popcnt",
}


def hold_to_a_laptop() -> None:
    """Holds the processes that are started from now on to two cores and AVX2, and compiles the kernels for that."""
    os.environ |= _AVX2_ALONE
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    warm_up = "from contactscope.pipeline.warm_up import compile_kernels; compile_kernels()"
    subprocess.run([sys.executable, "-c", warm_up], check=True)


class Cost(NamedTuple):
    """A process's wall time and peak memory."""

    seconds: float
    gigabytes: float


def timed(*command: object, home: Path | None = None) -> Cost:
    """Returns the cost of a command. ContactScope's cache is in `home`, or else empty."""
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"OMP_NUM_THREADS": "2", "CONTACTSCOPE_HOME": str(home or empty)}
        began = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)], env=environment, capture_output=True, text=True
        )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return Cost(time.perf_counter() - began, int(done.stdout) * 1024 / 1e9)


def contactscope(*arguments: object, out: Path | None = None, home: Path | None = None) -> Cost:
    """Returns the cost of a ContactScope command that writes to `out`, or to a scratch folder."""
    with tempfile.TemporaryDirectory() as scratch:
        return timed(sys.executable, MAIN, *arguments, "--out", out or scratch, home=home)
