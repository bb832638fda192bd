"""Anneals backbones: hot and loose at first, so that chains can pass, then cold and stiff."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from contactscope.folding.backbone import Conformation, main_chain
from contactscope.folding.embedding import embed
from contactscope.folding.energy import Term
from contactscope.folding.evidence import NO_EVIDENCE, Evidence
from contactscope.folding.stereochemistry import BackboneGeometry, Nonbonded
from contactscope.folding.symmetry import Symmetry
from contactscope.folding.vectors import at, dot, kernel, plus, push, put, times
from contactscope.runtime.job import Job
from contactscope.runtime.threads import parallel_map

NEIGHBOUR_LIST_STEPS = 12  # between renewals of the list of possible clashes
_MEAN_RATE = 0.1  # Adam's 1 - beta1
_SQUARE_RATE = 0.05  # Adam's 1 - beta2
_NOISE_CHOICES = 4096  # each step's random motion is a run from one longer list, at one of this many starts
MOST_THREADS = 4  # a step is so short that more would only queue for Python's lock


class Schedule(NamedTuple):
    """One run of annealing. Each pair is a value at the first step and at the last; it changes geometrically."""

    steps: int
    step_size: tuple[float, float]
    """Ångströms."""
    bond_stiffness: tuple[float, float]
    clash_stiffness: tuple[float, float]
    noise: float = 0.0
    """Random motion in each step, relative to its size."""
    ramachandran_weight: float = 0.0
    hydrogen_bond_weight: float = 0.0

    def values(self) -> list[list[float]]:
        """Returns the step size, the bond stiffness and the clash stiffness of every step."""
        first, last = np.transpose([self.step_size, self.bond_stiffness, self.clash_stiffness])
        return np.geomspace(first, last, self.steps).tolist()


POLISH = Schedule(250, (0.08, 0.003), (60, 900), (6, 40), ramachandran_weight=0.3, hydrogen_bond_weight=3)


class Batch(NamedTuple):
    """Models and their energies."""

    backbones: np.ndarray
    """(models, L, 5, 3)"""
    energies: np.ndarray
    """(models,)"""

    def best(self, count: int) -> np.ndarray:
        """Returns the backbones with the lowest energies, lowest first."""
        return self.backbones[np.argsort(self.energies)[:count]]


@kernel
def _adam_step(
    chain: np.ndarray, gradient: np.ndarray, mean: np.ndarray, mean_square: np.ndarray, square_rate: float, size: float
) -> None:
    for i in range(len(chain)):
        for atom in range(chain.shape[1]):
            slope = at(gradient, i, atom)
            put(mean, i, atom, plus(times(at(mean, i, atom), 1 - _MEAN_RATE), times(slope, _MEAN_RATE)))
            mean_square[i, atom] += square_rate * (dot(slope, slope) / 3 - mean_square[i, atom])
            push(chain, i, atom, at(mean, i, atom), -size / (math.sqrt(mean_square[i, atom]) + 1e-6))


class AtomAdam:
    """Adam on (L, atoms, 3) coordinates, with one scale for an atom's three axes so that no axis is special."""

    def __init__(self, chain: np.ndarray) -> None:
        self._chain = chain
        self._mean = np.zeros_like(chain)
        self._mean_square = np.zeros(chain.shape[:2])
        self._steps = 0

    def step(self, gradient: np.ndarray, size: float) -> None:
        """Moves each atom downhill, in place, by about `size` ångströms on each axis."""
        self._steps += 1
        _adam_step(self._chain, gradient, self._mean, self._mean_square, max(_SQUARE_RATE, 1 / self._steps), size)


