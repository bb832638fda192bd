"""The forms in which a prediction can be written. The window's Export menu and `convert` both read this list."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from contactscope.formats.contacts.rr import format_matrix, format_rr
from contactscope.formats.contacts.scripts import Atom, Link, format_chimerax, format_pymol
from contactscope.formats.structures.model_atoms import model_label
from contactscope.formats.tables import as_number, format_csv
from contactscope.model.contact_map import INTERFACE, ContactMap
from contactscope.model.geometry import CONTACT_DISTANCE
from contactscope.model.record import Record
from contactscope.reports.html import format_report
from contactscope.reports.scores import evaluator_of
from contactscope.reports.verdicts import VERDICTS, VerdictClassifier

Writer = Callable[[Record, ContactMap, str], str]
"""Takes the record, the prediction to write and the rounding rule."""


class Export(NamedTuple):
    """One form, with its menu title and file suffix."""

    title: str
    suffix: str
    write: Writer


def _best_ranks(contacts: ContactMap, within: int, between: int, residues: np.ndarray | None = None) -> np.ndarray:
    """Returns the ranks of the best pairs between chains, and then of those within them."""
    return np.concatenate([contacts.ranks(INTERFACE, residues)[:between], contacts.ranks("all", residues)[:within]])


def _table(record: Record, contacts: ContactMap, rounding: str) -> str:
    """Returns the top 5L as CSV. A complex's begins with its top 500 between chains."""
    ranks, target = _best_ranks(contacts, 5 * contacts.length, 500), record.target
    pairs = contacts.pairs[ranks]

    def residue(position: int) -> list[object]:
        chain, number = model_label(target, position)
        return [*[chain] * target.is_complex, as_number(number), target.sequence[position]]

    sides = [[f"chain_{side}"] * target.is_complex + [side, f"residue_{side}"] for side in "ij"]
    header = ["protein", "method", *sides[0], *sides[1], "score"]
    rows = [
        [target.header, contacts.method, *residue(i), *residue(j), score]
        for (i, j), score in zip(pairs.tolist(), contacts.scores[ranks].tolist(), strict=True)
    ]
    if evaluator := evaluator_of(record, rounding):
        header += ["structure_i", "structure_j", "native_distance", "verdict"]
        native, alignment = (
            evaluator.assigned_for(contacts).native,
            record.homologs.alignment if record.homologs else None,
        )
        verdicts = VerdictClassifier(native, target.sequence, alignment).verdicts(pairs)
        for row, (i, j), verdict in zip(rows, pairs, verdicts, strict=True):
            row += [native.label(i), native.label(j), round(float(native.distances[i, j]), 2), VERDICTS[verdict]]
    return format_csv([header, *rows])


def _links(record: Record, contacts: ContactMap, rounding: str) -> tuple[list[Link], str]:
    """Returns the top L and the top 50 between chains, numbered like the native, or else like the models."""
    evaluator, sequence = evaluator_of(record, rounding), record.target.sequence
    evaluator = evaluator and evaluator.assigned_for(contacts)

    def atom(position: int) -> Atom:
        if evaluator is None:
            return Atom(*model_label(record.target, position), "CA" if sequence[position] == "G" else "CB")
        part, own = evaluator.native.part_at(position)
        chain, residue = part.chain, part.residues[own]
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

    pairs = contacts.pairs[_best_ranks(contacts, contacts.length, 50, evaluator.scored if evaluator else None)]
    return [
        Link(atom(i), atom(j), group(i, j)) for i, j in pairs
    ], "the native structure" if evaluator else "a model with the same numbering"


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
