"""Finds where a rigid subunit must lie for its symmetric copies to meet the restraints between them."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from contactscope.folding.docking import VOXEL, depth_grid
from contactscope.folding.vectors import kernel
from contactscope.model.geometry import CA, CB
from contactscope.runtime.job import Job

REACH = np.arange(64.0)
"""The distances, in ångströms, at which the restraints are tabulated."""
_OVERLAP_WEIGHT = 2.0  # for each ångström by which a CB lies inside another copy
_CENTRE_PULL = 0.3  # for each ångström from the origin, so that copies with no predicted interface still touch
_GUIDES = 3  # pairs that a start brings together
_STARTS_PER_COPY = 200


class _Round(NamedTuple):
    """Random moves, each kept if it lowers the energy."""

    kept_share: float
    """Of the starts, those that take part."""
    step_sizes: np.ndarray
    """Ångströms."""


_ROUNDS = (
    _Round(1, np.geomspace(4, 2.5, 12)),
    _Round(0.15, np.geomspace(2.5, 1, 50)),
    _Round(0.025, np.geomspace(1, 0.2, 100)),
)


class CopyRestraints(NamedTuple):
    """Energies of the least CB-CB distance from a residue of the subunit to a residue of any other copy."""

    pairs: np.ndarray
    """(count, 2)"""
    table: np.ndarray
    """(count, len(REACH))"""
    odds: np.ndarray
    """(count,) how surely each pair touches."""


@kernel
def _energies(
    turns: np.ndarray,
    shifts: np.ndarray,
    points: np.ndarray,
    is_solid: np.ndarray,
    pairs: np.ndarray,
    table: np.ndarray,
    depths: np.ndarray,
    corner: np.ndarray,
) -> np.ndarray:
    """Returns (poses,), given where the other copies lie in the subunit's frame: (poses, copies, 3, 3) and (..., 3)."""
    energies = np.zeros(len(turns))
    moved = np.empty_like(points)
    nearest = np.empty(len(pairs), np.float32)
    for pose in range(len(turns)):
        nearest[:] = (len(REACH) - 1.01) ** 2
        energy = 0.0
        for copy in range(turns.shape[1]):
            turn, shift = turns[pose, copy], shifts[pose, copy]
            for i in range(len(points)):
                for axis in range(3):
                    turned = turn[axis, 0] * points[i, 0] + turn[axis, 1] * points[i, 1] + turn[axis, 2] * points[i, 2]
                    moved[i, axis] = turned + shift[axis]
                x = round((moved[i, 0] - corner[0]) / VOXEL)
                y = round((moved[i, 1] - corner[1]) / VOXEL)
                z = round((moved[i, 2] - corner[2]) / VOXEL)
                if is_solid[i] and 0 <= x < depths.shape[0] and 0 <= y < depths.shape[1] and 0 <= z < depths.shape[2]:
                    energy += _OVERLAP_WEIGHT * depths[x, y, z]
            for index in range(len(pairs)):
                i, j = pairs[index, 0], pairs[index, 1]
                squared = np.float32(0)
                for axis in range(3):
                    squared += (points[i, axis] - moved[j, axis]) ** 2
                nearest[index] = min(nearest[index], squared)
        for index in range(len(pairs)):
            distance = math.sqrt(nearest[index])
            cell = np.uint32(distance)
            energy += table[index, cell] + (distance - cell) * (table[index, cell + 1] - table[index, cell])
        energies[pose] = energy
    return energies


def _starts(
    points: np.ndarray, restraints: CopyRestraints, others: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Returns random rotations, each with the shift that brings a few likely pairs nearest, by least squares."""
    count = _STARTS_PER_COPY * (len(others) + 1)
    rotations = Rotation.random(count, rng).as_matrix()
    guides = rng.choice(restraints.pairs, (count, _GUIDES), p=restraints.odds / restraints.odds.sum())
    own, partner = (points[guides[..., side]] @ rotations.mT for side in (0, 1))
    turns = rng.choice(others, (count, _GUIDES))
    gaps = (turns @ partner[..., None] - own[..., None]).reshape(count, -1, 1)
    shifts = np.linalg.pinv((np.eye(3) - turns).reshape(count, -1, 3), rtol=1e-6) @ gaps
    return rotations, shifts[..., 0]


def dock_symmetrically(
    subunit: np.ndarray,
    is_solid: np.ndarray,
    restraints: CopyRestraints,
    group: np.ndarray,
    rng: np.random.Generator,
    job: Job,
) -> tuple[np.ndarray, float]:
    """Returns the (n, 5, 3) subunit at its best pose under a group's (copies, 3, 3) rotations, and that pose's energy.

    Only the residues of the (n,) mask `is_solid` keep the copies apart.
    """
    subunit = subunit - subunit[is_solid, CB].mean(0)
    points = np.array(subunit[:, CB], np.float32, order="C")
    radius = float(np.linalg.norm(points[is_solid], axis=1).mean())  # makes a step in angle as large as one in position
    grid = depth_grid(subunit[is_solid][:, [CA, CB]].reshape(-1, 3).astype(float))
    pairs = np.array(restraints.pairs, np.uint32, order="C")
    table = np.array(restraints.table, np.float32, order="C")
    others = group[1:]

    def energies_of(rotations: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        back = rotations.mT[:, None]
        turns = back @ others @ rotations[:, None]
        offsets = (back @ (others - np.eye(3)) @ shifts[:, None, :, None])[..., 0]
        copies = np.array(turns, np.float32, order="C"), np.array(offsets, np.float32, order="C")
        return _energies(*copies, points, is_solid, pairs, table, *grid) + _CENTRE_PULL * np.linalg.norm(shifts, axis=1)

    rotations, shifts = _starts(points, restraints, others, rng)
    energies = energies_of(rotations, shifts)
    starts = len(energies)
    for kept_share, step_sizes in _ROUNDS:
        best = np.argsort(energies)[: math.ceil(kept_share * starts)]
        rotations, shifts, energies = rotations[best], shifts[best], energies[best]
        for step_size in step_sizes:
            job.check()
            turn, move = rng.normal(0, step_size, (2, len(best), 3))
            new_rotations = Rotation.from_rotvec(turn / radius).as_matrix() @ rotations
            new_energies = energies_of(new_rotations, shifts + move)
            is_better = new_energies < energies
            rotations[is_better] = new_rotations[is_better]
            shifts[is_better] += move[is_better]
            energies[is_better] = new_energies[is_better]
    winner = energies.argmin()
    return subunit @ rotations[winner].T + shifts[winner], float(energies[winner])
