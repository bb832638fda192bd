"""Anneals a batch of backbones: hot and loose at first, so that chains can pass, then cold and stiff."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from engine.folding.backbone import MAIN_CHAIN_ATOMS, Atoms
from engine.folding.energy import BackboneGeometry, Clashes, Term, to_tensor
from engine.runtime.job import Job

_NEIGHBOUR_LIST_STEPS = 12  # between renewals of the list of possible clashes
_MEAN_RATE = 0.1  # Adam's 1 - beta1
_SQUARE_RATE = 0.05  # Adam's 1 - beta2


class Schedule(NamedTuple):
    """One run of annealing. Each pair is a value at the first step and at the last; it changes geometrically."""

    steps: int
    step_size: tuple[float, float]
    """Ångströms."""
    bond_stiffness: tuple[float, float]
    clash_stiffness: tuple[float, float]
    noise: float = 0.0
    """Random motion in each step, relative to its size."""

    def values(self) -> list[list[float]]:
        """Returns the step size, the bond stiffness and the clash stiffness of every step."""
        first, last = np.transpose([self.step_size, self.bond_stiffness, self.clash_stiffness])
        return np.geomspace(first, last, self.steps).tolist()


POLISH = Schedule(250, step_size=(0.08, 0.003), bond_stiffness=(60, 900), clash_stiffness=(6, 40))


class Batch(NamedTuple):
    """Models and their energies."""

    backbones: np.ndarray
    """(models, L, 5, 3)"""
    energies: np.ndarray
    """(models,)"""


class _AtomAdam:
    """Adam on (3, atoms, models) coordinates, with one scale for an atom's three axes so that no axis is special."""

    def __init__(self, chain: torch.Tensor) -> None:
        self._chain = chain
        self._mean = torch.zeros_like(chain)
        self._mean_square = torch.zeros_like(chain[0])
        self._steps = 0

    def step(self, gradient: torch.Tensor, size: float) -> None:
        """Moves each atom downhill, in place, by about `size` ångströms on each axis."""
        self._steps += 1
        self._mean.lerp_(gradient, _MEAN_RATE)
        self._mean_square.lerp_(gradient.square().mean(0), max(_SQUARE_RATE, 1 / self._steps))
        self._chain.addcdiv_(self._mean, self._mean_square.sqrt() + 1e-6, value=-size)


@dataclass
class Annealer:
    """Minimises the energy of one sequence's backbones, always including their geometry and clashes."""

    sequence: str
    torsions: np.ndarray
    """(L, 2, 2) restraints, as `BackboneGeometry` takes them."""
    rng: np.random.Generator
    device: torch.device
    chain_starts: tuple[int, ...] = (0,)
    complete: bool = True
    """False once the time limit has cut a run short."""

    def run(self, start: np.ndarray, terms: Sequence[Term], schedule: Schedule, job: Job) -> Batch:
        """Returns the models annealed from `start`, (models, L, atoms, 3), of which only N, CA and C are read.

        The time limit stops any schedule but `POLISH`, which always finishes so that the geometry is sound.
        """
        main_chains = start[:, :, :MAIN_CHAIN_ATOMS].reshape(len(start), -1, 3)
        chain = to_tensor(main_chains.T.copy(), self.device).requires_grad_()
        has_cb = to_tensor(np.array(list(self.sequence))[:, None] != "G", self.device)
        geometry = BackboneGeometry(self.torsions, self.device, self.chain_starts)
        clashes = Clashes(self.sequence, self.chain_starts)
        adam = _AtomAdam(chain)
        for step, (step_size, bond_stiffness, clash_stiffness) in enumerate(schedule.values()):
            job.progress(step / schedule.steps)
            geometry.stiffness = bond_stiffness
            clashes.stiffness = clash_stiffness
            atoms = Atoms.of(chain, has_cb, self.chain_starts)
            if step % _NEIGHBOUR_LIST_STEPS == 0:
                clashes.find_neighbours(atoms)
            energies = geometry(atoms) + clashes(atoms)
            for term in terms:
                energies = energies + term(atoms)
            if job.out_of_time and schedule is not POLISH:
                self.complete = False
                break
            (gradient,) = torch.autograd.grad(energies.sum(), chain)
            with torch.no_grad():
                adam.step(gradient, step_size)
                if schedule.noise:
                    noise = to_tensor(self.rng.standard_normal(chain.shape, np.float32), self.device)
                    chain.add_(noise, alpha=step_size * schedule.noise)
        return Batch(atoms.backbones(), energies.detach().cpu().numpy())
