"""A user's list of mutants, with or without what was measured of them."""

import math
import re
from pathlib import Path

import numpy as np

from contactscope.formats.tables import parse_number, plain_title, titled_lines
from contactscope.model.mutants import NoMutant, Scan, parse_mutant
from contactscope.model.target import Target
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import quoted, read_lines
from contactscope.runtime.job import Job

MUTANT_TITLES = (
    "mutant",
    "mutants",
    "mutation",
    "mutations",
    "variant",
    "hgvs pro",
    "aa substitutions",
    "substitution",
)
_VALUE_TITLES = ("dms score", "score", "fitness", "effect", "value", "activity")
_NO_SUBSTITUTION = re.compile(r"(?i).*(\*|=|ter|del|ins|dup|fs|\d[x_-]).*|_?(wt|sy|wild.?type|na)?")
"""A stop, an insertion, a deletion, or the wild type: scans list these too."""

Line = tuple[int, str, float]
"""Its number, its mutant and its value."""


def _value_place(titles: list[str], rows: list[list[str]], path: Path) -> int | None:
    """Returns the column with a usual title, or else the only one of numbers."""
    numeric = [
        place
        for place, title in enumerate(titles)
        if title not in ("", "position", "pos", "site", *MUTANT_TITLES)
        and all(parse_number(cells[place]) is not None for cells in rows)
        and any(cells[place] for cells in rows)
    ]
    if title := next((title for title in _VALUE_TITLES if title in titles), None):
        return titles.index(title)
    if len(numeric) > 1:
        raise InputError(f"{path} has several columns of numbers. Give the measured one the title “score”.")
    return numeric[0] if numeric else None


def _lines(path: Path) -> list[Line]:
    if not (table := titled_lines(path, MUTANT_TITLES)):
        lines = enumerate(map(str.strip, read_lines(path, 16)), 1)
        return [(number, line.strip('"'), math.nan) for number, line in lines if line and not line.startswith("#")]
    (_, heading), *body = table
    titles = list(map(plain_title, heading))
    if len(titles) == 1:
        return [(number, ",".join(cells), math.nan) for number, cells in body]
    rows = [cells + [""] * (len(titles) - len(cells)) for _, cells in body]
    mutant_place = next(titles.index(title) for title in MUTANT_TITLES if title in titles)
    value_place = _value_place(titles, rows, path)
    found = []
    for (number, _), cells in zip(body, rows, strict=True):
        value = math.nan if value_place is None else parse_number(cells[value_place])
        if value is None or any(cells[len(titles) :]):
            raise InputError(
                f"{path}, line {number}: {quoted(' '.join(cells))} is not a mutant and a number. Check it."
            )
        found.append((number, cells[mutant_place], value))
    return found


def read_scan(path: Path, target: Target, job: Job) -> Scan:
    """Returns the mutants in a table with a column "mutant", or in a file with one on each line."""
    mutants, values = [], []
    lines = _lines(path)
    for number, text, value in lines:
        try:
            mutants.append(parse_mutant(text, target))
            values.append(value)
        except InputError as error:
            if not (isinstance(error, NoMutant) and _NO_SUBSTITUTION.fullmatch(text)):
                raise InputError(f"{path}, line {number}: {error}") from error
    if not mutants:
        raise InputError(f"{path} lists no substitution. Give a column “mutant”, with entries such as D10N.")
    if others := len(lines) - len(mutants):
        job.on_note(f"{others:,} lines of {path.name} are left out: stops, insertions, deletions or the wild type.")
    return Scan(path.name, tuple(mutants), np.array(values))
