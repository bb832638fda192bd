"""Finds a list's pairs and their ranking: by its columns' names, by a program's known layout, or else by asking."""

import re
from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from contactscope.formats.contacts.columns import LABEL_NAMES, Column, bad_row, chosen_column, read_columns
from contactscope.formats.contacts.text import ContactText
from contactscope.model.contact_choices import Ambiguous, Choices, ask_values
from contactscope.model.geometry import CONTACT_DISTANCE, nearness
from contactscope.runtime.errors import InputError

_RESIDUE_NAME = re.compile(r"(?P<stem>((res|pos|site|col|idx|ind|seq|aa|num)[a-z_ .]*?)?)[_ .]?(?P<which>[ij12ab])")
_SCORE_NAMES = ("score", "cn", "s_sco", "apc", "zscore", "di", "confidence", "probability", "prob", "p0")
"""In order of preference: the corrected score that each program ranks by comes before its saturating probability."""
_DISTANCE_NAME = re.compile(r"dist|^d$|(?<![a-z])(nm|å|angstroms?)(?![a-z])")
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


def _is_descending(values: np.ndarray) -> bool:
    return len(values) >= _FEWEST_TO_TELL and bool((values[1:] <= values[:-1]).all())


def _rr_bounds(columns: Sequence[Column]) -> np.ndarray | None:
    """Returns (count, 2) if the columns after the pair are RR's: "lower upper p", or "lower upper" with one lower."""
    if len(columns) not in (2, 3) or any(column.name in _SCORE_NAMES for column in columns[:2]):
        return None
    lower = columns[0].values
    upper = columns[1].values
    are_bounds = ((lower <= upper) & (upper >= 3) & ((lower <= 0) | (lower >= 1))).all()
    is_whole_layout = len(columns) == 3 or not columns[0].varies or np.ptp((upper - lower).round(1)) <= 0.1
    return np.column_stack([lower.clip(0), upper]) if are_bounds and is_whole_layout else None


def _pair_columns(columns: Sequence[Column], choice: str | None, source: str) -> list[Column]:
    """Returns the two columns of residue numbers, or fewer if there are none. They may be ids, such as L29."""
    numbered = [column for column in columns if len(column.numbers)]
    if choice:
        return [chosen_column(numbered, name, source) for name in choice.partition(",")[::2]]
    named = [(column, match) for column in numbered if (match := _RESIDUE_NAME.fullmatch(column.name))]
    for (first, one), (second, other) in combinations(named, 2):
        if one["stem"] == other["stem"] and "".join(sorted(one["which"] + other["which"])) in ("ij", "12", "ab"):
            return [first, second]
    if any(column.name for column in columns):
        numbered = [column for column in numbered if column.name]  # pandas' index has none
    elif sum(len(column.values) > 0 for column in numbered) >= 2:
        numbered = [column for column in numbered if len(column.values) or column.varies]  # T1024 labels every row
    pair = numbered[:2]
    rivals = [column for column in numbered[2:] if column.varies and column.numbers.max() > 1]
    if not rivals:
        return pair
    first_counts_rows = len(pair[0].numbers) >= _FEWEST_TO_TELL and set(np.diff(pair[0].numbers)) in ({0}, {1})
    is_i_j_score = len(columns) == 3 and not first_counts_rows
    if is_i_j_score or _rr_bounds([column for column in columns[2:] if len(column.values)]) is not None:
        return pair
    answers = {f"Columns {a.title} and {b.title}": f"{a.title},{b.title}" for a, b in pairwise([*pair, *rivals][:5])}
    raise Ambiguous(f"{source} has several columns that may be the residues.", "pair_columns", answers)


def _residue_letters(columns: Sequence[Column], source: str) -> np.ndarray | None:
    """Returns (count, 2) the rows' residue letters, if they have any. Refuses a list of several chains."""
    lettered = [column for column in columns if len(column.letters) and not len(column.numbers)]
    is_long = len(columns[0].cells) >= _FEWEST_TO_TELL
    unchanging = [column for column in lettered if is_long and not column.name and not column.varies]
    chain_ids = [column for column in columns if column.name.startswith(("chain", "segment"))] or unchanging
    if len(chain_ids) == 2 and len({*chain_ids[0].cells, *chain_ids[1].cells}) > 1:
        raise InputError(
            f"{source} has pairs of several chains. Give those within one chain; or for a complex, number the "
            "chains as if they were joined."
        )
    others = [column.place for column in (chain_ids if len(chain_ids) == 2 else ())]
    for candidates in (lettered, [column for column in columns if len(column.letters) and len(column.numbers)]):
        found = [
            candidate.letters
            for candidate in candidates
            if candidate.place not in others and candidate.name not in LABEL_NAMES
        ]
        if len(found) >= 2 and (np.array(found[:2]) != "X").any():
            return np.column_stack(found[:2])
    return None


