"""Cross-links: the tables of xiVIEW, xiNET and Xlink Analyzer, and RR rows with a bound."""

import math
import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from contactscope.formats.contacts.text import split_contact_text
from contactscope.formats.restraints.listed import Listed, Site
from contactscope.formats.tables import parse_number, plain_title, titled_lines
from contactscope.model.restraints import linker_bound
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import quoted

_PLACES = ("abspos", "seqpos", "linkpos")
_NO_END = ("", "-", "n/a", "na", "nan", "null")

Row = dict[str, str]


def _whole_numbers(cell: str) -> list[int]:
    parts = [part.strip().removesuffix(".0") for part in re.split("[;,]", cell) if part.strip()]
    if not all(re.fullmatch(r"-?\d{1,6}", part) for part in parts):
        raise InputError(f"{quoted(cell)} is no residue's number.")
    return list(map(int, parts))


def _sites(row: Row, end: str) -> list[Site]:
    """Returns the places that one end may be at; none for the loose end of a mono-link."""
    place = next((name for name in _PLACES if row.get(name + end, "").lower() not in _NO_END), None)
    if place is None:
        return []
    numbers = _whole_numbers(row[place + end])
    if place == "linkpos" and numbers[0] < 1:
        return []
    if place == "linkpos" and any(row.get(f"peppos{own}") for own in "12"):
        starts = row.get(f"peppos{end}") or row["peppos1"]  # a loop-link has both its ends on the first peptide
        numbers = [start + numbers[0] - 1 for start in _whole_numbers(starts)]
    named = row.get(f"protein{end}", "")
    proteins = [name.strip() for name in (row.get("protein1", "") if named in _NO_END else named).split(";")]
    places = zip(proteins, numbers, strict=True) if len(proteins) == len(numbers) else product(proteins, numbers)
    return [Site(protein, str(number), "", "CA") for protein, number in places]


def _is_decoy(row: Row) -> bool:
    is_marked = any(value.lower() in ("true", "1") for title, value in row.items() if "decoy" in title)
    return is_marked or any(re.match("(?i)(decoy|rev|reverse)_", row.get(f"protein{end}", "")) for end in "12")


def _bound(row: Row) -> float | None:
    if cell := row.get("bound"):
        bound = parse_number(cell)
        if bound is None or bound <= 0:
            raise InputError(f"{quoted(cell)} is no bound. Give it in ångströms.")
        return None if math.isnan(bound) else bound
    return linker_bound(row.get("crosslinker") or row.get("linker", ""))


def read_link_table(path: Path) -> Iterator[Listed]:
    """Yields each cross-link between CA atoms. Mono-links and decoys are none."""
    table = titled_lines(path, [f"{place}{gap}1" for place in _PLACES for gap in ("", " ")])
    if not table:
        raise InputError(f"{path} does not say which residues are linked. Add the columns AbsPos1 and AbsPos2.")
    titles = [re.sub("[ -]", "", plain_title(title)) for title in table[0][1]]
    for line, cells in table[1:]:
        row = dict(zip(titles, cells, strict=False))
        try:
            if not _is_decoy(row) and (pairs := list(product(_sites(row, "1"), _sites(row, "2")))):
                yield Listed(pairs, 0.0, _bound(row))
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from error


def read_bounded_rows(path: Path) -> Iterator[Listed]:
    """Yields a limit between CB atoms for each row "i j lower upper score". Rows "i j" and "i j score" state none."""
    text = split_contact_text(path, 1)

    def site(number: float) -> Site:
        is_spelled = 1 <= number <= len(text.sequence)
        return Site("", str(int(number)), text.sequence[int(number) - 1] if is_spelled else "", "CB")

    for line, cells in zip(text.line_numbers, text.rows, strict=True):
        numbers = [number for number in map(parse_number, cells) if number is not None and math.isfinite(number)]
        is_row = 2 <= len(numbers) == len(cells) <= 5 and numbers[0].is_integer() and numbers[1].is_integer()
        lower, upper = numbers[2:4] if len(numbers) > 3 else (0.0, None)
        if not is_row or lower is None or (upper is not None and not 0 <= lower < upper):
            raise InputError(
                f"{path}, line {line} is no restraint. Write each as “12 40 0 24 1”: two residues, the lower "
                "and upper limits, and a score."
            )
        yield Listed([(site(numbers[0]), site(numbers[1]))], lower, upper)
