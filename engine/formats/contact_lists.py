"""Works out what the columns of a list of pairs are: RR, FreeContact, plmc, EVcouplings, GREMLIN, DCA and our CSV."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from Bio.SeqUtils import seq1

from engine.formats.contact_choices import Ambiguous, Choices, distances_or_scores
from engine.formats.contact_text import ContactText
from engine.formats.files import quoted
from engine.model.geometry import CONTACT_DISTANCE, nearness
from engine.runtime.errors import InputError

_SCORE_NAMES = ("score", "cn", "s_sco", "apc", "zscore", "di", "confidence", "probability", "prob", "p", "p0")
"""In order of preference: the corrected score that each program ranks by comes before its saturating probability."""
_DISTANCE_NAMES = ("distance", "dist", "d")
_MISSING = ("", "NA", "N/A")
_RMODE_2_VALUES = 11
_LARGEST_INFORMATION = 3.1  # ln 21, which bounds mutual and direct information
_SHORTEST_DISTANCE = 2.0  # ångströms


class PairList(NamedTuple):
    """A list's rows, in the file's order and numbering."""

    numbers: np.ndarray
    """(count, 2)."""
    scores: np.ndarray
    """(count,) higher is better. NaN is no score."""
    letters: np.ndarray | None
    """(count, 2) one-letter codes."""
    bounds: np.ndarray | None
    """(count, 2) ångströms."""
    notes: tuple[str, ...] = ()


class _Column(NamedTuple):
    title: str
    """Its name, or its number from 1."""
    values: np.ndarray | None
    """(count,) if it holds numbers."""
    letters: np.ndarray | None
    """(count,) if it names residues."""
    numbers: np.ndarray | None
    """(count,) if it holds whole numbers, alone or with a residue's letter."""

    @property
    def varies(self) -> bool:
        assert self.values is not None
        return len(np.unique(self.values)) > 1


def _as_numbers(cells: tuple[str, ...]) -> np.ndarray | None:
    try:
        return np.array([float("nan" if cell in _MISSING else cell.replace(",", ".")) for cell in cells])
    except ValueError:
        return None


def _column(title: str, cells: tuple[str, ...]) -> _Column:
    if (values := _as_numbers(cells)) is not None:
        is_whole = (np.abs(values) < 1e6).all() and (values == np.round(values)).all()
        return _Column(title, values, None, values.astype(int) if is_whole else None)
    distinct, which = np.unique(cells, return_inverse=True)
    if all(re.fullmatch(r"[A-Za-z*-]|[A-Za-z]{3}", cell) for cell in distinct):
        letters = np.array([seq1(cell) if len(cell) == 3 else re.sub(r"\W", "X", cell.upper()) for cell in distinct])
        return _Column(title, None, letters[which], None)
    if all(re.fullmatch(r"[A-Z]\d{1,6}|\d{1,6}_?[A-Z-]", cell) for cell in distinct):
        letters = np.array([re.sub(r"[\d_]", "", cell).replace("-", "X") for cell in distinct])
        numbers = np.array([int(re.sub(r"\D", "", cell)) for cell in distinct])
        return _Column(title, None, letters[which], numbers[which])
    return _Column(title, None, None, None)


def _shape(fields: list[str]) -> list[bool]:
    return [_as_numbers((cell,)) is None for cell in fields]


def _bad_row(text: ContactText, source: str) -> InputError:
    """Returns the error that shows the first row unlike the first, or else the first row."""
    first = _shape(text.rows[0])
    row = next((row for row, fields in enumerate(text.rows) if _shape(fields) != first), 0)
    return InputError(
        f"{source}, line {text.line_numbers[row]}: {quoted(' '.join(text.rows[row]), 60)} is not a contact"
        f"{' like the rows before it' if row else ''}. Rows read “i j score” or “i j 0 8 p”."
    )


def _columns(text: ContactText, source: str) -> list[_Column]:
    if len(set(map(len, text.rows))) > 1:
        raise _bad_row(text, source)
    titles = [name or str(number) for number, name in enumerate(text.names or [""] * len(text.rows[0]), 1)]
    columns = [_column(*each) for each in zip(titles, zip(*text.rows, strict=True), strict=True)]
    for column, is_text in zip(columns, _shape(text.rows[0]), strict=True):
        if column.values is None and not is_text and not text.names:
            raise _bad_row(text, source)
    return columns


def _residue_columns(columns: list[_Column]) -> list[_Column]:
    """Returns the two columns of residue numbers, or fewer. A first column that only counts the rows is passed over."""
    by_title = {column.title: column for column in columns if column.numbers is not None}
    if "i" in by_title and "j" in by_title:
        return [by_title["i"], by_title["j"]]
    numeric = [column for column in columns if column.values is not None or column.numbers is not None]
    steps = [np.diff(column.numbers) for column in numeric[:3] if column.numbers is not None]
    counts_rows = len(steps) == 3 and len(steps[0]) > 6 and (steps[0] == 1).all() and steps[1].any() and steps[2].any()
    return [column for column in (numeric[1:3] if counts_rows else numeric[:2]) if column.numbers is not None]


