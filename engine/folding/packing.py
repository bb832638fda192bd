"""Chooses each residue's rotamer, so that the side chains suit the backbone and fit among each other."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from contactscope.folding.metal_sites import metal_cysteines
from contactscope.folding.rotamer_network import Graph, RotamerNetwork
from contactscope.folding.vectors import at, cross, kernel, minus, push, put, unit
from contactscope.model.alphabet import AMINO_ACIDS
from contactscope.model.geometry import CB, distance_matrix
from contactscope.model.side_chains import (
    BACKBONE_ATOMS,
    CHI_COUNTS,
    DEPTHS,
    DISULFIDE_BOND,
    ELEMENTS,
    HEAVY_ATOMS,
    PARENTS,
    SG,
)
from contactscope.runtime.weights import load_weights

_RAREST = 0.004  # probability of a rotamer that is tried
_ROUNDS = 30  # of the mean field
_TEMPERATURES = (1.5, 0.3)  # at the first round and the last
_CLASH_WEIGHT = 2.0
_WORST_CLASH = 4.0  # energy of two atoms; relaxation will ease any that is left
_DISULFIDE_ENERGY = -6.0
_DISULFIDE_WIDTH = 1.2  # ångströms by which two sulphurs may miss their bond,
_LONE_PAIR_WIDTH = 2.8  # and those of a lone pair,
_WIDEST_MISS = 1.25  # times this at most
_LONE_PAIR, _CYSTEINE_NEIGHBOUR = 5.5, 7.0  # ångströms between CB atoms

# How near two atoms may come, in ångströms.
_RADII = np.select([ELEMENTS == "C", ELEMENTS == "S", ELEMENTS == "N", ELEMENTS == "O"], [1.78, 1.78, 1.58, 1.46])
_IS_POLAR = np.isin(ELEMENTS, ["N", "O"])
_HYDROGEN_BOND = 2.65
WIDEST_CONTACT = 2 * float(_RADII.max())
CYSTEINE = AMINO_ACIDS.index("C")


class Packing(NamedTuple):
    """One backbone's side chains."""

    chis: np.ndarray
    """(L, 4) radians."""
    disulfides: np.ndarray
    """(count, 2) residues."""


@cache
def _weights() -> tuple[RotamerNetwork, np.ndarray]:
    """Returns the network, and (21, 14, 3) the bond, angle and torsion of each side-chain atom."""
    tensors = load_weights("side-chains")
    geometry = tensors.pop("geometry").double().numpy()
    network = RotamerNetwork(len(tensors["prior"]))
    network.load_state_dict(tensors)
    return network.eval().requires_grad_(False), geometry


@kernel
def _build(backbone: np.ndarray, codes: np.ndarray, chis: np.ndarray, geometry: np.ndarray, atoms: np.ndarray) -> None:
    for i, code in enumerate(codes):
        for atom in range(BACKBONE_ATOMS):
            put(atoms, i, atom, at(backbone, i, atom))
        for atom in range(BACKBONE_ATOMS, HEAVY_ATOMS):
            if not DEPTHS[code, atom]:
                break
            bond, angle, torsion = at(geometry, code, atom)
            if DEPTHS[code, atom] <= CHI_COUNTS[code]:
                torsion += chis[i, DEPTHS[code, atom] - 1]
            parent = PARENTS[code, atom]
            before = PARENTS[code, parent]
            axis = unit(minus(at(atoms, i, parent), at(atoms, i, before)))
            normal = unit(cross(minus(at(atoms, i, before), at(atoms, i, PARENTS[code, before])), axis))
            put(atoms, i, atom, at(atoms, i, parent))
            push(atoms, i, atom, axis, -bond * math.cos(angle))
            push(atoms, i, atom, cross(normal, axis), bond * math.sin(angle) * math.cos(torsion))
            push(atoms, i, atom, normal, bond * math.sin(angle) * math.sin(torsion))


def build_atoms(backbone: np.ndarray, codes: np.ndarray, chis: np.ndarray) -> np.ndarray:
    """Returns (L, 14, 3): the first five of (L, sites, 3) points, and ideal side chains at (L, 4) χ angles."""
    atoms = np.full((len(codes), HEAVY_ATOMS, 3), np.nan)
    _build(np.ascontiguousarray(backbone, float), codes, np.ascontiguousarray(chis, float), _weights()[1], atoms)
    return atoms


def atom_pairs(atoms: np.ndarray, mask: np.ndarray, within: float) -> np.ndarray:
    """Returns (count, 4) the pairs of masked (rows, 14, 3) atoms that are this near: row, atom, later row and atom."""
    return np.argwhere(mask)[KDTree(atoms[mask]).query_pairs(within, output_type="ndarray")].reshape(-1, 4)


