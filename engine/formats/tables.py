"""CSV that a spreadsheet opens as it was written."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence

_FORMULA_STARTS = ("=", "+", "-", "@")
_BYTE_ORDER_MARK = "\ufeff"  # without it, Excel does not read UTF-8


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
    return _BYTE_ORDER_MARK + text.getvalue()
