"""The one detector: tells what a file or folder is from its content, for the window and the commands alike."""

import re
import zipfile
from collections.abc import Sequence
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, NamedTuple

from contactscope.formats.sequences.fasta import records
from contactscope.formats.structures.model_folders import find_jobs
from contactscope.runtime.errors import InputError
from contactscope.runtime.file_versions import Version, version_of
from contactscope.runtime.files import MAYBE_PACKED, decode_lines, open_unpacked

_HEAD_BYTES = 1 << 18
_SAMPLED_ROWS = 200
_MUTANT_IDENTITY = 0.85


class Kind(StrEnum):
    """What a path holds. The values fit into messages."""

    PROJECT = "a project"
    RESULT_FOLDER = "a result folder"
    MODEL_FOLDER = "a folder of predicted structures"
    FOLDER = "a folder"
    ZIP = "a zip archive"
    SEQUENCES = "sequences"
    ALIGNMENT = "an alignment"
    STRUCTURE = "a structure"
    CONTACTS = "contacts"
    RESTRAINTS = "restraints"
    MUTANTS = "a table of mutants"
    OTHER = "something else"


class Format(StrEnum):
    """The text and array formats that are read."""

    FASTA = "FASTA"
    BARE = "bare letters"
    PIR = "PIR"
    UNIPROT = "UniProt"
    GENPEPT = "GenPept"
    STOCKHOLM = "Stockholm"
    CLUSTAL = "Clustal"
    MSF = "MSF"
    PHYLIP = "PHYLIP"
    BOLTZ_CSV = "Boltz's CSV"
    ALPHAFOLD_DATA = "AlphaFold 3's JSON"
    PDB = "PDB"
    MMCIF = "mmCIF"
    TABLE = "rows of numbers"
    NUMPY = "NumPy"
    CROSS_LINKS = "a table of cross-links"
    CYANA = "CYANA's upper limits"
    XPLOR = "XPLOR"
    STAR = "NEF or NMR-STAR"


class FileType(NamedTuple):
    """What the detector found."""

    kind: Kind
    format: Format | None = None
    name: str = ""
    """For a file that cannot be used, such as "a PDF document"."""
    remedy: str = ""


class _Marker(NamedTuple):
    """A line that settles a text's type, wherever it stands."""

    words: tuple[str, ...]
    """In lower case. It holds one of these, which are far quicker to look for."""
    pattern: str
    type: FileType


def _other(name: str, remedy: str = "") -> FileType:
    return FileType(Kind.OTHER, None, name, remedy)


def _restraints(form: Format) -> FileType:
    return FileType(Kind.RESTRAINTS, form, remedy="Judge them as restraints, or fold with them as such.")


