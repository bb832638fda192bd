"""What joins a record from outside a run: other programs' contacts, a consensus, a structure."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from engine.formats.checksums import file_checksum
from engine.formats.contacts import read_contacts
from engine.model.contact_map import ContactMap
from engine.model.fingerprint import ALIGNMENT, FOLDING
from engine.model.record import Record
from engine.model.structure import Structure
from engine.model.target import Target
from engine.pipeline.fingerprints import consensus_fingerprint, import_fingerprint
from engine.pipeline.methods import METHODS
from engine.predictors.consensus import consensus

RESERVED_NAMES = frozenset((ALIGNMENT, FOLDING, *METHODS))
"""Only a run makes results of these names."""


def unused_name(name: str, taken: Collection[str]) -> str:
    """Returns the name, with "-2", "-3" and so on if it is taken."""
    return name if name not in taken else next(each for copy in count(2) if (each := f"{name}-{copy}") not in taken)


def with_free_name(prediction: ContactMap, taken: Collection[str] = ()) -> ContactMap:
    """Returns the prediction under a name that is neither taken nor a method's."""
    return replace(prediction, method=unused_name(prediction.method, {*taken, *RESERVED_NAMES}))


def import_contacts(path: Path, target: Target) -> ContactMap:
    """Returns another program's prediction for the target, named after its file."""
    prediction = read_contacts(path, target).prediction
    return replace(prediction, fingerprint=import_fingerprint(prediction, file_checksum(path)))


def consensus_of(members: Sequence[ContactMap]) -> ContactMap:
    """Returns the consensus of these predictions. It goes out of date when one of them changes."""
    result = consensus(members, "consensus")
    return replace(result, fingerprint=consensus_fingerprint(result, members))


def _has_same_atoms(first: Structure, second: Structure) -> bool:
    return len(first.chains) == len(second.chains) and all(
        np.array_equal(one.backbone, other.backbone, equal_nan=True)
        for one, other in zip(first.chains, second.chains, strict=True)
    )


def with_new_native(record: Record, structure: Structure) -> Record:
    """Returns the record judged against this structure. The others stay, even one that has the same name."""
    taken = [other.name for other in record.structures if not _has_same_atoms(other, structure)]
    return record.with_native(replace(structure, name=unused_name(structure.name, taken)))
