"""Folds the predicted distance distributions, with orientations and torsions."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from contactscope.folding.assembly import with_domains_folded_alone
from contactscope.folding.energy import GRID, OrientationRestraints, PairPotential, Term
from contactscope.folding.optimiser import POLISH, Annealer, Batch, Schedule
from contactscope.folding.symmetry import Symmetry
from contactscope.model.contact_map import MIN_SEPARATION, separations
from contactscope.model.distogram import CENTRES, CONTACT_BINS, EDGES, ORIENTED_DISTANCE, Distogram
from contactscope.model.domains import split_into_domains
from contactscope.runtime.job import Job

_STARTS = 6  # each gives a chain and its mirror image
_SEARCH = Schedule(250, step_size=(0.6, 0.15), bond_stiffness=(3, 20), clash_stiffness=(0.03, 1.5), noise=0.15)
_JOIN = _SEARCH._replace(steps=150, step_size=(0.4, 0.15), clash_stiffness=(0.2, 1.5))
_REFINE = Schedule(200, (0.35, 0.08), (8, 60), (0.5, 6), noise=0.15, ramachandran_weight=0.3, hydrogen_bond_weight=3)
_MAX_START_DISTANCE = 16  # ångströms; pairs expected to be nearer shape the starting models
_START_MIN_SEPARATION = 3
_RESTRAINT_MIN_SEPARATION = 2

_CLOSED_BINS = slice(None, -1)  # all but the last, which holds every distance past 20 Å
_BIN_WIDTHS = np.diff(EDGES, prepend=3)
_DISTANCES_PER_RESIDUE = 55
_MIN_IN_RANGE_PROBABILITY = 0.15
_REFERENCE_EXPONENT = 1.9  # in any compact chain, the density of distances rises by this power
_INTERFACE_EXPONENT = 2.5  # and across an interface, by this; with less, the chains are packed too loosely
_PULL = 0.06  # energy for each ångström past `_PULL_FROM`, for a pair that is certain to be in range
_PULL_FROM = 14
_SEPARATION_EDGES = (6, 24)
_DISTANCE_WEIGHTS = np.array([1.35, 0.5, 0.25])  # by separation: distant pairs are many, and share their errors
_IN_RANGE_EXPONENT = 1.5
_INTERFACE_WEIGHT = 0.5

_ORIENTATIONS_PER_RESIDUE = 16
_MIN_NEAR_PROBABILITY = 0.5
_MAX_MEAN_LENGTH = 0.95  # of a predicted unit vector; this bounds its restraint's weight
_ORIENTATION_WEIGHT = 0.15


def _top_pairs(scores: np.ndarray, threshold: float, count: int) -> np.ndarray:
    """Returns (pairs, 2) indices, in row order, of the `count` highest of (L, L) scores above the threshold."""
    pairs = np.argwhere(scores > threshold)
    best = np.argsort(-scores[*pairs.T])[:count]
    return pairs[np.sort(best)]


def distance_energies(probabilities: np.ndarray, exponent: float) -> np.ndarray:
    """Returns (count, len(GRID)) minus the log odds of each distance, against the distances of any compact body.

    `probabilities` is (count, BINS). In that body, the density of distances rises by the power `exponent`.
    """
    centres = CENTRES[_CLOSED_BINS]
    density = probabilities[:, _CLOSED_BINS] / _BIN_WIDTHS
    energy = -np.log((density + 5e-4) / centres**exponent)
    energy = energy - energy[:, -1:]  # zero at the end of the range
    bins_to_grid = np.stack([np.interp(GRID, centres, one_hot) for one_hot in np.eye(len(centres))])
    table = gaussian_filter1d(energy @ bins_to_grid, sigma=0.7, axis=1, mode="nearest")

    # The table is flat past 20 Å, so a slope is added that draws confident pairs together from any distance.
    in_range = 1 - probabilities[:, -1:].astype(np.float32)
    return table + _PULL * in_range**4 * GRID.clip(_PULL_FROM)


def _distance_term(distogram: Distogram, counted: np.ndarray, between_chains: bool) -> Term:
    """Returns the potential on the pairs that are likeliest to be within 20 Å."""
    in_range = 1 - distogram.probabilities[..., -1].astype(np.float32)
    candidates = np.triu(in_range * counted)
    pairs = _top_pairs(candidates, _MIN_IN_RANGE_PROBABILITY, _DISTANCES_PER_RESIDUE * len(in_range))
    i, j = pairs.T
    exponent = _INTERFACE_EXPONENT if between_chains else _REFERENCE_EXPONENT
    table = distance_energies(distogram.probabilities[i, j], exponent)
    weights = _DISTANCE_WEIGHTS[np.digitize(j - i, _SEPARATION_EDGES)] * in_range[i, j] ** _IN_RANGE_EXPONENT
    return PairPotential(pairs, table * (_INTERFACE_WEIGHT if between_chains else weights[:, None]))


def _orientation_term(distogram: Distogram, counted: np.ndarray, scale: float) -> Term:
    """Returns restraints on the directions between pairs that are likely to be near, weighted by their certainty."""
    near = distogram.probabilities[..., CENTRES < ORIENTED_DISTANCE].sum(-1, dtype=np.float32)
    mean_length = np.linalg.norm(distogram.orientations.astype(np.float32), axis=-1).clip(0, _MAX_MEAN_LENGTH)

    # A mean vector of length r has a von Mises-Fisher concentration of about r (3 - r^2) / (1 - r^2).
    weight = counted * near**2 * (3 - mean_length**2) / (1 - mean_length**2)
    pairs = _top_pairs(weight * (near > _MIN_NEAR_PROBABILITY), 0, _ORIENTATIONS_PER_RESIDUE * len(near))
    i, j = pairs.T
    directions = scale * distogram.orientations[i, j] * weight[i, j, None]
    return OrientationRestraints(pairs, directions)


def distance_terms(distogram: Distogram, counted: np.ndarray, *, between_chains: bool = False) -> list[Term]:
    """Returns the restraints on the distances and directions of the pairs in a symmetric (L, L) mask."""
    scale = _INTERFACE_WEIGHT if between_chains else _ORIENTATION_WEIGHT
    return [_distance_term(distogram, counted, between_chains), _orientation_term(distogram, counted, scale)]


def within_chains(chain_starts: Sequence[int], length: int) -> np.ndarray:
    """Returns the (L, L) mask of the pairs in one chain that are restrained."""
    positions = np.arange(length)
    return separations(positions[:, None], positions, chain_starts) >= _RESTRAINT_MIN_SEPARATION


def _search(distogram: Distogram, terms: list[Term], annealer: Annealer, job: Job) -> Batch:
    """Starts from both mirror images. Torsions and orientations fit only one, so the energy picks it."""
    expected = distogram.expected_distance()
    near_pairs = np.argwhere(np.triu(expected < _MAX_START_DISTANCE, _START_MIN_SEPARATION))
    starts = []
    for _ in range(_STARTS):
        job.check()
        starts.append(annealer.starts(near_pairs, expected[*near_pairs.T], annealer.torsions))
    return annealer.run(np.concatenate(starts), terms, _SEARCH, job)


def search_distances(distogram: Distogram, terms: list[Term], annealer: Annealer, models: int, job: Job) -> np.ndarray:
    """Returns the best rough backbones of one chain, (models, L, 5, 3), best first."""

    def fold_domain(positions: np.ndarray, own: Annealer, step: Job) -> np.ndarray:
        part = distogram.part(positions)
        is_restrained = np.abs(positions[:, None] - positions) >= _RESTRAINT_MIN_SEPARATION
        return _search(part, distance_terms(part, is_restrained), own, step).best(1)[0]

    contacts = np.triu(distogram.probabilities[..., :CONTACT_BINS].sum(-1, dtype=np.float32), MIN_SEPARATION)
    domains = split_into_domains(contacts + contacts.T)
    if len(domains) == 1:
        return _search(distogram, terms, annealer, job).best(models)
    whole = _search(distogram, terms, annealer, job.part(0, 0.4))
    assembled = with_domains_folded_alone(whole.backbones, domains, fold_domain, annealer, job.part(0.4, 0.7))
    joined = annealer.run(assembled, terms, _JOIN, job.part(0.7, 1))
    return Batch(*map(np.concatenate, zip(whole, joined, strict=True))).best(models)


def refine(
    backbones: np.ndarray,
    terms: Sequence[Sequence[Term]],
    annealer: Annealer,
    job: Job,
    symmetries: Sequence[Symmetry] = (),
) -> Batch:
    """Returns rough backbones annealed once more, and polished. The rest is as in `Annealer.run_each`.

    Symmetric copies are loosened first, since a chain that was folded alone often fills the place of its partner.
    """
    schedules = (_JOIN, _REFINE, POLISH) if symmetries else (_REFINE, POLISH)
    for index, schedule in enumerate(schedules):
        step = job.part(index / len(schedules), (index + 1) / len(schedules))
        batch = annealer.run_each(backbones, terms, schedule, step, symmetries)
        backbones = batch.backbones
    return batch


def fold_distances(distogram: Distogram, annealer: Annealer, models: int, job: Job) -> Batch:
    """Returns `models` backbones of one chain with their energies, unsorted."""
    terms = distance_terms(distogram, within_chains((0,), len(annealer.sequence)))
    rough = search_distances(distogram, terms, annealer, models, job.part(0, 0.5))
    return refine(rough, [terms] * len(rough), annealer, job.part(0.5, 1))
