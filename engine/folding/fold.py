"""From a prediction to five ranked models."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from contactscope.folding.complexes import fold_complex_contacts, fold_complex_distances
from contactscope.folding.confidence import (
    CONFOLD,
    DISTANCES,
    Measures,
    confidence_of,
    contact_fit,
    distance_fit,
    is_satisfied,
)
from contactscope.folding.evidence import NO_EVIDENCE, Evidence
from contactscope.folding.from_contacts import CONTACT_SETS, fold_contacts
from contactscope.folding.from_distances import fold_distances
from contactscope.folding.optimiser import MOST_THREADS, Annealer
from contactscope.folding.relaxation import add_side_chains
from contactscope.folding.secondary import predicted_torsions
from contactscope.model.contact_map import ContactMap
from contactscope.model.distogram import LIKELY_CIS, Distogram, LocalStructure
from contactscope.model.geometry import CA
from contactscope.model.restraints import CoarseRestraints
from contactscope.model.side_chains import BACKBONE_ATOMS
from contactscope.model.structure import Folding, Model
from contactscope.model.target import MIN_LENGTH, chain_indices, format_residues
from contactscope.runtime.errors import InputError
from contactscope.runtime.job import Job
from contactscope.runtime.memory import require_memory
from contactscope.runtime.threads import parallel_map

MODELS = 5
_POOR_CONFIDENCE = 50  # out of 100


def _peak_bytes(length: int) -> float:
    return 2e8 + 2e5 * length + 200 * length**2


class Predicted(NamedTuple):
    """What a stretch of the sequence is folded from, counted from its first residue."""

    pairs: np.ndarray
    """(count, 2) contacts within chains, best first."""
    bounds: np.ndarray
    """(count,) their upper bounds in ångströms."""
    distogram: Distogram | None
    """Used in their place, if there is one."""
    chain_starts: tuple[int, ...]
    disordered: np.ndarray
    """(n,) mask."""
    order: np.ndarray
    """(n,) the probability that each residue has a fixed structure."""

    @classmethod
    def of(cls, contacts: ContactMap, residues: slice, with_distances: bool) -> "Predicted":
        """Returns the prediction's restraints on these residues."""
        positions = np.arange(contacts.length)[residues]
        ranks = contacts.ranks("all", np.isin(np.arange(contacts.length), positions), with_distant=True)
        ranks = ranks[contacts.confidence[ranks] > 0]
        is_complex = len(set(chain_indices(contacts.chain_starts, positions).tolist())) > 1
        distogram = contacts.distogram.part(residues) if contacts.distogram and with_distances else None
        disorder = contacts.local.disorder if contacts.local else None
        return cls(
            contacts.pairs[ranks] - positions[0],
            contacts.bounds[ranks],
            distogram,
            contacts.chain_starts if is_complex else (0,),
            contacts.disordered[residues],
            np.ones(len(positions)) if disorder is None else 1 - disorder[residues],
        )

    @property
    def protocol(self) -> str:
        """One of `confidence.PROTOCOLS`."""
        return DISTANCES if self.distogram else CONFOLD

    def measures(self, backbones: Sequence[np.ndarray], index: int) -> Measures:
        """Returns the measures of one of the (n, 5, 3) backbones that were folded from these restraints."""
        own = backbones[index]
        others = [*backbones[:index], *backbones[index + 1 :]]
        fit = distance_fit(self.distogram, own) if self.distogram else contact_fit(self.pairs, self.bounds, own)
        return Measures(own, others, fit, self.chain_starts, self.disordered)


def _finished_models(
    backbones: np.ndarray, sequence: str, positions: np.ndarray, restraints: Predicted, job: Job
) -> tuple[Model, ...]:
    """Returns the (models, n, 5, 3) backbones with side chains and confidence, each centred on the origin."""

    def with_side_chains(backbone: np.ndarray) -> np.ndarray:
        atoms = add_side_chains(backbone, sequence, restraints.chain_starts, job)
        return atoms - atoms[:, CA].mean(0)

    built = parallel_map(with_side_chains, backbones, MOST_THREADS)
    models = []
    relaxed = [atoms[:, :BACKBONE_ATOMS] for atoms in built]
    disordered = restraints.disordered
    top = np.flatnonzero(~disordered[restraints.pairs].any(1))[: (~disordered).sum()]
    for index, (backbone, atoms) in enumerate(zip(relaxed, built, strict=True)):
        job.progress((len(built) + index) / (2 * len(built)))
        expected = confidence_of(restraints.measures(relaxed, index), restraints.protocol, job)
        is_met = is_satisfied(backbone, restraints.pairs[top], restraints.bounds[top])
        model = Model(
            positions=positions,
            backbone=backbone,
            confidence=100 * np.where(disordered, np.minimum(expected.lddt, restraints.order), expected.lddt),
            satisfied=100 * float(is_met.sum() / max(1, len(is_met))),
            side_chains=atoms[:, BACKBONE_ATOMS:],
            aligned_error=expected.aligned_error.astype(np.float16),
            expected_tm_score=round(expected.tm_score, 3),
            unplaced_positions=tuple(positions[expected.unplaced(restraints.chain_starts) | disordered].tolist()),
            disordered_positions=tuple(positions[disordered].tolist()),
        )
        models.append(model)
    return tuple(models)


