"""A complex's alignment from files: rows that are paired already, or one alignment for each chain."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from contactscope.formats.alignments.blocks import Block
from contactscope.formats.alignments.reading import (
    Match,
    OtherProtein,
    blocks_at,
    merged_alignment,
    rows_in_columns,
    used_matches,
)
from contactscope.model.alignment import DASH, Alignment
from contactscope.model.origins import origin_of
from contactscope.model.pairing import Rows, first_copies, pair_by_origin, side_by_side, unpaired
from contactscope.model.target import Target

_SHARED_SHARE = 0.2  # of a chain; past it, two chains are versions of one protein in the block
_CONFLICTING_SHARE = 0.25  # of the rows, past which their names show that they are not in step


def _side_by_side_matches(block: Block, chains: dict[int, Target]) -> dict[int, Match]:
    """Returns the chains that lie in separate columns of the block, by their index."""
    found = {index: each[0] for index, chain in chains.items() if (each := used_matches([block], chain.sequence))}
    matches = {}
    taken = np.zeros(block.width, bool)
    for index, match in sorted(found.items(), key=lambda item: (item[1].row > 0, -item[1].score)):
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


def rows_by_position(matches: dict[int, Match]) -> Rows:
    """Returns the nth rows of each chain's block side by side. The blocks are equally deep, and begin with queries."""
    blocks = [match.block for match in matches.values()]
    rows = range(1, len(blocks[0].rows))
    names = [" + ".join(block.names[row].partition("\t")[0] for block in blocks) for row in rows]
    return Rows({chain: rows_in_columns(match, rows) for chain, match in matches.items()}, names)


def _are_in_step(blocks: Sequence[Block]) -> bool:
    """Returns whether the nth rows of equally deep blocks go together.

    Their files must say that they are for pairing, or number the queries as ColabFold's pair.a3m does. The rows' own
    names must not say otherwise.
    """
    query_names = {block.names[0] for block in blocks}
    are_numbered = len(query_names) == len(blocks) and all(len(name) == 3 and name.isdigit() for name in query_names)
    if not (are_numbered or all(block.may_be_paired for block in blocks)):
        return False
    origins = zip(*(map(origin_of, block.names[1:]) for block in blocks), strict=True)
    conflicts = [any(map(first.conflicts_with, others)) for first, *others in origins]
    return sum(conflicts) <= _CONFLICTING_SHARE * len(conflicts)


def _sets_in_step(matches: Sequence[tuple[int, Match]]) -> list[dict[int, Match]]:
    """Returns the sets of single chains' blocks that are paired by position, each by the chain's index."""
    by_depth = defaultdict(list)
    for chain, match in matches:
        if match.row == 0 and len(match.block.rows) > 1:
            by_depth[len(match.block.rows), match.block.may_be_paired].append((chain, match))
    sets = [dict(members) for members in by_depth.values() if len(members) == len(dict(members)) > 1]
    return [members for members in sets if _are_in_step([match.block for match in members.values()])]


def read_complex_alignment(paths: Sequence[Path], target: Target) -> Alignment:
    """Returns the alignment of a complex. Unless the files pair the chains' rows, their names do.

    A chain that no file has is left with its own sequence.
    """
    chains = first_copies(target)
    groups = list[Rows]()
    single_chain = list[tuple[int, Match]]()
    for path in paths:
        found = [_side_by_side_matches(block, chains) for block in blocks_at(path, for_complex=True)]
        if not any(found):
            raise OtherProtein(
                f"No row of {path} matches a chain of {target.id}. Give an alignment of the whole complex, or one for "
                "each chain."
            )
        for matches in found:
            if len(matches) > 1:
                groups.append(_paired_rows(next(iter(matches.values())).block, matches))
            else:
                single_chain += matches.items()
    in_step = _sets_in_step(single_chain)
    groups += map(rows_by_position, in_step)
    used = {match.block for matches in in_step for match in matches.values()}
    blocks = [match.block for _, match in single_chain if match.block not in used]
    own = {index: rows for index, chain in chains.items() if (rows := merged_alignment(blocks, chain))}
    if groups or len(own) < 2:
        return side_by_side(target, [*groups, *(unpaired(*each) for each in own.items())])
    return side_by_side(target, pair_by_origin(own))
