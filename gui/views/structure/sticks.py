"""Side chains as sticks, in pieces for the painter of the backbone."""

import numpy as np

from contactscope.gui.theme import rgb
from contactscope.gui.views.structure.cartoon import Pieces
from contactscope.model.alphabet import encode
from contactscope.model.geometry import CA, CB, N, distance_matrix
from contactscope.model.side_chains import ELEMENTS, HEAVY_ATOMS

_ELEMENT_COLOURS = {"C": "#7d8a4a", "N": "#3050f8", "O": "#ff2a2a", "S": "#e6c200"}
_RADIUS = 0.24  # ångströms
_LONGEST_BOND = 1.95
_LONGEST_DISULFIDE = 2.3


def sticks(atoms: np.ndarray, sequence: str) -> Pieces:
    """Returns the bonds of some residues' (n, 14, 3) atoms from CA outwards, each half in its atom's colour."""
    is_drawn = np.isfinite(atoms[..., 0]) & np.isin(np.arange(HEAVY_ATOMS), [CA, *range(CB, HEAVY_ATOMS)])
    is_drawn[:, N] = np.isfinite(atoms[:, N, 0]) & (np.array(list(sequence), str) == "P")
    is_drawn &= ELEMENTS[encode(sequence)] != " "
    points = atoms[is_drawn]
    elements = ELEMENTS[encode(sequence)][is_drawn]
    residues = is_drawn.nonzero()[0]
    distances = distance_matrix(points)
    is_sulphur = elements == "S"
    is_bond = (distances < _LONGEST_BOND) & (residues[:, None] == residues)
    is_bond |= (distances < _LONGEST_DISULFIDE) & is_sulphur[:, None] & is_sulphur
    own, other = np.nonzero(is_bond & (distances > 0))
    ends = np.stack([points[own], (points[own] + points[other]) / 2], 1)
    colours = np.array([rgb(_ELEMENT_COLOURS[element]) for element in elements[own]], float).reshape(-1, 3)
    return Pieces(ends, np.zeros_like(ends), np.full(len(own), _RADIUS), colours)
