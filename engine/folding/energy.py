"""Energy terms. Each maps a batch of backbones to (models,) energies."""

from collections.abc import Callable

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from engine.folding.backbone import ANGLES, BONDS, Atoms, cross, norm, unit
from engine.model.alphabet import VOLUME, encode
from engine.model.geometry import CB, N, O

Term = Callable[[Atoms], Tensor]
GRID = np.arange(0, 24.1, 0.5)
"""The distances at which a pair potential is given. Its last slope goes on for ever."""
_OMEGA = 0.25  # the peptide plane's stiffness, relative to a bond's


def tensor(values: np.ndarray, device: torch.device) -> Tensor:
    return torch.tensor(values, dtype=torch.float32 if values.dtype.kind in "fb" else torch.long, device=device)


def between(points: Tensor, pairs: Tensor) -> Tensor:
    """(3, pairs, models) vectors from the first to the second of each of (2, pairs)."""
    return points.index_select(1, pairs[1]) - points.index_select(1, pairs[0])


class Geometry:
    """Bond lengths, bond angles and flat peptides, times `stiffness`; and the torsion restraints."""

    def __init__(self, torsions: np.ndarray, device: torch.device) -> None:
        """`torsions` is (L, 2, 2): the (cos, sin) wanted of phi and psi, times the restraint's weight."""
        length = len(torsions)
        self.stiffness = 1.0
        self._bonds = tensor(np.tile(BONDS, length)[:-1, None], device)
        self._bends = tensor(np.tile(-np.cos(ANGLES), length)[:-2, None], device)
        wanted = np.concatenate([torsions, np.zeros((length, 1, 2))], 1).reshape(-1, 2)[1:-2]
        self._cos, self._sin = tensor(wanted.T[..., None], device)
        self._ideal = float(np.linalg.norm(wanted, axis=1).sum())

    def __call__(self, atoms: Atoms) -> Tensor:
        bonds = atoms.chain[:, 1:] - atoms.chain[:, :-1]
        lengths = norm(bonds)
        along = bonds / lengths
        before, after = along[:, :-1], along[:, 1:]
        planes = unit(cross(before, after))
        cos = (planes[:, :-1] * planes[:, 1:]).sum(0)
        sin = (cross(planes[:, :-1], planes[:, 1:]) * along[:, 1:-1]).sum(0)
        strain = (lengths - self._bonds).square().sum(0) + ((before * after).sum(0) - self._bends).square().sum(0)
        strain = strain + _OMEGA * (1 + cos[1::3]).sum(0)
        return self.stiffness * strain + self._ideal - (cos * self._cos + sin * self._sin).sum(0)


class Clashes:
    """Atoms of residues that are not neighbours keep their distance. CB is swollen to stand for the side chain."""

    def __init__(self, sequence: str) -> None:
        self.stiffness = 1.0
        self._radii = np.tile([1.6, 2.05, 1.75, 1.55, 0], (len(sequence), 1))
        self._radii[:, CB] = np.append(1.45 + VOLUME / 170, 2)[encode(sequence)].clip(max=2.35)
        self._radii = self._radii.ravel()

    def find_neighbours(self, atoms: Atoms) -> None:
        """Lists the pairs that could touch before the next call."""
        points = atoms.all.detach().cpu().numpy()
        models = points.shape[2]
        apart = points + 1e4 * np.arange(models)
        pairs = KDTree(apart.reshape(3, -1).T).query_pairs(5.2, output_type="ndarray").T
        first, second = pairs // models
        separation = second // 5 - first // 5
        reach = self._radii[first] + self._radii[second]
        reach[np.isin(first % 5 + 5 * (second % 5), [N + 5 * O, O + 5 * N])] = 2.7  # a hydrogen bond
        reach[separation <= 4] *= 0.92
        keep = separation >= 2
        self._pairs, self._reach = tensor(pairs[:, keep], atoms.all.device), tensor(reach[keep], atoms.all.device)
        self._model = self._pairs[0] % models

    def __call__(self, atoms: Atoms) -> Tensor:
        overlap = (self._reach - norm(between(atoms.all.flatten(1), self._pairs))).relu()
        return self.stiffness * overlap.new_zeros(atoms.all.shape[2]).index_add(0, self._model, overlap.square())


class PairPotential:
    """Any function of CB-CB distance, one for each listed pair."""

    def __init__(self, pairs: np.ndarray, table: np.ndarray, weights: np.ndarray, device: torch.device) -> None:
        """`pairs` is (count, 2), `table` (count, len(GRID)), and `weights` broadcasts to (count, models)."""
        self._pairs, self._weights = tensor(pairs.T, device), tensor(weights, device)
        self._values, self._slopes = tensor(table[:, :-1], device), tensor(np.diff(table), device)

    def __call__(self, atoms: Atoms) -> Tensor:
        place = norm(between(atoms.cb, self._pairs)) / GRID[1]
        cell = place.detach().long().clamp(0, len(GRID) - 2)
        return ((self._values.gather(1, cell) + self._slopes.gather(1, cell) * (place - cell)) * self._weights).sum(0)


class Orientations:
    """Each listed pair's second residue lies in a given direction from its first."""

    def __init__(self, pairs: np.ndarray, directions: np.ndarray, device: torch.device) -> None:
        """`directions` is (count, 3) in the first residue's frame; a vector's length is its weight."""
        self._pairs, self._directions = tensor(pairs.T, device), tensor(directions.T[:, None, :, None], device)

    def __call__(self, atoms: Atoms) -> Tensor:
        wanted = (atoms.frames.index_select(2, self._pairs[0]) * self._directions).sum(0)
        return -(wanted * unit(between(atoms.cb, self._pairs))).sum((0, 1))


class Distances:
    """Atoms at given distances, within a tolerance. The penalty starts square and ends linear."""

    def __init__(self, restraints: list[tuple[int, int, float, float, float]], device: torch.device) -> None:
        """Each restraint is two indices into `Atoms.all`, the distance, its tolerance and a weight."""
        table = np.array(restraints, float).reshape(-1, 5).T
        self._pairs = tensor(table[:2].astype(int), device)
        self._distance, self._tolerance, self._weight = tensor(table[2:, :, None], device)

    def __call__(self, atoms: Atoms) -> Tensor:
        excess = ((norm(between(atoms.all, self._pairs)) - self._distance).abs() - self._tolerance).relu()
        return (self._weight * ((1 + excess.square()).sqrt() - 1)).sum(0)
