"""What the networks predict beyond contacts."""

from dataclasses import dataclass

import numpy as np

from engine.model.geometry import CONTACT_DISTANCE

EDGES = np.concatenate([np.arange(4, 8, 0.5), np.arange(8, 21)])
"""Bounds between the bins of CB-CB distance, in ångströms. The first and last bins are open."""
BINS = len(EDGES) + 1
CENTRES = np.concatenate([[3.8], (EDGES[1:] + EDGES[:-1]) / 2, [22]])
CONTACT_BINS = int((EDGES <= CONTACT_DISTANCE).sum())
ORIENTED_DISTANCE = 14.0
"""Orientations are those to expect of a pair closer than this."""
SECONDARY_STATES = "HEC"


@dataclass(frozen=True, eq=False)
class Distogram:
    probabilities: np.ndarray
    """(L, L, BINS) float16."""
    orientations: np.ndarray
    """(L, L, 3) float16: the expected unit vector from i's CB to j's, in i's frame."""

    def expected_distance(self) -> np.ndarray:
        """(L, L) ångströms; 22 stands for anything past 20."""
        return np.stack([row.astype(np.float32) @ CENTRES.astype(np.float32) for row in self.probabilities])


@dataclass(frozen=True, eq=False)
class LocalStructure:
    secondary: np.ndarray
    """(L, 3) probabilities of helix, strand and coil."""
    accessibility: np.ndarray
    """(L,) relative solvent accessibility."""
    torsions: np.ndarray
    """(L, 2, 2) expected (cos, sin) of phi and psi; a short vector is an uncertain one."""

    @property
    def states(self) -> str:
        return "".join(SECONDARY_STATES[state] for state in self.secondary.argmax(1))
