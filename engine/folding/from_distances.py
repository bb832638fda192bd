"""Folds the predicted distance distributions, with orientations and torsions."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d

from engine.folding.embedding import embed
from engine.folding.energy import GRID, OrientationRestraints, PairPotential, Term
from engine.folding.optimiser import POLISH, Annealer, Batch, Schedule
from engine.model.contact_map import separations
from engine.model.distogram import CENTRES, EDGES, ORIENTED_DISTANCE, Distogram
from engine.model.geometry import CB, LDDT_RADIUS, LDDT_TOLERANCES, distance_matrix
from engine.runtime.job import Job

_STARTS = 4  # each gives a chain and its mirror image
_SURVIVORS = 3  # of the search; the final models are refined from copies of them
_SEARCH = Schedule(250, step_size=(0.6, 0.15), bond_stiffness=(3, 20), clash_stiffness=(0.03, 1.5), noise=0.15)
_REFINE = Schedule(200, step_size=(0.35, 0.08), bond_stiffness=(8, 60), clash_stiffness=(0.5, 6), noise=0.15)
_MAX_START_DISTANCE = 16  # ångströms; pairs expected to be nearer shape the starting models
_START_MIN_SEPARATION = 3
_RESTRAINT_MIN_SEPARATION = 2

_CLOSED_BINS = slice(None, -1)  # all but the last, which holds every distance past 20 Å
_BIN_WIDTHS = np.diff(EDGES, prepend=3)
_DISTANCES_PER_RESIDUE = 55
_MIN_IN_RANGE_PROBABILITY = 0.15
_REFERENCE_EXPONENT = 1.2  # in any compact chain, the density of distances rises by this power
_INTERFACE_EXPONENT = 2.5  # and across an interface, by this; with less, the chains are packed too loosely
_PULL = 0.06  # energy for each ångström past `_PULL_FROM`, for a pair that is certain to be in range
_PULL_FROM = 14
_DISTANCE_WEIGHT = 0.5

_ORIENTATIONS_PER_RESIDUE = 16
_MIN_NEAR_PROBABILITY = 0.5
_MAX_MEAN_LENGTH = 0.95  # of a predicted unit vector; this bounds its restraint's weight
_ORIENTATION_WEIGHT = 0.5


def _top_pairs(scores: np.ndarray, threshold: float, count: int) -> np.ndarray:
    """Returns (pairs, 2) indices, in row order, of the `count` highest of (L, L) scores above the threshold."""
    pairs = np.argwhere(scores > threshold)
    best = np.argsort(-scores[*pairs.T])[:count]
    return pairs[np.sort(best)]


def _distance_term(distogram: Distogram, counted: np.ndarray, exponent: float, device: torch.device) -> Term:
    """Returns a potential of minus the log odds of each distance, against a density that rises by this power."""
    in_range = 1 - distogram.probabilities[..., -1].astype(np.float32)  # the probability of being within 20 Å
    candidates = np.triu(in_range * counted)
    pairs = _top_pairs(candidates, _MIN_IN_RANGE_PROBABILITY, _DISTANCES_PER_RESIDUE * len(in_range))
    i, j = pairs.T

    centres = CENTRES[_CLOSED_BINS]
    density = distogram.probabilities[i, j, _CLOSED_BINS] / _BIN_WIDTHS
    energy = -np.log((density + 5e-4) / centres**exponent)
    energy = energy - energy[:, -1:]  # zero at the end of the range
    bins_to_grid = np.stack([np.interp(GRID, centres, one_hot) for one_hot in np.eye(len(centres))])
    table = gaussian_filter1d(energy @ bins_to_grid, sigma=0.7, axis=1, mode="nearest")

    # The table is flat past 20 Å, so a slope is added that draws confident pairs together from any distance.
    table += _PULL * in_range[i, j, None] ** 4 * GRID.clip(_PULL_FROM)
    return PairPotential(pairs, table, np.array(_DISTANCE_WEIGHT), device)


def _orientation_term(distogram: Distogram, counted: np.ndarray, device: torch.device) -> Term:
    """Returns restraints on the directions between pairs that are likely to be near, weighted by their certainty."""
    near = distogram.probabilities[..., CENTRES < ORIENTED_DISTANCE].sum(-1, dtype=np.float32)
    near *= counted
    mean_length = np.linalg.norm(distogram.orientations.astype(np.float32), axis=-1).clip(0, _MAX_MEAN_LENGTH)

    # A mean vector of length r has a von Mises-Fisher concentration of about r (3 - r^2) / (1 - r^2).
    weight = near**2 * (3 - mean_length**2) / (1 - mean_length**2)
    pairs = _top_pairs(weight * (near > _MIN_NEAR_PROBABILITY), 0, _ORIENTATIONS_PER_RESIDUE * len(near))
    i, j = pairs.T
    directions = _ORIENTATION_WEIGHT * distogram.orientations[i, j] * weight[i, j, None]
    return OrientationRestraints(pairs, directions, device)


def distance_terms(
    distogram: Distogram, counted: np.ndarray, device: torch.device, *, between_chains: bool = False
) -> list[Term]:
    """Returns the restraints on the distances and directions of the pairs in a symmetric (L, L) mask."""
    exponent = _INTERFACE_EXPONENT if between_chains else _REFERENCE_EXPONENT
    return [_distance_term(distogram, counted, exponent, device), _orientation_term(distogram, counted, device)]


def within_chains(chain_starts: Sequence[int], length: int) -> np.ndarray:
    """Returns the (L, L) mask of the pairs in one chain that are restrained."""
    positions = np.arange(length)
    return separations(positions[:, None], positions, chain_starts) >= _RESTRAINT_MIN_SEPARATION


def search_distances(distogram: Distogram, terms: list[Term], annealer: Annealer, job: Job) -> np.ndarray:
    """Returns the best few rough backbones of one chain, (models, L, 5, 3), best first.

    The search starts from both mirror images. Torsions and orientations fit only one, so the energy picks it.
    """
    expected = distogram.expected_distance()
    near_pairs = np.argwhere(np.triu(expected < _MAX_START_DISTANCE, _START_MIN_SEPARATION))
    starts = []
    for _ in range(_STARTS):
        job.check()
        starts.append(embed(near_pairs, expected[*near_pairs.T], annealer.torsions, annealer.rng))
    batch = annealer.run(np.concatenate(starts), terms, _SEARCH, job)
    return batch.backbones[np.argsort(batch.energies)[:_SURVIVORS]]


def refine(backbones: np.ndarray, terms: list[Term], annealer: Annealer, job: Job) -> Batch:
    """Returns rough backbones annealed once more, and polished."""
    batch = annealer.run(backbones, terms, _REFINE, job.part(0, 0.45))
    return annealer.run(batch.backbones, terms, POLISH, job.part(0.45, 1))


def fold_distances(distogram: Distogram, annealer: Annealer, models: int, job: Job) -> Batch:
    """Returns `models` backbones of one chain with their energies, unsorted."""
    terms = distance_terms(distogram, within_chains((0,), len(annealer.sequence)), annealer.device)
    survivors = search_distances(distogram, terms, annealer, job.part(0, 0.45))
    return refine(survivors[np.arange(models) % len(survivors)], terms, annealer, job.part(0.45, 1))


def expected_lddt(distogram: Distogram, backbone: np.ndarray) -> np.ndarray:
    """Returns each residue's expected CB lDDT, (L,) from 0 to 1, if the true distances follow the distogram."""
    scores = np.zeros(len(backbone))
    counted_bins = CENTRES < LDDT_RADIUS
    for residue, distances in enumerate(distance_matrix(backbone[:, CB])):
        probabilities = distogram.probabilities[residue][:, counted_bins].astype(np.float32)
        probabilities[residue] = 0
        error = np.abs(distances[:, None] - CENTRES[counted_bins])
        preserved = sum(probabilities[error < tolerance].sum() for tolerance in LDDT_TOLERANCES)
        total = len(LDDT_TOLERANCES) * probabilities.sum()
        scores[residue] = preserved / max(total, 1e-6)
    return scores
