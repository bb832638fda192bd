"""A comparison's tables, as rows of named values. NaN is no value."""

from dataclasses import replace
from typing import Any

import numpy as np

from contactscope.model.contact_map import INTERFACE, INTERFACE_TOPS
from contactscope.model.names import UniqueNames
from contactscope.model.scorecard import MEASURES, PRECISION, Measure, Row
from contactscope.model.tops import TOPS
from contactscope.reports.standings import Standings

Table = list[dict[str, Any]]


def tops_of(range_name: str, measure: Measure) -> list[str]:
    """Returns the usual tops of a range, and the user's own."""
    usual = map(str, INTERFACE_TOPS) if range_name == INTERFACE else TOPS
    return list(dict.fromkeys([*usual, *([measure.top] if range_name == measure.range else [])]))


def describe_gaps(standings: Standings, index: int) -> str:
    """Returns why a row lacks values, or nothing."""
    return " ".join(f"{method}: {reason}" if method else reason for method, reason in standings.gaps(index))


def _facts(row: Row) -> dict[str, Any]:
    return {
        "target": row.subject.name,
        "group": row.subject.group,
        "residues": row.subject.residues,
        "L": row.length or np.nan,
        "N": row.depth.rows if row.depth else np.nan,
        "M_eff": round(float(row.depth.m_eff), 1) if row.depth else np.nan,
    }


def target_table(standings: Standings) -> Table:
    """Returns a row for each target, with each method's value and the best method."""
    table = []
    for index, row in enumerate(standings.rows):
        facts = _facts(row)
        verdict = {
            "best": ", ".join(np.array(standings.methods, object)[standings.is_best[index]]),
            "counted": "yes" if standings.is_counted[index] else "no",
            "missing": describe_gaps(standings, index),
        }
        titles = UniqueNames([*facts, *verdict])
        values = dict(zip(map(titles.make, standings.methods), standings.values[index].tolist(), strict=True))
        table.append(facts | values | verdict)
    return table


def target_sheet(standings: Standings) -> list[list[Any]]:
    """Returns `target_table` for a spreadsheet: the titles, the targets, and then the means and their errors."""
    table = target_table(standings)
    rows = [list(table[0]), *(list(row.values()) for row in table)]
    padding = [""] * (len(_facts(standings.rows[0])) - 1)
    rows.append([f"Mean of {standings.title}", *padding, *standings.means.tolist()])
    rows.append(["Standard error", *padding, *standings.standard_errors.tolist()])
    return [row + [""] * (len(rows[0]) - len(row)) for row in rows]


def by_group(standings: Standings) -> dict[str, Standings]:
    """Returns the standings under their own group's name; and if that is all the targets, under each group's too."""
    others = [] if standings.measure.group else standings.scorecard.groups
    return {standings.measure.group: standings} | {
        group: Standings(standings.scorecard, replace(standings.measure, group=group)) for group in others
    }


def mean_table(standings: Standings) -> Table:
    """Returns a row for each method and measure, with the mean over the standings' group."""
    scorecard = standings.scorecard
    measures = [replace(standings.measure, name=PRECISION, range=name) for name in scorecard.ranges]
    measures += [replace(standings.measure, name=name) for name in scorecard.measures if name != PRECISION]
    table = []
    for measure in measures:
        own = Standings(scorecard, measure)
        if measure.name == PRECISION:
            tops = tops_of(measure.range, standings.measure)
            means, errors = own.at_tops(tops)
        else:
            tops = [""]
            means, errors = own.means[:, None], own.standard_errors[:, None]
        for method, method_means, method_errors in zip(own.methods, means.tolist(), errors.tolist(), strict=True):
            for top, mean, error in zip(tops, method_means, method_errors, strict=True):
                table.append(
                    {
                        "group": measure.group,
                        "method": method,
                        "measure": measure.name,
                        "range": measure.range if top else "",
                        "top": top,
                        "targets": int(own.is_counted.sum()),
                        "mean": mean,
                        "standard_error": error,
                    }
                )
    return table


