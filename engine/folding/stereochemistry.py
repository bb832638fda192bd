"""The energy terms that hold for any protein: its bonds, torsions, clashes and hydrogen bonds."""

import math
from collections.abc import Collection, Sequence
from functools import cache

import numpy as np

from contactscope.folding.backbone import AMIDE, ANGLES, BONDS, CARBONYL_BOND, MAIN_CHAIN_ATOMS, Conformation
from contactscope.folding.vectors import (
    at,
    cross,
    dot,
    inlined,
    kernel,
    minus,
    norm,
    plus,
    push,
    through_unit,
    times,
    unit,
)
from contactscope.model.alphabet import STATES, VOLUME, encode
from contactscope.model.geometry import CB, C, N, O
from contactscope.model.target import spaced_positions
from contactscope.runtime.weights import load_weights

PHI, PSI, OMEGA = range(3)
BEFORE_PROLINE = STATES
"""The Ramachandran table that follows the amino acids' own."""
_PEPTIDE_STIFFNESS = 0.25  # of the peptide plane, relative to a bond's

# For clashes, in ångströms.
_RADII = [1.6, 2.05, 1.75, 1.55, 0]  # N, CA, C and O; CB's depends on the residue
_UNKNOWN_CB_RADIUS = 2
_MAX_CB_RADIUS = 2.35
_CLOSEST_HYDROGEN_BOND = 2.7
_NEIGHBOUR_CUTOFF = 5.2
_TURN_SEPARATION = 4  # residues this close in sequence pack more tightly,
_TURN_SCALE = 0.92  # by this factor

_HYDROGEN_BOND = 2.9  # ångströms from N to O
_HYDROGEN_BOND_WIDTH = 0.9  # ångströms by which O may miss its ideal place
_HYDROGEN_BOND_SEPARATION = 3


@kernel
def _bonds_and_angles(sites: np.ndarray, gradient: np.ndarray, joins_next: np.ndarray, stiffness: float) -> float:
    energy = 0.0
    for i in range(len(sites)):
        for first in range(MAIN_CHAIN_ATOMS if joins_next[i] else MAIN_CHAIN_ATOMS - 1):
            j, second = divmod(MAIN_CHAIN_ATOMS * i + first + 1, MAIN_CHAIN_ATOMS)
            k, third = divmod(MAIN_CHAIN_ATOMS * i + first + 2, MAIN_CHAIN_ATOMS)
            bond = minus(at(sites, j, second), at(sites, i, first))
            stretch = norm(bond) - BONDS[first]
            energy += stiffness * stretch**2
            d_bond = times(unit(bond), 2 * stiffness * stretch)
            if k == i or joins_next[i]:
                onward = minus(at(sites, k, third), at(sites, j, second))
                bend = dot(unit(bond), unit(onward)) + math.cos(ANGLES[first])
                energy += stiffness * bend**2
                d_bond = plus(d_bond, through_unit(bond, times(unit(onward), 2 * stiffness * bend)))
                d_onward = through_unit(onward, times(unit(bond), 2 * stiffness * bend))
                push(gradient, k, third, d_onward, 1.0)
                push(gradient, j, second, d_onward, -1.0)
            push(gradient, j, second, d_bond, 1.0)
            push(gradient, i, first, d_bond, -1.0)
    return energy


@inlined
def _dihedrals(sites: np.ndarray, joins_next: np.ndarray, directions: np.ndarray, derivatives: np.ndarray) -> None:
    """Fills `directions`, (L, 3, 2), with the cos and sin of phi, psi and omega, or zeros if there is none.

    `derivatives`, (3 L, 4, 3), gets each angle's gradient with respect to its four atoms.
    """
    for middle in range(1, MAIN_CHAIN_ATOMS * len(sites) - 2):
        i, kind = divmod(middle, MAIN_CHAIN_ATOMS)
        if not joins_next[i - 1 if kind == PHI else i]:
            continue
        before = divmod(middle - 1, 3)
        after = divmod(middle + 1, 3)
        last = divmod(middle + 2, 3)
        incoming = minus(at(sites, i, kind), at(sites, before[0], before[1]))
        axis = minus(at(sites, after[0], after[1]), at(sites, i, kind))
        outgoing = minus(at(sites, last[0], last[1]), at(sites, after[0], after[1]))
        first = cross(incoming, axis)
        second = cross(axis, outgoing)
        length = norm(axis)
        scale = 1 / (norm(first) * norm(second))
        directions[i, kind, 0] = dot(first, second) * scale
        directions[i, kind, 1] = dot(incoming, second) * length * scale

        d_first = times(first, -length / (dot(first, first) + 1e-6))
        d_last = times(second, length / (dot(second, second) + 1e-6))
        shared = times(minus(times(d_last, dot(outgoing, axis)), times(d_first, dot(incoming, axis))), 1 / length**2)
        for atom, derivative in enumerate((d_first, minus(shared, d_first), times(plus(shared, d_last), -1.0), d_last)):
            push(derivatives, middle, atom, derivative, 1.0)


