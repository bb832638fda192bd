"""The contacts within a structure, and how often the models of an ensemble have each."""

import math

import numpy as np

from contactscope.model.contact_atoms import CONTACT_ATOMS, ContactRule, OwnContacts
from contactscope.model.contact_map import BETWEEN_CHAINS, separations
from contactscope.model.mapped_chain import MappedChain
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.runtime.kernels import cached_kernel

_MOST_ATOM_PAIRS = 50_000_000


@cached_kernel()
def _nearest_atoms(atoms: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Returns (count,) ångströms, from (L, k, 3) atoms."""
    nearest = np.empty(len(pairs))
    for index in range(len(pairs)):
        first, second = atoms[pairs[index, 0]], atoms[pairs[index, 1]]
        least = math.inf
        for a in range(len(first)):
            for b in range(len(second)):
                x, y, z = first[a, 0] - second[b, 0], first[a, 1] - second[b, 1], first[a, 2] - second[b, 2]
                if x * x + y * y + z * z < least:  # false for a missing atom
                    least = x * x + y * y + z * z
        nearest[index] = math.sqrt(least)
    return nearest


def _atoms(mapped: MappedChain, rule: ContactRule) -> np.ndarray:
    return mapped.models[:, :, CONTACT_ATOMS[rule.atoms].places]


def touching_pairs(mapped: MappedChain, rule: ContactRule, job: Job) -> np.ndarray:
    """Returns the (count, 2) pairs that are in contact in any model."""
    from scipy.spatial import KDTree  # slow to import

    length = len(mapped.residues)
    models = _atoms(mapped, rule)
    found = np.zeros(0, int)
    for done, atoms in enumerate(models):
        job.progress(done / len(models))
        is_present = np.isfinite(atoms[..., 0])
        tree = KDTree(atoms[is_present])
        if not done and tree.count_neighbors(tree, rule.distance) > 2 * _MOST_ATOM_PAIRS:
            raise InputError(f"Too many pairs of atoms lie within {rule.distance:g} Å.", "Choose a smaller {cutoff}.")
        i, j = np.nonzero(is_present)[0][tree.query_pairs(rule.distance, output_type="ndarray").T]
        keys = i * length + j
        found = np.union1d(found, keys[~np.isin(keys, found)])
    pairs = np.column_stack(np.divmod(found, length))
    separation = separations(pairs[:, 0], pairs[:, 1], mapped.chain_starts)
    return pairs[(separation == BETWEEN_CHAINS) | (separation >= rule.min_separation)]


def measured(mapped: MappedChain, pairs: np.ndarray, rule: ContactRule) -> OwnContacts:
    """Returns the distances and frequencies of these pairs."""
    totals, counts = np.zeros((2, len(pairs)))
    models = _atoms(mapped, rule)
    for atoms in models:
        distances = _nearest_atoms(np.ascontiguousarray(atoms, float), np.ascontiguousarray(pairs))
        totals += distances
        counts += distances < rule.distance
    return OwnContacts(pairs, np.where(np.isfinite(totals), totals / len(models), np.nan), counts / len(models))
