"""Pairs the homologs of a complex's chains by species, and lays paired and unpaired rows side by side."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.model.alignment import DASH, MAX_ROWS, Alignment
from engine.model.target import Target
from engine.runtime.errors import InputError

_SPECIES_LABELS = (
    re.compile(r"\bkey=(\d+)"),  # Boltz
    re.compile(r"\b(?:OX|TaxID)=(?!(?:1|2|2157|2759|131567)\b)(\d+)"),  # not the root, or a whole domain of life
    re.compile(r"^(?!UniRef)\S*?[A-Z0-9]_([A-Z][A-Z0-9]{2,4})(?:[/_|\s]|$)"),  # UniProt's codes; 9BACT is no species
    re.compile(r"\b(?:OS|Tax)=([A-Z][a-z]+ [a-z]+)|\[([A-Z][a-z]+ [a-z]+)[^\[\]]*\]\s*$"),
)
_MIN_COVERAGE = 0.5  # for a row to be paired; a fragment would push the whole protein's row down the ranking


class Rows(NamedTuple):
    """Rows for some of a complex's chains, without the query."""

    letters: dict[int, np.ndarray]
    """(rows, chain's length) by the chain's index."""
    names: Sequence[str]


def species_label(header: str) -> str:
    """Returns the part of a database record's header that names its species, to be kept with its name."""
    for pattern in (_SPECIES_LABELS[1], _SPECIES_LABELS[3]):
        if match := pattern.search(header):
            return match[0]
    return ""


def _by_species(alignment: Alignment, pattern: re.Pattern[str]) -> dict[str, list[int]]:
    """Returns each species' rows, the most like the query first."""
    rows: dict[str, list[int]] = {}
    for row in np.argsort(-alignment.identity * alignment.coverage, kind="stable").tolist():
        if row and alignment.coverage[row] >= _MIN_COVERAGE and (match := pattern.search(alignment.names[row])):
            rows.setdefault(match[match.lastindex or 0], []).append(row)
    return rows


def _pairs(alignments: Sequence[Alignment], species: Sequence[dict[str, list[int]]]) -> np.ndarray:
    """Returns (pairs, chains) row indices, -1 for none: in each species, the kth closest homologs of the chains.

    A protein that is a homolog of two of the chains is not paired with itself.
    """
    pairs = []
    for name in dict.fromkeys(name for each in species for name in each):
        members = [each.get(name, []) for each in species]
        for rank in range(sorted(map(len, members))[-2]):
            rows = [each[rank] if rank < len(each) else -1 for each in members]
            proteins = [
                re.split(r"[/\s]", each.names[row])[0] for each, row in zip(alignments, rows, strict=True) if row >= 0
            ]
            if len(set(proteins)) > 1 or proteins[0].startswith("row_"):
                pairs.append(rows)
    return np.array(pairs, int).reshape(-1, len(alignments))


def unpaired(chain: int, alignment: Alignment, used: np.ndarray | None = None) -> Rows:
    """Returns a chain's homologs, but for the rows that are `used`."""
    rows = np.setdiff1d(np.arange(1, alignment.rows), [] if used is None else used)
    return Rows({chain: alignment.letters[rows]}, [alignment.names[row] for row in rows])


def pair_by_species(target: Target, alignments: dict[int, Alignment], source: str) -> list[Rows]:
    """Returns the paired rows, and then each chain's other rows. `alignments` are by the chain's index."""
    members = list(alignments.values())
    schemes = [[_by_species(alignment, pattern) for alignment in members] for pattern in _SPECIES_LABELS]
    for place, (chain, alignment) in enumerate(alignments.items()):
        if alignment.rows > 1 and not any(species[place] for species in schemes):
            raise InputError(
                f"The homologs of chain {target.chains[chain].name} from {source} have no species to pair them by. "
                "Use names with OX= or TaxID=, as UniProt's and UniRef's have, or give an alignment that is paired."
            )
    pairs = max((_pairs(members, species) for species in schemes), key=len)
    letters, others = {}, []
    for (chain, alignment), rows in zip(alignments.items(), pairs.T, strict=True):
        letters[chain] = np.where(rows[:, None] >= 0, alignment.letters[rows], np.uint8(DASH))
        others.append(unpaired(chain, alignment, rows))
    names = [" + ".join(each.names[row] for each, row in zip(members, rows, strict=True) if row >= 0) for rows in pairs]
    return [Rows(letters, names), *others]


def first_copies(target: Target) -> dict[int, Target]:
    """Returns the first copy of each of a complex's proteins, by the chain's index."""
    sequences = [chain.sequence for chain in target.chains]
    return {index: target.chain_target(index) for index, each in enumerate(sequences) if sequences.index(each) == index}


def side_by_side(target: Target, groups: Sequence[Rows]) -> Alignment:
    """Returns the complex's alignment: the query, then these rows. A further copy of a chain gets the first one's."""
    sequences = [chain.sequence for chain in target.chains]
    names = [target.id, *(name for group in groups for name in group.names)]
    if len(names) > MAX_ROWS:
        raise InputError(
            f"The chains of {target.id} have over {MAX_ROWS:,} rows in all, which is the limit. Thin them."
        )
    letters, start = np.full((len(names), len(target)), DASH, np.uint8), 1
    letters[0] = np.frombuffer(target.sequence.encode(), np.uint8)
    for group in groups:
        for sequence, span in zip(sequences, target.chain_spans, strict=True):
            if (first_copy := sequences.index(sequence)) in group.letters:
                letters[start : start + len(group.names), span] = group.letters[first_copy]
        start += len(group.names)
    alignment = Alignment(letters, tuple(names), target.chain_starts)
    return alignment.take(np.flatnonzero(alignment.has_chain.any(1)))
