"""The sequence to work in, when there are only structures to take it from."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from string import ascii_uppercase

import numpy as np

from contactscope.evaluation.mapping import OtherStructure, has_plain_numbers, matching_chains, named_chains
from contactscope.model import pairwise
from contactscope.model.alphabet import GAP, encode
from contactscope.model.geometry import BONDED_CA_DISTANCE
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.structure import Chain, Structure
from contactscope.model.target import MAX_LENGTH, Target, runs

_LONGEST_GAP = 200  # residues; a larger jump in the numbers marks a fusion partner, not missing residues


def sequence_of(chain: Chain) -> str:
    """Returns the chain's stated sequence; or else its residues, with an X for each that its numbers show missing."""
    if chain.full_sequence:
        return chain.full_sequence
    gaps = np.diff(chain.numbers) - 1
    missing = np.where((chain.ca_steps > BONDED_CA_DISTANCE) & (gaps <= _LONGEST_GAP), gaps.clip(0), 0)
    return "".join(letter + "X" * count for letter, count in zip(chain.sequence, [*missing, 0], strict=True))


def numbered_sequence(chain: Chain) -> str:
    """Returns the sequence in which a residue's position is its number, with X elsewhere. Empty if there is none."""
    if not has_plain_numbers(chain) or chain.numbers.min() < 1 or chain.numbers.max() > MAX_LENGTH:
        return ""
    letters = np.full(chain.numbers.max(), "X")
    letters[chain.numbers - 1] = list(chain.sequence)
    return "".join(letters) if (np.diff(chain.numbers) > 0).all() else ""


def numbering_of(mapped: MappedChain) -> tuple[str, ...]:
    """Returns the structure's number for each position. An unresolved residue counts on from a resolved one.

    Where the structure's numbers leave no room for that, the unresolved residues get insertion codes.
    """
    resolved, labels = np.flatnonzero(mapped.resolved), []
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


def _extended(own: str, native_sequence: str, keeps_numbers: bool) -> str:
    """Returns a model's own sequence, with the native's residues that come before and after it."""
    core = own.lstrip("X")
    positions = pairwise.align(native_sequence, core) if core else np.zeros(0, int)
    placed = np.flatnonzero(positions >= 0)
    if not len(placed) or not pairwise.same_protein(native_sequence, core, positions):
        return own
    before = native_sequence[: max(0, positions[placed[0]] - placed[0])]
    after = native_sequence[positions[placed[-1]] + len(core) - placed[-1] :]
    if keeps_numbers:
        before = ("X" * (len(own) - len(core)) + before)[len(before) :]
    return before + core + after


def covering_sequence(chain: Chain, native_sequences: Sequence[str]) -> str:
    """Returns the sequence that holds the most of these versions of a protein: the longest, or the chain's own."""
    extended = sequence_of(chain)
    for native_sequence in native_sequences:
        extended = _extended(extended, native_sequence, keeps_numbers=False)

    def residues_placed(sequence: str) -> int:
        return sum(int((pairwise.align(sequence, each)[encode(each) != GAP] >= 0).sum()) for each in native_sequences)

    longest = max(native_sequences, key=len)
    return longest if len(native_sequences) == 1 else max(longest, extended, key=residues_placed)


def _common_sequences(chain: Chain, native: Chain, keeps_numbers: bool) -> list[str]:
    """Returns the sequences on which a model's chain could be compared with all of a native one."""
    own = numbered_sequence(chain) or sequence_of(chain)
    extended = _extended(own, sequence_of(native), keeps_numbers)
    return [extended] if keeps_numbers else [extended, sequence_of(native)]


def map_model_and_native(
    model: Structure, native: Structure, chain_id: str | None, keeps_numbers: bool
) -> tuple[MappedChain, MappedChain, str]:
    """Returns the chains of a model and a native that have the most residues in common, and their common sequence.

    With `keeps_numbers`, a position in that sequence is the model's own residue number, if it has plain ones.
    """
    models = {chain.sequence: chain for chain in reversed(model.chains)}.values()
    natives = {chain.sequence: chain for chain in reversed(named_chains(native, chain_id))}.values()
    pairs = []
    for model_chain, native_chain in product(reversed(models), reversed(natives)):
        for sequence in _common_sequences(model_chain, native_chain, keeps_numbers):
            both = matching_chains(model, sequence, model_chain.id), matching_chains(native, sequence, native_chain.id)
            if all(both):
                pairs.append((both[0][0], both[1][0], sequence))
    if not pairs:
        which = "no chain matches" if chain_id is None else f"chain {chain_id} does not match"
        raise OtherStructure(f"{native.name} is a structure of another protein: {which} the model. Check the files.")
    return max(pairs, key=lambda pair: ((pair[0].resolved & pair[1].resolved).sum(), pair[1].resolved.sum()))
