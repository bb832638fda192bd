"""Changes to a protein that need no run: its structures, other programs' contacts, its name and its sequence."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from contactscope.evaluation.complexes import map_as_built
from contactscope.evaluation.mapping import matching_chains
from contactscope.formats.alignments.reading import blocks_at, used_matches
from contactscope.formats.contacts.reading import ContactReader
from contactscope.formats.structures.reading import read_structure
from contactscope.inputs.native_folder import NativeFolder
from contactscope.inputs.records import (
    has_same_atoms,
    joined_record,
    renamed,
    with_changed_structure,
    with_id,
    with_new_native,
    with_structures,
)
from contactscope.inputs.structures import MOST_MODELS
from contactscope.inputs.target_names import TargetNames, plain_name
from contactscope.inputs.to_validate import chains_to_check
from contactscope.model.contact_choices import Choices
from contactscope.model.contact_map import ContactMap
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.record import Record
from contactscope.model.structure import Structure
from contactscope.model.target import Target, safe_name
from contactscope.pipeline.imports import consensus_of, doubt_about_numbering, import_contacts, with_free_name
from contactscope.reports.scores import evaluator_of
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.tasks.read import from_sequence

__all__ = [
    "MOST_MODELS",
    "chains_to_check",
    "consensus_of",
    "has_same_atoms",
    "joined_record",
    "map_as_built",
    "renamed",
    "with_changed_structure",
    "with_free_name",
    "with_id",
    "with_new_native",
    "with_structures",
]
"""The changes that the layers below make for runs too."""


def has_a_chain_of(record: Record, structure: Structure) -> bool:
    """Returns whether the structure has any of the record's chains."""
    return any(matching_chains(structure, chain.sequence) for chain in record.target.chains)


def is_model_of(record: Record, structure: Structure) -> bool:
    """Returns whether the structure has each of the record's chains."""
    return all(matching_chains(structure, chain.sequence) for chain in record.target.chains)


def is_alignment_of(record: Record, path: Path) -> bool:
    """Returns whether an alignment is of the record's protein, or of one of its chains."""
    blocks = blocks_at(path, keep=True)
    return any(used_matches(blocks, chain.sequence) for chain in record.target.chains)


def imported_contacts(path: Path, target: Target, choices: Choices, native: MappedChain | None) -> ContactMap:
    """Returns a file's prediction. Raises `Ambiguous` if it has several readings, or fits the native better moved.

    A file that is named after the protein takes the rest of its name as the method's, or else its folder's.
    """
    prediction = import_contacts(ContactReader(path, choices), target)
    if native and (doubt := doubt_about_numbering(prediction, native, path.name)):
        raise doubt
    named = TargetNames([target.id]).find(plain_name(path))
    return replace(prediction, method=safe_name(named.label or path.absolute().parent.name)) if named else prediction


def natives_in_folder(records: Sequence[Record], folder: Path, job: Job) -> dict[int, Structure]:
    """Returns, by record, the structure in the file that has its name and its sequence."""
    natives = NativeFolder(folder)
    found = {}
    for index, record in enumerate(records):
        job.progress(index / len(records))
        name = record.target.id
        for file in filter(None, map(natives.file_for, (name, name[:4]))):  # 1abc_1 may be in 1abc.cif
            with suppress(InputError):
                structure = read_structure(Path(file))
                evaluator_of(record.with_native(structure))
                found[index] = structure
                break
    return found


def with_sequence(target: Target, text: str) -> Target:
    """Returns the target with the sequence in the text. If its chains are as long, their names and numbers hold."""
    new = from_sequence(text).target
    if (len(new), new.chain_starts) != (len(target), target.chain_starts):
        return replace(target, chains=new.chains)
    pairs = zip(target.chains, new.chains, strict=True)
    return replace(target, chains=tuple(replace(own, sequence=other.sequence) for own, other in pairs))
