"""Restraints from secondary structure, with the figures of CONFOLD (Adhikari et al. 2015)."""

from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from contactscope.folding.energy import Restraint
from contactscope.model.distogram import LocalStructure
from contactscope.model.geometry import CA, N, O, distance_matrix
from contactscope.model.target import runs

# Phi, psi and their standard deviations in degrees; P and A are paired strands, parallel and antiparallel.
_TORSIONS = {
    "H": (-63.47, -41.51, 9.20, 9.84),
    "E": (-118.91, 134.95, 21.73, 17.65),
    "P": (-115.00, 130.96, 20.31, 16.66),
    "A": (-120.89, 136.91, 21.98, 17.39),
}
_WEIGHT = 5.0  # relative to a contact
_MAX_MEAN_LENGTH = 0.97  # of a predicted (cos, sin); this bounds its restraint's weight
_MIN_RUNGS = 3
_MAX_OVERHANG = 2  # residues by which the shorter of two paired strands may pass an end of the longer

# In ångströms.
_HELIX_BOND = 2.99  # N to O
_PARALLEL_BOND = 2.93
_ANTIPARALLEL_BOND = 2.92
_BOND_TOLERANCE = 0.4 * 0.16  # 0.4 standard deviations
_HELIX_CA_DISTANCES = {3: 5.13, 4: 6.16, 5: 8.63}  # by sequence separation
_HELIX_CA_TOLERANCE = 0.15
_STRAND_O_DISTANCE = 4.57  # between consecutive residues
_STRAND_O_TOLERANCE = 0.12
_MAX_PAIRED_DISTANCE = 7.0


class _Ladder(NamedTuple):
    """One way to pair two strands. Ladders sort by their mean distance."""

    mean_distance: float
    """Between the rungs' CA atoms, in ångströms."""
    parallel: bool
    rungs: list[tuple[int, int]]
    """The residues that face each other."""


def predicted_torsions(local: LocalStructure) -> np.ndarray:
    """Returns (L, 2, 2) von Mises restraints on phi and psi: the predicted (cos, sin), scaled to their concentration.

    A mean vector of length r has a concentration of about r (2 - r^2) / (1 - r^2).
    """
    mean_length = np.linalg.norm(local.torsions, axis=-1, keepdims=True).clip(0, _MAX_MEAN_LENGTH)
    return local.torsions * (2 - mean_length**2) / (1 - mean_length**2)


def state_torsions(states: str, coil: np.ndarray) -> np.ndarray:
    """Returns (L, 2, 2) restraints on phi and psi: the typical angles in helices and strands, and `coil` elsewhere."""
    torsions = coil.copy()
    for position, state in enumerate(states):
        if state in _TORSIONS:
            angles, deviations = np.radians(_TORSIONS[state]).reshape(2, 2)
            directions = np.column_stack([np.cos(angles), np.sin(angles)])
            torsions[position] = directions * _WEIGHT / 2 / deviations[:, None]
    return torsions


def _segments(states: str, state: str) -> list[tuple[int, int]]:
    """Returns the start and stop of each run of one state."""
    return runs(np.array(list(states)) == state)


def _hydrogen_bond(donor: int, acceptor: int, distance: float) -> Restraint:
    return Restraint((donor, N), (acceptor, O), distance, _BOND_TOLERANCE, _WEIGHT)


def element_restraints(states: str) -> list[Restraint]:
    """Returns the distances and hydrogen bonds that hold each helix and each strand in shape."""
    restraints = []
    for start, stop in _segments(states, "H"):
        for i in range(start, stop - 4):
            restraints.append(_hydrogen_bond(i + 4, i, _HELIX_BOND))
        for step, distance in _HELIX_CA_DISTANCES.items():
            for i in range(start, stop - step):
                restraints.append(Restraint((i, CA), (i + step, CA), distance, _HELIX_CA_TOLERANCE, _WEIGHT))
    for start, stop in _segments(states, "E"):
        for i in range(start, stop - 1):
            restraints.append(Restraint((i, O), (i + 1, O), _STRAND_O_DISTANCE, _STRAND_O_TOLERANCE, _WEIGHT))
    return restraints


def _closest_ladder(first: range, second: range, ca_distances: np.ndarray) -> _Ladder:
    """Returns the direction and register in which two strands lie closest."""
    length_difference = len(second) - len(first)
    shifts = range(min(0, length_difference) - _MAX_OVERHANG, max(0, length_difference) + _MAX_OVERHANG + 1)
    ladders = []
    for parallel, shift in product((False, True), shifts):
        partners = second if parallel else second[::-1]
        rungs = [(i, partners[k + shift]) for k, i in enumerate(first) if 0 <= k + shift < len(partners)]
        if len(rungs) >= _MIN_RUNGS:
            mean_distance = float(np.mean([ca_distances[rung] for rung in rungs]))
            ladders.append(_Ladder(mean_distance, parallel, rungs))
    return min(ladders)


def _ladder_bonds(ladder: _Ladder, backbone: np.ndarray) -> list[tuple[int, int]]:
    """Returns a ladder's hydrogen bonds, as (donor, acceptor) residues.

    Only every second rung is bonded. Of the even and the odd rungs, those whose bonds are shorter in the model win.
    """

    def bonds_of(rungs: list[tuple[int, int]]) -> list[tuple[int, int]]:
        bonds = []
        for i, j in rungs:
            bonds += [(i, j - 1), (j + 1, i)] if ladder.parallel else [(i, j), (j, i)]
        return [bond for bond in bonds if max(bond) < len(backbone)]

    def mean_length(bonds: list[tuple[int, int]]) -> float:
        return float(np.mean([np.linalg.norm(backbone[donor, N] - backbone[acceptor, O]) for donor, acceptor in bonds]))

    return min(bonds_of(ladder.rungs[::2]), bonds_of(ladder.rungs[1::2]), key=mean_length)


def pair_strands(states: str, backbone: np.ndarray) -> tuple[str, list[Restraint]]:
    """Pairs the strands that lie side by side in an (L, 5, 3) model, closest first.

    Returns the states with paired residues marked P (parallel) or A (antiparallel), and the hydrogen bonds.
    """
    ca_distances = distance_matrix(backbone[:, CA])
    strands = [range(start, stop) for start, stop in _segments(states, "E") if stop - start >= _MIN_RUNGS]
    ladders = [_closest_ladder(first, second, ca_distances) for first, second in combinations(strands, 2)]
    marked = list(states)
    restraints = []
    donors: set[int] = set()
    acceptors: set[int] = set()
    for ladder in sorted(ladders):
        if ladder.mean_distance > _MAX_PAIRED_DISTANCE:
            break
        bonds = _ladder_bonds(ladder, backbone)
        if any(donor in donors or acceptor in acceptors for donor, acceptor in bonds):
            continue
        bond_length = _PARALLEL_BOND if ladder.parallel else _ANTIPARALLEL_BOND
        for donor, acceptor in bonds:
            donors.add(donor)
            acceptors.add(acceptor)
            restraints.append(_hydrogen_bond(donor, acceptor, bond_length))
        for position in np.ravel(ladder.rungs):
            marked[position] = "P" if ladder.parallel else "A"
    return "".join(marked), restraints
