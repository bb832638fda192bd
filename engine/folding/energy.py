"""The energy terms that restrain a model to a prediction. Each returns its energy, and adds to the model's gradient."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from contactscope.folding.backbone import ACROSS, ALONG, UP, Conformation
from contactscope.folding.vectors import at, dot, kernel, minus, norm, plus, push, times
from contactscope.model.geometry import CB

Term = Callable[[Conformation], float]
_GRID_STEP = 0.5
GRID = np.arange(0, 24.1, _GRID_STEP)
"""The distances, in ångströms, at which a pair potential is tabulated. Past the end, its last slope continues."""


@kernel
def _pair_potential(sites: np.ndarray, gradient: np.ndarray, pairs: np.ndarray, table: np.ndarray) -> float:
    energy = 0.0
    for index in range(len(pairs)):
        i, j = pairs[index, 0], pairs[index, 1]
        between = minus(at(sites, j, CB), at(sites, i, CB))
        distance = norm(between)
        cell = min(np.uint32(distance / _GRID_STEP), np.uint32(len(GRID) - 2))
        slope = (table[index, cell + 1] - table[index, cell]) / _GRID_STEP
        energy += table[index, cell] + slope * (distance - cell * _GRID_STEP)
        push(gradient, j, CB, between, slope / distance)
        push(gradient, i, CB, between, -slope / distance)
    return energy


class PairPotential:
    """A tabulated function of CB-CB distance for each listed pair, interpolated linearly."""

    def __init__(self, pairs: np.ndarray, table: np.ndarray) -> None:
        """`pairs` is (count, 2), and `table` (count, len(GRID))."""
        self._pairs, self._table = np.array(pairs, np.uint32, order="C"), np.array(table, np.float32, order="C")

    def __call__(self, model: Conformation) -> float:
        return _pair_potential(model.sites, model.gradient, self._pairs, self._table)


@kernel
def _orientations(sites: np.ndarray, gradient: np.ndarray, pairs: np.ndarray, directions: np.ndarray) -> float:
    energy = 0.0
    for index in range(len(pairs)):
        i, j = pairs[index, 0], pairs[index, 1]
        along, up, across = directions[index, 0], directions[index, 1], directions[index, 2]
        target = plus(times(at(sites, i, ALONG), along), times(at(sites, i, UP), up))
        target = plus(target, times(at(sites, i, ACROSS), across))
        between = minus(at(sites, j, CB), at(sites, i, CB))
        inverse = 1 / norm(between)
        actual = times(between, inverse)
        agreement = dot(target, actual)
        energy -= agreement
        sideways = minus(target, times(actual, agreement))
        push(gradient, j, CB, sideways, -inverse)
        push(gradient, i, CB, sideways, inverse)
        push(gradient, i, ALONG, actual, -along)
        push(gradient, i, UP, actual, -up)
        push(gradient, i, ACROSS, actual, -across)
    return energy


class OrientationRestraints:
    """Rewards each listed pair whose second CB lies in a given direction from its first."""

    def __init__(self, pairs: np.ndarray, directions: np.ndarray) -> None:
        """`pairs` is (count, 2). `directions` is (count, 3) in the first residue's frame; a length is a weight."""
        self._pairs = np.array(pairs, np.uint32, order="C")
        self._directions = np.array(directions, float, order="C")

    def __call__(self, model: Conformation) -> float:
        return _orientations(model.sites, model.gradient, self._pairs, self._directions)


class Restraint(NamedTuple):
    """A distance between two atoms, each given as its residue and its place in that residue."""

    first: tuple[int, int]
    second: tuple[int, int]
    distance: float
    """Ångströms."""
    tolerance: float
    """Ångströms either way that cost nothing."""
    weight: float


@kernel
def _distances(points: np.ndarray, gradient: np.ndarray, pairs: np.ndarray, values: np.ndarray) -> float:
    energy = 0.0
    for index in range(len(pairs)):
        i = pairs[index, 0]
        a = pairs[index, 1]
        j = pairs[index, 2]
        b = pairs[index, 3]
        target, tolerance, weight = values[index, 0], values[index, 1], values[index, 2]
        between = minus(at(points, j, b), at(points, i, a))
        distance = norm(between)
        excess = math.copysign(max(0.0, abs(distance - target) - tolerance), distance - target)
        root = math.sqrt(1 + excess**2)
        energy += weight * (root - 1)
        push(gradient, j, b, between, weight * excess / (root * distance))
        push(gradient, i, a, between, -weight * excess / (root * distance))
    return energy


class DistanceRestraints:
    """Penalises distances outside their tolerance: quadratically at first, then linearly."""

    def __init__(self, pairs: np.ndarray, values: np.ndarray) -> None:
        """`pairs` is (count, 4) and `values` (count, 3), with the fields of a `Restraint` in each row."""
        self._pairs = np.array(pairs, np.uint32, order="C")
        self._values = np.array(values, float, order="C")

    @classmethod
    def of(cls, restraints: Sequence[Restraint], scale: float = 1) -> "DistanceRestraints":
        """Returns the term for these restraints, with their weights scaled."""
        values = [(restraint.distance, restraint.tolerance, scale * restraint.weight) for restraint in restraints]
        return cls(
            np.reshape([restraint.first + restraint.second for restraint in restraints], (-1, 4)),
            np.reshape(values, (-1, 3)),
        )

    def between(self, points: np.ndarray, gradient: np.ndarray) -> float:
        """Returns the energy of (L, atoms, 3) points, and adds to their gradient."""
        return _distances(points, gradient, self._pairs, self._values)

    def __call__(self, model: Conformation) -> float:
        return self.between(model.sites, model.gradient)


@kernel
def _absent_contacts(
    sites: np.ndarray, gradient: np.ndarray, neighbours: np.ndarray, is_absent: np.ndarray, bound: float, weight: float
) -> float:
    energy = 0.0
    for index in range(len(neighbours)):
        i, j = neighbours[index, 0], neighbours[index, 1]
        between = minus(at(sites, j, CB), at(sites, i, CB))
        if is_absent[i, j] and dot(between, between) < bound**2:
            distance = norm(between)
            root = math.sqrt(1 + (bound - distance) ** 2)
            energy += weight * (root - 1)
            push(gradient, i, CB, between, weight * (bound - distance) / (root * distance))
            push(gradient, j, CB, between, -weight * (bound - distance) / (root * distance))
    return energy


@dataclass(frozen=True, eq=False)
class AbsentContacts:
    """Penalises the pairs of a mask whose CB atoms are within a bound: quadratically at first, then linearly."""

    mask: np.ndarray
    """(L, L)"""
    bound: float
    """Ångströms."""
    weight: float

    def __call__(self, model: Conformation) -> float:
        return _absent_contacts(model.sites, model.gradient, model.neighbours, self.mask, self.bound, self.weight)