@kernel
def _ramachandran(table: np.ndarray, phi: float, psi: float) -> tuple[float, float, float]:
    """Returns a periodic table's value at these radians, and its slopes along phi and psi."""
    cells = len(table)
    per_radian = cells / (2 * math.pi)
    x, y = (phi + 2 * math.pi) * per_radian, (psi + 2 * math.pi) * per_radian
    row = int(x) % cells
    column = int(y) % cells
    down = x - int(x)
    right = y - int(y)
    next_row, next_column = (row + 1) % cells, (column + 1) % cells
    upper_slope = table[row, next_column] - table[row, column]
    lower_slope = table[next_row, next_column] - table[next_row, column]
    upper, lower = table[row, column] + right * upper_slope, table[next_row, column] + right * lower_slope
    along_psi = upper_slope + down * (lower_slope - upper_slope)
    return upper + down * (lower - upper), (lower - upper) * per_radian, along_psi * per_radian


@kernel
def _torsions(
    sites: np.ndarray,
    gradient: np.ndarray,
    joins_next: np.ndarray,
    targets: np.ndarray,
    next_is_cis: np.ndarray,
    tables: np.ndarray,
    classes: np.ndarray,
    table_weight: float,
    stiffness: float,
) -> float:
    directions = np.zeros((len(sites), 3, 2))
    derivatives = np.zeros((3 * len(sites), 4, 3))
    _dihedrals(sites, joins_next, directions, derivatives)
    energy = 0.0
    slopes = np.zeros(3)
    for i in range(len(sites)):
        for kind in (PHI, PSI):
            cos, sin = directions[i, kind, 0], directions[i, kind, 1]
            target_cos, target_sin = targets[i, kind, 0], targets[i, kind, 1]
            energy += math.sqrt(target_cos**2 + target_sin**2) - cos * target_cos - sin * target_sin
            slopes[kind] = sin * target_cos - cos * target_sin

        cos, sin = directions[i, OMEGA, 0], directions[i, OMEGA, 1]
        flat_cos = 1.0 if next_is_cis[i] else -1.0
        if joins_next[i]:
            energy += stiffness * (1 - flat_cos * cos)
        slopes[OMEGA] = stiffness * flat_cos * sin

        if table_weight and joins_next[i] and joins_next[i - 1]:
            phi = math.atan2(directions[i, PHI, 1], directions[i, PHI, 0])
            psi = math.atan2(directions[i, PSI, 1], directions[i, PSI, 0])
            value, along_phi, along_psi = _ramachandran(tables[classes[i]], phi, psi)
            energy += table_weight * value
            slopes[PHI] += table_weight * along_phi
            slopes[PSI] += table_weight * along_psi

        for kind in range(3):
            if joins_next[i - 1 if kind == PHI else i]:
                for atom in range(4):
                    residue, own = divmod(3 * i + kind + atom - 1, 3)
                    push(gradient, residue, own, at(derivatives, 3 * i + kind, atom), slopes[kind])
    return energy


@cache
def ramachandran_energies() -> np.ndarray:
    """Returns (22, cells, cells) minus the log density of phi and psi, from 0° up. Each table's lowest value is 0."""
    return load_weights("ramachandran")["energies"].double().numpy()


def ramachandran_classes(sequence: str) -> np.ndarray:
    """Returns (L,) each residue's table: its amino acid's, or the one that is shared before a proline."""
    letters = np.array(list(sequence + " "))
    is_shared = (letters[1:] == "P") & ~np.isin(letters[:-1], ["G", "P"])
    return np.where(is_shared, BEFORE_PROLINE, encode(sequence)).astype(np.int64)


class BackboneGeometry:
    """Strain in bonds, angles and peptide planes, times `stiffness`; the torsion restraints; and Ramachandran's map."""

    def __init__(self, sequence: str, torsions: np.ndarray, cis: Collection[int] = ()) -> None:
        """`torsions` is (L, 2, 2): the target (cos, sin) of phi and psi, times the restraint's weight.

        `cis` has the residues that follow a cis peptide bond.
        """
        self.stiffness, self.ramachandran_weight = 1.0, 0.0
        self._targets = np.array(torsions, float, order="C")
        self._next_is_cis = np.isin(np.arange(len(sequence)) + 1, list(cis))
        self._tables = ramachandran_energies()
        self._classes = ramachandran_classes(sequence)

    def __call__(self, model: Conformation) -> float:
        arrays = model.sites, model.gradient, model.joins_next
        restraints = self._targets, self._next_is_cis, self._tables, self._classes
        torsions = _torsions(*arrays, *restraints, self.ramachandran_weight, _PEPTIDE_STIFFNESS * self.stiffness)
        return torsions + _bonds_and_angles(*arrays, self.stiffness)


