"""A complex's alignment from files: rows that are paired already, or one alignment for each chain."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from engine.formats.alignment_blocks import Block
from engine.formats.alignments import Match, OtherProtein, blocks_at, merged_alignment, rows_in_columns, used_matches
from engine.model.alignment import DASH, Alignment
from engine.model.pairing import Rows, first_copies, pair_by_species, side_by_side, unpaired
from engine.model.target import Target

_SHARED_SHARE = 0.2  # of a chain; past it, two chains are versions of one protein in the block


def _side_by_side_matches(block: Block, chains: dict[int, Target]) -> dict[int, Match]:
    """Returns the chains that lie in separate columns of the block, by their index."""
    found = {index: each[0] for index, chain in chains.items() if (each := used_matches([block], chain.sequence))}
    matches, taken = {}, np.zeros(block.width, bool)
    for index, match in sorted(found.items(), key=lambda item: -item[1].score):
        columns = match.columns[match.columns >= 0]
        if taken[columns].mean() <= _SHARED_SHARE:
            matches[index] = match._replace(columns=np.where(taken[match.columns], -1, match.columns))
            taken[columns] = True
    return matches


def _paired_rows(block: Block, matches: dict[int, Match]) -> Rows:
    """Returns the block's rows, without the copies of its queries that ColabFold puts before each chain's own."""
    letters = {index: rows_in_columns(match, range(len(block.rows))) for index, match in matches.items()}
    is_query = np.ones(len(block.rows), bool)
    for index, part in letters.items():
        is_query &= (part == part[matches[index].row]).all(1) | (part == DASH).all(1)
    rows = np.flatnonzero(~is_query)
    return Rows({index: part[rows] for index, part in letters.items()}, [block.names[row] for row in rows])


def read_complex_alignment(paths: Sequence[Path], target: Target) -> Alignment:
    """Returns the alignment of a complex. Chains that have alignments of their own are paired by species."""
    chains, source = first_copies(target), " and ".join(map(str, paths))
    groups, own_blocks = list[Rows](), list[Block]()
    for block in (block for path in paths for block in blocks_at(path)):
        matches = _side_by_side_matches(block, chains)
        if len(matches) > 1:
            groups.append(_paired_rows(block, matches))
        else:
            own_blocks.append(block)
    own = {index: found for index, chain in chains.items() if (found := merged_alignment(own_blocks, chain))}
    for index in chains.keys() - own.keys() - {index for group in groups for index in group.letters}:
        raise OtherProtein(
            f"No row of {source} matches chain {target.chains[index].name} of {target.id}. Give an alignment of the "
            "whole complex, or one for each chain."
        )
    if groups or len(own) < 2:
        return side_by_side(target, [*groups, *(unpaired(*each) for each in own.items())])
    return side_by_side(target, pair_by_species(target, own, source))
