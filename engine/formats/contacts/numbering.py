"""Places a contact list's residue numbers on a sequence, by what the file itself says of them."""

from typing import NamedTuple

import numpy as np

from contactscope.formats.contacts.text import ContactText
from contactscope.model import pairwise
from contactscope.model.contact_choices import Ambiguous
from contactscope.model.target import MAX_LENGTH
from contactscope.runtime.errors import InputError

_AGREEING_SHARE = 0.9  # of the letters, which leaves room for mutations
_FEWEST_TO_MOVE = 6  # letters; fewer would fit somewhere by chance
_FEWEST_TO_CUT = 20  # letters that must fit, for the others to be dropped as outside the sequence
_KNOWN_SHARE = 0.9  # of its residues that a list must name, to stand for its sequence


class OtherSequence(InputError):
    """A prediction is not of this sequence."""


class Placement(NamedTuple):
    """Where a list's residues lie."""

    positions: np.ndarray
    """(count, 2) from 0, or -1 for a residue outside the sequence."""
    note: str = ""
    offset: int = 0
    """For a list placed by its numbers, the `Choices.offset` that would place it so."""


def _named_residues(numbers: np.ndarray, letters: np.ndarray, source: str) -> tuple[np.ndarray, str, np.ndarray]:
    """Returns the distinct residue numbers, their letters, and the index among them of each of the rows' residues."""
    distinct, first, which = np.unique(numbers.ravel(), return_index=True, return_inverse=True)
    if len(clashes := np.flatnonzero(letters.ravel()[first][which] != letters.ravel())):
        raise InputError(
            f"{source} gives residue {numbers.ravel()[clashes[0]]} two different letters, as a list of two chains "
            "would. Give the contacts of one chain."
        )
    return distinct, "".join(letters.ravel()[first]), which.reshape(numbers.shape)


def _spelled(numbers: np.ndarray, letters: str, first: int) -> str:
    """Returns the sequence from residue number `first` on, with X for the residues that are not named."""
    spelled = np.full(numbers[-1] - first + 1, "X")
    spelled[numbers - first] = list(letters)
    return "".join(spelled)


def sequence_of_list(numbers: np.ndarray, letters: np.ndarray, source: str) -> str:
    """Returns the sequence that a list spells out, counted from 0 or 1. Empty unless it names nearly every residue."""
    distinct, named, _ = _named_residues(numbers, letters, source)
    first = min(1, distinct[0])
    length = distinct[-1] - first + 1
    return _spelled(distinct, named, first) if _KNOWN_SHARE * length <= len(distinct) <= length <= MAX_LENGTH else ""


def _inside(positions: np.ndarray, length: int) -> np.ndarray:
    return np.where((positions >= 0) & (positions < length), positions, -1)


def _fits(sequence: str, named: str, positions: np.ndarray) -> bool:
    same, different = pairwise.agreement(sequence, named, positions)
    return same >= _AGREEING_SHARE * (same + different) and (bool((positions >= 0).all()) or same >= _FEWEST_TO_CUT)


def place_by_letters(
    numbers: np.ndarray, letters: np.ndarray, sequence: str, offset: int | None, source: str
) -> Placement:
    """Returns the placement at which a list's residue letters are the sequence's: as numbered, moved, or aligned."""
    distinct, named, which = _named_residues(numbers, letters, source)
    best = pairwise.best_offsets(sequence, named, distinct).tolist() if offset is None else [offset]
    moved = {offset: _inside(distinct + offset - 1, len(sequence)) for offset in best or [0]}
    offsets = [each for each, positions in moved.items() if _fits(sequence, named, positions)]
    if offset is None and offsets[:1] != [0] and len(distinct) < _FEWEST_TO_MOVE:
        offsets = []
    if len(offsets) > 1 and offsets[0] != 0:
        answers = {f"Residue {distinct[0]} is {distinct[0] + offset}": offset for offset in offsets[:4]}
        raise Ambiguous(f"{source} has residue letters that fit the sequence in several places.", "offset", answers)

    same = pairwise.agreement(sequence, named, moved[offsets[0]])[0] if offsets else 0
    span = distinct[-1] - distinct[0] + 1
    if offset is None and same < len(named) and _FEWEST_TO_CUT <= len(named) >= span / 2:
        # A skipped number may be a residue that the list leaves out, or a column in which the protein has a gap.
        spaced = pairwise.align(sequence, _spelled(distinct, named, distinct[0]))[distinct - distinct[0]]
        aligned = max(
            spaced, pairwise.align(sequence, named), key=lambda each: pairwise.agreement(sequence, named, each)[0]
        )
        if pairwise.agreement(sequence, named, aligned)[0] > same + 2 and _fits(sequence, named, aligned):
            return Placement(aligned[which], "Its residues were placed by aligning their letters to the sequence.")
    if not offsets:
        raise OtherSequence(
            f"{source} predicts another sequence: its rows' residue letters do not fit this one"
            f"{'' if offset is None else ' at that offset'}. Give the sequence that it was made for."
        )
    note = f"Its residue letters fit the sequence once {offsets[0]:+} is added to its numbers."
    return Placement(moved[offsets[0]][which], note if offsets[0] and offset is None else "")


def place_by_sequence(own_sequence: str, sequence: str, source: str) -> tuple[np.ndarray, str]:
    """Returns (len(own_sequence),) the positions of a file's own sequence in another version of it, and a note."""
    positions = np.arange(len(own_sequence))
    if len(own_sequence) == len(sequence) and not pairwise.agreement(sequence, own_sequence, positions)[1]:
        return positions, ""
    if sequence.count(own_sequence) > 1:
        starts = [start for start in range(len(sequence)) if sequence.startswith(own_sequence, start)]
        answers = {f"From residue {start + 1}": start for start in starts[:4]}
        raise Ambiguous(f"{source} predicts a part that the sequence has several times.", "offset", answers)
    require_part(own_sequence, sequence, source)
    positions = pairwise.align(sequence, own_sequence)
    same, different = pairwise.agreement(sequence, own_sequence, positions)
    return positions, f"It was made for a variant of the sequence: {same} residues match, and {different} differ."


def require_part(own_sequence: str, sequence: str, source: str) -> None:
    """Refuses a file whose own sequence is no version or part of this one."""
    if not pairwise.are_one_protein(sequence, own_sequence):
        raise OtherSequence(f"{source} predicts another sequence. Give the sequence that it was made for.")


def counts_from_zero(numbers: np.ndarray, text: ContactText, length: int | None) -> bool:
    """Returns whether a list without letters says that it counts from 0: by a 0, or by CCMpred's column names."""
    has_ccmpred_names = text.names_begin_with_hash and {"i", "j", "confidence"} <= set(text.names)
    return bool((numbers.min() == 0 or has_ccmpred_names) and numbers.max() != length)
