"""Precision and ConEVA's other measures. Pairs with an unresolved residue are dropped before a list is cut."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from contactscope.evaluation.assemblies import distances_to_copies
from contactscope.evaluation.assignment import PairScore, Pool, best_of_pools
from contactscope.evaluation.complexes import contacts_between, joined_mapping
from contactscope.model.contact_map import COPIES, INTERFACE, INTERFACE_TOPS, RANGES, ContactMap, in_range, separations
from contactscope.model.geometry import CB, CONTACT_DISTANCE
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.target import chain_indices, first_copies_among, format_residues, spans_of
from contactscope.model.tops import TOPS, percent_right, top_count
from contactscope.runtime.errors import InputError

_FAR = 60.0  # ångströms, where the last bin begins. It also stands for the distance to a copy that is not there
_TIE_BREAK = 1e-4  # the worth of a native contact, beside a right prediction


@dataclass(frozen=True, eq=False)
class Evaluator:
    """Measures predictions against one domain of a native structure."""

    native: MappedChain
    domain: np.ndarray
    """(L,) the residues to score."""
    rounding: str = "up"
    pools: Sequence[Pool] = ()
    """For a complex, the molecules that its chains may be assigned otherwise."""
    sequence: str = ""
    """The target's, by which the native's other copies are found. The range `COPIES` needs it."""

    def __post_init__(self) -> None:
        if not self.scored.any():
            raise InputError(f"{self.native.structure.name} resolves none of the chosen residues. Choose others.")

    @cached_property
    def scored(self) -> np.ndarray:
        """(L,) the residues of the domain that the structure resolves."""
        return self.domain & self.native.resolved

    @property
    def domain_label(self) -> str:
        """The domain's ranges, such as "21-44,172-216". Empty for the whole sequence."""
        return "" if self.domain.all() else format_residues(self.domain)

    @property
    def has_interface(self) -> bool:
        """Whether residues of several chains are scored."""
        return len(set(chain_indices(self.native.chain_starts, np.flatnonzero(self.scored)).tolist())) > 1

    @property
    def length(self) -> int:
        """L: the resolved residues of the domain."""
        return int(self.scored.sum())

    @staticmethod
    def tops(range_name: str) -> tuple[str, ...]:
        """Returns the tops at which a range is judged."""
        return tuple(map(str, INTERFACE_TOPS)) if range_name in (INTERFACE, COPIES) else TOPS

    def assigned_by(self, pair_score: PairScore) -> "Evaluator":
        """Returns the evaluator with the assignment of chains that has the highest sum of these scores."""
        if all(len(candidates) == 1 for pool in self.pools for candidates in pool) and len(self.pools) < 2:
            return self
        molecules = tuple(best_of_pools(self.pools, pair_score).molecules.values())
        native = joined_mapping(molecules, self.native.structure)
        is_usable = (native.resolved & self.domain).any()
        return replace(self, native=native) if molecules != self.native.parts and is_usable else self

    def assigned_for(self, prediction: ContactMap) -> "Evaluator":
        """Returns the evaluator with the assignment of chains that has the most of the prediction's interface."""
        if not self.pools:
            return self
        starts = np.array(self.native.chain_starts)
        pairs = prediction.pairs[prediction.ranks(INTERFACE)[: INTERFACE_TOPS[-1]]]
        chains = chain_indices(self.native.chain_starts, pairs)

        def hits(chain: int, molecule: MappedChain, other_chain: int, other: MappedChain) -> float:
            i, j = (pairs - starts[chains])[(chains == [chain, other_chain]).all(1)].T
            distances = np.linalg.norm(molecule.backbone[i, CB] - other.backbone[j, CB], axis=1)
            return (distances < CONTACT_DISTANCE).sum() + _TIE_BREAK * len(contacts_between(molecule, other))

        return self.assigned_by(hits)

    def count(self, top: str) -> int:
        """Returns how many pairs a top such as "L/5" holds."""
        return top_count(top, self.length, self.rounding)

    @cached_property
    def _known(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """For each range its native contacts, (count, 2), and how many of all its pairs fall in each 4 Å bin."""
        i, j = np.nonzero(np.triu(np.outer(self.scored, self.scored), 1))
        distance = self.native.distances[i, j]
        separation = separations(i, j, self.native.chain_starts)
        known = {}
        for name in (*RANGES, INTERFACE):
            inside = in_range(separation, name)
            close = inside & (distance < CONTACT_DISTANCE)
            known[name] = np.column_stack([i[close], j[close]]), _histogram(distance[inside])
        return known

    @cached_property
    def _to_copies(self) -> np.ndarray:
        return distances_to_copies(self.native, self.sequence)

    @cached_property
    def _known_between_copies(self) -> tuple[np.ndarray, np.ndarray]:
        """A prediction lists these pairs in each protein's first copy alone, so only those count."""
        spans = spans_of(self.native.chain_starts, len(self.sequence))
        counted = np.zeros_like(self.scored)
        for first in first_copies_among([self.sequence[span] for span in spans]):
            counted[spans[first]] = self.scored[spans[first]]
        pairs = np.argwhere(np.triu(np.outer(counted, counted)))
        distance = self._to_copies[*pairs.T]
        return pairs[distance < CONTACT_DISTANCE], _histogram(distance)

    def _known_in(self, range_name: str) -> tuple[np.ndarray, np.ndarray]:
        return self._known_between_copies if range_name == COPIES else self._known[range_name]

    def distances(self, range_name: str) -> np.ndarray:
        """Returns (L, L) the native distances by which a range is judged. Between copies, they are to the nearest."""
        return self._to_copies if range_name == COPIES else self.native.distances

    def contacts(self, range_name: str) -> np.ndarray:
        """Returns the native contacts in the range, (count, 2)."""
        return self._known_in(range_name)[0]

    def possible(self, range_name: str) -> int:
        """Returns how many pairs of scored residues lie in the range."""
        return int(self._known_in(range_name)[1].sum())

    def _percent(self, right: int, range_name: str, top: str) -> float:
        return float(percent_right(right, self.count(top), self.possible(range_name)))

    def ceiling(self, range_name: str, top: str) -> float:
        """Returns the precision of a perfect prediction, in percent."""
        return min(100.0, self._percent(len(self.contacts(range_name)), range_name, top))

    def ranked(self, prediction: ContactMap, range_name: str) -> tuple[np.ndarray, np.ndarray]:
        """Returns the ranks of the pairs that can be judged, in the range's list, and their native distances."""
        listed = prediction.listed_in(range_name)
        ranks = listed.ranks(range_name, self.scored)
        return ranks, self.distances(range_name)[*listed.pairs[ranks].T]

    def precision(self, prediction: ContactMap, range_name: str) -> dict[str, float]:
        """Returns the percent right at each of `tops`. The pairs that a short list lacks count as misses."""
        hits = self.ranked(prediction, range_name)[1] < CONTACT_DISTANCE
        return {top: self._percent(hits[: self.count(top)].sum(), range_name, top) for top in self.tops(range_name)}

    def curve(self, prediction: ContactMap, range_name: str, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Returns precision and recall, in percent, after each of the first `count` pairs."""
        found = (self.ranked(prediction, range_name)[1][:count] < CONTACT_DISTANCE).cumsum()
        return 100 * found / np.arange(1, len(found) + 1), 100 * found / max(1, len(self.contacts(range_name)))

    def measures(self, prediction: ContactMap, range_name: str, top: str) -> dict[str, float]:
        """Returns ConEVA's measures, or none if there is nothing to judge. MCC is at confidence 0.5, at any top."""
        from scipy.spatial import KDTree  # slow to import, and the window starts without it

        ranks, distance = self.ranked(prediction, range_name)
        prediction = prediction.listed_in(range_name)
        contacts, everywhere = self._known_in(range_name)
        if not len(ranks) or not len(contacts):
            return {}
        best = distance[: self.count(top)]
        shift = _histogram(best) / len(best) - everywhere / everywhere.sum()
        called = distance[prediction.confidence[ranks] >= 0.5] < CONTACT_DISTANCE
        pairs = int(everywhere.sum())
        positives = len(contacts)
        spread = math.sqrt(len(called) * positives * (pairs - positives) * (pairs - len(called)))
        return {
            "selected": len(best),
            "coverage": 100 * float((best < CONTACT_DISTANCE).sum()) / positives,
            "mean_error": float(np.maximum(np.nan_to_num(best, posinf=_FAR) - CONTACT_DISTANCE, 0).mean()),
            "xd": 100 * float((shift[:15] / np.arange(1, 16)).sum()),
            "spread": float(KDTree(prediction.pairs[ranks[: len(best)]]).query(contacts)[0].mean()),
            "mcc": (int(called.sum()) * pairs - len(called) * positives) / spread if spread else 0.0,
        }

    def jaccard(self, first: ContactMap, second: ContactMap, range_name: str, top: str) -> float:
        """Returns the share of two predictions' top pairs that both have."""

        def top_pairs(prediction: ContactMap) -> set[tuple[int, int]]:
            listed = prediction.listed_in(range_name)
            ranks = listed.ranks(range_name, self.scored)[: self.count(top)]
            return {(i, j) for i, j in listed.pairs[ranks].tolist()}

        one, other = top_pairs(first), top_pairs(second)
        return len(one & other) / max(1, len(one | other))


def _histogram(distances: np.ndarray) -> np.ndarray:
    """Returns the counts in fifteen bins of 4 Å, and one for the rest."""
    return np.bincount((np.minimum(distances, _FAR) // 4).astype(int), minlength=16)