def pair_table(standings: Standings) -> Table:
    """Returns a row for each two methods, with their wins and the p-values."""
    return [
        {
            "group": standings.measure.group,
            "measure": standings.title,
            "first": test.methods[0],
            "second": test.methods[1],
            "first_wins": test.wins[0],
            "second_wins": test.wins[1],
            "ties": test.ties,
            "mean_difference": test.mean_difference,
            "t_test_p": test.t_test_p,
            "wilcoxon_p": test.wilcoxon_p,
        }
        for test in standings.tests
    ]


def score_table(standings: Standings) -> Table:
    """Returns a row for each target and method, with every measure."""
    scorecard = standings.scorecard
    columns: dict[str, np.ndarray] = {}
    for range_name in scorecard.ranges:
        tops = tops_of(range_name, standings.measure)
        values = scorecard.precision(range_name, tops)
        columns |= {f"{range_name} {top}": values[..., index] for index, top in enumerate(tops)}
    columns |= {name: scorecard.model_scores(name) for name in scorecard.measures if name != PRECISION}
    values = np.stack(list(columns.values()), -1)
    table = []
    for row, row_values in zip(scorecard.rows, values, strict=True):
        for method, method_values in zip(scorecard.methods, row_values.tolist(), strict=True):
            if cell := row.cells.get(method):
                facts = _facts(replace(row, cells={method: cell}))
                table.append({"method": method} | facts | dict(zip(columns, method_values, strict=True)))
    return table


def gap_table(standings: Standings) -> Table:
    """Returns a row for each missing value, with the reason. A reason for the whole target has no method."""
    return [
        {"target": row.subject.name, "method": method, "reason": reason, "counted": bool(standings.is_counted[index])}
        for index, row in enumerate(standings.rows)
        for method, reason in standings.gaps(index)
    ]


def format_value(value: float, decimals: int) -> str:
    """Returns a number to show, or a dash for none."""
    return f"{value:,.{decimals}f}" if np.isfinite(value) else "–"


def format_p(value: float) -> str:
    """Returns a p-value to two figures, or a dash for none."""
    return f"{value:.2g}" if np.isfinite(value) else "–"


def shown_means(standings: Standings) -> list[list[str]]:
    """Returns the titles and the rows to show: each method with its mean and its count of best values, best first."""
    rows = [["Method", "Mean", "Standard error", "Best on"]]
    for method in standings.ranking:
        index = standings.methods.index(method)
        numbers = standings.means[index], standings.standard_errors[index]
        best_on = standings.is_best[standings.is_counted, index].sum()
        rows.append([method, *(format_value(number, standings.decimals) for number in numbers), str(best_on)])
    return rows


def shown_tests(standings: Standings) -> list[list[str]]:
    """Returns the titles and the rows to show: each two methods, the one with the higher mean first."""
    rows = [["Method", "Against", "Ahead by", "Wins", "Losses", "Ties", "t-test p", "Wilcoxon p"]]
    places = {method: place for place, method in enumerate(standings.ranking)}
    for test in sorted(standings.tests, key=lambda test: sorted(map(places.__getitem__, test.methods))):
        (ahead, wins), (behind, losses) = sorted(
            zip(test.methods, test.wins, strict=True), key=lambda own: places[own[0]]
        )
        lead = format_value(abs(test.mean_difference), standings.decimals)
        counts = map(str, (wins, losses, test.ties))
        rows.append([ahead, behind, lead, *counts, format_p(test.t_test_p), format_p(test.wilcoxon_p)])
    return rows


def shown_overview(means: Table, standings: Standings) -> list[list[str]]:
    """Returns the titles and the rows to show of a `mean_table`: the tops of the standings' range, and the models."""
    by_method: dict[str, dict[str, str]] = {method: {} for method in standings.ranking}
    for row in means:
        if row["range"] in ("", standings.measure.range):
            title = f"Top {row['top']}" if row["top"] else MEASURES[row["measure"]]
            by_method.setdefault(row["method"], {})[title] = format_value(row["mean"], 1 if row["top"] else 3)
    titles = list(dict.fromkeys(title for cells in by_method.values() for title in cells))
    rows = [[method, *(cells.get(title, "–") for title in titles)] for method, cells in by_method.items()]
    return [["Method", *titles], *rows]
