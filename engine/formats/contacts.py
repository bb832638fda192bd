"""Predictions: CASP RR in its three forms, FreeContact lists and CCMpred matrices."""

import re
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from engine import __version__
from engine.formats.files import read_lines
from engine.model import distogram
from engine.model.contact_map import ContactMap
from engine.model.geometry import CONTACT_DISTANCE
from engine.model.target import MAX_LENGTH, Target, safe_name
from engine.runtime.errors import InputError

MAX_RR_ROWS = 50_000
_UNFINISHED = "REMARK Best result at the time limit"
_KEYWORD = re.compile(r"(PFRMAT|TARGET|AUTHOR|REMARK|METHOD|MODEL|RMODE|PARENT)\b|[#>]", re.IGNORECASE)
_RMODE_2_BINS = np.digitize(distogram.CENTRES, np.arange(4, 21, 2))


class ContactFile(NamedTuple):
    """A prediction, with what its file's header says. Text is empty where the header is silent."""

    prediction: ContactMap
    sequence: str
    target_id: str


def _split(path: Path) -> tuple[str, list[str], list[tuple[int, list[str]]]]:
    """Returns the header's sequence and its keyword lines, and the first model's rows with their line numbers."""
    sequence, header, rows = "", list[str](), list[tuple[int, list[str]]]()
    for number, line in enumerate(map(str.strip, read_lines(path, 200)), 1):
        ends = line.upper() in ("END", "ENDMDL")
        if ends and rows:
            break
        if _KEYWORD.match(line):
            header.append(line)
            continue
        if not line or ends:
            continue
        fields = line.split() if re.search(r"\s", line) and ", " not in line else re.split(r"\s*,\s*", line)
        if not rows and re.fullmatch(r"[A-Za-z]+\*?", line):
            sequence += line.upper().rstrip("*")
        elif rows or line[0] in "0123456789-+.":  # anything else before the rows is a title
            rows.append((number, fields))
        if len(rows) > MAX_LENGTH**2:
            raise InputError(f"{path} has more rows than a protein of {MAX_LENGTH:,} residues has pairs.")
    return sequence, header, rows


def _row(fields: list[str]) -> tuple[int, int, float, float]:
    """i and j from 1, the score, and the upper bound."""
    if len(fields) == 6 and fields[1].isalpha():
        return int(fields[0]), int(fields[2]), float(fields[5]), CONTACT_DISTANCE
    numbers = [float(field.replace(",", ".")) for field in fields]
    if len(fields) not in (3, 5, 13) or not np.isfinite(numbers).all():
        raise ValueError
    score, bound = (numbers[4], numbers[3]) if len(fields) == 5 else (numbers[2], CONTACT_DISTANCE)
    return int(fields[0]), int(fields[1]), score, bound


def _from_matrix(path: Path, name: str, rows: list[list[str]], length: int | None) -> ContactMap:
    if length not in (None, len(rows)):
        raise InputError(f"{path} is a matrix of {len(rows)} residues, but the sequence has {length}.")
    try:
        return ContactMap.from_matrix(name, np.array(rows, np.float32))
    except ValueError as error:
        raise InputError(f"{path}: the matrix has a value that is not a number ({error}).") from error


def read_contacts(path: Path, target: Target | None = None) -> ContactFile:
    """Returns the file's prediction, named after the file."""
    sequence, header, rows = _split(path)
    target_id = next((line.split()[1] for line in header if re.match(r"TARGET\s+\S", line, re.IGNORECASE)), "")
    prediction = _prediction(path, sequence, rows, target)
    return ContactFile(replace(prediction, complete=_UNFINISHED not in header), sequence, target_id)


