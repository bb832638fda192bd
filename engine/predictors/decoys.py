"""Physicochemical information, after EPC-map (Schneider & Brock 2014): how often pairs touch in low-energy decoys."""

from collections.abc import Mapping

import numpy as np
import torch

from engine.folding.embedding import sample_chains
from engine.folding.energy import DistanceRestraints, Term
from engine.folding.optimiser import Annealer, Schedule
from engine.folding.secondary import element_restraints, predicted_torsions
from engine.folding.statistical_potential import StatisticalPotential
from engine.model.alignment import Alignment
from engine.model.alphabet import encode
from engine.model.contact_map import ContactMap
from engine.model.geometry import CB, CONTACT_DISTANCE, distance_matrix
from engine.runtime.errors import InputError
from engine.runtime.job import Job
from engine.runtime.weights import load_weights

_MAX_LENGTH = 600
_DECOYS = 24
_COLLAPSE = Schedule(110, step_size=(1.0, 0.2), bond_stiffness=(3, 10), clash_stiffness=(0.1, 1), noise=0.1)


def decoys(alignment: Alignment, parts: Mapping[str, ContactMap], device: torch.device, job: Job) -> ContactMap:
    """Returns each pair's Boltzmann-weighted share of the decoys in which it is in contact.

    The decoys are folded from `fusion-offline`'s local structure and a statistical potential, without its contacts.
    """
    local = parts["fusion-offline"].local
    assert local is not None
    if alignment.length > _MAX_LENGTH:
        raise InputError(
            f"Decoys are folded for up to {_MAX_LENGTH} residues, and this has {alignment.length:,}. Use one domain."
        )
    potentials = load_weights("potentials")
    log_odds = np.pad(potentials["contact"].numpy(), (0, 1))  # zeros for an unknown residue
    codes = encode(alignment.query)
    expected_neighbours = np.polyval(potentials["burial"].numpy(), local.accessibility)
    terms: list[Term] = [
        StatisticalPotential(log_odds[np.ix_(codes, codes)], expected_neighbours, local),
        DistanceRestraints.of(element_restraints(local.states)),
    ]
    annealer = Annealer(alignment.query, predicted_torsions(local), np.random.default_rng(0))
    starts = sample_chains(annealer.torsions, _DECOYS, annealer.rng)
    batch = annealer.run(starts, terms, _COLLAPSE, job)

    temperature = 2 * batch.energies.std() + 1e-6
    weights = np.exp((batch.energies.min() - batch.energies) / temperature)
    weighted_contacts = sum(
        weight * (distance_matrix(backbone[:, CB]) < CONTACT_DISTANCE)
        for weight, backbone in zip(weights, batch.backbones, strict=True)
    )
    scores = (weighted_contacts / weights.sum()).clip(0, 1)
    return ContactMap.from_matrix("decoys", scores, parameters={"decoys": _DECOYS}, complete=annealer.complete)
