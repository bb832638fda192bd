"""Each alignment format's text, as sections of named rows. A file has a section for each alignment in it."""

import csv
import io
import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, groupby, islice, takewhile
from typing import NamedTuple

from contactscope.formats.kinds import Format
from contactscope.formats.sequences.fasta import records
from contactscope.runtime.errors import InputError

Rows = Iterator[tuple[str, str]]


class PairedSection(NamedTuple):
    """A chain's rows whose file says that they are for pairing with another chain's."""

    rows: Rows
    is_only_for_pairing: bool
    """Whether the file has other rows for the chain alone."""


Sections = Iterator[Rows | PairedSection]
_PSEUDO_RECORD = re.compile(r"(ss_pred|ss_conf|ss_dssp|sa_dssp|aa_pred|aa_dssp)(\s|$)")
_CONSENSUS = re.compile(r"\S*_consensus(\s|$)")


def _interleaved(lines: Iterator[str]) -> Rows:
    """Returns the rows of blocks of "name residues" lines. Residues may come in groups, with counts."""
    parts: defaultdict[tuple[str, int], list[str]] = defaultdict(list)
    in_block: Counter[str] = Counter()
    descriptions: dict[str, str] = {}
    for line in lines:
        fields = line.split()
        if not fields:
            in_block.clear()
        elif fields[0] == "#=GS" and fields[2:3] == ["DE"]:
            descriptions[fields[1]] = " ".join(fields[3:])
        elif fields[0][0] not in "#*:." and (residues := [field for field in fields[1:] if not field.isdigit()]):
            in_block[fields[0]] += 1
            parts[fields[0], in_block[fields[0]]] += residues
    return ((f"{name} {descriptions.get(name, '')}".strip(), "".join(pieces)) for (name, _), pieces in parts.items())


def _stockholm(lines: Iterator[str]) -> Sections:
    rows: list[tuple[str, str]] = []
    for is_end, section in groupby(lines, lambda line: line.startswith("//")):
        if is_end:
            yield iter(rows)
        rows = [] if is_end else list(_interleaved(section))
    if rows:
        raise InputError(
            "is a Stockholm alignment that is cut short: it lacks the last line, “//”. Copy it again; or if it is "
            "whole, add that line."
        )


def _clustal(lines: Iterator[str]) -> Sections:
    banner = next(filter(str.strip, lines)).split()[0]
    for is_banner, section in groupby(lines, lambda line: line.startswith(f"{banner} ")):
        if not is_banner:
            yield _interleaved(section)


def _msf(lines: Iterator[str]) -> Sections:
    """MSF may leave out the gaps that end a row, and then states that row's own length."""
    header = "\n".join(takewhile(lambda line: line.strip() != "//", lines))
    stated = {name: int(length) for name, length in re.findall(r"Name: *(\S+).*?Len: *(\d+)", header)}
    rows = list(_interleaved(lines))
    width = max((len(row) for _, row in rows), default=0)
    if any(len(row) < stated.get(name, 0) for name, row in rows):
        raise InputError("is an MSF alignment with rows shorter than its header says. It is cut short.")
    yield ((name, row.ljust(width, "-")) for name, row in rows)


def _named_then_wrapped(words: Sequence[str], width: int) -> Rows:
    """Yields the rows of PAML's and other sequential PHYLIP with long names, which Biopython does not read."""
    name, row = "", ""
    for word in words:
        name, row = (name, row + word) if name else (word, "")
        if len(row) == width:
            yield name, row
            name = ""


def _phylip(lines: Iterator[str]) -> Sections:
    """PHYLIP does not say which of its three dialects a file is in, but only one gives rows of the stated size."""
    from Bio import AlignIO  # slow to import

    text = "\n".join(lines).strip() + "\n"
    size = tuple(map(int, text.split(None, 2)[:2]))
    text = re.sub(r"^(\d+\s+\d+).*\n+", r"\1\n", text, count=1)
    for dialect in ("phylip-relaxed", "phylip", "phylip-sequential"):
        try:
            alignments = list(AlignIO.parse(io.StringIO(text), dialect))
        except (ValueError, IndexError, AssertionError):
            continue
        has_size = alignments and (len(alignments[0]), alignments[0].get_alignment_length()) == size
        if has_size and all(re.fullmatch(r"[A-Za-z?*.-]+", str(row.seq)) for row in alignments[0]):
            return (((row.id, str(row.seq).replace("?", "X")) for row in alignment) for alignment in alignments)
    if len(rows := list(_named_then_wrapped(text.split()[2:], size[1]))) == size[0]:
        return iter([iter(rows)])
    raise InputError(f"is PHYLIP, but lacks the {size[0]} rows of {size[1]} columns that it announces. Save it again.")


