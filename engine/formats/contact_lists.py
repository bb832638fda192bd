"""Works out how a list of pairs is ranked: RR, FreeContact, plmc, EVcouplings, GREMLIN, DCA and our own CSV."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.formats.contact_choices import Ambiguous, Choices, distances_or_scores
from engine.formats.contact_columns import Column, bad_row, read_columns, residue_columns, residue_letters
from engine.formats.contact_text import ContactText
from engine.formats.files import quoted
from engine.model.geometry import CONTACT_DISTANCE, nearness
from engine.runtime.errors import InputError

_SCORE_NAMES = ("score", "cn", "s_sco", "apc", "zscore", "di", "confidence", "probability", "prob", "p0")
"""In order of preference: the corrected score that each program ranks by comes before its saturating probability."""
_DISTANCE_NAME = re.compile(r"dist|^d$")
_COST_NAME = re.compile(r"rank|energy|fdr|^[peq][-_. ]?val")
_RMODE_2_VALUES = 11
_LARGEST_INFORMATION = 3.1  # ln 21, which bounds mutual and direct information
_SHORTEST_DISTANCE = 2.0  # ångströms
_FEWEST_TO_TELL = 6  # rows, for their order or their range to say anything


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
    note: str = ""


def _values(column: Column) -> np.ndarray:
    assert column.values is not None
    return column.values


def _levels(column: Column) -> int:
    return len(np.unique(_values(column)))


def _is_descending(values: np.ndarray) -> bool:
    return bool((values[1:] <= values[:-1]).all())


def _bounds(columns: Sequence[Column]) -> np.ndarray | None:
    """Returns (count, 2) if the first two columns are RR's lower and upper bound."""
    if len(columns) not in (2, 3) or any(re.search("score|prob|conf|cn|apc|raw", each.name) for each in columns[:2]):
        return None
    lower, upper = map(_values, columns[:2])
    if not (lower <= upper).all() or upper.min() < 3:
        return None
    are_one_measure = np.ptp(lower) == 0 or (np.ptp(upper) > 0 and np.corrcoef(lower, upper)[0, 1] > 0.9)
    return np.column_stack([lower.clip(0), upper]) if len(columns) == 3 or are_one_measure else None


def _named_score(candidates: Sequence[Column]) -> Column | None:
    """Returns the column whose name says that it is the score. A confidence that follows a distance may be its own."""
    for name in _SCORE_NAMES:
        for column in (each for each in candidates if each.name == name):
            follows_distance = any(
                _DISTANCE_NAME.search(each.name) and each.place < column.place for each in candidates
            )
            return None if follows_distance and name == "confidence" else column
    return None


def _score_column(columns: Sequence[Column], has_letters: bool, source: str) -> Column | None:
    """Returns the column to rank by, or None if the list has only its order. One of yes and no is a verdict."""
    varying = [each for each in columns if _levels(each) > 1]
    candidates = [each for each in varying if _levels(each) > 2] or varying
    if named := _named_score(candidates):
        return named
    if len(columns) == _RMODE_2_VALUES:
        return columns[0]
    if len(candidates) < 2:
        return next(reversed(candidates or [each for each in columns if _values(each).any()]), None)
    sorted_by = [each for each in candidates if _is_descending(_values(each))]
    if (
        len(sorted_by) == 1
        and len(columns[0].cells) >= _FEWEST_TO_TELL
        and not _DISTANCE_NAME.search(sorted_by[0].name)
    ):
        return sorted_by[0]
    if len(columns) == 2 and not columns[0].name:
        first, second = map(_values, columns)
        is_norm = has_letters and (np.nanmin(second) < _SHORTEST_DISTANCE or len(second) < _FEWEST_TO_TELL)
        # FreeContact writes MI, then the corrected norm; and mfDCA writes MI, then DI.
        if np.nanmax(first) < _LARGEST_INFORMATION and (is_norm or np.nanmax(second) < _LARGEST_INFORMATION):
            return columns[1]
    answers = {f"Column {each.title}": each.title for each in candidates[:6]}
    raise Ambiguous(f"{source} has several columns that may be the score.", "score_column", answers)


