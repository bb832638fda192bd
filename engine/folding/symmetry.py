"""Cyclic and dihedral symmetry about the origin. The main axis is z, and a dihedral group's second is x."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation


def point_groups(copies: int) -> dict[str, np.ndarray]:
    """Returns the groups that this many copies can have, such as C4 and D2, as (copies, 3, 3). The first is no turn."""

    def ring(count: int) -> np.ndarray:
        return Rotation.from_rotvec(np.outer(np.arange(count) * 2 * np.pi / count, [0, 0, 1])).as_matrix()

    groups = {f"C{copies}": ring(copies)}
    if copies % 2 == 0 and copies > 2:
        groups[f"D{copies // 2}"] = np.concatenate([ring(copies // 2), ring(copies // 2) @ np.diag([1.0, -1, -1])])
    return groups


class Symmetry(NamedTuple):
    """Copies of one subunit in a complex. Copy k is at `points @ rotations[k].T`."""

    name: str
    rotations: np.ndarray
    """(copies, 3, 3)"""
    positions: np.ndarray
    """(copies, n) each copy's residues."""

    def spread(self, subunit: np.ndarray, atoms: np.ndarray) -> None:
        """Puts the (n, kinds, 3) subunit and its copies into the complex's (L, kinds, 3) atoms."""
        copies = subunit.reshape(-1, 3) @ self.rotations.mT
        atoms[self.positions] = copies.reshape(len(copies), *subunit.shape)

    def impose(self, atoms: np.ndarray) -> None:
        """Gives each copy in the (L, kinds, 3) atoms the mean shape and place of them all."""
        copies = atoms[self.positions]
        turned_back = copies.reshape(len(copies), -1, 3) @ self.rotations
        self.spread(turned_back.mean(0).reshape(copies.shape[1:]), atoms)