def _boltz_csv(lines: Iterator[str]) -> Sections:
    """Rows with one key, in the files of different chains, are a pair."""
    header = next(filter(str.strip, lines)).lower().replace(" ", "")
    separator = max(",;\t", key=header.count)
    table = csv.DictReader(chain([header], lines), delimiter=separator, skipinitialspace=True)
    rows = ((row["key"] or "", row["sequence"]) for row in table if row["sequence"])
    yield ((f"row_{n}" + (f" key={key}" if key.isdigit() else ""), row) for n, (key, row) in enumerate(rows, 1))


def _alphafold_data(lines: Iterator[str]) -> Sections:
    """Where no chain has a `pairedMsa`, AlphaFold 3 lays the chains' `unpairedMsa` side by side, row by row."""
    try:
        proteins = [entry["protein"] for entry in json.loads("".join(lines))["sequences"] if "protein" in entry]
        texts = [(protein.get("unpairedMsa") or "", protein.get("pairedMsa") or "") for protein in proteins]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError("is AlphaFold 3's JSON, but damaged or cut short. Copy it again.") from error
    has_paired = any(paired.count(">") > 1 for _, paired in texts)
    for own, paired in texts:
        own_rows = records(own.splitlines())
        yield own_rows if has_paired else PairedSection(own_rows, is_only_for_pairing=False)
        yield PairedSection(records(paired.splitlines()), is_only_for_pairing=bool(own))


def _sequence_rows(rows: Rows) -> Rows:
    """Yields the rows that are sequences. HH-suite puts a consensus before the query, unless that is the query."""
    rows = (row for row in rows if not _PSEUDO_RECORD.match(row[0]))
    opening = list(islice(rows, 2))
    if (
        opening
        and _CONSENSUS.match(opening[0][0])
        and opening[0][1].isupper()
        and not re.fullmatch("[A-Z]+", opening[-1][1])
    ):
        yield opening[0]
    yield from (row for row in chain(opening, rows) if not _CONSENSUS.match(row[0]))


def _fasta(lines: Iterator[str]) -> Sections:
    """MMseqs2 and HH-suite put a NUL byte between two queries' results. Joined A3M files repeat their “#” line."""
    first = next(lines, "")
    separators, section = ("\0", "#") if first.startswith("#") else ("\0", "#A3M#"), 0

    def section_of(line: str) -> int:
        nonlocal section
        section += line.startswith(separators)
        return section

    for _, members in groupby(chain([first], lines), section_of):
        yield _sequence_rows(records(line.replace("\0", "") for line in members))


def _pir(lines: Iterator[str]) -> Sections:
    """MODELLER marks a break in a chain with "/", which takes a column."""
    yield ((name, row.replace("/", "-")) for name, row in records(lines, has_titles=True) if name)


def _bare(lines: Iterator[str]) -> Sections:
    """One row a line; or a name and a row, as in Stockholm without its header."""
    kept = [line.strip("\0") for line in lines if not line.startswith(("#", ";", "//"))]
    fields = next(filter(None, kept), "").split()
    if len(fields) == 2 and (len(fields[0]) < len(fields[1]) or not fields[0].isalpha()):
        yield _interleaved(iter(kept))
    else:
        yield ((f"row_{number}", row) for number, row in enumerate(filter(None, kept), 1))


SYNTAXES: dict[Format | None, Callable[[Iterator[str]], Sections]] = {
    Format.FASTA: _fasta,
    Format.PIR: _pir,
    Format.BARE: _bare,
    Format.STOCKHOLM: _stockholm,
    Format.CLUSTAL: _clustal,
    Format.MSF: _msf,
    Format.PHYLIP: _phylip,
    Format.BOLTZ_CSV: _boltz_csv,
    Format.ALPHAFOLD_DATA: _alphafold_data,
}
"""The messages of their errors lack the subject, which is the file."""