def closest_approach(codes: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Returns (count,) the ångströms within which each of `atom_pairs` overlaps."""
    first, second = (codes[pairs[:, 0]], pairs[:, 1]), (codes[pairs[:, 2]], pairs[:, 3])
    return np.where(_IS_POLAR[first] & _IS_POLAR[second], _HYDROGEN_BOND, _RADII[first] + _RADII[second])


def _symmetric(values: np.ndarray, first: np.ndarray, second: np.ndarray, size: int) -> csr_array:
    upper = csr_array((values, (first, second)), (size, size))
    return upper + upper.T


def _clashes(atoms: np.ndarray, codes: np.ndarray, residues: np.ndarray, can_bond: np.ndarray) -> csr_array:
    """Returns the energy of the overlap between every two rotamers, given their (count, 14, 3) atoms."""
    pairs = atom_pairs(atoms, DEPTHS[codes] > 0, WIDEST_CONTACT)
    may_bond = can_bond[pairs[:, [0, 2]]].all(1)
    pairs = pairs[(residues[pairs[:, 0]] != residues[pairs[:, 2]]) & ~may_bond]
    first, first_atom, second, second_atom = pairs.T
    distances = np.linalg.norm(atoms[first, first_atom] - atoms[second, second_atom], axis=1)
    energies = _CLASH_WEIGHT * (closest_approach(codes, pairs) - distances).clip(0) ** 2
    return _symmetric(energies.clip(max=_WORST_CLASH), first, second, len(codes))


def _disulfide_energies(atoms: np.ndarray, codes: np.ndarray, residues: np.ndarray, can_bond: np.ndarray) -> csr_array:
    """Returns the reward for every two rotamers that could form a disulfide.

    Two cysteines that are close, with no third near, are drawn together from further off.
    """
    own = np.flatnonzero(can_bond)
    separations = np.abs(residues[own, None] - residues[own])
    between_cb = distance_matrix(atoms[own, CB])
    is_first_rotamer = np.diff(residues[own], prepend=-1) > 0
    has_one_neighbour = ((between_cb < _CYSTEINE_NEIGHBOUR) & (separations > 0)) @ is_first_rotamer.astype(int) == 1
    is_lone_pair = (between_cb < _LONE_PAIR) & has_one_neighbour & has_one_neighbour[:, None]
    widths = np.where(is_lone_pair, _LONE_PAIR_WIDTH, _DISULFIDE_WIDTH)
    misses = (distance_matrix(atoms[own, SG]) - DISULFIDE_BOND) / widths
    first, second = np.nonzero(np.triu((misses < _WIDEST_MISS) & (separations > 2)))
    return _symmetric(_DISULFIDE_ENERGY * np.exp(-(misses[first, second] ** 2)), own[first], own[second], len(codes))


def _best_rotamers(own_energies: np.ndarray, pair_energies: csr_array, residues: np.ndarray) -> np.ndarray:
    """Returns (L,) the index of each residue's rotamer, by annealing a mean field."""
    starts = np.flatnonzero(np.diff(residues, prepend=-1))
    shares = np.exp(-own_energies)
    for temperature in np.geomspace(*_TEMPERATURES, _ROUNDS):
        energies = own_energies + pair_energies @ shares
        weights = np.exp((np.minimum.reduceat(energies, starts)[residues] - energies) / temperature)
        shares += 0.4 * (weights / np.add.reduceat(weights, starts)[residues] - shares)
    return np.lexsort((-shares, residues))[starts]


def _matched(bonds: csr_array) -> np.ndarray:
    """Returns (count, 2) the residues with a disulfide, strongest first, so that no cysteine has two."""
    entries = bonds.tocoo()
    taken = list[int]()
    for energy, first, second in sorted(zip(entries.data, *entries.coords, strict=True)):
        if energy < 0 and first not in taken and second not in taken:
            taken += [first, second]
    return np.array(taken, int).reshape(-1, 2)


def pack(backbone: np.ndarray, codes: np.ndarray) -> Packing:
    """Returns the side chains of an (L, 5, 3) backbone with no missing atom, whose amino acids are `codes`."""
    with torch.inference_mode():
        rotamers = _weights()[0](Graph.of(backbone, codes))
    is_tried = (rotamers.log_probabilities > math.log(_RAREST)).numpy() | (codes[rotamers.residues] == CYSTEINE)
    residues, _, log_probabilities, chis = (rotamer.numpy()[is_tried] for rotamer in rotamers)
    can_bond = (codes == CYSTEINE) & ~metal_cysteines(backbone, codes)
    candidates = build_atoms(backbone[residues], codes[residues], chis), codes[residues], residues, can_bond[residues]
    bonds = _disulfide_energies(*candidates)
    best = _best_rotamers(-log_probabilities.astype(float), _clashes(*candidates) + bonds, residues)
    return Packing(chis[best].astype(float), _matched(bonds[best][:, best]))
