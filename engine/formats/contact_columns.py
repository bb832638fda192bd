"""Types the columns of a list of pairs, and finds those that give its residues."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from Bio.SeqUtils import seq1

from engine.formats.contact_text import RESIDUE_ID, ContactText
from engine.formats.files import quoted
from engine.runtime.errors import InputError

_MISSING = ("", "NA", "N/A", "n/a", "#N/A", "None")
_NUMBER_FORMS = str.maketrans({",": ".", "\u2212": "-", "%": "", "D": "e"})  # a spreadsheet's, and Fortran's
_RESIDUE_NAME = re.compile(r"(?P<stem>((res|pos|site|col|idx|ind|seq|aa|num)[a-z_ .]*?)?)[_ .]?(?P<which>[ij12ab])")
_LABEL_NAMES = ("method", "protein", "target")
_TWINS = ("ij", "12", "ab")
_MANY_RESIDUES, _MOST_CHAINS = 12, 3  # a column with few letters for many residues holds chain ids


class Column(NamedTuple):
    """One column, in each way that all its cells can be read."""

    name: str
    """In lower case. Empty if the file has no names."""
    place: int
    """From 1."""
    cells: Sequence[str]
    values: np.ndarray | None = None
    """(count,) if it holds numbers."""
    letters: np.ndarray | None = None
    """(count,) one-letter codes, if it holds letters, alone or with a residue's number."""
    numbers: np.ndarray | None = None
    """(count,) if it holds whole numbers, alone or with a residue's letter."""

    @property
    def title(self) -> str:
        """What a user calls it."""
        return self.name or str(self.place)

    @property
    def distinct(self) -> int:
        """How many different cells it has."""
        return len(set(self.cells))


def _as_numbers(cells: Sequence[str]) -> np.ndarray | None:
    try:
        return np.array(cells, float)
    except ValueError:
        pass
    try:
        return np.array(["nan" if cell in _MISSING else cell.translate(_NUMBER_FORMS) for cell in cells], float)
    except ValueError:
        return None


def _letter(code: str) -> str:
    return seq1(code) if len(code) == 3 else code.upper() if code.isalpha() else "X"


def _column(name: str, place: int, cells: Sequence[str]) -> Column:
    if (values := _as_numbers(cells)) is not None:
        is_whole = (np.abs(values) < 1e6).all() and (values == np.round(values)).all()
        return Column(name, place, cells, values, None, values.astype(int) if is_whole else None)
    distinct, which = np.unique(cells, return_inverse=True)
    if all(re.fullmatch(r"[A-Za-z*-]|[A-Za-z]{3}", cell) for cell in distinct):
        return Column(name, place, cells, None, np.array(list(map(_letter, distinct)))[which])
    if all(map(RESIDUE_ID.fullmatch, distinct)):
        letters = np.array([_letter(re.sub(r"[\d_]", "", cell)) for cell in distinct])
        numbers = np.array([int(re.sub(r"\D", "", cell)) for cell in distinct])
        return Column(name, place, cells, None, letters[which], numbers[which])
    return Column(name, place, cells)


def _shape(fields: Sequence[str]) -> tuple[bool, ...]:
    """Returns which of the fields are text."""
    return tuple(_as_numbers([cell]) is None for cell in fields)


def bad_row(text: ContactText, source: str) -> InputError:
    """Returns the error that shows the first row unlike most, or else the first row."""
    shapes = list(map(_shape, text.rows))
    ((usual, _),) = Counter(shapes).most_common(1)
    odd = next((row for row, shape in enumerate(shapes) if shape != usual), None)
    return InputError(
        f"{source}, line {text.line_numbers[odd or 0]}: {quoted(' '.join(text.rows[odd or 0]), 60)} is not a contact"
        f"{'' if odd is None else ' like the other rows'}. Rows read “i j score” or “i j 0 8 p”."
    )