def _symmetry_notes(models: Sequence[Model], contacts: ContactMap, has_measured: bool) -> list[str]:
    """Returns which symmetry fits best, if there is a choice, and a warning if the copies' interface is a guess."""
    best, *others = dict.fromkeys(model.symmetry for model in models)
    notes = [f"{best} symmetry fits the prediction better than {other}. Model 1 has it." for other in others]
    if not contacts.binds_itself:
        outcome = "rests on the restraints" if has_measured else "is a guess"
        notes.append(f"The prediction has no evidence that the copies bind each other, so their arrangement {outcome}.")
    return notes


def fold(
    sequence: str,
    contacts: ContactMap,
    local: LocalStructure,
    job: Job,
    *,
    residues: slice = slice(None),
    states: str | None = None,
    seed: int = 0,
    measured: CoarseRestraints | None = None,
) -> Folding:
    """Returns five models with all heavy atoms, lowest energy first.

    They are folded from the prediction's distogram if it has one and no `states` are given, and otherwise from its
    contacts by CONFOLD's protocol.

    `residues` is the stretch of the sequence to fold. `states` is a secondary structure for the whole sequence, in H,
    E and C, to use in place of the one in `local`. The same `seed` gives the same models. `measured` restraints act
    beside the prediction.
    """
    positions = np.arange(len(sequence))[residues]
    length = len(positions)
    folded = format_residues(np.isin(np.arange(len(sequence)), positions))
    if length < MIN_LENGTH:
        raise InputError(f"{length} residues are too few to fold. Choose at least {MIN_LENGTH}.")
    require_memory("Folding", length, _peak_bytes)
    restraints = Predicted.of(contacts, residues, states is None)
    pairs, bounds, distogram, chain_starts = restraints[:4]
    is_complex = len(chain_starts) > 1
    if is_complex and length < len(sequence):
        raise InputError("A complex is folded whole, or one chain at a time. Give a range within one chain, or none.")
    if not distogram and not len(pairs):
        raise InputError(
            f"{contacts.method} has no contact to fold: none with a score above 0 joins residues {folded} at 6 or more "
            "apart within one chain. Give other contacts."
        )

    torsions = predicted_torsions(local)[residues]
    search = job.part(0, 0.8)
    is_whole = True
    symmetries: tuple[str, ...] = ()
    cis = () if local.cis is None else tuple(np.flatnonzero(local.cis[residues] > LIKELY_CIS).tolist())
    evidence = Evidence.of(measured).part(positions) if measured else NO_EVIDENCE
    rng = np.random.default_rng(seed)
    annealer = Annealer(sequence[residues], torsions, rng, chain_starts, evidence=evidence, cis=cis)
    from_contacts = pairs, bounds, (states or local.states)[residues], annealer, MODELS, search
    if distogram and is_complex:
        batch, is_whole, symmetries = fold_complex_distances(contacts, distogram, annealer, MODELS, search)
    elif distogram:
        batch = fold_distances(distogram, annealer, MODELS, search)
    elif is_complex:
        batch, is_whole, _ = fold_complex_contacts(contacts, *from_contacts, is_given=states is not None)
    else:
        batch = fold_contacts(*from_contacts, is_given=states is not None)
    models = _finished_models(batch.best(MODELS), annealer.sequence, positions, restraints, job.part(0.8, 1))
    if symmetries:
        ranked = zip(models, np.argsort(batch.energies), strict=True)
        models = tuple(replace(model, symmetry=symmetries[index]) for model, index in ranked)

    best = models[0]
    is_poor = best.mean_confidence < _POOR_CONFIDENCE
    notes = [] if annealer.complete else ["Folding reached the time limit: these are the best models so far."]
    if not is_whole:
        notes.append("Chains with no evidence of an interface were set side by side. Their placing means nothing.")
    if symmetries:
        notes += _symmetry_notes(models, contacts, measured is not None)
    if is_poor:
        notes.append(
            f"The models are poor: the best has a confidence of {best.mean_confidence:.0f} out of 100, and "
            f"meets {best.satisfied:.0f}% of the top L. The contacts are too few, too weak or contradictory."
        )
    parameters = {"source": contacts.method, "residues": folded, "seed": seed, "protocol": restraints.protocol}
    parameters |= {"poor": is_poor} if distogram else {"contact_sets": list(CONTACT_SETS), "poor": is_poor}
    return Folding(models, parameters, tuple(notes), annealer.complete)
