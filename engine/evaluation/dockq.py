"""DockQ and its parts (Basu & Wallner 2016; Mirabello & Wallner 2024)."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from contactscope.model.alphabet import differ
from contactscope.model.geometry import CA, CB, CONTACT_DISTANCE, superpose
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.side_chains import BACKBONE_ATOMS
from contactscope.model.structure import split_copy_name
from contactscope.model.target import spans_of

ACCEPTABLE_DOCKQ = 0.23
_CLASSES = {0.8: "very well", 0.49: "well", ACCEPTABLE_DOCKQ: "acceptably"}  # CAPRI's high, medium and acceptable
_INTERFACE_SCALE = 1.5  # ångströms
_LIGAND_SCALE = 8.5
_FEWEST_RESIDUES = 3  # of each side, to superpose it
_SIDE_CHAIN_SHARE = 0.25  # of the residues, that must have an atom past CB for a structure to have side chains


def how_well(dockq: float) -> str:
    """Returns a DockQ's class, as an adverb."""
    return next((words for least, words in _CLASSES.items() if dockq >= least), "wrongly")


class _Definition(NamedTuple):
    """What counts as touching."""

    atoms: slice
    contact: float
    """Ångströms, for Fnat."""
    interface: float
    """Ångströms, for the residues of the iRMSD."""
    fewest_contacts: int
    """For two chains to have an interface."""


_BY_HEAVY_ATOMS = _Definition(slice(None), contact=5, interface=10, fewest_contacts=1)
_BY_CB = _Definition(slice(CB, CB + 1), contact=CONTACT_DISTANCE, interface=12, fewest_contacts=5)


class DockingScores(NamedTuple):
    """How well a model has the native's interfaces. With several, each measure is their mean."""

    dockq: float
    fnat: float
    """The share of the native's contacts between the chains that the model has."""
    irmsd: float
    """Of the interface's backbone, in ångströms."""
    lrmsd: float
    """Of the smaller chain's backbone, once the larger chains are superposed."""


class _Side(NamedTuple):
    """One side of an interface, over all its native residues. Both are (n, 14, 3), NaN where absent."""

    model: np.ndarray
    native: np.ndarray

    @property
    def in_both(self) -> np.ndarray:
        """(n,) the residues that both have."""
        return np.isfinite(self.model[:, CA, 0] + self.native[:, CA, 0])

    def backbone_atoms(self, residues: np.ndarray) -> np.ndarray:
        """Returns (2, atoms, 3) the model's and the native's N, CA, C and O of these residues, where both have them."""
        both = np.stack([self.model[residues, :CB], self.native[residues, :CB]]).reshape(2, -1, 3)
        return both[:, np.isfinite(both[..., 0]).all(0)]


class _Interface(NamedTuple):
    """The native's pairs of residues between two sides, each (count, 2)."""

    contacts: np.ndarray
    near: np.ndarray


def _has_side_chains(atoms: np.ndarray) -> bool:
    is_resolved = np.isfinite(atoms[:, CA, 0])
    return bool(np.isfinite(atoms[:, BACKBONE_ATOMS, 0]).sum() >= _SIDE_CHAIN_SHARE * is_resolved.sum())


def _interface(first: np.ndarray, second: np.ndarray, definition: _Definition) -> _Interface:
    """Returns the interface between two sides' (n, 14, 3) atoms."""
    from scipy.spatial import KDTree  # slow to import, and the window starts without it

    trees, residues = [], []
    for atoms in (first[:, definition.atoms], second[:, definition.atoms]):
        is_present = np.isfinite(atoms[..., 0])
        trees.append(KDTree(atoms[is_present]))
        residues.append(np.nonzero(is_present)[0])
    atom_pairs = trees[0].sparse_distance_matrix(trees[1], definition.interface, output_type="ndarray")
    least = np.full((len(first), len(second)), np.inf)
    np.minimum.at(least, (residues[0][atom_pairs["i"]], residues[1][atom_pairs["j"]]), atom_pairs["v"])
    return _Interface(np.argwhere(least < definition.contact), np.argwhere(least < definition.interface))


def _rmsd(fitted: np.ndarray, measured: np.ndarray) -> float:
    """Returns the RMSD of the `measured` atoms after a superposition of the `fitted`. Both are (2, atoms, 3)."""
    rotation, shift = superpose(fitted[0], fitted[1], np.ones(fitted.shape[1]))
    return float(np.sqrt(((measured[0] @ rotation + shift - measured[1]) ** 2).sum(1).mean()))


def _fnat(first: _Side, second: _Side, contacts: np.ndarray, definition: _Definition) -> float:
    one = first.model[contacts[:, 0], definition.atoms]
    other = second.model[contacts[:, 1], definition.atoms]
    squared = ((one[:, :, None] - other[:, None]) ** 2).sum(-1)
    return float((squared < definition.contact**2).any((1, 2)).mean())


