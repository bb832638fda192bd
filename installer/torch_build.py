"""Chooses the build of torch that suits this computer, and gets it from PyTorch's own index if PyPI has another."""

from __future__ import annotations

import platform
import re
import shutil
import subprocess
import sys
from typing import NamedTuple

PYTORCH_INDEX = "https://download.pytorch.org/whl"


class Release(NamedTuple):
    """The torch that one system gets."""

    version: str
    pypi_build: str


_RELEASES = {
    "Linux": Release("2.13.0", pypi_build="cu130"),
    "Windows": Release("2.14.1", pypi_build="cpu"),
    "Darwin": Release("2.14.1", pypi_build="cpu"),
}
# Cards by their compute capability.
_FIRST_FOR_CUDA_12 = 5.0
_FIRST_FOR_CUDA_13 = 7.5
_FIRST_FOR_CUDA_13_ONLY = 10.0
_FIRST_DRIVER_FOR_CUDA_13 = 580
_SOURCE_SETTING = re.compile(rb"(?m)^[^=]*\.((extra-)?index-url|pypi-url|find-links|no-index)=(?!'')")


def torch_requirement() -> str:
    """Returns what pip is asked for. Any build of this version satisfies it, so one that the user chose stays."""
    return f"torch=={_RELEASES[platform.system()].version}"


def _nvidia_cards() -> list[tuple[float, int]]:
    """Returns the compute capability of each NVIDIA card, with its driver's major version."""
    program = shutil.which("nvidia-smi")
    if not program:
        return []
    query = [program, "--query-gpu=compute_cap,driver_version", "--format=csv,noheader"]
    listing = subprocess.run(query, capture_output=True).stdout
    return [(float(capability), int(driver)) for capability, driver in re.findall(rb"(?m)^(\d+\.\d+), (\d+)", listing)]


def suitable_build() -> str:
    """Returns PyTorch's name for the build that uses the best NVIDIA card, or "cpu" if there is none."""
    capability, driver = max(_nvidia_cards(), default=(0, 0))
    if capability < _FIRST_FOR_CUDA_12:
        return "cpu"
    runs_cuda_13 = capability >= _FIRST_FOR_CUDA_13 and driver >= _FIRST_DRIVER_FOR_CUDA_13
    return "cu130" if runs_cuda_13 or capability >= _FIRST_FOR_CUDA_13_ONLY else "cu126"


def _has_own_sources(pip: list[str]) -> bool:
    """Returns whether pip's files or variables tell it where to look for packages."""
    settings = subprocess.run([*pip, "config", "list"], capture_output=True, check=True).stdout
    return bool(_SOURCE_SETTING.search(settings))


def install_torch(pip: list[str]) -> None:
    """Installs torch alone from PyTorch's index; or leaves it to pip's usual sources. `pip` is the command."""
    build = suitable_build()
    usual_build = _RELEASES[platform.system()].pypi_build
    if build == usual_build or _has_own_sources(pip):
        return
    source = ["--index-url", f"{PYTORCH_INDEX}/{build}", "--retries", "2"]
    if subprocess.run([*pip, "install", "--quiet", "--no-deps", *source, torch_requirement()]).returncode:
        drawback = "does not use your NVIDIA card" if build != "cpu" else "is several gigabytes larger"
        print(
            f"PyTorch's own build could not be had from {PYTORCH_INDEX}. PyPI's serves instead, but {drawback}. "
            "To try again later, delete the folder .venv.",
            file=sys.stderr,
        )
