"""Folds a chain's domains one by one, and puts them into models of the whole.

Folded together, one domain is often trapped in the wrong hand.
"""

from collections.abc import Callable

import numpy as np

from contactscope.folding.optimiser import Annealer
from contactscope.model.geometry import CA, superpose
from contactscope.runtime.job import Job

FoldDomain = Callable[[np.ndarray, Annealer, Job], np.ndarray]
"""Given a domain's (n,) positions and an annealer for them, returns its best backbone, (n, 5, 3)."""


def with_domains_folded_alone(
    backbones: np.ndarray, domains: list[np.ndarray], fold_domain: FoldDomain, annealer: Annealer, job: Job
) -> np.ndarray:
    """Returns (models, L, 5, 3) backbones with each domain replaced. The joints are left to the next annealing."""
    assembled = backbones.copy()
    for index, positions in enumerate(domains):
        pieces = (0, *(np.flatnonzero(np.diff(positions) > 1) + 1).tolist())
        own = annealer.part(positions, pieces)
        domain = fold_domain(positions, own, job.part(index / len(domains), (index + 1) / len(domains)))
        annealer.complete &= own.complete
        rotations, shifts = superpose(domain[:, CA], backbones[:, positions, CA], np.ones(len(positions)))
        assembled[:, positions] = domain @ rotations[:, None] + shifts[:, None]
    return assembled
