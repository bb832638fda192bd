"""Folds the predicted distance distributions, with orientations and torsions."""

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d

from engine.folding.embedding import embed
from engine.folding.energy import GRID, Orientations, PairPotential, Term
from engine.folding.optimiser import POLISH, Annealer, Batch, Schedule
from engine.model.distogram import CENTRES, EDGES, ORIENTED_DISTANCE, Distogram
from engine.model.geometry import CB, distance_matrix
from engine.runtime.job import Job

_STARTS = 4  # each in both hands
_SEARCH = Schedule(250, (0.6, 0.15), (3, 20), (0.03, 1.5), noise=0.15)
_REFINE = Schedule(200, (0.35, 0.08), (8, 60), (0.5, 6), noise=0.15)
_PAIRS_A_RESIDUE, _ORIENTED_A_RESIDUE = 55, 16
_DISTANCE_WEIGHT, _ORIENTATION_WEIGHT = 0.5, 0.5
_WIDTHS = np.diff(EDGES, prepend=3)


def _best(chances: np.ndarray, least: float, count: int) -> np.ndarray:
    """(pairs, 2) at most `count` of an (L, L) matrix's pairs above `least`."""
    pairs = np.argwhere(chances > least)
    return pairs[np.sort(np.argsort(-chances[*pairs.T])[:count])]


def _distance_term(distogram: Distogram, device: torch.device) -> Term:
    """Minus the log odds of each distance, against the rise that any compact chain shows."""
    within = 1 - distogram.probabilities[..., -1].astype(np.float32)
    pairs = _best(np.triu(within, 2), 0.15, _PAIRS_A_RESIDUE * len(within))
    density = distogram.probabilities[*pairs.T, :-1] / _WIDTHS
    energy = -np.log((density + 5e-4) / CENTRES[:-1] ** 1.2)
    spread = np.stack([np.interp(GRID, CENTRES[:-1], unit) for unit in np.eye(len(_WIDTHS))])
    table = gaussian_filter1d((energy - energy[:, -1:]) @ spread, 0.7, axis=1, mode="nearest")
    table += 0.06 * within[*pairs.T, None] ** 4 * GRID.clip(14)  # sure pairs pull from afar
    return PairPotential(pairs, table, np.array(_DISTANCE_WEIGHT), device)


def _orientation_term(distogram: Distogram, device: torch.device) -> Term:
    near = distogram.probabilities[..., CENTRES < ORIENTED_DISTANCE].sum(-1, dtype=np.float32)
    near = np.triu(near, 2) + np.tril(near, -2)
    certainty = np.linalg.norm(distogram.orientations.astype(np.float32), axis=-1).clip(0, 0.95)
    weight = near**2 * (3 - certainty**2) / (1 - certainty**2)
    pairs = _best(weight * (near > 0.5), 0, _ORIENTED_A_RESIDUE * len(near))
    return Orientations(pairs, _ORIENTATION_WEIGHT * distogram.orientations[*pairs.T] * weight[*pairs.T, None], device)


def fold_distances(distogram: Distogram, annealer: Annealer, models: int, job: Job) -> Batch:
    """The energy chooses the hand: torsions and orientations fit only one of the two."""
    expected = distogram.expected_distance()
    edges = np.argwhere(np.triu(expected < 16, 3))
    starts = []
    for _ in range(_STARTS):
        job.check()
        starts.append(embed(edges, expected[*edges.T], annealer.torsions, annealer.rng))
    terms = [_distance_term(distogram, annealer.device), _orientation_term(distogram, annealer.device)]
    batch = annealer.run(np.concatenate(starts), terms, _SEARCH, job.part(0, 0.45))
    survivors = np.resize(np.argsort(batch.energies)[:3], models)
    batch = annealer.run(batch.backbones[survivors], terms, _REFINE, job.part(0.45, 0.7))
    return annealer.run(batch.backbones, terms, POLISH, job.part(0.7, 1))


def expected_lddt(distogram: Distogram, backbone: np.ndarray) -> np.ndarray:
    """(L,) each residue's lDDT on CB, were the truth drawn from the predicted distributions."""
    scores = np.zeros(len(backbone))
    counted = CENTRES < 15
    for residue, distances in enumerate(distance_matrix(backbone[:, CB])):
        chances = distogram.probabilities[residue][:, counted].astype(np.float32)
        chances[residue] = 0
        error = np.abs(distances[:, None] - CENTRES[counted])
        scores[residue] = sum(chances[error < bound].sum() for bound in (0.5, 1, 2, 4)) / max(4 * chances.sum(), 1e-6)
    return scores