def _chosen_column(columns: Sequence[Column], choice: str, source: str) -> Column:
    numeric = [each for each in columns if each.values is not None]
    for column in numeric:
        if choice.lower() in (str(column.place), column.name):
            return column
    titles = ", ".join(quoted(each.title) for each in numeric)
    raise InputError(f"{source} has no column of numbers called {quoted(choice)}. It has {titles}.")


def _grows_with_separation(values: np.ndarray, separation: np.ndarray) -> bool:
    near, far = values[(separation <= 2) & (values > 0)], values[(separation >= 12) & (values > 0)]
    return min(len(near), len(far)) >= _FEWEST_TO_TELL and np.median(far) > 1.5 * np.median(near) > 0.1


def _meaning(column: Column, numbers: np.ndarray, source: str) -> str:
    """Returns what the values are, as `Choices.values` names it."""
    if _DISTANCE_NAME.search(column.name):
        return "distances"
    if _COST_NAME.search(column.name):
        return "costs"
    separation = np.abs(numbers[:, 0] - numbers[:, 1])
    kept = (separation > 0) & ~np.isnan(_values(column))
    values, separation = _values(column)[kept], separation[kept]
    if column.name in _SCORE_NAMES or len(values) < _FEWEST_TO_TELL or _is_descending(values):
        return "scores"
    if values.min() >= _SHORTEST_DISTANCE or (values.min() >= 0 and _grows_with_separation(values, separation)):
        raise distances_or_scores(source)
    if _is_descending(-values) and (np.median(values) < 0 or (np.diff(values) == 1).all()):
        answers = {"Lowest first": "costs", "Highest first": "scores"}
        raise Ambiguous(f"{source} is sorted from its lowest value up, as ranks or energies are.", "values", answers)
    return "scores"


def _by_distance(rows: PairList, column: Column) -> PairList:
    """Returns the rows nearest first. A pair that is 8 Å or more apart is bounded there, and so is no contact."""
    values = _values(column)
    is_in_nanometres = re.search(r"(?<![a-z])nm", column.name) or np.nanmedian(values) < _SHORTEST_DISTANCE + 1
    distances = np.where((values > 0) & np.isfinite(values), values * (10 if is_in_nanometres else 1), np.nan)
    bounds = np.where((distances >= CONTACT_DISTANCE)[:, None], distances[:, None], [0, CONTACT_DISTANCE])
    return rows._replace(scores=nearness(distances), bounds=bounds, note="It is ranked by distance, nearest first.")


def _without_scores(rows: PairList) -> PairList:
    if rows.bounds is not None and np.ptp(rows.bounds, axis=0).any():
        middle = np.where(rows.bounds[:, 0] > 0, rows.bounds.mean(1), rows.bounds[:, 1])
        return rows._replace(scores=nearness(middle), note="It is ranked by its bounds, nearest first.")
    note = "It has no scores, so its pairs are ranked in the file's order."
    return rows._replace(scores=np.linspace(1, 0.5, len(rows.numbers)), note=note)


def read_pair_list(text: ContactText, choices: Choices, source: str) -> PairList:
    """Returns the rows of a list."""
    columns = read_columns(text, source)
    residues = residue_columns(columns)
    if len(residues) < 2:
        raise bad_row(text, source)
    numbers = np.column_stack([np.asarray(each.numbers) for each in residues])
    letters, last = residue_letters(columns, residues, source), max(each.place for each in residues)
    before = [each for each in columns[:last] if each.name and (each.numbers is None or each.name in _SCORE_NAMES)]
    numeric = [each for each in (*before, *columns[last:]) if each.values is not None]
    rows = PairList(numbers, np.zeros(len(numbers)), letters, _bounds(numeric))
    if choices.score_column:
        column: Column | None = _chosen_column(columns, choices.score_column, source)
    else:
        column = _score_column(numeric if rows.bounds is None else numeric[2:], letters is not None, source)
    if column is None and any(re.search(r"\d\.\d", each.cells[0]) for each in columns[last:] if each.values is None):
        raise bad_row(text, source)
    if column is None or (_levels(column) == 1 and rows.bounds is not None and np.ptp(rows.bounds, axis=0).any()):
        return _without_scores(rows)
    meaning = choices.values or _meaning(column, numbers, source)
    if meaning == "distances":
        return _by_distance(rows, column)
    if meaning == "costs":
        return rows._replace(scores=-_values(column), note=f"It is ranked by column {column.title}, lowest first.")
    return rows._replace(scores=_values(column))
