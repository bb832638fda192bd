"""A multiple sequence alignment, in the query's columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.model.alphabet import encode_letters

MAX_ROWS = 500_000
DASH = ord("-")


@dataclass(frozen=True, eq=False)
class Alignment:
    letters: np.ndarray
    """(rows, L) ASCII bytes. The query is the first row."""
    names: tuple[str, ...]

    @classmethod
    def from_rows(cls, rows: Sequence[str], names: Sequence[str] | None = None) -> "Alignment":
        letters = np.frombuffer("".join(rows).encode(), np.uint8).reshape(len(rows), -1)
        return cls(letters, tuple(names or (f"row_{number}" for number in range(1, len(rows) + 1))))

    @property
    def rows(self) -> int:
        return self.letters.shape[0]

    @property
    def length(self) -> int:
        return self.letters.shape[1]

    @property
    def query(self) -> str:
        return self.row(0)

    def row(self, index: int) -> str:
        return self.letters[index].tobytes().decode()

    @cached_property
    def codes(self) -> np.ndarray:
        """(rows, L) states 0-20."""
        return encode_letters(self.letters)

    @cached_property
    def depth(self) -> np.ndarray:
        """(L,) rows that have a residue in each column."""
        return (self.letters != DASH).sum(0)

    @cached_property
    def coverage(self) -> np.ndarray:
        """(rows,) share of the query that each row covers."""
        return (self.letters != DASH).mean(1)

    @cached_property
    def identity(self) -> np.ndarray:
        """(rows,) share of each row's residues that equal the query's."""
        return (self.letters == self.letters[0]).mean(1) / np.maximum(self.coverage, 1e-9)

    def take(self, rows: np.ndarray) -> "Alignment":
        return Alignment(self.letters[rows], tuple(self.names[row] for row in rows))

    def columns(self, columns: slice | np.ndarray) -> "Alignment":
        return Alignment(np.ascontiguousarray(self.letters[:, columns]), self.names)

    def filtered(self, min_coverage: float, min_identity: float) -> "Alignment":
        """The query, and the rows that reach both shares."""
        if not min_coverage and not min_identity:
            return self
        keep = (self.coverage >= min_coverage) & (self.identity >= min_identity)
        keep[0] = True
        return self.take(np.flatnonzero(keep))
