"""Tells what a file holds from its content, so that one Open serves for all."""

import re
from pathlib import Path

from engine.formats.files import open_unpacked


def is_stored(path: Path) -> bool:
    """Returns whether the path holds whole records: it is a project or a result folder."""
    return kind_of(path) in ("project", "result folder")


def kind_of(path: Path) -> str:
    """Returns one of: project, result folder, structure, contacts, alignment, sequences."""
    if path.is_dir() or path.name == "run.json":
        return "result folder"
    with open_unpacked(path) as (content, _):
        head = content.read(1 << 20)
    if head.startswith(b"PK\x03\x04") or path.suffix == ".contactscope":
        return "project"
    head = b"\n" + head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe").replace(b"\r", b"\n")
    if re.search(rb"\n(ATOM  |HETATM|CRYST1|SEQRES|data_)", head):
        return "structure"
    if re.search(rb"\n *(PFRMAT|[-+\d][-+\d.e]*[ \t,]+(\w )?[-+\d])", head) and b"\n>" not in head:
        return "contacts"
    rows = [re.sub(rb"^.*|\s", b"", record) for record in head.split(b"\n>")[1:]]
    gapped = sum(b"-" in row for row in rows)
    if re.match(rb"\s*(# STOCKHOLM|CLUSTAL|MUSCLE)", head) or gapped > len(rows) / 3 > 0.5:
        return "alignment"
    if not rows and re.search(rb"\n[A-Z]+\n+([A-Z-]+\n+)*?[A-Z]*-", head[:20_000]):
        return "alignment"
    return "alignment" if re.search(r"\.(a3m|a2m|aln)(\.gz)?$", path.name) else "sequences"
