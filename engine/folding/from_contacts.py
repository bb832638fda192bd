"""CONFOLD's two stages (Adhikari et al. 2015), on the five contact sets of the MULTICOM paper."""

import math

import numpy as np

from engine.folding.embedding import embed
from engine.folding.energy import GRID, Distances, PairPotential, Term
from engine.folding.optimiser import POLISH, Annealer, Batch, Schedule
from engine.folding.secondary import element_restraints, pair_strands, state_torsions
from engine.model.geometry import CB
from engine.runtime.job import Job

CONTACT_SETS = (0.8, 1, 2, 3, 4)  # times L
_STARTS = 2  # for each set, each in both hands
_SEARCH = Schedule(350, (0.7, 0.12), (3, 25), (0.03, 2), noise=0.2)
_REFINE = Schedule(300, (0.4, 0.08), (8, 60), (0.5, 6), noise=0.2)
_LOWER_BOUND = 3.5
_UNSATISFIED = 2.0  # ångströms past its bound, for a contact to be dropped
_WEIGHT = 2.0


def _excess(backbones: np.ndarray, pairs: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """(models, pairs) ångströms past each upper bound."""
    return (np.linalg.norm(backbones[:, pairs[:, 0], CB] - backbones[:, pairs[:, 1], CB], axis=-1) - bounds).clip(0)


def _contact_term(pairs: np.ndarray, bounds: np.ndarray, used: np.ndarray, annealer: Annealer) -> Term:
    """Flat between the bounds. `used` is (models, pairs)."""
    table = np.hypot(1, np.maximum(GRID - (bounds[:, None] - 0.5), _LOWER_BOUND - GRID).clip(0)) - 1
    return PairPotential(pairs, table, _WEIGHT * used.T, annealer.device)


def _ranked(batch: Batch, pairs: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Energies that compare across sets: each model's own, less a reward for every listed contact that it has."""
    met = np.exp(-_excess(batch.backbones, pairs, bounds))
    reward = _WEIGHT / (1 + np.arange(len(pairs)) / batch.backbones.shape[1])
    return batch.energies - met @ reward


def fold_contacts(
    pairs: np.ndarray, bounds: np.ndarray, states: str, annealer: Annealer, models: int, job: Job
) -> Batch:
    """`pairs` is best first. The annealer's torsions serve for the coil."""
    coil, length = annealer.torsions, len(states)
    sizes = np.repeat([math.ceil(share * length) for share in CONTACT_SETS], _STARTS)
    pairs, bounds = pairs[: sizes[-1]], bounds[: sizes[-1]]
    annealer.torsions = state_torsions(states, coil)
    starts = []
    for size in sizes:
        job.check()
        starts.append(embed(pairs[:size], bounds[:size] - 1, annealer.torsions, annealer.rng))
    used = np.arange(len(pairs)) < sizes.repeat(2)[:, None]
    elements = element_restraints(states)
    terms: list[Term] = [_contact_term(pairs, bounds, used, annealer), Distances(elements, annealer.device)]
    batch = annealer.run(np.concatenate(starts), terms, _SEARCH, job.part(0, 0.6))

    best = np.resize(np.argsort(_ranked(batch, pairs, bounds))[:3], models)
    used = used[best] & (_excess(batch.backbones[best], pairs, bounds) < _UNSATISFIED)
    paired, bonds = pair_strands(states, batch.backbones[best[0]])
    annealer.torsions = state_torsions(paired, coil)
    terms = [_contact_term(pairs, bounds, used, annealer), Distances(elements + bonds, annealer.device)]
    batch = annealer.run(batch.backbones[best], terms, _REFINE, job.part(0.6, 0.8))
    batch = annealer.run(batch.backbones, terms, POLISH, job.part(0.8, 1))
    return Batch(batch.backbones, _ranked(batch, pairs, bounds))
