"""From couplings between states to one score for each pair of columns."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from contactscope.model.target import spans_of


class Scores(NamedTuple):
    """What a coevolution method returns."""

    matrix: np.ndarray
    """(L, L); a higher score is a likelier contact."""
    parameters: dict[str, Any]
    """The settings that were used, for the record of the run."""
    complete: bool = True
    """False if time ran out, and these are the best scores so far."""


def _corrected_square(scores: np.ndarray) -> np.ndarray:
    length = len(scores)
    scores = scores.copy()
    np.fill_diagonal(scores, 0)
    totals = scores.sum(0)
    if totals.sum() > 0:
        scores -= np.outer(totals, totals) / totals.sum() * length / (length - 1)
        np.fill_diagonal(scores, 0)
    return scores


def apc(scores: np.ndarray, chain_starts: Sequence[int] = (0,)) -> np.ndarray:
    """Returns (L, L) scores after the average product correction (Dunn et al. 2008), which ignores the diagonal.

    The result's diagonal is 0. In a complex each block is corrected alone, since chains evolve at different rates
    (Ovchinnikov et al. 2014).
    """
    corrected = scores.copy()
    for first, second in product(spans_of(chain_starts, len(scores)), repeat=2):
        block = scores[first, second]
        if first == second:
            corrected[first, second] = _corrected_square(block)
        elif block.sum() > 0:
            corrected[first, second] -= np.outer(block.sum(1), block.sum(0)) / block.sum()
    return corrected


def centred_norm(blocks: Tensor) -> Tensor:
    """Returns the (i, j) Frobenius norms of (i, states, j, states) couplings, in the zero-sum gauge."""
    blocks = blocks - blocks.mean(1, keepdim=True)
    blocks = blocks - blocks.mean(3, keepdim=True)
    return blocks.square().sum((1, 3)).sqrt()
