"""From a prediction to five ranked models."""

import numpy as np
import torch

from engine.folding.complexes import fold_complex_contacts, fold_complex_distances
from engine.folding.from_contacts import CONTACT_SETS, fold_contacts
from engine.folding.from_distances import expected_lddt, fold_distances
from engine.folding.optimiser import Annealer
from engine.folding.secondary import predicted_torsions
from engine.model.contact_map import ContactMap
from engine.model.distogram import LocalStructure
from engine.model.geometry import CA, CB, CONTACT_DISTANCE, lddt
from engine.model.structure import Folding, Model
from engine.model.target import MIN_LENGTH, chain_indices, format_residues
from engine.runtime.errors import InputError
from engine.runtime.job import Job
from engine.runtime.memory import require_memory

MODELS = 5
_POOR_CONFIDENCE = 45  # out of 100
_SLACK = 0.5  # ångströms by which a satisfied contact may pass its bound


def _peak_bytes(length: int) -> float:
    return 2e8 + 2e5 * length + 100 * length**2


def _mutual_lddt(backbones: np.ndarray) -> list[np.ndarray]:
    """Returns each model's (L,) mean CA lDDT against the other models, from 0 to 1."""
    traces = list(backbones[:, :, CA])
    return [np.mean([lddt(trace, other) for other in traces if other is not trace], 0) for trace in traces]


def _satisfied_share(backbone: np.ndarray, pairs: np.ndarray, bounds: np.ndarray) -> float:
    """Returns the share of (count, 2) pairs whose CB-CB distance is within its bound; 0 if there are none."""
    i, j = pairs.T
    distances = np.linalg.norm(backbone[i, CB] - backbone[j, CB], axis=1)
    satisfied = distances < bounds + _SLACK
    return float(satisfied.sum() / max(1, len(pairs)))


def _contact_support(satisfied: float, contacts_per_residue: float) -> float:
    """Returns a factor from 0 to 1 that lowers confidence when contacts are violated or few.

    Agreement between models is not enough: they can also agree for lack of restraints, or in spite of them.
    """
    return satisfied**2 * min(1, 0.3 + contacts_per_residue)


def fold(
    sequence: str,
    contacts: ContactMap,
    local: LocalStructure,
    device: torch.device,
    job: Job,
    *,
    residues: slice = slice(None),
    states: str | None = None,
    seed: int = 0,
) -> Folding:
    """Returns five backbone models, lowest energy first, each centred on the origin.

    They are folded from the prediction's distogram if it has one and no `states` are given, and otherwise from its
    contacts by CONFOLD's protocol.

    `residues` is the stretch of the sequence to fold. `states` is a secondary structure for the whole sequence, in H,
    E and C, to use in place of the one in `local`. The same `seed` gives the same models.
    """
    positions = np.arange(len(sequence))[residues]
    length = len(positions)
    if length < MIN_LENGTH:
        raise InputError(f"{length} residues are too few to fold. Choose at least {MIN_LENGTH}.")
    require_memory("Folding", length, _peak_bytes)

    is_folded = np.isin(np.arange(len(sequence)), positions)
    ranks = contacts.ranks("all", is_folded, with_distant=True)
    ranks = ranks[contacts.confidence[ranks] > 0]
    pairs = contacts.pairs[ranks] - positions[0]
    bounds = np.full(len(ranks), CONTACT_DISTANCE) if contacts.upper_bounds is None else contacts.upper_bounds[ranks]
    is_complex = len(set(chain_indices(contacts.chain_starts, positions).tolist())) > 1
    if is_complex and length < len(sequence):
        raise InputError("A complex is folded whole, or one chain at a time. Give a range within one chain, or none.")
    torsions, chain_starts = predicted_torsions(local)[residues], contacts.chain_starts if is_complex else (0,)
    annealer = Annealer(sequence[residues], torsions, np.random.default_rng(seed), device, chain_starts)
    parameters: dict[str, object] = {"source": contacts.method, "residues": format_residues(is_folded), "seed": seed}

    distogram, is_whole = None, True
    if contacts.distogram and states is None:
        distogram = contacts.distogram.part(residues)
        if is_complex:
            batch, is_whole = fold_complex_distances(contacts, distogram, annealer, MODELS, job)
        else:
            batch = fold_distances(distogram, annealer, MODELS, job)
        confidences = [expected_lddt(distogram, backbone) for backbone in batch.backbones]
        parameters["protocol"] = "distances"
    elif len(pairs):
        own_states = (states or local.states)[residues]
        if is_complex:
            batch, is_whole = fold_complex_contacts(contacts, pairs, bounds, own_states, annealer, MODELS, job)
        else:
            batch = fold_contacts(pairs, bounds, own_states, annealer, MODELS, job)
        confidences = _mutual_lddt(batch.backbones)
        parameters |= {"protocol": "CONFOLD", "contact_sets": list(CONTACT_SETS)}
    else:
        raise InputError(
            f"{contacts.method} has no contact to fold: none with a score above 0 joins residues "
            f"{format_residues(is_folded)} at 6 or more apart. Give other contacts."
        )

    top_pairs, top_bounds = pairs[:length], bounds[:length]
    models = []
    for index in np.argsort(batch.energies):
        backbone = batch.backbones[index] - batch.backbones[index, :, CA].mean(0)
        satisfied = _satisfied_share(backbone, top_pairs, top_bounds)
        support = 1.0 if distogram else _contact_support(satisfied, len(top_pairs) / length)
        models.append(Model(positions, backbone, 100 * support * confidences[index], 100 * satisfied))

    best = models[0]
    poor = bool(best.confidence.mean() < _POOR_CONFIDENCE)
    notes = [] if annealer.complete else ["Folding reached the time limit: these are the best models so far."]
    if not is_whole:
        notes.append("Chains with no evidence of an interface were set side by side. Their placing means nothing.")
    if poor:
        notes.append(
            f"The models are poor: the best has a confidence of {best.confidence.mean():.0f} out of 100, and "
            f"satisfies {best.satisfied:.0f}% of the top contacts. They are too few, too weak or contradictory."
        )
    return Folding(tuple(models), parameters | {"poor": poor}, tuple(notes), annealer.complete)
