"""Energy terms. Each maps a batch of backbones to (models,) energies."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from engine.folding.backbone import ANGLES, ATOMS_PER_RESIDUE, BONDS, MAIN_CHAIN_ATOMS, Atoms, cross, norm, unit
from engine.model.alphabet import VOLUME, encode
from engine.model.geometry import CB, N, O
from engine.model.target import spaced_positions

Term = Callable[[Atoms], Tensor]
_GRID_STEP = 0.5
GRID = np.arange(0, 24.1, _GRID_STEP)
"""The distances, in ångströms, at which a pair potential is tabulated. Past the end, its last slope continues."""
_PEPTIDE_STIFFNESS = 0.25  # of the peptide plane, relative to a bond's
_OMEGAS = slice(1, None, 3)  # the main chain's dihedrals run psi, omega, phi, psi, ...

# For clashes, in ångströms.
_RADII = [1.6, 2.05, 1.75, 1.55, 0]  # N, CA, C and O; CB's depends on the residue
_UNKNOWN_CB_RADIUS = 2
_MAX_CB_RADIUS = 2.35
_HYDROGEN_BOND_DISTANCE = 2.7
_NEIGHBOUR_CUTOFF = 5.2
_MODEL_SPACING = 1e4  # puts the models far apart, so that one tree serves them all
_TURN_SEPARATION = 4  # residues this close in sequence pack more tightly,
_TURN_SCALE = 0.92  # by this factor


def to_tensor(values: np.ndarray, device: torch.device) -> Tensor:
    """Returns a copy on the device: float32 for floats and booleans, int64 for integers."""
    return torch.tensor(values, dtype=torch.float32 if values.dtype.kind in "fb" else torch.long, device=device)


def pair_vectors(points: Tensor, pairs: Tensor) -> Tensor:
    """Returns (3, count, models) vectors from the first to the second point of each of (2, count) pairs."""
    return points.index_select(1, pairs[1]) - points.index_select(1, pairs[0])


class BackboneGeometry:
    """Strain in bond lengths, bond angles and peptide planes, times `stiffness`; plus the torsion restraints."""

    def __init__(self, torsions: np.ndarray, device: torch.device, chain_starts: Sequence[int] = (0,)) -> None:
        """`torsions` is (L, 2, 2): the target (cos, sin) of phi and psi, times the restraint's weight."""
        length = len(torsions)
        self.stiffness = 1.0
        self._bond_lengths = to_tensor(np.tile(BONDS, length)[:-1, None], device)
        self._bend_cosines = to_tensor(np.tile(-np.cos(ANGLES), length)[:-2, None], device)
        with_free_omega = np.concatenate([torsions, np.zeros((length, 1, 2))], 1)
        targets = with_free_omega.reshape(-1, 2)[1:-2]  # the first phi and the last psi and omega do not exist
        is_bond = np.ones(MAIN_CHAIN_ATOMS * length - 1, bool)
        is_bond[[MAIN_CHAIN_ATOMS * start - 1 for start in chain_starts[1:]]] = False
        is_angle = is_bond[:-1] & is_bond[1:]
        is_dihedral = is_angle[:-1] & is_angle[1:]
        targets = targets * is_dihedral[:, None]
        self._is_bond, self._is_angle, self._is_peptide = (
            to_tensor(each[:, None], device) for each in (is_bond, is_angle, is_dihedral[_OMEGAS])
        )
        self._target_cos, self._target_sin = to_tensor(targets.T[..., None], device)
        self._best_agreement = float(np.linalg.norm(targets, axis=1).sum())

    def __call__(self, atoms: Atoms) -> Tensor:
        bonds = atoms.chain[:, 1:] - atoms.chain[:, :-1]
        lengths = norm(bonds)
        directions = bonds / lengths
        incoming, outgoing = directions[:, :-1], directions[:, 1:]
        normals = unit(cross(incoming, outgoing))
        dihedral_cos = (normals[:, :-1] * normals[:, 1:]).sum(0)
        dihedral_sin = (cross(normals[:, :-1], normals[:, 1:]) * directions[:, 1:-1]).sum(0)

        bond_strain = (self._is_bond * (lengths - self._bond_lengths).square()).sum(0)
        angle_strain = (self._is_angle * ((incoming * outgoing).sum(0) - self._bend_cosines).square()).sum(0)
        peptide_strain = _PEPTIDE_STIFFNESS * (self._is_peptide * (1 + dihedral_cos[_OMEGAS])).sum(0)
        strain = bond_strain + angle_strain + peptide_strain
        agreement = (dihedral_cos * self._target_cos + dihedral_sin * self._target_sin).sum(0)
        return self.stiffness * strain + self._best_agreement - agreement


