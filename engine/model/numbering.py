"""A structure's sequence and residue numbers, carried over to a target."""

from dataclasses import replace
from string import ascii_uppercase

import numpy as np

from contactscope.model.geometry import BONDED_CA_DISTANCE
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.structure import Chain
from contactscope.model.target import Target, runs

_LONGEST_GAP = 200  # residues; a larger jump in the numbers marks a fusion partner, not missing residues


def sequence_of(chain: Chain) -> str:
    """Returns the chain's stated sequence; or else its residues, with an X for each that its numbers show missing."""
    if chain.full_sequence:
        return chain.full_sequence
    gaps = np.diff(chain.numbers) - 1
    missing = np.where((chain.ca_steps > BONDED_CA_DISTANCE) & (gaps <= _LONGEST_GAP), gaps.clip(0), 0)
    return "".join(letter + "X" * count for letter, count in zip(chain.sequence, [*missing, 0], strict=True))


def numbering_of(mapped: MappedChain) -> tuple[str, ...]:
    """Returns the structure's number for each position. An unresolved residue counts on from a resolved one.

    Where the structure's numbers leave no room for that, the unresolved residues get insertion codes.
    """
    resolved = np.flatnonzero(mapped.resolved)
    labels = []
    for position in range(len(mapped.residues)):
        anchor = resolved[max(0, int(np.searchsorted(resolved, position, "right")) - 1)]
        residue = mapped.residues[anchor]
        counted_on = str(mapped.chain.numbers[residue] + position - anchor)
        labels.append(mapped.chain.label(residue) if anchor == position else counted_on)
    taken = {labels[position] for position in resolved}
    for start, stop in runs(~mapped.resolved):
        if start and taken.intersection(labels[start:stop]):
            number = mapped.chain.numbers[mapped.residues[start - 1]]
            free = [f"{number}{code}" for code in ascii_uppercase if f"{number}{code}" not in taken][: stop - start]
            labels[start : start + len(free)] = free
    return tuple(labels)


def numbered_like(target: Target, mapped: MappedChain) -> Target:
    """Returns the target with a structure's chain ids and residue numbers. Its own models have its own."""
    if target.is_complex and not mapped.parts:
        return target
    parts = zip(target.chains, mapped.parts or [mapped], strict=True)
    chains = [replace(chain, name=part.chain.id or chain.name, numbering=numbering_of(part)) for chain, part in parts]
    return (
        Target.joined(target.id, target.header, chains) if target.is_complex else replace(target, chains=(chains[0],))
    )
