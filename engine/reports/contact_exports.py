"""Writes a prediction in each of `CONTACT_FORMS`."""

import numpy as np

from contactscope.evaluation.assemblies import distances_to_copies
from contactscope.formats.contacts.rr import format_matrix, format_rr
from contactscope.formats.contacts.scripts import Atom, Link, format_chimerax, format_pymol
from contactscope.formats.structures.model_atoms import model_label
from contactscope.formats.tables import as_number, format_csv
from contactscope.model.contact_map import INTERFACE, ContactMap
from contactscope.model.geometry import CONTACT_DISTANCE
from contactscope.model.record import Record
from contactscope.reports.scores import evaluator_of
from contactscope.reports.verdicts import VERDICTS, VerdictClassifier


def _best_ranks(contacts: ContactMap, within: int, between: int, residues: np.ndarray | None = None) -> np.ndarray:
    """Returns the ranks of the best pairs between chains, and then of those within them."""
    return np.concatenate([contacts.ranks(INTERFACE, residues)[:between], contacts.ranks("all", residues)[:within]])


def as_table(record: Record, contacts: ContactMap, rounding: str) -> str:
    """Returns the top 5L as CSV. A complex's begins with its top 500 between chains."""
    ranks = _best_ranks(contacts, 5 * contacts.length, 500)
    target = record.target
    pairs = contacts.pairs[ranks]

    def residue(position: int) -> list[object]:
        chain, number = model_label(target, position)
        cells: list[object] = [as_number(number), target.sequence[position]]
        return [chain, *cells] if target.is_complex else cells

    if target.is_complex:
        residue_columns = ["chain_i", "i", "residue_i", "chain_j", "j", "residue_j"]
    else:
        residue_columns = ["i", "residue_i", "j", "residue_j"]
    header = ["protein", "method", *residue_columns, "score"]
    rows = [
        [target.header, contacts.method, *residue(i), *residue(j), score]
        for (i, j), score in zip(pairs.tolist(), contacts.scores[ranks].tolist(), strict=True)
    ]
    if evaluator := evaluator_of(record, rounding):
        header += ["structure_i", "structure_j", "native_distance", "verdict"]
        native = evaluator.assigned_for(contacts).native
        alignment = record.homologs.alignment if record.homologs else None
        verdicts = VerdictClassifier(native, distances_to_copies(native, target.sequence), alignment).verdicts(pairs)
        for row, (i, j), verdict in zip(rows, pairs, verdicts, strict=True):
            row += [native.label(i), native.label(j), round(float(native.distances[i, j]), 2), VERDICTS[verdict]]
    return format_csv([header, *rows])


def _links(record: Record, contacts: ContactMap, rounding: str) -> tuple[list[Link], str]:
    """Returns the top L and the top 50 between chains, numbered like the native, or else like the models."""
    evaluator = evaluator_of(record, rounding)
    sequence = record.target.sequence
    evaluator = evaluator and evaluator.assigned_for(contacts)

    def atom(position: int) -> Atom:
        if evaluator is None:
            return Atom(*model_label(record.target, position), "CA" if sequence[position] == "G" else "CB")
        part, own = evaluator.native.part_at(position)
        chain = part.chain
        residue = part.residues[own]
        return Atom(
            chain.file_id, chain.label(residue), "CA" if chain.sequence[residue] == "G" else "CB", chain.segment
        )

    def group(i: int, j: int) -> str:
        if evaluator is None:
            return "predicted"
        return "correct" if evaluator.native.distances[i, j] < CONTACT_DISTANCE else "wrong"

    pairs = contacts.pairs[_best_ranks(contacts, contacts.length, 50, evaluator.scored if evaluator else None)]
    links = [Link(atom(i), atom(j), group(i, j)) for i, j in pairs]
    return links, "the native structure" if evaluator else "a model with the same numbering"


def as_pymol(record: Record, contacts: ContactMap, rounding: str) -> str:
    """Returns a PyMOL script that draws the best pairs."""
    return format_pymol(*_links(record, contacts, rounding))


def as_chimerax(record: Record, contacts: ContactMap, rounding: str) -> str:
    """Returns a ChimeraX script that draws the best pairs."""
    return format_chimerax(*_links(record, contacts, rounding))


def as_rr(record: Record, contacts: ContactMap, _: str) -> str:
    """Returns classic CASP RR."""
    return format_rr(contacts, record.target)


def as_rmode1(record: Record, contacts: ContactMap, _: str) -> str:
    """Returns CASP RR with a probability for each pair."""
    return format_rr(contacts, record.target, 1)


def as_rmode2(record: Record, contacts: ContactMap, _: str) -> str:
    """Returns CASP RR with a distribution of distances for each pair."""
    return format_rr(contacts, record.target, 2)


def as_matrix(_: Record, contacts: ContactMap, __: str) -> str:
    """Returns the (L, L) scores, as CCMpred writes them."""
    return format_matrix(contacts)
