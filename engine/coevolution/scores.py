"""From couplings between states to one score for each pair of columns."""

from typing import Any, NamedTuple

import numpy as np
from torch import Tensor


class Scores(NamedTuple):
    matrix: np.ndarray
    """(L, L)"""
    parameters: dict[str, Any]
    complete: bool = True


def apc(scores: np.ndarray) -> np.ndarray:
    """Average product correction of an (L, L) matrix (Dunn et al. 2008). The diagonal is left out, and is 0."""
    scores = scores.copy()
    np.fill_diagonal(scores, 0)
    totals, length = scores.sum(0), len(scores)
    if totals.sum() > 0:
        scores -= np.outer(totals, totals) / totals.sum() * length / (length - 1)
        np.fill_diagonal(scores, 0)
    return scores


def centred_norm(blocks: Tensor) -> Tensor:
    """Frobenius norms of (i, a, j, b) blocks once their rows and columns sum to zero."""
    blocks = blocks - blocks.mean(1, keepdim=True)
    return (blocks - blocks.mean(3, keepdim=True)).square().sum((1, 3)).sqrt()
