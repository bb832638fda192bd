"""CONFOLD's two stages (Adhikari et al. 2015), on the five contact sets of the MULTICOM paper."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from contactscope.folding.assembly import with_domains_folded_alone
from contactscope.folding.backbone import Conformation, main_chain
from contactscope.folding.embedding import with_part_mirrored
from contactscope.folding.energy import AbsentContacts, DistanceRestraints, Term
from contactscope.folding.optimiser import POLISH, Annealer, Batch, Schedule
from contactscope.folding.secondary import element_restraints, pair_strands, state_torsions
from contactscope.folding.stereochemistry import BackboneGeometry, Nonbonded
from contactscope.model.contact_map import MIN_SEPARATION
from contactscope.model.domains import split_into_domains
from contactscope.model.geometry import CB, CONTACT_DISTANCE
from contactscope.runtime.job import Job

CONTACT_SETS = (0.8, 1, 2, 3, 4)  # times L
_STARTS_PER_SET = 2  # each gives a chain and its mirror image
_PARENTS, _TRIALS = 4, 8  # in each round, the best few models are tried with a part in the other hand
_MOST_ROUNDS, _IDLE_ROUNDS = 10, 2
_LEAST_GAIN = 0.01  # in the best ranking energy, for each residue; a round that gains less is idle
_SEARCH = Schedule(350, step_size=(0.7, 0.12), bond_stiffness=(3, 25), clash_stiffness=(0.03, 2), noise=0.2)
_JOIN = _SEARCH._replace(steps=200, step_size=(0.45, 0.12), clash_stiffness=(0.2, 2))
_REFINE = Schedule(450, (0.4, 0.08), (3, 60), (0.2, 4), noise=0.2, hydrogen_bond_weight=2)

# Weights. Those in pairs are for the first stage and the second.
_CONTACT_WEIGHT = 5.0
_ABSENT_WEIGHTS = (1.0, 4.0)
_PREDICTED_STATE_WEIGHTS = (0.3, 0.15)  # relative to given states; the contacts must be able to overrule a prediction
_PREDICTED_TORSION_WEIGHT = 0.5
_STEREOCHEMISTRY_WEIGHT = 0.2  # in the ranking, relative to a satisfied top contact
_FULL_LIST = (0.3, 0.8)  # contacts a residue, from which a pair's absence begins to count, and counts in full

# In ångströms.
_LOWER_BOUND = 3.5
_PENALTY_MARGIN = 1.2  # inside its upper bound, where a contact's penalty begins
_ABSENT_MARGIN = 0.6  # outside the least upper bound, where an absent contact's penalty ends
_START_MARGIN = 1  # inside its upper bound, where a contact is put in a starting model
_MAX_VIOLATION = 2.0  # past its upper bound, for a contact to be dropped from the second stage


def _violations(backbones: np.ndarray, pairs: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Returns (models, pairs) ångströms past each upper bound; 0 within it."""
    i, j = pairs.T
    distances = np.linalg.norm(backbones[:, i, CB] - backbones[:, j, CB], axis=-1)
    return (distances - bounds).clip(0)


def contact_term(pairs: np.ndarray, bounds: np.ndarray) -> Term:
    """Returns a penalty that is flat between the bounds."""
    half_widths = (bounds - _PENALTY_MARGIN - _LOWER_BOUND).clip(0) / 2
    values = np.column_stack([_LOWER_BOUND + half_widths, half_widths, np.full(len(pairs), _CONTACT_WEIGHT)])
    return DistanceRestraints(np.insert(pairs, [1, 2], CB, axis=1), values)


def _absent_term(pairs: np.ndarray, bounds: np.ndarray, length: int, weight: float) -> Term:
    """Returns a penalty on contacts that the list does not have.

    It spares the separations that the list leaves out, and fades for a list too short to be complete.
    """
    closest = np.ptp(pairs, axis=1).min(initial=length)
    mask = np.triu(np.ones((length, length), bool), max(MIN_SEPARATION, closest))
    mask[*pairs.T] = False
    fullness = float(np.interp(len(pairs) / length, _FULL_LIST, (0, 1)))
    bound = float(bounds.min(initial=CONTACT_DISTANCE)) + _ABSENT_MARGIN
    return AbsentContacts(mask, bound, fullness * weight)


