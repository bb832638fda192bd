"""The forms in which a prediction can be written. The window's Export menu and `convert` both read this list."""

from collections.abc import Callable
from typing import NamedTuple

from engine.evaluation.false_positives import VERDICTS, VerdictClassifier
from engine.formats.rr import format_matrix, format_rr
from engine.formats.scripts import Atom, Link, format_chimerax, format_pymol
from engine.formats.tables import format_csv
from engine.model.contact_map import ContactMap
from engine.model.geometry import CONTACT_DISTANCE
from engine.model.record import Record
from engine.pipeline.report import format_report
from engine.pipeline.scores import evaluator_of

Writer = Callable[[Record, ContactMap, str], str]
"""Takes the record, the prediction to write and the rounding rule."""


class Export(NamedTuple):
    """One form, with its menu title and file suffix."""

    title: str
    suffix: str
    write: Writer


def _table(record: Record, contacts: ContactMap, rounding: str) -> str:
    """Returns the top 5L as CSV."""
    ranks = contacts.ranks("all")[: 5 * contacts.length]
    sequence = record.target.sequence
    evaluator = evaluator_of(record, rounding)
    pairs = contacts.pairs[ranks]
    header = ["protein", "method", "i", "residue_i", "j", "residue_j", "score"]
    rows = [
        [record.target.header, contacts.method, i + 1, sequence[i], j + 1, sequence[j], score]
        for (i, j), score in zip(pairs.tolist(), contacts.scores[ranks].tolist(), strict=True)
    ]
    if evaluator:
        header += ["structure_i", "structure_j", "native_distance", "verdict"]
        native = evaluator.native
        verdicts = VerdictClassifier(native, sequence, record.homologs.alignment if record.homologs else None).verdicts(
            pairs
        )
        for row, (i, j), verdict in zip(rows, pairs, verdicts, strict=True):
            row += [native.label(i), native.label(j), round(float(native.distances[i, j]), 2), VERDICTS[verdict]]
    return format_csv([header, *rows])


def _links(record: Record, contacts: ContactMap, rounding: str) -> tuple[list[Link], str]:
    """Returns the top L, numbered like the native structure if there is one, else like the models."""
    evaluator, sequence = evaluator_of(record, rounding), record.target.sequence

    def atom(position: int) -> Atom:
        if evaluator is None:
            return Atom("A", str(position + 1), "CA" if sequence[position] == "G" else "CB")
        chain, residue = evaluator.native.chain, evaluator.native.residues[position]
        return Atom(
            chain.file_id, chain.label(residue), "CA" if chain.sequence[residue] == "G" else "CB", chain.segment
        )

    def group(i: int, j: int) -> str:
        return (
            "predicted"
            if evaluator is None
            else "correct"
            if evaluator.native.distances[i, j] < CONTACT_DISTANCE
            else "wrong"
        )

    pairs = contacts.pairs[contacts.ranks("all", evaluator.scored if evaluator else None)[: contacts.length]]
    return [Link(atom(i), atom(j), group(i, j)) for i, j in pairs], "the native structure" if evaluator else "a model"


def _rr(mode: int | None) -> Writer:
    return lambda record, contacts, _: format_rr(contacts, record.target, mode)


EXPORTS = {
    "rr": Export("CASP RR", ".rr", _rr(None)),
    "rmode1": Export("CASP RR, RMODE 1", ".rr", _rr(1)),
    "rmode2": Export("CASP RR, RMODE 2 (distances)", ".rr", _rr(2)),
    "csv": Export("Table", ".csv", _table),
    "matrix": Export("Matrix", ".mat", lambda _, contacts, __: format_matrix(contacts)),
    "pymol": Export("PyMOL script", ".pml", lambda *what: format_pymol(*_links(*what))),
    "chimerax": Export("ChimeraX script", ".cxc", lambda *what: format_chimerax(*_links(*what))),
    "html": Export("HTML report", ".html", format_report),
}