@dataclass
class Annealer:
    """Minimises the energy of one sequence's backbones, always including their stereochemistry."""

    sequence: str
    torsions: np.ndarray
    """(L, 2, 2) restraints, as `BackboneGeometry` takes them."""
    rng: np.random.Generator
    chain_starts: tuple[int, ...] = (0,)
    complete: bool = True
    """False once the time limit has cut a run short."""
    evidence: Evidence = NO_EVIDENCE
    """Measured restraints, which every run includes."""
    cis: tuple[int, ...] = ()
    """The residues that follow a cis peptide bond."""

    def part(self, positions: np.ndarray, chain_starts: tuple[int, ...] = (0,)) -> "Annealer":
        """Returns an annealer for the residues at these ascending positions alone."""
        return replace(
            self,
            sequence="".join(self.sequence[position] for position in positions),
            torsions=self.torsions[positions],
            chain_starts=chain_starts,
            evidence=self.evidence.part(positions),
            cis=tuple(np.flatnonzero(np.isin(positions, self.cis)).tolist()),
        )

    def starts(self, pairs: np.ndarray, distances: np.ndarray, torsions: np.ndarray) -> np.ndarray:
        """Returns `embed`'s two chains for these pairs and the measured ones."""
        measured_pairs, measured_distances = self.evidence.drawn_pairs(self.rng)
        pairs = np.concatenate([measured_pairs, pairs])
        return embed(pairs, np.concatenate([measured_distances, distances]), torsions, self.rng)

    def run(self, starts: np.ndarray, terms: Sequence[Term], schedule: Schedule, job: Job) -> Batch:
        """Returns the models annealed from `starts`, (models, L, atoms, 3), of which only N, CA and C are read."""
        return self.run_each(starts, [terms] * len(starts), schedule, job)

    def run_each(
        self,
        starts: np.ndarray,
        terms: Sequence[Sequence[Term]],
        schedule: Schedule,
        job: Job,
        symmetries: Sequence[Symmetry] = (),
    ) -> Batch:
        """As `run`, with terms of its own for each model, and any symmetry that it keeps.

        The result does not depend on the number of threads. The time limit stops only a schedule with noise. The others
        finish, so that the geometry is sound.
        """
        generators = self.rng.spawn(len(starts))
        finished = list[int]()

        def anneal(index: int) -> tuple[np.ndarray, float]:
            symmetry = symmetries[index] if symmetries else None
            result = self._anneal(main_chain(starts[index]), terms[index], symmetry, schedule, generators[index], job)
            finished.append(index)
            job.progress(len(finished) / len(starts))
            return result

        backbones, energies = zip(*parallel_map(anneal, range(len(starts)), MOST_THREADS), strict=True)
        return Batch(np.stack(backbones), np.array(energies))

    def _anneal(
        self,
        chain: np.ndarray,
        terms: Sequence[Term],
        symmetry: Symmetry | None,
        schedule: Schedule,
        rng: np.random.Generator,
        job: Job,
    ) -> tuple[np.ndarray, float]:
        model = Conformation(self.sequence, self.chain_starts)
        adam = AtomAdam(chain)
        geometry = BackboneGeometry(self.sequence, self.torsions, self.cis)
        nonbonded = Nonbonded(self.sequence, self.chain_starts)
        geometry.ramachandran_weight = schedule.ramachandran_weight
        nonbonded.hydrogen_bond_weight = schedule.hydrogen_bond_weight
        noise = schedule.noise * rng.standard_normal(chain.size + _NOISE_CHOICES)
        offsets = rng.integers(_NOISE_CHOICES, size=schedule.steps).tolist()
        coordinates = chain.reshape(-1)
        all_terms: list[Term] = [geometry, nonbonded, self.evidence, *terms]
        for step, (step_size, bond_stiffness, clash_stiffness) in enumerate(schedule.values()):
            geometry.stiffness = bond_stiffness
            nonbonded.stiffness = clash_stiffness
            if symmetry:
                symmetry.impose(chain)
            model.place(chain)
            if step % NEIGHBOUR_LIST_STEPS == 0:
                job.check()
                model.find_neighbours()
                nonbonded.find_neighbours(model)
            energy = sum(term(model) for term in all_terms)
            if schedule.noise and job.out_of_time:
                self.complete = False
                break
            adam.step(model.chain_gradient(), step_size)
            if schedule.noise:
                coordinates += step_size * noise[offsets[step] : offsets[step] + chain.size]
        return model.backbone, energy