def _ranking_energies(backbones: np.ndarray, pairs: np.ndarray, bounds: np.ndarray, annealer: Annealer) -> np.ndarray:
    """Returns (models,) the strain of each model, less a reward for each contact met, the larger the better its rank.

    The annealer's own energies cannot be compared, since each model has its own contacts.
    """
    model = Conformation(annealer.sequence, annealer.chain_starts)
    strains = []
    geometry = BackboneGeometry(annealer.sequence, annealer.torsions, annealer.cis)
    nonbonded = Nonbonded(annealer.sequence, annealer.chain_starts)
    geometry.stiffness = 0.0
    geometry.ramachandran_weight = 0.5
    nonbonded.stiffness, nonbonded.hydrogen_bond_weight = 3.0, 1.5
    for backbone in backbones:
        model.place(main_chain(backbone))
        model.find_neighbours()
        nonbonded.find_neighbours(model)
        strains.append(geometry(model) + nonbonded(model) + annealer.evidence(model))
    reward = 1 / (1 + np.arange(len(pairs)) / len(annealer.sequence))
    return _STEREOCHEMISTRY_WEIGHT * np.array(strains) - np.exp(-_violations(backbones, pairs, bounds)) @ reward


def _firm_torsions(states: str, predicted: np.ndarray, firmness: float) -> np.ndarray:
    """Returns (L, 2, 2) restraints between the predicted torsions, at a firmness of 0, and the states' own, at 1."""
    weak = _PREDICTED_TORSION_WEIGHT * predicted
    return weak + firmness * (state_torsions(states, weak) - weak)


def _keep_better(batch: Batch, trials: Batch, parents: np.ndarray) -> None:
    """Puts each trial in the place of the model that it was made from, if its energy is lower."""
    for backbone, energy, parent in zip(*trials, parents, strict=True):
        if energy < batch.energies[parent]:
            batch.backbones[parent], batch.energies[parent] = backbone, energy


