"""A batch of backbones as torch tensors, for computing energies and their gradients.

Points are (3, n, models): the axis comes first, so that every operation runs over long contiguous rows. The free
variables are the main chain N, CA, C, N, ...; O and CB follow from it, which makes every residue an L-amino acid.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from engine.model.geometry import ATOMS, CB_COEFFICIENTS

ATOMS_PER_RESIDUE = len(ATOMS)
MAIN_CHAIN_ATOMS = 3  # N, CA and C

# Ideal geometry, from Engh & Huber (1991).
BONDS = np.array([1.458, 1.525, 1.329])
"""N-CA, CA-C and C-N, in ångströms."""
ANGLES = np.radians([111.2, 116.2, 121.7])
"""At CA, C and N."""
_CARBONYL_BOND = 1.231


def cross(a: Tensor, b: Tensor) -> Tensor:
    """Returns the cross products of (3, ...) vectors."""
    return torch.linalg.cross(a, b, dim=0)


def norm(vectors: Tensor) -> Tensor:
    """Returns the lengths of (3, ...) vectors, kept just above zero so that their gradient is finite."""
    return ((vectors * vectors).sum(0) + 1e-6).sqrt()


def unit(vectors: Tensor) -> Tensor:
    """Returns (3, ...) vectors scaled to length 1."""
    return vectors / norm(vectors)


class Atoms(NamedTuple):
    """The coordinates that energy terms read, in ångströms."""

    chain: Tensor
    """(3, 3 L, models): N, CA and C of each residue in turn."""
    all: Tensor
    """(3, 5 L, models): N, CA, C, O and CB of each residue in turn. Glycine's CB is its CA."""
    cb: Tensor
    """(3, L, models)"""
    frames: Tensor
    """(3 axes, 3, L, models), as in `geometry.frames`."""

    @classmethod
    def of(cls, chain: Tensor, has_cb: Tensor, chain_starts: Sequence[int] = (0,)) -> "Atoms":
        """Returns a main chain's atoms, with O and CB placed ideally. `has_cb` is (L, 1): 0 for glycine, else 1."""
        n, ca, c = chain.unflatten(1, (-1, MAIN_CHAIN_ATOMS)).unbind(2)
        n_to_ca = ca - n
        ca_to_c = c - ca
        normal = cross(n_to_ca, ca_to_c)
        ca_to_cb = CB_COEFFICIENTS[0] * normal + CB_COEFFICIENTS[1] * n_to_ca + CB_COEFFICIENTS[2] * ca_to_c

        # O lies on the bisector of the angle at C. A chain's last residue has no next N, so its own N-CA stands in.
        next_n_to_c = torch.cat([c[:, :-1] - n[:, 1:], -n_to_ca[:, -1:]], 1)
        for start in chain_starts[1:]:
            next_n_to_c[:, start - 1] = -n_to_ca[:, start - 1]
        o = c + _CARBONYL_BOND * unit(unit(ca_to_c) + unit(next_n_to_c))
        cb = ca + ca_to_cb * has_cb

        along = unit(ca_to_cb)
        across = unit(cross(n_to_ca, ca_to_cb))
        atoms = torch.stack([n, ca, c, o, cb], 2).flatten(1, 2)
        frames = torch.stack([along, cross(across, along), across])
        return cls(chain, atoms, cb, frames)

    def backbones(self) -> np.ndarray:
        """Returns the coordinates as (models, L, 5, 3), the layout used outside this package."""
        by_residue = self.all.detach().unflatten(1, (-1, ATOMS_PER_RESIDUE))
        return by_residue.permute(3, 1, 2, 0).cpu().numpy()


def build_chains(torsions: np.ndarray) -> np.ndarray:
    """Returns ideal main chains, (models, L, 3, 3), with trans peptides and (models, L, 2) phi and psi in radians."""
    models, length, _ = torsions.shape
    omega = np.full((models, length, 1), np.pi)
    dihedrals = np.concatenate([torsions, omega], -1).reshape(models, -1)
    frame = np.tile(np.eye(3), (models, 1, 1))
    points = [np.zeros((models, 3))]
    for bond in range(MAIN_CHAIN_ATOMS * length - 1):
        forward, up, side = frame.transpose(1, 0, 2)
        points.append(points[-1] + BONDS[bond % MAIN_CHAIN_ATOMS] * forward)
        up, side = _rotated(up, side, dihedrals[:, bond, None])
        forward, up = _rotated(forward, up, np.pi - ANGLES[bond % MAIN_CHAIN_ATOMS])
        frame = np.stack([forward, up, side], 1)
    return np.stack(points, 1).reshape(models, length, MAIN_CHAIN_ATOMS, 3)


def _rotated(first: np.ndarray, second: np.ndarray, angle: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns two perpendicular axes turned in their plane, from the first towards the second."""
    cos, sin = np.cos(angle), np.sin(angle)
    return cos * first + sin * second, cos * second - sin * first
