"""PSICOV (Jones et al. 2012), with the MULTICOM paper's fallbacks for a time limit."""

import math

import numpy as np
import torch
from scipy.sparse.linalg import LinearOperator, eigsh

from engine.coevolution.design import Design
from engine.coevolution.graphical_lasso import GraphicalLasso
from engine.coevolution.scores import Scores, apc
from engine.coevolution.statistics import Statistics, diagonal_blocks, pair_frequencies, reduce_blocks
from engine.model.alphabet import GAP, STATES
from engine.runtime.job import Job

_DENSITY = 0.03
_MAX_GAPS = 0.9
_TRIALS = 10


def _shrunk_covariance(design: Design, job: Job) -> np.ndarray:
    """With a pseudocount of 1, and drawn towards its mean variance just far enough to be positive definite."""
    total = design.effective + STATES
    single = (design.frequency * design.effective + 1) / total
    matrix = pair_frequencies(design, job).mul_(design.effective / total).add_(1 / STATES / total)
    matrix.addr_(single.flatten(), single.flatten(), alpha=-1)
    diagonal_blocks(matrix, design.length).copy_((single * (1 - single)).diag_embed())

    def multiply(vector: np.ndarray) -> np.ndarray:
        job.check()
        return (matrix @ torch.from_numpy(vector.ravel()).to(matrix)).cpu().numpy()

    start = np.random.default_rng(0).normal(size=len(matrix))
    operator = LinearOperator(matrix.shape, multiply, dtype=np.float32)
    lowest = min(0.0, float(eigsh(operator, 1, which="SA", v0=start, tol=1e-3, return_eigenvectors=False)[0]))
    variance = float(matrix.diagonal().mean())
    shrinkage = -lowest / (variance - lowest)
    shrinkage += min(0.005, (1 - shrinkage) / 2)
    matrix.mul_(1 - shrinkage).diagonal().add_(shrinkage * variance)
    return matrix.cpu().numpy()


def _next_penalty(trials: list[tuple[float, float]]) -> float:
    """A secant step in the logs of the last two (penalty, density) trials."""
    (before, was), (penalty, density) = trials[-2:]
    slope = math.log(max(density, 1e-5) / max(was, 1e-5)) / math.log(penalty / before)
    return penalty * float(np.clip((_DENSITY / max(density, 1e-5)) ** (1 / min(slope, -0.5)), 0.25, 4))


def psicov(statistics: Statistics, device: torch.device, job: Job) -> Scores:
    """One path serves all three settings: penalty 0.01, then 0.001, then the penalty that gives density 0.03."""
    design = statistics.design("psicov", device)
    gappy = (design.frequency[:, GAP] > _MAX_GAPS).cpu().numpy()
    groups = np.where(gappy, -1, np.arange(design.length)).repeat(STATES)
    lasso = GraphicalLasso(_shrunk_covariance(design, job.part(0, 0.1)), groups)

    def scores(setting: str, complete: bool = False) -> Scores:
        precision = torch.from_numpy(lasso.precision())
        norms = reduce_blocks(precision, design.length, lambda blocks: blocks[:, :GAP, :, :GAP].abs().sum((1, 3)))
        parameters = {"setting": setting, "penalty": lasso.penalty, "density": round(lasso.density(), 4)}
        return Scores(apc((norms + norms.T) / 2), parameters, complete)

    if not lasso.solve(0.01, job.part(0.1, 0.15)):
        return scores("penalty 0.01, not converged")
    best, trials = scores("penalty 0.01"), [(0.01, lasso.density())]
    if not lasso.solve(0.001, job.part(0.15, 0.4)):
        return best
    best = scores("penalty 0.001")
    for trial in range(_TRIALS):
        trials.append((lasso.penalty, lasso.density()))
        if abs(lasso.density() / _DENSITY - 1) < 0.02:
            break
        if not lasso.solve(_next_penalty(trials), job.part(1 - 0.6 * 0.6**trial, 1 - 0.6 * 0.6 ** (trial + 1))):
            return best
    return scores(f"density {_DENSITY}", complete=True)
