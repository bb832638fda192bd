"""A one-file HTML report. It has no scripts, and loads nothing."""

from typing import Any

from markupsafe import Markup

from contactscope.evaluation.contacts import Evaluator
from contactscope.model.contact_map import COPIES, INTERFACE, ContactMap
from contactscope.model.domain_words import domains_of, packing_warnings
from contactscope.model.record import Record
from contactscope.model.residue_search import describe_residues
from contactscope.model.tops import TOPS
from contactscope.reports.alignments import describe_depths
from contactscope.reports.evaluation import judged_map_svg
from contactscope.reports.model_exports import describe_confidence
from contactscope.reports.oligomers import describe_oligomers
from contactscope.reports.scores import evaluator_of, score, score_own_models
from contactscope.reports.status import describe_out_of_date, out_of_date
from contactscope.reports.templates import rendered

_INTERFACE_PAIRS = 20


def _notes(record: Record, contacts: ContactMap) -> list[str]:
    notes = [note for result in record.results.values() for note in result.notes]
    notes += [*record.failures.values(), *describe_out_of_date(out_of_date(record))]
    return notes + packing_warnings(domains_of(record, contacts.method), record.target)


def _interface_rows(record: Record, evaluator: Evaluator | None) -> list[list[str]]:
    """Returns each method's expected and measured precision between the chains, at top 10 and top 50."""
    rows = []
    for name, prediction in record.predictions.items():
        expected = prediction.expected_interface_precision
        measured = score(evaluator, prediction).interface if evaluator else {}
        values = [expected.get("10"), expected.get("50"), measured.get("10"), measured.get("50")]
        rows.append([name, *("–" if value is None else f"{value:.0f}" for value in values)])
    return rows


def _best_pairs(record: Record, prediction: ContactMap, range_name: str) -> list[list[str]]:
    contacts = prediction.listed_in(range_name)
    ranks = contacts.ranks(range_name)[:_INTERFACE_PAIRS]
    return [[*map(record.target.residue_name, contacts.pairs[rank]), f"{contacts.scores[rank]:.2f}"] for rank in ranks]


def _precision_rows(record: Record, evaluator: Evaluator, range_name: str) -> list[list[str]]:
    return [
        [name, *(f"{value:.1f}" for value in evaluator.precision(prediction, range_name).values())]
        for name, prediction in record.predictions.items()
    ]


def _model_rows(record: Record, evaluator: Evaluator | None) -> list[list[Any]]:
    """Returns each model's rank, what to expect of it, and its TM-score and DockQ where it has them."""
    models = record.folding.models if record.folding else ()
    rows: list[list[Any]] = [[rank, describe_confidence(model, record.target)] for rank, model in enumerate(models, 1)]
    for row, scores in zip(rows, score_own_models(evaluator, record) if evaluator else [], strict=False):
        row.append(f"{scores.tm_score:.3f}")
        if scores.docking:
            row.append(f"{scores.docking.dockq:.3f}")
    return rows


def format_report(record: Record, contacts: ContactMap, rounding: str) -> str:
    """Returns the HTML of the record's results, with a map of these contacts."""
    evaluator = evaluator_of(record, rounding)
    target = record.target
    return rendered(
        "report.html",
        target=target,
        notes=_notes(record, contacts),
        homologs=record.homologs,
        depths=describe_depths(record.homologs, target) if record.homologs and target.is_complex else [],
        method=contacts.method,
        map=Markup(judged_map_svg(contacts, evaluator) if evaluator else contacts._repr_svg_()),
        expected=[
            [name, *prediction.expected_precision.values()]
            for name, prediction in record.predictions.items()
            if prediction.expected_precision
        ],
        interface=_interface_rows(record, evaluator) if target.is_complex else [],
        interface_pairs=_best_pairs(record, contacts, INTERFACE),
        oligomers=describe_oligomers(contacts, target),
        copies_precision=score(evaluator, contacts).between_copies if evaluator else {},
        copy_pairs=_best_pairs(record, contacts, COPIES) if contacts.binds_itself else [],
        disordered=describe_residues(contacts.disordered, target) if contacts.disordered.any() else "",
        evaluator=evaluator,
        domain=describe_residues(evaluator.domain, target) if evaluator and evaluator.domain_label else "",
        tops=list(TOPS),
        precision={name: _precision_rows(record, evaluator, name) for name in ("long", "medium", "short") if evaluator},
        models=_model_rows(record, evaluator),
    )
