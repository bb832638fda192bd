"""The graphical lasso (Friedman et al. 2008), by block coordinate descent on screened active sets."""

from functools import partial

import numba
import numpy as np

from engine.runtime.job import Job

_MAX_SWEEPS = 40
_SWEEP_TOLERANCE = 2e-3  # mean change of a covariance in one sweep, as a share of the penalty
_MAX_SCREENINGS = 3  # times that one column's active set is chosen in a sweep
_ENTRY_MARGIN = 1.001  # a variable becomes active once its residual exceeds the penalty by this factor
_MAX_DESCENT_PASSES = 100
_DESCENT_TOLERANCE = 1e-3  # largest change of a residual in one pass, as a share of the penalty
_BATCH_ENTRIES = 500_000  # of the matrix, between checks for Cancel


@numba.njit(inline="always", fastmath=True)
def _predict(covariance: np.ndarray, beta: np.ndarray, fitted: np.ndarray) -> None:
    """Sets `fitted` to `beta @ covariance`, skipping the many zeros of `beta`."""
    size = len(covariance)
    for row in range(size):
        fitted[row] = 0
    for variable in range(size):
        if beta[variable] != 0:
            coefficient = beta[variable]
            covariances = covariance[variable]
            for row in range(size):
                fitted[row] += coefficient * covariances[row]


@numba.njit(inline="always", fastmath=True)
def _descend(
    covariance: np.ndarray,
    observed: np.ndarray,
    fitted: np.ndarray,
    beta: np.ndarray,
    active: np.ndarray,
    penalty: np.float32,
) -> None:
    """Solves the lasso for the `active` entries of `beta`, in place, by coordinate descent."""
    count = len(active)
    gram = np.empty((count, count), np.float32)
    residual = np.empty(count, np.float32)
    for i in range(count):
        covariances = covariance[active[i]]
        residual[i] = observed[active[i]] - fitted[active[i]]
        for j in range(count):
            gram[i, j] = covariances[active[j]]
    for _ in range(_MAX_DESCENT_PASSES):
        largest_change = np.float32(0)
        for i in range(count):
            partial_residual = residual[i] + gram[i, i] * beta[active[i]]
            # Soft thresholding, without a branch.
            shrunk = max(partial_residual - penalty, np.float32(0)) + min(partial_residual + penalty, np.float32(0))
            step = shrunk / gram[i, i] - beta[active[i]]
            if step != 0:
                beta[active[i]] = shrunk / gram[i, i]
                largest_change = max(largest_change, abs(step) * gram[i, i])
                for j in range(count):
                    residual[j] -= step * gram[i, j]
        if largest_change < _DESCENT_TOLERANCE * penalty:
            break


@numba.njit(nogil=True, cache=True, fastmath=True)
def _solve_columns(
    sample: np.ndarray,
    covariance: np.ndarray,
    coefficients: np.ndarray,
    groups: np.ndarray,
    penalty: np.float32,
    start: int,
    stop: int,
) -> float:
    """Regresses each variable from `start` to `stop` on the others, under the L1 penalty.

    Updates `coefficients` and `covariance` in place, and returns the summed absolute change of `covariance`.
    """
    size = len(sample)
    fitted = np.empty(size, np.float32)
    active = np.empty(size, np.int64)
    change = 0.0
    for column in range(start, stop):
        if groups[column] < 0:
            continue
        beta = coefficients[column]
        observed = sample[column]
        for screening in range(_MAX_SCREENINGS + 1):
            _predict(covariance, beta, fitted)
            active_count = 0
            entering_count = 0
            for other in range(size):
                violates = abs(observed[other] - fitted[other]) > penalty * np.float32(_ENTRY_MARGIN)
                if beta[other] != 0 or (violates and groups[other] != groups[column] and groups[other] >= 0):
                    active[active_count] = other
                    active_count += 1
                    entering_count += beta[other] == 0
            if screening == _MAX_SCREENINGS or (screening > 0 and entering_count == 0):
                break
            _descend(covariance, observed, fitted, beta, active[:active_count], penalty)
        fitted[column] = covariance[column, column]
        for row in range(size):
            change += abs(fitted[row] - covariance[column, row])
            covariance[column, row] = covariance[row, column] = fitted[row]
    return change


class GraphicalLasso:
    """Estimates a sparse inverse of an (n, n) sample covariance. Each penalty's solution starts from the last one's.

    `groups`, (n,), forbids edges: there are none within a group, and none at all for a negative group.
    """

    def __init__(self, sample: np.ndarray, groups: np.ndarray) -> None:
        self.sample = sample
        self.groups = groups
        self.covariance = sample.copy()
        """(n, n) the current estimate."""
        self.coefficients = np.zeros_like(sample)
        """(n, n) in each row, the regression of that variable on the others."""
        self.penalty = np.inf

    def solve(self, penalty: float, job: Job) -> bool:
        """Updates the estimate for an L1 penalty. Returns False if time ran out first."""
        size = len(self.sample)
        if penalty < self.penalty:
            # A blend with the sample is positive definite, and within the smaller penalty's bound: a valid start.
            self.covariance -= self.sample
            self.covariance *= penalty / self.penalty
            self.covariance += self.sample
        np.fill_diagonal(self.covariance, self.sample.diagonal() + penalty)
        self.penalty = penalty
        solve_columns = partial(
            _solve_columns, self.sample, self.covariance, self.coefficients, self.groups, np.float32(penalty)
        )
        batch_columns = max(1, _BATCH_ENTRIES // size)
        for sweep in range(_MAX_SWEEPS):
            change = 0.0
            for start in range(0, size, batch_columns):
                job.progress(1 - 0.6 ** (sweep + start / size))  # the number of sweeps is not known ahead
                change += solve_columns(start, min(start + batch_columns, size))
                if job.out_of_time:
                    return False
            if change < _SWEEP_TOLERANCE * penalty * size**2:
                break
        return True

    def density(self) -> float:
        """Returns the share of the precision matrix's off-diagonal entries that are not zero."""
        off_diagonal = self.coefficients.size - len(self.coefficients)
        return int(np.count_nonzero(self.coefficients)) / off_diagonal

    def precision(self) -> np.ndarray:
        """Returns the (n, n) sparse inverse covariance. It is symmetric only to within the solver's tolerance."""
        explained_variance = np.einsum("ij,ij->i", self.covariance, self.coefficients)
        diagonal = 1 / (self.covariance.diagonal() - explained_variance)
        precision = self.coefficients * -diagonal[:, None]
        np.fill_diagonal(precision, diagonal)
        return precision