def read_columns(text: ContactText, source: str) -> list[Column]:
    """Returns the columns. One that is numbers but for a few cells is damaged, and is refused."""
    if len(set(map(len, text.rows))) > 1:
        raise bad_row(text, source)
    names = text.names or [""] * len(text.rows[0])
    cells = zip(*text.rows, strict=True)
    columns = [_column(name, place, each) for place, (name, each) in enumerate(zip(names, cells, strict=True), 1)]
    for column in columns:
        if column.values is None and column.numbers is None and column.name not in ("structure_i", "structure_j"):
            is_text = _shape([cell for cell in column.cells[:1000] if cell not in _MISSING])
            if sum(is_text) <= len(is_text) / 2:
                raise bad_row(text, source)
        if column.name in _LABEL_NAMES and column.distinct > 1:
            raise InputError(f"{source} has several predictions, by its column “{column.name}”. Give a file with one.")
    return columns


def _named_twins(columns: Sequence[Column]) -> list[Column]:
    """Returns the first two columns of whole numbers that are named like i and j, or res1 and res2."""
    matches = [
        (each, match) for each in columns if each.numbers is not None and (match := _RESIDUE_NAME.fullmatch(each.name))
    ]
    for (first, one), (second, other) in combinations(matches, 2):
        if one["stem"] == other["stem"] and "".join(sorted(one["which"] + other["which"])) in _TWINS:
            return [first, second]
    return []


def _is_index(plain: Sequence[Column]) -> bool:
    """Returns whether the first column of numbers numbers the rows, or the model, and residues follow it."""
    count = len(plain[0].cells)
    if (
        count <= _MANY_RESIDUES
        or len(plain) < 3
        or any(each.numbers is None or each.distinct == 1 for each in plain[1:3])
    ):
        return False
    return plain[0].distinct == 1 or plain[0].distinct == count > plain[1].distinct


def residue_columns(columns: Sequence[Column]) -> list[Column]:
    """Returns the two columns of residue numbers, or fewer. Ids such as L29 serve where there are no plain numbers."""
    if named := _named_twins(columns):
        return named
    plain = [each for each in columns if each.values is not None]
    first_two = [each for each in (plain[1:3] if plain and _is_index(plain) else plain[:2]) if each.numbers is not None]
    ids = [each for each in columns if each.letters is not None and each.numbers is not None]
    has_numbers = len(first_two) == 2 and (len(ids) < 2 or any(each.distinct > 1 for each in first_two))
    return first_two if has_numbers else ids[:2]


def _is_chain_id(column: Column, residues: Sequence[Column]) -> bool:
    if column.name:
        return column.name.startswith(("chain", "segment"))
    precedes = any(each.place == column.place + 1 and each.distinct >= _MANY_RESIDUES for each in residues)
    return precedes and column.letters is not None and column.numbers is None and column.distinct <= _MOST_CHAINS


def _names_residues(column: Column, residue: Column) -> bool:
    letters = set(np.asarray(column.letters).tolist())
    return letters != {"X"} and (len(letters) > 1 or residue.distinct < 3)


def residue_letters(columns: Sequence[Column], residues: Sequence[Column], source: str) -> np.ndarray | None:
    """Returns (count, 2) the rows' residue letters, if they have any. Refuses a list of several chains."""
    chain_ids = [each for each in columns if _is_chain_id(each, residues)]
    if len(chain_ids) == 2 and len({*chain_ids[0].cells, *chain_ids[1].cells}) > 1:
        raise InputError(
            f"{source} has pairs of several chains. Give those within one chain; or for a complex, number the "
            "chains as if they were joined."
        )
    lettered = [each for each in columns if each.letters is not None and not _is_chain_id(each, residues)]
    lettered = [each for each in lettered if each.name not in _LABEL_NAMES]
    lettered.sort(key=lambda each: each.numbers is not None)  # plain letters before ids, which may be a helix's
    for first, second in combinations(lettered, 2):
        if _names_residues(first, residues[0]) and _names_residues(second, residues[1]):
            return np.column_stack([np.asarray(first.letters), np.asarray(second.letters)])
    return None