class _Protocol(NamedTuple):
    """What one chain or domain is folded from."""

    pairs: np.ndarray
    bounds: np.ndarray
    states: str
    is_given: bool

    def ranked(self, backbones: np.ndarray, annealer: Annealer) -> Batch:
        """Returns the backbones with their ranking energies."""
        torsions = state_torsions(self.states, annealer.torsions) if self.is_given else annealer.torsions
        return Batch(
            backbones, _ranking_energies(backbones, self.pairs, self.bounds, replace(annealer, torsions=torsions))
        )

    def anneal(
        self, stage: int, starts: np.ndarray, used: np.ndarray, schedule: Schedule, annealer: Annealer, job: Job
    ) -> Batch:
        """Returns models annealed on the contacts of a (models, pairs) mask. Stage 1 pairs the first one's strands."""
        firmness = 1.0 if self.is_given else _PREDICTED_STATE_WEIGHTS[stage]
        states, sheet_bonds = pair_strands(self.states, starts[0]) if stage else (self.states, [])
        bonds = DistanceRestraints.of(element_restraints(self.states) + sheet_bonds, firmness)
        absent = _absent_term(self.pairs, self.bounds, len(states), _ABSENT_WEIGHTS[stage])
        terms: list[list[Term]] = [[contact_term(self.pairs[own], self.bounds[own]), bonds, absent] for own in used]
        firm = replace(annealer, torsions=_firm_torsions(states, annealer.torsions, firmness))
        backbones = firm.run_each(starts, terms, schedule, job).backbones
        annealer.complete &= firm.complete
        return self.ranked(backbones, annealer)

    def search(self, annealer: Annealer, job: Job) -> tuple[Batch, np.ndarray]:
        """Returns the first stage's models, from every contact set, and the (models, pairs) mask of their contacts."""
        set_sizes = np.repeat([math.ceil(share * len(self.states)) for share in CONTACT_SETS], _STARTS_PER_SET)
        starts = []
        torsions = state_torsions(self.states, annealer.torsions)
        for size in set_sizes:
            job.check()
            starts.append(annealer.starts(self.pairs[:size], self.bounds[:size] - _START_MARGIN, torsions))
        used = np.arange(len(self.pairs)) < set_sizes.repeat(2)[:, None]  # `embed` returns two chains
        return self.anneal(0, np.concatenate(starts), used, _SEARCH, annealer, job), used

    def escape(self, rough: Batch, used: np.ndarray, annealer: Annealer, job: Job) -> None:
        """Frees the best models, in place, from parts that are trapped in the wrong hand."""
        idle = 0
        for done in range(_MOST_ROUNDS):
            parents = np.resize(np.argsort(rough.energies)[:_PARENTS], _TRIALS)
            before = rough.energies.min()
            starts = [
                with_part_mirrored(rough.backbones[parent], self.pairs[used[parent]], annealer.torsions, annealer.rng)
                for parent in parents
            ]
            step = job.part(done / _MOST_ROUNDS, (done + 1) / _MOST_ROUNDS)
            _keep_better(rough, self.anneal(0, np.stack(starts), used[parents], _JOIN, annealer, step), parents)
            idle = idle + 1 if before - rough.energies.min() < _LEAST_GAIN * len(self.states) else 0
            if idle == _IDLE_ROUNDS:
                return

    def fold_domain(self, positions: np.ndarray, annealer: Annealer, job: Job) -> np.ndarray:
        """Returns the first stage's best backbone of these residues alone."""
        inside = np.isin(self.pairs, positions).all(1)
        states = "".join("C" if own in annealer.chain_starts else self.states[at] for own, at in enumerate(positions))
        domain = _Protocol(np.searchsorted(positions, self.pairs[inside]), self.bounds[inside], states, self.is_given)
        return domain.search(annealer, job)[0].best(1)[0]


def _domains(pairs: np.ndarray, length: int) -> list[np.ndarray]:
    """Returns each domain's positions, from the top 2L contacts."""
    contacts = np.zeros((length, length))
    contacts[*pairs[: 2 * length].T] = 1
    return split_into_domains(contacts + contacts.T)


def fold_contacts(
    pairs: np.ndarray, bounds: np.ndarray, states: str, annealer: Annealer, models: int, job: Job, *, is_given: bool
) -> Batch:
    """Returns `models` backbones with their ranking energies, unsorted.

    `pairs` is (count, 2), best first, and `bounds` their upper bounds in ångströms. `states` has H, E or C for each
    residue. They are held firmly if the user has given them, and loosely if they are predicted.
    """
    most = math.ceil(max(CONTACT_SETS) * len(states))
    protocol = _Protocol(pairs[:most], bounds[:most], states, is_given)
    domains = _domains(pairs, len(states))
    rough, used = protocol.search(annealer, job.part(0, 0.3))
    if len(domains) > 1:
        best = np.argsort(rough.energies)[: 2 * models]
        step = job.part(0.3, 0.5)
        assembled = with_domains_folded_alone(rough.backbones[best], domains, protocol.fold_domain, annealer, step)
        _keep_better(rough, protocol.anneal(0, assembled, used[best], _JOIN, annealer, job.part(0.5, 0.55)), best)
    protocol.escape(rough, used, annealer, job.part(0.55, 0.75))

    # The second stage refines the best without the contacts that they violate.
    best = np.argsort(rough.energies)[:models]
    used = used[best] & (_violations(rough.backbones[best], protocol.pairs, protocol.bounds) < _MAX_VIOLATION)
    refined = protocol.anneal(1, rough.backbones[best], used, _REFINE, annealer, job.part(0.75, 0.9))
    order = np.argsort(refined.energies)
    return protocol.anneal(1, refined.backbones[order], used[order], POLISH, annealer, job.part(0.9, 1))
