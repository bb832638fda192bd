"""The distances that a structure has for restraints, and how likely a prediction finds them."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

import numpy as np

from contactscope.evaluation.assemblies import copies_of_parts
from contactscope.evaluation.complexes import with_own_pool
from contactscope.model.alphabet import encode
from contactscope.model.distogram import EDGES, Distogram
from contactscope.model.geometry import ATOMS
from contactscope.model.hydrogens import atom_points, atoms_named
from contactscope.model.mapped_chain import MappedChain
from contactscope.model.restraints import Copies, RestraintList, coarse
from contactscope.model.target import Target, chain_indices

LIKELY, UNLIKELY, UNSURE = "likely", "unlikely", "cannot tell"
_SURE, _RULED_OUT = 0.5, 0.02  # probabilities
_NEAR_SURELY = 0.8  # probability, for a pair to be a step on a path
_DETOURS = (0.9, 1.2)  # a path up to the first times the bound is likely, and past the second unlikely
_LEAST_CONNECTED = 12  # residues far away in the sequence that are surely near, for a residue's place to be known


def _points(molecule: MappedChain, sequence: str, sites: Sequence[tuple[int, str]]) -> np.ndarray:
    """Returns (models, sites, 3) for atoms by position and name. NaN if absent, as in a mutant's side chain."""
    models = molecule.models
    is_same = molecule.codes == encode(sequence)
    by_atom = defaultdict(list)
    for index, (position, name) in enumerate(sites):
        if is_same[position] or name in ATOMS:
            by_atom[sequence[position], name].append((index, position))
    points = np.full((len(models), len(sites), 3), np.nan, np.float32)
    for (letter, name), members in by_atom.items():
        indices, positions = np.transpose(members)
        points[:, indices] = atom_points(models, positions, letter, name)
    return points


def _points_by_copy(
    mapped: MappedChain, target: Target, sites: Sequence[tuple[int, str]]
) -> tuple[np.ndarray, np.ndarray]:
    """Returns (copies, models, sites, 3) the atoms in each copy of their chain, and (copies, sites) its id.

    The first copy is the one that is placed on the target. A chain with fewer copies has NaN.
    """
    mapped, _ = with_own_pool(mapped, target)
    sequences = [chain.sequence for chain in target.chains] if mapped.parts else [target.sequence]
    copies = copies_of_parts(mapped.parts or [mapped], sequences)
    chains = chain_indices(mapped.chain_starts, [position for position, _ in sites])
    most = max(len(copies[chain]) for chain in set(chains))
    points = np.full((most, len(mapped.chain.models), len(sites), 3), np.nan, np.float32)
    ids = np.full((most, len(sites)), "", object)
    for chain in set(chains):
        indices = np.flatnonzero(chains == chain)
        own = [(sites[index][0] - mapped.chain_starts[chain], sites[index][1]) for index in indices.tolist()]
        for copy, molecule in enumerate(copies[chain]):
            points[copy][:, indices] = _points(molecule, sequences[chain], own)
            ids[copy, indices] = molecule.chain.id
    return points, ids


def _combined(distances: np.ndarray, groups: np.ndarray, is_nmr: bool) -> np.ndarray:
    """Returns (models, groups) from (models, n) distances with ascending groups. NaN for a group that has none."""
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    if not is_nmr:
        return np.fmin.reduceat(distances, starts, 1)
    signals = np.add.reduceat(np.nan_to_num(np.maximum(distances, 0.1, dtype=float) ** -6), starts, 1)
    return np.where(signals > 0, signals, np.nan) ** (-1 / 6)


def restrained_distances(
    restraints: RestraintList, mapped: MappedChain, target: Target
) -> tuple[np.ndarray, np.ndarray]:
    """Returns (models, restraints) ångströms, NaN where the atoms are absent; and (restraints,) the nearest assignment.

    Of the copies of a chain, the nearest count.
    """
    assignments = [assignment for restraint in restraints.restraints for assignment in restraint.assignments]
    counts = [len(restraint.assignments) for restraint in restraints.restraints]
    sites: dict[tuple[int, str], int] = {}
    rows = []
    for index, (i, first_atom, j, second_atom, copies) in enumerate(assignments):
        for a, b in product(atoms_named(target.sequence[i], first_atom), atoms_named(target.sequence[j], second_atom)):
            rows.append((index, sites.setdefault((i, a), len(sites)), sites.setdefault((j, b), len(sites)), copies))
    groups, firsts, seconds, modes = np.transpose(rows)
    points, ids = _points_by_copy(mapped, target, list(sites))

    nearest = np.full((points.shape[1], len(assignments)), np.nan)
    for one, other in product(range(len(points)), repeat=2):
        distances = np.linalg.norm(points[one][:, firsts] - points[other][:, seconds], axis=-1)
        is_within = ids[one, firsts] == ids[other, seconds]
        is_meant = np.where(modes == Copies.AS_PLACED, one == other == 0, (modes == Copies.ANY) | ~is_within)
        distances = np.where(is_meant & (distances > 0), distances, np.nan)
        nearest = np.fmin(nearest, _combined(distances, groups, restraints.is_nmr))
    by_restraint = np.split(np.nan_to_num(np.fmin.reduce(nearest), nan=np.inf), np.cumsum(counts)[:-1])
    owners = np.repeat(np.arange(len(counts)), counts)
    return _combined(nearest, owners, restraints.is_nmr), np.array([own.argmin() for own in by_restraint])


def _path_lengths(distogram: Distogram, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns (n,) ångströms between pairs by steps that are surely under 20 Å, and (n,) whether both ends are held."""
    from scipy.sparse import csr_array  # slow to import
    from scipy.sparse.csgraph import dijkstra

    is_step = distogram.probabilities[..., -1] < 1 - _NEAR_SURELY
    starts, index = np.unique(pairs[:, 0], return_inverse=True)
    paths = dijkstra(csr_array(np.where(is_step, distogram.expected_distance(), 0)), indices=starts)
    is_held = (np.triu(is_step, 24) | np.tril(is_step, -24)).sum(1) >= _LEAST_CONNECTED
    return paths[index, pairs[:, 1]], is_held[pairs].all(1)


def predicted_verdicts(restraints: RestraintList, distogram: Distogram, target: Target) -> np.ndarray:
    """Returns (restraints,) `LIKELY`, `UNLIKELY` or `UNSURE`.

    Distances are predicted up to 20 Å. A longer limit is compared with the shortest path through sure pairs.
    """
    rows = coarse([restraints], target)
    bins = np.searchsorted(EDGES, rows.bounds, "right").clip(max=len(EDGES) - 1)
    chances = distogram.probabilities[*rows.pairs.T].astype(float).cumsum(1)[np.arange(len(bins)), bins]
    is_long = rows.bounds > EDGES[-1]
    grades = np.where(chances >= _SURE, 2, np.where(is_long | (chances > _RULED_OUT), 1, 0))
    if len(far := np.flatnonzero(is_long & (grades < 2))):
        paths, is_held = _path_lengths(distogram, rows.pairs[far])
        detours = paths / rows.bounds[far]
        is_beyond = is_held & np.isfinite(detours) & (detours > _DETOURS[1])
        grades[far] = np.where(detours <= _DETOURS[0], 2, np.where(is_beyond, 0, 1))
    best = np.full(len(restraints.restraints), -1)
    np.maximum.at(best, rows.owners, grades)
    return np.array([UNLIKELY, UNSURE, LIKELY, UNSURE])[best]
