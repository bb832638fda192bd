"""What every method's prediction of a complex needs: further copies of a chain, and a plain word on the interfaces."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from contactscope.model.alignment import Alignment
from contactscope.model.contact_map import ContactMap, is_evidence
from contactscope.model.copies import CopyDistances
from contactscope.model.distogram import BINS
from contactscope.model.target import Target, chain_indices


def distinct_chains(alignment: Alignment) -> Alignment:
    """Returns the alignment with one copy of each chain. Two copies would seem to coevolve in every column."""
    chains = sorted(set(alignment.first_copies))
    return (
        alignment
        if len(chains) == len(alignment.chain_starts)
        else alignment.of_chains(chains, np.arange(alignment.rows))
    )


def _copy_numbers(firsts: Sequence[int]) -> list[int]:
    """Returns which copy of its protein each chain is, from 0."""
    return [firsts[:index].count(first) for index, first in enumerate(firsts)]


def _pairs_between_copies(copies: CopyDistances, alignment: Alignment) -> Iterator[tuple[np.ndarray, np.ndarray, int]]:
    """Yields, for each protein that has several copies, pairs between the first two, their distances and the copies."""
    firsts = alignment.first_copies
    starts = alignment.chain_starts
    for second, (first, number) in enumerate(zip(firsts, _copy_numbers(firsts), strict=True)):
        if number == 1:
            is_own = chain_indices(starts, copies.pairs[:, 0]) == first
            both_ways = np.concatenate([copies.pairs[is_own], copies.pairs[is_own, ::-1]])
            pairs = both_ways + np.array([0, starts[second] - starts[first]])
            yield pairs, np.tile(copies.probabilities[is_own], (2, 1)), firsts.count(first)


def with_copies(prediction: ContactMap, alignment: Alignment) -> ContactMap:
    """Returns a prediction for the distinct chains, laid on all of the alignment's.

    The kth copy of one chain touches the kth copy of another. The networks' pairs between copies of one chain are laid
    between its first two. In a ring of more, such a pair is as likely to lie towards the neighbour on the other side,
    so its probability is halved, and it gives no distance.
    """
    if prediction.length == alignment.length:
        return prediction
    firsts = alignment.first_copies
    lengths = [span.stop - span.start for span in alignment.chain_spans]
    starts = dict(zip(sorted(set(firsts)), prediction.chain_starts, strict=True))
    own = np.concatenate([starts[first] + np.arange(length) for first, length in zip(firsts, lengths, strict=True)])
    copy = np.repeat(_copy_numbers(firsts), lengths)
    pairs = np.ix_(own, own)
    apart = copy[:, None] != copy

    is_listed = prediction.matrix(np.ones(len(prediction.pairs)))[pairs].astype(bool) & ~apart
    scores = np.where(is_listed, prediction.matrix()[pairs], np.nan)
    distogram = prediction.distogram and prediction.distogram.part(own)
    copies = prediction.copies and prediction.copies.placed_at(np.flatnonzero(copy == 0))
    if distogram:
        distogram.probabilities[apart] = np.arange(BINS) == BINS - 1
        distogram.orientations[apart] = 0
    if distogram and copies:
        for between, probabilities, count in _pairs_between_copies(copies, alignment):
            i, j = between.T
            scores[i, j] = CopyDistances(between, probabilities).scores / min(count - 1, 2)
            if count == 2:
                distogram.probabilities[i, j] = distogram.probabilities[j, i] = probabilities
    expanded = ContactMap.from_matrix(prediction.method, scores, alignment.chain_starts)
    return replace(
        prediction,
        length=expanded.length,
        pairs=expanded.pairs,
        scores=expanded.scores,
        chain_starts=expanded.chain_starts,
        distogram=distogram,
        local=prediction.local and prediction.local.part(own),
        copies=copies,
        mutations=None if prediction.mutations is None else prediction.mutations[own],
    )


def pairing_notes(alignment: Alignment, target: Target) -> tuple[str, ...]:
    """Returns the warnings about chains that have no homologs, and about homologs of which none is paired."""
    proteins = sorted(set(alignment.first_copies))
    rows = alignment.has_chain.sum(0)
    notes = [f"Chain {target.chains[chain].name} has no homologs here." for chain in proteins if rows[chain] == 1]
    if len(proteins) - len(notes) > 1 and len(alignment.paired_rows) == 1:
        notes.append(
            "No homologs could be paired, so the alignment says nothing of the interface. Rows are paired by the "
            "organism in their names, such as UniProt's OX= or UniRef's TaxID=."
        )
    return tuple(notes)


def interface_notes(prediction: ContactMap, target: Target, alignment: Alignment) -> tuple[str, ...]:
    """Returns the warnings about chains whose contact is not predicted, or has no evidence."""
    notes = []
    firsts = alignment.first_copies
    lacking = []
    if len(set(firsts)) < len(firsts) and not prediction.copies:
        notes.append(
            f"{prediction.method} cannot tell contacts between copies of one chain from those within it. Use fusion."
        )
    distinct = [pair for pair in prediction.interface_ranks if all(firsts[chain] == chain for chain in pair)]
    if prediction.calibrated:
        for pair in distinct:
            if not is_evidence(prediction.scores[prediction.interface_ranks[pair]]):
                lacking.append(" and ".join(target.chains[chain].name for chain in pair))
    if lacking:
        paired = len(alignment.paired_rows) - 1
        notes.append(
            f"There is no evidence of an interface between {', or '.join(lacking)}. Either they do not touch, or the "
            f"{paired:,} paired homologs are too few or wrongly paired."
        )
    return tuple(notes)
