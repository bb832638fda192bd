"""How well the predicted distances support each residue of a structure, and whether they can tell."""

from dataclasses import dataclass

import numpy as np

from contactscope.model.contact_map import BETWEEN_CHAINS, MIN_SEPARATION, separations
from contactscope.model.distogram import CENTRES, NEAR_BINS, Distogram, lddt_by_bin
from contactscope.model.geometry import CB
from contactscope.model.target import spaced_positions

SUPPORTED, SUSPECT, CANNOT_TELL, ABSENT, DISORDERED = range(5)
JUDGEMENTS = ("supported", "suspect", "cannot tell", "absent", "disordered")

_LEAST_NEAR_PROBABILITY = 0.03
_SMOOTHING = 2.0  # residues: the standard deviation of the window in which evidence is pooled
_LEAST_ATTAINABLE = 0.48  # lDDT of the pooled non-local pairs, for the prediction to judge a residue
_LEAST_PARTNERS = 4.0  # likewise, non-local ones expected within the lDDT radius
_SUSPECT_SHARE = 0.5  # of the attainable lDDT


@dataclass(frozen=True, eq=False)
class Support:
    """One structure's support at each position of the sequence."""

    values: np.ndarray
    """(L,) from 0 to 100: the residue's lDDT, if the true distances follow the prediction. NaN where it is absent,
    and 0 where it is disordered."""
    judgements: np.ndarray
    """(L,) indices into `JUDGEMENTS`."""

    @property
    def mean(self) -> float:
        """Over the ordered residues that the structure has; 0 if it has none."""
        return float(self.values[self._is_ordered].sum() / max(1, self._is_ordered.sum()))

    @property
    def _is_ordered(self) -> np.ndarray:
        return ~np.isin(self.judgements, [ABSENT, DISORDERED])

    def share(self, judgement: int) -> float:
        """Returns the percentage of the structure's ordered residues that have this judgement."""
        return 100 * float((self.judgements == judgement).sum() / max(1, self._is_ordered.sum()))


class NearPairs:
    """The pairs that a prediction may place within the lDDT radius. One set of them serves every structure."""

    def __init__(self, distogram: Distogram, chain_starts: tuple[int, ...], disordered: np.ndarray) -> None:
        """`disordered` is the (L,) mask of the residues that have no place to be judged by."""
        self._disordered = disordered
        self._length = len(distogram.probabilities)
        near = np.stack([row[:, NEAR_BINS].sum(-1, dtype=np.float32) for row in distogram.probabilities])
        self._pairs = np.argwhere(np.triu((near > _LEAST_NEAR_PROBABILITY) & np.outer(~disordered, ~disordered), 1))
        self._probabilities = distogram.probabilities[*self._pairs.T][:, NEAR_BINS].astype(np.float32)
        self._near = near[*self._pairs.T]
        self._attainable = (self._probabilities @ lddt_by_bin(CENTRES[NEAR_BINS]).T).max(1)
        separation = separations(self._pairs[:, 0], self._pairs[:, 1], chain_starts)
        self._is_non_local = (separation >= MIN_SEPARATION) | (separation == BETWEEN_CHAINS)
        self._spaced = spaced_positions(chain_starts, self._length)

    def _by_residue(self, values: np.ndarray) -> np.ndarray:
        """Returns (L,) the sum of a value over each residue's pairs."""
        first, second = (np.bincount(side, values, self._length) for side in self._pairs.T)
        return first + second

    def _pooled(self, values: np.ndarray, resolved: np.ndarray) -> np.ndarray:
        """Returns (L,) the sum over each residue's non-local pairs, averaged with its neighbours in the chain."""
        window = np.exp(-0.5 * (np.arange(-6, 7) / _SMOOTHING) ** 2)

        def smoothed(by_residue: np.ndarray) -> np.ndarray:
            return np.convolve(np.bincount(self._spaced, by_residue), window)[self._spaced + len(window) // 2]

        return smoothed(self._by_residue(values * self._is_non_local)) / np.maximum(smoothed(resolved), 1e-9)

    def support(self, backbone: np.ndarray) -> Support:
        """Returns the support for an (L, 5, 3) backbone, which is NaN where absent.

        Judgements rest on the non-local pairs alone, since any helix meets the local ones.
        """
        first, second = backbone[self._pairs.T, CB]
        distances = np.linalg.norm(first - second, axis=1)
        resolved = np.isfinite(backbone[:, CB, 0])
        is_known = np.isfinite(distances)
        met = (self._probabilities * lddt_by_bin(distances)).sum(1)
        values = 100 * self._by_residue(met) / np.maximum(self._by_residue(self._near * is_known), 1e-9)

        partners, attainable, attained = (
            self._pooled(values * is_known, resolved) for values in (self._near, self._attainable, met)
        )
        is_weak = (partners < _LEAST_PARTNERS) | (attainable < _LEAST_ATTAINABLE * partners)
        cases = [~resolved, self._disordered, is_weak, attained < _SUSPECT_SHARE * attainable]
        judgements = np.select(cases, [ABSENT, DISORDERED, CANNOT_TELL, SUSPECT], SUPPORTED)
        return Support(np.where(resolved, values, np.nan), judgements)
