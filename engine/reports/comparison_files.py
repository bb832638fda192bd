"""A comparison as text files: its tables, its figures and the one-file HTML report."""

import math
from collections.abc import Iterator

import numpy as np
from markupsafe import Markup

from contactscope.formats.tables import format_csv
from contactscope.model.names import UniqueNames
from contactscope.model.target import safe_name
from contactscope.reports import comparison_tables as tables
from contactscope.reports.comparison import Comparison
from contactscope.reports.comparison_charts import Chart, maps_side_by_side
from contactscope.reports.comparison_tables import Table
from contactscope.reports.drawing import Look
from contactscope.reports.templates import rendered

_MAP_PIXELS = 260
_MOST_MAPS_ACROSS = 4
_TARGETS_MAPPED_IN_REPORT = 3


def _maps_look(methods: int) -> Look:
    lines = math.ceil(methods / _MOST_MAPS_ACROSS)
    return Look(width=_MAP_PIXELS * max(1.5, math.ceil(methods / lines)), height=_MAP_PIXELS * lines + 30)


def _csv(table: Table, titles: tuple[str, ...]) -> str:
    """`titles` are for a table with no rows."""
    return format_csv([table[0] if table else titles, *(list(row.values()) for row in table)])  # type: ignore[list-item]


def format_target_table(comparison: Comparison) -> str:
    """Returns the table of targets by methods as CSV."""
    return format_csv(tables.target_sheet(comparison.standings))


def _figure(chart: Chart, look: Look) -> dict[str, str]:
    return {"svg": Markup(chart.draw(look).svg), "caption": chart.caption}


def _most_divided(comparison: Comparison) -> list[Chart]:
    """Returns the maps of the targets on which the methods differ most."""
    standings = comparison.standings
    spreads = standings.counted_values.std(1) if standings.methods else np.zeros(0)
    chosen = np.flatnonzero(standings.is_counted)[np.argsort(-spreads, kind="stable")[:_TARGETS_MAPPED_IN_REPORT]]
    return list(filter(None, (maps_side_by_side(standings, standings.rows[index]) for index in chosen)))


def format_report(comparison: Comparison) -> str:
    """Returns the HTML, which has no scripts and loads nothing."""
    standings = comparison.standings
    targets = [
        {
            "name": row.subject.name,
            "group": row.subject.group,
            "length": row.length or "–",
            "is_counted": standings.is_counted[index],
            "cells": [
                (tables.format_value(value, standings.decimals), is_best)
                for value, is_best in zip(standings.values[index], standings.is_best[index], strict=True)
            ],
        }
        for index, row in enumerate(standings.rows)
    ]
    return rendered(
        "comparison.html",
        standings=standings,
        groups=[
            {
                "name": group,
                "summary": own.summary,
                "means": tables.shown_means(own),
                "tests": tables.shown_tests(own),
                "overview": comparison.overview(group),
            }
            for group, own in comparison.group_standings.items()
        ],
        figures=[_figure(chart, Look(width=400, height=380)) for chart in comparison.charts().values()],
        maps=[_figure(chart, _maps_look(len(comparison.scorecard.methods))) for chart in _most_divided(comparison)],
        targets=targets,
        gaps=[[gap["target"], gap["method"], gap["reason"]] for gap in comparison.gap_table()],
    )


MAIN_FILES = {"targets.csv": format_target_table, "report.html": format_report}


def comparison_files(comparison: Comparison) -> Iterator[tuple[str, str]]:
    """Yields each file's path within the folder, and its text."""
    for name, format_file in MAIN_FILES.items():
        yield name, format_file(comparison)
    yield "means.csv", _csv(comparison.mean_table(), ("method", "mean"))
    yield "tests.csv", _csv(comparison.pair_table(), ("first", "second"))
    yield "scores.csv", _csv(comparison.score_table(), ("method", "target"))
    yield "missing.csv", _csv(comparison.gap_table(), ("target", "method", "reason", "counted"))
    names = UniqueNames()
    for title, chart in comparison.charts().items():
        yield f"figures/{names.make(safe_name(title.lower()))}.svg", chart.draw(Look()).svg
    look = _maps_look(len(comparison.scorecard.methods))
    for row in comparison.standings.rows:
        if maps := maps_side_by_side(comparison.standings, row):
            yield f"maps/{names.make(safe_name(row.subject.name))}.svg", maps.draw(look).svg
