"""The predictions that join a record from outside a run: other programs' contacts, and a consensus."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from contactscope.evaluation.register import suspected_shift
from contactscope.formats.contacts.reading import ContactReader
from contactscope.model.contact_choices import Ambiguous
from contactscope.model.contact_map import ASSUMED_OFFSET, ContactMap
from contactscope.model.fingerprint import ALIGNMENT, FOLDING
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.methods import METHODS
from contactscope.model.names import UniqueNames
from contactscope.model.target import Target
from contactscope.pipeline.fingerprints import consensus_fingerprint, import_fingerprint
from contactscope.predictors.consensus import consensus
from contactscope.runtime.checksums import file_checksum

RESERVED_NAMES = frozenset((ALIGNMENT, FOLDING, *METHODS))
"""Only a run makes results of these names."""


def with_free_name(prediction: ContactMap, taken: Collection[str] = ()) -> ContactMap:
    """Returns the prediction under a name that is neither taken nor a method's."""
    return replace(prediction, method=UniqueNames([*taken, *RESERVED_NAMES]).make(prediction.method))


def import_contacts(file: ContactReader, target: Target) -> ContactMap:
    """Returns another program's prediction for the target, named after its file."""
    prediction = file.placed_on(target).prediction
    return replace(prediction, fingerprint=import_fingerprint(prediction, file_checksum(file.path), file.choices))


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
