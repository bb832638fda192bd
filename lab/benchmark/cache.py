"""Keeps the benchmark's predictions between runs."""

from collections.abc import Callable
from pathlib import Path

from engine.formats.checksums import checksum
from engine.formats.result_schema import decode_prediction, encode_prediction, read_stored, write_stored
from engine.model.contact_map import ContactMap
from engine.pipeline.fingerprints import program_fingerprint
from lab.chains import CACHE


def cache_file(group: str, name: str, method: str) -> Path:
    """Returns where a prediction is kept. The name changes with the method's weights and revision."""
    program = program_fingerprint(method)
    key = checksum(repr((program.revisions, program.weights)))[:8]
    return CACHE / "benchmark" / group / f"{name}.{method}.{key}.zip"


def cached_prediction(file: Path, method: str, compute: Callable[[], ContactMap | None]) -> ContactMap | None:
    """Returns the prediction in the file, after computing it if need be. None if `compute` gives none."""
    if file.exists():
        return decode_prediction(method, read_stored(file))
    if prediction := compute():
        file.parent.mkdir(parents=True, exist_ok=True)
        write_stored(file, encode_prediction(prediction))
    return prediction
