"""Places a structure on a complex. Its molecules come from the biological assembly."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import accumulate

import numpy as np

from contactscope.evaluation.assemblies import MOST_COPIES, copies_in, has_molecule
from contactscope.evaluation.assignment import Candidate, Pool, best_assignment, best_of_pools
from contactscope.evaluation.joined_proteins import taken_apart
from contactscope.evaluation.mapping import OtherStructure, joined_chains, map_structure, matching_chains
from contactscope.model.geometry import CB, CONTACT_DISTANCE, distances_between
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.structure import Assembly, Role, Structure, split_copy_name
from contactscope.model.target import Target


def joined_mapping(parts: Sequence[MappedChain], structure: Structure) -> MappedChain:
    """Returns a structure's molecules, each placed on its own sequence, as one placed on the complex."""
    chain = replace(reduce(joined_chains, (part.chain for part in parts)), id=":".join(part.chain.id for part in parts))
    starts = accumulate((len(part.chain.sequence) for part in parts), initial=0)
    residues = [np.where(part.resolved, part.residues + start, -1) for part, start in zip(parts, starts, strict=False)]
    mapped_by = " and ".join(dict.fromkeys(part.mapped_by for part in parts))
    return MappedChain(structure, chain, np.concatenate(residues), mapped_by, tuple(parts))


def contacts_between(first: MappedChain, second: MappedChain) -> np.ndarray:
    """Returns (count, 2) the positions, each in its own chain, of the pairs in contact."""
    if not first.chain.may_touch(second.chain):
        return np.zeros((0, 2), int)
    return np.argwhere(distances_between(first.backbone[:, CB], second.backbone[:, CB]) < CONTACT_DISTANCE)


def contact_count(_: int, first: MappedChain, __: int, second: MappedChain) -> float:
    """Returns the number of contacts between two molecules, as a `PairScore`."""
    return len(contacts_between(first, second))


def _closest_versions(molecules: list[MappedChain], sequence: str, needed: int) -> list[MappedChain]:
    """Returns the molecules with the fewest mutations, if there are enough of them. Others are then a near twin's."""
    counts = [molecule.mutations(sequence) for molecule in molecules]
    closest = [molecule for molecule, count in zip(molecules, counts, strict=True) if count == min(counts)]
    return closest if len(closest) >= needed else molecules


class _Molecules:
    """A structure's molecules of each of a complex's proteins."""

    def __init__(self, structure: Structure, sequences: Sequence[str], names: Sequence[str]) -> None:
        self._sequences = sequences
        self._times_named = Counter(names)
        structure = taken_apart(structure, sequences)
        self._found = {
            (sequence, name): matching_chains(structure, sequence, name and split_copy_name(name)[0])
            for sequence in dict.fromkeys(sequences)
            for name in self._times_named or [None]
        }

    def _candidates(self, name: str | None, molecules: list[MappedChain]) -> list[Candidate]:
        if name is None:
            return [Candidate(molecule, molecule.chain.id) for molecule in molecules]
        _, copy = split_copy_name(name)
        return [
            Candidate(molecule, f"{name} {molecule.chain.original_id}", self._times_named[name])
            for molecule in molecules
            if not copy or molecule.chain.id.endswith(copy)
        ]

    def pool(self, assembly: Assembly | None) -> Pool:
        """Returns the candidates in an assembly; with None, those in the file as it is."""
        everything = (molecule for molecules in self._found.values() for molecule in molecules)
        anchor = next((molecule for molecule in everything if assembly and has_molecule(assembly, molecule)), None)
        by_sequence: dict[str, list[Candidate]] = {sequence: [] for sequence in self._sequences}
        for (sequence, name), molecules in self._found.items():
            if assembly is not None:
                most = max(MOST_COPIES, 3 * len(self._sequences))
                molecules = copies_in(assembly, molecules, anchor, most) if anchor else []
            by_sequence[sequence] += self._candidates(name, molecules)
        for sequence, candidates in by_sequence.items():
            molecules = [candidate.molecule for candidate in candidates]
            closest = _closest_versions(molecules, sequence, self._sequences.count(sequence))
            by_sequence[sequence] = [candidate for candidate in candidates if candidate.molecule in closest]
        return [by_sequence[sequence] for sequence in self._sequences]


