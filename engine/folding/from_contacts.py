"""CONFOLD's two stages (Adhikari et al. 2015), on the five contact sets of the MULTICOM paper."""

import math

import numpy as np

from engine.folding.embedding import embed
from engine.folding.energy import GRID, DistanceRestraints, PairPotential, Term
from engine.folding.optimiser import POLISH, Annealer, Batch, Schedule
from engine.folding.secondary import element_restraints, pair_strands, state_torsions
from engine.model.geometry import CB
from engine.runtime.job import Job

CONTACT_SETS = (0.8, 1, 2, 3, 4)  # times L
_STARTS_PER_SET = 2  # each gives a chain and its mirror image
_SURVIVORS = 3  # of the first stage; the final models are refined from copies of them
_SEARCH = Schedule(350, step_size=(0.7, 0.12), bond_stiffness=(3, 25), clash_stiffness=(0.03, 2), noise=0.2)
_REFINE = Schedule(300, step_size=(0.4, 0.08), bond_stiffness=(8, 60), clash_stiffness=(0.5, 6), noise=0.2)
_CONTACT_WEIGHT = 2.0

# In ångströms.
_LOWER_BOUND = 3.5
_PENALTY_MARGIN = 0.5  # inside its upper bound, where a contact's penalty begins
_START_MARGIN = 1  # inside its upper bound, where a contact is put in a starting model
_MAX_VIOLATION = 2.0  # past its upper bound, for a contact to be dropped from the second stage


def _violations(backbones: np.ndarray, pairs: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Returns (models, pairs) ångströms past each upper bound; 0 within it."""
    i, j = pairs.T
    distances = np.linalg.norm(backbones[:, i, CB] - backbones[:, j, CB], axis=-1)
    return (distances - bounds).clip(0)


def contact_term(pairs: np.ndarray, bounds: np.ndarray, used: np.ndarray, annealer: Annealer) -> Term:
    """Returns a penalty that is flat between the bounds. `used` is a (models, pairs) mask of each model's contacts."""
    too_far = GRID - (bounds[:, None] - _PENALTY_MARGIN)
    too_near = _LOWER_BOUND - GRID
    excess = np.maximum(too_far, too_near).clip(0)
    table = np.hypot(1, excess) - 1  # quadratic at first, then linear
    return PairPotential(pairs, table, _CONTACT_WEIGHT * used.T, annealer.device)


def _ranking_energies(batch: Batch, pairs: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Returns (models,) energies less a reward for each satisfied contact, the larger the better its rank.

    Without the reward, the models with the fewest restraints would have the lowest energies.
    """
    length = batch.backbones.shape[1]
    satisfaction = np.exp(-_violations(batch.backbones, pairs, bounds))
    reward = _CONTACT_WEIGHT / (1 + np.arange(len(pairs)) / length)
    return batch.energies - satisfaction @ reward


def fold_contacts(
    pairs: np.ndarray, bounds: np.ndarray, states: str, annealer: Annealer, models: int, job: Job
) -> Batch:
    """Returns `models` backbones with their ranking energies, unsorted.

    `pairs` is (count, 2), best first, and `bounds` their upper bounds in ångströms. `states` has H, E or C for each
    residue. The annealer's torsion restraints are kept for the coil, and replaced in helices and strands.
    """
    coil_torsions = annealer.torsions
    set_sizes = np.repeat([math.ceil(share * len(states)) for share in CONTACT_SETS], _STARTS_PER_SET)
    pairs, bounds = pairs[: set_sizes.max()], bounds[: set_sizes.max()]
    elements = element_restraints(states)

    # First stage: fold every contact set.
    annealer.torsions = state_torsions(states, coil_torsions)
    starts = []
    for size in set_sizes:
        job.check()
        starts.append(embed(pairs[:size], bounds[:size] - _START_MARGIN, annealer.torsions, annealer.rng))
    size_by_model = set_sizes.repeat(2)  # `embed` returns two chains
    used = np.arange(len(pairs)) < size_by_model[:, None]
    terms: list[Term] = [contact_term(pairs, bounds, used, annealer), DistanceRestraints(elements, annealer.device)]
    batch = annealer.run(np.concatenate(starts), terms, _SEARCH, job.part(0, 0.6))

    # Second stage: refine the best without the contacts that they violate, and with the best one's strands paired.
    ranking = np.argsort(_ranking_energies(batch, pairs, bounds))
    survivors = np.resize(ranking[:_SURVIVORS], models)
    used = used[survivors] & (_violations(batch.backbones[survivors], pairs, bounds) < _MAX_VIOLATION)
    paired_states, sheet_bonds = pair_strands(states, batch.backbones[ranking[0]])
    annealer.torsions = state_torsions(paired_states, coil_torsions)
    terms = [contact_term(pairs, bounds, used, annealer), DistanceRestraints(elements + sheet_bonds, annealer.device)]
    batch = annealer.run(batch.backbones[survivors], terms, _REFINE, job.part(0.6, 0.8))
    batch = annealer.run(batch.backbones, terms, POLISH, job.part(0.8, 1))
    return Batch(batch.backbones, _ranking_energies(batch, pairs, bounds))
