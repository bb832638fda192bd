"""The files of a result folder that people and other programs read: the alignment, RR files and models."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from contactscope.evaluation.complexes import map_target
from contactscope.formats.alignments.reading import format_a3m
from contactscope.formats.archive import Arrays, Document
from contactscope.formats.contacts.reading import read_contacts
from contactscope.formats.contacts.rr import format_rr
from contactscope.formats.result_schema import alignment_arrays, model_arrays
from contactscope.formats.sequences.fasta import records
from contactscope.formats.structures.model_files import format_model
from contactscope.formats.structures.reading import read_structure
from contactscope.model.alignment import Alignment
from contactscope.model.distogram import SECONDARY_STATES
from contactscope.model.fingerprint import ALIGNMENT, FOLDING
from contactscope.model.methods import METHODS
from contactscope.model.record import Record
from contactscope.model.side_chains import BACKBONE_ATOMS
from contactscope.model.structure import Model, Role
from contactscope.model.target import Target
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import read_lines


def model_file_names(count: int, formats: Sequence[str]) -> list[str]:
    """Returns the names of this many models' files in each format, "pdb" or "cif"."""
    return [f"model_{rank}.{suffix}" for suffix in formats for rank in range(1, count + 1)]


def file_names(result: str, model_files: Sequence[str]) -> list[str]:
    """Returns the names of a result's files. Imported contacts have none: the user has their file already."""
    if result == ALIGNMENT:
        return ["alignment.a3m"]
    if result == FOLDING:
        return list(model_files)
    return [f"{result}.rr"] if result in METHODS else []


def format_file(record: Record, result: str, name: str) -> str:
    """Returns the text of one of a result's files."""
    if result == ALIGNMENT:
        assert record.homologs is not None
        return format_a3m(record.homologs.alignment)
    if result == FOLDING:
        assert record.folding is not None
        rank, suffix = name.removeprefix("model_").split(".")
        model = record.folding.models[int(rank) - 1]
        return format_model(model, record.target.as_in_result_folder(), suffix == "cif")
    return format_rr(record.predictions[result], record.target)


def _read_alignment(file: Path, target: Target) -> Arrays:
    """Returns every row as it was written. The general reader would drop repeats of the query."""
    names, rows = zip(*records(read_lines(file, 1500)), strict=True)
    if rows[0] != target.sequence or len(set(map(len, rows))) > 1:
        raise InputError(f"{file} is no longer an alignment in the query's columns.")
    return alignment_arrays(Alignment.from_rows(rows, names))


def _read_prediction(file: Path, target: Target, entry: Document) -> Arrays:
    prediction = read_contacts(file, target).prediction
    arrays = {"pairs": prediction.pairs, "scores": prediction.scores}
    if states := entry.get("secondary"):
        arrays["secondary"] = np.eye(3, dtype=np.float32)[[SECONDARY_STATES.index(state) for state in states]]
        arrays["accessibility"] = np.full(len(states), np.nan, np.float32)
        arrays["torsions"] = np.zeros((len(states), 2, 2), np.float32)
    if disorder := entry.get("disorder"):
        arrays["disorder"] = np.array(disorder, np.float32)
    return arrays


def _read_models(files: Sequence[Path], target: Target) -> Arrays:
    models = []
    for file in files:
        structure = read_structure(file)
        if target.is_complex:
            mapped = map_target(replace(structure, role=Role.PREDICTED), target)
            positions = np.flatnonzero(mapped.resolved)
            atoms, confidence = mapped.atoms[positions], mapped.confidence[positions]
        else:
            chain = structure.chains[0]
            if chain.b_factors is None or chain.numbers.min() < 1 or chain.numbers.max() > len(target):
                raise InputError(f"{file} is no longer numbered like the sequence.")
            positions = chain.numbers - 1
            atoms = chain.atoms
            confidence = chain.b_factors
        backbone, side_chains = np.split(atoms.astype(np.float32), [BACKBONE_ATOMS], 1)
        models.append(
            Model(positions, backbone, confidence, 0, side_chains if np.isfinite(side_chains).any() else None)
        )
    return model_arrays(tuple(models))


def read_back(result: str, files: Sequence[Path], target: Target, entry: Document) -> Arrays | None:
    """Returns as much of a result's arrays as its files hold, or None if they cannot be read."""
    try:
        if result == ALIGNMENT:
            return _read_alignment(files[0], target)
        if result == FOLDING:
            return _read_models(files[: len(entry["models"])], target)
        return _read_prediction(files[0], target, entry)
    except (InputError, ValueError, IndexError):
        return None
