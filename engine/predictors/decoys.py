"""Physicochemical information, after EPC-map (Schneider & Brock 2014): how often pairs touch in low-energy decoys."""

from collections.abc import Mapping

import numpy as np
import torch

from engine.folding.embedding import sample_chains
from engine.folding.energy import Distances, Term
from engine.folding.knowledge import Knowledge
from engine.folding.optimiser import Annealer, Schedule
from engine.folding.secondary import element_restraints, predicted_torsions
from engine.model.alignment import Alignment
from engine.model.alphabet import encode
from engine.model.contact_map import ContactMap
from engine.model.geometry import CB, CONTACT_DISTANCE, distance_matrix
from engine.predictors.weights import load_weights
from engine.runtime.errors import InputError
from engine.runtime.job import Job

_LONGEST = 600
_DECOYS = 24
_COLLAPSE = Schedule(110, (1.0, 0.2), (3, 10), (0.1, 1), noise=0.1)


def decoys(alignment: Alignment, parts: Mapping[str, ContactMap], device: torch.device, job: Job) -> ContactMap:
    local, length = parts["fusion-offline"].local, alignment.length
    assert local is not None
    if length > _LONGEST:
        raise InputError(f"Decoys are folded for up to {_LONGEST} residues, and this has {length:,}. Use one domain.")
    potentials = {name: each.numpy() for name, each in load_weights("potentials").items()}
    codes = encode(alignment.query)
    potential = np.pad(potentials["contact"], (0, 1))[np.ix_(codes, codes)]
    annealer = Annealer(alignment.query, predicted_torsions(local), np.random.default_rng(0), device)
    neighbours = np.polyval(potentials["burial"], local.accessibility)
    terms: list[Term] = [
        Knowledge(potential, neighbours, local, device),
        Distances(element_restraints(local.states), device),
    ]
    batch = annealer.run(sample_chains(annealer.torsions, _DECOYS, annealer.rng), terms, _COLLAPSE, job)

    weights = np.exp((batch.energies.min() - batch.energies) / (2 * batch.energies.std() + 1e-6))
    touches = sum(
        weight * (distance_matrix(each[:, CB]) < CONTACT_DISTANCE)
        for weight, each in zip(weights, batch.backbones, strict=True)
    )
    scores = (touches / weights.sum()).clip(0, 1)
    return ContactMap.from_matrix("decoys", scores, parameters={"decoys": _DECOYS}, complete=annealer.complete)
