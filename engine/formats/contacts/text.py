"""Splits a contact file's text into its header, its sequence, its column names and the rows of each model."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from Bio.Data.IUPACData import protein_letters_3to1

from contactscope.model.target import MAX_LENGTH, MIN_LENGTH
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import read_lines

_KEYWORD = re.compile(
    r"(PFRMAT|TARGET|AUTHOR|REMARK|METHOD|MODEL|RMODE|PARENT|TER|PRF|SCORE\s+\d|LEN\s+\d)\b|[#>]", re.IGNORECASE
)
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|[-+]?(inf(inity)?|nan)", re.IGNORECASE)
_MOST_ROWS = MAX_LENGTH**2
_SEPARATORS = (";", "\t", ",", " ")
_AMINO_ACID = "|".join(protein_letters_3to1)
RESIDUE_ID = re.compile(rf"([A-Z]|(?i:{_AMINO_ACID}))\d{{1,5}}|\d{{1,5}}_?[A-Z-]")


@dataclass
class ContactText:
    """One model of a contact file, not yet interpreted."""

    header: list[str] = field(default_factory=list)
    """The keyword lines and comments."""
    sequence: str = ""
    names: list[str] = field(default_factory=list)
    """The columns' names in lower case, if a line before the rows has as many fields."""
    names_begin_with_hash: bool = False
    rows: list[list[str]] = field(default_factory=list)
    line_numbers: list[int] = field(default_factory=list)
    model_count: int = 0


def _split(lines: Iterable[str], separator: str) -> list[list[str]]:
    """Returns each line's fields. A space stands for any run of white space."""
    if separator == " ":
        return list(map(str.split, lines))
    return [list(map(str.strip, row)) for row in csv.reader(lines, delimiter=separator, skipinitialspace=True)]


def _numbers_in(fields: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(field) or RESIDUE_ID.fullmatch(field)) for field in fields)


def _separator(line: str) -> str:
    """Returns the separator that parts the most numbers in a row. A comma may also be a decimal mark."""
    return max(_SEPARATORS, key=lambda separator: _numbers_in(_split([line], separator)[0]))


def _is_row(line: str) -> bool:
    """Returns whether the line is data, rather than a title or the columns' names."""
    (fields,) = _split([line], _separator(line))
    words = [field for field in fields if re.fullmatch(r"[a-z]{2,3}|\D{4,}", field) and not _NUMBER.fullmatch(field)]
    return _numbers_in(fields) > max(1, len(words)) or ("." in line and bool(_NUMBER.fullmatch(line)))


def _is_title(letters: str) -> bool:
    """Returns whether a line of letters is a word, not the start of a sequence."""
    return len(letters) < MIN_LENGTH or (len(letters) < 20 and bool(re.search("[BJOUZ]", letters.upper())))


def _read_table(text: ContactText, lines: list[str], line_before: str) -> None:
    """Fills in the rows, and the columns' names if the line before the rows has as many fields."""
    separator = _separator(max(lines[0], lines[-1], key=len))  # a triangle begins or ends with one value
    text.rows = _split(lines, separator)
    candidates = [_split([line_before.lstrip("# ").lower()], candidate)[0] for candidate in (separator, " ")]
    names = next((candidate for candidate in candidates if len(candidate) == len(text.rows[0])), [])
    text.names = [name.lstrip("#") for name in names]
    text.names_begin_with_hash = "#i" in line_before.lower()


def split_contact_text(path: Path, model: int) -> ContactText:
    """Returns the file's header, and the rows of one model, counted from 1."""
    text = ContactText()
    lines = list[str]()
    line_before = ""
    in_rows = False
    in_sequence = False
    has_end = False
    for number, line in enumerate(map(str.strip, read_lines(path, 200)), 1):
        if in_rows and text.model_count == model and line[:1].isdigit() and number <= _MOST_ROWS:  # nearly every line
            lines.append(line)
            text.line_numbers.append(number)
            continue
        if not line.strip(",;\t"):
            continue
        # The last line of a sequence can spell END or another keyword, so any letters that follow a sequence are more.
        is_letters = not text.model_count and re.fullmatch(r"[A-Z]+\*?|[a-z]+\*?", line)
        in_sequence = bool(is_letters and (in_sequence or not (_KEYWORD.match(line) or _is_title(line))))
        if in_sequence:
            text.sequence += line.upper().rstrip("*")
            continue
        if line.upper().rstrip(",;\t") in ("END", "ENDMDL"):
            in_rows = False
            has_end = True
        elif _KEYWORD.match(line) and not (line[0].isalpha() and re.search(r"[,;]\w", line[:12])):
            in_rows = in_rows and not line.upper().startswith(("MODEL", "PFRMAT"))
            text.header += [] if text.model_count else [line]
        elif in_rows or _is_row(line):
            text.model_count += not in_rows
            in_rows = True
            has_end = False
            if text.model_count == model:
                lines.append(line)
                text.line_numbers.append(number)
            if len(lines) > _MOST_ROWS:
                raise InputError(f"{path} has more rows than a protein of {MAX_LENGTH:,} residues has pairs.")
        line_before = line_before if lines else line
    if lines and not has_end and any(line.upper().startswith("PFRMAT") for line in text.header):
        raise InputError(
            f"{path} is cut short: it has a CASP header, but no END. Copy it again; or if it is whole, add a last "
            "line that reads END."
        )
    if lines:
        _read_table(text, lines, line_before)
    return text