_AS_TEXT, _UNPACK = "Save it as plain text.", "Unpack it first."
_NUCLEOTIDES = _other("a DNA or RNA entry", "Give the protein's own entry, or its translation.")
_FRAMES = (
    "Write its frames as the models of one PDB file, as “mdconvert FILE -t start.pdb -o frames.pdb” does, or "
    "“gmx trjconv -o frames.pdb”."
)
_BINARY_SIGNATURES = {
    rb"(?s)[T\x00]\x00{2,6}[T\x00]CORD": _other("a DCD trajectory", _FRAMES),
    rb"\x00\x00\x07[\xcb\xe7]": _other("an XTC trajectory", _FRAMES),
    rb"\x00\x00\x07\xc9": _other("a TRR trajectory", _FRAMES),
    rb"CDF[\x01\x02\x05]": _other("a NetCDF trajectory", _FRAMES),
    rb"\x93NUMPY": FileType(Kind.CONTACTS, Format.NUMPY),
    rb"%PDF": _other("a PDF document"),
    rb"\x80[\x02-\x05]": _other("a Python pickle", "Opening one could run its code, so save the data in another form."),
    rb"\xd0\xcf\x11\xe0": _other("a Word or Excel document", _AS_TEXT),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*": _other("a picture"),
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!": _other("a compressed file, but not with gzip or Zstandard", _UNPACK),
    rb"(?s).{257}ustar": _other("a tar archive", _UNPACK),
    rb"\x89HDF": _other("an HDF5 file"),
}
_OPENINGS = {
    r"\{\\rtf": _other("an RTF document", _AS_TEXT),
    r"(?i)<(!doctype html|html|head|body)": _other("a web page", "Download the file itself, not its page."),
    r"<[?!\w]": _other("an XML document"),
    r'(?s)\{.*"(un)?pairedMsa"\s*:\s*"[>#]': FileType(Kind.ALIGNMENT, Format.ALPHAFOLD_DATA),
    r'\{\s*["}]|\[\s*[{\["]': _other("a JSON document", "If it belongs to a predicted structure, open their folder."),
    r"version https://git-lfs": _other("a Git LFS pointer", "Download the file itself."),
    r"Query +.*\nMatch_columns": _other("an HHsearch hit list", "Give the A3M that -oa3m writes."),
    r"HMMER\d|HHsearch \d": _other("a profile HMM", "Give the alignment that it was made from."),
    r"# (jackhmmer|phmmer|hmmsearch) ::": _other("a HMMER report", "Give the alignment that -A writes."),
    r".*\n *\d+\n[ \d]{4}\d[A-Z]{3} .* \d+\.\d{3}": _other("a GROMACS structure", "Convert it to PDB with editconf."),
    r"(PSI)?BLAST[PXN] \d": _other("a BLAST report"),
    r"(?i)#NEXUS": _other("a NEXUS file", "Save its alignment as FASTA."),
    r"@.*\n[A-Za-z]+\n\+": _other("a FASTQ file of reads"),
    r"# PSIPRED|Conf: +\d": _other("a PSIPRED prediction", "It can guide folding, as the secondary structure."),
    r"LOCUS .* bp\b|ID .* BP\.": _NUCLEOTIDES,
    r"LOCUS  ": FileType(Kind.SEQUENCES, Format.GENPEPT),
    r"ID   \S": FileType(Kind.SEQUENCES, Format.UNIPROT),
    r"(?i)# ?STOCKHOLM": FileType(Kind.ALIGNMENT, Format.STOCKHOLM),
    r"(?i)(CLUSTAL[WXO]?|MUSCLE|PROBCONS|MSAPROBS|Kalign)\b(?=.*(align|version|format|\d)|\W*$|\s*[WXO]?\n)": FileType(
        Kind.ALIGNMENT, Format.CLUSTAL
    ),
    r'(?i)"?(key[" ]*[,;\t][" ]*sequence|sequence[" ]*[,;\t][" ]*key)\b': FileType(Kind.ALIGNMENT, Format.BOLTZ_CSV),
    r'(?i)([\w" ]+[,;\t])+"?sequence"?([,;\t].*)?\n': _other("a table of sequences", "Save them as FASTA."),
    r'(?i)([\w" ]*[,;\t])*"?(mutants?|mutations?|variant|hgvs_pro)"?[,;\t]': FileType(Kind.MUTANTS),
    r"\d+[ \t]+\d+( +[IS])?\n+(\S+\n)?.*[A-Za-z.?-]{7}": FileType(Kind.ALIGNMENT, Format.PHYLIP),
}
_MARKER_LINES = (
    _Marker(("msf:",), r"(?m)^(?!>).*\bMSF: *\d+.*\.\.$", FileType(Kind.ALIGNMENT, Format.MSF)),
    _Marker(("_nef_", "sf_category"), r"(?m)^\s*_(nef_\w+\.sf|\w+\.Sf)_category\b", _restraints(Format.STAR)),
    _Marker(("assi",), r"(?im)^\s*assi\w*\s*(\{.*\}\s*)?\(", _restraints(Format.XPLOR)),
    _Marker(("data_",), r"(?ms)^ *data_\S*$.*?^ *(_\w+\.|loop_)", FileType(Kind.STRUCTURE, Format.MMCIF)),
    _Marker(
        ("atom ", "hetatm", "cryst1", "seqres", "header  ", "expdta "),
        r"(?m)^(ATOM +\d|HETATM|CRYST1|SEQRES|HEADER  |EXPDTA )",
        FileType(Kind.STRUCTURE, Format.PDB),
    ),
    _Marker(
        ("pos",),
        r'(?im)^(.{0,2000}[,;\t] *)?"?(abs|seq|link|pep)[ _]?pos[ _]?1"? *[,;\t]',
        _restraints(Format.CROSS_LINKS),
    ),
    _Marker(("pfrmat",), r"(?im)^ *PFRMAT", FileType(Kind.CONTACTS, Format.TABLE)),
    _Marker(
        ("j",),
        r'(?m)^([^>\n].{0,200}[,;\t])?"?i"?[,;\t](.{0,200}[,;\t])?"?j"?[,;\t]',
        FileType(Kind.CONTACTS, Format.TABLE),
    ),
)
_NUMBER = re.compile(r"(?<![\w.])\d+(\.\d*)?(e[-+]?\d+)?(?![\w.])|\b[A-Z]{1,3}\d+\b|\b\d+_[A-Z]\b", re.IGNORECASE)
_UPPER_LIMIT = re.compile(
    r"(\s*([A-Z]\s+)?-?\d+[A-Z]?\s+c?[A-Z]{3}[A-Z+-]?\s+[HQMCNOS]\S{0,4}(\s+[A-Z])??\s){2}\s*(1\.[5-9]|[2-9]|\d\d)"
)
"""Such as "3 ILE HA 28 PHE QD 5.3". A number under 1.5 would be a contact's score."""
_PIR_HEADER = re.compile(r"(?ms)^>P1;|^>(F1|DL|DC|RL|RC|N1|N3|XX);[^>]*\*$")
_A3M_HEADER = re.compile(r"#A3M#|#\d+(,\d+)*\s+\d")
_ALIGNMENT_SUFFIX = re.compile(rf"\.(a3m|a2m|aln){MAYBE_PACKED}$", re.IGNORECASE)