class Clashes:
    """The squared overlap of atoms in residues that are not adjacent, times `stiffness`.

    CB is enlarged to stand for the whole side chain.
    """

    def __init__(self, sequence: str, chain_starts: Sequence[int] = (0,)) -> None:
        self.stiffness = 1.0
        self._positions = spaced_positions(chain_starts, len(sequence))
        cb_radii = np.append(1.45 + VOLUME / 170, _UNKNOWN_CB_RADIUS).clip(max=_MAX_CB_RADIUS)
        radii = np.tile(_RADII, (len(sequence), 1))
        radii[:, CB] = cb_radii[encode(sequence)]
        self._radii = radii.ravel()

    def find_neighbours(self, atoms: Atoms) -> None:
        """Renews the list of atom pairs that are near enough to clash soon. Energies count only those pairs."""
        points = atoms.all.detach().cpu().numpy()
        models = points.shape[2]
        spaced = points + _MODEL_SPACING * np.arange(models)
        tree = KDTree(spaced.reshape(3, -1).T)  # a point's index is atom * models + model
        pairs = tree.query_pairs(_NEIGHBOUR_CUTOFF, output_type="ndarray").T

        first, second = pairs // models
        first_residue, first_kind = np.divmod(first, ATOMS_PER_RESIDUE)
        second_residue, second_kind = np.divmod(second, ATOMS_PER_RESIDUE)
        separation = self._positions[second_residue] - self._positions[first_residue]
        can_bond = ((first_kind == N) & (second_kind == O)) | ((first_kind == O) & (second_kind == N))
        min_distance = self._radii[first] + self._radii[second]
        min_distance[can_bond] = _HYDROGEN_BOND_DISTANCE
        min_distance[separation <= _TURN_SEPARATION] *= _TURN_SCALE

        not_adjacent = separation >= 2
        self._pairs = to_tensor(pairs[:, not_adjacent], atoms.all.device)
        self._min_distance = to_tensor(min_distance[not_adjacent], atoms.all.device)
        self._model_of_pair = self._pairs[0] % models

    def __call__(self, atoms: Atoms) -> Tensor:
        distance = norm(pair_vectors(atoms.all.flatten(1), self._pairs))
        overlap = (self._min_distance - distance).relu()
        models = atoms.all.shape[2]
        return self.stiffness * overlap.new_zeros(models).index_add(0, self._model_of_pair, overlap.square())


class PairPotential:
    """A tabulated function of CB-CB distance for each listed pair, interpolated linearly."""

    def __init__(self, pairs: np.ndarray, table: np.ndarray, weights: np.ndarray, device: torch.device) -> None:
        """`pairs` is (count, 2), `table` (count, len(GRID)), and `weights` broadcasts to (count, models)."""
        self._pairs = to_tensor(pairs.T, device)
        self._weights = to_tensor(weights, device)
        self._values = to_tensor(table[:, :-1], device)
        self._slopes = to_tensor(np.diff(table), device)

    def __call__(self, atoms: Atoms) -> Tensor:
        grid_position = norm(pair_vectors(atoms.cb, self._pairs)) / _GRID_STEP
        cell = grid_position.detach().long().clamp(0, len(GRID) - 2)
        energies = self._values.gather(1, cell) + self._slopes.gather(1, cell) * (grid_position - cell)
        return (energies * self._weights).sum(0)


class OrientationRestraints:
    """Rewards each listed pair whose second CB lies in a given direction from its first."""

    def __init__(self, pairs: np.ndarray, directions: np.ndarray, device: torch.device) -> None:
        """`pairs` is (count, 2). `directions` is (count, 3) in the first residue's frame; a length is a weight."""
        self._pairs = to_tensor(pairs.T, device)
        self._directions = to_tensor(directions.T[:, None, :, None], device)

    def __call__(self, atoms: Atoms) -> Tensor:
        frames = atoms.frames.index_select(2, self._pairs[0])
        target = (frames * self._directions).sum(0)
        actual = unit(pair_vectors(atoms.cb, self._pairs))
        return -(target * actual).sum((0, 1))


class Restraint(NamedTuple):
    """A distance between two atoms, which are indices into `Atoms.all`."""

    first_atom: int
    second_atom: int
    distance: float
    """Ångströms."""
    tolerance: float
    """Ångströms either way that cost nothing."""
    weight: float


class DistanceRestraints:
    """Penalises distances outside their tolerance: quadratically at first, then linearly."""

    def __init__(self, restraints: Sequence[Restraint], device: torch.device) -> None:
        columns = np.array(restraints, float).reshape(-1, len(Restraint._fields)).T
        first_atom, second_atom, distance, tolerance, weight = columns
        self._pairs = to_tensor(np.stack([first_atom, second_atom]).astype(int), device)
        self._distance = to_tensor(distance[:, None], device)
        self._tolerance = to_tensor(tolerance[:, None], device)
        self._weight = to_tensor(weight[:, None], device)

    def __call__(self, atoms: Atoms) -> Tensor:
        error = norm(pair_vectors(atoms.all, self._pairs)) - self._distance
        excess = (error.abs() - self._tolerance).relu()
        penalty = (1 + excess.square()).sqrt() - 1
        return (self._weight * penalty).sum(0)
