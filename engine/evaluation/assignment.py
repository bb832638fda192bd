"""Chooses which of a structure's molecules stands for each chain of a complex."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from contactscope.model.mapped_chain import MappedChain

_SEARCH_BUDGET = 40_000  # partial assignments kept, times the square of the chains; six copies are tried in every order
_FEWEST_KEPT = 8


class Candidate(NamedTuple):
    """A molecule that may stand for a chain."""

    molecule: MappedChain
    group: str
    """Those of one group are the copies of a molecule that the user has named."""
    quota: int = 1
    """How many of its group may be used."""


Pool = Sequence[Sequence[Candidate]]
"""For each chain, its candidates in one assembly."""
PairScore = Callable[[int, MappedChain, int, MappedChain], float]
"""How good it is that two chains, given by their indices, have these two molecules. The lower index comes first."""


class Assignment(NamedTuple):
    """Molecules for some or all of the chains."""

    score: float
    chosen: dict[int, Candidate]
    """By the chain's index."""

    @property
    def molecules(self) -> dict[int, MappedChain]:
        """By the chain's index, in order."""
        return {chain: self.chosen[chain].molecule for chain in sorted(self.chosen)}


def _growing_order(neighbours: np.ndarray) -> list[int]:
    """Returns the chains in an order in which each has the most neighbours among those before it."""
    order = [0]
    while len(order) < len(neighbours):
        links = neighbours[order].sum(0)
        links[order] = -1
        order.append(int(links.argmax()))
    return order


def _free(candidates: Sequence[Candidate], assignment: Assignment) -> tuple[list[Candidate], int]:
    """Returns the candidates that can still be chosen, and how many of them can be chosen together."""
    used_ids = {candidate.molecule.chain.id for candidate in assignment.chosen.values()}
    used = Counter(candidate.group for candidate in assignment.chosen.values())
    free = [
        candidate
        for candidate in candidates
        if candidate.molecule.chain.id not in used_ids and used[candidate.group] < candidate.quota
    ]
    sizes = Counter(candidate.group for candidate in free)
    room = {candidate.group: min(sizes[candidate.group], candidate.quota - used[candidate.group]) for candidate in free}
    return free, sum(room.values())


def best_assignment(pool: Pool, pair_score: PairScore, neighbours: np.ndarray | None = None) -> Assignment:
    """Returns the assignment that serves the most chains, and of those the one with the highest sum of pair scores.

    It is a beam search, which adds a chain at a time. Only the pairs of chains in the (chains, chains) mask
    `neighbours` are scored; by default, all. Earlier candidates win a tie.
    """
    neighbours = np.ones((len(pool), len(pool)), bool) if neighbours is None else neighbours
    order = _growing_order(neighbours)
    ids = [{candidate.molecule.chain.id for candidate in candidates} for candidates in pool]
    width = max(_FEWEST_KEPT, _SEARCH_BUDGET // len(pool) ** 2)

    @cache
    def score(chain: int, molecule: MappedChain, other_chain: int, other: MappedChain) -> float:
        if chain < other_chain:
            return pair_score(chain, molecule, other_chain, other)
        return pair_score(other_chain, other, chain, molecule)

    beam = [Assignment(0, {})]
    for step, chain in enumerate(order):
        rivals = sum(bool(ids[chain] & ids[later]) for later in order[step + 1 :])
        grown = []
        for assignment in beam:
            partners = [
                (other, partner.molecule) for other, partner in assignment.chosen.items() if neighbours[chain, other]
            ]
            free, room = _free(pool[chain], assignment)
            for candidate in free:
                gain = sum(score(chain, candidate.molecule, *partner) for partner in partners)
                grown.append(Assignment(assignment.score + gain, assignment.chosen | {chain: candidate}))
            if room <= rivals:  # the chains to come can use up the molecules, so this one may go without
                grown.append(assignment)
        grown.sort(key=lambda assignment: -round(assignment.score, 4))
        beam = grown[:width] if step else grown  # one chain alone has no score to go by
    return max(beam, key=lambda assignment: len(assignment.chosen))


def best_of_pools(pools: Sequence[Pool], pair_score: PairScore, neighbours: np.ndarray | None = None) -> Assignment:
    """Returns the best of each pool's `best_assignment`. The earlier pool wins a tie."""
    found = [best_assignment(pool, pair_score, neighbours) for pool in pools]
    return max(found, key=lambda assignment: (len(assignment.chosen), round(assignment.score, 4)))
