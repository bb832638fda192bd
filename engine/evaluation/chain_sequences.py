"""The sequence to work in, when there are only structures to take it from."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from contactscope.evaluation.mapping import OtherStructure, has_plain_numbers, matching_chains, named_chains
from contactscope.model import pairwise
from contactscope.model.alphabet import GAP, encode
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.numbering import sequence_of
from contactscope.model.structure import Chain, Structure
from contactscope.model.target import MAX_LENGTH


def numbered_sequence(chain: Chain) -> str:
    """Returns the sequence in which a residue's position is its number, with X elsewhere. Empty if there is none."""
    if not has_plain_numbers(chain) or chain.numbers.min() < 1 or chain.numbers.max() > MAX_LENGTH:
        return ""
    letters = np.full(chain.numbers.max(), "X")
    letters[chain.numbers - 1] = list(chain.sequence)
    return "".join(letters) if (np.diff(chain.numbers) > 0).all() else ""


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
        return sum(
            int((pairwise.align(sequence, native_sequence)[encode(native_sequence) != GAP] >= 0).sum())
            for native_sequence in native_sequences
        )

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
