"""Finds a protein in an alignment file, and lays the file's rows on its sequence."""

import re
from collections.abc import Iterable, Sequence
from heapq import nlargest
from itertools import accumulate
from itertools import pairwise as consecutive
from pathlib import Path
from typing import NamedTuple

import numpy as np

from contactscope.formats.alignments.blocks import KEPT_BLOCKS, Block, parse_blocks, read_blocks
from contactscope.formats.alignments.search_folders import alignment_parts
from contactscope.formats.kinds import identify_text
from contactscope.model import pairwise
from contactscope.model.alignment import DASH, MAX_ROWS, Alignment
from contactscope.model.target import Target
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import read_lines

_LONGEST_QUERY = 40_000
_PROBES, _PROBE_LENGTH = 24, 8  # pieces of the sequence, to find the rows that are worth aligning to it
_CANDIDATES = 5
_SHORTEST_DOMAIN = 21  # residues; a His tag with its cleavage site has 20
_ROWS_AT_ONCE = 4096
_COLABFOLD_HEADER = re.compile(r"#(\d+(?:,\d+)*)\s+(\d+(?:,\d+)*)")


class OtherProtein(InputError):
    """No row of an alignment is the protein."""


class Query(NamedTuple):
    """A sequence that an alignment was made for."""

    name: str
    sequence: str
    """A complex's distinct chains are joined by ":"."""
    copies: tuple[int, ...] = ()
    """How many there are of each chain, where ColabFold's header says."""


class Match(NamedTuple):
    """The row of a block that is the protein."""

    block: Block
    row: int
    score: int
    """Identical residues, less different ones."""
    columns: np.ndarray
    """(L,) the block's column at each position of the sequence, or -1."""


