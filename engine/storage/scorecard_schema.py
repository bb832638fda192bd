"""A comparison in a project. Every stored name is spelled out here."""

from collections.abc import Iterator
from itertools import accumulate, pairwise

import numpy as np

from contactscope.formats.archive import Archive, Document
from contactscope.model.contact_choices import Choices
from contactscope.model.scorecard import Cell, Depth, JudgedContacts, Measure, Origin, Row, Scorecard, Subject
from contactscope.model.target import Target, TargetChain

_SUBJECT = ("name", "target_name", "residues", "group", "chain", "native")
_ORIGIN = ("contacts", "model", "saved", "protein", "prediction")
_READING = ("offset", "pair_columns", "score_column", "values", "triangle", "model")
_MEASURE = ("name", "range", "top", "group", "missing_as_zero")
_NO_PAIRS = np.zeros((0, 2), np.int16)

Pieces = Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]
"""Each judged prediction's pairs, whether they are right, and the native's pairs."""


def _picked(owner: object, names: tuple[str, ...]) -> Document:
    return {name: getattr(owner, name) for name in names}


def _taken(entry: Document, names: tuple[str, ...]) -> Document:
    return {name: entry[name] for name in names}


def _encode_cell(cell: Cell) -> Document:
    contacts = cell.contacts
    reading = {name: value for name, value in _picked(cell.origin.reading, _READING).items() if value is not None}
    return {
        "origin": _picked(cell.origin, _ORIGIN) | {"reading": reading},
        "contacts": contacts and _picked(contacts, ("length", "span", "chain_starts", "possible")),
        "model_scores": cell.model_scores,
        "depth": cell.depth and {"rows": cell.depth.rows, "m_eff": float(cell.depth.m_eff)},
        "contacts_problem": cell.contacts_problem,
        "model_problem": cell.model_problem,
    }


def _decode_cell(entry: Document, pieces: Pieces) -> Cell:
    origin = Origin(**_taken(entry["origin"], _ORIGIN), reading=Choices(**entry["origin"]["reading"]))
    contacts = None
    if judged := entry["contacts"]:
        shape = judged["length"], tuple(judged["span"]), tuple(judged["chain_starts"]), judged["possible"]
        contacts = JudgedContacts(*shape, *next(pieces))
    depth = entry["depth"] and Depth(entry["depth"]["rows"], entry["depth"]["m_eff"])
    return Cell(origin, contacts, entry["model_scores"], depth, entry["contacts_problem"], entry["model_problem"])


def _encode_row(row: Row) -> Document:
    return _picked(row.subject, _SUBJECT) | {
        "chains": row.target and [[chain.name, chain.sequence] for chain in row.target.chains],
        "problem": row.problem,
        "cells": {method: _encode_cell(cell) for method, cell in row.cells.items()},
    }


def _decode_row(entry: Document, pieces: Pieces) -> Row:
    chains = tuple(TargetChain(name, sequence) for name, sequence in entry["chains"] or ())
    cells = {method: _decode_cell(cell, pieces) for method, cell in entry["cells"].items()}
    return Row(Subject(**_taken(entry, _SUBJECT)), cells, Target("", "", chains) if chains else None, entry["problem"])


def encode_scorecard(scorecard: Scorecard, measure: Measure, archive: Archive) -> Document:
    """Returns the entry, after storing the pairs of all the cells end to end."""
    judged = [cell.contacts for row in scorecard.rows for cell in row.cells.values() if cell.contacts]
    arrays = {
        "pairs": np.concatenate([_NO_PAIRS, *(contacts.pairs for contacts in judged)]),
        "is_right": np.concatenate([np.zeros(0, bool), *(contacts.is_right for contacts in judged)]),
        "native_pairs": np.concatenate([_NO_PAIRS, *(contacts.native_pairs for contacts in judged)]),
        "pair_counts": np.array([len(contacts.pairs) for contacts in judged], int),
        "native_counts": np.array([len(contacts.native_pairs) for contacts in judged], int),
    }
    return {
        "methods": scorecard.methods,
        "rounding": scorecard.rounding,
        "notes": scorecard.notes,
        "measure": _picked(measure, (*_MEASURE, "without")),
        "rows": [_encode_row(row) for row in scorecard.rows],
        "arrays": archive.write_arrays(arrays),
    }


def _cut(values: np.ndarray, counts: np.ndarray) -> list[np.ndarray]:
    return [values[start:stop] for start, stop in pairwise(accumulate(counts.tolist(), initial=0))]


def decode_scorecard(entry: Document, archive: Archive) -> tuple[Scorecard, Measure]:
    """Returns what `encode_scorecard` stored."""
    arrays = archive.read_arrays(entry["arrays"])
    pieces = zip(
        _cut(arrays["pairs"], arrays["pair_counts"]),
        _cut(arrays["is_right"], arrays["pair_counts"]),
        _cut(arrays["native_pairs"], arrays["native_counts"]),
        strict=True,
    )
    rows = tuple(_decode_row(row, pieces) for row in entry["rows"])
    scorecard = Scorecard(tuple(entry["methods"]), rows, entry["rounding"], tuple(entry["notes"]))
    return scorecard, Measure(**_taken(entry["measure"], _MEASURE), without=tuple(entry["measure"]["without"]))
