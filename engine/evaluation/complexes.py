"""Places a structure's chains on a complex, in every way that identical chains allow."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, reduce
from itertools import accumulate

import numpy as np

from engine.evaluation.assemblies import copies_around
from engine.evaluation.mapping import MappedChain, OtherStructure, joined_chains, map_structure, matching_chains
from engine.model.geometry import CB, CONTACT_DISTANCE
from engine.model.structure import Role, Structure
from engine.model.target import Target

_MOST_ASSIGNMENTS = 48
_MOST_ANCHORS = 8


def joined_mapping(parts: Sequence[MappedChain]) -> MappedChain:
    """Returns chains that are each placed on their own sequence, as one placed on the complex."""
    chain = replace(reduce(joined_chains, (part.chain for part in parts)), id=":".join(part.chain.id for part in parts))
    starts = accumulate((len(part.chain.sequence) for part in parts), initial=0)
    residues = [np.where(part.resolved, part.residues + start, -1) for part, start in zip(parts, starts, strict=False)]
    mapped_by = " and ".join(dict.fromkeys(part.mapped_by for part in parts))
    return MappedChain(parts[0].structure, chain, np.concatenate(residues), mapped_by, tuple(parts))


def contacts_between(first: MappedChain, second: MappedChain) -> np.ndarray:
    """Returns (count, 2) the positions, each in its own chain, of the pairs in contact."""
    one, other = first.backbone[:, CB], second.backbone[:, CB]
    squared = sum((one[:, None, axis] - other[:, axis]) ** 2 for axis in range(3))
    return np.argwhere(squared < CONTACT_DISTANCE**2)


def _named_chains(structure: Structure, target: Target, names: Sequence[str]) -> list[MappedChain]:
    if len(names) != len(target.chains):
        raise OtherStructure(
            f"{target.id} has {len(target.chains)} chains. Name as many of {structure.name}, as in A:B, or none."
        )
    return [map_structure(structure, chain.sequence, name) for chain, name in zip(target.chains, names, strict=True)]


def assignments(structure: Structure, target: Target, chain_ids: str | None = None) -> list[MappedChain]:
    """Returns the ways to place the structure on the target, those with the most contacts between chains first.

    A single chain has one way. `chain_ids`, such as "A:C", or else the structure's own choice, also leaves one.
    """
    if not target.is_complex:
        return [map_structure(structure, target.sequence, chain_ids)]
    names = chain_ids.split(":") if chain_ids else structure.mapped_chains
    if chain_ids or len(names) > 1:
        return [joined_mapping(_named_chains(structure, target, names))]
    count = cache(lambda first, second: len(contacts_between(first, second)))
    found: list[tuple[int, list[MappedChain]]] = []
    for anchor in matching_chains(structure, target.chains[0].sequence)[:_MOST_ANCHORS]:
        partial = [(0, [anchor])]
        for chain in target.chains[1:]:
            copies = copies_around(anchor, chain.sequence)
            partial = [
                (contacts + sum(count(part, copy) for part in parts), [*parts, copy])
                for contacts, parts in partial
                for copy in copies
                if all(copy.chain.id != part.chain.id for part in parts)
            ]
            partial = sorted(partial, key=lambda each: -each[0])[:_MOST_ASSIGNMENTS]
        found += partial
    if not found:
        lacking = [chain.name for chain in target.chains if not matching_chains(structure, chain.sequence)]
        cause = f"no chain of it matches chain {lacking[0]}" if lacking else "it has too few copies of a chain"
        raise OtherStructure(
            f"{structure.name} is not a structure of the complex {target.id}: {cause}. Check the file."
        )
    found.sort(key=lambda each: -each[0])
    touching = [each for each in found if each[0]] or found[:1]
    return [joined_mapping(parts) for _, parts in touching[:_MOST_ASSIGNMENTS]]


def map_target(structure: Structure, target: Target, chain_ids: str | None = None) -> MappedChain:
    """Returns the structure placed on a protein or a complex: the first of its `assignments`."""
    return assignments(structure, target, chain_ids)[0]


def map_as_built(structure: Structure, target: Target, chain_ids: str | None = None) -> MappedChain:
    """Returns a structure that may be wrong, placed on the target. A gap too wide to bridge does not end its chain."""
    return replace(map_target(replace(structure, role=Role.PREDICTED), target, chain_ids), structure=structure)
