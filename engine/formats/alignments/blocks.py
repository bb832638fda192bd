"""Reads an alignment file into blocks: the rows that share their columns. Most files are one block."""

import re
import string
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, islice, pairwise
from pathlib import Path

import numpy as np

from contactscope.formats.alignments.search_folders import is_pairing_search
from contactscope.formats.alignments.syntax import SYNTAXES, PairedSection, Rows
from contactscope.formats.kinds import FileType, identify, wrong_kind
from contactscope.model.alignment import MAX_ROWS
from contactscope.runtime.errors import InputError
from contactscope.runtime.file_versions import version_of
from contactscope.runtime.files import quoted, read_lines
from contactscope.runtime.kept_files import KeptFiles

_WANTED = "an alignment, such as A3M, aligned FASTA, Stockholm or Clustal"
_INSERTIONS = (string.ascii_lowercase + ".").encode()
_LAYOUT = (string.whitespace + string.digits + "\0").encode()
_CHAIN_BREAKS = b":/"
_GAPS = b"-.~*"
_UPPER = bytes.maketrans(string.ascii_lowercase.encode() + _GAPS, string.ascii_uppercase.encode() + b"-" * len(_GAPS))
_CHARACTERS = string.ascii_letters.encode() + _GAPS
KEPT_BLOCKS = KeptFiles[list["Block"]](most_bytes=256_000_000)
"""An alignment is opened to learn its protein, and read later for its rows. It is kept here in between."""


@dataclass(frozen=True, eq=False)
class Block:
    """One alignment, with its rows as they were written."""

    names: list[str]
    rows: list[bytes]
    width: int
    insertions: bytes
    """The characters that take no column: lower case and dots in A3M, and none otherwise."""
    chain_lengths: tuple[int, ...] = ()
    """Of the first row's chains, if “:” or “/” parts them."""
    may_be_paired: bool = False
    """Whether its file says that it is for pairing. Its nth row may then go with the nth of another chain's block."""
    is_only_for_pairing: bool = False

    def columns(self, row: int) -> bytes:
        """Returns a row's `width` columns, in upper case with dashes for gaps."""
        return self.rows[row].translate(_UPPER, self.insertions).ljust(self.width, b"-")[: self.width]

    def residues(self, row: int) -> str:
        """Returns a row's whole sequence, with its insertions."""
        return self.rows[row].translate(_UPPER, _GAPS).decode()

    def residue_columns(self, row: int) -> np.ndarray:
        """Returns the column of each of a row's `residues`; -1 for an insertion."""
        characters = np.frombuffer(self.rows[row], np.uint8)
        takes_column = ~np.isin(characters, list(self.insertions))
        return np.where(takes_column, takes_column.cumsum() - 1, -1)[~np.isin(characters, list(_GAPS))]


def _widths(rows: list[bytes], insertions: bytes) -> list[int]:
    return [len(row.translate(None, insertions).removesuffix(b"*")) for row in rows]


def _common_width(rows: list[bytes], insertions: bytes) -> int:
    """Returns the rows' width, or 0 if they have none in common. A final stop may take the last column, or none."""
    widths = _widths(rows, insertions)
    widest = max(widths)
    fits = all(width + row.endswith(b"*") >= widest for row, width in zip(rows, widths, strict=True))
    return widest if fits else 0


def _query_starts(names: list[str], rows: list[bytes]) -> list[int]:
    """Returns the rows that begin a query's results in ColabFold's files, which number the queries from 101."""
    starts = [0]
    for row, name in enumerate(names if names[0] == "101" else ()):
        if re.fullmatch(r"1\d\d", name) and rows[row].isalpha() and row and not names[row - 1].isdigit():
            starts.append(row)
    return starts


def _with_dots_spelled(rows: list[bytes]) -> list[bytes]:
    """Returns the rows in full, if a dot stands for the first row's residue, as BioEdit and MEGA can write it."""
    if len(rows) < 2 or b"." in rows[0] or b"." not in rows[1] or len(set(map(len, rows))) > 1:
        return rows
    first, *others = letters = np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1)
    if any(((row == first) & (first != ord("-"))).any() for row in others):
        return rows
    return [row.tobytes() for row in np.where(letters == ord("."), first, letters)]