def _is_row(line: str) -> bool:
    """A long run of letters is a sequence's; but beside two numbers and a decimal one, it is a label."""
    numbers = len(_NUMBER.findall(line))
    is_scored_pair = numbers >= 3 and bool(re.search(r"\d\.\d", line)) and not re.search(r"[A-Za-z-]{20}", line)
    return numbers >= 2 and (is_scored_pair or not re.search(r"[A-Za-z]{7}", line))


def _is_table(lines: Sequence[str]) -> bool:
    """Returns whether rows of numbers make up most of the text, from the first such row on."""
    body = [line.strip()[:300] for line in lines[:400]]
    body = [line for line in body if line and not re.match(r"[#>;]|END|MODEL", line)]
    is_row = list(map(_is_row, body))
    return any(is_row) and sum(is_row) > 2 / 3 * (len(is_row) - is_row.index(True))


def _is_prose(text: str) -> bool:
    """Returns whether a text has many words, and nothing like a line or the blocks of a sequence."""
    lengths = {len(word) for word in re.findall(r"\b[a-z]+\b", text)}
    return len(lengths) > 3 and not re.search(r"[A-Za-z-]{25}|\b[A-Za-z]{10} [A-Za-z]{10}\b", text)


def _identity(one: str, other: str) -> float:
    return sum(a == b for a, b in zip(one, other, strict=True)) / len(one)


def _are_aligned(rows: Sequence[str]) -> bool:
    """Returns whether sequences have the gaps or the insertions of an alignment. A series of mutants is none."""
    rows = [re.sub(r"[\s\d*]", "", row) for row in rows[:_SAMPLED_ROWS]]
    if len(rows) < 2:
        return False
    if sum("-" in row.strip("-") for row in rows) > len(rows) / 3:
        return True
    columns = rows if len(set(map(len, rows))) == 1 else [re.sub(r"[a-z.]", "", row) for row in rows]
    as_wide = [row for row in range(1, len(rows)) if len(columns[row - 1]) == len(columns[row]) > 0]
    has_gaps = any(
        rows[row - 1].count("-") != rows[row].count("-") or len(rows[row - 1]) != len(rows[row]) for row in as_wide
    )
    are_homologs = any(_identity(columns[row - 1], columns[row]) < _MUTANT_IDENTITY for row in as_wide)
    return len(as_wide) >= len(rows) / 2 and has_gaps and are_homologs