def _candidate_rows(block: Block, sequence: str) -> list[int]:
    """Returns the row that equals the sequence; or else the first, and those that share the most pieces with it."""
    rows = range(len(block.rows))
    exact = next((row for row in rows if block.residues(row) == sequence), None)
    if exact is not None:
        return [exact]
    step = max(1, len(sequence) // _PROBES)
    probes = [sequence[start : start + _PROBE_LENGTH] for start in range(0, len(sequence) - _PROBE_LENGTH + 1, step)]
    return [0, *nlargest(_CANDIDATES, rows, lambda row: sum(map(block.residues(row).__contains__, probes)))]


def _match_row(block: Block, row: int, sequence: str) -> Match | None:
    own = block.residues(row)[:_LONGEST_QUERY]
    if not own:
        return None
    positions = np.arange(len(own)) if own == sequence else pairwise.align(sequence, own)
    same, different = pairwise.agreement(sequence, own, positions)
    is_fragment = row > 0 and same < min(_SHORTEST_DOMAIN, 0.7 * len(sequence))
    if own != sequence and (is_fragment or not pairwise.same_protein(sequence, own, positions)):
        return None
    columns = np.full(len(sequence), -1)
    columns[positions[positions >= 0]] = block.residue_columns(row)[:_LONGEST_QUERY][positions >= 0]
    return Match(block, row, same - different, columns)


def _match(block: Block, sequence: str) -> Match | None:
    """Returns the row that is most like the protein, and the earliest of equals. None if no row is the protein."""
    matches = [found for row in _candidate_rows(block, sequence) if (found := _match_row(block, row, sequence))]
    return max(matches, key=lambda match: match.score, default=None)


def used_matches(blocks: Sequence[Block], sequence: str) -> list[Match]:
    """Returns the best block's match; then those of further searches with that query, or for its other domains."""
    matches = [found for block in blocks if (found := _match(block, sequence))]
    matches.sort(key=lambda match: (-match.score, match.row > 0))
    used = list[Match]()
    covered = np.zeros(len(sequence), bool)
    for match in matches:
        has_same_query = used and match.row == 0 and match.block.residues(0) == used[0].block.residues(used[0].row)
        if has_same_query or covered[match.columns >= 0].sum() <= 0.1 * (match.columns >= 0).sum():
            used.append(match)
            covered |= match.columns >= 0
    return used


def rows_in_columns(match: Match, rows: Sequence[int]) -> np.ndarray:
    """Returns these of the block's rows on the sequence, (rows, L)."""
    block = match.block
    placed = match.columns >= 0
    letters = np.full((len(rows), len(match.columns)), DASH, np.uint8)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        written = np.frombuffer(b"".join(map(block.columns, rows[part])), np.uint8).reshape(-1, block.width)
        letters[part, placed] = written[:, match.columns[placed]]
    return letters


def _homolog_rows(match: Match) -> tuple[np.ndarray, list[str]]:
    """Returns the block's other rows on the sequence, (rows, L), with their names. Empty rows are left out."""
    block = match.block
    own_name = block.names[match.row]
    own_columns = block.columns(match.row)
    others = [row for row, name in enumerate(block.names) if name != own_name or block.columns(row) != own_columns]
    letters = rows_in_columns(match, others)
    has_residues = letters.max(1, initial=DASH) > DASH
    names = [block.names[row] for row, is_kept in zip(others, has_residues, strict=True) if is_kept]
    return letters if has_residues.all() else letters[has_residues], names


def merged_alignment(blocks: Sequence[Block], target: Target) -> Alignment | None:
    """Returns the rows of the blocks that have the protein, in its columns. None if no block has it."""
    if not (matches := used_matches(blocks, target.sequence)):
        return None
    parts, names = zip(*map(_homolog_rows, matches), strict=True)
    query = np.frombuffer(target.sequence.encode(), np.uint8)
    return Alignment(np.vstack([query, *parts]), (target.id, *(name for part in names for name in part)))


def _alignment(blocks: Sequence[Block], target: Target, source: str) -> Alignment:
    if not (alignment := merged_alignment(blocks, target)):
        raise OtherProtein(
            f"{source} is an alignment of another protein: no row matches the sequence of {target.id}. "
            "Give an alignment that has that sequence as a row."
        )
    if alignment.rows > MAX_ROWS:
        raise InputError(f"{source} has over {MAX_ROWS:,} rows, which is the limit. Thin it first, as with hhfilter.")
    return alignment


def parse_alignment(lines: Iterable[str], target: Target, source: str) -> Alignment:
    """Returns a text's alignment, in the target's columns. `source` names the text in messages."""
    lines = list(lines)
    return _alignment(parse_blocks(lines, identify_text(lines[:1000], is_whole=False), source), target, source)


def blocks_at(path: Path, for_complex: bool = False, keep: bool = False) -> list[Block]:
    """Returns the blocks in a file, or in AlphaFold's folder of searches. A complex also gets those for pairing.

    With `keep`, they are not parsed again until `forget_blocks`.
    """
    blocks = [block for file in alignment_parts(path, for_complex) for block in read_blocks(file, keep)]
    return [block for block in blocks if for_complex or not block.is_only_for_pairing]


def read_alignment(path: Path, target: Target) -> Alignment:
    """Returns the alignment in a file, or in AlphaFold's folder of searches, in the target's columns."""
    return _alignment(blocks_at(path), target, str(path))


def forget_blocks(path: Path) -> None:
    """Frees the memory of what `blocks_at` has kept."""
    for file in alignment_parts(path, for_complex=True):
        KEPT_BLOCKS.drop(file)


def _with_chain_breaks(sequence: str, lengths: Sequence[int]) -> str:
    """Returns the sequence with ":" between chains of these lengths, if they make up its own."""
    ends = list(accumulate(lengths, initial=0))
    return (
        ":".join(sequence[start:stop] for start, stop in consecutive(ends)) if ends[-1] == len(sequence) else sequence
    )


def read_queries(path: Path) -> list[Query]:
    """Returns the distinct sequences that the file's alignments begin with.

    ColabFold's header, such as "#93,87 2,1", gives the lengths of a complex's chains and how many there are of each.
    """
    queries = [
        Query(block.names[0], _with_chain_breaks(block.residues(0), block.chain_lengths))
        for block in blocks_at(path, keep=True)
    ]
    header = None if path.is_dir() else _COLABFOLD_HEADER.match(next(filter(None, read_lines(path, 1500))))
    lengths, copies = (
        ([int(number) for number in listed.split(",")] for listed in header.groups()) if header else ([], [])
    )
    if sum(copies) > 1 and len(copies) == len(lengths) and sum(lengths) == len(queries[0].sequence):
        name = "" if "\t" in queries[0].name else queries[0].name
        first = Query(name, _with_chain_breaks(queries[0].sequence, lengths), tuple(copies))
        queries = [first] if len(lengths) > 1 else [first, *queries[1:]]
    distinct: dict[str, Query] = {}
    for query in queries:
        distinct.setdefault(query.sequence, query)
    return list(distinct.values())


def format_a3m(alignment: Alignment) -> str:
    """Returns the rows in the query's columns only: insertions are not kept. A complex gets ColabFold's header."""
    lengths = [str(span.stop - span.start) for span in alignment.chain_spans]
    header = f"#{','.join(lengths)}\t{','.join('1' * len(lengths))}\n" if len(lengths) > 1 else ""
    return header + "".join(f">{name}\n{alignment.row(row)}\n" for row, name in enumerate(alignment.names))
