"""The chains that have all their heavy atoms, and what is measured on them: ideal geometry and a rotamer library."""

import csv
from typing import NamedTuple

import numpy as np

from contactscope.model.alphabet import AMINO_ACIDS, STATES, encode
from contactscope.model.geometry import CB, angle, dihedral
from contactscope.model.side_chains import CHI_COUNTS, DEPTHS, HEAVY_ATOMS, MAX_CHIS, ancestors, chi_angles
from lab.data.chains import DATA

_STAGGERED = (60, 180, 300)
# The wells, in degrees, of the χ angles that are not staggered, by amino acid and χ's number.
_WELLS = {
    ("D", 2): (0, 60, 120),
    ("E", 3): (0, 60, 120),
    ("F", 2): (90, 160),
    ("Y", 2): (90, 160),
    ("H", 2): (80, 180, 280),
    ("W", 2): (0, 90, 260),
    ("N", 2): (0, 60, 120, 180, 240, 300),
    ("Q", 3): (40, 130, 230, 320),
    ("R", 4): (90, 180, 270),
    ("P", 1): (30, 330),
    ("P", 2): (0,),
}
_SYMMETRIC = (("D", 2), ("E", 3), ("F", 2), ("Y", 2))  # a half turn swaps two like atoms
_RAREST = 0.002  # share of an amino acid's side chains, for a rotamer to be in the library


def _symmetries() -> np.ndarray:
    folds = np.ones((STATES, MAX_CHIS))
    for letter, number in _SYMMETRIC:
        folds[AMINO_ACIDS.index(letter), number - 1] = 2
    return folds


SYMMETRIES = _symmetries()
"""(21, 4) how often in a full turn each χ angle gives the same side chain."""


class FullChain(NamedTuple):
    """The residues of one chain that have a whole backbone."""

    sequence: str
    atoms: np.ndarray
    """(L, 14, 3) ångströms, NaN where absent."""

    @property
    def codes(self) -> np.ndarray:
        """(L,) amino acids."""
        return encode(self.sequence)

    @property
    def chis(self) -> np.ndarray:
        """(L, 4) radians, NaN where unknown."""
        return chi_angles(self.atoms, self.codes)


def full_chains(split: str) -> list[FullChain]:
    """Returns the chains of the "train" or the "valid" split."""
    members = []
    with open(DATA / "side-chains" / "chains.tsv", newline="") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["split"] == split]
    with np.load(DATA / "side-chains" / "atoms.npz") as arrays:
        for row in rows:
            atoms = arrays[row["id"]].astype(np.float32)
            is_whole = np.isfinite(atoms[:, :CB]).all((1, 2))
            members.append(FullChain("".join(np.array(list(row["sequence"]))[is_whole]), atoms[is_whole]))
    return members


def joined(members: list[FullChain]) -> FullChain:
    """Returns the chains' residues end to end."""
    return FullChain(
        "".join(member.sequence for member in members), np.concatenate([member.atoms for member in members])
    )


def circular_mean(angles: np.ndarray) -> np.ndarray:
    """Returns the mean of radians along the first axis, leaving out NaN."""
    return np.angle(np.nansum(np.exp(1j * angles), 0))


def ideal_geometry(residues: FullChain) -> np.ndarray:
    """Returns (21, 14, 3) each side-chain atom's median bond, angle and torsion. A torsion that χ turns is less χ."""
    atoms = residues.atoms
    codes = residues.codes
    chis = residues.chis
    parents, grandparents, third = ancestors(atoms, codes)
    bonds = np.linalg.norm(atoms - parents, axis=-1)
    angles = angle(atoms, parents, grandparents)
    torsions = dihedral(atoms, parents, grandparents, third)
    geometry = np.zeros((STATES, HEAVY_ATOMS, 3))
    for code, atom in np.argwhere(DEPTHS):
        own = codes == code
        depth = DEPTHS[code, atom]
        offsets = torsions[own, atom] - (chis[own, depth - 1] if depth <= CHI_COUNTS[code] else 0)
        middle = circular_mean(offsets)
        middle += np.nanmedian(np.angle(np.exp(1j * (offsets - middle))))
        geometry[code, atom] = np.nanmedian(bonds[own, atom]), np.nanmedian(angles[own, atom]), middle
    return geometry


def wells_of(codes: np.ndarray, chis: np.ndarray) -> np.ndarray:
    """Returns (L, 4) the well nearest to each χ angle: 0 for one that the residue lacks, and -1 for one unknown."""
    wells = np.zeros(chis.shape, int)
    for code, letter in enumerate(AMINO_ACIDS):
        for chi in range(CHI_COUNTS[code]):
            own = chis[codes == code, chi]
            centres = np.radians(_WELLS.get((letter, chi + 1), _STAGGERED))
            nearest = np.cos(SYMMETRIES[code, chi] * (own[:, None] - centres)).argmax(1)
            wells[codes == code, chi] = np.where(np.isnan(own), -1, nearest)
    return wells


class Library(NamedTuple):
    """The rotamers that are not rare, in the order of their amino acids."""

    codes: np.ndarray
    wells: np.ndarray
    chis: np.ndarray
    shares: np.ndarray


def rotamer_library(residues: FullChain) -> Library:
    """Returns the rotamers seen in these residues, with their mean χ angles, and one for an unknown residue."""
    codes = residues.codes
    chis = residues.chis
    wells = wells_of(codes, chis)
    rows = []
    for code in range(len(AMINO_ACIDS)):
        own = (codes == code) & (wells >= 0).all(1)
        for kind in np.unique(wells[own], axis=0):
            members = chis[own][(wells[own] == kind).all(1)]
            if (share := len(members) / own.sum()) >= _RAREST:
                rows.append((code, kind, circular_mean(members * SYMMETRIES[code]) / SYMMETRIES[code], share))
    rows.append((len(AMINO_ACIDS), np.zeros(MAX_CHIS, int), np.zeros(MAX_CHIS), 1.0))
    return Library(*map(np.array, zip(*rows, strict=True)))
