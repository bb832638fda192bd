"""Folds a complex: each chain alone, then docked one by one, and then all relaxed together.

Where a network has predicted between the copies of a chain, those are built with a symmetry.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from contactscope.folding.docking import dock, set_aside
from contactscope.folding.energy import DistanceRestraints, Term
from contactscope.folding.evidence import Evidence
from contactscope.folding.from_contacts import contact_term, fold_contacts
from contactscope.folding.from_distances import distance_terms, refine, search_distances, within_chains
from contactscope.folding.oligomers import build_oligomers
from contactscope.folding.optimiser import POLISH, Annealer, Batch
from contactscope.folding.secondary import element_restraints, state_torsions
from contactscope.model.contact_map import ContactMap, is_evidence
from contactscope.model.distogram import Distogram
from contactscope.model.geometry import CB
from contactscope.model.target import chain_indices, first_copies_among, spans_of
from contactscope.runtime.job import Job

_GUIDING_CONTACTS = 15  # between two chains: where docking starts, and all that a list without distances gives it
_DOCKED_MODELS = 3

Links = dict[tuple[int, int], np.ndarray]
"""For each two chains that are predicted to touch, the ranks of their best pairs. The surest two come first.

Two that only measured restraints join have no ranks.
"""


class FoldedComplex(NamedTuple):
    """Models, and how they hang together."""

    batch: Batch
    is_whole: bool
    """False if a chain was set aside, for want of evidence that it touches the others."""
    symmetries: tuple[str, ...] = ()
    """Each model's, such as "C2", if copies of a chain were built with one."""


def _links(contacts: ContactMap, evidence: Evidence) -> Links:
    links = {
        pair: ranks[:_GUIDING_CONTACTS]
        for pair, ranks in contacts.ranks_between_chains(with_distant=True).items()
        if len(ranks) and (is_evidence(contacts.scores[ranks]) or not contacts.calibrated)
    }
    links = dict(sorted(links.items(), key=lambda link: link[1].mean()))
    chains = np.sort(chain_indices(contacts.chain_starts, evidence.rows.pairs), 1)
    is_within = np.isin(evidence.rows.owners, evidence.rows.owners[chains[:, 0] == chains[:, 1]])
    for (first, second), _ in Counter(map(tuple, chains[~is_within].tolist())).most_common():
        links.setdefault((first, second), np.zeros(0, int))
    return links


def _guides(contacts: ContactMap, links: Links, evidence: Evidence) -> np.ndarray:
    """Returns the (count, 2) pairs that the docking of the first link starts from: predicted, or else measured."""
    chains, ranks = next(iter(links.items()))
    measured = np.sort(evidence.rows.pairs, 1)
    return (
        contacts.pairs[ranks]
        if len(ranks)
        else measured[(chain_indices(contacts.chain_starts, measured) == chains).all(1)]
    )


def _docking_order(links: Links, chains: Sequence[int], placed: Sequence[int]) -> list[tuple[int, Links]]:
    """Returns the chains that have yet to be placed, in order, each with its links to those before it."""
    before = set(placed)
    order: list[tuple[int, Links]] = []
    while waiting := [chain for chain in chains if chain not in before]:
        reaching = [chain for pair in links for chain in pair if chain in waiting and before & set(pair)]
        chain = (reaching or waiting)[0]
        order.append((chain, {pair: link for pair, link in links.items() if chain in pair and before & set(pair)}))
        before.add(chain)
    return order


