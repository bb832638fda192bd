"""The graphical lasso (Friedman et al. 2008), by block coordinate descent on screened active sets."""

from functools import partial

import numba
import numpy as np

from engine.runtime.job import Job

_TOLERANCE = 2e-3
_MAX_SWEEPS = 40


@numba.njit(nogil=True, cache=True, fastmath=True)
def _solve_columns(
    sample: np.ndarray,
    covariance: np.ndarray,
    slopes: np.ndarray,
    groups: np.ndarray,
    penalty: np.float32,
    first: int,
    last: int,
) -> float:
    """Regress each variable on the others under the L1 penalty. Returns the summed change of `covariance`."""
    size, change = len(sample), 0.0
    fitted, active = np.empty(size, np.float32), np.empty(size, np.int64)
    for column in range(first, last):
        slope, wanted = slopes[column], sample[column]
        if groups[column] < 0:
            continue
        for attempt in range(4):
            for row in range(size):
                fitted[row] = 0
            for other in range(size):
                if slope[other] != 0:
                    weight, source = slope[other], covariance[other]
                    for row in range(size):
                        fitted[row] += weight * source[row]
            count, entering = 0, 0
            for other in range(size):
                violates = abs(wanted[other] - fitted[other]) > penalty * np.float32(1.001)
                if slope[other] != 0 or (violates and groups[other] != groups[column] and groups[other] >= 0):
                    active[count] = other
                    count += 1
                    entering += slope[other] == 0
            if attempt == 3 or (attempt > 0 and entering == 0):
                break
            gram, residual = np.empty((count, count), np.float32), np.empty(count, np.float32)
            for a in range(count):
                source = covariance[active[a]]
                residual[a] = wanted[active[a]] - fitted[active[a]]
                for b in range(count):
                    gram[a, b] = source[active[b]]
            for _ in range(100):
                largest = np.float32(0)
                for a in range(count):
                    pull = residual[a] + gram[a, a] * slope[active[a]]
                    shrunk = max(pull - penalty, np.float32(0)) + min(pull + penalty, np.float32(0))
                    step = shrunk / gram[a, a] - slope[active[a]]
                    if step != 0:
                        slope[active[a]] = shrunk / gram[a, a]
                        largest = max(largest, abs(step) * gram[a, a])
                        for b in range(count):
                            residual[b] -= step * gram[a, b]
                if largest < 1e-3 * penalty:
                    break
        fitted[column] = covariance[column, column]
        for row in range(size):
            change += abs(fitted[row] - covariance[column, row])
            covariance[column, row] = covariance[row, column] = fitted[row]
    return change


class GraphicalLasso:
    """Keeps its state between penalties, so that each solution starts from the last."""

    def __init__(self, sample: np.ndarray, groups: np.ndarray) -> None:
        """Variables of one group get no edge between them, and those of a negative group none at all."""
        self.sample, self.groups = sample, groups
        self.covariance, self.slopes = sample.copy(), np.zeros_like(sample)
        self.penalty = np.inf

    def solve(self, penalty: float, job: Job) -> bool:
        """False if time ran out first."""
        size = len(self.sample)
        if penalty < self.penalty:  # a blend with the sample is feasible for the tighter penalty, and positive definite
            self.covariance -= self.sample
            self.covariance *= penalty / self.penalty
            self.covariance += self.sample
        np.fill_diagonal(self.covariance, self.sample.diagonal() + penalty)
        self.penalty = penalty
        solve = partial(_solve_columns, self.sample, self.covariance, self.slopes, self.groups, np.float32(penalty))
        batch = max(1, 500_000 // size)
        for sweep in range(_MAX_SWEEPS):
            change = 0.0
            for first in range(0, size, batch):
                job.progress(1 - 0.6 ** (sweep + first / size))
                change += solve(first, min(first + batch, size))
                if job.out_of_time:
                    return False
            if change < _TOLERANCE * penalty * size**2:
                break
        return True

    def density(self) -> float:
        return int(np.count_nonzero(self.slopes)) / (self.slopes.size - len(self.slopes))

    def precision(self) -> np.ndarray:
        diagonal = 1 / (self.covariance.diagonal() - np.einsum("ij,ij->i", self.covariance, self.slopes))
        precision = self.slopes * -diagonal[:, None]
        np.fill_diagonal(precision, diagonal)
        return precision
