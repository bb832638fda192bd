"""Pairs the homologs of a complex's chains by their origin, and lays paired and unpaired rows side by side."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from contactscope.model.alignment import DASH, MAX_ROWS, Alignment
from contactscope.model.origins import Origin, origin_of
from contactscope.model.target import Target, first_copies_among
from contactscope.model.twins import are_one_stretch
from contactscope.runtime.errors import InputError

_MIN_COVERAGE = 0.5  # for a row to be paired; a fragment would push the whole protein's row down the ranking


class Rows(NamedTuple):
    """Rows for some of a complex's chains, without the query."""

    letters: dict[int, np.ndarray]
    """(rows, chain's length) by the chain's index."""
    names: Sequence[str]


class _Homolog(NamedTuple):
    """A row of one chain's alignment."""

    row: int
    letters: np.ndarray
    origin: Origin


_Partners = dict[int, _Homolog]
"""Rows that go together, by the chain's index."""


def _pairable(alignment: Alignment) -> list[_Homolog]:
    """Returns the rows that can be paired, the most like the query first. Two databases may each give the same one."""
    homologs: dict[object, _Homolog] = {}
    for row in np.argsort(-alignment.identity * alignment.coverage, kind="stable").tolist():
        if row and alignment.coverage[row] >= _MIN_COVERAGE and any(origin := origin_of(alignment.names[row])):
            organism = origin.pair_key or origin.taxon or origin
            homologs.setdefault((organism, alignment.row(row)), _Homolog(row, alignment.letters[row], origin))
    return list(homologs.values())


def _can_join(first: _Partners, second: _Partners) -> bool:
    """Returns whether rows may go together. Two domains of one protein may, but not one domain with itself."""
    return first.keys().isdisjoint(second) and not any(
        one.origin.conflicts_with(other.origin) or are_one_stretch(one.letters, other.letters)
        for one in first.values()
        for other in second.values()
    )


def _joined_by(label: str, groups: Sequence[_Partners]) -> list[_Partners]:
    """Returns the groups, in order, each joined to the first earlier one that shares this field of `Origin` and can."""
    joined: list[_Partners] = []
    waiting: dict[tuple[str, int], list[_Partners]] = defaultdict(list)  # by the label, and a chain that they lack
    chains = {chain for group in groups for chain in group}
    for group in groups:
        value = next(filter(None, (getattr(homolog.origin, label) for homolog in group.values())), "")
        earlier = waiting[value, min(group)] if value else []
        place = next((place for place, other in enumerate(earlier) if _can_join(other, group)), None)
        if place is not None:
            earlier.pop(place).update(group)
            continue
        joined.append(group)
        if value:
            for chain in chains - group.keys():
                waiting[value, chain].append(group)
    return joined


def unpaired(chain: int, alignment: Alignment, used: np.ndarray | None = None) -> Rows:
    """Returns a chain's homologs, but for the rows that are `used`."""
    rows = np.setdiff1d(np.arange(1, alignment.rows), [] if used is None else used)
    return Rows({chain: alignment.letters[rows]}, [alignment.names[row] for row in rows])


def pair_by_origin(alignments: dict[int, Alignment]) -> list[Rows]:
    """Returns the paired rows, and then each chain's other rows. `alignments` are by the chain's index.

    Rows are paired by each label of `Origin` in turn. Within an organism, the kth closest homologs go together.
    """
    groups = [{chain: homolog} for chain, alignment in alignments.items() for homolog in _pairable(alignment)]
    for label in Origin._fields:
        groups = _joined_by(label, groups)
    pairs = [group for group in groups if len(group) > 1]
    letters = {}
    others = []
    for chain, alignment in alignments.items():
        rows = np.array([pair[chain].row if chain in pair else -1 for pair in pairs], int)
        letters[chain] = np.where(rows[:, None] >= 0, alignment.letters[rows], np.uint8(DASH))
        others.append(unpaired(chain, alignment, rows))
    names = [" + ".join(alignments[chain].names[pair[chain].row] for chain in sorted(pair)) for pair in pairs]
    return [Rows(letters, names), *others]


def first_copies(target: Target) -> dict[int, Target]:
    """Returns the first copy of each of a complex's proteins, by the chain's index."""
    firsts = first_copies_among([chain.sequence for chain in target.chains])
    return {index: target.chain_target(index) for index in sorted(set(firsts))}


def side_by_side(target: Target, groups: Sequence[Rows]) -> Alignment:
    """Returns the complex's alignment: the query, then these rows. A further copy of a chain gets the first one's."""
    firsts = first_copies_among([chain.sequence for chain in target.chains])
    names = [target.id, *(name for group in groups for name in group.names)]
    if len(names) > MAX_ROWS:
        raise InputError(
            f"The chains of {target.id} have over {MAX_ROWS:,} rows in all, which is the limit. Thin them."
        )
    letters = np.full((len(names), len(target)), DASH, np.uint8)
    start = 1
    letters[0] = np.frombuffer(target.sequence.encode(), np.uint8)
    for group in groups:
        for first_copy, span in zip(firsts, target.chain_spans, strict=True):
            if first_copy in group.letters:
                letters[start : start + len(group.names), span] = group.letters[first_copy]
        start += len(group.names)
    alignment = Alignment(letters, tuple(names), target.chain_starts)
    return alignment.take(np.flatnonzero(alignment.has_chain.any(1)))
