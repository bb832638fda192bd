"""Splits a contact file's text into its header, its sequence, its column names and the rows of each model."""

import csv
import re
from dataclasses import dataclass, field
from pathlib import Path

from engine.formats.files import read_lines
from engine.model.target import MAX_LENGTH, MIN_LENGTH
from engine.runtime.errors import InputError

_KEYWORD = re.compile(
    r"(PFRMAT|TARGET|AUTHOR|REMARK|METHOD|MODEL|RMODE|PARENT|TER|PRF|SCORE\s+\d|LEN\s+\d)\b|[#>]", re.IGNORECASE
)
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|[-+]?(inf(inity)?|nan)", re.IGNORECASE)
RESIDUE_ID = re.compile(r"([A-Z]|[A-Z][A-Za-z]{2})\d{1,5}|\d{1,5}_?[A-Z-]")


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


def _separator(line: str) -> str | None:
    """Returns the character between a row's fields, or None for any space. A comma may also be a decimal mark."""
    if line.count(";") > 1 or re.fullmatch(r"\d+;\d+", line):
        return ";"
    if "\t" in line and not re.search(r",\s", line):
        return "\t" if re.search(r'[A-Za-z]{2} |\t\t|"', line) else None
    is_spaced = re.match(r"[^\s,]+ +[^\s,]+ ", line) and not re.search(r",[A-Za-z]", line)
    return "," if "," in line and not is_spaced else None


def _fields(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return line.split()
    cells = (
        next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if '"' in line else line.split(separator)
    )
    return [cell.strip() for cell in cells]


def _is_row(fields: list[str]) -> bool:
    """Returns whether the fields are data, rather than a title or the columns' names."""
    filled = list(filter(None, fields))
    numbers = sum(bool(_NUMBER.fullmatch(each) or RESIDUE_ID.fullmatch(each)) for each in filled)
    words = sum(bool(re.fullmatch(r"[a-z]{2,3}|\D{4,}", each)) and not _NUMBER.fullmatch(each) for each in filled)
    return (numbers >= 2 and numbers > words) or (numbers == len(filled) == 1 and "." in filled[0])


def _is_title(letters: str) -> bool:
    """Returns whether a line of letters is a word, not the start of a sequence."""
    return len(letters) < MIN_LENGTH or (len(letters) < 20 and bool(re.search("[BJOUZ]", letters.upper())))


def _column_names(line: str, first_row: str, width: int) -> list[str]:
    for separator in (_separator(first_row), None):
        names = [name.lstrip("#").lower() for name in _fields(line.lstrip("# "), separator)]
        if len(names) == width:
            return names
    return []


def split_contact_text(path: Path, model: int) -> ContactText:
    """Returns the file's header, and the rows of one model, counted from 1."""
    text, separator = ContactText(), None
    previous, in_rows, in_sequence, has_end = "", False, False, False
    for number, line in enumerate(map(str.strip, read_lines(path, 200)), 1):
        if not line.strip(",;\t"):
            continue
        # The last line of a sequence can spell END or another keyword, so any letters that follow a sequence are more.
        is_letters = not text.model_count and re.fullmatch(r"[A-Z]+\*?|[a-z]+\*?", line)
        ends = line.upper().rstrip(",;\t") in ("END", "ENDMDL")
        if is_letters and (in_sequence or not (_KEYWORD.match(line) or _is_title(line))):
            text.sequence, in_sequence = text.sequence + line.upper().rstrip("*"), True
            continue
        in_sequence = False
        if ends:
            in_rows, has_end = False, True
        elif _KEYWORD.match(line) and not (line[0].isalpha() and re.search(r"[,;]\w", line[:12])):
            in_rows = in_rows and not line.upper().startswith(("MODEL", "PFRMAT"))
            text.header += [] if text.model_count else [line]
        elif in_rows or _is_row(_fields(line, separator := _separator(line))):
            text.model_count += not in_rows
            in_rows, has_end = True, False
            if text.model_count == model:
                text.rows.append(_fields(line, separator))
                text.line_numbers.append(number)
                if len(text.rows) == 1:
                    text.names = _column_names(previous, line, len(text.rows[0]))
                    text.names_begin_with_hash = "#i" in previous.lower()
            if len(text.rows) > MAX_LENGTH**2:
                raise InputError(f"{path} has more rows than a protein of {MAX_LENGTH:,} residues has pairs.")
        previous = line
    if text.rows and not has_end and any(line.upper().startswith("PFRMAT") for line in text.header):
        raise InputError(
            f"{path} is cut short: it has a CASP header, but no END. Copy it again; or if it is whole, add a last "
            "line that reads END."
        )
    return text
