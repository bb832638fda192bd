"""Matches a model's chains with a native's, when nothing else says what the model is of."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from contactscope.evaluation.assignment import best_of_pools
from contactscope.evaluation.chain_sequences import covering_sequence, map_model_and_native
from contactscope.evaluation.complexes import contact_count, contacts_between, joined_mapping, pools_of
from contactscope.evaluation.dockq import DockingJudge
from contactscope.evaluation.joined_proteins import taken_apart
from contactscope.evaluation.mapping import OtherStructure, matching_chains, named_chains
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.numbering import sequence_of
from contactscope.model.structure import Chain, Structure, split_copy_name
from contactscope.runtime.errors import InputError

MOST_RESIDUES = 30_000
"""Of a model's chains that are matched."""
_FEW_CHAINS = 8  # of more, only those that are near each other in the model guide the search


class Match(NamedTuple):
    """A model and a native, placed on one sequence."""

    model: MappedChain
    native: MappedChain
    sequence: str
    notes: tuple[str, ...] = ()


def _distinct_sequences(chains: Sequence[Chain]) -> list[str]:
    return list(dict.fromkeys(map(sequence_of, chains)))


def _model_molecules(model: Structure, native_sequences: Sequence[str]) -> list[tuple[str, MappedChain]]:
    """Returns each of the model's molecules that the native has, with a sequence that covers both, and placed on it."""
    fits: dict[str, dict[str, MappedChain]] = {chain.id: {} for chain in model.chains}
    for sequence in native_sequences:
        for molecule in matching_chains(model, sequence):
            fits[molecule.chain.id][sequence] = molecule
    molecules = []
    for chain_id, by_sequence in fits.items():
        if not by_sequence:
            continue
        mutations = {sequence: molecule.mutations(sequence) for sequence, molecule in by_sequence.items()}
        closest = [sequence for sequence, count in mutations.items() if count == min(mutations.values())]
        sequence = covering_sequence(by_sequence[closest[0]].chain, closest)
        placed = [molecule for molecule in matching_chains(model, sequence, chain_id) if molecule.chain.id == chain_id]
        molecules += [(sequence, molecule) for molecule in placed[:1]]
    return molecules


def _as_assembled(model: Structure, molecules: list[tuple[str, MappedChain]]) -> list[MappedChain]:
    """Returns the model's molecules as they are written, unless it states an assembly that puts them otherwise."""
    sequences, written = zip(*molecules, strict=True)
    pools = pools_of(model, sequences, (), len(sequences)) if model.assemblies else []
    ids_by_pool = [{candidate.molecule.chain.id for candidates in pool for candidate in candidates} for pool in pools]
    is_in_assembly = any({molecule.chain.id for molecule in written} <= ids for ids in ids_by_pool)
    if not pools or (is_in_assembly and any(len(contacts_between(*pair)) for pair in combinations(written, 2))):
        return list(written)
    return list(best_of_pools(pools, contact_count).molecules.values())


def _neighbours(molecules: Sequence[MappedChain]) -> np.ndarray | None:
    if len(molecules) <= _FEW_CHAINS:
        return None
    touches = np.zeros((len(molecules), len(molecules)), bool)
    for first, second in combinations(range(len(molecules)), 2):
        touches[first, second] = len(contacts_between(molecules[first], molecules[second])) > 0
    return touches | touches.T


def _left_out(structure: Structure, parts: Sequence[MappedChain], other: str) -> list[str]:
    """Returns a note that names a structure's chains of which nothing is scored, if there are any."""
    used = {part.chain.file_id for part in parts}
    unused = list(dict.fromkeys(chain.file_id for chain in structure.chains if chain.file_id not in used))
    if not unused:
        return []
    names = ", ".join(f"“{name}”" for name in unused[:10])
    return [f"Not scored, for want of a counterpart in the {other}: {names} of {structure.name}."]


def _match_complex(model: Structure, native: Structure, names: Sequence[str]) -> Match | None:
    """Returns the assignment of chains with the highest sum of DockQ. None unless the two share several chains."""
    whole_chains = [chain for chain in model.chains if chain.id == chain.file_id]
    native_apart = taken_apart(native, _distinct_sequences(whole_chains)) if len(whole_chains) > 1 else native
    named = [chain for name in names for chain in named_chains(native_apart, name)]
    native_sequences = _distinct_sequences(named or native_apart.chains)
    model_apart = taken_apart(model, native_sequences)
    molecules = _model_molecules(model_apart, native_sequences)
    sequences = [sequence for sequence, _ in molecules]
    if len(molecules) < 2 or not (pools := pools_of(native_apart, sequences, names, max(2, len(names)))):
        return None
    if (length := sum(map(len, sequences))) > MOST_RESIDUES:
        raise InputError(
            f"{model.name} has {length:,} residues to compare, over the limit of {MOST_RESIDUES:,}. Use fewer chains."
        )
    model_parts = _as_assembled(model_apart, molecules)
    whole = joined_mapping(model_parts, model)
    judge = DockingJudge(whole, whole.chain_starts)
    chosen = best_of_pools(pools, judge.pair_dockq, _neighbours(model_parts)).molecules
    model_parts = [model_parts[chain] for chain in chosen]
    native_parts = list(chosen.values())

    native_labels = {(part.chain.file_id, split_copy_name(part.chain.id)[1]) for part in native_parts}
    is_one_broken_chain = len(model.chains) == 1 and len(native_labels) == 1
    has_interface = any(len(contacts_between(*pair)) for pair in combinations(native_parts, 2))
    if not names and (is_one_broken_chain or not has_interface):
        return None
    notes = _left_out(model, model_parts, "native") + ([] if names else _left_out(native, native_parts, "model"))
    sequence = "".join(sequences[chain] for chain in chosen)
    return Match(joined_mapping(model_parts, model), joined_mapping(native_parts, native), sequence, tuple(notes))


def match_structures(model: Structure, native: Structure, chain_ids: str | None, keeps_numbers: bool) -> Match:
    """Returns a model and a native on one sequence: as a complex if they share an interface, and else as one chain.

    `chain_ids` names one of the native's chains, or several as in "A:B". With `keeps_numbers`, a position in one chain
    is the model's own residue number, if it has plain ones.
    """
    names = chain_ids.split(":") if chain_ids else []
    if len(names) != 1 and (match := _match_complex(model, native, names)):
        return match
    if len(names) > 1:
        raise OtherStructure(
            f"{model.name} is not a model of chains {chain_ids} of {native.name}: one of the two has too few chains "
            "that match the other's. Check the files, or leave the chains to be matched."
        )
    return Match(*map_model_and_native(model, native, chain_ids, keeps_numbers))
