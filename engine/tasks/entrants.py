"""One method's results for one target, read from wherever they are."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from contactscope.formats.contacts.numbering import place_by_sequence
from contactscope.formats.contacts.reading import ContactReader
from contactscope.formats.structures.reading import first_structure
from contactscope.model.contact_map import ContactMap
from contactscope.model.numbering import sequence_of
from contactscope.model.record import Record
from contactscope.model.scorecard import Origin
from contactscope.model.structure import Role, Structure
from contactscope.model.target import MAX_CHAINS, MAX_LENGTH, Target, TargetChain
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.storage.opening import open_stored


@dataclass(frozen=True, eq=False)
class Entrant:
    """A file that could not be read is there as its error."""

    origin: Origin
    contacts: ContactReader | ContactMap | InputError | None = None
    model: Structure | InputError | None = None
    record: Record | None = None
    """For our own results, the protein that they are of."""

    def stated_target(self) -> Target | None:
        """Returns the sequence that its contacts are numbered by, if it says."""
        if self.record:
            return self.record.target
        return self.contacts.header_target() if isinstance(self.contacts, ContactReader) else None

    def modelled_target(self) -> Target | None:
        """Returns its model's sequence, if each chain begins at residue 1 and so is likely to be whole."""
        if not isinstance(self.model, Structure) or any(chain.numbers[0] != 1 for chain in self.model.chains):
            return None
        chains = [TargetChain(chain.id, sequence_of(chain)) for chain in self.model.chains]
        fits = len(chains) <= MAX_CHAINS and sum(len(chain.sequence) for chain in chains) <= MAX_LENGTH
        return Target.joined("", "", chains) if fits else None

    def is_on(self, target: Target) -> bool:
        """Returns whether these are our own results for this very sequence."""
        return self.record is not None and self.record.target.has_same_residues(target)

    def own_contacts_on(self, target: Target) -> ContactMap:
        """Returns our own prediction on this sequence, which may be another construct than it was made for."""
        assert self.record is not None
        assert isinstance(self.contacts, ContactMap)
        if self.is_on(target):
            return self.contacts
        positions, _ = place_by_sequence(self.record.target.sequence, target.sequence, self.record.target.id)
        pairs = positions[self.contacts.pairs]
        kept = (pairs >= 0).all(1) & self.contacts.is_contact
        scores = self.contacts.scores[kept]
        return ContactMap(self.contacts.method, len(target), pairs[kept], scores, chain_starts=target.chain_starts)


def saved_protein(origin: Origin, in_memory: Mapping[tuple[str, str], Record], job: Job) -> Record:
    """Returns the protein that an origin names."""
    if record := in_memory.get((origin.saved, origin.protein)):
        return record
    if not Path(origin.saved).exists():
        raise InputError(f"The results for {origin.protein} are no longer where they were.")
    records = open_stored(Path(origin.saved), job, origin.protein).project.records
    if Path(origin.saved).is_file() and origin.protein != records[0].target.id:
        raise InputError(f"{origin.saved} no longer holds {origin.protein}.")
    return records[0]


def saved_entrants(origin: Origin, record: Record) -> dict[str, Entrant]:
    """Returns each of the protein's methods, by name. The best model goes with the contacts that it was folded from."""
    folded = record.folding.parameters.get("source", "model") if record.folding else None
    entrants = {}
    for name in dict.fromkeys(filter(None, (*record.predictions, folded))):
        model = record.models[0] if name == folded else None
        entrants[name] = Entrant(replace(origin, prediction=name), record.predictions.get(name), model, record)
    return entrants


def file_entrant(origin: Origin, job: Job) -> Entrant:
    """Returns what another program's files hold."""
    entrant = Entrant(origin)
    if origin.contacts:
        try:
            entrant = replace(entrant, contacts=ContactReader(Path(origin.contacts), origin.reading))
        except InputError as error:
            entrant = replace(entrant, contacts=error)
    if origin.model:
        try:
            entrant = replace(entrant, model=replace(first_structure(Path(origin.model), job), role=Role.PREDICTED))
        except InputError as error:
            entrant = replace(entrant, model=error)
    return entrant
