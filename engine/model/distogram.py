"""What the networks predict beyond contacts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from contactscope.model.geometry import CONTACT_DISTANCE, LDDT_RADIUS, LDDT_TOLERANCES
from contactscope.model.target import runs, spans_of

EDGES = np.concatenate([np.arange(4, 8, 0.5), np.arange(8, 21)])
"""Bounds between the bins of CB-CB distance, in ångströms. The first and last bins are open."""
BINS = len(EDGES) + 1
CENTRES = np.concatenate([[3.8], (EDGES[1:] + EDGES[:-1]) / 2, [22]])
"""The distance that stands for each bin, in ångströms."""
CONTACT_BINS = int((EDGES <= CONTACT_DISTANCE).sum())
"""How many of the first bins are contacts."""
ORIENTED_DISTANCE = 14.0
"""Predicted orientations assume that the pair is closer than this, in ångströms."""
SECONDARY_STATES = "HEC"
LIKELY_CIS = 0.3
"""The probability above which a proline is built cis. Chosen on `valid`."""
_LIKELY_DISORDER = 0.5
_SHORTEST_TAIL, _SHORTEST_LOOP = 5, 12  # disordered residues in a row
NEAR_BINS = CENTRES < LDDT_RADIUS
"""The mask of the bins that lDDT counts."""


def lddt_by_bin(distances: np.ndarray) -> np.ndarray:
    """Returns (n, near bins): the lDDT of each of n distances, if the true one lay in that bin."""
    errors = np.abs(distances[:, None] - CENTRES[NEAR_BINS]).astype(np.float32)
    return np.asarray(np.mean([errors < tolerance for tolerance in LDDT_TOLERANCES], axis=0, dtype=np.float32))


@dataclass(frozen=True, eq=False)
class Distogram:
    """The predicted distribution of distances, and the orientation, of every pair of residues."""

    probabilities: np.ndarray
    """(L, L, BINS) float16."""
    orientations: np.ndarray
    """(L, L, 3) float16: the expected unit vector from i's CB to j's, in i's frame."""

    def part(self, residues: slice | np.ndarray) -> "Distogram":
        """Returns the distogram of a stretch of residues, or of those at these positions."""
        pairs = (residues, residues) if isinstance(residues, slice) else (residues[:, None], residues)
        return Distogram(self.probabilities[pairs], self.orientations[pairs])

    def expected_distance(self) -> np.ndarray:
        """Returns (L, L) mean CB-CB distances in ångströms; 22 stands for anything past 20."""
        centres = CENTRES.astype(np.float32)
        # A row at a time, to avoid a float32 copy of all the probabilities.
        return np.stack([row.astype(np.float32) @ centres for row in self.probabilities])


@dataclass(frozen=True, eq=False)
class LocalStructure:
    """What is predicted of every residue. Results of releases before 2.5 lack the last two fields."""

    secondary: np.ndarray
    """(L, 3) probabilities of helix, strand and coil."""
    accessibility: np.ndarray
    """(L,) relative solvent accessibility."""
    torsions: np.ndarray
    """(L, 2, 2) expected (cos, sin) of phi and psi; a short vector is an uncertain one."""
    disorder: np.ndarray | None = None
    """(L,) the probability that the residue has no fixed structure."""
    cis: np.ndarray | None = None
    """(L,) the probability that the peptide bond before the residue is cis. It is 0 except for prolines."""

    def part(self, residues: slice | np.ndarray) -> "LocalStructure":
        """Returns that of a stretch of residues, or of those at these positions."""
        return replace(self, **{name: values[residues] for name, values in vars(self).items() if values is not None})

    def disordered(self, chain_starts: Sequence[int] = (0,)) -> np.ndarray:
        """Returns the (L,) mask of the tails and the long loops that are likely to be disordered."""
        mask = np.zeros(len(self.secondary), bool)
        if self.disorder is None:
            return mask
        for span in spans_of(chain_starts, len(mask)):
            own = mask[span]
            for start, stop in runs(self.disorder[span] > _LIKELY_DISORDER):
                is_tail = start == 0 or stop == len(own)
                own[start:stop] = stop - start >= (_SHORTEST_TAIL if is_tail else _SHORTEST_LOOP)
        return mask

    @property
    def states(self) -> str:
        """Returns each residue's likeliest secondary structure, as a string of H, E and C."""
        return "".join(SECONDARY_STATES[state] for state in self.secondary.argmax(1))
