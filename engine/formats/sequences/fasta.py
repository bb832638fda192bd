"""Records that begin with “>”: FASTA, A3M and PIR."""

import re
from collections.abc import Iterable, Iterator

_RESIDUES_ALONE = re.compile(r"[A-Z/.-]{25,}\*?|[a-z/.-]{30,}\*?|[A-Z/.-]+\*|([A-Za-z.-]{10} +){2,}[A-Za-z.-]*\*?")


def record_lines(lines: Iterable[str], has_titles: bool = False) -> Iterator[tuple[str, list[str]]]:
    """Yields each header with its lines. Lines before the first header have the header "".

    `has_titles` is for PIR, whose header is ">P1;name", with a title on the next line. Both go into the header.
    """
    header: str | None = None
    body: list[str] = []
    title_is_due = False
    for line in map(str.strip, lines):
        if line.startswith(">"):
            if header is not None or body:
                yield header or "", body
            header = line[1:].strip()
            body = []
            title_is_due = has_titles and header[2:3] == ";"
            header = header[3:].strip() if title_is_due else header
        elif title_is_due and not _RESIDUES_ALONE.fullmatch(line):
            header = f"{header} {line}".strip()
            title_is_due = False
        elif line and not line.startswith(("#", ";")) and not (has_titles and line[1:2] == ";"):
            body.append(line)
            title_is_due = False
    if header is not None or body:
        yield header or "", body


def records(lines: Iterable[str], has_titles: bool = False) -> Iterator[tuple[str, str]]:
    """Yields each header with its joined lines."""
    return ((header, "".join(body)) for header, body in record_lines(lines, has_titles))
