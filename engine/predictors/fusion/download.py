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

_FILES = ("config.json", "model.safetensors")


class LanguageModel(NamedTuple):
    repository: str
    size: int
    """Bytes of its weights."""
    sha256: str


ESM2_650M = LanguageModel(
    "facebook/esm2_t33_650M_UR50D", 2_609_506_392, "a08adabb949fa67ad3c14b509d04fd60368b35007b0095e3358f81200c4f4db0"
)


def downloaded_folder(model: LanguageModel = ESM2_650M) -> Path | None:
    """None if the model is absent or cut short. Opens no connection."""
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
    if folder := downloaded_folder(model):
        return folder
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from tqdm import tqdm

    job = job.stage(f"downloading ESM-2 ({model.size / 1e9:.1f} GB, once)")

    class Progress(tqdm):
        def __init__(self, *arguments: Any, initial: int = 0, **options: Any) -> None:
            super().__init__(disable=True)
            self.received = initial

        def update(self, n: float | None = 1) -> None:
            self.received += int(n or 0)
            job.progress(self.received / model.size)

    remedy = "Try again when online, or use --method fusion-offline, which needs no download."
    try:
        for name in _FILES:
            damaged = isinstance(try_to_load_from_cache(model.repository, name), str)
            file = Path(
                hf_hub_download(model.repository, name, force_download=damaged, token=False, tqdm_class=Progress)
            )
    except Cancelled:
        raise
    except Exception as error:  # the hub raises its HTTP client's errors as well as its own
        cause = str(error).strip().partition("\n")[0].partition(". ")[0]
        raise ResourceError(
            f"The language model {model.repository} could not be downloaded ({cause}). {remedy}"
        ) from error
    with open(file, "rb") as content:
        intact = hashlib.file_digest(content, "sha256").hexdigest() == model.sha256
    if not intact:
        file.resolve().unlink()
        raise ResourceError(f"The download of {model.repository} was damaged, and has been removed. {remedy}")
    return file.parent