def _scores(first: _Side, second: _Side, interface: _Interface, definition: _Definition) -> DockingScores | None:
    """Returns the scores of one interface. None if the native has none there, or the model lacks a side."""
    sides = first, second
    fewest_residues = min(side.in_both.sum() for side in sides)
    if len(interface.contacts) < definition.fewest_contacts or fewest_residues < _FEWEST_RESIDUES:
        return None
    fnat = _fnat(first, second, interface.contacts, definition)

    whole = [side.backbone_atoms(side.in_both) for side in sides]
    near = interface.near[first.in_both[interface.near[:, 0]] & second.in_both[interface.near[:, 1]]]
    at_interface = [side.backbone_atoms(np.unique(residues)) for side, residues in zip(sides, near.T, strict=True)]
    interface_atoms = np.concatenate(at_interface if len(near) else whole, 1)
    irmsd = _rmsd(interface_atoms, interface_atoms)

    first_size, second_size = (np.isfinite(side.native[:, CA, 0]).sum() for side in sides)
    receptor, ligand = whole if first_size > second_size else reversed(whole)
    lrmsd = _rmsd(receptor, ligand)

    dockq = (fnat + 1 / (1 + (irmsd / _INTERFACE_SCALE) ** 2) + 1 / (1 + (lrmsd / _LIGAND_SCALE) ** 2)) / 3
    return DockingScores(dockq, fnat, irmsd, lrmsd)


def _place_in_file(molecule: MappedChain) -> tuple[int, int]:
    """Returns a key that sorts molecules as a file of the whole assembly would list them."""
    _, copy = split_copy_name(molecule.chain.id)
    file_ids = [chain.file_id for chain in molecule.structure.chains]
    return int(copy[1:] or 1), file_ids.index(molecule.chain.file_id)


def _docking_partners(molecules: Sequence[MappedChain]) -> list[list[int]]:
    """Returns the molecules' indices, grouped by the side that they form, in the file's order.

    Docking benchmarks put an antibody's two chains under one id, and they then count as one. If all the molecules
    share an id, it says nothing, and each stands alone.
    """
    labels = [(molecule.chain.file_id, molecule.chain.segment) for molecule in molecules]
    partners = defaultdict(list)
    for index in sorted(range(len(molecules)), key=lambda index: _place_in_file(molecules[index])):
        _, copy = split_copy_name(molecules[index].chain.id)
        partners[(labels[index], copy) if len(set(labels)) > 1 else index].append(index)
    return list(partners.values())


class DockingJudge:
    """Scores one model of a complex against native molecules that are placed on its chains.

    Contacts are between heavy atoms, as published. If the model or the native has no side chains, they are between CB.
    """

    def __init__(self, model: MappedChain, chain_starts: Sequence[int], domain: np.ndarray | None = None) -> None:
        """`model` is placed on the whole complex. `domain` is the (L,) mask of the residues to score, if not all."""
        self._model = model
        self._spans = spans_of(chain_starts, len(model.residues))
        self._domain = None if domain is None or domain.all() else domain
        self._has_side_chains = _has_side_chains(model.atoms)
        self._side = cache(self._side_of)
        self._interfaces: dict[object, _Interface] = {}

    def _side_of(self, chain: int, molecule: MappedChain) -> _Side:
        """As in the DockQ program, the model lacks any residue that it has as another amino acid."""
        span = self._spans[chain]
        native = molecule.chain.atoms.astype(float)
        is_compared = molecule.resolved & ~differ(self._model.codes[span], molecule.codes)
        model = np.full_like(native, np.nan)
        model[molecule.residues[is_compared]] = self._model.atoms[span][is_compared]
        if self._domain is not None:
            is_scored = np.isin(np.arange(len(native)), molecule.residues[self._domain[span]])
            native[~is_scored] = np.nan
        return _Side(model, native)

    def _definition(self, first: _Side, second: _Side) -> _Definition:
        has_side_chains = self._has_side_chains and _has_side_chains(np.concatenate([first.native, second.native]))
        return _BY_HEAVY_ATOMS if has_side_chains else _BY_CB

    def pair_dockq(self, chain: int, molecule: MappedChain, other_chain: int, other: MappedChain) -> float:
        """Returns the DockQ of two chains against two molecules, or 0 if those do not touch. It is a `PairScore`."""
        if _place_in_file(other) < _place_in_file(molecule):
            return self.pair_dockq(other_chain, other, chain, molecule)
        if not molecule.chain.may_touch(other.chain):
            return 0
        first, second = self._side(chain, molecule), self._side(other_chain, other)
        definition = self._definition(first, second)
        key = (molecule, other, None if self._domain is None else (chain, other_chain))
        if key not in self._interfaces:
            self._interfaces[key] = _interface(first.native, second.native, definition)
        scores = _scores(first, second, self._interfaces[key], definition)
        return scores.dockq if scores else 0

    def scores(self, molecules: Sequence[MappedChain]) -> DockingScores | None:
        """Returns the mean over the native's interfaces, with a molecule for each chain. None if it has none."""
        partners = []
        for chains in _docking_partners(molecules):
            models, natives = zip(*(self._side(chain, molecules[chain]) for chain in chains), strict=True)
            joined = _Side(np.concatenate(models), np.concatenate(natives))
            partners.append(([molecules[chain].chain for chain in chains], joined))
        found = []
        for (first_chains, first), (second_chains, second) in combinations(partners, 2):
            if any(one.may_touch(other) for one in first_chains for other in second_chains):
                definition = self._definition(first, second)
                found.append(_scores(first, second, _interface(first.native, second.native, definition), definition))
        judged = [scores for scores in found if scores]
        return DockingScores(*np.mean(judged, 0).tolist()) if judged else None