@kernel
def _close_atoms(
    sites: np.ndarray, neighbours: np.ndarray, positions: np.ndarray, radii: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns pairs of atoms as `repulsion` takes them, and how near each pair may come."""
    pairs = np.empty((len(neighbours) * AMIDE**2, 4), np.int32)
    limits = np.empty(len(neighbours) * AMIDE**2)
    count = 0
    for index in range(len(neighbours)):
        i, j = neighbours[index, 0], neighbours[index, 1]
        separation = positions[j] - positions[i]
        for a in range(AMIDE if separation >= 2 else 0):
            for b in range(AMIDE):
                between = minus(at(sites, j, b), at(sites, i, a))
                if dot(between, between) < _NEIGHBOUR_CUTOFF**2:
                    can_bond = (a == N and b == O) or (a == O and b == N)
                    limit = _CLOSEST_HYDROGEN_BOND if can_bond else radii[i, a] + radii[j, b]
                    limits[count] = limit * _TURN_SCALE if separation <= _TURN_SEPARATION else limit
                    pairs[count, 0] = i
                    pairs[count, 1] = a
                    pairs[count, 2] = j
                    pairs[count, 3] = b
                    count += 1
    return pairs[:count], limits[:count]


@kernel
def repulsion(
    points: np.ndarray, gradient: np.ndarray, pairs: np.ndarray, limits: np.ndarray, stiffness: float
) -> float:
    """Returns `stiffness` times the squared overlaps of (count, 4) pairs, each as residue, atom, residue and atom."""
    energy = 0.0
    for index in range(len(pairs)):
        i = pairs[index, 0]
        a = pairs[index, 1]
        j = pairs[index, 2]
        b = pairs[index, 3]
        between = minus(at(points, j, b), at(points, i, a))
        if dot(between, between) < limits[index] ** 2:
            distance = norm(between)
            overlap = limits[index] - distance
            energy += stiffness * overlap**2
            push(gradient, i, a, between, 2 * stiffness * overlap / distance)
            push(gradient, j, b, between, -2 * stiffness * overlap / distance)
    return energy


@kernel
def _hydrogen_bonds(
    sites: np.ndarray, gradient: np.ndarray, pairs: np.ndarray, is_donor: np.ndarray, weight: float
) -> float:
    """Returns a reward for each O that lies where an N-H points, with its C=O pointing back."""
    energy = 0.0
    for index in range(len(pairs)):
        i = pairs[index, 0]
        a = pairs[index, 1]
        j = pairs[index, 2]
        b = pairs[index, 3]
        if min(a, b) != N or max(a, b) != O or j - i < _HYDROGEN_BOND_SEPARATION:
            continue
        donor, acceptor = (i, j) if a == N else (j, i)
        amide, oxygen = at(sites, donor, AMIDE), at(sites, acceptor, O)
        carbonyl = times(minus(oxygen, at(sites, acceptor, C)), 1 / CARBONYL_BOND)
        facing = -dot(amide, carbonyl)
        if is_donor[donor] and facing > 0:
            miss = minus(oxygen, plus(at(sites, donor, N), times(amide, _HYDROGEN_BOND)))
            strength = weight * math.exp(-dot(miss, miss) / (2 * _HYDROGEN_BOND_WIDTH**2))
            energy -= strength * facing
            d_miss = times(miss, strength * facing / _HYDROGEN_BOND_WIDTH**2)
            d_carbonyl = times(amide, strength / CARBONYL_BOND)
            push(gradient, acceptor, O, plus(d_miss, d_carbonyl), 1.0)
            push(gradient, acceptor, C, d_carbonyl, -1.0)
            push(gradient, donor, N, d_miss, -1.0)
            push(gradient, donor, AMIDE, minus(times(carbonyl, strength), times(d_miss, _HYDROGEN_BOND)), 1.0)
    return energy


class Nonbonded:
    """The squared overlap of atoms in residues that are not adjacent, times `stiffness`, and their hydrogen bonds.

    CB is enlarged to stand for the whole side chain.
    """

    def __init__(self, sequence: str, chain_starts: Sequence[int] = (0,)) -> None:
        self.stiffness, self.hydrogen_bond_weight = 1.0, 0.0
        self._positions = spaced_positions(chain_starts, len(sequence))
        self._is_donor = np.array(list(sequence)) != "P"
        cb_radii = np.append(1.45 + VOLUME / 170, _UNKNOWN_CB_RADIUS).clip(max=_MAX_CB_RADIUS)
        self._radii = np.tile(_RADII, (len(sequence), 1))
        self._radii[:, CB] = cb_radii[encode(sequence)]

    def find_neighbours(self, model: Conformation) -> None:
        """Renews the list of atom pairs that are near enough to meet soon. The energy counts only those pairs."""
        self._pairs, self._limits = _close_atoms(model.sites, model.neighbours, self._positions, self._radii)

    def __call__(self, model: Conformation) -> float:
        arrays = model.sites, model.gradient, self._pairs
        bonds = _hydrogen_bonds(*arrays, self._is_donor, self.hydrogen_bond_weight) if self.hydrogen_bond_weight else 0
        return bonds + repulsion(*arrays, self._limits, self.stiffness)
