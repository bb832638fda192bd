"""A residue's hydrogens: their IUPAC names, the groups that NMR programs name them by, and where they lie."""

import re
from functools import cache

import numpy as np

from contactscope.model.geometry import C
from contactscope.model.side_chains import atom_names, bonded_atoms

# The side chain's heavy atoms that have hydrogens, each with how many.
_CARRIERS = {
    "A": "CB:3",
    "C": "CB:2 SG:1",
    "D": "CB:2",
    "E": "CB:2 CG:2",
    "F": "CB:2 CD1:1 CD2:1 CE1:1 CE2:1 CZ:1",
    "H": "CB:2 ND1:1 CD2:1 CE1:1 NE2:1",
    "I": "CB:1 CG1:2 CG2:3 CD1:3",
    "K": "CB:2 CG:2 CD:2 CE:2 NZ:3",
    "L": "CB:2 CG:1 CD1:3 CD2:3",
    "M": "CB:2 CG:2 CE:3",
    "N": "CB:2 ND2:2",
    "P": "CB:2 CG:2 CD:2",
    "Q": "CB:2 CG:2 NE2:2",
    "R": "CB:2 CG:2 CD:2 NE:1 NH1:2 NH2:2",
    "S": "CB:2 OG:1",
    "T": "CB:1 OG1:1 CG2:3",
    "V": "CB:1 CG1:3 CG2:3",
    "W": "CB:2 CD1:1 NE1:1 CE3:1 CZ2:1 CZ3:1 CH2:1",
    "Y": "CB:2 CD1:1 CD2:1 CE1:1 CE2:1 OH:1",
}
_ALIASES = {"HN": "H", "QR": "H[DEZ]*", "OT1": "O", "O1": "O"}
_OWN_ALIASES = {"ICD": "CD1", "IQG": "HG1*", "IMG": "HG2*", "TMG": "HG2*", "TQG": "HG2*", "YQR": "H[DE]*"}
"""By the amino acid's letter and the name."""
_CARBON_BOND, _OTHER_BOND = 1.09, 1.0  # ångströms
_TETRAHEDRAL = np.radians(109.5)


@cache
def hydrogens(letter: str) -> dict[str, tuple[str, int, int]]:
    """Returns, by name, each hydrogen's heavy atom, its place among that atom's hydrogens, and how many those are."""
    backbone = {"G": "N:1 CA:2", "P": "CA:1"}.get(letter, "N:1 CA:1")
    found: dict[str, tuple[str, int, int]] = {}
    for carrier, count in (entry.split(":") for entry in f"{backbone} {_CARRIERS.get(letter, '')}".split()):
        is_methylene = count == "2" and carrier.startswith("C")
        suffixes = [""] if count == "1" else "23" if is_methylene else "123"[: int(count)]
        found |= {f"H{carrier[1:]}{suffix}": (carrier, place, int(count)) for place, suffix in enumerate(suffixes)}
    return found


@cache
def atoms_named(letter: str, name: str) -> tuple[str, ...]:
    """Returns the IUPAC names of the atoms that a name stands for; none if the residue lacks them.

    It takes CYANA's and NMR-STAR's pseudo-atoms, XPLOR's and NEF's wildcards, and "" for the whole residue. A
    hydrogen that has no stereo-assignment, such as HBx, stands for both.
    """
    known = (*atom_names(letter), *hydrogens(letter))
    if not name:
        return known
    name = re.sub(r"(?<=..)[xy]", "#", name).upper()
    name = re.sub(r"^(\d)(H.*)", r"\2\1", name)
    name = _OWN_ALIASES.get(letter + name) or _ALIASES.get(name) or re.sub(r"^(QQ|Q|M)(.+)", r"H\2*", name)
    if name == "CB" and letter == "G":
        return ("CA",)
    if name in known:
        return (name,)
    if name.endswith("1") and f"{name[:-1]}3" in known:  # XPLOR numbers a methylene's hydrogens 1 and 2
        return (f"{name[:-1]}3",)
    if not re.fullmatch(r"([A-Z\d*#%+]|\[[A-Z]+\])+", name):
        return ()
    pattern = re.sub(r"[*#%+]+", lambda marks: ".*" if "*" in marks[0] else r"\d*", name)
    is_group = name.startswith("H") and len(name) > 1  # such as HD1 for a leucine's methyl
    return tuple(atom for atom in known if re.fullmatch(pattern + r"\d*" * is_group, atom))


def heavy_atom_of(letter: str, name: str) -> str:
    """Returns the atom that a hydrogen is on, or a heavy atom itself."""
    return hydrogens(letter)[name][0] if name in hydrogens(letter) else name


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def atom_points(atoms: np.ndarray, positions: np.ndarray, letter: str, name: str) -> np.ndarray:
    """Returns (..., n, 3) one atom of each of n residues of one amino acid, from (..., L, 14, 3) heavy atoms.

    A hydrogen is built with ideal geometry. A methyl is staggered, and a hydroxyl's lies at the centre of its circle.
    """

    def heavy(own: str) -> np.ndarray:
        return atoms[..., positions, atom_names(letter).index(own), :]

    if name not in hydrogens(letter):
        return heavy(name)
    carrier, place, count = hydrogens(letter)[name]
    centre = heavy(carrier)
    neighbours = bonded_atoms(letter, carrier)
    bonds = [_unit(heavy(neighbour) - centre) for neighbour in neighbours]
    if carrier == "N":
        to_previous = atoms[..., positions - 1, C, :] - centre
        is_bonded = np.linalg.norm(to_previous, axis=-1, keepdims=True) < 2
        bonds.append(np.where(is_bonded, _unit(to_previous), np.nan))
    away = -_unit(np.sum(bonds, axis=0))
    if len(bonds) > 1 and count == 1:
        direction = away
    elif len(bonds) > 1:
        side = _unit(np.cross(bonds[0], bonds[1])) * (1 if place else -1)
        direction = np.cos(_TETRAHEDRAL / 2) * away + np.sin(_TETRAHEDRAL / 2) * side
    elif count == 1:
        direction = -np.cos(_TETRAHEDRAL) * away
    else:
        before = heavy(bonded_atoms(letter, neighbours[0])[0])
        normal = _unit(np.cross(away, before - centre))
        cis = np.cross(normal, away)
        tilt = np.pi - _TETRAHEDRAL if count == 3 else np.pi / 3
        turn = np.pi + 2 * np.pi * place / 3 if count == 3 else np.pi * place
        direction = np.cos(tilt) * away + np.sin(tilt) * (np.cos(turn) * cis + np.sin(turn) * normal)
    return centre + direction * (_CARBON_BOND if carrier.startswith("C") else _OTHER_BOND)
