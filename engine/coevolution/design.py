"""Products with an alignment's one-hot matrix X, (rows, 21 L), as sparse gathers on the CPU or a GPU."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from engine.model.alphabet import STATES, state_counts

_ROWS = 4096


class RowBlock:
    """A few thousand rows of X. Each column's commonest state is implied by the others, which saves work."""

    def __init__(self, codes: np.ndarray, weights: np.ndarray, commonest: np.ndarray, device: torch.device) -> None:
        rows, columns = np.nonzero(codes != commonest)
        states = columns * STATES + codes[rows, columns]
        by_state = np.argsort(states.astype(np.uint16), kind="stable")

        def indices(values: np.ndarray) -> Tensor:
            return torch.from_numpy(values.astype(np.int32)).to(device)

        self.codes, self.weights = torch.from_numpy(codes).to(device), torch.from_numpy(weights).to(device)
        self._states, self._rows = indices(states), indices(rows[by_state])
        self._row_starts = indices(np.searchsorted(rows, np.arange(len(codes))))
        self._state_starts = indices(np.searchsorted(states[by_state], np.arange(codes.shape[1] * STATES)))

    def times(self, table: Tensor) -> Tensor:
        """X @ table, without the commonest states' rows of the table."""
        return F.embedding_bag(self._states, table, self._row_starts, mode="sum")

    def transposed_times(self, table: Tensor) -> Tensor:
        """X.T @ table, with zeros in the commonest states' rows."""
        return F.embedding_bag(self._rows, table, self._state_starts, mode="sum")


class Design:
    def __init__(self, codes: np.ndarray, weights: np.ndarray, device: torch.device) -> None:
        counts = state_counts(codes, weights)
        commonest = counts.argmax(1)
        self.device, self.length, self.effective = device, codes.shape[1], float(weights.sum())
        self.frequency = torch.from_numpy(counts / self.effective).float().to(device)
        """(L, 21)"""
        self.commonest = torch.from_numpy(np.arange(self.length) * STATES + commonest).to(device)
        parts = -(-len(codes) // _ROWS)
        self.blocks = [
            RowBlock(rows, shares, commonest, device)
            for rows, shares in zip(np.array_split(codes, parts), np.array_split(weights, parts), strict=True)
        ]

    def tiles(self) -> Iterator[tuple[slice, slice]]:
        """Runs of columns, and of their states, narrow enough on a CPU for a table to stay in cache."""
        width = 6 if self.device.type == "cpu" else 128
        for start in range(0, self.length, width):
            yield slice(start, start + width), slice(start * STATES, (start + width) * STATES)

    def fill_commonest(self, product: Tensor, total: Tensor) -> Tensor:
        """Completes sums of `RowBlock.transposed_times`, given the sum of the tables' rows."""
        product[self.commonest] = total - product.view(self.length, STATES, -1).sum(1)
        return product
