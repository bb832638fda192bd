"""Changes to a record that compute nothing: its structures, its name, and joining several."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from contactscope.evaluation.complexes import contacts_between, map_target
from contactscope.evaluation.mapping import OtherStructure
from contactscope.model.homologs import AlignmentSource
from contactscope.model.names import UniqueNames
from contactscope.model.record import Record
from contactscope.model.structure import Role, Structure
from contactscope.model.target import Target, safe_name
from contactscope.runtime.errors import InputError


def has_same_atoms(first: Structure, second: Structure) -> bool:
    """Returns whether two structures have the same residues, numbers and coordinates."""
    return (len(first.chains), first.model_count) == (len(second.chains), second.model_count) and all(
        np.array_equal(one.backbone, other.backbone, equal_nan=True)
        and np.array_equal(one.numbers, other.numbers)
        and one.sequence == other.sequence
        for one, other in zip(first.chains, second.chains, strict=True)
    )


def with_new_native(record: Record, structure: Structure) -> Record:
    """Returns the record judged against this structure. The others stay, even one that has the same name."""
    taken = [other.name for other in record.structures if not has_same_atoms(other, structure)]
    return record.with_native(replace(structure, name=UniqueNames(taken).make(structure.name)))


def with_structures(record: Record, structures: Sequence[Structure]) -> Record:
    """Returns the record with those of the structures that it lacks. If it has no native, an experimental one is."""
    for structure in structures:
        if not any(has_same_atoms(other, structure) for other in record.structures):
            native_name = record.native_name
            record = with_new_native(record, structure)
            if native_name or structure.role == Role.PREDICTED:
                record = replace(record, native_name=native_name)
    return record


def with_latest_structures(record: Record, structures: Sequence[Structure]) -> Record:
    """Returns the record with these structures, each in the place of an earlier version of its name."""
    named = {structure.name: structure for structure in record.structures}
    for structure in structures:
        if not any(has_same_atoms(other, structure) for other in named.values()):
            named[structure.name] = structure
    return record if tuple(named.values()) == record.structures else replace(record, structures=tuple(named.values()))


def with_changed_structure(record: Record, old: Structure, new: Structure | None) -> Record:
    """Returns the record with one structure in another's place, or with none.

    A native that turns out to be predicted is the native no longer.
    """
    structures = tuple(filter(None, (new if structure is old else structure for structure in record.structures)))
    if record.native is not old:
        return replace(record, structures=structures)
    stays_native = new and (new.role == old.role or new.role == Role.EXPERIMENTAL)
    return replace(record, structures=structures, native_name=new.name if new and stays_native else None)


def _shared_structure(members: Sequence[Record], structure: Structure, target: Target) -> Structure | None:
    """Returns the structure as the complex's, if every member has it. It keeps their chains only if those touch."""
    own = [next((other for other in member.structures if has_same_atoms(other, structure)), None) for member in members]
    if not all(own):
        return None
    chosen = replace(
        structure, mapped_chains=tuple(name for version in own if version for name in version.mapped_chains)
    )
    with suppress(OtherStructure):
        if len(set(chosen.mapped_chains)) == len(target.chains):
            first, *others = map_target(chosen, target).parts
            if any(len(contacts_between(first, other)) for other in others):
                return chosen
        return map_target(replace(structure, mapped_chains=()), target).structure
    return None


def _joined_source(members: Sequence[Record]) -> AlignmentSource | None:
    """Returns the members' alignment files, if each has one; or else the first search that one of them has.

    A member's row filter is its own.
    """
    sources = [member.source.with_filter_of(None) for member in members if member.source]
    if len(sources) == len(members) and all(source.alignment for source in sources):
        return sources[0].with_alignments(list(dict.fromkeys(path for source in sources for path in source.alignments)))
    return next((source for source in sources if source.searches), None)


def joined_record(members: Sequence[Record], name: str) -> Record:
    """Returns a new record of these proteins as one complex, with their sources and the structures that they share."""
    try:
        target = Target.joined(safe_name(name), name, [chain for member in members for chain in member.target.chains])
    except InputError as error:
        raise InputError(f"The complex {name} {error}") from error
    shared = tuple(filter(None, (_shared_structure(members, structure, target) for structure in members[0].structures)))
    native_name = next((structure.name for structure in shared if structure.name == members[0].native_name), None)
    return Record(target, _joined_source(members), structures=shared, native_name=native_name)


def renamed(record: Record, name: str) -> Record:
    """Returns the record under another name, whose first word is its id. Its results hold."""
    if not name.strip():
        raise InputError("A protein needs a name. Type one.")
    target = replace(record.target, id=safe_name(name.split()[0]), header=" ".join(name.split()))
    homologs = record.homologs
    if homologs:
        homologs = replace(
            homologs, alignment=replace(homologs.alignment, names=(target.id, *homologs.alignment.names[1:]))
        )
    return replace(record, target=target, homologs=homologs)


def with_id(record: Record, new_id: str) -> Record:
    """Returns the record with this as its id, and as the first word of its name."""
    named = renamed(record, " ".join([new_id, *record.target.header.split()[1:]]))
    return replace(named, target=replace(named.target, id=new_id))  # a long id keeps the ending that makes it unique
