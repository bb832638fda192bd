"""Builds the copies of a subunit with cyclic or dihedral symmetry, from the predicted distances between copies."""

from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from scipy.interpolate import make_interp_spline

from contactscope.folding.energy import GRID, PairPotential, Term
from contactscope.folding.evidence import Evidence
from contactscope.folding.from_distances import distance_energies
from contactscope.folding.optimiser import MOST_THREADS, Annealer
from contactscope.folding.symmetric_docking import REACH, CopyRestraints, dock_symmetrically
from contactscope.folding.symmetry import Symmetry, point_groups
from contactscope.model.copies import CopyDistances
from contactscope.model.geometry import CB
from contactscope.runtime.job import Job
from contactscope.runtime.threads import parallel_map

_PAIRS_PER_RESIDUE = 8
_WEIGHT = 3.0  # of a prediction that is sure of its best pairs. A weak one must not bend the chain
_SUREST_PAIRS = 10
_REFERENCE_EXPONENT = 3.3  # with less, the copies are packed too loosely
_IN_RANGE_EXPONENT = 1.5
_MEASURED_ODDS = 0.5  # for a start to follow a measured pair, as if it were predicted with this probability
_FEWEST_SOLID = 20  # residues


class Assembled(NamedTuple):
    """One rough model."""

    backbone: np.ndarray
    """(L, 5, 3) of the whole complex. Chains that are not in the subunit are where they were."""
    symmetry: Symmetry
    interfaces: Term
    """Holds each predicted pair to the copy that comes nearest to meeting it."""


def _predicted(copies: CopyDistances, length: int) -> CopyRestraints:
    """Returns the restraints on a subunit of this length, tabulated at `GRID`."""
    best = slice(_PAIRS_PER_RESIDUE * length)
    probabilities = copies.probabilities[best].astype(np.float32)
    sureness = copies.scores[:_SUREST_PAIRS].mean()
    weights = _WEIGHT * sureness * (1 - probabilities[:, -1:]) ** _IN_RANGE_EXPONENT
    table = weights * distance_energies(probabilities, _REFERENCE_EXPONENT)
    return CopyRestraints(copies.pairs[best], table, copies.scores[best] ** 2 + 1e-9)


def _measured(evidence: Evidence, positions: np.ndarray, backbone: np.ndarray) -> CopyRestraints:
    """Returns the restraints that name one pair of residues, and that no subunit of the (L, 5, 3) backbone meets."""
    rows = evidence.among(positions.ravel()).rows
    copy_of, residue_of = np.zeros((2, len(backbone)), int)
    copy_of[positions], residue_of[positions] = np.indices(positions.shape)
    is_within = np.equal(*copy_of[rows.pairs.T])
    is_met_within = np.isin(rows.owners, rows.owners[is_within & (rows.excesses(backbone) < 0)])
    rows = rows._replace(pairs=np.sort(residue_of[rows.pairs], 1)).take(np.flatnonzero(~is_within & ~is_met_within))
    rows = rows.take(np.unique(np.column_stack([rows.owners, rows.pairs]), axis=0, return_index=True)[1])
    rows = rows.take(np.flatnonzero(np.bincount(rows.owners)[rows.owners] == 1))
    return CopyRestraints(rows.pairs, Evidence(rows).energies_at(REACH), np.full(len(rows.pairs), _MEASURED_ODDS))


def _interfaces(predicted: CopyRestraints, symmetry: Symmetry, backbone: np.ndarray) -> Term:
    i, j = predicted.pairs.T
    points = backbone[symmetry.positions, CB]
    nearest_copy = 1 + np.linalg.norm(points[0, i] - points[1:, j], axis=-1).argmin(0)
    products = symmetry.rotations[:, None] @ symmetry.rotations
    product_index = np.abs(products[:, :, None] - symmetry.rotations).sum((3, 4)).argmin(2)
    pairs = np.stack([symmetry.positions[:, i], symmetry.positions[product_index[:, nearest_copy], j]], -1)
    return PairPotential(pairs.reshape(-1, 2), np.tile(predicted.table, (len(pairs), 1)))


def build_oligomers(
    backbones: Sequence[np.ndarray],
    positions: np.ndarray,
    copies: CopyDistances,
    disordered: np.ndarray,
    annealer: Annealer,
    models: int,
    job: Job,
) -> list[Assembled]:
    """Returns the best `models` of all the symmetries, from (L, 5, 3) backbones whose first subunit is whole.

    `positions` is (copies, n), each subunit's residues; the first's ascend. Those of the (L,) mask `disordered` may
    overlap.
    """
    subunit = positions[0]
    predicted = _predicted(copies.part(subunit), len(subunit))
    extended = predicted._replace(table=make_interp_spline(GRID, predicted.table, k=1, axis=1)(REACH))
    is_solid = ~disordered[subunit] | ((~disordered[subunit]).sum() < _FEWEST_SOLID)
    groups = point_groups(len(positions))
    trials = [(Symmetry(*group, positions), index) for group in groups.items() for index in range(models)]
    generators = annealer.rng.spawn(len(trials))

    def build(trial: int) -> tuple[float, Assembled]:
        symmetry, index = trials[trial]
        backbone = backbones[index % len(backbones)].copy()
        measured = _measured(annealer.evidence, positions, backbone)
        restraints = CopyRestraints(*map(np.concatenate, zip(extended, measured, strict=True)))
        posed, energy = dock_symmetrically(
            backbone[subunit], is_solid, restraints, symmetry.rotations, generators[trial], job
        )
        symmetry.spread(posed, backbone)
        return energy, Assembled(backbone, symmetry, _interfaces(predicted, symmetry, backbone))

    built = [
        oligomer for _, oligomer in sorted(parallel_map(build, range(len(trials)), MOST_THREADS), key=itemgetter(0))
    ]
    best_of_each = {oligomer.symmetry.name: rank for rank, oligomer in reversed(list(enumerate(built)))}
    return [built[rank] for rank in dict.fromkeys([*best_of_each.values(), *range(len(built))])][:models]
