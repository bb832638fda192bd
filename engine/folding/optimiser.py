"""Anneals a batch of backbones: hot and loose at first, so that chains can pass, then cold and stiff."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from engine.folding.backbone import Atoms
from engine.folding.energy import Clashes, Geometry, Term, tensor
from engine.runtime.job import Job


class Schedule(NamedTuple):
    """Each pair is a value at the start and at the end."""

    steps: int
    step_size: tuple[float, float]
    """Ångströms."""
    bond_stiffness: tuple[float, float]
    clash_stiffness: tuple[float, float]
    noise: float = 0.0
    """Random motion in each step, relative to its size."""


POLISH = Schedule(250, (0.08, 0.003), (60, 900), (6, 40))


class Batch(NamedTuple):
    backbones: np.ndarray
    """(models, L, 5, 3)"""
    energies: np.ndarray
    """(models,)"""


@dataclass
class Annealer:
    sequence: str
    torsions: np.ndarray
    """As `Geometry` takes them."""
    rng: np.random.Generator
    device: torch.device
    complete: bool = True
    """False once the time limit has cut a run short."""

    def run(self, start: np.ndarray, terms: Sequence[Term], schedule: Schedule, job: Job) -> Batch:
        """`start` is (models, L, atoms, 3). Only `POLISH` goes on past the time limit, so that geometry is sound."""
        chain = tensor(start[:, :, :3].reshape(len(start), -1, 3).T.copy(), self.device).requires_grad_()
        has_cb = tensor(np.array(list(self.sequence))[:, None] != "G", self.device)
        geometry, clashes = Geometry(self.torsions, self.device), Clashes(self.sequence)
        velocity, power = torch.zeros_like(chain), torch.zeros_like(chain[0])
        first, last = np.transpose([schedule.step_size, schedule.bond_stiffness, schedule.clash_stiffness])
        ramps = np.geomspace(first, last, schedule.steps).tolist()
        for step, (size, geometry.stiffness, clashes.stiffness) in enumerate(ramps):
            job.progress(step / schedule.steps)
            atoms = Atoms.of(chain, has_cb)
            if step % 12 == 0:
                clashes.find_neighbours(atoms)
            energies = sum((term(atoms) for term in terms), geometry(atoms) + clashes(atoms))
            if job.out_of_time and schedule is not POLISH:
                self.complete = False
                break
            (gradient,) = torch.autograd.grad(energies.sum(), chain)
            with torch.no_grad():  # Adam, with one scale for each atom so that no axis is special
                velocity.lerp_(gradient, 0.1)
                power.lerp_(gradient.square().mean(0), max(0.05, 1 / (step + 1)))
                chain.addcdiv_(velocity, power.sqrt() + 1e-6, value=-size)
                if schedule.noise:
                    chain.add_(
                        tensor(self.rng.standard_normal(chain.shape, np.float32), self.device),
                        alpha=size * schedule.noise,
                    )
        return Batch(atoms.backbones(), energies.detach().cpu().numpy())
