"""Side chains and ligands as sticks, coloured by element."""

from collections.abc import Sequence

import numpy as np

from contactscope.graphics.mesh import Mesh, joined, rods
from contactscope.model.alphabet import encode
from contactscope.model.geometry import CA, CB, N
from contactscope.model.side_chains import ELEMENTS, HEAVY_ATOMS
from contactscope.model.structure import Ligand

_COLOURS = {
    "N": (48, 80, 248),
    "O": (255, 42, 42),
    "S": (230, 194, 0),
    "P": (255, 128, 0),
    "F": (120, 210, 110),
    "Cl": (40, 200, 70),
    "Br": (166, 41, 41),
    "I": (148, 0, 148),
    "Se": (255, 161, 0),
    "B": (255, 181, 181),
}
_METAL_COLOUR = (140, 110, 190)
_LARGE_ELEMENTS = ("S", "P", "Cl", "Br", "I", "Se")

# In ångströms.
_STICK_RADIUS = 0.26
_ION_RADIUS = 0.9
_SMALL_REACH = 0.88  # two atoms are bonded if they are nearer than their reaches together
_LARGE_REACH = 1.2


def _sticks(points: np.ndarray, elements: np.ndarray, owners: np.ndarray, carbon: Sequence[int]) -> Mesh:
    """Returns the bonds among (n, 3) atoms, each half in its atom's colour. Metals and lone atoms are balls."""
    from scipy.spatial import KDTree  # slow to import

    palette = {**_COLOURS, "C": tuple(carbon)}
    colours = np.array([palette.get(element, _METAL_COLOUR) for element in elements]).reshape(-1, 3)
    reaches = np.where(np.isin(elements, _LARGE_ELEMENTS), _LARGE_REACH, _SMALL_REACH)
    pairs = KDTree(points).query_pairs(2 * _LARGE_REACH, output_type="ndarray")
    lengths = np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)
    bonds = pairs[(lengths < reaches[pairs].sum(1)) & np.isin(elements, list(palette))[pairs].all(1)]
    own, other = np.concatenate([bonds, bonds[:, ::-1]]).T
    lone = np.setdiff1d(np.arange(len(points)), own)
    halves = np.stack([points[own], (points[own] + points[other]) / 2], 1)
    ball_radii = np.where(elements[lone] == "C", 2 * _STICK_RADIUS, _ION_RADIUS)
    balls = rods(points[lone, None].repeat(2, 1), ball_radii, colours[lone], owners[lone])
    return joined([rods(halves, _STICK_RADIUS, colours[own], owners[own]), balls])


def side_chain_sticks(atoms: np.ndarray, sequence: str, owners: np.ndarray, carbon: Sequence[int]) -> Mesh:
    """Returns some residues' (n, 14, 3) atoms from CA outwards, with carbon in this RGB. `owners` is (n,)."""
    elements = ELEMENTS[encode(sequence)]
    is_drawn = np.tile(np.isin(np.arange(HEAVY_ATOMS), [CA, *range(CB, HEAVY_ATOMS)]), (len(atoms), 1))
    is_drawn[:, N] = np.array(list(sequence), str) == "P"
    is_drawn &= np.isfinite(atoms[..., 0]) & (elements != " ")
    return _sticks(atoms[is_drawn], elements[is_drawn], owners[is_drawn.nonzero()[0]], carbon)


def ligand_sticks(ligands: Sequence[Ligand], first_owner: int, carbon: Sequence[int]) -> Mesh:
    """Returns the ligands, with carbon in this RGB. Their owners count on from `first_owner`."""
    points = np.concatenate([np.zeros((0, 3)), *(ligand.points for ligand in ligands)])
    elements = np.array([element for ligand in ligands for element in ligand.elements], str)
    owners = first_owner + np.arange(len(ligands)).repeat([len(ligand.elements) for ligand in ligands])
    return _sticks(points, elements, owners, carbon)
