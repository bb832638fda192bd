"""The graphical lasso (Friedman et al. 2008), by block coordinate descent on screened active sets."""

import numba
import numpy as np

from contactscope.runtime.job import Job
from contactscope.runtime.kernels import cached_kernel

_MAX_SWEEPS = 40
_MAX_SCREENINGS = 3  # times that one column's active set is chosen in a sweep
_ACTIVE_MARGIN = 0.97  # a variable is active if its residual is this share of the penalty
_RESCREEN_MARGIN = 1.5  # the set is chosen again if an unused variable's residual is this many times the penalty
_MAX_DESCENT_PASSES = 10
_DESCENT_TOLERANCE = 2e-2  # largest change of a residual in one pass, as a share of the penalty
_BATCH_ENTRIES = 500_000  # of the matrix, between checks for Cancel


@numba.njit(inline="always", fastmath=True)
def _predict(covariance: np.ndarray, beta: np.ndarray, fitted: np.ndarray) -> None:
    """Sets `fitted` to `beta @ covariance`, skipping the many zeros of `beta`."""
    fitted[:] = 0
    used = np.flatnonzero(beta)
    in_fours = len(used) // 4 * 4
    for first in range(0, in_fours, 4):  # four rows at a time, so that memory is read in parallel
        a = used[first]
        b = used[first + 1]
        c = used[first + 2]
        d = used[first + 3]
        row_a = covariance[a]
        row_b = covariance[b]
        row_c = covariance[c]
        row_d = covariance[d]
        beta_a = beta[a]
        beta_b = beta[b]
        beta_c = beta[c]
        beta_d = beta[d]
        for other in range(len(fitted)):
            fitted[other] += (
                beta_a * row_a[other] + beta_b * row_b[other] + beta_c * row_c[other] + beta_d * row_d[other]
            )
    for variable in used[in_fours:]:
        row, coefficient = covariance[variable], beta[variable]
        for other in range(len(fitted)):
            fitted[other] += coefficient * row[other]


@numba.njit(inline="always", fastmath=True)
def _descend(
    covariance: np.ndarray, observed: np.ndarray, beta: np.ndarray, active: np.ndarray, penalty: np.float32
) -> None:
    """Solves the lasso for the `active` entries of `beta`, in place, by coordinate descent. The others must be 0."""
    count = len(active)
    gram = np.empty((count, count), np.float32)
    residual, values = observed[active], beta[active]
    for i in range(count):
        covariances = covariance[active[i]]
        row = gram[i]
        value = values[i]
        for j in range(count):
            row[j] = covariances[active[j]]
        for j in range(count):
            residual[j] -= value * row[j]
    for _ in range(_MAX_DESCENT_PASSES):
        largest_change = np.float32(0)
        for i in range(count):
            row = gram[i]
            partial_residual = residual[i] + row[i] * values[i]
            # Soft thresholding, without a branch.
            shrunk = max(partial_residual - penalty, np.float32(0)) + min(partial_residual + penalty, np.float32(0))
            step = shrunk / row[i] - values[i]
            if step != 0:
                values[i] = shrunk / row[i]
                largest_change = max(largest_change, abs(step) * row[i])
                for j in range(count):
                    residual[j] -= step * row[j]
        if largest_change < _DESCENT_TOLERANCE * penalty:
            break
    beta[active] = values


@numba.njit(inline="always", fastmath=True)
def _screen(
    observed: np.ndarray, fitted: np.ndarray, beta: np.ndarray, is_allowed: np.ndarray, least_residual: np.float32
) -> np.ndarray:
    """Returns the indices of the variables that are in use, or whose residual is large enough that they may be."""
    return np.flatnonzero((beta != 0) | (is_allowed & (np.abs(observed - fitted) > least_residual))).astype(np.uint32)


@cached_kernel(fastmath=True, error_model="numpy")
def _solve_columns(
    sample: np.ndarray,
    covariance: np.ndarray,
    coefficients: np.ndarray,
    groups: np.ndarray,
    penalty: np.float32,
    is_first_sweep: bool,
    start: int,
    stop: int,
) -> float:
    """Regresses each variable from `start` to `stop` on the others, under the L1 penalty.

    Updates `coefficients` and `covariance` in place, and returns the summed absolute change of `covariance`.
    """
    linked = len(covariance)
    fitted = np.empty(linked, np.float32)
    change = 0.0
    for column in range(start, stop):
        beta = coefficients[column]
        observed = sample[column][:linked]
        is_allowed = groups != groups[column]
        fitted[:] = covariance[column]
        if is_first_sweep:  # the estimate was made for another penalty
            _predict(covariance, beta, fitted)
        for _ in range(_MAX_SCREENINGS):
            active = _screen(observed, fitted, beta, is_allowed, penalty * np.float32(_ACTIVE_MARGIN))
            _descend(covariance, observed, beta, active, penalty)
            _predict(covariance, beta, fitted)
            needed = _screen(observed, fitted, beta, is_allowed, penalty * np.float32(_RESCREEN_MARGIN))
            if len(needed) == np.count_nonzero(beta):
                break
        fitted[column] = covariance[column, column]
        for row in range(linked):
            change += abs(fitted[row] - covariance[column, row])
            covariance[column, row] = covariance[row, column] = fitted[row]
    return change


