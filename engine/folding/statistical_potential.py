"""A knowledge-based energy that uses no predicted contacts."""

import math

import numpy as np

from contactscope.folding.backbone import Conformation
from contactscope.folding.vectors import at, dot, kernel, minus, push
from contactscope.model.distogram import SECONDARY_STATES, LocalStructure
from contactscope.model.geometry import CB, CONTACT_DISTANCE, N, O

_PAIR_WEIGHT = 1.0
_BURIAL_WEIGHT = 0.12
_SHEET_WEIGHT = 3.0
_COMPACTNESS_WEIGHT = 0.15

_PAIR_MIN_SEPARATION = 4
_BOND_MIN_SEPARATION = 3
_MIN_STRAND_PROBABILITY = 0.4
_HALF_BOND_DISTANCE = 4  # ångströms from N to O at which a hydrogen bond counts a half


@kernel
def soft_contact(squared_distance: np.ndarray | float) -> np.ndarray | float:
    """Returns a smooth measure of contact from squared ångströms: 1 at no distance, a half at 8 Å, then towards 0."""
    ratio = squared_distance / CONTACT_DISTANCE**2
    return 1 / (1 + ratio * ratio * ratio)


@kernel
def _contacts_and_burial(sites: np.ndarray, gradient: np.ndarray, log_odds: np.ndarray, expected: np.ndarray) -> float:
    excess = 1 - expected  # each residue is its own neighbour
    for i in range(len(sites)):
        for j in range(i):
            between = minus(at(sites, j, CB), at(sites, i, CB))
            contact = soft_contact(dot(between, between))
            excess[i] += contact
            excess[j] += contact
    energy = _BURIAL_WEIGHT * (excess**2).sum()
    for i in range(len(sites)):
        for j in range(i):
            between = minus(at(sites, j, CB), at(sites, i, CB))
            squared = dot(between, between) + 1e-6
            contact = soft_contact(squared)
            energy -= _PAIR_WEIGHT * contact * log_odds[i, j]
            d_contact = 2 * _BURIAL_WEIGHT * (excess[i] + excess[j]) - _PAIR_WEIGHT * log_odds[i, j]
            slope = -6 * d_contact * contact * (1 - contact) / squared
            push(gradient, j, CB, between, slope)
            push(gradient, i, CB, between, -slope)
    return energy


@kernel
def _sheets(sites: np.ndarray, gradient: np.ndarray, strands: np.ndarray) -> float:
    """Returns a reward for each N and O of the strands that has a hydrogen bond. Each atom counts at most once."""
    bonds = np.zeros((len(strands), len(strands)))
    for donor, acceptor in np.ndindex(bonds.shape):
        if abs(strands[donor] - strands[acceptor]) >= _BOND_MIN_SEPARATION:
            between = minus(at(sites, strands[acceptor], O), at(sites, strands[donor], N))
            bonds[donor, acceptor] = 1 / (1 + (dot(between, between) / _HALF_BOND_DISTANCE**2) ** 2)
    donated, accepted = np.tanh(bonds.sum(1)), np.tanh(bonds.sum(0))
    for donor, acceptor in np.ndindex(bonds.shape):
        between = minus(at(sites, strands[acceptor], O), at(sites, strands[donor], N))
        bond = bonds[donor, acceptor]
        d_bond = _SHEET_WEIGHT * (donated[donor] ** 2 + accepted[acceptor] ** 2 - 2)
        slope = -4 * d_bond * bond * (1 - bond) / (dot(between, between) + 1e-6)
        push(gradient, strands[acceptor], O, between, slope)
        push(gradient, strands[donor], N, between, -slope)
    return -_SHEET_WEIGHT * (donated.sum() + accepted.sum())


class StatisticalPotential:
    """An energy term: the sum of a contact potential, burial, compactness and hydrogen bonds between strands."""

    def __init__(self, log_odds: np.ndarray, expected_neighbours: np.ndarray, local: LocalStructure) -> None:
        """`log_odds` of contact is (L, L). `expected_neighbours` is (L,): each residue's sum of `soft_contact`."""
        self._log_odds = np.tril(log_odds, -_PAIR_MIN_SEPARATION).astype(float)
        self._expected_neighbours = expected_neighbours.astype(float)
        self._strands = np.flatnonzero(local.secondary[:, SECONDARY_STATES.index("E")] > _MIN_STRAND_PROBABILITY)
        self._globular_radius = 2.2 * len(log_odds) ** 0.38  # of gyration, in ångströms

    def _compactness(self, model: Conformation) -> float:
        centred = model.sites[:, CB] - model.sites[:, CB].mean(0)
        radius = math.sqrt((centred**2).sum() / len(centred))
        if radius <= self._globular_radius:
            return 0
        model.gradient[:, CB] += _COMPACTNESS_WEIGHT * centred / radius
        return _COMPACTNESS_WEIGHT * len(centred) * (radius - self._globular_radius)

    def __call__(self, model: Conformation) -> float:
        energy = _contacts_and_burial(model.sites, model.gradient, self._log_odds, self._expected_neighbours)
        return energy + self._compactness(model) + _sheets(model.sites, model.gradient, self._strands)
