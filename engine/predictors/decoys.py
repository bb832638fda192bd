"""Physicochemical information, after EPC-map (Schneider & Brock 2014): how often pairs touch in low-energy decoys."""

from collections.abc import Mapping

import numpy as np
import torch

from contactscope.folding.embedding import embed, sample_chains
from contactscope.folding.energy import GRID, DistanceRestraints, PairPotential, Term
from contactscope.folding.optimiser import Annealer, Schedule
from contactscope.folding.secondary import element_restraints, predicted_torsions
from contactscope.folding.statistical_potential import StatisticalPotential
from contactscope.model.alignment import Alignment
from contactscope.model.alphabet import encode
from contactscope.model.contact_map import ContactMap
from contactscope.model.distogram import LocalStructure
from contactscope.model.geometry import CB, CONTACT_DISTANCE, distance_matrix
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.runtime.weights import load_weights

_MAX_LENGTH = 700
_DECOYS = 24  # in twos: from a start, and from its mirror image
_COLLAPSE = Schedule(140, step_size=(1.0, 0.2), bond_stiffness=(3, 10), clash_stiffness=(0.1, 1), noise=0.1)
_TEMPERATURE = 0.02  # for each residue, in the choice between two decoys
_NEARNESS_WEIGHT = 0.05  # of how near a pair comes, which orders those that touch equally often

_TOP_SHARES = (0.7, 3)  # times L: the top pairs that guide the first two decoys, and the last two
_KEPT_SHARE = 0.75  # of those, at random
_GUIDE_WEIGHT = 2.5  # for a pair with the mean score of the top L
_GUIDE_DISTANCE = 7.0  # ångströms, past which a pair is drawn in
_GUIDE_SOFTNESS = 2.0  # ångströms further, at which its pull is halved; many of the pairs are wrong


def _physical_terms(sequence: str, local: LocalStructure) -> list[Term]:
    """Returns the statistical potential, and the hydrogen bonds of the predicted secondary structure."""
    potentials = load_weights("potentials")
    codes = encode(sequence)
    log_odds = np.pad(potentials["contact"].numpy(), (0, 1))  # zeros for an unknown residue
    expected_neighbours = np.polyval(potentials["burial"].numpy(), local.accessibility)
    return [
        StatisticalPotential(log_odds[np.ix_(codes, codes)], expected_neighbours, local),
        DistanceRestraints.of(element_restraints(local.states)),
    ]


def _guided_starts(guide: ContactMap, annealer: Annealer, job: Job) -> tuple[np.ndarray, list[Term]]:
    """Returns (decoys, L, 3, 3) main chains, each with the term that draws its sample of the guide's pairs together."""
    weights = _GUIDE_WEIGHT * guide.scores.clip(0) / max(guide.scores[: guide.length].mean(), 1e-6)
    penalty = _GUIDE_SOFTNESS * np.log1p((GRID - _GUIDE_DISTANCE).clip(0) / _GUIDE_SOFTNESS)
    starts = []
    terms = list[Term]()
    for share in np.linspace(*_TOP_SHARES, _DECOYS // 2):
        job.check()
        top = min(int(share * guide.length), len(guide.pairs))
        ranks = np.flatnonzero(annealer.rng.random(top) < _KEPT_SHARE)
        starts.append(embed(guide.pairs[ranks], np.full(len(ranks), _GUIDE_DISTANCE), annealer.torsions, annealer.rng))
        terms += [PairPotential(guide.pairs[ranks], np.outer(weights[ranks], penalty))] * 2
    return np.concatenate(starts), terms


def decoys(alignment: Alignment, parts: Mapping[str, ContactMap], device: torch.device, job: Job) -> ContactMap:
    """Returns each pair's energy-weighted share of the decoys in which it is in contact.

    The decoys are folded from `fusion-offline`'s local structure and a statistical potential, without its contacts.
    `gremlin`'s best pairs guide them, if there are any.
    """
    local = parts["fusion-offline"].local
    assert local is not None
    if alignment.length > _MAX_LENGTH:
        raise InputError(
            f"Decoys are folded for up to {_MAX_LENGTH} residues, and this has {alignment.length:,}. Use one domain."
        )
    physical = _physical_terms(alignment.query, local)
    annealer = Annealer(alignment.query, predicted_torsions(local), np.random.default_rng(0))
    if guide := parts.get("gremlin"):
        starts, guides = _guided_starts(guide, annealer, job)
        batch = annealer.run_each(starts, [[*physical, term] for term in guides], _COLLAPSE, job)
    else:
        batch = annealer.run(sample_chains(annealer.torsions, _DECOYS, annealer.rng), physical, _COLLAPSE, job)

    # Only two decoys with the same guide have energies that can be compared.
    energies = batch.energies.reshape(-1, 2)
    weights = np.exp((energies.min(1, keepdims=True) - energies) / (_TEMPERATURE * alignment.length)).ravel()
    scores = np.zeros((alignment.length, alignment.length))
    for weight, backbone in zip(weights / weights.sum(), batch.backbones, strict=True):
        distance = distance_matrix(backbone[:, CB])
        nearness = CONTACT_DISTANCE / np.maximum(distance, CONTACT_DISTANCE)
        scores += weight * ((1 - _NEARNESS_WEIGHT) * (distance < CONTACT_DISTANCE) + _NEARNESS_WEIGHT * nearness)
    parameters = {"decoys": _DECOYS, "inputs": list(parts)}
    return ContactMap.from_matrix("decoys", scores.clip(0, 1), parameters=parameters, complete=annealer.complete)
