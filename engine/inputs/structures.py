"""Makes records of a structure's chains, alone or as a complex."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from contactscope.evaluation.mapping import matching_chains, named_chains
from contactscope.formats.sequences.reading import BadRecord
from contactscope.formats.sequences.residue_text import checked
from contactscope.formats.structures.ensembles import read_ensemble
from contactscope.formats.structures.model_folders import model_files_of
from contactscope.formats.structures.predicted import read_predicted
from contactscope.formats.structures.reading import Member, read_members
from contactscope.inputs.records import joined_record
from contactscope.model import pairwise
from contactscope.model.geometry import fewest_missing
from contactscope.model.numbering import numbering_of, sequence_of
from contactscope.model.record import Record
from contactscope.model.structure import Chain, Role, Structure
from contactscope.model.target import MAX_CHAINS, MAX_LENGTH, MIN_LENGTH, Target, TargetChain, safe_name
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job

MOST_MODELS = 25
"""Of one job or ensemble, that a record is given as structures of their own."""

Entry = Record | BadRecord
Groups = list[tuple[Chain, ...]]
"""The chains of each record to make. Several are a complex."""
ChooseChains = Callable[[Structure], Groups]


def open_structure(path: Path, job: Job) -> Structure:
    """Returns the structure in a file, with all its models. A predicted one gets the confidences written beside it."""
    files = model_files_of(path)
    return read_predicted(files, job) if files else read_ensemble([path], job)


def open_members(path: Path, job: Job) -> list[Member]:
    """Returns a file's structures, as `open_structure` does the first. An ensemble's are "x.pdb, model 2"."""
    members = []
    for number, member in enumerate(read_members(path), 1):
        job.progress(number / member.ensemble_size)
        if member.ensemble_size > 1:
            structure = replace(member.structure, name=f"{member.structure.name}, model {number}")
        else:
            structure = read_predicted(files, job) if (files := model_files_of(path)) else member.structure
        members.append(member._replace(structure=structure))
    return members


def distinct_chains(structure: Structure) -> list[Chain]:
    """Returns the most complete copy of each protein in the structure. Peptides too short to predict are left out."""
    groups: list[list[Chain]] = []
    for chain in structure.chains:
        group = next((group for group in groups if _are_copies(group[0], chain)), None)
        if group is None:
            groups.append([chain])
        else:
            group.append(chain)
    chains = [max(group, key=lambda chain: len(chain.sequence)) for group in groups]
    return [chain for chain in chains if len(sequence_of(chain)) >= MIN_LENGTH] or chains


def _are_copies(first: Chain, second: Chain) -> bool:
    if first.full_sequence or second.full_sequence or first.sequence == second.sequence:
        return sequence_of(first) == sequence_of(second)
    positions = pairwise.align(first.sequence, second.sequence)
    same, different = pairwise.agreement(first.sequence, second.sequence, positions)
    return not different and same >= 0.7 * max(len(first.sequence), len(second.sequence))


def each_protein(structure: Structure) -> Groups:
    """Returns each of the structure's proteins alone."""
    return [(chain,) for chain in distinct_chains(structure)]


def whole_complex(structure: Structure) -> Groups:
    """Returns the structure's proteins as one complex; or each alone, if that would be past the limits."""
    chains = distinct_chains(structure)
    fits = len(chains) <= MAX_CHAINS and sum(len(sequence_of(chain)) for chain in chains) <= MAX_LENGTH
    return [tuple(chains)] if fits else each_protein(structure)


def _file_molecules(structure: Structure, name: str) -> list[Chain]:
    """Returns the molecules of this name, without an assembly's copies of them, or scraps too short to predict."""
    named = named_chains(structure, name)
    own = [chain for chain in named if name in (chain.id, chain.segment) or chain.id == chain.original_id] or named
    return [chain for chain in own if len(sequence_of(chain)) >= MIN_LENGTH] or own


def chains_named(names: Sequence[str]) -> ChooseChains:
    """Returns the choice of the chains with these names. "A:B" names a complex."""

    def choose(structure: Structure) -> Groups:
        groups: Groups = []
        for name in names:
            members = [_file_molecules(structure, part) for part in name.split(":")]
            is_complex = len(members) > 1
            groups += (
                [tuple(chain for named in members for chain in named)]
                if is_complex
                else [(chain,) for chain in members[0]]
            )
        return list(dict.fromkeys(groups))

    return choose


def _note_missing_residues(structure: Structure, chain: Chain, job: Job) -> None:
    opening = f"{structure.name} does not state the sequence of chain “{chain.id}”"
    if chain.full_sequence:
        return
    if missing := len(sequence_of(chain)) - len(chain.sequence):
        job.on_note(
            f"{opening}, so its {missing} unresolved residues count as unknown. The full sequence would predict better."
        )
    elif fewest_missing(chain.ca_steps.max()) > 1:
        job.on_note(
            f"{opening}, whose backbone has a gap that its numbers do not show. Residues are missing there; the full "
            "sequence would predict better."
        )


def _chain_record(name: str, structures: Sequence[Structure], chain: Chain, job: Job) -> Record:
    first = structures[0]
    try:
        sequence = checked(sequence_of(chain))
    except InputError as error:
        raise InputError(f"{first.name}: chain “{chain.id}” {error}") from error
    if not (mapped := matching_chains(first, sequence, chain.id)):
        raise InputError(f"{first.name}: chain “{chain.id}” has too few known residues.")
    _note_missing_residues(first, chain, job)
    target = Target(name, name, (TargetChain(chain.id or "A", sequence, numbering_of(mapped[0])),))
    own = tuple(replace(structure, mapped_chains=(chain.id,)) for structure in structures)
    return Record(target, structures=own, native_name=first.name if first.role == Role.EXPERIMENTAL else None)


def chain_entries(name: str, structures: Sequence[Structure], choose: ChooseChains, job: Job) -> list[Entry]:
    """Returns a record for each chosen group of the first structure's chains. The others are further models."""
    first = structures[0]
    entries = list[Entry]()
    groups = choose(first)
    if divided := [chain for group in groups for chain in group if chain.id != chain.file_id and len(groups) > 1]:
        job.on_note(
            f"In {first.name}, chain id “{divided[0].file_id}” is on several molecules, which are taken apart. If a "
            "periodic box has cut one molecule, make it whole first."
        )
    for group in groups:
        is_all = len(groups) == 1 and len(distinct_chains(first)) == len(group)
        suffix = safe_name("".join(chain.id or "unnamed" for chain in group))
        label = safe_name(name if is_all else f"{safe_name(name)[:50]}_{suffix}")
        try:
            members = [_chain_record(label, structures, chain, job) for chain in group]
            entries.append(members[0] if len(members) == 1 else joined_record(members, label))
        except InputError as error:
            entries.append(BadRecord(label, str(error)))
    return entries
