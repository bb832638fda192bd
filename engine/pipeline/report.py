"""A one-file HTML report. It has no scripts, and loads nothing."""

from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

from engine import __version__
from engine.evaluation.contacts import TOPS, Evaluator
from engine.model.contact_map import ContactMap
from engine.model.geometry import CONTACT_DISTANCE
from engine.model.record import Record
from engine.pipeline.freshness import describe_out_of_date, out_of_date
from engine.pipeline.scores import evaluator_of, score_own_models

_STYLE = (
    "body{font:15px/1.5 system-ui,sans-serif;max-width:52em;margin:2em auto;padding:0 1em;color:#1c2128}"
    "table{border-collapse:collapse}td,th{padding:.2em .8em;border-bottom:1px solid #d0d7de;text-align:right}"
    "td:first-child,th:first-child{text-align:left}code{word-break:break-all}"
    "svg{max-width:36em;border:1px solid #d0d7de}"
)


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    return "<table>" + line(header, "th") + "".join(line(row, "td") for row in rows) + "</table>"


def _map(contacts: ContactMap, evaluator: Evaluator | None) -> str:
    def squares(pairs: np.ndarray, colour: str) -> str:
        return f'<path fill="{colour}" d="' + "".join(f"M{x} {y}h1v1h-1z" for y, x in pairs.tolist()) + '"/>'

    size, pairs = contacts.length, contacts.pairs[contacts.ranks("all")[: 2 * contacts.length]]
    caption = f"The top 2L contacts of {contacts.method}; residue 1 is at the top left."
    shapes = [squares(pairs, "#0072B2")]
    if evaluator:
        distance = evaluator.native.distances[*pairs.T]
        shapes += [
            squares(pairs[distance >= CONTACT_DISTANCE], "#D55E00"),
            squares(pairs[np.isnan(distance)], "#b8bec6"),
        ]
        caption += " Blue is right, orange wrong and pale grey unresolved. The native contacts are below the diagonal."
    shapes.append(
        squares(evaluator.contacts("all")[:, ::-1], "#57606a") if evaluator else squares(pairs[:, ::-1], "#0072B2")
    )
    diagonal = f'<path d="M0 0L{size} {size}" stroke="#d0d7de" stroke-width="{size / 400}"/>'
    return f'<svg viewBox="0 0 {size} {size}" role="img">{diagonal}{"".join(shapes)}</svg><p>{escape(caption)}</p>'


def format_report(record: Record, contacts: ContactMap, rounding: str) -> str:
    """Returns the HTML of the record's results, with a map of these contacts."""
    evaluator, target, found = evaluator_of(record, rounding), record.target, record.homologs
    parts = [f"<h1>{escape(target.header)}</h1><p>{len(target)} residues: <code>{escape(target.sequence)}</code></p>"]
    notes = [note for each in (found, *record.predictions.values(), record.folding) if each for note in each.notes]
    notes += [*record.failures.values(), *describe_out_of_date(out_of_date(record))]
    parts += [f"<p><strong>Note.</strong> {escape(note)}</p>" for note in notes]
    if found:
        parts.append(
            f"<h2>Alignment</h2><p>From {escape(found.origin)}: "
            f"{found.alignment.rows:,} rows, M_eff {found.m_eff:,.0f}.</p>"
        )
        if found.rungs:
            rungs = [
                (each.name, each.skipped or each.rows, "" if each.skipped else round(each.m_eff))
                for each in found.rungs
            ]
            parts.append(_table(["Rung", "Rows", "M_eff"], rungs))
    parts += ["<h2>Contacts</h2>", _map(contacts, evaluator)]
    if expected := [
        (name, *each.expected_precision.values())
        for name, each in record.predictions.items()
        if each.expected_precision
    ]:
        parts += ["<h2>Expected long-range precision, %</h2>", _table(["Method", "L/5", "L"], expected)]
    if evaluator:
        parts.append(
            f"<h2>Precision, %</h2><p>Against {escape(evaluator.native.structure.name)}. "
            + (f"Residues {evaluator.domain_label} are scored. " if evaluator.domain_label else "")
            + f"L is {evaluator.length}; L/k is rounded {rounding}.</p>"
        )
        for name in ("long", "medium", "short"):
            rows = [
                (method, *(f"{value:.1f}" for value in evaluator.precision(each, name).values()))
                for method, each in record.predictions.items()
            ]
            parts += [f"<h3>{name.title()} range</h3>", _table(["Method", *TOPS], rows)]
    if record.folding:
        scores = [f"{each.tm_score:.3f}" for each in score_own_models(evaluator, record)] if evaluator else []
        models = [
            (str(rank + 1), f"{each.confidence.mean():.0f}", f"{each.satisfied:.0f}", *scores[rank : rank + 1])
            for rank, each in enumerate(record.folding.models)
        ]
        parts += [
            "<h2>Models</h2>",
            _table(["Model", "Confidence", "Contacts met, %", "TM-score"][: len(models[0])], models),
        ]
    head = f'<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>{escape(target.header)}</title>'
    head += f"<style>{_STYLE}</style>"
    return "\n".join([head, *parts, f"<p><small>ContactScope {__version__}</small></p></html>", ""])
