import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import stats

from contactscope.reports.statistics import correlation, mean_and_error, paired_test


@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=3, max_size=9)
    | st.just([(1, 0), (3, 4), (2, 0)] * 6)
)
@example([(1, 0), (2, 2), (3, 3)])
def test_the_tests_are_scipys_with_ties_and_zeros(scores):
    first, second = np.array([*scores, (4, 4)], float).T
    test = paired_test(("a", "b"), first, second)
    assert (*test.wins, test.ties) == ((first > second).sum(), (first < second).sum(), (first == second).sum())
    if test.ties == len(first):
        assert np.isnan([test.t_test_p, test.wilcoxon_p]).all()
    else:
        assert test.t_test_p == pytest.approx(stats.ttest_rel(first, second).pvalue)
        assert test.wilcoxon_p == pytest.approx(stats.wilcoxon(first, second).pvalue)


def test_differences_that_are_equal_but_for_rounding_are_ties():
    counts = np.arange(20.0)
    steps = np.resize([1, 1, -1, 2], 20)
    exact = paired_test(("a", "b"), counts + steps, counts)
    in_percent = paired_test(("a", "b"), 100 * (counts + steps) / 23, 100 * counts / 23)
    assert in_percent.wilcoxon_p == pytest.approx(exact.wilcoxon_p)


def test_too_few_values_give_no_number():
    values = np.array([[1.0], [2.0], [6.0]])
    assert np.ravel(mean_and_error(values)) == pytest.approx([3, stats.sem(values.ravel())])
    assert np.isnan(mean_and_error(values[:1])[1]).all()
    assert np.isnan(mean_and_error(values[:0])[0]).all()
    assert np.isnan(paired_test(("a", "b"), np.ones(1), np.zeros(1)).t_test_p)
    assert np.isnan(correlation(np.arange(4), np.ones(4)))
