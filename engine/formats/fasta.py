"""Sequences: FASTA with one or many records, or a bare sequence."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from engine.formats.files import read_lines
from engine.model.target import MAX_LENGTH, MIN_LENGTH, Target, numbering_from_name, safe_name
from engine.runtime.errors import InputError

MAX_RECORDS = 10_000
_LAYOUT = re.compile(r"[\s\d\u200b]+")


@dataclass(frozen=True)
class BadRecord:
    """A record that is no protein, with the message that says why."""

    id: str
    problem: str


def records(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each header with its joined lines. Lines before the first header have the header ""."""
    header: str | None = None
    body: list[str] = []
    for line in map(str.strip, lines):
        if line.startswith(">"):
            if header is not None or body:
                yield header or "", "".join(body)
            header, body = line[1:].strip(), []
        elif line and not line.startswith(("#", ";")):
            body.append(line)
    if header is not None or body:
        yield header or "", "".join(body)


def _clean(text: str) -> str:
    """The residues of one record; raises with what is wrong."""
    letters = re.sub(r"[-.]", "", _LAYOUT.sub("", text)).rstrip("*/")
    if stray := re.search(r"[^A-Za-z]", letters):
        what = "a stop (*)" if stray[0] == "*" else repr(stray[0])
        raise InputError(f"has {what} at position {stray.start() + 1}. Give one protein, in one-letter codes.")
    sequence = letters.upper()
    bases = [sequence.count(base) for base in "ACGTUN"]
    if len(sequence) >= 12 and sum(bases) >= 0.95 * len(sequence) and sum(map(bool, bases)) >= 3:
        raise InputError("looks like DNA or RNA. Translate it to a protein sequence first.")
    if len(sequence) > MAX_LENGTH:
        raise InputError(f"has {len(sequence):,} residues, over the limit of {MAX_LENGTH:,}. Split it into domains.")
    if len(sequence) < MIN_LENGTH:
        raise InputError(f"has {len(sequence)} residues. Give a protein of at least {MIN_LENGTH}.")
    if set(sequence) == {"X"}:
        raise InputError("has only unknown residues (X). Give the protein's sequence.")
    return sequence


def parse_sequences(lines: Iterable[str], source: str, default_id: str = "sequence") -> list[Target | BadRecord]:
    """Returns an entry for each record, with a unique id. `source` names the text in messages."""
    found = list(islice(records(lines), MAX_RECORDS + 1))
    if not found:
        raise InputError(f"{source} is empty. Give a protein sequence, as FASTA or bare letters.")
    if len(found) > MAX_RECORDS:
        raise InputError(f"{source} has over {MAX_RECORDS:,} records, which is the limit. Split the file.")
    if len(found) > 1 and not found[0][0]:
        raise InputError(f"{source} has text before its first named “>” header. Remove it, or give it a header.")
    if sum("-" in text.strip("-") for _, text in found) > len(found) / 3 > 0.5:
        raise InputError(f"{source} looks like an alignment. Give the sequence alone, and this file as its alignment.")
    entries: list[Target | BadRecord] = []
    taken, copies = set[str](), Counter[str]()
    for header, text in found:
        name = stem = safe_name(header.split()[0] if header else default_id)
        while name.casefold() in taken:
            copies[stem.casefold()] += 1
            name = f"{stem}_{copies[stem.casefold()] + 1}"
        taken.add(name.casefold())
        try:
            sequence = _clean(text)
            numbering = numbering_from_name(header.split()[0], len(sequence)) if header else ()
            entries.append(Target.single(name, header or name, sequence, numbering))
        except InputError as error:
            entries.append(BadRecord(name, f"{source}: “{name}” {error}"))
    return entries


def read_sequences(path: Path) -> list[Target | BadRecord]:
    """Returns an entry for each record of the file."""
    return parse_sequences(read_lines(path, 64), str(path), path.name.split(".")[0])


def read_one_sequence(path: Path) -> Target:
    """Returns the file's only sequence."""
    first, *others = read_sequences(path)
    if others:
        raise InputError(f"{path} has {len(others) + 1} records. Give a file with the one sequence meant.")
    if isinstance(first, BadRecord):
        raise InputError(first.problem)
    return first
