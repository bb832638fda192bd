"""A method's ranked pairs of residues."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from contactscope.model.copies import CopyDistances
from contactscope.model.distogram import Distogram, LocalStructure
from contactscope.model.fingerprint import Fingerprint
from contactscope.model.geometry import CONTACT_DISTANCE
from contactscope.model.map_svg import BLUE, map_svg
from contactscope.model.target import chain_indices

MIN_SEPARATION = 6
RANGES = {"short": (6, 11), "medium": (12, 23), "long": (24, np.inf), "medium+long": (12, np.inf), "all": (6, np.inf)}
BETWEEN_CHAINS = -1
"""The separation of a pair in different chains, which lies in none of `RANGES`."""
INTERFACE = "interface"
"""The range of the pairs in different chains."""
COPIES = "copies"
"""In place of a range: the pairs between copies of one chain, which are in `ContactMap.between_copies`."""
INTERFACE_TOPS = (10, 50)
_LEAST_EVIDENCE = 40  # percent expected of the top 10. Wrongly paired rows seldom reach it
ASSUMED_OFFSET = "assumed_offset"
"""A parameter of an imported list that no residue letters confirm: what was added to its numbers."""


def in_range(separation: np.ndarray, name: str) -> np.ndarray:
    """Returns which of the sequence separations lie in the named range."""
    low, high = (RANGES | {INTERFACE: (BETWEEN_CHAINS, BETWEEN_CHAINS), COPIES: (0, np.inf)})[name]
    return (separation >= low) & (separation <= high)


def separations(i: np.ndarray, j: np.ndarray, chain_starts: Sequence[int]) -> np.ndarray:
    """Returns how far apart positions are in the sequence, or `BETWEEN_CHAINS`. `i` and `j` broadcast."""
    separation = np.abs(j - i)
    for start in chain_starts[1:]:
        separation[(i < start) != (j < start)] = BETWEEN_CHAINS
    return separation


def is_evidence(probabilities: np.ndarray) -> bool:
    """Returns whether the contact probabilities between chains, in any shape and order, show an interface."""
    best = np.sort(probabilities, axis=None)[-INTERFACE_TOPS[0] :]
    return bool(len(best)) and 100 * float(best.mean()) >= _LEAST_EVIDENCE


def _expected_tops(scores: np.ndarray) -> dict[str, float]:
    """Returns the mean of the first 10 and 50 probabilities, in percent. Empty if there are none."""
    return {str(count): round(100 * float(scores[:count].mean()), 1) for count in INTERFACE_TOPS if len(scores)}


class Oligomer(NamedTuple):
    """Whether a chain is predicted to bind copies of itself."""

    is_likely: bool
    expected_precision: dict[str, float]
    """Percent, for the top 10 and top 50 pairs between the copies."""


def claims_contact(lower_bounds: np.ndarray, upper_bounds: np.ndarray) -> np.ndarray:
    """Returns which of a list's ranges of distance predict a contact.

    A true range does if its middle is under 8 Å. A row with only an upper bound does if that is at most 8 Å, or if the
    whole list has a looser idea of a contact.
    """
    is_loose = (upper_bounds > CONTACT_DISTANCE) & (upper_bounds.min(initial=np.inf) <= CONTACT_DISTANCE)
    return np.where(lower_bounds > 0, (lower_bounds + upper_bounds) / 2 < CONTACT_DISTANCE, ~is_loose)


@dataclass(frozen=True, eq=False)
class ContactMap:
    """A prediction: pairs of positions with their scores, best first."""

    method: str
    length: int
    pairs: np.ndarray
    """(count, 2) with i < j, best first."""
    scores: np.ndarray
    """(count,) descending."""
    calibrated: bool = False
    """Whether the scores are true probabilities."""
    complete: bool = True
    """False if the time limit cut the method short, or anything that it was made from."""
    parameters: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    distogram: Distogram | None = None
    local: LocalStructure | None = None
    copies: CopyDistances | None = None
    mutations: np.ndarray | None = None
    """(L, 20) how well each amino acid is tolerated at each position: 0 for the wild type, and lower for worse."""
    upper_bounds: np.ndarray | None = None
    """(count,) ångströms, where an imported file gives other bounds than 8."""
    lower_bounds: np.ndarray | None = None
    """(count,) ångströms, where an imported file gives ranges of distance. It then has `upper_bounds` too."""
    chain_starts: tuple[int, ...] = (0,)
    """As in `Target`."""
    abridged: bool = False
    """True for a method's result that was read back from its RR file: the scores are rounded, and distances lost."""
    fingerprint: Fingerprint = field(default_factory=Fingerprint)
    title: str = ""
    """What the user has renamed it to. Runs and files still know it by `method`."""

    @classmethod
    def from_matrix(
        cls, method: str, matrix: np.ndarray, chain_starts: tuple[int, ...] = (0,), **details: Any
    ) -> "ContactMap":
        """Returns the ranked pairs of an (L, L) matrix, without close neighbours in a chain. NaN is no score."""
        scored = np.isfinite(matrix)
        listed = np.triu(scored, MIN_SEPARATION)
        for start in chain_starts[1:]:
            listed[:start, start:] = scored[:start, start:]
        pairs = np.argwhere(listed).astype(np.int32)
        scores = matrix[pairs[:, 0], pairs[:, 1]].astype(np.float32)
        order = np.argsort(-scores, kind="stable")
        return cls(method, len(matrix), pairs[order], scores[order], chain_starts=chain_starts, **details)

    def __repr__(self) -> str:
        expected = self.expected_precision
        outlook = f", expected long-range precision {expected['L']:.0f}% at top L" if expected else ""
        return f"<ContactMap {self.method}: {self.length:,} residues, {len(self.pairs):,} pairs{outlook}>"

    def _repr_svg_(self) -> str:
        """Returns the picture that a notebook shows."""
        pairs = self.drawn_pairs
        return map_svg(self.length, self.chain_starts, [(pairs, BLUE), (pairs[:, ::-1], BLUE)])

    @property
    def drawn_pairs(self) -> np.ndarray:
        """(count, 2) the top 2L contacts, and the top 50 between chains."""
        return self.pairs[np.concatenate([self.ranks("all")[: 2 * self.length], self.ranks(INTERFACE)[:50]])]

    def table(self) -> dict[str, np.ndarray]:
        """Returns the columns i, j and score, best first. As in an RR file, i and j count from 1."""
        contacts = self.is_contact
        return {"i": self.pairs[contacts, 0] + 1, "j": self.pairs[contacts, 1] + 1, "score": self.scores[contacts]}

    @cached_property
    def separation(self) -> np.ndarray:
        """(count,) how far apart each pair is in the sequence, or `BETWEEN_CHAINS`."""
        return separations(self.pairs[:, 0], self.pairs[:, 1], self.chain_starts)

    @cached_property
    def confidence(self) -> np.ndarray:
        """(count,) the scores if they lie within 0 to 1, else rescaled to that range."""
        if not len(self.scores) or (self.scores[-1] >= 0 and self.scores[0] <= 1):
            return self.scores
        lowest = min(self.scores[-1], 0)
        return (self.scores - lowest) / max(self.scores[0] - lowest, 1e-12)

    @cached_property
    def is_contact(self) -> np.ndarray:
        """(count,) False for a pair whose range of distance says that it lies apart."""
        if self.upper_bounds is None:
            return np.ones(len(self.pairs), bool)
        return claims_contact(np.zeros(1) if self.lower_bounds is None else self.lower_bounds, self.upper_bounds)

    @cached_property
    def bounds(self) -> np.ndarray:
        """(count,) each pair's upper bound in ångströms: as stated, or else that of a contact."""
        return np.full(len(self.pairs), CONTACT_DISTANCE) if self.upper_bounds is None else self.upper_bounds

    def matrix(self, values: np.ndarray | None = None) -> np.ndarray:
        """Returns the scores, or other values for each pair, as a symmetric (L, L) matrix. Unlisted pairs are 0."""
        matrix = np.zeros((self.length, self.length), np.float32)
        matrix[self.pairs[:, 0], self.pairs[:, 1]] = self.is_contact * (self.scores if values is None else values)
        return matrix + np.triu(matrix, 1).T

    def ranks(self, range_name: str, residues: np.ndarray | None = None, *, with_distant: bool = False) -> np.ndarray:
        """Returns the indices, best first, of the contacts in a range that have both residues in an (L,) mask.

        `with_distant` adds the pairs that are predicted to lie apart, which still restrain a model.
        """
        keep = in_range(self.separation, range_name)
        if not with_distant:
            keep &= self.is_contact
        if residues is not None and not residues.all():
            keep &= residues[self.pairs[:, 0]] & residues[self.pairs[:, 1]]
        return np.flatnonzero(keep)

    @cached_property
    def disordered(self) -> np.ndarray:
        """(L,) the stretches that are predicted to have no fixed structure. Only the networks predict any."""
        return self.local.disordered(self.chain_starts) if self.local else np.zeros(self.length, bool)

    @cached_property
    def expected_precision(self) -> dict[str, float]:
        """Percent, for the top L/5 and top L long-range pairs of the ordered residues. Empty unless calibrated."""
        return self.expected_precision_of(np.ones(self.length, bool))

    def expected_precision_of(self, residues: np.ndarray) -> dict[str, float]:
        """Returns `expected_precision` within an (L,) mask, whose ordered residues are then L."""
        residues = residues & ~self.disordered
        scores = self.scores[self.ranks("long", residues)]
        length = int(residues.sum())
        if not self.calibrated or not len(scores):
            return {}
        counts = {"L/5": math.ceil(length / 5), "L": length}
        return {name: round(100 * float(scores[:count].mean()), 1) for name, count in counts.items()}

    @cached_property
    def expected_interface_precision(self) -> dict[str, float]:
        """Percent, for the top 10 and top 50 pairs between chains. Empty unless it is a complex's, and calibrated."""
        return _expected_tops(self.scores[self.ranks(INTERFACE)]) if self.calibrated else {}

    @cached_property
    def between_copies(self) -> "ContactMap":
        """The pairs, with i <= j, in which residue i of one copy of a chain touches residue j of any other.

        Only the networks predict any.
        """
        copies = self.copies or CopyDistances.joined([])
        return ContactMap(
            self.method,
            self.length,
            copies.pairs,
            copies.scores,
            True,
            chain_starts=self.chain_starts,
            title=self.title,
        )

    @property
    def binds_itself(self) -> bool:
        """Whether any chain is likely to bind copies of itself."""
        return any(oligomer.is_likely for oligomer in self.oligomers.values())

    def listed_in(self, range_name: str) -> "ContactMap":
        """Returns the list that has the pairs of a range."""
        return self.between_copies if range_name == COPIES else self

    @cached_property
    def oligomers(self) -> dict[int, Oligomer]:
        """What is predicted of each chain's copies, by the index of its first copy. Empty except for the networks."""
        listed = self.between_copies
        chains = chain_indices(self.chain_starts, listed.pairs[:, 0])
        scores = {chain: listed.scores[chains == chain] for chain in np.unique(chains).tolist()}
        return {chain: Oligomer(is_evidence(own), _expected_tops(own)) for chain, own in scores.items()}

    @cached_property
    def has_interface_evidence(self) -> bool | None:
        """Whether any two chains are predicted to touch. None unless it is a complex's, and calibrated."""
        if not self.calibrated or len(self.chain_starts) < 2:
            return None
        return any(
            is_evidence(self.scores[ranks]) or (len(ranks) > 0 and self._are_bound_copies(*pair))
            for pair, ranks in self.interface_ranks.items()
        )

    def _are_bound_copies(self, first: int, second: int) -> bool:
        """Of two chains that have pairs between them: a later copy has no entry in `oligomers`."""
        return first in self.oligomers and second not in self.oligomers and self.oligomers[first].is_likely

    @cached_property
    def interface_ranks(self) -> dict[tuple[int, int], np.ndarray]:
        """`ranks_between_chains`, of the contacts alone."""
        return self.ranks_between_chains()

    def ranks_between_chains(self, *, with_distant: bool = False) -> dict[tuple[int, int], np.ndarray]:
        """Returns the indices, best first, of the pairs between each two chains. `with_distant` is as in `ranks`."""
        ranks = self.ranks(INTERFACE, with_distant=with_distant)
        chains = chain_indices(self.chain_starts, self.pairs[ranks])
        return {pair: ranks[(chains == pair).all(1)] for pair in combinations(range(len(self.chain_starts)), 2)}