def _are_joined_alignments(runs: list[list[int]], rows: list[bytes], widths: list[int]) -> bool:
    """Returns whether runs of equally wide rows are alignments, rather than unaligned or damaged rows."""
    all_widths = [widths[run[0]] for run in runs]
    begin_anew = all(rows[run[0]].isalpha() or (len(run) > 1 and all_widths.count(widths[run[0]]) == 1) for run in runs)
    lone = [index for index, run in enumerate(runs) if len(run) == 1]
    interrupts = any(0 < index < len(runs) - 1 and all_widths[index - 1] == all_widths[index + 1] for index in lone)
    return len(runs) > 1 and begin_anew and len(lone) < len(rows) / 4 and len(runs[-1]) > 1 and not interrupts


def _blocks(names: list[str], rows: list[bytes]) -> Iterator[Block]:
    """Yields the one block of these rows; or several, where alignments of different widths were joined."""
    for insertions in (b"", _INSERTIONS):
        if width := _common_width(rows, insertions):
            yield Block(names, rows if insertions else _with_dots_spelled(rows), width, insertions)
            return
    insertions = b"" if rows[0].islower() else _INSERTIONS
    widths = _widths(rows, insertions)
    runs = [list(members) for _, members in groupby(range(len(rows)), widths.__getitem__)]
    if not _are_joined_alignments(runs, rows, widths):
        odd = runs[min(1, len(runs) - 1)][0]
        raise InputError(
            f"has {widths[odd]} columns in {quoted(names[odd])}, but {widths[0]} in its first row. "
            "It is cut short or not aligned. Unaligned sequences can serve as a database."
        )
    for run in runs:
        yield Block(names[run[0] : run[-1] + 1], rows[run[0] : run[-1] + 1], widths[run[0]], insertions)


def _section_blocks(section: Rows | PairedSection) -> Iterator[Block]:
    if isinstance(section, PairedSection):
        for block in _section_blocks(section.rows):
            yield replace(block, may_be_paired=True, is_only_for_pairing=section.is_only_for_pairing)
        return
    names: list[str] = []
    rows: list[bytes] = []
    chain_lengths: tuple[int, ...] = ()
    for name, text in islice(section, MAX_ROWS + 1):
        if not rows and len(chains := re.split("[:/]", text.strip(":/"))) > 1:
            chain_lengths = tuple(sum(map(str.isalpha, chain)) for chain in chains)
        row = text.encode().translate(None, _LAYOUT + _CHAIN_BREAKS if chain_lengths else _LAYOUT)
        if stray := row.translate(None, _CHARACTERS):
            raise InputError(f"is not an alignment: {quoted(name)} has {quoted(stray.decode()[0])}.")
        names.append(name)
        rows.append(row)
    if len(rows) > MAX_ROWS:
        raise InputError(f"has over {MAX_ROWS:,} rows, which is the limit. Thin it first, as with hhfilter.")
    if any(row.strip(_GAPS) for row in rows):
        for start, stop in pairwise([*_query_starts(names, rows), len(rows)]):
            for block in _blocks(names[start:stop], rows[start:stop]):
                yield replace(block, chain_lengths=chain_lengths)


def parse_blocks(lines: Iterable[str], found: FileType, source: str) -> list[Block]:
    """Returns the blocks of a text of this type. `source` names it in messages."""
    if found.format not in SYNTAXES:
        raise wrong_kind(source, found, _WANTED)
    try:
        blocks = [block for section in SYNTAXES[found.format](iter(lines)) for block in _section_blocks(section)]
    except InputError as error:
        raise InputError(str(error) if str(error).startswith(source) else f"{source} {error}") from error
    if not blocks:
        raise InputError(f"{source} has no sequences. Give {_WANTED}.")
    return blocks


def _parsed(path: Path) -> list[Block]:
    blocks = parse_blocks(read_lines(path, 1500, keep_nul=True), identify(path), str(path))
    return [replace(block, may_be_paired=True) for block in blocks] if is_pairing_search(path) else blocks


def read_blocks(path: Path, keep: bool = False) -> list[Block]:
    """Returns the blocks of an alignment file. With `keep`, they wait in `KEPT_BLOCKS` for the next reading."""
    if (blocks := KEPT_BLOCKS.get(path)) is not None:
        return blocks
    version = version_of(path)  # taken first, so that a file which changes meanwhile shows as changed
    blocks = _parsed(path)
    if keep:
        KEPT_BLOCKS.put(path, version, blocks, size=sum(len(row) for block in blocks for row in block.rows))
    return blocks
