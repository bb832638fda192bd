"""The last step of folding: side chains are added, and all atoms are moved just enough to part those that overlap."""

from collections.abc import Sequence

import numpy as np

from contactscope.folding.backbone import ALONG, BONDS, Conformation, main_chain
from contactscope.folding.energy import DistanceRestraints, Restraint
from contactscope.folding.optimiser import NEIGHBOUR_LIST_STEPS, AtomAdam, Schedule
from contactscope.folding.packing import WIDEST_CONTACT, Packing, atom_pairs, build_atoms, closest_approach, pack
from contactscope.folding.stereochemistry import BackboneGeometry, Nonbonded, repulsion
from contactscope.folding.vectors import at, cross, dot, kernel, minus, push, unit
from contactscope.model.alphabet import AMINO_ACIDS, encode
from contactscope.model.geometry import CA, CB, C, N, O, follows_cis
from contactscope.model.side_chains import BACKBONE_ATOMS, CHI_COUNTS, DEPTHS, DISULFIDE_BOND, ELEMENTS, PARENTS, SG
from contactscope.model.target import spaced_positions
from contactscope.runtime.job import Job

_RELAX = Schedule(200, (0.05, 0.002), (100, 900), (2, 30), ramachandran_weight=1, hydrogen_bond_weight=3)
"""A χ angle moves by as many radians as an atom does ångströms."""
_TETHER = 3.0  # holds each CA where it was folded
_CHI_STIFFNESS = 25.0
_LIST_MARGIN = 1.2  # ångströms
_COVALENT_WEIGHT = 300.0
_SULPHUR_TO_CB = 3.05  # ångströms, across a disulfide
_PROLINE, _PROLINE_CD = AMINO_ACIDS.index("P"), BACKBONE_ATOMS + 1
_CD_TO_CARBONYL = 2.48  # ångströms, which keeps proline's N flat


@kernel
def _pass_gradient(
    atoms: np.ndarray,
    by_atom: np.ndarray,
    codes: np.ndarray,
    sites: np.ndarray,
    by_site: np.ndarray,
    by_chi: np.ndarray,
) -> None:
    """Adds the atoms' gradient to that of the sites and the χ angles. A side chain rides on its residue's frame."""
    for i, code in enumerate(codes):
        for atom in range(BACKBONE_ATOMS):
            push(by_site, i, atom, at(by_atom, i, atom), 1.0)
        for atom in range(BACKBONE_ATOMS, atoms.shape[1]):
            if not DEPTHS[code, atom]:
                break
            slope = at(by_atom, i, atom)
            push(by_site, i, CB, slope, 1.0)
            for axis in range(ALONG, ALONG + 3):
                push(by_site, i, axis, slope, dot(minus(at(atoms, i, atom), at(atoms, i, CB)), at(sites, i, axis)))
            pivot = PARENTS[code, atom]
            for chi in range(DEPTHS[code, atom] - 1, -1, -1):
                if chi < CHI_COUNTS[code]:
                    bond = unit(minus(at(atoms, i, pivot), at(atoms, i, PARENTS[code, pivot])))
                    by_chi[i, chi, 0] += dot(cross(bond, minus(at(atoms, i, atom), at(atoms, i, pivot))), slope)
                pivot = PARENTS[code, pivot]


