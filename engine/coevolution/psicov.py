"""PSICOV (Jones et al. 2012), with the MULTICOM paper's fallbacks for a time limit."""

import math
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse.linalg import LinearOperator, eigsh
from torch import Tensor

from engine.coevolution.graphical_lasso import GraphicalLasso
from engine.coevolution.one_hot import OneHotAlignment
from engine.coevolution.scores import Scores, apc
from engine.coevolution.statistics import Statistics, diagonal_blocks, pair_frequencies, reduce_blocks
from engine.model.alphabet import GAP, STATES
from engine.runtime.job import Job

_MAX_GAP_FRACTION = 0.9
_SHRINKAGE_MARGIN = 0.005  # beyond the least shrinkage that makes the covariance positive semidefinite
_FIRST_PENALTY = 0.01
_SECOND_PENALTY = 0.001
_TARGET_DENSITY = 0.03
_DENSITY_TOLERANCE = 0.02  # relative to the target
_MAX_TRIALS = 10
# Bounds that keep the search for the penalty stable.
_MIN_DENSITY = 1e-5
_SHALLOWEST_SLOPE = -0.5
_MAX_PENALTY_FACTOR = 4


class _Trial(NamedTuple):
    penalty: float
    density: float


def _lowest_eigenvalue(matrix: Tensor, job: Job) -> float:
    """Returns the lowest eigenvalue of a symmetric matrix, by Lanczos iteration."""

    def multiply(vector: np.ndarray) -> np.ndarray:
        job.check()
        return (matrix @ torch.from_numpy(vector.ravel()).to(matrix)).cpu().numpy()

    start = np.random.default_rng(0).normal(size=len(matrix))
    operator = LinearOperator(matrix.shape, multiply, dtype=np.float32)
    return float(eigsh(operator, 1, which="SA", v0=start, tol=1e-3, return_eigenvectors=False)[0])


def _shrunk_covariance(one_hot: OneHotAlignment, job: Job) -> np.ndarray:
    """Returns the (21 L, 21 L) covariance, with a pseudocount of 1 for each state.

    It is shrunk towards its mean variance just far enough to be positive definite.
    """
    total = one_hot.m_eff + STATES
    singles = (one_hot.frequencies * one_hot.m_eff + 1) / total
    pairs = pair_frequencies(one_hot, job).mul_(one_hot.m_eff / total).add_(1 / STATES / total)
    covariance = pairs.addr_(singles.flatten(), singles.flatten(), alpha=-1)
    diagonal_blocks(covariance, one_hot.length).copy_((singles * (1 - singles)).diag_embed())

    lowest = min(0.0, _lowest_eigenvalue(covariance, job))
    mean_variance = float(covariance.diagonal().mean())
    shrinkage = -lowest / (mean_variance - lowest)
    shrinkage += min(_SHRINKAGE_MARGIN, (1 - shrinkage) / 2)
    covariance.mul_(1 - shrinkage)
    covariance.diagonal().add_(shrinkage * mean_variance)
    return covariance.cpu().numpy()


def _next_penalty(previous: _Trial, latest: _Trial) -> float:
    """Returns the penalty expected to give the target density, by a secant step in the logs of both."""
    previous_density = max(previous.density, _MIN_DENSITY)
    density = max(latest.density, _MIN_DENSITY)
    slope = math.log(density / previous_density) / math.log(latest.penalty / previous.penalty)
    factor = (_TARGET_DENSITY / density) ** (1 / min(slope, _SHALLOWEST_SLOPE))
    return latest.penalty * float(np.clip(factor, 1 / _MAX_PENALTY_FACTOR, _MAX_PENALTY_FACTOR))


def _l1_norm(blocks: Tensor) -> Tensor:
    """Returns the (i, j) L1 norms of (i, 21, j, 21) blocks, without their gaps."""
    return blocks[:, :GAP, :, :GAP].abs().sum((1, 3))


def psicov(statistics: Statistics, device: torch.device, job: Job) -> Scores:
    """Returns PSICOV scores at a density of 0.03 or, if time runs out, at the last fixed penalty that was solved.

    The fallbacks, penalties 0.01 and 0.001, are solved first, since each solution is the start of the next.
    """
    one_hot = statistics.one_hot("psicov", device)
    mostly_gaps = (one_hot.frequencies[:, GAP] > _MAX_GAP_FRACTION).cpu().numpy()
    groups = np.where(mostly_gaps, -1, np.arange(one_hot.length)).repeat(STATES)
    lasso = GraphicalLasso(_shrunk_covariance(one_hot, job.part(0, 0.1)), groups)

    def current_scores(setting: str, complete: bool = False) -> Scores:
        norms = reduce_blocks(torch.from_numpy(lasso.precision()), one_hot.length, _l1_norm)
        parameters = {"setting": setting, "penalty": lasso.penalty, "density": round(lasso.density(), 4)}
        return Scores(apc((norms + norms.T) / 2, statistics.chain_starts), parameters, complete)

    if not lasso.solve(_FIRST_PENALTY, job.part(0.1, 0.15)):
        return current_scores(f"penalty {_FIRST_PENALTY}, not converged")
    fallback = current_scores(f"penalty {_FIRST_PENALTY}")
    previous = _Trial(lasso.penalty, lasso.density())

    if not lasso.solve(_SECOND_PENALTY, job.part(0.15, 0.4)):
        return fallback
    fallback = current_scores(f"penalty {_SECOND_PENALTY}")

    for number in range(_MAX_TRIALS):
        latest = _Trial(lasso.penalty, lasso.density())
        if abs(latest.density / _TARGET_DENSITY - 1) < _DENSITY_TOLERANCE:
            break
        trial_job = job.part(1 - 0.6 * 0.6**number, 1 - 0.6 * 0.6 ** (number + 1))
        if not lasso.solve(_next_penalty(previous, latest), trial_job):
            return fallback
        previous = latest
    return current_scores(f"density {_TARGET_DENSITY}", complete=True)
