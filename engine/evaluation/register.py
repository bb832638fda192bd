"""Doubts the numbering of a prediction whose file cannot confirm it. The native never chooses a reading, only warns."""

import numpy as np

from contactscope.evaluation.mapping import BY_NUMBERS, has_plain_numbers, named_chains, placed_chain
from contactscope.model import pairwise
from contactscope.model.contact_map import ContactMap
from contactscope.model.geometry import CONTACT_DISTANCE
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.structure import Structure
from contactscope.runtime.errors import InputError

_LONGER_THAN_PREDICTION = 1.25


def suspected_shift(native: MappedChain, prediction: ContactMap) -> int:
    """Returns the offset that makes clearly more of the best pairs contacts of the structure, or 0 if none does."""
    length = len(native.residues)
    pairs = prediction.pairs[prediction.ranks("all")[: native.resolved.sum()]]
    contact = np.pad(native.distances < CONTACT_DISTANCE, (0, 1))
    shifts = np.arange(-length, length)
    hits = contact[*(pairs.T[:, None] + shifts[:, None]).clip(-1, length)].sum(1)
    return int(shifts[hits.argmax()]) if hits.max() > max(1.2 * hits[length] + 3, 0.3 * len(pairs)) else 0


def map_by_numbers(
    structure: Structure, prediction: ContactMap, chain_id: str | None = None, trusts_offset: bool = False
) -> MappedChain:
    """Returns the structure placed by its own numbers, for a prediction that names no sequence.

    Refuses numbering that does not look like the prediction's. `trusts_offset` is the user's word on any shift.
    """
    first, *others = named_chains(structure, chain_id)
    for other in others:
        if not pairwise.are_one_protein(first.sequence, other.sequence):
            raise InputError(
                f"{structure.name} has different proteins, and the prediction names no sequence.", "Give {sequence}."
            )
    length = max(prediction.length, int(first.numbers.max()))
    if (
        not has_plain_numbers(first)
        or first.numbers.min() < 1
        or length > _LONGER_THAN_PREDICTION * prediction.length + 3
    ):
        raise InputError(
            f"The prediction names no sequence, and the numbering of {structure.name} "
            f"({first.label(0)} to {first.label(-1)}) does not look like its own.",
            "Give {sequence}.",
        )
    native = placed_chain(structure, first, first.numbers - 1, length, BY_NUMBERS)
    if not trusts_offset and suspected_shift(native, prediction):
        raise InputError(
            f"The prediction names no sequence, and fits {structure.name} clearly better with other residue numbers.",
            "Give {sequence}, or an {offset} to add to its numbers.",
        )
    return native