def _assemble(
    models: Sequence[np.ndarray] | np.ndarray,
    order: list[tuple[int, Links]],
    anchors: Sequence[int],
    contacts: ContactMap,
    terms_for: Callable[[Links], list[Term]],
    annealer: Annealer,
    job: Job,
) -> bool:
    """Moves chains of (L, 5, 3) backbones onto the anchor chains, in place. Returns whether every one was docked."""
    spans = spans_of(annealer.chain_starts, contacts.length)
    placed = np.isin(chain_indices(annealer.chain_starts, np.arange(contacts.length)), anchors)
    for done, (chain, own_links) in enumerate(order):
        span = spans[chain]
        measured = annealer.evidence.among(np.union1d(np.flatnonzero(placed), np.arange(span.start, span.stop)))
        terms: list[Term] = [*terms_for(own_links), measured] if own_links else []
        for rank, model in enumerate(models):
            job.progress((done + rank / len(models)) / len(order))
            if own_links:
                pairs = _guides(contacts, own_links, annealer.evidence)
                model[span] = dock(
                    model, placed, span, pairs if placed[pairs[0, 0]] else pairs[:, ::-1], terms, annealer, job
                )
            else:
                model[span] = set_aside(model, placed, span)
        placed[span] = True
    return all(own_links for _, own_links in order)


def _symmetric_chains(contacts: ContactMap, links: Links, sequence: str) -> np.ndarray:
    """Returns (copies, proteins) the chains to build with symmetry, or none.

    They are the copies of the most numerous protein, and of those as numerous that are linked to it.
    """
    firsts = first_copies_among([sequence[span] for span in spans_of(contacts.chain_starts, contacts.length)])
    counts = Counter(firsts)
    most = max(counts.values())
    if most == 1 or not contacts.copies:
        return np.zeros((0, 0), int)
    numerous = [first for first, count in counts.items() if count == most]
    surest = max(numerous, key=lambda first: contacts.oligomers[first].expected_precision["10"])
    linked = takewhile(lambda step: step[1], _docking_order(links, numerous, [surest]))
    proteins = sorted([surest, *(chain for chain, _ in linked)])
    return np.column_stack([np.flatnonzero(np.equal(firsts, protein)) for protein in proteins])


def _each_chain(annealer: Annealer, fold_chain: Callable[[slice, Annealer, Job], np.ndarray], job: Job) -> np.ndarray:
    """Returns (models, L, 5, 3): the chains folded alone. Copies of a chain are folded once."""
    length = len(annealer.sequence)
    folded = dict[str, np.ndarray]()
    spans = spans_of(annealer.chain_starts, length)
    for span in spans:
        if (sequence := annealer.sequence[span]) not in folded:
            own = annealer.part(np.arange(length)[span])
            folded[sequence] = fold_chain(span, own, job.part(span.start / length, span.stop / length))
            annealer.complete &= own.complete
    return np.concatenate([folded[annealer.sequence[span]] for span in spans], 1)


def _linked_pairs(links: Links, chain_starts: Sequence[int], length: int) -> np.ndarray:
    """Returns the (L, L) mask of the pairs between linked chains."""
    chains = chain_indices(chain_starts, np.arange(length))
    is_linked = np.zeros((len(chain_starts),) * 2, bool)
    for first, second in links:
        is_linked[first, second] = is_linked[second, first] = True
    return is_linked[np.ix_(chains, chains)]


