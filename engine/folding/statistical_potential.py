"""A knowledge-based energy that uses no predicted contacts."""

from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from engine.folding.backbone import ATOMS_PER_RESIDUE, Atoms
from engine.folding.energy import to_tensor
from engine.model.distogram import SECONDARY_STATES, LocalStructure
from engine.model.geometry import CONTACT_DISTANCE, N, O

Array = TypeVar("Array", np.ndarray, Tensor)

_PAIR_WEIGHT = 1.0
_BURIAL_WEIGHT = 0.12
_SHEET_WEIGHT = 3.0
_COMPACTNESS_WEIGHT = 0.15

_PAIR_MIN_SEPARATION = 4
_BOND_MIN_SEPARATION = 3
_MIN_STRAND_PROBABILITY = 0.4
_HALF_BOND_DISTANCE = 4  # ångströms from N to O at which a hydrogen bond counts a half


def soft_contact(squared_distance: Array) -> Array:
    """Returns a smooth measure of contact from squared ångströms: 1 at no distance, a half at 8 Å, then towards 0."""
    ratio = squared_distance / CONTACT_DISTANCE**2
    return 1 / (1 + ratio * ratio * ratio)


def _squared_distances(first: Tensor, second: Tensor) -> Tensor:
    """Returns (models, n, m) squared distances between (3, n, models) and (3, m, models) points."""
    a, b = first.permute(2, 1, 0), second.permute(2, 1, 0)
    squared_norms = a.square().sum(2)[..., None] + b.square().sum(2)[:, None]
    return torch.baddbmm(squared_norms, a, b.mT, alpha=-2)


class StatisticalPotential:
    """An energy term: the sum of a contact potential, burial, compactness and hydrogen bonds between strands."""

    def __init__(
        self, log_odds: np.ndarray, expected_neighbours: np.ndarray, local: LocalStructure, device: torch.device
    ) -> None:
        """`log_odds` of contact is (L, L). `expected_neighbours` is (L,): each residue's sum of `soft_contact`."""
        self._length = len(expected_neighbours)
        index = np.arange(self._length)
        separation = np.abs(index[:, None] - index)
        self._log_odds = to_tensor(log_odds * (separation >= _PAIR_MIN_SEPARATION), device)
        self._expected_neighbours = to_tensor(expected_neighbours, device)
        strands = np.flatnonzero(local.secondary[:, SECONDARY_STATES.index("E")] > _MIN_STRAND_PROBABILITY)
        self._donors = to_tensor(ATOMS_PER_RESIDUE * strands + N, device)
        self._acceptors = to_tensor(ATOMS_PER_RESIDUE * strands + O, device)
        self._may_bond = to_tensor(separation[np.ix_(strands, strands)] >= _BOND_MIN_SEPARATION, device)
        self._globular_radius = 2.2 * self._length**0.38  # of gyration, in ångströms

    def __call__(self, atoms: Atoms) -> Tensor:
        centred = atoms.cb - atoms.cb.mean(1, keepdim=True)
        contact = soft_contact(_squared_distances(centred, centred))
        pair_energy = -_PAIR_WEIGHT / 2 * (contact.flatten(1) @ self._log_odds.flatten())
        burial_energy = _BURIAL_WEIGHT * (contact.sum(2) - self._expected_neighbours).square().sum(1)

        radius = centred.square().sum(0).mean(0).sqrt()
        compactness_energy = _COMPACTNESS_WEIGHT * self._length * (radius - self._globular_radius).relu()

        donors = atoms.all.index_select(1, self._donors)
        acceptors = atoms.all.index_select(1, self._acceptors)
        bonds = self._may_bond / (1 + (_squared_distances(donors, acceptors) / _HALF_BOND_DISTANCE**2).square())
        bonded_atoms = (bonds.sum(1).tanh() + bonds.sum(2).tanh()).sum(1)  # each atom counts at most once
        return pair_energy + burial_energy + compactness_energy - _SHEET_WEIGHT * bonded_atoms
