"""Opens one row of a comparison as a protein, with its native structure and every method's contacts and model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from contactscope.evaluation.chain_sequences import numbered_sequence
from contactscope.evaluation.mapping import named_chains
from contactscope.formats.contacts.reading import ContactReader
from contactscope.formats.structures.reading import first_structure
from contactscope.inputs.records import with_new_native, with_structures
from contactscope.model.contact_map import ContactMap
from contactscope.model.fingerprint import Fingerprint
from contactscope.model.names import UniqueNames
from contactscope.model.numbering import sequence_of
from contactscope.model.record import Record
from contactscope.model.scorecard import Row
from contactscope.model.structure import Structure
from contactscope.model.target import Target, safe_name
from contactscope.pipeline.imports import import_contacts, with_free_name
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.tasks.contenders import IN_MEMORY
from contactscope.tasks.entrants import Entrant, file_entrant, saved_entrants, saved_protein


def _entrants(row: Row, open_proteins: Sequence[Record], job: Job) -> dict[str, Entrant]:
    """Returns what is still there of each method that was judged."""
    in_memory = {(IN_MEMORY, record.target.id): record for record in open_proteins}
    entrants = {}
    for method, cell in row.cells.items():
        origin = cell.origin
        if not origin.saved:
            is_refused = bool(cell.contacts_problem)
            entrants[method] = file_entrant(replace(origin, contacts="") if is_refused else origin, job)
            continue
        try:
            own = saved_entrants(origin, saved_protein(origin, in_memory, job))
        except InputError as error:
            job.on_note(f"{method}: {error.message.cause}")
            continue
        if origin.prediction in own:
            entrants[method] = own[origin.prediction]
    return entrants


def _native(row: Row, entrants: Sequence[Entrant], job: Job) -> Structure:
    if row.subject.native:
        native = first_structure(Path(row.subject.native), job)
        return replace(native, mapped_chains=tuple(row.subject.chain.split(":"))) if row.subject.chain else native
    for entrant in entrants:
        if entrant.record and entrant.record.native:
            return entrant.record.native
    raise InputError(f"The results for {row.subject.name} are no longer where they were.")


def _target(row: Row, native: Structure) -> Target:
    """Where no file gave a sequence, the structure's own stands for it."""
    chain = named_chains(native, row.subject.chain.partition(":")[0] or None)[0]
    target = row.target or Target.single("", "", numbered_sequence(chain) or sequence_of(chain))
    return replace(target, id=safe_name(row.subject.name), header=row.subject.name)


def _contacts(entrant: Entrant, target: Target) -> ContactMap | None:
    if isinstance(entrant.contacts, InputError):
        raise entrant.contacts
    if isinstance(entrant.contacts, ContactReader):
        return import_contacts(entrant.contacts, target)
    if entrant.contacts is None:
        return None
    unlinked = Fingerprint(digest=entrant.contacts.fingerprint.digest)  # its alignment is not this protein's
    return replace(entrant.own_contacts_on(target), fingerprint=unlinked)


def _with_entrant(record: Record, method: str, entrant: Entrant) -> Record:
    """Returns the record with what it lacks of the method's results."""
    if isinstance(entrant.model, Structure):
        is_own = entrant.record is not None and entrant.record.folding is record.folding
        record = record if is_own else with_structures(record, [replace(entrant.model, name=f"{method}'s model")])
    contacts = _contacts(entrant, record.target)
    held = {prediction.fingerprint.digest for prediction in record.predictions.values()}
    if contacts is None or contacts.fingerprint.digest in held:
        return record
    return record.with_prediction(with_free_name(replace(contacts, method=safe_name(method)), record.predictions))


def compared_protein(row: Row, open_proteins: Sequence[Record], job: Job) -> tuple[int | None, Record]:
    """Returns the protein; and its place among the open ones, if one of those is it. That one loses nothing.

    The files are read again. One that has gone gets a note.
    """
    if row.problem:
        raise InputError(f"{row.subject.name}: {row.problem}")
    entrants = _entrants(row, open_proteins, job)
    native = _native(row, list(entrants.values()), job)
    target = _target(row, native)
    index = next(
        (
            index
            for index, record in enumerate(open_proteins)
            if record.target.header == target.header or record.target.id == target.id
            if record.target.has_same_residues(target) and record.domain == row.subject.residues
        ),
        None,
    )
    if index is None:
        target = replace(target, id=UniqueNames(record.target.id for record in open_proteins).make(target.id))
        saved = next((entrant.record for entrant in entrants.values() if entrant.is_on(target)), None)
        record = (
            replace(saved, target=replace(saved.target, id=target.id, header=target.header))
            if saved
            else Record(target)
        )
        record = with_new_native(replace(record, domain=row.subject.residues), native)
    else:
        record = open_proteins[index] if open_proteins[index].native else with_new_native(open_proteins[index], native)
    for method, entrant in entrants.items():
        try:
            record = _with_entrant(record, method, entrant)
        except InputError as error:
            job.on_note(f"{method}: {error.message.cause}")
    return index, record
