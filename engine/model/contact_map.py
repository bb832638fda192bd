"""A method's ranked pairs of residues."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from engine.model.distogram import Distogram, LocalStructure

MIN_SEPARATION = 6
RANGES = {"short": (6, 11), "medium": (12, 23), "long": (24, np.inf), "medium+long": (12, np.inf), "all": (6, np.inf)}


def in_range(separation: np.ndarray, name: str) -> np.ndarray:
    low, high = RANGES[name]
    return (separation >= low) & (separation <= high)


@dataclass(frozen=True, eq=False)
class ContactMap:
    method: str
    length: int
    pairs: np.ndarray
    """(count, 2) with i < j, best first."""
    scores: np.ndarray
    """(count,) descending."""
    calibrated: bool = False
    """Whether the scores are true probabilities."""
    complete: bool = True
    """False for the best result at a time limit."""
    parameters: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    distogram: Distogram | None = None
    local: LocalStructure | None = None
    upper_bounds: np.ndarray | None = None
    """(count,) ångströms, where an imported file gives other bounds than 8."""

    @classmethod
    def from_matrix(cls, method: str, matrix: np.ndarray, **details: Any) -> "ContactMap":
        """Ranks an (L, L) matrix's pairs. NaN is a pair with no score."""
        pairs = np.argwhere(np.triu(np.isfinite(matrix), MIN_SEPARATION)).astype(np.int32)
        scores = matrix[pairs[:, 0], pairs[:, 1]].astype(np.float32)
        order = np.argsort(-scores, kind="stable")
        return cls(method, len(matrix), pairs[order], scores[order], **details)

    @cached_property
    def separation(self) -> np.ndarray:
        return self.pairs[:, 1] - self.pairs[:, 0]

    @cached_property
    def confidence(self) -> np.ndarray:
        """(count,) the scores if they lie within 0 to 1, else rescaled to that range."""
        if not len(self.scores) or (self.scores[-1] >= 0 and self.scores[0] <= 1):
            return self.scores
        lowest = min(self.scores[-1], 0)
        return (self.scores - lowest) / max(self.scores[0] - lowest, 1e-12)

    def matrix(self, values: np.ndarray | None = None) -> np.ndarray:
        """(L, L) symmetric: the scores, or other values for each pair; 0 for pairs that are not listed."""
        matrix = np.zeros((self.length, self.length), np.float32)
        matrix[self.pairs[:, 0], self.pairs[:, 1]] = self.scores if values is None else values
        return matrix + matrix.T

    def ranks(self, range_name: str, residues: np.ndarray | None = None) -> np.ndarray:
        """Indices, best first, of the pairs in a range that have both residues in an (L,) mask."""
        keep = in_range(self.separation, range_name)
        if residues is not None and not residues.all():
            keep &= residues[self.pairs[:, 0]] & residues[self.pairs[:, 1]]
        return np.flatnonzero(keep)

    @cached_property
    def expected_precision(self) -> dict[str, float]:
        """Percent, for the top L/5 and top L long-range pairs. Empty unless calibrated."""
        scores = self.scores[self.ranks("long")]
        if not self.calibrated or not len(scores):
            return {}
        counts = {"L/5": -(-self.length // 5), "L": self.length}
        return {name: round(100 * float(scores[:count].mean()), 1) for name, count in counts.items()}
