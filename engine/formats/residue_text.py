"""Turns the lines of one record into residues, and keeps words from becoming residues."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from Bio.Data.IUPACData import protein_letters_3to1_extended

from engine.formats.files import quoted
from engine.model.target import MAX_LENGTH, MIN_LENGTH
from engine.runtime.errors import InputError

_LONGEST_WORD = 24
_ONE_LETTER = {name.upper(): letter for name, letter in protein_letters_3to1_extended.items()}
_RARE_LETTERS = set("BJOUZ")
_RARE_AT_THE_END = set("JO")  # the last line of a wrapped sequence is short anyway, and selenoproteins end in U


class _Run(NamedTuple):
    """Characters between spaces that include a letter."""

    line: int
    text: str
    letters: str


def _runs(lines: Sequence[str]) -> list[_Run]:
    texts = [(number, text) for number, line in enumerate(lines) for text in line.split()]
    return [_Run(number, text, letters) for number, text in texts if (letters := re.sub(r"[\W\d_]", "", text))]


def _usual_length(runs: Sequence[_Run]) -> int:
    """Returns the width of the sequence's lines or blocks: the length of run that holds the most letters."""
    counts = Counter(len(run.letters) for run in runs)
    return max(counts, key=lambda length: length * counts[length])


def _words(runs: Sequence[_Run]) -> list[_Run]:
    """Returns the short runs that differ from the sequence around them in case, digits or letters."""
    usual = _usual_length(runs)
    bulk = "".join(run.letters for run in runs if len(run.letters) == usual or len(run.letters) > _LONGEST_WORD)
    mostly_upper = sum(map(str.isupper, bulk)) > len(bulk) / 2
    unseen = _RARE_LETTERS - set(bulk.upper())

    def is_word(run: _Run) -> bool:
        letters, is_last = run.letters, run is runs[-1]
        if len(letters) > _LONGEST_WORD:
            return False
        if re.fullmatch(r"[A-Z][a-z]{2,}", letters) and (mostly_upper or set(letters.upper()) & _RARE_AT_THE_END):
            return True
        if len(letters) == usual:
            return False
        has_other_case = (bulk.isupper() and not letters.isupper()) or (bulk.islower() and not letters.islower())
        has_digits = sum(map(str.isdigit, run.text)) >= (len(letters) if is_last else 1)
        has_rare_letter = set(letters.upper()) & (unseen & _RARE_AT_THE_END if is_last else unseen)
        return bool(has_other_case or has_digits or has_rare_letter)

    return list(filter(is_word, runs))


def _prose(runs: Sequence[_Run]) -> list[_Run]:
    """Returns the runs of lines that are spaced like a sentence, not like the blocks of a sequence."""
    usual, by_line = _usual_length(runs), dict[int, list[_Run]]()
    for run in runs:
        by_line.setdefault(run.line, []).append(run)
    prose = []
    for members in by_line.values():
        lengths = [len(run.letters) for run in members]
        in_blocks = len(set(lengths[:-1])) == 1 and lengths[-1] <= lengths[0] and lengths[0] in (usual, 10)
        fewest = 3 if members[-1] is runs[-1] or usual <= _LONGEST_WORD else 2
        if len(members) >= fewest and max(lengths) < 15 and not in_blocks:
            prose += members
    return prose


def split_title(lines: Sequence[str]) -> tuple[str, Sequence[str]]:
    """Returns the title and the other lines of a record that has no “>” header. The title is empty if it has none."""
    runs = _runs(lines)
    if not runs or _from_three_letter_codes(lines):
        return "", lines
    first_line = [run for run in runs if run.line == runs[0].line]
    is_short = all(len(run.letters) <= _LONGEST_WORD for run in first_line)
    if is_short and len(first_line) < len(runs) and set(first_line) & {*_words(runs), *_prose(runs)}:
        return lines[runs[0].line], lines[runs[0].line + 1 :]
    if len(runs[0].letters) < min(_usual_length(runs), _LONGEST_WORD):
        raise InputError(
            f"begins with {quoted(runs[0].text)}, which may be a name or residues. Put a name on a line of its own "
            "after “>”, or join residues to the rest."
        )
    return "", lines


def _from_three_letter_codes(lines: Sequence[str]) -> str:
    """Returns the sequence that is spelled like "Met Lys Val", or nothing if it is not."""
    codes = re.findall(r".{1,3}", re.sub(r"[\W\d_]", "", "".join(lines)).upper())
    codes = codes[:-1] if codes[-1:] == ["TER"] else codes
    return "".join(map(_ONE_LETTER.__getitem__, codes)) if len(set(codes)) > 2 and set(codes) <= {*_ONE_LETTER} else ""


def checked(sequence: str) -> str:
    """Returns the upper-case sequence, if it is a protein within the limits. The error's message lacks its subject."""
    bases = [sequence.count(base) for base in "ACGTUN"]
    if len(sequence) >= 12 and sum(bases) >= 0.95 * len(sequence) and sum(map(bool, bases)) >= 3:
        raise InputError("looks like DNA or RNA. Translate it to a protein sequence first.")
    if len(sequence) > MAX_LENGTH:
        raise InputError(f"has {len(sequence):,} residues, over the limit of {MAX_LENGTH:,}. Split it into domains.")
    if len(sequence) < MIN_LENGTH:
        raise InputError(f"has {len(sequence)} residues. Give a protein of at least {MIN_LENGTH}.")
    if set(sequence) == {"X"}:
        raise InputError("has only unknown residues (X). Give the protein's sequence.")
    return sequence


def residues_of(lines: Sequence[str]) -> str:
    """Returns the protein that the lines spell. The error's message lacks its subject."""
    if sequence := _from_three_letter_codes(lines):
        return checked(sequence)
    runs = _runs(lines)
    if words := runs and (_words(runs) or _prose(runs)):
        raise InputError(
            f"has {quoted(words[0].text)}, which looks like a word, among its residues. Remove it; or if it is "
            "residues, join it to the rest in the same case."
        )
    letters = re.sub(r"[-.\s\d\u200b]", "", "".join(lines)).rstrip("*/")
    if stray := re.search(r"[^A-Za-z]", letters):
        what = "a stop (*)" if stray[0] == "*" else quoted(stray[0])
        raise InputError(f"has {what} at position {stray.start() + 1}. Give one protein, in one-letter codes.")
    return checked(letters.upper())
