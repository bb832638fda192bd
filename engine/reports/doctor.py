"""What this installation has, for `contactscope doctor` and the About box."""

import platform
import shutil
from importlib.metadata import version

from contactscope import __version__
from contactscope.pipeline.device_choice import available_devices
from contactscope.predictors.fusion.download import downloaded_folder
from contactscope.runtime.errors import UserFacingError
from contactscope.runtime.folders import cache_folder, data_folder
from contactscope.runtime.memory import available_memory
from contactscope.runtime.threads import thread_count
from contactscope.runtime.weights import WEIGHTS, load_weights
from contactscope.search.databases import databases

LIBRARIES = ("torch", "numpy", "scipy", "numba", "pyhmmer", "gemmi", "biopython", "PySide6-Essentials", "pyqtgraph")


def _weights_status() -> str:
    """Returns how many of the shipped weight files there are, or why one cannot be loaded."""
    try:
        count = sum(bool(load_weights(file.stem)) for file in WEIGHTS.glob("*.safetensors"))
    except UserFacingError as error:
        return str(error)
    return f"{count} files, all readable"


def diagnosis(hhblits: str = "hhblits") -> dict[str, str]:
    """Returns a line of text about each part of the installation, by title. `hhblits` is the program to look for."""
    return {
        "ContactScope": __version__,
        "Python": f"{platform.python_version()} on {platform.platform(terse=True)}",
        "Libraries": ", ".join(f"{name} {version(name)}" for name in LIBRARIES),
        "Devices": ", ".join(available_devices()),
        "CPU": f"{thread_count()} threads, {available_memory() / 1e9:.1f} GB free",
        "Weights": _weights_status(),
        "ESM-2": str(downloaded_folder() or "not downloaded; fusion fetches it on first use"),
        "HHblits": shutil.which(hhblits) or "not found; its rungs are skipped",
        "Databases": ", ".join(f"{entry.name} ({entry.size_text})" for entry in databases().values()) or "none",
        "Data folder": str(data_folder()),
        "Cache folder": str(cache_folder()),
    }
