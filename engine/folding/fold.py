"""From a prediction to five ranked models."""

import numpy as np
import torch

from engine.folding.from_contacts import CONTACT_SETS, fold_contacts
from engine.folding.from_distances import expected_lddt, fold_distances
from engine.folding.optimiser import Annealer
from engine.folding.secondary import predicted_torsions
from engine.model.contact_map import ContactMap
from engine.model.distogram import Distogram, LocalStructure
from engine.model.geometry import CA, CB, CONTACT_DISTANCE, lddt
from engine.model.structure import Folding, Model
from engine.model.target import MIN_LENGTH, format_residues
from engine.runtime.errors import InputError
from engine.runtime.job import Job
from engine.runtime.memory import require_memory

MODELS = 5
_POOR_CONFIDENCE = 45
_SLACK = 0.5  # ångströms by which a satisfied contact may pass its bound


def _agreement(backbones: np.ndarray) -> list[np.ndarray]:
    """Each model's (L,) mean lDDT against the others."""
    traces = list(backbones[:, :, CA])
    return [np.mean([lddt(own, other) for other in traces if other is not own], 0) for own in traces]


def fold(
    sequence: str,
    contacts: ContactMap,
    local: LocalStructure,
    device: torch.device,
    job: Job,
    residues: slice = slice(None),
    states: str | None = None,
    seed: int = 0,
) -> Folding:
    """From the distances if the prediction has them and no `states` are given; else by CONFOLD's protocol."""
    positions = np.arange(len(sequence))[residues]
    length, inside = len(positions), np.isin(np.arange(len(sequence)), positions)
    if length < MIN_LENGTH:
        raise InputError(f"{length} residues are too few to fold. Choose at least {MIN_LENGTH}.")
    require_memory("Folding", length, lambda size: 2e8 + 2e5 * size + 100 * size**2)
    ranks = contacts.ranks("all", inside)
    ranks = ranks[contacts.confidence[ranks] > 0]
    pairs = contacts.pairs[ranks] - positions[0]
    bounds = np.full(len(ranks), CONTACT_DISTANCE) if contacts.upper_bounds is None else contacts.upper_bounds[ranks]
    annealer = Annealer(sequence[residues], predicted_torsions(local)[residues], np.random.default_rng(seed), device)
    parameters: dict[str, object] = {"source": contacts.method, "residues": format_residues(inside), "seed": seed}

    distogram = None
    if contacts.distogram and states is None:
        distogram = Distogram(*(each[residues, residues] for each in vars(contacts.distogram).values()))
        batch = fold_distances(distogram, annealer, MODELS, job)
        confidences = [expected_lddt(distogram, backbone) for backbone in batch.backbones]
        parameters["protocol"] = "distances"
    elif len(pairs):
        batch = fold_contacts(pairs, bounds, (states or local.states)[residues], annealer, MODELS, job)
        confidences = _agreement(batch.backbones)
        parameters |= {"protocol": "CONFOLD", "contact_sets": list(CONTACT_SETS)}
    else:
        raise InputError(
            f"{contacts.method} has no contact to fold: none with a score above 0 joins residues "
            f"{format_residues(inside)} at 6 or more apart. Give other contacts."
        )

    models = []
    for index in np.argsort(batch.energies):
        backbone = batch.backbones[index] - batch.backbones[index, :, CA].mean(0)
        met = np.linalg.norm(np.subtract(*backbone[pairs[:length].T, CB]), axis=1) < bounds[:length] + _SLACK
        satisfied = float(met.sum() / max(1, len(met)))
        # Models can agree for want of restraints, or in spite of them.
        support = 1.0 if distogram else satisfied**2 * min(1, 0.3 + len(met) / length)
        models.append(Model(positions, backbone, 100 * support * confidences[index], 100 * satisfied))
    notes = [] if annealer.complete else ["Folding reached the time limit: these are the best models so far."]
    poor = bool(models[0].confidence.mean() < _POOR_CONFIDENCE)
    if poor:
        notes.append(
            f"The models are poor: the best has a confidence of {models[0].confidence.mean():.0f} out of 100, and "
            f"satisfies {models[0].satisfied:.0f}% of the top contacts. They are too few, too weak or contradictory."
        )
    return Folding(tuple(models), parameters | {"complete": annealer.complete, "poor": poor}, tuple(notes))
