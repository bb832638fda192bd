"""Experimental structures, and the models that are folded here."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Chain:
    """The resolved residues of a protein chain, in the file's order."""

    id: str
    sequence: str
    numbers: np.ndarray
    """(n,) the authors' residue numbers."""
    insertions: str
    """Each residue's insertion code, or a space."""
    backbone: np.ndarray
    """(n, 5, 3): N, CA, C, O, CB. Glycine's CB is its CA. NaN for a missing atom."""

    def label(self, residue: int) -> str:
        return f"{self.numbers[residue]}{self.insertions[residue].strip()}"


@dataclass(frozen=True, eq=False)
class Structure:
    name: str
    chains: tuple[Chain, ...]


@dataclass(frozen=True, eq=False)
class Model:
    positions: np.ndarray
    """(n,) the folded residues' places in the sequence."""
    backbone: np.ndarray
    """(n, 5, 3), as in `Chain`."""
    confidence: np.ndarray
    """(n,) from 0 to 100."""
    satisfied: float
    """Percent of the top L contacts that the model has."""

    def on_sequence(self, length: int) -> np.ndarray:
        """(L, 5, 3), NaN outside the folded residues."""
        backbone = np.full((length, 5, 3), np.nan, np.float32)
        backbone[self.positions] = self.backbone
        return backbone


@dataclass(frozen=True, eq=False)
class Folding:
    models: tuple[Model, ...]
    """Best first."""
    parameters: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