def identify_text(lines: Sequence[str], name: str = "", is_whole: bool = True) -> FileType:
    """Returns the type of a text, from its lines or its first lines. The file's name settles a gapless alignment."""
    lines = [line.replace("\0", "").rstrip() for line in lines]
    text = "\n".join(lines).strip()
    for pattern, found in _OPENINGS.items():
        if re.match(pattern, text):
            return found
    lower_case = text.lower()
    for marker in _MARKER_LINES:
        if any(word in lower_case for word in marker.words) and re.search(marker.pattern, text):
            return marker.type
    if _UPPER_LIMIT.match(next((line for line in lines if line and not line.lstrip().startswith("#")), "")):
        return _restraints(Format.CYANA)
    if _is_table(lines):
        return FileType(Kind.CONTACTS, Format.TABLE)
    if _PIR_HEADER.search(text):
        form = Format.PIR
        rows = [row for _, row in records(lines, has_titles=True)]
    elif re.search(r"(?m)^\s*>", text):
        form = Format.FASTA
        rows = [row for _, row in records(lines)]
    elif _is_prose(text):
        return _other("ordinary text, with no sequence in it")
    else:
        form, rows = Format.BARE, [line.split()[-1] for line in lines if line and not line.startswith(("#", ";"))]
        longest = max(map(len, rows), default=0)
        rows = [row for row in rows if len(row) > max(longest / 2, 10) and re.fullmatch(r"[A-Za-z.*~-]+", row)]
        if len(rows) > 1 and len(rows[0]) == len(rows[1]) and "-" in "".join(rows):
            return FileType(Kind.ALIGNMENT, form)
    is_aligned = _are_aligned(rows if is_whole else rows[:-1]) or _A3M_HEADER.match(text)
    return FileType(Kind.ALIGNMENT if is_aligned or _ALIGNMENT_SUFFIX.search(name) else Kind.SEQUENCES, form)


def _identify_zip(content: BinaryIO) -> FileType:
    try:
        names = zipfile.ZipFile(content).namelist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return _other("a damaged zip archive", "Download or copy it again.")
    if "contactscope.json" in names:
        return FileType(Kind.PROJECT)
    if names and all(name.endswith(".npy") for name in names):
        return FileType(Kind.CONTACTS, Format.NUMPY)
    if "[Content_Types].xml" in names or "mimetype" in names:
        return _other("an office document", "Save it as plain text or CSV.")
    return FileType(Kind.ZIP)


def _identify_folder(path: Path) -> FileType:
    if (path / "run.json").is_file() or any(path.glob("*/run.json")):
        return FileType(Kind.RESULT_FOLDER)
    return FileType(Kind.MODEL_FOLDER if find_jobs(path) else Kind.FOLDER)


def identify(path: Path) -> FileType:
    """Returns what the file or folder is."""
    if path.is_dir():
        return _identify_folder(path)
    if path.name == "run.json":
        return FileType(Kind.RESULT_FOLDER)
    return _identify_file(path, version_of(path))


@lru_cache(maxsize=100_000)
def _identify_file(path: Path, version: Version | None) -> FileType:
    """The version is a part of the cache's key, so that a changed file is looked at again."""
    with open_unpacked(path) as (content, _):
        head = content.read(_HEAD_BYTES)
        if path.suffix == ".contactscope":
            return FileType(Kind.PROJECT)
        if head.startswith(b"PK\x03\x04"):
            return _identify_zip(content)
    for pattern, found in _BINARY_SIGNATURES.items():
        if re.match(pattern, head):
            return found
    lines = list(decode_lines([head]))
    start = "\n".join(lines)[:4096].rstrip("\0")
    if len(re.findall(r"[\0-\x08\x0e-\x1f\ufffd]", start)) > len(start) / 10 + 2:
        return _other("a binary file, or text in an unknown encoding", "If it is text, save it as UTF-8.")
    return identify_text(lines, path.name, is_whole=len(head) < _HEAD_BYTES)


def kind_of(path: Path) -> Kind:
    """Returns what the file or folder holds."""
    return identify(path).kind


def is_stored(path: Path) -> bool:
    """Returns whether the path holds whole records: it is a project or a result folder."""
    return kind_of(path) in (Kind.PROJECT, Kind.RESULT_FOLDER)


def wrong_kind(source: Path | str, found: FileType, wanted: str) -> InputError:
    """Returns the error for a file that is not what is wanted, such as "a structure in PDB or mmCIF format"."""
    what = f"holds {found.kind} ({found.format})" if found.format else f"is {found.name or found.kind}"
    return InputError(f"{source} {what}. {found.remedy or f'Give {wanted}.'}")