def fold_complex_distances(
    contacts: ContactMap, distogram: Distogram, annealer: Annealer, models: int, job: Job
) -> FoldedComplex:
    """Returns `models` backbones of all the chains, from predicted distances and directions."""
    length = contacts.length
    links = _links(contacts, annealer.evidence)

    def fold_chain(span: slice, own: Annealer, step: Job) -> np.ndarray:
        terms = distance_terms(distogram.part(span), within_chains((0,), len(own.sequence)))
        return search_distances(distogram.part(span), terms, own, _DOCKED_MODELS, step)

    def terms_for(some: Links) -> list[Term]:
        return distance_terms(distogram, _linked_pairs(some, contacts.chain_starts, length), between_chains=True)

    rough = _each_chain(annealer, fold_chain, job.part(0, 0.4))
    spans = spans_of(contacts.chain_starts, length)
    symmetric = _symmetric_chains(contacts, links, annealer.sequence)
    within = distance_terms(distogram, within_chains(contacts.chain_starts, length))
    if not symmetric.size:
        order = _docking_order(links, range(len(spans)), [0])
        is_whole = _assemble(rough, order, [0], contacts, terms_for, annealer, job.part(0.4, 0.5))
        terms = within + (terms_for(links) if links else [])
        starts = rough[np.arange(models) % len(rough)]
        return FoldedComplex(refine(starts, [terms] * models, annealer, job.part(0.5, 1)), is_whole)

    assert contacts.copies is not None
    links = {pair: link for pair, link in links.items() if not any(np.isin(pair, own).all() for own in symmetric.T)}
    subunit = symmetric[0].tolist()
    order = _docking_order(links, subunit, subunit[:1])
    _assemble(rough, order, subunit[:1], contacts, terms_for, annealer, job.part(0.4, 0.43))
    positions = np.array([np.r_[*(spans[chain] for chain in chains)] for chains in symmetric])
    built = build_oligomers(list(rough), positions, contacts.copies, contacts.disordered, annealer, models, job)
    starts = np.stack([own.backbone for own in built])
    anchors = symmetric.ravel().tolist()
    order = _docking_order(links, range(len(spans)), anchors)
    is_whole = _assemble(starts, order, anchors, contacts, terms_for, annealer, job.part(0.47, 0.5))
    shared = within + (terms_for(links) if links else [])
    symmetries = [own.symmetry for own in built]
    batch = refine(starts, [[*shared, own.interfaces] for own in built], annealer, job.part(0.5, 1), symmetries)
    return FoldedComplex(batch, is_whole, tuple(symmetry.name for symmetry in symmetries))


def fold_complex_contacts(
    contacts: ContactMap,
    pairs: np.ndarray,
    bounds: np.ndarray,
    states: str,
    annealer: Annealer,
    models: int,
    job: Job,
    *,
    is_given: bool,
) -> FoldedComplex:
    """Returns `models` backbones of all the chains. `pairs` and `bounds` are those within chains, best first.

    The copies of a chain share their contacts.
    """
    links = _links(contacts, annealer.evidence)

    def fold_chain(span: slice, own: Annealer, step: Job) -> np.ndarray:
        spans = spans_of(contacts.chain_starts, contacts.length)
        copies = [span.start for span in spans if annealer.sequence[span] == own.sequence]
        starts = np.array(contacts.chain_starts)[chain_indices(contacts.chain_starts, pairs[:, 0])]
        in_copies = np.flatnonzero(np.isin(starts, copies))
        pooled = (pairs - starts[:, None])[in_copies]
        first = np.sort(np.unique(pooled, axis=0, return_index=True)[1])
        batch = fold_contacts(
            pooled[first], bounds[in_copies[first]], states[span], own, models, step, is_given=is_given
        )
        return batch.best(models)

    def terms_for(some: Links) -> list[Term]:
        linked = np.concatenate(list(some.values()))
        return [contact_term(contacts.pairs[linked], contacts.bounds[linked])]

    folded = _each_chain(annealer, fold_chain, job.part(0, 0.75))
    order = _docking_order(links, range(len(contacts.chain_starts)), [0])
    is_whole = _assemble(folded, order, [0], contacts, terms_for, annealer, job.part(0.75, 0.85))
    pairs, bounds = pairs[: 2 * len(states)], bounds[: 2 * len(states)]
    is_met = np.linalg.norm(folded[:, pairs[:, 0], CB] - folded[:, pairs[:, 1], CB], axis=-1) < bounds
    states = "".join(state if is_given and at not in contacts.chain_starts else "C" for at, state in enumerate(states))
    annealer.torsions = state_torsions(states, annealer.torsions)
    shared: list[Term] = [DistanceRestraints.of(element_restraints(states)), *(terms_for(links) if links else [])]
    terms = [[contact_term(pairs[own], bounds[own]), *shared] for own in is_met]
    return FoldedComplex(annealer.run_each(folded, terms, POLISH, job.part(0.85, 1)), is_whole)
