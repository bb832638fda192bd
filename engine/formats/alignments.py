"""Alignments: A3M, aligned FASTA, Stockholm, Clustal, or one row a line. The content tells which, not the name."""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

from engine.formats.fasta import records
from engine.formats.files import read_lines
from engine.model import pairwise
from engine.model.alignment import DASH, MAX_ROWS, Alignment
from engine.model.target import Target
from engine.runtime.errors import InputError

_PSEUDO_RECORD = re.compile(r"(ss_pred|ss_conf|ss_dssp|sa_dssp|aa_pred|aa_dssp|\S*_consensus)(\s|$)")
_CLUSTAL = re.compile(r"(CLUSTAL|MUSCLE|PROBCONS|MSAPROBS|Kalign)\b", re.IGNORECASE)
_INSERTIONS = (string.ascii_lowercase + ".").encode()
_LAYOUT = (string.whitespace + string.digits + "*").encode()
_GAPS = b"-.~"
_UPPER = bytes.maketrans(string.ascii_lowercase.encode() + _GAPS, string.ascii_uppercase.encode() + b"---")


def _interleaved(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Blocks of "name residues" lines, as Stockholm and Clustal have."""
    parts: defaultdict[tuple[str, int], list[str]] = defaultdict(list)
    in_block: Counter[str] = Counter()
    for line in lines:
        fields = line.split()
        if line.startswith("//") or len(parts) > MAX_ROWS:
            break
        if not fields:
            in_block.clear()
        elif len(fields) > 1 and fields[0][0] not in "#*:.":
            in_block[fields[0]] += 1
            parts[fields[0], in_block[fields[0]]].append(fields[1])
    return ((name, "".join(pieces)) for (name, _), pieces in parts.items())


def _named_rows(lines: Iterator[str]) -> Iterator[tuple[str, str]]:
    for first in map(str.strip, lines):
        if first.upper().startswith("# STOCKHOLM") or _CLUSTAL.match(first):
            return _interleaved(lines)
        if first.startswith(">"):
            return (record for record in records(chain([first], lines)) if not _PSEUDO_RECORD.match(record[0]))
        if first and not first.startswith(("#", ";")):
            rows = (line for line in chain([first], lines) if line and not line.startswith("#"))
            return ((f"row_{number}", row) for number, row in enumerate(rows, 1))
    return iter(())


def _columns(source: str, names: list[str], rows: list[bytes]) -> None:
    """Bring the rows, in place, to one width in upper case. Rows of unequal length are A3M."""
    insertions = _INSERTIONS if len(set(map(len, rows))) > 1 and not rows[0].islower() else b""
    for number, row in enumerate(rows):
        rows[number] = row = row.translate(_UPPER, insertions)
        if stray := re.search(rb"[^A-Z-]", row):
            raise InputError(f"{source} is not an alignment: “{names[number][:40]}” has {repr(stray[0])[1:]}.")
        if len(row) != len(rows[0]):
            raise InputError(
                f"{source}: “{names[number][:40]}” has {len(row)} columns, but the first row has {len(rows[0])}. "
                "The file is cut short or not aligned. Unaligned sequences can serve as a database."
            )


def parse_alignment(lines: Iterable[str], target: Target, source: str) -> Alignment:
    """The alignment in the target's columns. The target may be any row, or a close version of the first."""
    names, rows = [], []
    for name, text in islice(_named_rows(iter(lines)), MAX_ROWS + 1):
        names.append(name)
        rows.append(text.encode().translate(None, _LAYOUT))
    if not rows or not rows[0].strip(_GAPS):
        raise InputError(f"{source} has no sequences. Give an A3M, FASTA, Stockholm or Clustal alignment.")
    if len(rows) > MAX_ROWS:
        raise InputError(f"{source} has over {MAX_ROWS:,} rows, which is the limit. Thin it first, as with hhfilter.")
    _columns(source, names, rows)

    sequence = target.sequence.encode()
    query = next((number for number, row in enumerate(rows) if row.replace(b"-", b"") == sequence), 0)
    own = rows[query].replace(b"-", b"").decode()
    positions = pairwise.align(target.sequence, own[:40_000]) if own else np.zeros(0, int)
    if not pairwise.same_protein(target.sequence, own[:40_000], positions):
        raise InputError(
            f"{source} is an alignment of another protein: no row matches the sequence of {target.id}. "
            "Give an alignment whose first row is that sequence."
        )
    columns = np.flatnonzero(np.frombuffer(rows[query], np.uint8) != DASH)[np.flatnonzero(positions >= 0)]
    kept = [query, *(row for row in range(len(rows)) if (names[row], rows[row]) != (names[query], rows[query]))]
    letters = np.full((len(kept), len(target)), DASH, np.uint8)
    for start in range(0, len(kept), 4096):
        block = np.frombuffer(b"".join(rows[row] for row in kept[start : start + 4096]), np.uint8)
        letters[start : start + 4096, positions[positions >= 0]] = block.reshape(-1, len(rows[0]))[:, columns]
    letters[0] = np.frombuffer(sequence, np.uint8)
    return Alignment(letters, (target.id, *(names[row] for row in kept[1:])))


def read_alignment(path: Path, target: Target) -> Alignment:
    """Returns the file's alignment, in the target's columns."""
    return parse_alignment(read_lines(path, 1500), target, str(path))


def format_a3m(alignment: Alignment) -> str:
    """The query's columns only: insertions are not kept."""
    return "".join(f">{name}\n{alignment.row(row)}\n" for row, name in enumerate(alignment.names))
