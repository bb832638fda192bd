"""Several methods' scores on a set of targets. It holds all that their tables and figures need, without the files."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from contactscope.model.contact_choices import Choices
from contactscope.model.contact_map import INTERFACE, RANGES, in_range, separations
from contactscope.model.target import Target
from contactscope.model.tops import percent_right, share_of_length, top_count
from contactscope.runtime.errors import InputError, require_one_of

PRECISION = "precision"
MEASURES = {PRECISION: "precision", "tm_score": "TM-score", "lddt": "lDDT", "dockq": "DockQ"}
"""Each one's title. All but the first are of a method's best model."""
MODEL_MEASURES = tuple(MEASURES)[1:]
LARGEST_SHARE = 2
LARGEST_COUNT = 200
"""A top may be this many times L, or this many pairs."""


@dataclass(frozen=True)
class Measure:
    """What the methods are compared by, and over which targets."""

    name: str = PRECISION
    range: str = "long"
    top: str = "L/5"
    group: str = ""
    """Empty for all the targets."""
    missing_as_zero: bool = False
    """Otherwise a target that one method lacks is left out for all."""
    without: tuple[str, ...] = ()
    """Methods to set aside."""

    def __post_init__(self) -> None:
        require_one_of("measure", self.name, MEASURES)
        require_one_of("range", self.range, (*RANGES, INTERFACE))
        share = share_of_length(self.top)
        is_count = self.top.isdecimal() and 0 < int(self.top[:9]) <= LARGEST_COUNT
        if not is_count and not (share and share <= LARGEST_SHARE):
            raise InputError(
                f"“{self.top}” is neither a share of L up to {LARGEST_SHARE}L, such as L/5, nor a number up to "
                f"{LARGEST_COUNT}.",
                "Give another {top}.",
            )


class Depth(NamedTuple):
    """An alignment's, in the scored columns."""

    rows: int
    m_eff: float


@lru_cache(maxsize=4096)
def _counts(tops: tuple[str, ...], length: int, rounding: str) -> np.ndarray:
    return np.array([top_count(top, length, rounding) for top in tops])


@dataclass(frozen=True, eq=False)
class JudgedContacts:
    """The best pairs of each range of one prediction, beside the native structure's contacts."""

    length: int
    """L: the scored residues."""
    span: tuple[int, int]
    """The start and the stop of their positions."""
    chain_starts: tuple[int, ...]
    possible: dict[str, int]
    """How many pairs of scored residues each range has."""
    pairs: np.ndarray
    """(count, 2) int16, best first."""
    is_right: np.ndarray
    """(count,)"""
    native_pairs: np.ndarray
    """(contacts, 2) int16."""

    def _separations(self) -> np.ndarray:
        return separations(self.pairs[:, 0], self.pairs[:, 1], self.chain_starts)

    @cached_property
    def _right_ranks(self) -> dict[str, np.ndarray]:
        """For each range, the ranks within it of the pairs that are right."""
        apart = self._separations()
        return {name: np.flatnonzero(self.is_right[in_range(apart, name)]).astype(np.int32) for name in self.possible}

    def precision(self, range_name: str, tops: Sequence[str], rounding: str) -> np.ndarray:
        """Returns (tops,) in percent; NaN if the target has no pair in the range."""
        if not self.possible[range_name]:
            return np.full(len(tops), np.nan)
        counts = _counts(tuple(tops), self.length, rounding)
        return percent_right(self._right_ranks[range_name].searchsorted(counts), counts, self.possible[range_name])

    def best_ranks(self, range_name: str, top: str, rounding: str) -> np.ndarray:
        """Returns the indices of the pairs in a range's top."""
        return np.flatnonzero(in_range(self._separations(), range_name))[: top_count(top, self.length, rounding)]


