"""Sets how many copies of its chain a protein has."""

from contextlib import suppress
from dataclasses import replace

from contactscope.evaluation.complexes import map_target
from contactscope.evaluation.mapping import OtherStructure
from contactscope.model.pairing import first_copies
from contactscope.model.record import Record
from contactscope.model.target import MAX_CHAINS, MAX_LENGTH, Target
from contactscope.runtime.errors import InputError, require_within
from contactscope.tasks.compute import require_protein
from contactscope.tasks.read import BadRecord, Entry


def copy_count(target: Target) -> int | None:
    """Returns how many copies it has of each distinct chain, or None if that differs among them."""
    count, rest = divmod(len(target.chains), len(first_copies(target)))
    sequences = [chain.sequence for chain in target.chains]
    return count if not rest and set(map(sequences.count, sequences)) == {count} else None


def possible_counts(target: Target) -> range:
    """Returns the numbers of copies that stay within the limits on chains and residues."""
    distinct = first_copies(target).values()
    return range(1, min(MAX_CHAINS // len(distinct), MAX_LENGTH // sum(map(len, distinct))) + 1)


def with_copies(protein: Record, count: int) -> Record:
    """Returns the protein with this many copies of each distinct chain, ready to be predicted and folded.

    It keeps its alignment's source, its restraints and the structures that have enough copies, but no results.

    >>> dimer = cs.with_copies(cs.read("trypsin.fasta"), 2)
    >>> [chain.name for chain in dimer.target.chains]
    ['A', 'B']
    """
    require_protein(protein)
    require_within("count", count, 1, MAX_CHAINS)
    old = protein.target
    if copy_count(old) == count:
        return protein
    distinct = [own.chains[0] for own in first_copies(old).values()]
    try:
        target = Target.joined(old.id, old.header, distinct * count)
    except InputError as error:
        raise InputError(f"With {count} copies, {old.id} {error}") from error
    structures = []
    for structure in protein.structures:
        with suppress(OtherStructure):
            unassigned = replace(structure, mapped_chains=())
            map_target(unassigned, target)
            structures.append(unassigned)
    native_name = next((own.name for own in structures if own.name == protein.native_name), None)
    restraints = protein.restraints if target.sequence.startswith(old.sequence) else ()
    return Record(target, protein.source, structures=tuple(structures), native_name=native_name, restraints=restraints)


def entry_with_copies(entry: Entry, count: int) -> Entry:
    """Returns `with_copies` for a member of a batch. One that would be too large does not stop the others."""
    if isinstance(entry, BadRecord):
        return entry
    try:
        return with_copies(entry, count)
    except InputError as error:
        return BadRecord(entry.target.id, str(error))
