"""Reads a prediction in any form, and places it on the sequence."""

import csv
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from contactscope.formats.contacts import numbering
from contactscope.formats.contacts.lists import PairList, read_pair_list
from contactscope.formats.contacts.matrices import matrix_scores, read_array, rosetta_distogram, text_matrix
from contactscope.formats.contacts.rr import AUTHOR, CHAIN_REMARK, IMPORTED, UNFINISHED
from contactscope.formats.contacts.text import ContactText, split_contact_text
from contactscope.formats.kinds import Format, Kind, identify, wrong_kind
from contactscope.model.contact_choices import Choices
from contactscope.model.contact_map import ASSUMED_OFFSET, MIN_SEPARATION, ContactMap, claims_contact
from contactscope.model.distogram import BINS, CONTACT_BINS, Distogram
from contactscope.model.geometry import CONTACT_DISTANCE
from contactscope.model.target import MAX_LENGTH, Target, TargetChain, safe_name, spans_of
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import stem_of

_WANTED = "contacts, such as CASP RR, a list of scored pairs or a matrix"


class ContactFile(NamedTuple):
    """A prediction, with what its file says. Text is empty where the file is silent."""

    prediction: ContactMap
    sequence: str
    target_id: str
    names_residues: bool = False
    """Whether its rows have residue letters."""
    chains: tuple[tuple[str, int], ...] = ()
    """For a complex, each chain's name and first position."""

    def target(self) -> Target | None:
        """Returns the protein or complex whose sequence the file gives."""
        return _target(self.target_id or self.prediction.method, self.sequence, self.chains)


def _target(name: str, sequence: str, chains: Sequence[tuple[str, int]]) -> Target | None:
    if not sequence:
        return None
    starts = [start for _, start in chains]
    if len(starts) < 2 or starts != sorted(set(starts)) or starts[0] != 0 or starts[-1] >= len(sequence):
        return Target.single(safe_name(name), name, sequence)
    parts = zip(chains, spans_of(starts, len(sequence)), strict=True)
    return Target(safe_name(name), name, tuple(TargetChain(chain[0], sequence[span]) for chain, span in parts))


def _stated_chains(text: ContactText) -> tuple[tuple[str, int], ...]:
    return tuple((match[1], int(match[2]) - 1) for line in text.header if (match := CHAIN_REMARK.fullmatch(line)))


