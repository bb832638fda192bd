"""Means over targets, and the paired tests between two methods."""

import warnings
from typing import NamedTuple

import numpy as np

_MOST_PERMUTED = 13  # targets, as in SciPy
_DECIMALS = 9  # at which differences that are equal but for rounding count as ties


class PairedTest(NamedTuple):
    """Two methods on the same targets. A p-value is two-sided, and NaN if the test cannot be made."""

    methods: tuple[str, str]
    wins: tuple[int, int]
    """On how many targets each is the better."""
    ties: int
    mean_difference: float
    """The first less the second."""
    t_test_p: float
    wilcoxon_p: float


def mean_and_error(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the mean over the first axis, and its standard error. Each is NaN if there are too few values."""
    unknown = np.full(values.shape[1:], np.nan)
    mean = values.mean(0) if len(values) else unknown
    error = values.std(0, ddof=1) / np.sqrt(len(values)) if len(values) > 1 else unknown
    return mean, error


def _wilcoxon_p(differences: np.ndarray) -> float:
    """Returns SciPy's default. For a few targets that tries every set of signs, which is far quicker on ranks."""
    from scipy import stats

    if len(differences) > _MOST_PERMUTED:
        return stats.wilcoxon(differences).pvalue
    changed = differences[differences != 0]
    if len(changed) < 2:
        return 1.0
    signed_ranks = np.sign(changed) * stats.rankdata(np.abs(changed))
    return stats.permutation_test([signed_ranks], np.sum, permutation_type="samples", vectorized=True).pvalue


def paired_test(methods: tuple[str, str], first: np.ndarray, second: np.ndarray) -> PairedTest:
    """Returns the wins, Student's paired t-test and Wilcoxon's signed-rank test of two (targets,) scores."""
    from scipy import stats  # slow to import, and the window starts without it

    differences = (first - second).round(_DECIMALS)
    wins = int((differences > 0).sum()), int((differences < 0).sum())
    t_test_p = wilcoxon_p = np.nan
    if len(differences) > 1 and differences.any():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # of differences that are all equal
            t_test_p = stats.ttest_rel(first, second).pvalue
            wilcoxon_p = _wilcoxon_p(differences)
    mean_difference = float(mean_and_error(differences)[0])
    return PairedTest(methods, wins, len(differences) - sum(wins), mean_difference, float(t_test_p), float(wilcoxon_p))


def correlation(x: np.ndarray, y: np.ndarray) -> float:
    """Returns Pearson's r, or NaN if there are under three points or either does not vary."""
    varies = len(x) > 2 and np.ptp(x) > 0 and np.ptp(y) > 0
    return float(np.corrcoef(x, y)[0, 1]) if varies else np.nan
