"""What every method's prediction of a complex needs: further copies of a chain, and a plain word on the interfaces."""

from dataclasses import replace

import numpy as np

from contactscope.model.alignment import Alignment
from contactscope.model.contact_map import ContactMap, is_evidence
from contactscope.model.distogram import Distogram, LocalStructure
from contactscope.model.target import Target


def distinct_chains(alignment: Alignment) -> Alignment:
    """Returns the alignment with one copy of each chain. Two copies would seem to coevolve in every column."""
    chains = sorted(set(alignment.first_copies))
    return (
        alignment
        if len(chains) == len(alignment.chain_starts)
        else alignment.of_chains(chains, np.arange(alignment.rows))
    )


def with_copies(prediction: ContactMap, alignment: Alignment) -> ContactMap:
    """Returns a prediction for the distinct chains, laid on all of the alignment's.

    The kth copy of one chain touches the kth copy of another. Copies of one chain are not predicted to touch.
    """
    if prediction.length == alignment.length:
        return prediction
    firsts = alignment.first_copies
    spans = alignment.chain_spans
    starts = dict(zip(sorted(set(firsts)), prediction.chain_starts, strict=True))
    own = np.concatenate(
        [starts[first] + np.arange(span.stop - span.start) for first, span in zip(firsts, spans, strict=True)]
    )
    copy = np.repeat(
        [firsts[:index].count(first) for index, first in enumerate(firsts)], [span.stop - span.start for span in spans]
    )
    pairs = np.ix_(own, own)
    apart = copy[:, None] != copy

    is_listed = prediction.matrix(np.ones(len(prediction.pairs)))[pairs].astype(bool) & ~apart
    expanded = ContactMap.from_matrix(
        prediction.method, np.where(is_listed, prediction.matrix()[pairs], np.nan), alignment.chain_starts
    )
    distogram = prediction.distogram
    local = prediction.local
    if distogram:
        distogram = Distogram(distogram.probabilities[pairs], distogram.orientations[pairs])
        distogram.probabilities[apart], distogram.orientations[apart] = 0, 0
        distogram.probabilities[apart, -1] = 1
    if local:
        local = LocalStructure(local.secondary[own], local.accessibility[own], local.torsions[own])
    return replace(
        prediction,
        length=expanded.length,
        pairs=expanded.pairs,
        scores=expanded.scores,
        chain_starts=expanded.chain_starts,
        distogram=distogram,
        local=local,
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
    if len(set(firsts)) < len(firsts):
        notes.append(
            "Contacts between copies of one chain are not predicted: an alignment cannot tell them from those within "
            "it. Fold that chain alone, and look at the strong pairs that its model cannot satisfy."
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
