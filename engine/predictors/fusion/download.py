"""Finds the language model in the Hugging Face cache, or downloads it there once."""

import hashlib
import os
from pathlib import Path
from typing import Any, NamedTuple

from safetensors import SafetensorError, safe_open

from engine.runtime.errors import Cancelled, ResourceError
from engine.runtime.job import Job

# Read when huggingface_hub is imported. Plain HTTP reports progress and can be cancelled.
os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_VERBOSITY", "error")

_WEIGHTS_FILE = "model.safetensors"
_FILES = ("config.json", _WEIGHTS_FILE)


class LanguageModel(NamedTuple):
    """A model on the Hugging Face Hub, and what its weights file must be."""

    repository: str
    size: int
    """Bytes of its weights."""
    sha256: str


ESM2_650M = LanguageModel(
    "facebook/esm2_t33_650M_UR50D", 2_609_506_392, "a08adabb949fa67ad3c14b509d04fd60368b35007b0095e3358f81200c4f4db0"
)


def downloaded_folder(model: LanguageModel = ESM2_650M) -> Path | None:
    """Returns the model's folder in the cache, or None if it is absent or truncated. Opens no connection."""
    from huggingface_hub import try_to_load_from_cache

    config, weights = (try_to_load_from_cache(model.repository, name) for name in _FILES)
    if not isinstance(config, str) or not isinstance(weights, str):
        return None
    try:
        with safe_open(weights, "numpy"):
            return Path(weights).parent
    except (OSError, SafetensorError):
        return None


def language_model_folder(job: Job, model: LanguageModel = ESM2_650M) -> Path:
    """Returns the model's folder in the cache, after downloading it and checking its SHA-256 if it is absent."""
    if folder := downloaded_folder(model):
        return folder
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from tqdm import tqdm

    job = job.stage(f"downloading ESM-2 ({model.size / 1e9:.1f} GB, once)")

    class Progress(tqdm):
        """Reports the bytes received to the job, and draws nothing."""

        def __init__(self, *arguments: Any, initial: int = 0, **options: Any) -> None:
            super().__init__(disable=True)
            self.received = initial

        def update(self, n: float | None = 1) -> None:
            self.received += int(n or 0)
            job.progress(self.received / model.size)

    remedy = "Try again when online, or use --method fusion-offline, which needs no download."
    paths = {}
    try:
        for name in _FILES:
            # The model did not load, so whatever the cache holds of it may be damaged.
            cached = isinstance(try_to_load_from_cache(model.repository, name), str)
            paths[name] = hf_hub_download(
                model.repository, name, force_download=cached, token=False, tqdm_class=Progress
            )
    except Cancelled:
        raise
    except Exception as error:  # the hub raises its HTTP client's errors as well as its own
        first_line = str(error).strip().partition("\n")[0]
        cause = first_line.partition(". ")[0]
        raise ResourceError(
            f"The language model {model.repository} could not be downloaded ({cause}). {remedy}"
        ) from error
    file = Path(paths[_WEIGHTS_FILE])
    with open(file, "rb") as content:
        intact = hashlib.file_digest(content, "sha256").hexdigest() == model.sha256
    if not intact:
        file.resolve().unlink()
        raise ResourceError(f"The download of {model.repository} was damaged, and has been removed. {remedy}")
    return file.parent
