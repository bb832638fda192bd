"""Tables as spreadsheets read and write them."""

import csv
import io
import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from contactscope.runtime.errors import InputError
from contactscope.runtime.files import read_lines

_COMMENTS = ("#", "```")
_MISSING = ("", "-", "–", ".", "?", "na", "n/a", "#n/a", "nan", "nd", "n.d.", "null", "none", "inf", "-inf")
_FORMULA_STARTS = ("=", "+", "-", "@")
_BYTE_ORDER_MARK = "\ufeff"  # without it, Excel reads only ASCII rightly


def as_number(label: str) -> int | str:
    """Returns a residue's number as an integer, unless it has an insertion code. As text, -3 would be a formula."""
    return int(label) if re.fullmatch(r"-?\d+", label) else label


def _cell(value: object) -> object:
    """Returns a value as it is written. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.6g}"
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value


def format_csv(rows: Iterable[Sequence[object]]) -> str:
    """Returns the rows as CSV text. Floats have six significant figures, and NaN is an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in rows:
        writer.writerow([_cell(value) for value in row])
    return text.getvalue() if text.getvalue().isascii() else _BYTE_ORDER_MARK + text.getvalue()


def format_columns(columns: Mapping[str, np.ndarray]) -> str:
    """Returns `format_csv` of the columns under their names."""
    return format_csv([list(columns), *zip(*(column.tolist() for column in columns.values()), strict=True)])


def format_clipboard(rows: Iterable[Sequence[object]], decimal_mark: str = ".") -> str:
    """Returns the rows as a spreadsheet takes them from the clipboard: parted by tabs, with the user's decimal mark."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    for row in rows:
        writer.writerow(
            str(_cell(value)).replace(".", decimal_mark) if isinstance(value, float) else _cell(value) for value in row
        )
    return text.getvalue()


def plain_title(title: str) -> str:
    """Returns a column's title as it is looked up."""
    return title.strip('#" ').lower().replace("_", " ")


def titled_lines(path: Path, titles: Collection[str]) -> list[tuple[int, list[str]]]:
    """Returns each line's number and cells, from the first line that has one of these titles on; or none.

    That line shows what parts the cells. Empty lines and later comments are left out.
    """
    lines = list(read_lines(path, 16))

    def is_title_line(line: str) -> bool:
        words = re.split(r"[\t;,]" if re.search(r"[\t;,]", line) else r"\s+", line)
        return any(plain_title(word) in titles for word in words)

    first = next((index for index, line in enumerate(lines) if is_title_line(line)), None)
    if first is None:
        return []
    separator = next((mark for mark in "\t;," if mark in lines[first]), " ")
    reader = csv.reader((f"{line}\n" for line in lines[first:]), delimiter=separator, skipinitialspace=True)
    try:
        heading, *body = [(first + reader.line_num, [" ".join(cell.split()) for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise InputError(f"{path} is no table: {error}. Save it as CSV.") from error
    return [heading, *((number, cells) for number, cells in body if any(cells) and not cells[0].startswith(_COMMENTS))]


def parse_number(cell: str) -> float | None:
    """Returns a cell's number, with a decimal point or comma; NaN if it is marked as missing; None for other text."""
    if cell.lower() in _MISSING:
        return math.nan
    text = cell.replace("−", "-").replace(",", ".")
    return float(text) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?", text, re.IGNORECASE) else None
