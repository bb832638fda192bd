"""Turns the lines of one record into residues, and keeps words from becoming residues."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from Bio.Data.IUPACData import protein_letters_3to1_extended

from contactscope.model.alphabet import OTHER_RESIDUE_NAMES
from contactscope.model.target import MAX_LENGTH, MIN_LENGTH
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import quoted

_LONGEST_WORD = 24
_LONGEST_NAME = 12
_USUAL_WIDTHS = (10, 50, 60, 70, 80)
_ONE_LETTER = {name.upper(): letter for name, letter in protein_letters_3to1_extended.items()} | OTHER_RESIDUE_NAMES
_THREE_LETTER_CODE = re.compile("|".join(_ONE_LETTER))
_CHAIN_ENDS = re.compile(r"^\W*(H|H2N|NH2|AC)-|(-(OH|COOH|NH2)|TER|END|STOP)\W*$")
_RARE_LETTERS = set("BJOUZ")
_RARE_AT_THE_END = set("JO")  # the last line of a wrapped sequence is short anyway, and selenoproteins end in U
_TAG = re.compile(r"H{5}|^[GS]+$", re.IGNORECASE)
_NEVER_RESIDUES = re.compile(
    r"[A-Z]Stop|^Met[A-Z]{4}|^(?=.*CC)[HEC]{15,}$"
)  # a translator's marks; secondary structure


class _Run(NamedTuple):
    """Characters between spaces that include a letter."""

    line: int
    text: str
    letters: str


def _runs(lines: Sequence[str], separators: str = r"\s+") -> list[_Run]:
    texts = [(number, text) for number, line in enumerate(lines) for text in re.split(separators, line)]
    return [_Run(number, text, letters) for number, text in texts if (letters := re.sub(r"[\W\d_]", "", text))]


def _usual_length(runs: Sequence[_Run]) -> int:
    """Returns the width of the sequence's lines or blocks: the length of run that holds the most letters."""
    counts = Counter(len(run.letters) for run in runs)
    return max(counts, key=lambda length: length * counts[length])


def _words(runs: Sequence[_Run]) -> list[_Run]:
    """Returns the runs that differ from the sequence around them in case, digits or letters."""
    usual = _usual_length(runs)
    bulk = "".join(run.letters for run in runs if len(run.letters) == usual)
    mostly_upper = len(re.findall("[A-Z]", bulk)) > len(bulk) / 2
    unseen = _RARE_LETTERS - set(bulk.upper())
    is_wrapped = len(runs) > 1 and len(runs[-2].letters) == usual and (len(bulk) > usual or usual in _USUAL_WIDTHS)

    def is_word(run: _Run) -> bool:
        letters = run.letters
        is_last = run is runs[-1]
        is_capitalised = re.fullmatch(r"[A-Z][a-z]{2,}(-\w+)*", run.text.strip(".,:;()"))
        if _NEVER_RESIDUES.search(letters) or (is_capitalised and (mostly_upper or set(letters) & set("jo"))):
            return True
        if len(letters) == usual or len(letters) > _LONGEST_WORD or _TAG.search(letters):
            return False
        has_other_case = (bulk.isupper() and not letters.isupper()) or (bulk.islower() and not letters.islower())
        has_digits = sum(map(str.isdigit, run.text)) >= (len(letters) if is_last else 1)
        has_rare_letter = set(letters.upper()) & (unseen & _RARE_AT_THE_END if is_last else unseen)
        return bool((has_other_case and not (is_last and is_wrapped)) or has_digits or has_rare_letter)

    return list(filter(is_word, runs))


def _stray_lines(runs: Sequence[_Run], lines: Sequence[str]) -> list[_Run]:
    """Returns the short lines outside the sequence's wrapping: before it, after its end, or with a number."""
    usual = _usual_length(runs)
    numbered = [number for number, line in enumerate(lines) if re.search(r"\d", line)]
    stray = [runs[0]] if len(runs) > 1 and runs[0].line != runs[1].line else []
    if len(runs) > 2 and runs[-1].line != runs[-2].line and len(runs[-2].letters) < usual:
        stray.append(runs[-1])
    if len(runs) > 1 and runs[-1].line != runs[-2].line and numbered == [runs[-1].line]:
        stray.append(runs[-1])
    return [run for run in stray if len(run.letters) < min(usual, _LONGEST_NAME) and not _TAG.search(run.letters)]


def _prose(runs: Sequence[_Run]) -> list[_Run]:
    """Returns the runs of lines that are spaced like a sentence, not like the blocks of a sequence."""
    usual = _usual_length(runs)
    by_line = dict[int, list[_Run]]()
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
    is_short = all(len(run.letters) <= _LONGEST_WORD or run in _words(runs) for run in first_line)
    if is_short and len(first_line) < len(runs) and set(first_line) & {*_words(runs), *_prose(runs)}:
        return lines[runs[0].line], lines[runs[0].line + 1 :]
    if len(runs[0].letters) < min(_usual_length(runs), _LONGEST_WORD):
        raise InputError(
            f"begins with {quoted(runs[0].text)}, which may be a name or residues. Put a name on a line of its own "
            "after “>”, or join residues to the rest."
        )
    return "", lines


def require_one_sequence(lines: Sequence[str]) -> None:
    """Refuses headerless lines that are not wrapped evenly, since each may be a protein of its own."""
    rows = [letters for line in lines if (letters := re.sub(r"[\W\d_]", "", line))]
    if len(rows) < 2 or min(map(len, rows[:2])) <= _LONGEST_WORD or _from_three_letter_codes(lines):
        return
    is_even = len(set(map(len, rows[:-1]))) == 1 and len(rows[-1]) <= len(rows[0])
    if not is_even or (len(rows[0]) not in _USUAL_WIDTHS and all(row[0] == "M" for row in rows)):
        raise InputError("has lines that may be several proteins, or one. Put a line with “>” and a name before each.")


def _from_three_letter_codes(lines: Sequence[str]) -> str:
    """Returns the sequence that is spelled like "Met Lys Val", or nothing if it is not."""
    letters = re.sub(r"[\W\d_]", "", _CHAIN_ENDS.sub("", "".join(lines).upper()))
    codes = _THREE_LETTER_CODE.findall(letters)
    if len(set(codes)) < 3 or 3 * len(codes) < 0.8 * len(letters):
        return ""
    if others := _THREE_LETTER_CODE.sub(" ", letters).split():
        raise InputError(
            f"is in three-letter codes, but has {quoted(others[0])}, which is none. Remove it, or write Xaa."
        )
    return "".join(_ONE_LETTER[code] for code in codes)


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
    if words := runs and (_words(_runs(lines, r"[\s-]+")) or _prose(runs) or _stray_lines(runs, lines)):
        raise InputError(
            f"has {quoted(words[0].text)}, which looks like a word, among its residues. Remove it; or if it is "
            "residues, join it to the rest in the same case."
        )
    letters = re.sub(r"[-.\s\d\u200b]", "", "".join(lines)).rstrip("*/")
    if stray := re.search(r"[^A-Za-z]", letters):
        what = "a stop (*)" if stray[0] == "*" else quoted(stray[0])
        raise InputError(f"has {what} at position {stray.start() + 1}. Give one protein, in one-letter codes.")
    return checked(letters.upper())
