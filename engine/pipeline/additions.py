"""What joins a record from outside a run: other programs' contacts, a consensus, a structure."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from engine.evaluation.complexes import contacts_between, map_target
from engine.evaluation.mapping import MappedChain, OtherStructure
from engine.evaluation.register import suspected_shift
from engine.formats.checksums import file_checksum
from engine.formats.contact_choices import Ambiguous, Choices
from engine.formats.contacts import read_contacts
from engine.model.contact_map import ASSUMED_OFFSET, ContactMap
from engine.model.fingerprint import ALIGNMENT, FOLDING
from engine.model.homologs import AlignmentSource
from engine.model.record import Record
from engine.model.structure import Role, Structure
from engine.model.target import Target, safe_name
from engine.pipeline.fingerprints import consensus_fingerprint, import_fingerprint
from engine.pipeline.methods import METHODS
from engine.predictors.consensus import consensus
from engine.runtime.errors import InputError

RESERVED_NAMES = frozenset((ALIGNMENT, FOLDING, *METHODS))
"""Only a run makes results of these names."""


def unused_name(name: str, taken: Collection[str]) -> str:
    """Returns the name, with "-2", "-3" and so on if it is taken."""
    return name if name not in taken else next(each for copy in count(2) if (each := f"{name}-{copy}") not in taken)


def with_free_name(prediction: ContactMap, taken: Collection[str] = ()) -> ContactMap:
    """Returns the prediction under a name that is neither taken nor a method's."""
    return replace(prediction, method=unused_name(prediction.method, {*taken, *RESERVED_NAMES}))


def import_contacts(path: Path, target: Target, choices: Choices) -> ContactMap:
    """Returns another program's prediction for the target, named after its file."""
    prediction = read_contacts(path, target, choices).prediction
    return replace(prediction, fingerprint=import_fingerprint(prediction, file_checksum(path), choices))


def doubt_about_numbering(prediction: ContactMap, native: MappedChain, source: str) -> Ambiguous | None:
    """Returns the question to ask, if only its numbers place a list, and it fits the native clearly better moved."""
    offset = prediction.parameters.get(ASSUMED_OFFSET)
    shift = 0 if offset is None else suspected_shift(native, prediction)
    if offset is None or not shift:
        return None
    doubt = (
        f"{source} may be numbered otherwise than the sequence: it fits {native.structure.name} clearly better with "
        f"{shift:+} added to its numbers."
    )
    return Ambiguous(doubt, "offset", {f"Add {shift:+}": offset + shift, "Take it as it is": offset})


def consensus_of(members: Sequence[ContactMap]) -> ContactMap:
    """Returns the consensus of these predictions. It goes out of date when one of them changes."""
    result = consensus(members, "consensus")
    return replace(result, fingerprint=consensus_fingerprint(result, members))


def has_same_atoms(first: Structure, second: Structure) -> bool:
    """Returns whether two structures have the same residues, numbers and coordinates."""
    return len(first.chains) == len(second.chains) and all(
        np.array_equal(one.backbone, other.backbone, equal_nan=True)
        and np.array_equal(one.numbers, other.numbers)
        and one.sequence == other.sequence
        for one, other in zip(first.chains, second.chains, strict=True)
    )


def with_new_native(record: Record, structure: Structure) -> Record:
    """Returns the record judged against this structure. The others stay, even one that has the same name."""
    taken = [other.name for other in record.structures if not has_same_atoms(other, structure)]
    return record.with_native(replace(structure, name=unused_name(structure.name, taken)))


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
    named = {each.name: each for each in record.structures}
    for structure in structures:
        if not any(has_same_atoms(other, structure) for other in named.values()):
            named[structure.name] = structure
    return record if tuple(named.values()) == record.structures else replace(record, structures=tuple(named.values()))


def with_changed_structure(record: Record, old: Structure, new: Structure | None) -> Record:
    """Returns the record with one structure in another's place, or with none.

    A native that turns out to be predicted is the native no longer.
    """
    structures = tuple(filter(None, (new if each is old else each for each in record.structures)))
    if record.native is not old:
        return replace(record, structures=structures)
    stays_native = new and (new.role == old.role or new.role == Role.EXPERIMENTAL)
    return replace(record, structures=structures, native_name=new.name if new and stays_native else None)


def _shared_structure(members: Sequence[Record], structure: Structure, target: Target) -> Structure | None:
    """Returns the structure as the complex's, if every member has it. It keeps their chains only if those touch."""
    own = [next((each for each in member.structures if has_same_atoms(each, structure)), None) for member in members]
    if not all(own):
        return None
    chosen = replace(structure, mapped_chains=tuple(name for each in own if each for name in each.mapped_chains))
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
        return sources[0].with_alignments(list(dict.fromkeys(path for each in sources for path in each.alignments)))
    return next((source for source in sources if source.searches), None)


def joined_record(members: Sequence[Record], name: str) -> Record:
    """Returns a new record of these proteins as one complex, with their sources and the structures that they share."""
    try:
        target = Target.joined(safe_name(name), name, [chain for member in members for chain in member.target.chains])
    except InputError as error:
        raise InputError(f"The complex {name} {error}") from error
    shared = tuple(filter(None, (_shared_structure(members, each, target) for each in members[0].structures)))
    native_name = next((each.name for each in shared if each.name == members[0].native_name), None)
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
