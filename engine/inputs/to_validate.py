"""Works out which proteins the structures to check are of, and which of their chains to check."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from contactscope.evaluation.complexes import map_as_built
from contactscope.evaluation.mapping import OtherStructure, matching_chains
from contactscope.formats.alignments.reading import read_queries
from contactscope.formats.kinds import Kind, kind_of
from contactscope.formats.sequences.reading import BadRecord
from contactscope.formats.sequences.residue_text import checked
from contactscope.formats.structures.model_folders import find_jobs
from contactscope.formats.structures.syntax import Parsed
from contactscope.inputs.entries import read_inputs, read_one_target, with_unique_ids
from contactscope.inputs.structures import chain_entries, chains_named, each_protein, open_members
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.names import UniqueNames
from contactscope.model.record import Record
from contactscope.model.structure import Role, Structure
from contactscope.model.target import Target, safe_name
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import stem_of
from contactscope.runtime.job import Job


def _files(path: Path) -> list[Path]:
    """Returns the file itself, another program's models, or a folder's structures."""
    if not path.is_dir():
        return [path]
    if kind_of(path) == Kind.MODEL_FOLDER:
        return [model.structure for job in find_jobs(path) for model in job.models]
    files = [file for file in sorted(path.iterdir()) if file.is_file() and kind_of(file) == Kind.STRUCTURE]
    if not files:
        raise InputError(f"{path} holds no structure. Give a PDB or mmCIF file.")
    return files


def read_structures(paths: Sequence[Path], job: Job) -> dict[Structure, Sequence[Parsed]]:
    """Returns the structures in these files and folders, under distinct names, each with its parsed models."""
    structures: dict[Structure, Sequence[Parsed]] = {}
    for file in dict.fromkeys(file for path in paths for file in _files(path)):
        for structure, models, _ in open_members(file, job):
            taken = [structure.name for structure in structures]
            name = f"{file.parent.name}/{structure.name}" if structure.name in taken else structure.name
            structures[replace(structure, name=UniqueNames(taken).make(name))] = models
    return structures


def chains_to_check(structure: Structure, target: Target, chain_ids: str | None) -> list[MappedChain]:
    """Returns every copy of the protein in the structure, or the chosen one. A complex is checked as one."""
    first = map_as_built(structure, target, chain_ids)
    if target.is_complex or chain_ids:
        return [first]
    copies = matching_chains(replace(structure, role=Role.PREDICTED), target.sequence)
    return [first, *(replace(copy, structure=structure) for copy in copies if copy.chain.id != first.chain.id)]


def _query_of(alignment: Path, structure: Structure, name: str, chain_ids: str | None) -> Target | None:
    """Returns an alignment's query, if the structure states no sequence and all that is built of it lies in that."""
    if kind_of(alignment) != Kind.ALIGNMENT or any(chain.full_sequence for chain in structure.chains):
        return None
    with suppress(InputError):
        target = Target.single(name, name, checked(read_queries(alignment)[0].sequence))
        mapped = map_as_built(structure, target, chain_ids)
        if mapped.resolved.sum() == len(mapped.chain.sequence):
            return target
    return None


def proteins_to_check(
    path: Path, structure: Structure, sequence: Path | None, alignments: Sequence[Path], chain_ids: str | None, job: Job
) -> list[Record]:
    """Returns a record, without structures, for each protein of the first input. `structure` is its first one."""
    if sequence:
        return [Record(read_one_target(sequence))]
    if len(alignments) == 1 and (query := _query_of(alignments[0], structure, safe_name(stem_of(path)), chain_ids)):
        return [Record(query)]
    choose = chains_named([chain_ids]) if chain_ids else None
    if kind_of(path) == Kind.MODEL_FOLDER:
        entries = read_inputs([path], job, choose)
    else:
        entries = with_unique_ids(chain_entries(stem_of(_files(path)[0]), [structure], choose or each_protein, job))
    records = [Record(entry.target, entry.source) for entry in entries if isinstance(entry, Record)]
    for problem in (entry.problem for entry in entries if isinstance(entry, BadRecord)):
        if not records:
            raise InputError(problem)
        job.on_note(problem)
    return records


def chains_by_protein(
    records: Sequence[Record], structures: Sequence[Structure], chain_ids: str | None
) -> list[list[MappedChain]]:
    """Returns the chains to check for each record. Refuses a structure that is of none of the proteins."""
    chains: list[list[MappedChain]] = [[] for _ in records]
    for structure in structures:
        refusals = []
        for record, own in zip(records, chains, strict=True):
            try:
                own += chains_to_check(structure, record.target, chain_ids)
            except OtherStructure as refusal:
                refusals.append(refusal)
        if len(refusals) == len(records):
            raise refusals[0]
    return chains
