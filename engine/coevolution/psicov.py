"""PSICOV (Jones et al. 2012), with the MULTICOM paper's fallbacks for a time limit."""

import math
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse.linalg import LinearOperator, eigsh
from torch import Tensor

from contactscope.coevolution.graphical_lasso import GraphicalLasso
from contactscope.coevolution.one_hot import OneHotAlignment
from contactscope.coevolution.scores import Scores, apc
from contactscope.coevolution.statistics import Statistics, diagonal_blocks, pair_frequencies
from contactscope.model.alphabet import GAP, STATES
from contactscope.runtime.job import Job

_MAX_GAP_FRACTION = 0.9
_SHALLOW = 0.5  # effective rows for each column
_SHRINKAGE_MARGIN = 0.005  # beyond the least shrinkage that makes the covariance positive semidefinite
_FIRST_PENALTY = 0.01
_SECOND_PENALTY = 0.001
_TARGET_DENSITY = 0.03
_DENSITY_TOLERANCE = 0.02  # relative to the target
_MAX_TRIALS = 20
_PENALTY_TOLERANCE = 1.05  # the search ends once a too dense and a too sparse trial are within this factor
# Bounds that keep the search for the penalty stable.
_MIN_DENSITY = 1e-5
_MAX_DENSITY = 0.045  # a trial is given up here
_SHALLOWEST_SLOPE = -0.5
_MAX_PENALTY_FACTOR = 2.2  # a solution is far quicker from one at a similar penalty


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
    return float(eigsh(operator, 1, which="SA", v0=start, tol=5e-3, return_eigenvectors=False)[0])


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


def _is_on_target(trial: _Trial) -> bool:
    return abs(trial.density / _TARGET_DENSITY - 1) < _DENSITY_TOLERANCE


def _next_penalty(trials: list[_Trial]) -> float | None:
    """Returns the penalty expected to give the target density, or None if the last trial is as near as one can get.

    It is a secant step in the logs of both. When rows are alike the density jumps, and no penalty gives the target.
    """
    latest = trials[-1]
    too_dense = max((trial.penalty for trial in trials if trial.density > _TARGET_DENSITY), default=0)
    too_sparse = min((trial.penalty for trial in trials if trial.density < _TARGET_DENSITY), default=math.inf)
    if _is_on_target(latest):
        return None
    if too_sparse < too_dense * _PENALTY_TOLERANCE:
        return None if latest.density < _MAX_DENSITY else too_sparse
    slope = _SHALLOWEST_SLOPE
    if len(trials) > 1 and trials[-2].penalty != latest.penalty:
        previous = trials[-2]
        slope = min(slope, math.log(latest.density / previous.density) / math.log(latest.penalty / previous.penalty))
    factor = (_TARGET_DENSITY / latest.density) ** (1 / slope)
    penalty = latest.penalty * float(np.clip(factor, 1 / _MAX_PENALTY_FACTOR, _MAX_PENALTY_FACTOR))
    if not too_dense < penalty < too_sparse:
        return math.sqrt(too_dense * too_sparse)
    return _SECOND_PENALTY if penalty < _SECOND_PENALTY < latest.penalty == too_sparse else penalty


def _modelled_states(one_hot: OneHotAlignment) -> np.ndarray:
    """Returns the indices, among the 21 L, of the states in the lasso: in a shallow alignment, only those that occur.

    The others are mere pseudocounts, but there they are so many that their edges would take hours to solve for.
    """
    occurs = one_hot.frequencies.flatten().cpu().numpy() > 0
    return np.flatnonzero(occurs | (one_hot.m_eff >= _SHALLOW * one_hot.length))


def _l1_norms(precision: np.ndarray, states: np.ndarray, length: int) -> np.ndarray:
    """Returns the (L, L) L1 norms of the blocks of a precision matrix over these states, without their gaps."""
    columns, codes = np.divmod(states, STATES)
    first, second = np.nonzero(precision)
    magnitudes = np.abs(precision[first, second]) * (codes[first] != GAP) * (codes[second] != GAP)
    return np.bincount(columns[first] * length + columns[second], magnitudes, length**2).reshape(length, length)


def psicov(statistics: Statistics, device: torch.device, job: Job) -> Scores:
    """Returns PSICOV scores at a density of 0.03 or, if time runs out, at the last fixed penalty that was solved.

    The fallbacks, penalties 0.01 and 0.001, are steps on the way, since each solution is the start of the next.
    """
    one_hot = statistics.one_hot("psicov", device)
    mostly_gaps = (one_hot.frequencies[:, GAP] > _MAX_GAP_FRACTION).cpu().numpy()
    groups = np.where(mostly_gaps, -1, np.arange(one_hot.length)).repeat(STATES)
    states = _modelled_states(one_hot)
    covariance = _shrunk_covariance(one_hot, job.part(0, 0.1))[np.ix_(states, states)]
    lasso = GraphicalLasso(covariance, groups[states])
    del covariance  # the lasso has its own

    def current_scores(setting: str, complete: bool = False) -> Scores:
        norms = _l1_norms(lasso.precision(), states, one_hot.length)
        parameters = {"setting": setting, "penalty": lasso.penalty, "density": round(lasso.density(), 4)}
        return Scores(apc((norms + norms.T) / 2, statistics.chain_starts), parameters, complete)

    trials: list[_Trial] = []
    fallback = None
    penalty = _FIRST_PENALTY
    for number in range(_MAX_TRIALS):
        trial_job = job.part(1 - 0.9 * 0.75**number, 1 - 0.9 * 0.75 ** (number + 1))
        if not lasso.solve(penalty, trial_job, _MAX_DENSITY):
            return fallback or current_scores(f"penalty {penalty}, not converged")
        trials.append(_Trial(penalty, max(lasso.density(), _MIN_DENSITY)))
        if penalty in (_FIRST_PENALTY, _SECOND_PENALTY) and trials[-1].density < _MAX_DENSITY:
            fallback = current_scores(f"penalty {penalty}")
        if (next_penalty := _next_penalty(trials)) is None:
            break
        penalty = next_penalty
    density = _TARGET_DENSITY if _is_on_target(trials[-1]) else round(lasso.density(), 4)
    if density != _TARGET_DENSITY:
        job.on_note(
            f"psicov could not reach its usual density of {_TARGET_DENSITY}, and stopped at {density:g}. The "
            "alignment's rows are too few, or too alike."
        )
    if not lasso.has_converged:
        job.on_note("The fit of psicov did not converge, so its scores are approximate.")
    return current_scores(f"density {density:g}", complete=True)