def _letters(columns: list[_Column], numbers: np.ndarray) -> np.ndarray | None:
    """Returns the rows' residue letters. A column with one letter for many residues is a chain's id, or a filler."""

    def names_residues(letters: np.ndarray) -> bool:
        return len(set(letters.tolist())) > 1 or (len(np.unique(numbers[:, 0])) < 3 and letters[0] != "X")

    found = [each.letters for each in columns if each.letters is not None]
    for first, second in pairwise(found):
        if names_residues(first) and (names_residues(second) or len(np.unique(numbers[:, 1])) < 3):
            return np.column_stack([first, second])
    return None


def _bounds(values: list[_Column]) -> np.ndarray | None:
    """Returns (count, 2) if the first two values are RR's lower and upper bound."""
    if len(values) not in (2, 3) or any(column.title in _SCORE_NAMES for column in values[:2]):
        return None
    bounds = np.column_stack([np.asarray(column.values) for column in values[:2]])
    is_range = (bounds[:, 0] >= 0).all() and (bounds[:, 0] <= bounds[:, 1]).all() and bounds[:, 1].min() >= 3
    return bounds if is_range and (len(values) == 3 or not values[1].varies) else None


def _is_descending(column: _Column) -> bool:
    assert column.values is not None
    return bool((column.values[1:] <= column.values[:-1]).all())


def _score_column(values: list[_Column], has_letters: bool, source: str) -> _Column | None:
    """Returns the column to rank by, or None if the list has only its order."""
    varying = [column for column in values if column.varies]
    for name in (*_SCORE_NAMES, *_DISTANCE_NAMES):
        if named := [column for column in varying or values if column.title == name]:
            return named[0]
    if len(values) == _RMODE_2_VALUES:
        return values[0]
    if len(varying) < 2:
        return next(reversed(varying or [column for column in values if np.any(column.values)]), None)
    if has_letters and len(values) == 2:  # FreeContact: MI, then the corrected norm
        return values[1]
    if len(sorted_by := list(filter(_is_descending, varying))) == 1:
        return sorted_by[0]
    if len(values) == 2 and np.nanmax([np.asarray(column.values) for column in values]) < _LARGEST_INFORMATION:
        return values[1]  # mfDCA: MI, then DI
    answers = {f"Column {column.title}": column.title for column in varying[:6]}
    raise Ambiguous(f"{source} has several columns that may be the score.", "score_column", answers)


def _chosen_column(columns: list[_Column], choice: str, source: str) -> _Column:
    for number, column in enumerate(columns, 1):
        if column.values is not None and choice.lower() in (str(number), column.title):
            return column
    titles = ", ".join(quoted(column.title) for column in columns if column.values is not None)
    raise InputError(f"{source} has no column of numbers called {quoted(choice)}. It has {titles}.")


def _holds_distances(column: _Column, is_only_value: bool, source: str) -> bool:
    assert column.values is not None
    if column.title in (*_SCORE_NAMES, *_DISTANCE_NAMES):
        return column.title in _DISTANCE_NAMES
    if (
        is_only_value
        and column.varies
        and np.nanmin(column.values) >= _SHORTEST_DISTANCE
        and not _is_descending(column)
    ):
        raise distances_or_scores(source)
    return False


def read_pair_list(text: ContactText, choices: Choices, source: str) -> PairList:
    """Returns the rows of a list."""
    columns = _columns(text, source)
    residues = _residue_columns(columns)
    if len(residues) < 2:
        raise _bad_row(text, source)
    numbers = np.column_stack([np.asarray(column.numbers) for column in residues])
    letters = _letters(columns, numbers)
    last = max(index for index, column in enumerate(columns) if column is residues[1])
    values = [column for column in columns[last + 1 :] if column.values is not None]
    if any(column.title in _SCORE_NAMES and column.values is None for column in columns):
        raise _bad_row(text, source)
    bounds = _bounds(values)
    if choices.score_column:
        column: _Column | None = _chosen_column(columns, choices.score_column, source)
    else:
        column = _score_column(values[2:] if bounds is not None else values, letters is not None, source)
    if column is None:
        note = "It has no scores, so its pairs are ranked in the file's order."
        return PairList(numbers, np.linspace(1, 0.5, len(numbers)), letters, bounds, (note,))
    assert column.values is not None
    if choices.values == "distances" or (not choices.values and _holds_distances(column, len(values) == 1, source)):
        distances = np.where(column.values > 0, column.values, np.nan)
        bounds = np.column_stack([np.zeros(len(distances)), np.full(len(distances), CONTACT_DISTANCE)])
        bounds[distances >= CONTACT_DISTANCE] = distances[distances >= CONTACT_DISTANCE, None]
        return PairList(numbers, nearness(distances), letters, bounds.clip(max=999))
    return PairList(numbers, column.values, letters, bounds)
