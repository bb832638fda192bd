"""Sequences: FASTA, PIR, UniProt and GenPept with one or many records, or bare letters."""

import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from contactscope.formats.kinds import FileType, Format, Kind, identify, identify_text, wrong_kind
from contactscope.formats.sequences.fasta import record_lines
from contactscope.formats.sequences.residue_text import require_one_sequence, residues_of, split_title
from contactscope.model.names import UniqueNames
from contactscope.model.target import Target, TargetChain, numbering_from_name, safe_name
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import quoted, read_lines, stem_of
from contactscope.runtime.job import Job
from contactscope.runtime.pipes import is_pipe

MAX_RECORDS = 10_000
_WANTED = "protein sequences, as FASTA, UniProt, GenPept, PIR or bare letters"
_OTHER_MOLECULE = re.compile(r"(?i)(ligand|glycan|dna|rna)\||[^|\s]+\|(smiles|ccd|dna|rna)(\||$)|\S+ mol:na\b")
"""The headers that Chai-1, Boltz and the Protein Data Bank give to what is no protein."""
OnNote = Callable[[str], None]


@dataclass(frozen=True)
class BadRecord:
    """A record that is no protein, with the message that says why."""

    id: str
    problem: str


def _uniprot_entries(lines: Sequence[str], source: str) -> Iterator[tuple[str, list[str]]]:
    """Yields each entry's name and sequence. Biopython's reader refuses an entry that has been trimmed to these."""
    for entry in re.split(r"(?m)^(?=ID   )", "\n".join(lines))[1:]:
        name = entry.split()[1]
        block = re.search(r"(?ims)^SQ +SEQUENCE +(\d+) AA[^\n]*\n(.*?)(^//|\Z)", entry)
        residues = re.sub(r"[\s\d]", "", block[2]) if block else ""
        if not block or len(residues) != int(block[1]):
            raise InputError(f"{source}: the UniProt entry {safe_name(name)} is cut short. Download it again.")
        description = re.search(r"(?m)^DE +(?:\w+: Full=)?([^;{\n]*)", entry)
        yield f"{name} {description[1] if description else ''}".strip(), [residues]


def _genpept_entries(lines: Sequence[str], source: str) -> Iterator[tuple[str, list[str]]]:
    from Bio import SeqIO  # slow to import

    text = "\n".join(lines).strip() + "\n"
    try:
        with warnings.catch_warnings(action="ignore"):  # about annotations, which are not used
            entries = list(SeqIO.parse(io.StringIO(text), "genbank"))
    except (ValueError, AssertionError, IndexError) as error:
        raise InputError(f"{source} is a damaged GenPept entry. Download it again, or give it as FASTA.") from error
    stated_lengths = re.findall(r"(?m)^LOCUS .*?(\d+) aa", text)
    if stated_lengths != [str(len(entry)) for entry in entries if entry.seq.defined]:
        raise InputError(f"{source} is a GenPept file that lacks part of a sequence. Download it again.")
    return ((f"{entry.id} {entry.description}", [str(entry.seq)]) for entry in entries)


def _records(lines: Sequence[str], form: Format | None, source: str) -> Iterator[tuple[str, list[str]]]:
    if form == Format.UNIPROT:
        return _uniprot_entries(lines, source)
    if form == Format.GENPEPT:
        return _genpept_entries(lines, source)
    return record_lines(lines, has_titles=form == Format.PIR)


def _chains(lines: Sequence[str]) -> list[TargetChain]:
    """Returns the chains that “:” separates. The error's message lacks its subject."""
    is_wrapped_across = any(":" in line.strip(": ") for line in lines)
    chains = []
    for number, text in enumerate(("" if is_wrapped_across else "\n").join(lines).split(":"), 1):
        try:
            chains.append(TargetChain("", residues_of(text.splitlines())))
        except InputError as error:
            raise InputError(f"is a complex whose chain {number} {error}") from error
    return chains


def _proteins_among(records: list[tuple[str, list[str]]], source: str, on_note: OnNote) -> list[tuple[str, list[str]]]:
    """Returns the records without those whose header says that they are a ligand or a nucleic acid."""
    others = [header for header, _ in records if _OTHER_MOLECULE.match(header)]
    if len(others) == len(records):
        raise InputError(f"{source} has only ligands or nucleic acids. Give a protein sequence.")
    if others:
        listed = ", ".join(map(quoted, others[:5])) + (", …" if len(others) > 5 else "")
        on_note(f"{source}: skipped {listed}, marked as a ligand or a nucleic acid.")
    return [record for record in records if not _OTHER_MOLECULE.match(record[0])]


def _entries(
    lines: Sequence[str], found: FileType, source: str, default_id: str, on_note: OnNote
) -> list[Target | BadRecord]:
    if found.kind != Kind.SEQUENCES:
        raise wrong_kind(source, found, _WANTED)
    records = list(islice(_records(lines, found.format, source), MAX_RECORDS + 1))
    if not records:
        raise InputError(f"{source} is empty. Give a protein sequence, as FASTA or bare letters.")
    if len(records) > MAX_RECORDS:
        raise InputError(f"{source} has over {MAX_RECORDS:,} records, which is the limit. Split the file.")
    if len(records) > 1 and not records[0][0]:
        raise InputError(f"{source} has text before its first named “>” header. Remove it, or give it a header.")
    entries: list[Target | BadRecord] = []
    ids = UniqueNames(separator="_")
    for header, body in _proteins_among(records, source, on_note):
        first_word = header.split()[0] if header else default_id
        name = ids.make(safe_name(first_word))
        try:
            title, residue_lines = split_title(body) if found.format == Format.BARE else ("", body)
            header = header or f"{name} {title}".strip()
            if any(":" in line for line in residue_lines):
                entries.append(Target.joined(name, header, _chains(residue_lines)))
                continue
            if found.format == Format.BARE:
                require_one_sequence(residue_lines)
            sequence = residues_of(residue_lines)
            entries.append(Target.single(name, header, sequence, numbering_from_name(first_word, len(sequence))))
        except InputError as error:
            entries.append(BadRecord(name, f"{source}: “{name}” {error}"))
    return entries


def parse_sequences(
    lines: Iterable[str], source: str, default_id: str = "sequence", on_note: OnNote = Job.on_note
) -> list[Target | BadRecord]:
    """Returns an entry for each record, with a unique id. `source` names the text in messages."""
    lines = list(lines)
    return _entries(lines, identify_text(lines), source, default_id, on_note)


def read_sequences(path: Path, on_note: OnNote = Job.on_note) -> list[Target | BadRecord]:
    """Returns an entry for each record of the file."""
    found = identify(path)
    lines = list(read_lines(path, 64)) if found.kind == Kind.SEQUENCES else []
    return _entries(lines, found, str(path), stem_of(path) if is_pipe(path) else path.name.split(".")[0], on_note)
