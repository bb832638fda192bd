"""The heavy atoms of each amino acid's side chain, and its χ angles.

A residue with all its atoms is (14, 3): the backbone's five, then those past CB, with NaN in the places left over.
"""

from functools import cache

import numpy as np

from contactscope.model.alphabet import AMINO_ACIDS, STATES
from contactscope.model.geometry import ATOMS, CA, CB, N, dihedral

BACKBONE_ATOMS = len(ATOMS)
HEAVY_ATOMS = 14
MAX_CHIS = 4
SG = BACKBONE_ATOMS
"""The place of cysteine's sulphur."""
DISULFIDE_BOND = 2.04
"""Ångströms."""
_LONGEST_DISULFIDE = 2.5

# The number of χ angles, and the bonds that lead out from CB. The bond that closes a ring is left out.
_TOPOLOGY = {
    "A": (0, ""),
    "C": (1, "CB-SG"),
    "D": (2, "CB-CG CG-OD1 CG-OD2"),
    "E": (3, "CB-CG CG-CD CD-OE1 CD-OE2"),
    "F": (2, "CB-CG CG-CD1 CG-CD2 CD1-CE1 CD2-CE2 CE1-CZ"),
    "G": (0, ""),
    "H": (2, "CB-CG CG-ND1 CG-CD2 ND1-CE1 CD2-NE2"),
    "I": (2, "CB-CG1 CB-CG2 CG1-CD1"),
    "K": (4, "CB-CG CG-CD CD-CE CE-NZ"),
    "L": (2, "CB-CG CG-CD1 CG-CD2"),
    "M": (3, "CB-CG CG-SD SD-CE"),
    "N": (2, "CB-CG CG-OD1 CG-ND2"),
    "P": (2, "CB-CG CG-CD"),
    "Q": (3, "CB-CG CG-CD CD-OE1 CD-NE2"),
    "R": (4, "CB-CG CG-CD CD-NE NE-CZ CZ-NH1 CZ-NH2"),
    "S": (1, "CB-OG"),
    "T": (1, "CB-OG1 CB-CG2"),
    "V": (1, "CB-CG1 CB-CG2"),
    "W": (2, "CB-CG CG-CD1 CG-CD2 CD1-NE1 CD2-CE2 CD2-CE3 CE2-CZ2 CE3-CZ3 CZ2-CH2"),
    "Y": (2, "CB-CG CG-CD1 CG-CD2 CD1-CE1 CD2-CE2 CE1-CZ CZ-OH"),
}

_RING_CLOSURES = {"F": "CE2-CZ", "H": "CE1-NE2", "P": "CD-N", "W": "NE1-CE2 CZ3-CH2", "Y": "CE2-CZ"}


@cache
def atom_names(letter: str) -> tuple[str, ...]:
    """Returns the names of a residue's heavy atoms, in order. An unknown residue ends at CB."""
    _, bonds = _TOPOLOGY.get(letter, (0, ""))
    return ATOMS[:CB] if letter == "G" else (*ATOMS, *(bond.split("-")[1] for bond in bonds.split()))


def bonded_atoms(letter: str, name: str) -> list[str]:
    """Returns the heavy atoms of the same residue that one is bonded to, the one on the way to N first."""
    _, tree = _TOPOLOGY.get(letter, (0, ""))
    bonds = f"N-CA {'' if letter == 'G' else 'CA-CB'} CA-C C-O {tree} {_RING_CLOSURES.get(letter, '')}".split()
    ends = [bond.split("-") for bond in bonds]
    return [first if second == name else second for first, second in ends if name in (first, second)]


def _trees() -> tuple[np.ndarray, np.ndarray]:
    parents, depths = np.zeros((2, STATES, HEAVY_ATOMS), np.int64)
    parents[:, CB], parents[:, CA] = CA, N
    for code, letter in enumerate(AMINO_ACIDS):
        for atom, bond in enumerate(_TOPOLOGY[letter][1].split(), BACKBONE_ATOMS):
            parents[code, atom] = atom_names(letter).index(bond.split("-")[0])
            depths[code, atom] = depths[code, parents[code, atom]] + 1
    return parents, depths


PARENTS, DEPTHS = _trees()
"""(21, 14) by residue code: the atom that each is bonded to on the way to N, and its number of bonds from CB."""
CHI_COUNTS = np.array([*(_TOPOLOGY[letter][0] for letter in AMINO_ACIDS), 0])
"""(21,). The kth χ turns the atoms that are k or more bonds from CB."""
ELEMENTS = np.array(
    [list("".join(name[0] for name in atom_names(letter)).ljust(HEAVY_ATOMS)) for letter in AMINO_ACIDS + "X"]
)
"""(21, 14): C, N, O or S, or a space where there is no atom."""


def all_atoms(backbone: np.ndarray, side_chains: np.ndarray | None) -> np.ndarray:
    """Returns (L, 14, 3) from an (L, 5, 3) backbone and its (L, 9, 3) side chains, if it has any."""
    absent = np.full((len(backbone), HEAVY_ATOMS - BACKBONE_ATOMS, 3), np.nan, backbone.dtype)
    return np.concatenate([backbone, absent if side_chains is None else side_chains], 1)


def ancestors(atoms: np.ndarray, codes: np.ndarray) -> list[np.ndarray]:
    """Returns three (L, 14, 3) arrays for (L, 14, 3) atoms: their parents, and the two atoms before those."""
    rows = np.arange(len(codes))[:, None]
    line = [atoms]
    for _ in range(3):
        line.append(line[-1][rows, PARENTS[codes]])
    return line[1:]


def chi_angles(atoms: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Returns (L, 4) χ angles in radians for (L, 14, 3) atoms; NaN where a residue has none, or lacks an atom."""
    torsions = dihedral(atoms, *ancestors(atoms, codes))
    depths = np.arange(1, MAX_CHIS + 1)
    first_at_depth = (DEPTHS[codes][:, :, None] == depths).argmax(1)
    return np.where(depths <= CHI_COUNTS[codes][:, None], np.take_along_axis(torsions, first_at_depth, 1), np.nan)


def disulfides(atoms: np.ndarray, sequence: str) -> np.ndarray:
    """Returns (count, 2) the cysteines whose sulphurs are bonded, among (L, 14, 3) atoms."""
    cysteines = np.flatnonzero(np.array(list(sequence)) == "C")
    sulphurs = atoms[cysteines, SG]
    is_bonded = np.linalg.norm(sulphurs[:, None] - sulphurs, axis=-1) < _LONGEST_DISULFIDE
    return cysteines[np.argwhere(np.triu(is_bonded, 1))]
