"""Precision and ConEVA's other measures. Pairs with an unresolved residue are dropped before a list is cut."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from engine.evaluation.mapping import Native
from engine.model.contact_map import MIN_SEPARATION, RANGES, ContactMap, in_range
from engine.model.geometry import CONTACT_DISTANCE
from engine.runtime.errors import InputError

_SHARES = {"L/10": "1/10", "L/5": "1/5", "L/2": "1/2", "L": "1", "1.5L": "3/2", "2L": "2"}
TOPS = ("5", *_SHARES)
ROUNDINGS = {"up": math.ceil, "nearest": lambda value: math.floor(value + Fraction(1, 2)), "down": math.floor}


@dataclass(frozen=True, eq=False)
class Judge:
    native: Native
    domain: np.ndarray
    """(L,) the residues to score."""
    rounding: str = "up"

    def __post_init__(self) -> None:
        if not self.scored.any():
            raise InputError(f"{self.native.structure.name} resolves none of the chosen residues. Choose others.")

    @cached_property
    def scored(self) -> np.ndarray:
        return self.domain & self.native.resolved

    @property
    def length(self) -> int:
        """L: the resolved residues of the domain."""
        return int(self.scored.sum())

    def count(self, top: str) -> int:
        return max(1, ROUNDINGS[self.rounding](self.length * Fraction(_SHARES[top]))) if top in _SHARES else int(top)

    @cached_property
    def _known(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """For each range its native contacts, (count, 2), and how many of all its pairs fall in each 4 Å bin."""
        i, j = np.nonzero(np.triu(np.outer(self.scored, self.scored), MIN_SEPARATION))
        distance, known = self.native.distances[i, j], {}
        for name in RANGES:
            inside = in_range(j - i, name)
            close = inside & (distance < CONTACT_DISTANCE)
            known[name] = np.column_stack([i[close], j[close]]), _histogram(distance[inside])
        return known

    def contacts(self, range_name: str) -> np.ndarray:
        return self._known[range_name][0]

    def ceiling(self, range_name: str, top: str) -> float:
        """The precision of a perfect prediction, in percent."""
        return 100 * min(1, len(self.contacts(range_name)) / self.count(top))

    def ranked(self, prediction: ContactMap, range_name: str) -> tuple[np.ndarray, np.ndarray]:
        """The ranks of the pairs that can be judged, and their native distances."""
        ranks = prediction.ranks(range_name, self.scored)
        return ranks, self.native.distances[*prediction.pairs[ranks].T]

    def precision(self, prediction: ContactMap, range_name: str) -> dict[str, float]:
        """Percent at each of `TOPS`. A list that is too short is judged on the pairs it has."""
        hits = self.ranked(prediction, range_name)[1] < CONTACT_DISTANCE
        return {top: 100 * float(hits[: self.count(top)].mean()) if len(hits) else 0.0 for top in TOPS}

    def curve(self, prediction: ContactMap, range_name: str, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Precision and recall, in percent, after each of the first `count` pairs."""
        found = (self.ranked(prediction, range_name)[1][:count] < CONTACT_DISTANCE).cumsum()
        return 100 * found / np.arange(1, len(found) + 1), 100 * found / max(1, len(self.contacts(range_name)))

    def measures(self, prediction: ContactMap, range_name: str, top: str) -> dict[str, float]:
        """Empty if there is nothing to judge. MCC is at confidence 0.5, whatever `top` is."""
        from scipy.spatial import KDTree  # slow to import, and the window starts without it

        ranks, distance = self.ranked(prediction, range_name)
        contacts, everywhere = self._known[range_name]
        if not len(ranks) or not len(contacts):
            return {}
        best = distance[: self.count(top)]
        shift = _histogram(best) / len(best) - everywhere / everywhere.sum()
        called = distance[prediction.confidence[ranks] >= 0.5] < CONTACT_DISTANCE
        pairs, positives = int(everywhere.sum()), len(contacts)
        spread = math.sqrt(len(called) * positives * (pairs - positives) * (pairs - len(called)))
        return {
            "selected": len(best),
            "coverage": 100 * float((best < CONTACT_DISTANCE).sum()) / positives,
            "mean_error": float(np.maximum(best - CONTACT_DISTANCE, 0).mean()),
            "xd": 100 * float((shift[:15] / np.arange(1, 16)).sum()),
            "spread": float(KDTree(prediction.pairs[ranks[: len(best)]]).query(contacts)[0].mean()),
            "mcc": (int(called.sum()) * pairs - len(called) * positives) / spread if spread else 0.0,
        }

    def jaccard(self, first: ContactMap, second: ContactMap, range_name: str, top: str) -> float:
        a, b = (
            {(i, j) for i, j in each.pairs[each.ranks(range_name, self.scored)[: self.count(top)]].tolist()}
            for each in (first, second)
        )
        return len(a & b) / max(1, len(a | b))


def _histogram(distances: np.ndarray) -> np.ndarray:
    """Fifteen bins of 4 Å, and one for the rest."""
    return np.bincount(np.minimum(distances // 4, 15).astype(int), minlength=16)