def _score_column(columns: Sequence[Column], has_letters: bool, source: str) -> Column | None:
    """Returns the column to rank by, or None if the list has only its order."""
    varying = [column for column in columns if column.varies]
    has_distance = any(_DISTANCE_NAME.search(column.name) for column in varying)
    for name in _SCORE_NAMES:
        for column in varying:
            if column.name == name and not (name == "confidence" and has_distance):  # it may be the distance's own
                return column
    if len(columns) == _RMODE_2_VALUES and not columns[0].name:
        return columns[0]
    if len(varying) < 2:
        return next(reversed(varying or [column for column in columns if column.values.any()]), None)
    sorted_by = [
        column for column in varying if _is_descending(column.values) and not _DISTANCE_NAME.search(column.name)
    ]
    if len(sorted_by) == 1:
        return sorted_by[0]
    if len(columns) == 2 and not columns[0].name:
        first, second = (np.nanmax(column.values) < _LARGEST_INFORMATION for column in columns)
        if first and (second or has_letters):  # mfDCA's MI and DI, or FreeContact's MI and corrected norm
            return columns[1]
    answers = {f"Column {column.title}": column.title for column in varying[:6]}
    raise Ambiguous(f"{source} has several columns that may be the score.", "score_column", answers)


def _meaning(column: Column, numbers: np.ndarray, source: str) -> str:
    """Returns what the values are, as `Choices.values` names it. Unnamed, they are scores unless there is a doubt."""
    separation = np.abs(numbers[:, 0] - numbers[:, 1])
    is_known = (separation > 0) & ~np.isnan(column.values)
    values = column.values[is_known]
    separation = separation[is_known]
    if _DISTANCE_NAME.search(column.name):
        if re.search(r"(?<![a-z])nm", column.name):
            return "nanometres"
        if ((values > 0) & (values < 1)).sum() > len(values) / 100:
            raise ask_values(
                f"{source} has distances under 1, which may be nanometres and not ångströms.", "nanometres", "distances"
            )
        return "distances"
    if _COST_NAME.search(column.name):
        return "costs"
    if column.name in _SCORE_NAMES or len(values) < _FEWEST_TO_TELL or _is_descending(values):
        return "scores"
    near = values[separation <= 2]
    far = values[separation >= 12]
    can_compare = min(len(near), len(far)) >= _FEWEST_TO_TELL
    grows_with_separation = can_compare and values.min() >= 0 and np.median(far) > 1.5 * np.median(near) > 0.1
    are_counts = len(column.numbers) > 0
    if grows_with_separation or (values.min() >= _SHORTEST_DISTANCE and not are_counts):
        unit = "distances" if np.quantile(values, 0.01) >= 1 else "nanometres"
        raise ask_values(f"{source} has values that may be distances or scores.", unit, "scores")
    if _is_descending(-values) and (np.median(values) < 0 or are_counts):
        raise ask_values(f"{source} is sorted from its lowest value up, as ranks or energies are.", "costs", "scores")
    return "scores"


def _by_distance(rows: PairList, distances: np.ndarray) -> PairList:
    """Returns the rows nearest first. A pair that is 8 Å or more apart is bounded there, and so is no contact."""
    distances = np.where((distances > 0) & np.isfinite(distances), distances, np.nan)
    bounds = np.where((distances >= CONTACT_DISTANCE)[:, None], distances[:, None], [0, CONTACT_DISTANCE])
    return rows._replace(scores=nearness(distances), bounds=bounds, note="It is ranked by distance, nearest first.")


def read_pair_list(text: ContactText, choices: Choices, source: str) -> PairList:
    """Returns the rows of a list."""
    columns = read_columns(text, source)
    if len(pair := _pair_columns(columns, choices.pair_columns, source)) < 2:
        raise bad_row(text, source)
    places = [column.place for column in pair]
    others = [
        column for column in columns if column.place not in places and (column.name or column.place > max(places))
    ]
    numeric = [other for other in others if len(other.values)]
    numbers = np.column_stack([column.numbers for column in pair])
    letters = _residue_letters(columns, source)
    bounds = _rr_bounds([column for column in numeric if column.place > max(places)])
    rows = PairList(numbers, np.linspace(1, 0.5, len(numbers)), letters, bounds)

    if choices.score_column:
        column: Column | None = chosen_column(numeric, choices.score_column, source)
    else:
        scores = numeric if bounds is None else [column for column in numeric if column.place > max(places)][2:]
        column = _score_column(scores, letters is not None, source)
    if bounds is not None and np.ptp(bounds, axis=0).any() and not (column and column.varies):
        middle = np.where(bounds[:, 0] > 0, bounds.mean(1), bounds[:, 1])
        return rows._replace(scores=nearness(middle), note="It is ranked by its bounds, nearest first.")
    if column is None:
        if any(re.search(r"\d\.\d", other.cells[0]) for other in others if not len(other.values)):
            raise bad_row(text, source)  # such as "tensor(0.9)"
        return rows._replace(note="It has no scores, so its pairs are ranked in the file's order.")
    meaning = choices.values or _meaning(column, numbers, source)
    if meaning in ("distances", "nanometres"):
        return _by_distance(rows, column.values * (10 if meaning == "nanometres" else 1))
    if meaning == "costs":
        return rows._replace(scores=-column.values, note=f"It is ranked by column {column.title}, lowest first.")
    return rows._replace(scores=column.values)
