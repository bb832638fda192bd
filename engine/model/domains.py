"""Finds a protein's domains in its predicted contacts, by recursive normalised cuts (Shi & Malik 2000)."""

from itertools import combinations
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from contactscope.model.contact_map import ContactMap, is_evidence
from contactscope.model.target import runs, spans_of

_SMALLEST = 40  # residues in a domain
_SHORTEST_PIECE = 15  # residues on each side of an inserted domain
_LOOSEST_CUT = 0.46  # the summed shares of each side's contacts that go to the other
_LOOSEST_INSERTION = 0.23  # likewise; stricter, since there are far more ways to cut twice
_TIE = 0.003  # cuts this near to the best are as good, and the middle one is taken
_POWER = 1.25  # of the probabilities, which fades the haze of a weak prediction
_LIKELY = 0.5  # probability
_LIKELY_WEIGHT = 0.5  # a cut through likely contacts costs more than one through haze
_FEW_CONTACTS = 20  # added to each side, so that one stray contact does not join two weakly predicted domains
_TERTIARY = 12  # residues apart
_FEWEST_CONTACTS = 0.45  # tertiary ones, for each residue of a domain
_LINKER = 24  # residues; nearer pairs touch because the chain joins them, and say nothing of the packing


class Domain(NamedTuple):
    """A part of one chain that folds by itself."""

    residues: np.ndarray
    """(L,) mask."""
    expected_precision: dict[str, float]
    """As `ContactMap`'s, within the domain."""
    group: int
    """Domains are in one group if the prediction has evidence of how they pack."""


_found: WeakKeyDictionary[ContactMap, tuple[Domain, ...]] = WeakKeyDictionary()


def _stretch_sums(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns (n + 1, n + 1) by start and stop: the weight in each stretch, from it to the rest, and in the rest."""
    sums = np.pad(weights.cumsum(0, dtype=float).cumsum(1), ((1, 0), (1, 0)))
    inside = sums.diagonal()[:, None] + sums.diagonal() - 2 * sums
    cut = sums[-1] - sums[-1][:, None] - inside
    return inside, cut, sums[-1, -1] - inside - 2 * cut


def cut_costs(weights: np.ndarray) -> np.ndarray:
    """Returns (n + 1, n + 1) the normalised cut that parts each stretch, by start and stop, from the other residues.

    It is infinite if either side is too small or too loose to be a domain, as a disordered tail is.
    """
    size = np.arange(len(weights) + 1) - np.arange(len(weights) + 1)[:, None]
    other_size = len(weights) - size
    inside, _, outside = _stretch_sums(np.triu(weights, _TERTIARY) + np.tril(weights, -_TERTIARY))
    is_domain = (size >= _SMALLEST) & (inside >= _FEWEST_CONTACTS * size)
    is_domain &= (other_size >= _SMALLEST) & (outside >= _FEWEST_CONTACTS * other_size)
    inside, cut, outside = (sums[is_domain] for sums in _stretch_sums(weights))
    costs = np.full(is_domain.shape, np.inf)
    costs[is_domain] = cut / (cut + inside) + cut / (cut + outside)
    return costs


def _likely_share(probabilities: np.ndarray) -> np.ndarray:
    """Returns (n + 1, n + 1) the normalised cut of each stretch, in the likely contacts alone."""
    inside, cut, outside = (sums.clip(0) for sums in _stretch_sums(probabilities > _LIKELY))
    return cut / (cut + inside + _FEW_CONTACTS) + cut / (cut + outside + _FEW_CONTACTS)


def _best_part(probabilities: np.ndarray) -> slice | None:
    """Returns the residues to part from the others, or None if they are one domain."""
    costs = cut_costs(probabilities**_POWER) + _LIKELY_WEIGHT * _likely_share(probabilities)
    inserted = costs[_SHORTEST_PIECE:, :-_SHORTEST_PIECE]
    single = costs[0].min() / _LOOSEST_CUT
    double = inserted.min(initial=np.inf) / _LOOSEST_INSERTION
    if min(single, double) >= 1:
        return None
    if single <= double:
        best = costs[0].argmin()
        linker = next(run for run in runs(costs[0] <= costs[0, best] + _TIE) if run[0] <= best < run[1])
        return slice(0, (linker[0] + linker[1] - 1) // 2)
    start, stop = np.unravel_index(inserted.argmin(), inserted.shape)
    return slice(int(start) + _SHORTEST_PIECE, int(stop))


def split_into_domains(probabilities: np.ndarray) -> list[np.ndarray]:
    """Returns each domain's positions, in order, given one chain's (L, L) contact probabilities."""
    domains = []
    waiting = [np.arange(len(probabilities))]
    while waiting:
        positions = waiting.pop()
        if part := _best_part(probabilities[np.ix_(positions, positions)]):
            waiting += [positions[part], np.delete(positions, part)]
        else:
            domains.append(positions)
    return sorted(domains, key=lambda positions: positions[0])


def _packed_groups(probabilities: np.ndarray, domains: list[np.ndarray]) -> list[int]:
    """Returns for each domain the index of the first that it is packed with, directly or through others."""
    groups = list(range(len(domains)))
    for first, second in combinations(range(len(domains)), 2):
        is_distant = np.abs(domains[first][:, None] - domains[second]) >= _LINKER
        if is_evidence(probabilities[np.ix_(domains[first], domains[second])] * is_distant):
            kept, merged = sorted((groups[first], groups[second]))
            groups = [kept if group == merged else group for group in groups]
    return groups


def find_domains(prediction: ContactMap) -> tuple[Domain, ...]:
    """Returns the domains of each chain in turn. None has a disordered stretch.

    There are none unless the scores are probabilities.
    """
    if not prediction.calibrated:
        return ()
    if prediction not in _found:
        probabilities = prediction.matrix()
        domains = list[Domain]()
        for span in spans_of(prediction.chain_starts, prediction.length):
            ordered = span.start + np.flatnonzero(~prediction.disordered[span])
            parts = split_into_domains(probabilities[np.ix_(ordered, ordered)]) if len(ordered) else []
            own = [ordered[positions] for positions in parts]
            first = len(domains)
            for positions, group in zip(own, _packed_groups(probabilities, own), strict=True):
                residues = np.isin(np.arange(prediction.length), positions)
                domains.append(Domain(residues, prediction.expected_precision_of(residues), first + group))
        _found[prediction] = tuple(domains)
    return _found[prediction]
