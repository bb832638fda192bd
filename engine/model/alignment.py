"""A multiple sequence alignment, in the query's columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from contactscope.model.alphabet import GAP, encode_letters, state_counts
from contactscope.model.target import chain_indices, first_copies_among, spans_of

MAX_ROWS = 500_000
DASH = ord("-")
_PROFILE_ROWS = 3000


@dataclass(frozen=True, eq=False)
class Alignment:
    """Named sequences of equal length, with dashes for gaps and no insertions."""

    letters: np.ndarray
    """(rows, L) ASCII bytes. The query is the first row."""
    names: tuple[str, ...]
    chain_starts: tuple[int, ...] = (0,)
    """As in `Target`. In a complex, a row with residues in several chains pairs them."""

    @classmethod
    def from_rows(cls, rows: Sequence[str], names: Sequence[str] | None = None) -> "Alignment":
        """Returns the alignment of equally long strings. Without names, they are called row_1, row_2 and so on."""
        letters = np.frombuffer("".join(rows).encode(), np.uint8).reshape(len(rows), -1)
        names = names or [f"row_{number}" for number in range(1, len(rows) + 1)]
        return cls(letters, tuple(names))

    @property
    def rows(self) -> int:
        """Returns the number of sequences, the query among them."""
        return self.letters.shape[0]

    @property
    def length(self) -> int:
        """Returns the number of columns, L."""
        return self.letters.shape[1]

    @property
    def query(self) -> str:
        """Returns the first row."""
        return self.row(0)

    def row(self, index: int) -> str:
        """Returns one row, with its gaps."""
        return self.letters[index].tobytes().decode()

    @cached_property
    def codes(self) -> np.ndarray:
        """Returns (rows, L) states 0-20."""
        return encode_letters(self.letters)

    @cached_property
    def depth(self) -> np.ndarray:
        """Returns (L,) the number of rows that have a residue in each column."""
        return (self.letters != DASH).sum(0)

    @cached_property
    def coverage(self) -> np.ndarray:
        """Returns (rows,) the share of the query that each row covers."""
        return (self.letters != DASH).mean(1)

    @cached_property
    def identity(self) -> np.ndarray:
        """Returns (rows,) the share of each row's residues that equal the query's."""
        matching_share = (self.letters == self.letters[0]).mean(1)
        return matching_share / np.maximum(self.coverage, 1e-9)

    @cached_property
    def frequencies(self) -> np.ndarray:
        """Returns (L, 20) each amino acid's share of all the rows, so that a gappy column sums to little.

        It is taken from a few thousand rows, evenly spaced. In a complex, only the rows that have the chain count.
        """
        if len(self.chain_starts) > 1:
            return np.concatenate([self.of_chains([chain]).frequencies for chain in range(len(self.chain_starts))])
        sample = encode_letters(self.letters[:: self.rows // _PROFILE_ROWS + 1])
        return state_counts(sample)[:, :GAP] / len(sample)

    @property
    def conservation(self) -> np.ndarray:
        """Returns (L,) the share of all the rows, gapped ones too, that have a column's commonest amino acid."""
        return self.frequencies.max(1)

    def take(self, rows: np.ndarray) -> "Alignment":
        """Returns the alignment of the rows with these indices, in their order."""
        return Alignment(self.letters[rows], tuple(self.names[row] for row in rows), self.chain_starts)

    @property
    def chain_spans(self) -> list[slice]:
        """Returns each chain's columns."""
        return spans_of(self.chain_starts, self.length)

    @cached_property
    def has_chain(self) -> np.ndarray:
        """Returns (rows, chains) whether a row has a residue in each chain."""
        return np.column_stack([(self.letters[:, span] != DASH).any(1) for span in self.chain_spans])

    @property
    def paired_rows(self) -> np.ndarray:
        """Returns the indices of the rows that pair different proteins, after that of the query."""
        return np.union1d(0, np.flatnonzero(self.has_chain[:, list(set(self.first_copies))].sum(1) > 1))

    @property
    def first_copies(self) -> list[int]:
        """Returns, for each chain, the index of the first that it is a copy of."""
        return first_copies_among([self.query[span] for span in self.chain_spans])

    def columns_of_protein(self, first_copy: int) -> np.ndarray:
        """Returns (L,) the mask of a chain's columns, and of its copies'."""
        return np.equal(self.first_copies, first_copy)[chain_indices(self.chain_starts, np.arange(self.length))]

    def of_chains(self, chains: Sequence[int], rows: np.ndarray | None = None) -> "Alignment":
        """Returns the alignment of these chains alone: these rows, or by default those that have every one of them."""
        rows = np.flatnonzero(self.has_chain[:, chains].all(1)) if rows is None else rows
        parts = [self.letters[rows, self.chain_spans[chain]] for chain in chains]
        starts = tuple(accumulate((part.shape[1] for part in parts[:-1]), initial=0))
        return Alignment(np.hstack(parts), tuple(self.names[row] for row in rows), starts)

    def columns(self, columns: slice | np.ndarray) -> "Alignment":
        """Returns the alignment of these columns as one chain, with every row."""
        return Alignment(np.ascontiguousarray(self.letters[:, columns]), self.names)

    def filtered(self, min_coverage: float, min_identity: float) -> "Alignment":
        """Returns the query and the rows that reach both thresholds, which are from 0 to 1.

        In a complex, each chain's part of a row is judged alone.
        """
        if not min_coverage and not min_identity:
            return self
        if len(self.chain_starts) > 1:
            letters = self.letters.copy()
            for span in self.chain_spans:
                part = self.columns(span)
                letters[1:, span][((part.coverage < min_coverage) | (part.identity < min_identity))[1:]] = DASH
            return Alignment(letters, self.names, self.chain_starts).take(np.flatnonzero((letters != DASH).any(1)))
        keep = (self.coverage >= min_coverage) & (self.identity >= min_identity)
        keep[0] = True
        return self.take(np.flatnonzero(keep))

    def sample(self, most_rows: int) -> "Alignment":
        """Returns the query and random rows, `most_rows` in all, in order. A larger sample holds a smaller one."""
        if self.rows <= most_rows:
            return self
        others = 1 + np.random.RandomState(0).permutation(self.rows - 1)  # NumPy never changes this generator
        return self.take(np.union1d(0, others[: most_rows - 1]))
