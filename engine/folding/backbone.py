"""A batch of backbones as torch sees them.

Points are (3, n, models): the axis comes first, so that every operation runs over long contiguous rows. The free
variables are the main chain N, CA, C, N, ...; O and CB follow from it, which makes every residue an L-amino acid.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from engine.model.geometry import CB_COEFFICIENTS

# Engh & Huber (1991): N-CA, CA-C and C-N; the angles at CA, C and N; and C=O.
BONDS = np.array([1.458, 1.525, 1.329])
ANGLES = np.radians([111.2, 116.2, 121.7])
_CARBONYL = 1.231


def cross(a: Tensor, b: Tensor) -> Tensor:
    return torch.linalg.cross(a, b, dim=0)


def norm(vectors: Tensor) -> Tensor:
    return ((vectors * vectors).sum(0) + 1e-6).sqrt()


def unit(vectors: Tensor) -> Tensor:
    return vectors / norm(vectors)


class Atoms(NamedTuple):
    chain: Tensor
    """(3, 3 L, models)"""
    all: Tensor
    """(3, 5 L, models): N, CA, C, O and CB of each residue in turn. Glycine's CB is its CA."""
    cb: Tensor
    """(3, L, models)"""
    frames: Tensor
    """(3 axes, 3, L, models), as in `geometry.frames`."""

    @classmethod
    def of(cls, chain: Tensor, has_cb: Tensor) -> "Atoms":
        n, ca, c = chain.unflatten(1, (-1, 3)).unbind(2)
        from_n, to_c = ca - n, c - ca
        normal = cross(from_n, to_c)
        side = CB_COEFFICIENTS[0] * normal + CB_COEFFICIENTS[1] * from_n + CB_COEFFICIENTS[2] * to_c
        from_next = torch.cat([c[:, :-1] - n[:, 1:], -from_n[:, -1:]], 1)
        o = c + _CARBONYL * unit(unit(to_c) + unit(from_next))
        cb, along, across = ca + side * has_cb, unit(side), unit(cross(from_n, side))
        atoms = torch.stack([n, ca, c, o, cb], 2).flatten(1, 2)
        return cls(chain, atoms, cb, torch.stack([along, cross(across, along), across]))

    def backbones(self) -> np.ndarray:
        """(models, L, 5, 3)"""
        return self.all.detach().unflatten(1, (-1, 5)).permute(3, 1, 2, 0).cpu().numpy()


def build_chains(torsions: np.ndarray) -> np.ndarray:
    """Ideal main chains (models, L, 3, 3) from phi and psi (models, L, 2)."""
    models, length, _ = torsions.shape
    twists = np.concatenate([torsions, np.full((models, length, 1), np.pi)], -1).reshape(models, -1)
    frame, points = np.tile(np.eye(3), (models, 1, 1)), [np.zeros((models, 3))]
    for atom in range(3 * length - 1):
        forward, up, side = frame.transpose(1, 0, 2)
        points.append(points[-1] + BONDS[atom % 3] * forward)
        twist, bend = twists[:, atom, None], np.pi - ANGLES[atom % 3]
        up, side = np.cos(twist) * up + np.sin(twist) * side, np.cos(twist) * side - np.sin(twist) * up
        frame = np.stack(
            [np.cos(bend) * forward + np.sin(bend) * up, np.cos(bend) * up - np.sin(bend) * forward, side], 1
        )
    return np.stack(points, 1).reshape(models, length, 3, 3)