class AllAtoms:
    """An energy term: overlaps among all heavy atoms, the bonds that close rings, and each χ's pull to its rotamer."""

    def __init__(self, sequence: str, chain_starts: Sequence[int], packing: Packing) -> None:
        self.stiffness = 1.0
        self.chis, self.chi_gradient = np.zeros((2, *packing.chis.shape, 3))
        """(L, 4, 3) of which only [..., 0] is used, so that `AtomAdam` can move them."""
        self.chis[..., 0] = packing.chis
        self._codes = encode(sequence)
        self._packing = packing
        self._positions = spaced_positions(chain_starts, len(sequence))
        self._partners = np.full(len(sequence), -1)
        self._partners[packing.disulfides] = packing.disulfides[:, ::-1]
        self._bonds = DistanceRestraints.of(self._closing_bonds())

    def _closing_bonds(self) -> list[Restraint]:
        bonds = []
        for i in np.flatnonzero(self._partners >= 0).tolist():
            j = int(self._partners[i])
            bonds.append(Restraint((i, SG), (j, SG), DISULFIDE_BOND, 0, _COVALENT_WEIGHT / 2))
            bonds.append(Restraint((i, SG), (j, CB), _SULPHUR_TO_CB, 0, _COVALENT_WEIGHT / 6))
        for i in np.flatnonzero(self._codes == _PROLINE).tolist():
            bonds.append(Restraint((i, N), (i, _PROLINE_CD), BONDS[N], 0, _COVALENT_WEIGHT))
            if self._positions[i - 1] + 1 == self._positions[i]:
                bonds.append(Restraint((i - 1, C), (i, _PROLINE_CD), _CD_TO_CARBONYL, 0, _COVALENT_WEIGHT / 6))
        return bonds

    def atoms(self, model: Conformation) -> np.ndarray:
        """Returns (L, 14, 3) all heavy atoms."""
        return build_atoms(model.sites, self._codes, self.chis[..., 0])

    def find_neighbours(self, model: Conformation) -> None:
        """Renews the list of atom pairs that may meet soon, leaving out those that bonds hold together."""
        pairs = atom_pairs(self.atoms(model), ELEMENTS[self._codes] != " ", WIDEST_CONTACT + _LIST_MARGIN)
        i, a, j, b = pairs.T
        separation = self._positions[j] - self._positions[i]
        depths = DEPTHS[self._codes[i], a]
        is_free_side_chain = (DEPTHS[self._codes[j], b] > 0) & (self._codes[j] != _PROLINE)
        are_oxygens = (a == O) & (b == O)
        is_counted = (separation > 1) | ((separation == 1) & ((depths > 0) | is_free_side_chain | are_oxygens))
        is_counted |= (separation == 0) & (a < CB) & (DEPTHS[self._codes[j], b] > 2)
        is_counted &= (self._partners[i] != j) | (np.maximum(a, b) != SG)
        self._pairs = pairs[is_counted].astype(np.int32)
        self._limits = closest_approach(self._codes, self._pairs) * np.where(separation[is_counted] > 1, 1, 0.88)

    def __call__(self, model: Conformation) -> float:
        atoms = self.atoms(model)
        turns = self.chis[..., 0] - self._packing.chis
        gradient = np.zeros_like(atoms)
        energy = repulsion(atoms, gradient, self._pairs, self._limits, self.stiffness)
        energy += self._bonds.between(atoms, gradient) + _CHI_STIFFNESS * (1 - np.cos(turns)).sum()
        self.chi_gradient[..., 0] = _CHI_STIFFNESS * np.sin(turns)
        _pass_gradient(atoms, gradient, self._codes, model.sites, model.gradient, self.chi_gradient)
        return energy


def add_side_chains(backbone: np.ndarray, sequence: str, chain_starts: Sequence[int], job: Job) -> np.ndarray:
    """Returns (L, 14, 3) all the heavy atoms of an (L, 5, 3) backbone, packed and relaxed."""
    chain = main_chain(backbone)
    model = Conformation(sequence, chain_starts)
    all_atoms = AllAtoms(sequence, chain_starts, pack(backbone, encode(sequence)))
    geometry = BackboneGeometry(sequence, np.zeros((len(chain), 2, 2)), np.flatnonzero(follows_cis(backbone)).tolist())
    hydrogen_bonds = Nonbonded(sequence, chain_starts)
    geometry.ramachandran_weight = _RELAX.ramachandran_weight
    hydrogen_bonds.stiffness = 0.0
    hydrogen_bonds.hydrogen_bond_weight = _RELAX.hydrogen_bond_weight
    chain_adam = AtomAdam(chain)
    chi_adam = AtomAdam(all_atoms.chis)
    for step, (step_size, bond_stiffness, clash_stiffness) in enumerate(_RELAX.values()):
        geometry.stiffness = bond_stiffness
        all_atoms.stiffness = clash_stiffness
        model.place(chain)
        if step % NEIGHBOUR_LIST_STEPS == 0:
            job.check()
            model.find_neighbours()
            hydrogen_bonds.find_neighbours(model)
            all_atoms.find_neighbours(model)
        for term in (geometry, hydrogen_bonds, all_atoms):
            term(model)
        model.gradient[:, CA] += 2 * _TETHER * (chain[:, CA] - backbone[:, CA])
        chain_adam.step(model.chain_gradient(), step_size)
        chi_adam.step(all_atoms.chi_gradient, step_size)
    model.place(chain)
    return all_atoms.atoms(model).astype(np.float32)
