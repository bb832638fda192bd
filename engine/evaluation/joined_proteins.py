"""Finds the proteins that a file has joined into one chain, by a jump in the numbers or by a linker."""

from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise as consecutive

import numpy as np

from contactscope.evaluation.mapping import fit_chain
from contactscope.model.structure import Chain, Structure, with_unique_ids
from contactscope.model.target import MIN_LENGTH

_LEAST_SHARE = 0.5  # of a protein's known residues, for a stretch to be that protein and not a tag that it shares


def _protein_spans(chain: Chain, sequences: Collection[str], start: int, stop: int) -> list[tuple[int, int]]:
    """Returns the (start, stop) of each protein within these residues, in order. The best match is taken first."""
    if stop - start < MIN_LENGTH:
        return []
    stretch = chain.part(start, stop)
    is_whole = stop - start == len(chain.sequence)
    fits = [
        fit
        for sequence in sequences
        if (fit := fit_chain(stretch, sequence))
        and (is_whole or fit.identical >= _LEAST_SHARE * min(len(sequence.replace("X", "")), 2 * (stop - start)))
    ]
    if not fits:
        return []
    placed = start + np.flatnonzero(max(fits, key=lambda fit: fit.identical).positions >= 0)
    first = int(placed[0])
    end = int(placed[-1]) + 1
    return [*_protein_spans(chain, sequences, start, first), (first, end), *_protein_spans(chain, sequences, end, stop)]


def _proteins_of(chain: Chain, sequences: Collection[str]) -> list[Chain]:
    """Returns the chain cut between its proteins, at the largest jump in its numbers there."""
    spans = _protein_spans(chain, sequences, 0, len(chain.sequence))
    if len(spans) < 2:
        return [chain]
    jumps = np.abs(np.diff(chain.numbers, prepend=0))
    cuts = [end + int(jumps[end : start + 1].argmax()) for (_, end), (start, _) in consecutive(spans)]
    return [chain.part(start, stop) for start, stop in consecutive([0, *cuts, len(chain.sequence)])]


def taken_apart(structure: Structure, sequences: Collection[str]) -> Structure:
    """Returns the structure with each chain that holds several of these proteins cut into them: A#1, A#2 and so on."""
    proteins = [sequence for sequence in dict.fromkeys(sequences) if len(sequence) >= MIN_LENGTH]
    molecules = [molecule for chain in structure.chains for molecule in _proteins_of(chain, proteins)]
    if len(molecules) == len(structure.chains):
        return structure
    return replace(structure, chains=with_unique_ids(molecules))
