"""Types the columns of a list of pairs."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from Bio.SeqUtils import seq1

from contactscope.formats.contacts.text import RESIDUE_ID, ContactText
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import quoted

LABEL_NAMES = ("method", "protein", "target")
_MISSING = ("", "NA", "N/A", "n/a", "#N/A", "None")
_NUMBER_FORMS = str.maketrans({",": ".", "\u2212": "-", "%": "", "D": "e"})  # a spreadsheet's, and Fortran's


class Column(NamedTuple):
    """One column, in each way that all its cells can be read. An array is empty where they cannot."""

    name: str
    """In lower case. Empty if the file has no names."""
    place: int
    """From 1."""
    cells: Sequence[str]
    values: np.ndarray = np.zeros(0)
    """(count,) if it holds numbers."""
    letters: np.ndarray = np.zeros(0)
    """(count,) one-letter codes, if it holds letters, alone or with a residue's number."""
    numbers: np.ndarray = np.zeros(0)
    """(count,) if it holds whole numbers, alone or with a residue's letter."""

    @property
    def title(self) -> str:
        """What a user calls it."""
        return self.name or str(self.place)

    @property
    def varies(self) -> bool:
        """Whether its cells differ."""
        return len(np.unique(self.values)) > 1 if len(self.values) else len(set(self.cells)) > 1


def _as_numbers(cells: Sequence[str]) -> np.ndarray | None:
    spelled_out = ("nan" if cell in _MISSING else cell.translate(_NUMBER_FORMS) for cell in cells)
    for form in (cells, spelled_out):
        try:
            return np.fromiter(map(float, form), float)
        except ValueError:
            continue
    return None


def _letter(code: str) -> str:
    return seq1(code) if len(code) == 3 else code.upper() if code.isalpha() else "X"


def _column(name: str, place: int, cells: Sequence[str]) -> Column:
    column = Column(name, place, cells)
    if (values := _as_numbers(cells)) is not None:
        is_whole = (np.abs(values) < 1e6).all() and (values == np.round(values)).all()
        return column._replace(values=values, numbers=values.astype(int) if is_whole else column.numbers)
    distinct, which = np.unique(cells, return_inverse=True)
    if all(re.fullmatch(r"[A-Za-z*-]|[A-Za-z]{3}", cell) for cell in distinct):
        return column._replace(letters=np.array(list(map(_letter, distinct)))[which])
    if all(map(RESIDUE_ID.fullmatch, distinct)):
        letters = np.array([_letter(re.sub(r"[\d_]", "", cell)) for cell in distinct])
        numbers = np.array([int(re.sub(r"\D", "", cell)) for cell in distinct])
        return column._replace(letters=letters[which], numbers=numbers[which])
    return column


def _is_text(cells: Sequence[str]) -> tuple[bool, ...]:
    return tuple(_as_numbers([cell]) is None for cell in cells)


def bad_row(text: ContactText, source: str) -> InputError:
    """Returns the error that shows the first row unlike most, or else the first row."""
    shapes = list(map(_is_text, text.rows))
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
    columns = [
        _column(name, place, column_cells)
        for place, (name, column_cells) in enumerate(zip(names, cells, strict=True), 1)
    ]
    for column in columns:
        if not len(column.values) and not len(column.numbers) and not column.name.startswith("structure_"):
            is_text = _is_text([cell for cell in column.cells[:1000] if cell not in _MISSING])
            if sum(is_text) <= len(is_text) / 2:
                raise bad_row(text, source)
        if column.name in LABEL_NAMES and column.varies:
            raise InputError(f"{source} has several predictions, by its column “{column.name}”. Give a file with one.")
    return columns


def chosen_column(columns: Sequence[Column], choice: str, source: str) -> Column:
    """Returns the one of these columns that a user has named, or has given the number of."""
    for column in columns:
        if choice.strip().lower() in (str(column.place), column.title):
            return column
    titles = ", ".join(quoted(column.title) for column in columns)
    raise InputError(f"{source} has no such column of numbers as {quoted(choice)}. It has {titles}.")
