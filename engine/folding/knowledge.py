"""A knowledge-based energy that knows no contacts: burial, a pair potential, hydrogen bonds and compactness."""

from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from engine.folding.backbone import Atoms
from engine.folding.energy import tensor
from engine.model.distogram import LocalStructure
from engine.model.geometry import N, O

Array = TypeVar("Array", np.ndarray, Tensor)
_PAIR, _BURIAL, _SHEET, _COMPACT = 1.0, 0.12, 3.0, 0.15


def touching(squared_distance: Array) -> Array:
    """A smooth contact: a half at 8 Å."""
    ratio = squared_distance / 64
    return 1 / (1 + ratio * ratio * ratio)


def _squared_distances(first: Tensor, second: Tensor) -> Tensor:
    """(models, n, m) from (3, n, models) and (3, m, models)."""
    a, b = first.permute(2, 1, 0), second.permute(2, 1, 0)
    return torch.baddbmm(a.square().sum(2)[..., None] + b.square().sum(2)[:, None], a, b.mT, alpha=-2)


class Knowledge:
    def __init__(
        self, potential: np.ndarray, neighbours: np.ndarray, local: LocalStructure, device: torch.device
    ) -> None:
        """`potential` is (L, L) log odds of contact; `neighbours`, each residue's expected sum of `touching`."""
        index = np.arange(len(neighbours))
        separation = np.abs(index[:, None] - index)
        self._potential = tensor(potential * (separation >= 4), device)
        self._neighbours = tensor(neighbours, device)
        strands = np.flatnonzero(local.secondary[:, 1] > 0.4)
        self._strands = tensor(strands, device)
        self._may_bond = tensor(separation[np.ix_(strands, strands)] >= 3, device)
        self._radius = 2.2 * len(index) ** 0.38  # of gyration, for a globular protein

    def __call__(self, atoms: Atoms) -> Tensor:
        centred = atoms.cb - atoms.cb.mean(1, keepdim=True)
        contact = touching(_squared_distances(centred, centred))
        energy = -_PAIR / 2 * (contact.flatten(1) @ self._potential.flatten())
        energy = energy + _BURIAL * (contact.sum(2) - self._neighbours).square().sum(1)
        radius = centred.square().sum(0).mean(0).sqrt()
        energy = energy + _COMPACT * len(self._neighbours) * (radius - self._radius).relu()
        donors, acceptors = (atoms.all.index_select(1, 5 * self._strands + atom) for atom in (N, O))
        bonds = self._may_bond / (1 + (_squared_distances(donors, acceptors) / 16).square())
        return energy - _SHEET * (bonds.sum(1).tanh() + bonds.sum(2).tanh()).sum(1)
