"""Finds the cysteines that hold a metal, as in zinc fingers and iron-sulphur proteins. They form no disulfide."""

from itertools import combinations

import numpy as np

from contactscope.model.alphabet import AMINO_ACIDS
from contactscope.model.geometry import CB, distance_matrix

_CYSTEINE, _HISTIDINE = AMINO_ACIDS.index("C"), AMINO_ACIDS.index("H")
_WIDEST = np.array([9.5, 9.0, 9.2])  # ångströms between two ligands' CB atoms, by how many of the two are cysteines
_WIDEST_AROUND_ONE_ION = 7.3  # between cysteines; those of an iron-sulphur cluster lie further apart
_DISULFIDE = 4.5
_PAIRINGS = (((0, 1), (2, 3)), ((0, 2), (1, 3)), ((0, 3), (1, 2)))


def _is_site(cysteines: np.ndarray, distances: np.ndarray) -> bool:
    """Returns whether four ligands that lie together hold a metal, given those of them that are cysteines, in order.

    A metal is gripped by knuckles, CxxC or CxxxxC. Two disulfides can be stacked as closely, but each is a tight pair.
    """
    steps = np.diff(cysteines)
    knuckles = int(np.isin(steps, (3, 5)).sum())
    is_compact = distances.max(initial=0) < _WIDEST_AROUND_ONE_ION
    if len(cysteines) < 4:
        return bool(knuckles and is_compact)
    are_two_disulfides = any(
        all(distances[i, j] < _DISULFIDE and cysteines[j] - cysteines[i] > 5 for i, j in pairing)
        for pairing in _PAIRINGS
    )
    has_two_grips = knuckles > 1 or (is_compact and (steps <= 6).sum() > 1)
    return bool((steps == 3).sum() > 1 or (3 in steps and has_two_grips and not are_two_disulfides))


def metal_cysteines(backbone: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Returns (L,) the cysteines of an (L, 5, 3) backbone that lie with three more cysteines or histidines."""
    candidates = np.flatnonzero(np.isin(codes, (_CYSTEINE, _HISTIDINE)))
    is_cysteine = codes[candidates] == _CYSTEINE
    distances = distance_matrix(backbone[candidates, CB])
    are_near = distances < _WIDEST[np.add.outer(is_cysteine, is_cysteine, dtype=int)]
    holds_metal = np.zeros(len(codes), bool)
    for first, row in enumerate(np.triu(are_near, 1)):
        for others in combinations(np.flatnonzero(row), 3):
            site = np.array([first, *others])
            own = site[is_cysteine[site]]
            if are_near[np.ix_(site, site)].all() and _is_site(candidates[own], distances[np.ix_(own, own)]):
                holds_metal[candidates[own]] = True
    return holds_metal
