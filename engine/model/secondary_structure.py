"""A backbone's helices and strands, from its hydrogen bonds (Kabsch & Sander 1983)."""

from typing import NamedTuple

import numpy as np

from contactscope.model.geometry import BONDED_CA_DISTANCE, CA, C, N, O, distance_matrix
from contactscope.model.target import runs

_COUPLING = 27.9  # kcal Å / mol, between the partial charges of N-H and C=O
_WEAKEST_BOND = -0.5  # kcal / mol
_FURTHEST_CA = 9  # ångströms
_TURN = 4  # residues, in an alpha helix


class StrandPair(NamedTuple):
    """Two strands that lie side by side."""

    first: range
    second: range
    is_parallel: bool


def hydrogen_bonds(backbone: np.ndarray, sequence: str) -> set[tuple[int, int]]:
    """Returns the residues whose C=O and N-H are bonded, in that order. The (L, 5, 3) backbone has all its atoms."""
    n, ca, c, o = (backbone[:, atom] for atom in (N, CA, C, O))
    acceptors, donors = np.nonzero(distance_matrix(ca) <= _FURTHEST_CA)
    has_hydrogen = np.append(False, np.linalg.norm(np.diff(ca, axis=0), axis=1) < BONDED_CA_DISTANCE)
    has_hydrogen &= np.array(list(sequence)) != "P"
    is_tried = has_hydrogen[donors] & (donors != acceptors) & (donors != acceptors + 1)
    acceptors, donors = acceptors[is_tried], donors[is_tried]
    h = n + np.roll((c - o) / np.linalg.norm(c - o, axis=1, keepdims=True), 1, 0)
    energies = sum(
        sign * _COUPLING / np.linalg.norm(first[acceptors] - second[donors], axis=1)
        for first, second, sign in ((o, n, 1), (c, h, 1), (o, h, -1), (c, n, -1))
    )
    return set(
        zip(*(residues[np.less(energies, _WEAKEST_BOND)].tolist() for residues in (acceptors, donors)), strict=True)
    )


def helices(bonds: set[tuple[int, int]], length: int) -> list[range]:
    """Returns the stretches within two or more successive turns."""
    is_helix = np.zeros(length, bool)
    for i, j in bonds:
        if j == i + _TURN and (i - 1, j - 1) in bonds:
            is_helix[i:j] = True
    return [range(*run) for run in runs(is_helix)]


def strand_pairs(bonds: set[tuple[int, int]]) -> list[StrandPair]:
    """Returns the ladders of two or more successive bridges."""
    bridges = set()
    for i, j in bonds:
        if (j, i) in bonds:
            bridges.add((min(i, j), max(i, j), False))
        if (j - 2, i + 2) in bonds:
            bridges.add((min(i + 1, j - 1), max(i + 1, j - 1), False))
        if (j, i + 2) in bonds:
            bridges.add((min(i + 1, j), max(i + 1, j), True))
    bridges = {bridge for bridge in bridges if bridge[1] - bridge[0] > 2}
    ladders = []
    for i, j, is_parallel in sorted(bridges):
        step = 1 if is_parallel else -1
        rungs = 1
        while (i + rungs, j + step * rungs, is_parallel) in bridges:
            rungs += 1
        if rungs > 1 and (i - 1, j - step, is_parallel) not in bridges:
            start = j if is_parallel else j - rungs + 1
            ladders.append(StrandPair(range(i, i + rungs), range(start, start + rungs), is_parallel))
    return ladders


def observed_states(backbone: np.ndarray, sequence: str) -> np.ndarray:
    """Returns (L,) H, E or C for each residue of a backbone, which is NaN where absent. A bulge counts as strand."""
    with np.errstate(divide="ignore", invalid="ignore"):  # atoms may lie on one another
        bonds = hydrogen_bonds(backbone, sequence)
    is_strand = np.zeros(len(backbone), bool)
    for pair in strand_pairs(bonds):
        is_strand[[*pair.first, *pair.second]] = True
    is_strand[1:-1] |= is_strand[:-2] & is_strand[2:]
    states = np.where(is_strand, "E", "C")
    for helix in helices(bonds, len(backbone)):
        states[helix.start : helix.stop] = "H"
    return states
