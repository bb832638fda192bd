"""The chains that have a structure and a profile, but no alignment. All are for training."""

import csv
from dataclasses import dataclass

import numpy as np

from engine.model.alphabet import encode
from engine.model.geometry import CA, ideal_cb
from lab.chains import DATA

_ANGSTROMS_A_STEP = 0.04
_ACCESSIBILITY_SCALE = 0.26 / 0.22 / 50  # it is stored times 50, and its mean is 0.22 where that of `train` is 0.26


@dataclass(frozen=True, eq=False)
class ProfileChain:
    """A chain of the `pdb` set, with its arrays as they are stored."""

    cluster: str
    sequence: str
    secondary: str
    steps: np.ndarray
    """(L, 4, 3) int8, from each atom to the next through N, CA, C and O."""
    stored_accessibility: np.ndarray
    """(L,) uint8."""
    roots: np.ndarray
    """(L, 20) uint8, proportional to the square root of each amino acid's frequency."""

    def __len__(self) -> int:
        return len(self.sequence)

    @property
    def main_chain(self) -> np.ndarray:
        """(L, 4, 3) ångströms: N, CA, C and O."""
        return _ANGSTROMS_A_STEP * self.steps.reshape(-1, 3).cumsum(0).reshape(-1, 4, 3)

    @property
    def backbone(self) -> np.ndarray:
        """(L, 5, 3) ångströms, with an ideal CB. Glycine's CB is its CA."""
        main_chain = self.main_chain
        is_glycine = encode(self.sequence) == encode("G")
        cb = np.where(is_glycine[:, None], main_chain[:, CA], ideal_cb(main_chain))
        return np.concatenate([main_chain, cb[:, None]], 1).astype(np.float32)

    @property
    def accessibility(self) -> np.ndarray:
        """(L,) relative solvent accessibility."""
        return (self.stored_accessibility * _ACCESSIBILITY_SCALE).clip(0, 1)

    @property
    def profile(self) -> np.ndarray:
        """(L, 21) frequencies, with none for the gap."""
        squares = np.pad(self.roots.astype(float) ** 2 + 1e-3, ((0, 0), (0, 1)))
        return squares / squares.sum(1, keepdims=True)


def profile_chains() -> list[ProfileChain]:
    """Returns every chain of the set."""
    folder = DATA / "pdb"
    with open(folder / "chains.tsv", newline="") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    ends = np.cumsum([int(row["length"]) for row in rows])[:-1]
    backbones = np.load(folder / "backbones.npz")
    arrays = (backbones["steps"], backbones["accessibility"], np.load(folder / "profiles.npz")["roots"])
    return [
        ProfileChain(row["cluster"], row["sequence"], row["secondary"], *own)
        for row, *own in zip(rows, *(np.split(array, ends) for array in arrays), strict=True)
    ]