def _prediction(path: Path, sequence: str, rows: list[tuple[int, list[str]]], target: Target | None) -> ContactMap:
    name = safe_name(re.sub(r"(\.\w+)?(\.gz)?$", "", path.name, count=1))
    if not rows:
        raise InputError(f"{path} has no contacts. Give a CASP RR file, a FreeContact list or a CCMpred matrix.")
    if target and sequence and not re.fullmatch(re.sub("[BJOUXZ]", ".", sequence), target.sequence):
        raise InputError(f"{path} predicts another sequence than {target.id}'s. Give the sequence it was made for.")
    length = len(target) if target else len(sequence) or None
    if all(len(fields) == len(rows) > 6 for _, fields in rows) and not re.fullmatch(r"[1-9]\d*", rows[0][1][0]):
        return _from_matrix(path, name, [fields for _, fields in rows], length)
    parsed = []
    for number, fields in rows:
        try:
            parsed.append(_row(fields))
        except ValueError as error:
            shown = " ".join(fields)[:60]
            raise InputError(f"{path}, line {number}: “{shown}” is not a contact. Rows read “i j 0 8 p”.") from error
        i, j = parsed[-1][:2]
        if min(i, j) < 1 or max(i, j) > (length or MAX_LENGTH):
            raise InputError(
                f"{path}, line {number}: the pair {i}, {j} lies outside residues 1-{length or MAX_LENGTH}. "
                "Give contacts of this sequence, counted from 1."
            )
    table = np.array(parsed)
    table = table[table[:, 0] != table[:, 1]]
    table = table[np.argsort(-table[:, 2], kind="stable")]
    pairs = np.sort(table[:, :2].astype(np.int32), 1) - 1
    first = np.sort(np.unique(pairs[:, 0] * MAX_LENGTH + pairs[:, 1], return_index=True)[1])
    bounds = table[first, 3] if (table[:, 3] != CONTACT_DISTANCE).any() else None
    scores = table[first, 2].astype(np.float32)
    return ContactMap(name, length or int(pairs.max(initial=0)) + 1, pairs[first], scores, upper_bounds=bounds)


def _listed(contacts: ContactMap) -> np.ndarray:
    """The best pairs that fit the file, with the best 2L long-range ones among them."""
    long_range = contacts.ranks("long")[: 2 * contacts.length]
    others = np.setdiff1d(np.arange(min(len(contacts.pairs), MAX_RR_ROWS)), long_range)
    return np.sort(np.concatenate([long_range, others[: MAX_RR_ROWS - len(long_range)]]))


def _distance_rows(contacts: ContactMap, pairs: np.ndarray) -> list[str]:
    """RMODE 2, rounded so that the printed bins sum to 1 exactly and p0 is the sum of the first three."""
    if contacts.distogram is None:
        remedy = "Predict it again with --overwrite" if contacts.abridged else "Give a result folder or a project"
        raise InputError(
            f"RMODE 2 needs predicted distances, which {contacts.method} lacks. {remedy}: fusion stores them."
        )
    fine = contacts.distogram.probabilities[pairs[:, 0], pairs[:, 1]].astype(float)
    cumulative = (fine @ np.eye(10)[_RMODE_2_BINS]).cumsum(1)
    cumulative = np.rint(cumulative / cumulative[:, -1:] * 1e6)
    cumulative[:, 2] = np.minimum.accumulate(cumulative[:, 2])  # half precision must not reorder the rows
    cumulative[:, :2] = np.minimum(cumulative[:, :2], cumulative[:, 2:3])
    table = np.column_stack([cumulative[:, 2], np.diff(cumulative, prepend=0)]) / 1e6
    return [" ".join(f"{value:.6f}" for value in row) for row in table.tolist()]


def format_rr(contacts: ContactMap, target: Target, mode: int | None = None) -> str:
    """Classic RR, or CASP14's RMODE 1 or 2."""
    listed = _listed(contacts)
    pairs, confidence = contacts.pairs[listed], contacts.confidence[listed].tolist()
    header = ["PFRMAT RR", f"TARGET {target.id}", "AUTHOR ContactScope"]
    header += [] if contacts.complete else [_UNFINISHED]
    version = contacts.fingerprint.versions.get("contactscope", __version__)
    header += [f"METHOD {contacts.method}, ContactScope {version}"]
    if mode is None:
        header += ["MODEL 1", *textwrap.wrap(target.sequence, 50)]
        bounds = np.full(len(listed), 8) if contacts.upper_bounds is None else contacts.upper_bounds[listed]
        values = [f"0 {bound:g} {value:.6f}" for bound, value in zip(bounds.tolist(), confidence, strict=True)]
    else:
        header += [f"RMODE {mode}", "MODEL 1"]
        values = _distance_rows(contacts, pairs) if mode == 2 else [f"{value:.6f}" for value in confidence]
    rows = [f"{i + 1} {j + 1} {value}" for (i, j), value in zip(pairs.tolist(), values, strict=True)]
    return "\n".join([*header, *rows, "END", ""])


def format_matrix(contacts: ContactMap) -> str:
    """CCMpred's form. Pairs with no score get the lowest, so that they rank last."""
    lowest = contacts.scores.min(initial=0)
    matrix = contacts.matrix() + lowest * (1 - contacts.matrix(np.ones(len(contacts.pairs))))
    return "".join("\t".join(f"{value:.7e}" for value in row) + "\n" for row in matrix.tolist())
