"""Measured restraints as a term of the energy. Its pull fades with distance, so that a false one lets go."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from contactscope.folding.backbone import Conformation
from contactscope.folding.vectors import at, kernel, minus, norm, push
from contactscope.model.restraints import CoarseRestraints

# Chosen on `valid`. Each pair is for a contact and for a cross-link; limits in between get values in between.
_LIMITS = (10.0, 20.0)  # ångströms
_WEIGHTS = (12.0, 8.0)
_MARGINS = (1.0, 2.0)  # ångströms inside the limit, where the pull begins
_START_SHARES = (0.8, 0.75)  # of the limit, at which a starting model has the pair
_DRAWN_SHARES = (0.5, 0.3)  # of the restraints, that one starting model has
_SCALE = 3.0  # ångströms past the limit at which the pull is strongest
_LEAST_SEPARATION = 3


@kernel
def _fading_pull(
    sites: np.ndarray, gradient: np.ndarray, firsts: np.ndarray, ends: np.ndarray, values: np.ndarray, scale: float
) -> float:
    energy = 0.0
    for restraint in range(len(firsts) - 1):
        nearest, excess = firsts[restraint], math.inf
        for row in range(firsts[restraint], firsts[restraint + 1]):
            distance = norm(minus(at(sites, ends[row, 1], ends[row, 3]), at(sites, ends[row, 0], ends[row, 2])))
            if distance - values[row, 0] < excess:
                nearest, excess = row, distance - values[row, 0]
        if excess > 0:
            i, j, a, b = ends[nearest, 0], ends[nearest, 1], ends[nearest, 2], ends[nearest, 3]
            between = minus(at(sites, j, b), at(sites, i, a))
            spread = 1 + (excess / scale) ** 2
            energy += values[nearest, 1] * scale * math.log(spread)
            pull = values[nearest, 1] * 2 * excess / (scale * spread * norm(between))
            push(gradient, j, b, between, pull)
            push(gradient, i, a, between, -pull)
    return energy


@dataclass(frozen=True, eq=False)
class Evidence:
    """Each restraint pulls on its nearest assignment."""

    rows: CoarseRestraints

    @classmethod
    def of(cls, rows: CoarseRestraints) -> "Evidence":
        """Returns it without the restraints that any chain meets, and with the tightest of those on one pair."""
        is_local = np.isin(rows.owners, rows.owners[np.ptp(rows.pairs, axis=1) < _LEAST_SEPARATION])
        rows = rows.take(np.flatnonzero(~is_local))
        is_ambiguous = np.bincount(rows.owners)[rows.owners] > 1
        tightest_first = np.flatnonzero(~is_ambiguous)[np.argsort(rows.bounds[~is_ambiguous], kind="stable")]
        _, first_of_each_pair = np.unique(np.sort(rows.pairs[tightest_first], 1), axis=0, return_index=True)
        return cls(rows.take(np.union1d(np.flatnonzero(is_ambiguous), tightest_first[first_of_each_pair])))

    def among(self, positions: np.ndarray) -> "Evidence":
        """Returns the restraints whose assignments all lie within these positions."""
        rows = self.rows
        reaching_out = rows.owners[~np.isin(rows.pairs, positions).all(1)]
        return Evidence(rows.take(np.flatnonzero(~np.isin(rows.owners, reaching_out))))

    def part(self, positions: np.ndarray) -> "Evidence":
        """Returns `among`, for a chain that has only these ascending positions."""
        rows = self.among(positions).rows
        return Evidence(rows._replace(pairs=np.searchsorted(positions, rows.pairs)))

    def _by_limit(self, values: tuple[float, float]) -> np.ndarray:
        return np.interp(self.rows.bounds, _LIMITS, values)

    def drawn_pairs(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Returns (count, 2) pairs for one starting model, and their distances in it.

        They are a random share of the restraints that have one assignment, so that a false one spoils only some starts.
        """
        is_drawn = np.bincount(self.rows.owners)[self.rows.owners] == 1
        is_drawn &= rng.random(len(is_drawn)) < self._by_limit(_DRAWN_SHARES)
        return self.rows.pairs[is_drawn], (self.rows.bounds * self._by_limit(_START_SHARES))[is_drawn]

    def energies_at(self, distances: np.ndarray) -> np.ndarray:
        """Returns (rows, n) each assignment's energy at these n distances."""
        excess = (distances - self._arrays[2][:, :1]).clip(0)
        return self._by_limit(_WEIGHTS)[:, None] * _SCALE * np.log1p((excess / _SCALE) ** 2)

    @cached_property
    def _arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows = self.rows
        firsts = np.append(np.flatnonzero(np.diff(rows.owners, prepend=-1)), len(rows.owners))
        values = np.column_stack([rows.bounds - self._by_limit(_MARGINS), self._by_limit(_WEIGHTS)])
        return firsts, np.ascontiguousarray(np.column_stack([rows.pairs, rows.atoms]), np.uint32), values

    def __call__(self, model: Conformation) -> float:
        return _fading_pull(model.sites, model.gradient, *self._arrays, _SCALE) if len(self.rows.owners) else 0.0


NO_EVIDENCE = Evidence(CoarseRestraints(np.zeros(0, int), np.zeros((0, 2), int), np.zeros((0, 2), int), np.zeros(0)))
