"""All that `compare` finds: as numbers, tables, text and figures."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from itertools import combinations
from typing import Any

from contactscope.model.scorecard import PRECISION, Measure, Scorecard
from contactscope.reports import comparison_charts as charts
from contactscope.reports import comparison_tables as tables
from contactscope.reports.comparison_charts import Chart
from contactscope.reports.comparison_tables import Table
from contactscope.reports.drawing import Look
from contactscope.reports.standings import Standings
from contactscope.runtime.errors import InputError

CURVES = "Precision against the number of contacts"
_MOST_METHODS_IN_ALL_PAIRS = 6  # with more, only the best is drawn against each other one
_MOST_GAPS_PRINTED = 20


def _plain(value: float, decimals: int | None = None) -> float | None:
    """Returns a number for JSON, which has no NaN."""
    if not math.isfinite(value):
        return None
    return value if decimals is None else round(value, decimals)


def _nested(table: Table, column: str) -> dict[str, dict[str, Any]]:
    """Returns a column of `mean_table` by method, and then by range and top, or by a model's measure."""
    nested: dict[str, dict[str, Any]] = {}
    for row in table:
        of_method = nested.setdefault(row["method"], {})
        if row["measure"] == PRECISION:
            of_method.setdefault(row["range"], {})[row["top"]] = _plain(row[column], 2)
        else:
            of_method[row["measure"]] = _plain(row[column], 4)
    return nested


def _aligned(rows: list[list[str]], left: int) -> list[str]:
    """Returns a table as lines. The first `left` columns are text, and the others numbers."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.ljust(width) if place < left else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    ]


@dataclass(frozen=True, eq=False)
class Comparison:
    """Several methods over many targets. Print it to see the means and the tests."""

    scorecard: Scorecard
    measure: Measure = field(default_factory=Measure)

    def __post_init__(self) -> None:
        groups = self.scorecard.groups
        if self.measure.group and self.measure.group not in groups:
            known = f"They are: {', '.join(groups)}." if groups else "The table of domains gives the groups."
            raise InputError(f"No target is in the group “{self.measure.group}”. {known}", "Give another {group}.")

    def by(self, measure: str | None = None, **changes: Any) -> "Comparison":
        """Returns the comparison by another `measure`, `range`, `top`, `group` or `missing_as_zero`, at once.

        `without` is a list of methods to set aside.
        """
        changes["top"] = str(changes.get("top", self.measure.top))
        changes["without"] = tuple(changes.get("without", self.measure.without))
        return Comparison(self.scorecard, replace(self.measure, name=measure or self.measure.name, **changes))

    @cached_property
    def standings(self) -> Standings:
        """The table for the chosen measure."""
        return Standings(self.scorecard, self.measure)

    @cached_property
    def group_standings(self) -> dict[str, Standings]:
        """The table for the chosen targets, first; and if they are all, for each group."""
        return tables.by_group(self.standings)

    @cached_property
    def _mean_tables(self) -> dict[str, Table]:
        return {group: tables.mean_table(standings) for group, standings in self.group_standings.items()}

    @property
    def means(self) -> dict[str, dict[str, Any]]:
        """By method, as in `means["ccmpred"]["long"]["L/5"]` and `means["fusion"]["tm_score"]`."""
        return _nested(self._mean_tables[self.measure.group], "mean")

    def table(self) -> Table:
        """Returns a row for each target, with each method's value by the chosen measure."""
        return tables.target_table(self.standings)

    def mean_table(self) -> Table:
        """Returns a row for each group, method and measure, with the mean and its standard error."""
        return [row for table in self._mean_tables.values() for row in table]

    def pair_table(self) -> Table:
        """Returns a row for each group and each two methods, with the wins and the p-values."""
        return [row for standings in self.group_standings.values() for row in tables.pair_table(standings)]

    def score_table(self) -> Table:
        """Returns a row for each target and method, with every measure."""
        return tables.score_table(self.standings)

    def gap_table(self) -> Table:
        """Returns a row for each missing value, with the reason."""
        return tables.gap_table(self.standings)

    def _group_report(self, group: str) -> dict[str, Any]:
        standings = self.group_standings[group]
        tests = [
            {
                "methods": list(test.methods),
                "wins": list(test.wins),
                "ties": test.ties,
                "mean_difference": _plain(test.mean_difference, 4),
                "t_test_p": _plain(test.t_test_p),
                "wilcoxon_p": _plain(test.wilcoxon_p),
            }
            for test in standings.tests
        ]
        return {
            "targets": [
                row.subject.name for row, counts in zip(standings.rows, standings.is_counted, strict=True) if counts
            ],
            "means": _nested(self._mean_tables[group], "mean"),
            "standard_errors": _nested(self._mean_tables[group], "standard_error"),
            "tests": tests,
        }

    @cached_property
    def report(self) -> dict[str, Any]:
        """The means and the tests, as plain numbers, lists and dictionaries."""
        own, *groups = self.group_standings
        return {
            "methods": list(self.scorecard.methods),
            "measure": vars(self.measure)
            | {"without": list(self.measure.without), "rounding": self.scorecard.rounding},
            **self._group_report(own),
            "groups": {group: self._group_report(group) for group in groups},
            "missing": self.gap_table(),
            "notes": list(self.scorecard.notes),
        }

    def overview(self, group: str) -> list[list[str]]:
        """Returns the titles and the rows to show: each method's means at every top of the range, and its models'."""
        return tables.shown_overview(self._mean_tables[group], self.group_standings[group])

    def depth_charts(self) -> dict[str, Chart]:
        """Returns the figures against the alignments' depth, by title. There are none without alignments."""
        found = {"Against N": charts.against_depth(self.standings, False)}
        found["Against M_eff"] = charts.against_depth(self.standings, True)
        return {title: chart for title, chart in found.items() if chart}

    def curves(self) -> Chart:
        """Returns the mean precision against the number of contacts, even if the chosen measure is a model's."""
        by_precision = self if self.measure.name == PRECISION else self.by(PRECISION)
        return charts.precision_curves(by_precision.standings)

    def charts(self) -> dict[str, Chart]:
        """Returns the figures that cover all the targets, by title."""
        ranking = self.standings.ranking
        pairs = list(combinations(ranking, 2))
        if len(ranking) > _MOST_METHODS_IN_ALL_PAIRS:
            pairs = pairs[: len(ranking) - 1]
        versus = {
            f"{one} against {other}": charts.one_against_another(self.standings, one, other) for one, other in pairs
        }
        return {CURVES: self.curves()} | self.depth_charts() | versus

    def __repr__(self) -> str:
        lines = [f"{self.standings.title}."]
        for standings in self.group_standings.values():
            lines += ["", standings.summary, *_aligned(tables.shown_means(standings), left=1)]
            if standings is self.standings and standings.tests:
                lines += ["", *_aligned(tables.shown_tests(standings), left=2)]
        lines += ["", "Means by other measures:", *_aligned(self.overview(self.measure.group), left=1)]
        if gaps := self.gap_table():
            lines += ["", "Missing:"]
            for gap in gaps[:_MOST_GAPS_PRINTED]:
                lines.append(f"  {', '.join(filter(None, (gap['target'], gap['method'])))}: {gap['reason']}")
            if len(gaps) > _MOST_GAPS_PRINTED:
                lines.append(f"  and {len(gaps) - _MOST_GAPS_PRINTED:,} more")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        """Returns what a notebook shows: the text, and the curves."""
        return f"<pre>{escape(repr(self))}</pre>{self.curves().draw(Look()).svg}"
