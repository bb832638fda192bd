"""Saves proteins whole: as result folders, or as a project for the window."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from contactscope.inputs.records import with_latest_structures
from contactscope.model.methods import METHODS
from contactscope.model.project import Project
from contactscope.model.record import Record, Result
from contactscope.model.structure import Folding
from contactscope.pipeline.freshness import list_results, superseded
from contactscope.runtime.checksums import UNKNOWN, input_checksum
from contactscope.runtime.errors import InputError, require_one_of
from contactscope.storage.project_file import PROJECT_SUFFIX, write_project
from contactscope.tasks.compute import require_protein
from contactscope.tasks.folders import REMEDY, locked_folder, run_parameters
from contactscope.tasks.paths import AnyPath, as_path
from contactscope.tasks.running import FoldRequest, Request

__all__ = ["PROJECT_SUFFIX", "UNKNOWN", "input_checksum", "write_project"]
"""What the window needs in order to save a project, and to notice that its file has changed."""


def _is_same(first: Result, second: Result) -> bool:
    if isinstance(first, Folding) and isinstance(second, Folding):
        return np.array_equal(first.models[0].atoms, second.models[0].atoms, equal_nan=True)
    return first.fingerprint.digest == second.fingerprint.digest


def _merged(stored: Record, record: Record) -> tuple[Record, list[str]]:
    """Returns the record with what else the folder holds, and the names of the folder's results that it displaces."""
    if not stored.target.has_same_residues(record.target):
        return record, list(stored.results)
    own = record.results
    displaced = [name for name, result in stored.results.items() if name in own and not _is_same(result, own[name])]
    kept = stored.without(displaced)
    structures = with_latest_structures(stored, record.structures).structures
    native_name = next(
        (structure.name for structure in structures if structure.name == record.native_name), stored.native_name
    )
    merged = replace(
        record,
        source=record.source or stored.source,
        homologs=record.homologs or kept.homologs,
        predictions=kept.predictions | record.predictions,
        folding=record.folding or kept.folding,
        structures=structures,
        native_name=native_name,
        seconds=kept.seconds | record.seconds,
        tracks=record.tracks or stored.tracks,
        scans=record.scans or stored.scans,
        restraints=stored.with_restraints(record.restraints).restraints,
    )
    orphans = [name for name in superseded(merged) if name not in own]
    return merged.without(orphans), displaced + orphans


def _save_folder(record: Record, path: Path, model_format: str, overwrite: bool) -> None:
    with locked_folder(path, overwrite) as folder:
        merged, displaced = _merged(folder.record, record) if folder.record else (record, [])
        if displaced and not overwrite:
            raise InputError(f"In {path}, saving would replace {list_results(displaced)}.", REMEDY)
        request = Request(
            methods=tuple(name for name in record.predictions if name in METHODS),
            fold=FoldRequest(contacts="", seed=record.folding.parameters.get("seed", 0)) if record.folding else None,
            source=merged.source,
        )
        folder.save(merged, run_parameters(request), list(record.results), model_format)


def _save_project(records: Sequence[Record], path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise InputError(f"{path} already exists.", REMEDY)
    write_project(path, Project.of(records))


def save(proteins: Record | Iterable[Record], out: AnyPath, *, format: str = "pdb", overwrite: bool = False) -> Path:
    """Saves each protein in the result folder `out`/id, as the commands do, and returns `out`.

    Results that a folder holds already are kept. If `out` ends in ".contactscope", it becomes a project for the window
    instead. `format` is "pdb" or "cif", for the models.

    >>> folder = cs.save(cs.predict(cs.read("trypsin.fasta"), "fusion-offline"), "results")
    >>> cs.read(folder / "trypsin")
    <Record trypsin: 223 residues; predicted by fusion-offline>
    """
    require_one_of("format", format, ("pdb", "cif"))
    records = [proteins] if isinstance(proteins, Record) else list(proteins)
    path = as_path(out)
    ids = set()
    for record in records:
        require_protein(record)
        if record.target.id.casefold() in ids:
            raise InputError(f"Several proteins are called {record.target.id}.", "Read each with its own {name}.")
        ids.add(record.target.id.casefold())
    if not records:
        raise InputError("There is no protein to save.")
    if path.suffix == PROJECT_SUFFIX:
        _save_project(records, path, overwrite)
    else:
        for record in records:
            _save_folder(record, path / record.target.id, format, overwrite)
    return path
