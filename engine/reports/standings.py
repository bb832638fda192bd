"""The table of targets by methods for one measure, with its means and its tests."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from contactscope.model.contact_map import INTERFACE
from contactscope.model.scorecard import MEASURES, PRECISION, Measure, Row, Scorecard
from contactscope.reports.statistics import PairedTest, mean_and_error, paired_test

_RANGE_WORDS = {"medium+long": "medium- and long-range", "all": "all-range", INTERFACE: "interface"}


@dataclass(frozen=True, eq=False)
class Standings:
    """Means and tests are over the same targets for every method: those in `is_counted`."""

    scorecard: Scorecard
    measure: Measure

    @property
    def title(self) -> str:
        """Such as "Top L/5 long-range precision, %"."""
        if self.measure.name != PRECISION:
            return MEASURES[self.measure.name]
        return f"Top {self.measure.top} {self.range_words} precision, %"

    @property
    def range_words(self) -> str:
        """Such as "long-range"."""
        return _RANGE_WORDS.get(self.measure.range, f"{self.measure.range}-range")

    @property
    def decimals(self) -> int:
        """How many are worth showing."""
        return 1 if self.measure.name == PRECISION else 3

    @cached_property
    def _is_in_group(self) -> np.ndarray:
        return np.array([self.measure.group in ("", row.subject.group) for row in self.scorecard.rows], bool)

    @cached_property
    def _all_values(self) -> np.ndarray:
        """(rows, all the scorecard's methods)"""
        if self.measure.name == PRECISION:
            return self.scorecard.precision(self.measure.range, [self.measure.top])[self._is_in_group, :, 0]
        return self.scorecard.model_scores(self.measure.name)[self._is_in_group]

    @cached_property
    def _has_values(self) -> np.ndarray:
        is_wanted = np.array([method not in self.measure.without for method in self.scorecard.methods], bool)
        return is_wanted & np.isfinite(self._all_values).any(0)

    @cached_property
    def rows(self) -> list[Row]:
        """Those of the measure's group."""
        return [row for row, is_in in zip(self.scorecard.rows, self._is_in_group, strict=True) if is_in]

    @cached_property
    def methods(self) -> list[str]:
        """Those that have this measure for any of the rows."""
        return [name for name, has in zip(self.scorecard.methods, self._has_values, strict=True) if has]

    @cached_property
    def absent_methods(self) -> list[str]:
        """The others, but for any that were set aside."""
        return [name for name in self.scorecard.methods_under(self.measure) if name not in self.methods]

    @cached_property
    def values(self) -> np.ndarray:
        """(rows, methods). NaN is no value."""
        return self._all_values[:, self._has_values]

    @cached_property
    def is_counted(self) -> np.ndarray:
        """(rows,) those that every method has; or if a missing value counts as 0, that any has."""
        has_value = np.isfinite(self.values)
        return has_value.any(1) & (self.measure.missing_as_zero or has_value.all(1))

    @cached_property
    def counted_values(self) -> np.ndarray:
        """(counted rows, methods)"""
        return np.nan_to_num(self.values[self.is_counted])

    @cached_property
    def is_best(self) -> np.ndarray:
        """(rows, methods) the highest of each row, and any that tie with it."""
        return self.values >= np.fmax.reduce(self.values, axis=1, initial=-np.inf, keepdims=True)

    @cached_property
    def means(self) -> np.ndarray:
        """(methods,)"""
        return mean_and_error(self.counted_values)[0]

    @cached_property
    def standard_errors(self) -> np.ndarray:
        """(methods,) of the means."""
        return mean_and_error(self.counted_values)[1]

    @cached_property
    def ranking(self) -> list[str]:
        """The methods, by their means, the best first."""
        return [self.methods[index] for index in np.argsort(-self.means, kind="stable")]

    @cached_property
    def tests(self) -> list[PairedTest]:
        """One for each two methods."""
        by_method = dict(zip(self.methods, self.counted_values.T, strict=True))
        return [
            paired_test((one, other), by_method[one], by_method[other]) for one, other in combinations(by_method, 2)
        ]

    def at_tops(self, tops: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Returns the mean precision and its standard error, both (methods, tops), over the counted rows."""
        values = self.scorecard.precision(self.measure.range, tops)[self._is_in_group][self.is_counted]
        return mean_and_error(np.nan_to_num(values[:, self._has_values]))

    def _why_missing(self, row: Row, method: str) -> str:
        cell = row.cells.get(method)
        if self.measure.name == PRECISION:
            return (cell and (cell.contacts_problem or cell.model_problem)) or "It has no file for this target."
        return (
            cell and (cell.model_problem or (cell.origin.saved and cell.contacts_problem))
        ) or "It has no model for this target."

    def _why_inapplicable(self, row: Row) -> str:
        """Returns why the measure means nothing for a row that could be judged, or nothing if it does."""
        cells = row.cells.values()
        if self.measure.name == PRECISION:
            is_judged = any(cell.contacts for cell in cells)
            return f"It has no {self.range_words} pairs." if is_judged else ""
        return "It is no complex." if any(cell.model_scores for cell in cells) else ""

    def gaps(self, index: int) -> list[tuple[str, str]]:
        """Returns each method that lacks a value in this row, and why. A reason for the whole row has no method."""
        row = self.rows[index]
        is_missing = np.isnan(self.values[index])
        if reason := row.problem or (is_missing.all() and self._why_inapplicable(row)):
            return [("", reason)]
        missing = [method for method, lacks in zip(self.methods, is_missing, strict=True) if lacks]
        missing += [method for method in self.absent_methods if self._has_problem(row, method)]
        gaps = [(method, self._why_missing(row, method)) for method in missing]
        reasons = {reason for _, reason in gaps}
        return [("", gaps[0][1])] if len(reasons) == 1 and len(gaps) > 1 and is_missing.all() else gaps

    def _has_problem(self, row: Row, method: str) -> bool:
        cell = row.cells.get(method)
        return bool(cell and (cell.model_problem or (self.measure.name == PRECISION and cell.contacts_problem)))

    @property
    def summary(self) -> str:
        """A sentence or two on what the means are over."""
        counted = int(self.is_counted.sum())
        left_out = len(self.rows) - counted
        zeros = int(np.isnan(self.values[self.is_counted]).sum())
        group = f" in {self.measure.group}" if self.measure.group else ""
        sentences = [f"Means are over {counted:,} target{'s' if counted != 1 else ''}{group}."]
        if left_out:
            sentences.append(f"{left_out:,} more {'are' if left_out > 1 else 'is'} left out.")
        if zeros:
            sentences.append(f"{zeros:,} missing {'values count' if zeros > 1 else 'value counts'} as 0.")
        if self.absent_methods:
            sentences.append(f"There are no values for {', '.join(self.absent_methods)}.")
        return " ".join(sentences)

    @property
    def could_count_more(self) -> bool:
        """Whether counting missing values as 0 would add targets."""
        return bool((np.isfinite(self.values).any(1) & ~self.is_counted).any())
