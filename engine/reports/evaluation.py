"""All that `evaluate` finds: as numbers, tables, text and a picture."""

from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Any

import numpy as np

from contactscope.evaluation.contacts import Evaluator
from contactscope.evaluation.models import ModelScores
from contactscope.model.contact_map import COPIES, INTERFACE, RANGES, ContactMap
from contactscope.model.geometry import CONTACT_DISTANCE
from contactscope.model.map_svg import BLUE, DARK_GREY, ORANGE, PALE_GREY, map_svg
from contactscope.model.tops import TOPS
from contactscope.reports.alignments import Diversity
from contactscope.reports.scores import Scores, describe_model


def judged_map_svg(contacts: ContactMap, evaluator: Evaluator) -> str:
    """Returns the map with the right, wrong and unresolved pairs above the diagonal, and the native's below."""
    pairs = contacts.drawn_pairs
    distances = evaluator.native.distances[*pairs.T]
    native_pairs = np.concatenate([evaluator.contacts("all"), evaluator.contacts(INTERFACE)])
    layers = [
        (pairs[distances < CONTACT_DISTANCE], BLUE),
        (pairs[distances >= CONTACT_DISTANCE], ORANGE),
        (pairs[np.isnan(distances)], PALE_GREY),
        (native_pairs[:, ::-1], DARK_GREY),
    ]
    return map_svg(contacts.length, contacts.chain_starts, layers)


def _model_lines(report: dict[str, Any]) -> list[str]:
    domain = f", residues {report['residues']}" if report["residues"] else ""
    if report.get("models"):
        return [f"Model {rank}{domain}: {describe_model(scores)}" for rank, scores in enumerate(report["models"], 1)]
    if "tm_score" not in report:
        return []
    return [f"Model{domain}: {describe_model(report)}" if domain else describe_model(report)]


def _precision_lines(report: dict[str, Any]) -> list[str]:
    lines = ["", f"Precision in percent, with L/k rounded {report['rounding']}:"]
    lines.append(f"{'top':<12}" + "".join(f"{top:>7}" for top in TOPS) + f"{'pairs listed':>14}")
    for name in RANGES:
        row = report["precision"][name]
        lines.append(f"{name:<12}" + "".join(f"{row[top]:7.1f}" for top in TOPS) + f"{report['predicted'][name]:14,}")
    for name, title in ((INTERFACE, "Between the chains"), (COPIES, "Between copies of a chain")):
        if between := report["precision"].get(name):
            values = ", ".join(f"{precision:.1f} at top {top}" for top, precision in between.items())
            lines += ["", f"{title}: {values}."]
    return lines


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How a prediction or a model compares with a native structure. Print it to see the main measures."""

    scores: Scores
    models: list[ModelScores] | None = None
    """Those of each model, in order, for a record that was folded or for an ensemble."""
    diversity: Diversity | None = None

    @cached_property
    def report(self) -> dict[str, Any]:
        """Every measure, as plain numbers, lists and dictionaries."""
        report = self.scores.report()
        if self.models is not None:
            report["models"] = [scores.summary() for scores in self.models]
        if self.diversity:
            report["m_eff"] = round(self.diversity.gaps_match, 1)
            report["m_eff_gaps_differ"] = round(self.diversity.gaps_differ, 1)
        return report

    @property
    def precision(self) -> dict[str, dict[str, float]]:
        """In percent, by range and by top, as in `precision["long"]["L/5"]`."""
        return self.report.get("precision", {})

    def table(self) -> list[dict[str, Any]]:
        """Returns a row for each range and top, with the precision and the best that is possible, in percent."""
        return [
            {"range": name, "top": top, "precision": precision, "best_possible": self.report["ceiling"][name][top]}
            for name, by_top in self.precision.items()
            for top, precision in by_top.items()
        ]

    def model_table(self) -> list[dict[str, Any]]:
        """Returns a row for each model, with its TM-score, GDT-TS, RMSD and lDDT, and for a complex its DockQ."""
        models = self.models or filter(None, [self.scores.superposition])
        return [{"model": rank, **scores.summary()} for rank, scores in enumerate(models, 1)]

    def pair_table(self) -> dict[str, np.ndarray]:
        """Returns the prediction's table, with each pair's native distance in ångströms. NaN is unresolved."""
        table = self.scores.contacts.table()
        return table | {"distance": self.scores.evaluator.native.distances[table["i"] - 1, table["j"] - 1]}

    def __repr__(self) -> str:
        report = self.report
        chain = f"Chain “{report['chain']}”" if report["chain"] else "The unnamed chain"
        opening = f"{chain}, mapped by {report['mapped_by']}. L = {report['L']}."
        counts = ", ".join(
            f"{count} {'between copies' if name == COPIES else name}"
            for name, count in report.get("native", {}).items()
        )
        lines = [f"{opening} Native contacts: {counts}." if counts else opening]
        if "model_chain" in report:
            lines.append(f"In that order, the model's chains are “{report['model_chain']}”.")
        if "m_eff" in report:
            lines.append(f"M_eff {report['m_eff']:.0f}; {report['m_eff_gaps_differ']:.0f} if gaps never match.")
        lines += _model_lines(report)
        if self.precision:
            lines += _precision_lines(report)
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        """Returns what a notebook shows: the text, and the judged map."""
        picture = judged_map_svg(self.scores.contacts, self.scores.evaluator) if self.precision else ""
        return f"<pre>{escape(repr(self))}</pre>{picture}"
