"""Keeps the benchmark's predictions and models between runs."""

from collections.abc import Callable
from pathlib import Path

from contactscope.formats.result_schema import (
    decode_folding,
    decode_prediction,
    encode_folding,
    encode_prediction,
    read_stored,
    write_stored,
)
from contactscope.model.contact_map import ContactMap
from contactscope.model.structure import Folding
from contactscope.pipeline.fingerprints import FOLDING_REVISION, program_fingerprint
from contactscope.runtime.checksums import checksum
from lab.data.chains import CACHE


def cache_file(group: str, name: str, method: str) -> Path:
    """Returns where a prediction is kept. The name changes with the method's weights and revision."""
    program = program_fingerprint(method)
    key = checksum(repr((program.revisions, program.weights)))[:8]
    return CACHE / "benchmark" / group / f"{name}.{method}.{key}.zip"


def cached_folding(group: str, name: str, method: str, compute: Callable[[], Folding | None]) -> Folding | None:
    """Returns the models from a method's prediction, after folding them if need be. None if `compute` gives none.

    Their confidence is the one that they were first given.
    """
    file = cache_file(group, f"{name}.models-{FOLDING_REVISION}", method)
    if file.exists():
        return decode_folding(read_stored(file))
    if folding := compute():
        file.parent.mkdir(parents=True, exist_ok=True)
        write_stored(file, encode_folding(folding))
    return folding


def cached_prediction(file: Path, method: str, compute: Callable[[], ContactMap | None]) -> ContactMap | None:
    """Returns the prediction in the file, after computing it if need be. None if `compute` gives none."""
    if file.exists():
        return decode_prediction(method, read_stored(file))
    if prediction := compute():
        file.parent.mkdir(parents=True, exist_ok=True)
        write_stored(file, encode_prediction(prediction))
    return prediction