def _chains_served(pool: Pool) -> int:
    unscored = np.zeros((len(pool), len(pool)), bool)
    return len(best_assignment(pool, contact_count, unscored).chosen)


def pools_of(structure: Structure, sequences: Sequence[str], names: Sequence[str], fewest: int) -> list[Pool]:
    """Returns the candidates for these chains in each assembly that has molecules for `fewest` of them.

    If no assembly does, the file's own molecules serve. `names` limits them to those chains, in any order: A is any one
    copy of A, and A*2 is that copy.
    """
    molecules = _Molecules(structure, sequences, names)
    for assemblies in (structure.assemblies, [None]):
        if pools := [pool for pool in map(molecules.pool, assemblies) if _chains_served(pool) >= fewest]:
            return pools
    return []


def _refusal(structure: Structure, target: Target, names: Sequence[str]) -> OtherStructure:
    if names and len(names) != len(target.chains):
        return OtherStructure(
            f"{target.id} has {len(target.chains)} chains. Name as many of {structure.name}, as in A:B, or none."
        )
    pool = _Molecules(structure, [chain.sequence for chain in target.chains], names).pool(None)
    lacking = [chain.name for chain, candidates in zip(target.chains, pool, strict=True) if not candidates]
    which = f"none of {', '.join(names)}" if names else "no chain of it"
    cause = f"{which} matches chain {lacking[0]}" if lacking else "it has too few copies of a chain"
    return OtherStructure(f"{structure.name} is not a structure of the complex {target.id}: {cause}. Check the file.")


def placements(structure: Structure, target: Target, chain_ids: str | None = None) -> tuple[MappedChain, list[Pool]]:
    """Returns the structure placed on a protein or a complex, and for a complex the pools to place it otherwise from.

    Of identical chains, those with the most contacts are taken. `chain_ids`, such as "A:C", or else the structure's own
    choice, names the chains to use.
    """
    if not target.is_complex:
        return map_structure(structure, target.sequence, chain_ids), []
    own_choice = structure.mapped_chains if len(structure.mapped_chains) > 1 else ()
    names = chain_ids.split(":") if chain_ids else own_choice
    sequences = [chain.sequence for chain in target.chains]
    pools = pools_of(structure, sequences, names, len(sequences))
    if not pools or len(names) > len(sequences):
        raise _refusal(structure, target, names)
    return joined_mapping(list(best_of_pools(pools, contact_count).molecules.values()), structure), pools


def map_target(structure: Structure, target: Target, chain_ids: str | None = None) -> MappedChain:
    """Returns the structure placed on a protein or a complex, as in `placements`."""
    return placements(structure, target, chain_ids)[0]


def map_as_built(structure: Structure, target: Target, chain_ids: str | None = None) -> MappedChain:
    """Returns a structure that may be wrong, placed on the target. A gap too wide to bridge does not end its chain."""
    return replace(map_target(replace(structure, role=Role.PREDICTED), target, chain_ids), structure=structure)


def with_own_pool(placed: MappedChain, target: Target) -> tuple[MappedChain, list[Pool]]:
    """Returns `placements` for what is placed already, such as our own model: only its identical chains may swap."""
    if target.is_complex and not placed.parts:
        placed = _by_chains(placed, target)
    if not placed.parts:
        return placed, []
    candidates = [Candidate(part, part.chain.id) for part in placed.parts]
    sequences = [chain.sequence for chain in target.chains]
    pool = [
        [candidate for candidate, other in zip(candidates, sequences, strict=True) if other == own] for own in sequences
    ]
    return placed, [pool]


def _by_chains(placed: MappedChain, target: Target) -> MappedChain:
    """Returns one of our own models, which holds a whole complex as one chain, with a part for each chain."""
    molecules, residues = [], []
    for chain, span in zip(target.chains, target.chain_spans, strict=True):
        start = int(placed.resolved[: span.start].sum())
        stop = int(placed.resolved[: span.stop].sum())
        molecules.append(replace(placed.chain.part(start, stop), id=chain.name))
        residues.append(np.where(placed.resolved[span], placed.residues[span] - start, -1))
    if not all(molecule.sequence for molecule in molecules):  # only a range of it was folded
        return placed
    divided = replace(placed.structure, chains=tuple(molecules))
    parts = [MappedChain(divided, *placement, placed.mapped_by) for placement in zip(molecules, residues, strict=True)]
    return joined_mapping(parts, placed.structure)
