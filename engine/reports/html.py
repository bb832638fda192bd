"""A one-file HTML report. It has no scripts, and loads nothing."""

from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

from contactscope import __version__
from contactscope.evaluation.contacts import TOPS, Evaluator
from contactscope.model.contact_map import INTERFACE, ContactMap
from contactscope.model.domain_words import domains_of, packing_warnings
from contactscope.model.geometry import CONTACT_DISTANCE
from contactscope.model.record import Record
from contactscope.model.residue_search import describe_residues
from contactscope.pipeline.complexes import describe_depths
from contactscope.pipeline.freshness import describe_out_of_date, out_of_date
from contactscope.reports.model_exports import describe_confidence
from contactscope.reports.scores import evaluator_of, score, score_own_models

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

    size = contacts.length
    pairs = contacts.pairs[np.concatenate([contacts.ranks("all")[: 2 * size], contacts.ranks(INTERFACE)[:50]])]
    caption = f"The top 2L contacts of {contacts.method}; the first residue is at the top left."
    caption += " Lines divide the chains, between which the top 50 are shown." * (len(contacts.chain_starts) > 1)
    shapes = [squares(pairs, "#0072B2")]
    if evaluator:
        distance = evaluator.native.distances[*pairs.T]
        shapes += [
            squares(pairs[distance >= CONTACT_DISTANCE], "#D55E00"),
            squares(pairs[np.isnan(distance)], "#b8bec6"),
        ]
        caption += " Blue is right, orange wrong and pale grey unresolved. The native contacts are below the diagonal."
    below = np.concatenate([evaluator.contacts("all"), evaluator.contacts(INTERFACE)]) if evaluator else pairs
    shapes.append(squares(below[:, ::-1], "#57606a" if evaluator else "#0072B2"))
    boundaries = "".join(f"M{start} 0V{size}M0 {start}H{size}" for start in contacts.chain_starts[1:])
    diagonal = f'<path d="M0 0L{size} {size}{boundaries}" stroke="#d0d7de" stroke-width="{size / 400}"/>'
    return f'<svg viewBox="0 0 {size} {size}" role="img">{diagonal}{"".join(shapes)}</svg><p>{escape(caption)}</p>'


def _interface(record: Record, contacts: ContactMap, evaluator: Evaluator | None) -> list[str]:
    """Returns the section on a complex's interface: each method's precision, and the best pairs of these contacts."""
    rows = []
    for name, each in record.predictions.items():
        measured = score(evaluator, each).interface if evaluator else {}
        values = (found.get(top) for found in (each.expected_interface_precision, measured) for top in ("10", "50"))
        rows.append([name, *("–" if value is None else f"{value:.0f}" for value in values)])
    ranks = contacts.ranks(INTERFACE)[:20]
    pairs = [[*map(record.target.residue_name, contacts.pairs[rank]), f"{contacts.scores[rank]:.2f}"] for rank in ranks]
    header = ["Method", "Expected, top 10", "Top 50", "Measured, top 10", "Top 50"]
    return [
        "<h2>Between the chains, %</h2>",
        _table(header, rows),
        "<p></p>",
        _table(["Residue", "With", "Score"], pairs),
    ]


def format_report(record: Record, contacts: ContactMap, rounding: str) -> str:
    """Returns the HTML of the record's results, with a map of these contacts."""
    evaluator, target, found = evaluator_of(record, rounding), record.target, record.homologs
    sequence = ":".join(chain.sequence for chain in target.chains)
    parts = [f"<h1>{escape(target.header)}</h1><p>{len(target)} residues: <code>{escape(sequence)}</code></p>"]
    notes = [note for each in (found, *record.predictions.values(), record.folding) if each for note in each.notes]
    notes += [*record.failures.values(), *describe_out_of_date(out_of_date(record))]
    notes += packing_warnings(domains_of(record, contacts.method), target)
    parts += [f"<p><strong>Note.</strong> {escape(note)}</p>" for note in notes]
    if found:
        parts.append(
            f"<h2>Alignment</h2><p>From {escape(found.origin)}: "
            f"{found.alignment.rows:,} rows, M_eff {found.m_eff:,.0f}.</p>"
        )
        parts += [f"<p>{escape(line)}.</p>" for line in describe_depths(found, target) if target.is_complex]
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
    parts += _interface(record, contacts, evaluator) if target.is_complex else []
    if evaluator:
        parts.append(
            f"<h2>Precision, %</h2><p>Against {escape(evaluator.native.structure.name)}. "
            + (
                f"Residues {escape(describe_residues(evaluator.domain, target))} are scored. "
                if evaluator.domain_label
                else ""
            )
            + f"L is {evaluator.length}; L/k is rounded {rounding}.</p>"
        )
        for name in ("long", "medium", "short"):
            rows = [
                (method, *(f"{value:.1f}" for value in evaluator.precision(each, name).values()))
                for method, each in record.predictions.items()
            ]
            parts += [f"<h3>{name.title()} range</h3>", _table(["Method", *TOPS], rows)]
    if record.folding:
        judged = score_own_models(evaluator, record) if evaluator else []
        scores = [[f"{each.tm_score:.3f}", *([f"{each.docking.dockq:.3f}"] if each.docking else [])] for each in judged]
        models = [
            (str(rank + 1), describe_confidence(each, target), *(scores[rank] if scores else ()))
            for rank, each in enumerate(record.folding.models)
        ]
        parts += [
            "<h2>Models</h2>",
            _table(["Model", "What to expect", "TM-score", "DockQ"][: len(models[0])], models),
        ]
    head = f'<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>{escape(target.header)}</title>'
    head += f"<style>{_STYLE}</style>"
    return "\n".join([head, *parts, f"<p><small>ContactScope {__version__}</small></p></html>", ""])
