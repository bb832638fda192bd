"""Restraints from secondary structure, with the figures of CONFOLD (Adhikari et al. 2015)."""

from itertools import combinations, product

import numpy as np

from engine.model.distogram import LocalStructure
from engine.model.geometry import CA, N, O, distance_matrix
from engine.model.target import runs

Restraint = tuple[int, int, float, float, float]
"""As `energy.Distances` takes them."""

# Phi, psi and their standard deviations in degrees; P and A are paired strands, parallel and antiparallel.
_TORSIONS = {
    "H": (-63.47, -41.51, 9.20, 9.84),
    "E": (-118.91, 134.95, 21.73, 17.65),
    "P": (-115.00, 130.96, 20.31, 16.66),
    "A": (-120.89, 136.91, 21.98, 17.39),
}
_TOLERANCE = 0.4  # standard deviations
_WEIGHT = 5.0  # relative to a contact
_PAIRED_DISTANCE = 7.0


def predicted_torsions(local: LocalStructure) -> np.ndarray:
    """(L, 2, 2) von Mises restraints that have the predicted mean vectors."""
    certainty = np.linalg.norm(local.torsions, axis=-1, keepdims=True).clip(0, 0.97)
    return local.torsions * (2 - certainty**2) / (1 - certainty**2)


def state_torsions(states: str, coil: np.ndarray) -> np.ndarray:
    """(L, 2, 2) restraints of helices and strands, and those of `coil` elsewhere."""
    torsions = coil.copy()
    for position, state in enumerate(states):
        if state in _TORSIONS:
            angles, spreads = np.radians(_TORSIONS[state]).reshape(2, 2)
            torsions[position] = np.column_stack([np.cos(angles), np.sin(angles)]) * _WEIGHT / 2 / spreads[:, None]
    return torsions


def _segments(states: str, state: str) -> list[tuple[int, int]]:
    return runs(np.array(list(states)) == state)


def _hydrogen_bond(donor: int, acceptor: int, distance: float) -> Restraint:
    return 5 * donor + N, 5 * acceptor + O, distance, _TOLERANCE * 0.16, _WEIGHT


def element_restraints(states: str) -> list[Restraint]:
    """Distances and hydrogen bonds within each helix and strand."""
    restraints: list[Restraint] = []
    for start, stop in _segments(states, "H"):
        restraints += [_hydrogen_bond(i + 4, i, 2.99) for i in range(start, stop - 4)]
        for step, distance in ((3, 5.13), (4, 6.16), (5, 8.63)):
            restraints += [
                (5 * i + CA, 5 * (i + step) + CA, distance, 0.15, _WEIGHT) for i in range(start, stop - step)
            ]
    for start, stop in _segments(states, "E"):
        restraints += [(5 * i + O, 5 * i + 5 + O, 4.57, 0.12, _WEIGHT) for i in range(start, stop - 1)]
    return restraints


def _ladder_bonds(ladder: list[tuple[int, int]], parallel: bool, backbone: np.ndarray) -> list[tuple[int, int]]:
    """(donor, acceptor) residues. Every second rung is bonded; the model tells which."""
    options = []
    for rungs in (ladder[::2], ladder[1::2]):
        bonds = [bond for i, j in rungs for bond in ([(i, j - 1), (j + 1, i)] if parallel else [(i, j), (j, i)])]
        options.append([bond for bond in bonds if max(bond) < len(backbone)])
    return min(options, key=lambda bonds: np.mean([np.linalg.norm(backbone[d, N] - backbone[a, O]) for d, a in bonds]))


def pair_strands(states: str, backbone: np.ndarray) -> tuple[str, list[Restraint]]:
    """Pairs the strands that a model has side by side: the states with P and A marked, and the hydrogen bonds."""
    distance = distance_matrix(backbone[:, CA])
    strands = [range(start, stop) for start, stop in _segments(states, "E") if stop - start >= 3]
    candidates = []
    for first, second in combinations(strands, 2):
        ladders = []
        slack = len(second) - len(first)
        for parallel, shift in product((False, True), range(min(0, slack) - 2, max(0, slack) + 3)):
            partners = second if parallel else second[::-1]
            ladder = [(i, partners[k + shift]) for k, i in enumerate(first) if 0 <= k + shift < len(partners)]
            if len(ladder) >= 3:
                ladders.append((float(np.mean([distance[rung] for rung in ladder])), parallel, ladder))
        candidates.append(min(ladders))
    marked, restraints = list(states), []
    donors: set[int] = set()
    acceptors: set[int] = set()
    for mean, parallel, ladder in sorted(candidates):
        if mean > _PAIRED_DISTANCE:
            break
        bonds = _ladder_bonds(ladder, parallel, backbone)
        if any(donor in donors or acceptor in acceptors for donor, acceptor in bonds):
            continue
        for donor, acceptor in bonds:
            donors.add(donor)
            acceptors.add(acceptor)
            restraints.append(_hydrogen_bond(donor, acceptor, 2.93 if parallel else 2.92))
        for position in np.ravel(ladder):
            marked[position] = "P" if parallel else "A"
    return "".join(marked), restraints