def _strongest_covariances(sample: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Returns (n,), the largest magnitude of each variable's covariance with one that it may be joined to."""
    strongest = np.zeros(len(sample), np.float32)
    for group in np.unique(groups[groups >= 0]):
        is_allowed = (groups != group) & (groups >= 0)
        strongest[groups == group] = np.abs(sample[groups == group]).max(1, initial=0, where=is_allowed)
    return strongest


class GraphicalLasso:
    """Estimates a sparse inverse of an (n, n) sample covariance. Each penalty's solution starts from the last one's.

    A variable whose covariances are all under the penalty has no edge (Witten et al. 2011), and is not solved for.
    """

    def __init__(self, sample: np.ndarray, groups: np.ndarray, tolerance: float = 1e-2) -> None:
        """`groups`, (n,), forbids edges: there are none within a group, and none at all for a negative group.

        A solution has converged when a sweep's mean change of a covariance is under `tolerance` times the penalty.
        """
        self.penalty = np.inf
        self.has_converged = False
        """Whether the last call of `solve` came within the tolerance."""
        self._tolerance = tolerance
        strongest = _strongest_covariances(sample, groups)
        self._order = np.argsort(-strongest, kind="stable")
        """All else is held in this order, so that the variables with edges come first."""
        self._strongest, self._groups = strongest[self._order], groups[self._order]
        self._sample = sample[np.ix_(self._order, self._order)]
        self._covariance = np.zeros((0, 0), np.float32)
        """(linked, linked) the current estimate."""
        self._coefficients = np.zeros((0, 0), np.float32)
        """(linked, linked) in each row, the regression of that variable on the others."""

    def _restart(self, penalty: float) -> None:
        """Makes the last solution a valid start for this penalty."""
        linked = max(len(self._covariance), int((self._strongest > penalty).sum()))
        self._covariance = np.pad(self._covariance, (0, linked - len(self._covariance)))
        self._coefficients = np.pad(self._coefficients, (0, linked - len(self._coefficients)))
        sample = self._sample[:linked, :linked]
        if penalty < self.penalty:
            # A blend with the sample is positive definite, and within the smaller penalty's bound.
            self._covariance -= sample
            self._covariance *= penalty / self.penalty
            self._covariance += sample
        np.fill_diagonal(self._covariance, sample.diagonal() + penalty)
        self.penalty = penalty

    def solve(self, penalty: float, job: Job, max_density: float = 1) -> bool:
        """Updates the estimate for an L1 penalty. Returns False if time ran out first.

        Dense solutions are slow, so the work ends as soon as it has taken the density past `max_density`.
        """
        self._restart(penalty)
        self.has_converged = False
        linked = len(self._covariance)
        entries = self._sample.size
        arrays = (self._sample, self._covariance, self._coefficients, self._groups[:linked])
        batch_columns = max(1, _BATCH_ENTRIES // len(self._sample))
        for sweep in range(_MAX_SWEEPS):
            change, edges = 0.0, 0
            for start in range(0, linked, batch_columns):
                job.progress(1 - 0.6 ** (sweep + start / linked))  # the number of sweeps is not known ahead
                stop = min(start + batch_columns, linked)
                change += _solve_columns(*arrays, np.float32(penalty), sweep == 0, start, stop)
                edges += int(np.count_nonzero(self._coefficients[start:stop]))
                if job.out_of_time:
                    return False
                if edges > max_density * entries:
                    return True
            if change <= self._tolerance * penalty * entries:
                self.has_converged = True
                break
        return True

    def density(self) -> float:
        """Returns the share of the precision matrix's off-diagonal entries that are not zero."""
        return int(np.count_nonzero(self._coefficients)) / (self._sample.size - len(self._sample))

    def precision(self) -> np.ndarray:
        """Returns the (n, n) sparse inverse covariance. It is symmetric only to within the solver's tolerance."""
        unexplained_variance = self._sample.diagonal() + np.float32(self.penalty)
        unexplained_variance[: len(self._covariance)] -= np.einsum("ij,ij->i", self._covariance, self._coefficients)
        variables, others = np.nonzero(self._coefficients)
        precision = np.zeros_like(self._sample)
        edges = -self._coefficients[variables, others] / unexplained_variance[variables]
        precision[self._order[variables], self._order[others]] = edges
        precision[self._order, self._order] = 1 / unexplained_variance
        return precision