@dataclass(frozen=True)
class Origin:
    """Where one method's results for one target are. Paths are absolute, and empty where there is none."""

    contacts: str = ""
    model: str = ""
    reading: Choices = field(default_factory=Choices)
    saved: str = ""
    """A result folder or a project, in place of those files."""
    protein: str = ""
    """The id of a protein that was saved there, or that was in memory."""
    prediction: str = ""
    """The name that the method has in that protein."""


@dataclass(frozen=True, eq=False)
class Cell:
    """One method on one target."""

    origin: Origin
    contacts: JudgedContacts | None = None
    model_scores: dict[str, float] = field(default_factory=dict)
    """By the names in `MODEL_MEASURES`."""
    depth: Depth | None = None
    contacts_problem: str = ""
    """Why its contacts could not be judged."""
    model_problem: str = ""


@dataclass(frozen=True)
class Subject:
    """What one row is about: a target, or one of its domains."""

    name: str
    target_name: str
    residues: str = ""
    """As in `Record.domain`."""
    group: str = ""
    chain: str = ""
    """The native's. Empty for those that match best."""
    native: str = ""
    """Its file. Empty for a saved protein's own."""


@dataclass(frozen=True, eq=False)
class Row:
    """Every method on one subject."""

    subject: Subject
    cells: dict[str, Cell] = field(default_factory=dict)
    """By method. One that has nothing for this target is absent."""
    target: Target | None = None
    """The sequence that all were judged on, if any file gave it."""
    problem: str = ""
    """Why no method could be judged."""

    @property
    def length(self) -> int:
        """L, or 0 if nothing was judged."""
        return max((cell.contacts.length for cell in self.cells.values() if cell.contacts), default=0)

    @property
    def depth(self) -> Depth | None:
        """That of the first method's alignment."""
        return next((cell.depth for cell in self.cells.values() if cell.depth), None)


@dataclass(frozen=True, eq=False)
class Scorecard:
    """Targets by methods."""

    methods: tuple[str, ...]
    rows: tuple[Row, ...]
    rounding: str = "up"
    notes: tuple[str, ...] = ()
    """How files were read, where that is not plain."""

    @cached_property
    def groups(self) -> list[str]:
        """Those that have a row which could be judged, in their order."""
        return list(dict.fromkeys(row.subject.group for row in self.rows if row.subject.group and not row.problem))

    @cached_property
    def measures(self) -> list[str]:
        """Those of `MEASURES` that any cell has."""
        scored = {name for row in self.rows for cell in row.cells.values() for name in cell.model_scores}
        return [PRECISION, *(name for name in MODEL_MEASURES if name in scored)]

    @cached_property
    def ranges(self) -> list[str]:
        """Those that any target has."""
        judged = (cell.contacts for row in self.rows for cell in row.cells.values() if cell.contacts)
        return [*RANGES, INTERFACE] if any(contacts.possible[INTERFACE] for contacts in judged) else list(RANGES)

    def methods_under(self, measure: Measure) -> list[str]:
        """Returns those that the measure does not set aside."""
        return [method for method in self.methods if method not in measure.without]

    def precision(self, range_name: str, tops: Sequence[str]) -> np.ndarray:
        """Returns (rows, methods, tops) in percent. NaN is no value."""
        values = np.full((len(self.rows), len(self.methods), len(tops)), np.nan)
        for row, row_values in zip(self.rows, values, strict=True):
            for index, method in enumerate(self.methods):
                if (cell := row.cells.get(method)) and cell.contacts:
                    row_values[index] = cell.contacts.precision(range_name, tops, self.rounding)
        return values

    def model_scores(self, name: str) -> np.ndarray:
        """Returns (rows, methods) of one of `MODEL_MEASURES`. NaN is no value."""
        values = np.full((len(self.rows), len(self.methods)), np.nan)
        for row, row_values in zip(self.rows, values, strict=True):
            for index, method in enumerate(self.methods):
                if cell := row.cells.get(method):
                    row_values[index] = cell.model_scores.get(name, np.nan)
        return values