def _finite(scores: np.ndarray) -> np.ndarray:
    """Returns the scores with the infinite ones moved to just beyond the others."""
    scores = np.where(np.abs(scores) > np.finfo(np.float32).max / 4, np.copysign(np.inf, scores), scores)
    finite = scores[np.isfinite(scores)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
    margin = 0.01 * max(high - low, abs(high), abs(low)) or 1
    return scores.clip(low - margin, high + margin)


def _first_of_each_pair(pairs: np.ndarray) -> np.ndarray:
    """Returns, in order, the index of the first time that each of (count, 2) pairs is listed."""
    keys = pairs[:, 0] * MAX_LENGTH + pairs[:, 1]
    _, first_indices = np.unique(keys, return_index=True)
    return np.sort(first_indices)


def _ranked(name: str, length: int | None, positions: np.ndarray, rows: PairList) -> ContactMap:
    """Returns the rows best first. A pair listed twice keeps its better row, and a contact before a range."""
    kept = np.flatnonzero((positions >= 0).all(1) & (positions[:, 0] != positions[:, 1]) & ~np.isnan(rows.scores))
    scores = _finite(rows.scores)
    nearest_first = np.zeros(len(scores)) if rows.bounds is None else rows.bounds.sum(1)
    is_distant = np.zeros(len(scores), bool) if rows.bounds is None else ~claims_contact(*rows.bounds.T)
    kept = kept[np.lexsort((nearest_first[kept], -scores[kept], is_distant[kept]))]
    pairs = np.sort(positions.astype(np.int32), 1)
    kept = kept[_first_of_each_pair(pairs[kept])]
    kept = kept[np.argsort(-scores[kept], kind="stable")]
    prediction = ContactMap(name, length or int(pairs.max()) + 1, pairs[kept], scores[kept].astype(np.float32))
    if rows.bounds is None or (rows.bounds == [0, CONTACT_DISTANCE]).all():
        return prediction
    lower, upper = rows.bounds[kept].T
    return replace(prediction, lower_bounds=lower if lower.any() else None, upper_bounds=upper)


def _place_by_numbers(
    rows: PairList, text: ContactText, sequence: str, offset: int | None, source: str
) -> numbering.Placement:
    """Places a list without letters: on its header's sequence, and from there on the protein's."""
    is_part = 0 < len(text.sequence) < len(sequence)
    own_sequence = "" if is_part and offset is not None else text.sequence
    length = len(own_sequence or sequence) or None
    notes = []
    if offset is None and numbering.counts_from_zero(rows.numbers, text, length):
        offset = 1
        notes = ["It counts residues from 0."]
    positions = rows.numbers + (offset or 0) - 1
    if len(outside := np.flatnonzero(((positions < 0) | (positions >= (length or MAX_LENGTH))).any(1))):
        (i, j) = positions[outside[0]] + 1
        line = text.line_numbers[outside[0]]
        raise InputError(
            f"{source}, line {line}: the pair {i}, {j} lies outside residues 1-{length or MAX_LENGTH}.",
            "Give the {sequence} that it was made for, or an {offset} to add to its numbers.",
        )
    if text.sequence and sequence:
        if not own_sequence:  # the offset says where this part lies, so it has only to be a part
            numbering.require_part(text.sequence, sequence, source)
        else:
            own_positions, note = numbering.place_by_sequence(own_sequence, sequence, source)
            positions = own_positions[positions]
            notes = [*notes, note]
    offset = int(np.median(positions[positions >= 0] + 1 - rows.numbers[positions >= 0])) if is_part else offset or 0
    return numbering.Placement(positions, " ".join(filter(None, notes)), offset)


def _from_list(name: str, text: ContactText, sequence: str, choices: Choices, source: str) -> ContactFile:
    rows = read_pair_list(text, choices, source)
    own_sequence = text.sequence
    if rows.letters is not None and not own_sequence:
        own_sequence = numbering.sequence_of_list(rows.numbers, rows.letters, source)
    sequence = sequence or own_sequence
    is_checked = rows.letters is not None and bool(sequence)
    if rows.letters is not None and is_checked:
        placed = numbering.place_by_letters(rows.numbers, rows.letters, sequence, choices.offset, source)
    elif rows.letters is not None and choices.offset is None and rows.numbers.max() > MAX_LENGTH:
        placed = numbering.Placement(rows.numbers - rows.numbers.min())  # the letters will place it
    else:
        placed = _place_by_numbers(rows, text, sequence, choices.offset, source)
    prediction = _ranked(name, len(sequence) or None, placed.positions, rows)
    if not len(prediction.pairs):
        raise InputError(
            f"{source} has no pair of the sequence's residues with a score, from line {text.line_numbers[0]} on."
        )
    left_out = {
        "lie outside the sequence": (placed.positions < 0).any(1).sum(),
        "have no score": np.isnan(rows.scores).sum(),
        "give a distance past 8 Å": (~prediction.is_contact).sum(),
    }
    notes = [rows.note, placed.note]
    notes += [
        f"{count:,} of its rows {why}, and are not counted as contacts." for why, count in left_out.items() if count
    ]
    is_our_own = AUTHOR in text.header and IMPORTED not in text.header
    is_assumed = not is_checked and choices.offset is None and not is_our_own
    prediction = replace(
        prediction, notes=tuple(notes), parameters={ASSUMED_OFFSET: placed.offset} if is_assumed else {}
    )
    return ContactFile(prediction, own_sequence, "", rows.letters is not None)


def _matrix_positions(
    size: int, own_sequence: str, sequence: str, offset: int | None, source: str
) -> tuple[np.ndarray, str]:
    """Returns (size,) the position of each of a matrix's rows, or -1, and a note."""
    if offset is None and len(own_sequence) == size and sequence:
        return numbering.place_by_sequence(own_sequence, sequence, source)
    if offset is None and sequence and len(sequence) != size:
        raise InputError(
            f"{source} is a matrix of {size} residues, but the sequence has {len(sequence)}.",
            "Give the {sequence} that it was made for; or for a part, the {offset} to add to its row numbers.",
        )
    positions = np.arange(size) + (offset or 0)
    length = len(sequence) or MAX_LENGTH
    positions[(positions < 0) | (positions >= length)] = -1
    if (positions >= 0).sum() <= MIN_SEPARATION or (not sequence and positions[-1] < 0):
        raise InputError(f"{source} lies outside residues 1-{length}.", "Give another {offset}.")
    return positions, ""


def _from_matrix(
    name: str, matrix: np.ndarray, own_sequence: str, target: Target | None, choices: Choices, source: str
) -> ContactMap:
    sequence, chain_starts = (target.sequence, target.chain_starts) if target else (own_sequence, (0,))
    positions, placement_note = _matrix_positions(len(matrix), own_sequence, sequence, choices.offset, source)
    length = len(sequence) or int(positions.max()) + 1
    rows = np.flatnonzero(positions >= 0)
    own = np.ix_(rows, rows)
    placed = np.ix_(positions[rows], positions[rows])
    scores = np.full((length, length), np.nan, np.float32)
    if matrix.ndim == 2:
        own_scores, note = matrix_scores(matrix, choices, source)
        scores[placed] = _finite(own_scores[own])
        return ContactMap.from_matrix(name, scores, chain_starts, notes=(note, placement_note))
    bins = rosetta_distogram(matrix, source)[own]
    probabilities = np.zeros((length, length, BINS), np.float16)
    probabilities[..., -1] = 1
    scores[placed] = bins[..., :CONTACT_BINS].sum(-1).clip(0, 1)
    probabilities[placed] = bins
    return ContactMap.from_matrix(
        name, scores, chain_starts, distogram=Distogram(probabilities, np.zeros((length, length, 3), np.float16))
    )


def _parsed_text(path: Path, model: int | None) -> ContactText:
    try:
        text = split_contact_text(path, model or 1)
    except csv.Error as error:
        raise InputError(f"{path} is no table: {error}. Look for a stray quotation mark.") from error
    if not text.model_count:
        raise InputError(f"{path} has no contacts. Give {_WANTED}.")
    if not text.rows:
        raise InputError(f"{path} has no model {model}. It has {text.model_count}.")
    return text


def _from_text(name: str, text: ContactText, target: Target | None, choices: Choices, source: str) -> ContactFile:
    sequence = target.sequence if target else ""
    length = len(text.sequence or sequence) or None
    if (matrix := text_matrix(text, length, source)) is not None:
        file = ContactFile(_from_matrix(name, matrix, text.sequence, target, choices, source), text.sequence, "")
    else:
        file = _from_list(name, text, sequence, choices, source)
    notes = file.prediction.notes
    if text.model_count > 1 and not choices.model:
        notes += (f"It has {text.model_count} models. The first is used, as no other model was chosen.",)
    prediction = replace(file.prediction, complete=UNFINISHED not in text.header, notes=notes)
    target_id = next((line.split()[1] for line in text.header if re.match(r"TARGET\s+\S", line, re.IGNORECASE)), "")
    return file._replace(prediction=prediction, target_id=target_id, chains=_stated_chains(text))


class ContactReader:
    """A contact file, parsed once, that can be placed on any sequence."""

    def __init__(self, path: Path, choices: Choices | None = None) -> None:
        self.path = path
        self.choices = choices or Choices()
        found = identify(path)
        self._content: np.ndarray | ContactText
        if found.format == Format.NUMPY:
            self._content = read_array(path)
        elif found.kind == Kind.CONTACTS or found.format == Format.BARE:
            self._content = _parsed_text(path, self.choices.model)
        else:
            raise wrong_kind(path, found, _WANTED)

    def header_target(self) -> Target | None:
        """Returns the protein or complex whose sequence stands before the rows, without interpreting those."""
        text = self._content
        return (
            _target(stem_of(self.path), text.sequence, _stated_chains(text)) if isinstance(text, ContactText) else None
        )

    def placed_on(self, target: Target | None) -> ContactFile:
        """Returns the prediction, named after the file. Its notes say how it was read, where that is not plain.

        Raises `Ambiguous` if the file can be read in several ways, and the choices do not settle which.
        """
        name = safe_name(stem_of(self.path))
        source = str(self.path)
        if isinstance(self._content, ContactText):
            file = _from_text(name, self._content, target, self.choices, source)
        else:
            file = ContactFile(_from_matrix(name, self._content, "", target, self.choices, source), "", "")
        if len(file.chains) > 1 and not (target or file.sequence):
            raise InputError(
                f"{source} predicts a complex, and names no sequence.", "Give {sequence}, with “:” between the chains."
            )
        notes = tuple(f"{name}: {note}" for note in file.prediction.notes if note)
        known = target or file.target()
        chain_starts = known.chain_starts if known else (0,)
        return file._replace(prediction=replace(file.prediction, notes=notes, chain_starts=chain_starts))


def read_contacts(path: Path, target: Target | None = None, choices: Choices | None = None) -> ContactFile:
    """Returns the file's prediction, as `ContactReader.placed_on` does."""
    return ContactReader(path, choices).placed_on(target)
