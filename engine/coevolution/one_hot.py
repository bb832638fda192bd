"""An alignment as a sparse one-hot matrix X, (rows, 21 L), and products with it on the CPU or a GPU.

A column of X stands for one state (an amino acid or the gap) in one column of the alignment. The consensus state of
each alignment column is not stored: the other states imply it, and leaving it out saves work.
"""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from contactscope.model.alphabet import STATES, state_counts

_BLOCK_ROWS = 8192
_CPU_TILE_COLUMNS = 6  # few enough for a tile's table to stay in cache
_GPU_TILE_COLUMNS = 128


class RowBlock:
    """A few thousand rows of X, indexed both by row and by state."""

    def __init__(self, codes: np.ndarray, weights: np.ndarray, consensus: np.ndarray, device: torch.device) -> None:
        def index_tensor(values: np.ndarray) -> Tensor:
            return torch.from_numpy(values.astype(np.int32)).to(device)

        self.codes = torch.from_numpy(codes).to(device)
        """(rows, L) states 0-20."""
        self.weights = torch.from_numpy(weights).to(device)
        """(rows,) sequence weights."""

        rows, columns = np.nonzero(codes != consensus)
        states = columns * STATES + codes[rows, columns]
        self._states_by_row = index_tensor(states)
        self._row_starts = index_tensor(np.searchsorted(rows, np.arange(len(codes))))

        by_state = np.argsort(states.astype(np.uint16), kind="stable")  # 16-bit keys get a radix sort
        self._rows_by_state = index_tensor(rows[by_state])
        self._state_starts = index_tensor(np.searchsorted(states[by_state], np.arange(codes.shape[1] * STATES)))

    def times(self, table: Tensor) -> Tensor:
        """Returns X @ table, (rows, n), for a (21 L, n) table. The consensus states' rows of the table are ignored."""
        return F.embedding_bag(self._states_by_row, table, self._row_starts, mode="sum")

    def transposed_times(self, table: Tensor) -> Tensor:
        """Returns X.T @ table, (21 L, n), for a (rows, n) table. The consensus states' rows are left at zero."""
        return F.embedding_bag(self._rows_by_state, table, self._state_starts, mode="sum")


class OneHotAlignment:
    """A weighted alignment, held on a device as blocks of rows of X."""

    def __init__(self, codes: np.ndarray, weights: np.ndarray, device: torch.device) -> None:
        counts = state_counts(codes, weights)
        consensus = counts.argmax(1)
        self.device = device
        self.length = codes.shape[1]
        self.m_eff = float(weights.sum())
        """The effective number of sequences."""
        self.frequencies = torch.from_numpy(counts / self.m_eff).float().to(device)
        """(L, 21) weighted frequency of each state in each column."""
        self.consensus_states = torch.from_numpy(np.arange(self.length) * STATES + consensus).to(device)
        """(L,) index, among the 21 L states, of each column's commonest state."""
        block_count = math.ceil(len(codes) / _BLOCK_ROWS)
        blocks = zip(np.array_split(codes, block_count), np.array_split(weights, block_count), strict=True)
        self.blocks = [RowBlock(block_codes, block_weights, consensus, device) for block_codes, block_weights in blocks]

    def tiles(self) -> Iterator[tuple[slice, slice]]:
        """Yields short runs of columns, each as a slice of the L columns and as a slice of the 21 L states."""
        width = _CPU_TILE_COLUMNS if self.device.type == "cpu" else _GPU_TILE_COLUMNS
        for start in range(0, self.length, width):
            yield slice(start, start + width), slice(start * STATES, (start + width) * STATES)

    def fill_consensus_(self, product: Tensor, total: Tensor) -> Tensor:
        """Returns `product`, (21 L, n), with the rows that `RowBlock.transposed_times` left at zero filled in place.

        `total`, (n,), is the sum of all the tables' rows, which the 21 states of any column must add up to.
        """
        product[self.consensus_states] = total - product.view(self.length, STATES, -1).sum(1)
        return product
