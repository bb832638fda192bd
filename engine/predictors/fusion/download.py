"""Finds the language model in the Hugging Face cache, or downloads it there once."""

import math
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from huggingface_hub import constants as hub
from safetensors import SafetensorError, safe_open

from contactscope.runtime.errors import ResourceError
from contactscope.runtime.files import move, write_text
from contactscope.runtime.folders import exclusive
from contactscope.runtime.job import Job

_REMEDY = "Try again when online, or use {method:fusion-offline}, which needs no download."


class HubFile(NamedTuple):
    """What one of a model's files must be."""

    size: int
    """In bytes."""
    sha256: str


class LanguageModel(NamedTuple):
    """One revision of a model on the Hugging Face Hub."""

    repository: str
    revision: str
    config: HubFile
    weights: HubFile

    @property
    def folder(self) -> Path:
        """Where the cache keeps all its revisions."""
        return Path(hub.HF_HUB_CACHE, f"models--{self.repository.replace('/', '--')}")

    @property
    def store(self) -> Path:
        """The cache's folder for files that are made from it."""
        return Path(hub.HF_ASSETS_CACHE, "contactscope", self.weights.sha256[:16])


ESM2_650M = LanguageModel(
    "facebook/esm2_t33_650M_UR50D",
    "08e4846e537177426273712802403f7ba8261b6c",
    HubFile(724, "539095c22efc52a09d6147074ba4ca119f76a890df5901213b2b55f7d2f96b2b"),
    HubFile(2_609_506_392, "a08adabb949fa67ad3c14b509d04fd60368b35007b0095e3358f81200c4f4db0"),
)


def downloaded_folder(model: LanguageModel = ESM2_650M) -> Path | None:
    """Returns the model's folder in the cache, or None if it is absent or truncated. Opens no connection."""
    for config in sorted(model.folder.glob("snapshots/*/config.json")):
        weights = config.with_name("model.safetensors")
        with suppress(OSError, SafetensorError), safe_open(weights, "numpy", backend="pread"):
            if config.is_file() and weights.stat().st_size == model.weights.size:
                return config.parent
    return None


def _download_file(model: LanguageModel, name: str, expected: HubFile, job: Job) -> Path:
    """Returns the checked file, in the folder of the model's revision. An earlier attempt is resumed."""
    from contactscope.runtime.web import Interrupted, file_digest, receive  # slow to import

    partial = model.folder / "blobs" / f"{expected.sha256}.part"
    file = model.folder / "snapshots" / model.revision / name
    for folder in (partial.parent, file.parent):
        folder.mkdir(parents=True, exist_ok=True)
    url = f"{hub.ENDPOINT}/{model.repository}/resolve/{model.revision}/{name}"
    try:
        receive(url, partial, expected.size, job.part(0, 0.97))
    except Interrupted as error:
        kept = " What has arrived is kept." if partial.stat().st_size else ""
        raise ResourceError(
            f"The language model {model.repository} could not be downloaded ({error}).{kept}", _REMEDY
        ) from error
    if file_digest(partial, "sha256", job.part(0.97, 1)) != expected.sha256:
        partial.unlink()
        raise ResourceError(f"The download of {model.repository} was damaged, and has been removed.", _REMEDY)
    return move(partial, file)


def _download(model: LanguageModel, job: Job) -> Path:
    """Returns the folder of the model's revision, with both its files."""
    if hub.HF_HUB_OFFLINE:
        raise ResourceError(f"The language model {model.repository} is absent, and HF_HUB_OFFLINE is set.", _REMEDY)
    job = job.stage(f"downloading ESM-2 ({model.weights.size / 1e9:.1f} GB, once)")
    with exclusive(Path(hub.HF_HUB_CACHE, ".locks", model.folder.name), math.inf, job):
        if folder := downloaded_folder(model):  # by the process that this one waited for
            return folder
        _download_file(model, "config.json", model.config, job.part(0, 0))
        return _download_file(model, "model.safetensors", model.weights, job).parent


def _keep_from_pruning(model: LanguageModel, revision: str) -> None:
    """Gives the revision a name in the cache. `hf cache prune` deletes those that have none."""
    reference = model.folder / "refs" / "contactscope"
    with suppress(OSError):  # a shared cache may be read-only
        if not reference.is_file() or reference.read_bytes() != revision.encode():
            reference.parent.mkdir(exist_ok=True)
            write_text(reference, revision)


def language_model_folder(job: Job, model: LanguageModel = ESM2_650M) -> Path:
    """Returns the model's folder in the cache, after downloading it and checking its SHA-256 if it is absent."""
    folder = downloaded_folder(model) or _download(model, job)
    _keep_from_pruning(model, folder.name)
    return folder
