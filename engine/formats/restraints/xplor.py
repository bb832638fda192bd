"""The distance restraints of XPLOR, CNS, ARIA and HADDOCK: "assign (selection) (selection) d d_minus d_plus"."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from contactscope.formats.restraints.listed import Listed, Site, letter_of
from contactscope.formats.tables import parse_number
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import quoted, read_lines

_TOKEN = re.compile(r'"[^"\n]*"|[()]|[^\s()]+')
_FIELDS = {"segi": "molecule", "chai": "molecule", "resi": "number", "resn": "letter", "name": "atom"}
_MOST_SITES = 2000  # of one selection
_MOST_DEPTH = 20  # of brackets

Selection = list[dict[str, str]]
"""The alternatives, each with the fields of a `Site` that it gives."""


def _values(field: str, text: str) -> list[str]:
    if field == "number" and (span := re.fullmatch(r"(-?\d{1,4}):(-?\d{1,4})", text)):
        return list(map(str, range(int(span[1]), int(span[2]) + 1)))
    return [letter_of(text) if field == "letter" else text]


def _factor(tokens: deque[str], depth: int) -> Selection:
    word = tokens.popleft()
    if word == "(" and depth < _MOST_DEPTH:
        selection = _term(tokens, depth + 1)
        while (word := tokens.popleft()).lower() == "or":
            selection += _term(tokens, depth + 1)
        if word == ")":
            return selection
    elif word.lower() == "atom":
        return [{field: tokens.popleft().strip('" ') for field in ("molecule", "number", "atom")}]
    elif field := _FIELDS.get(word.lower()[:4]):
        return [{field: value} for value in _values(field, tokens.popleft().strip('" '))]
    raise InputError(f"its selection has {quoted(word)}. Select by segid, resid and name, joined by “and” and “or”.")


def _term(tokens: deque[str], depth: int) -> Selection:
    selection = _factor(tokens, depth)
    while tokens[0].lower() == "and":
        tokens.popleft()
        other = _factor(tokens, depth)
        if len(selection) * len(other) > _MOST_SITES:
            raise InputError(f"it selects over {_MOST_SITES:,} atoms. Name fewer.")
        selection = [first | second for first, second in product(selection, other)]
    return selection


def _selections(tokens: deque[str]) -> list[list[Site]]:
    """Takes the selections at the front."""
    found = []
    while tokens and tokens[0] == "(":
        found.append([Site(**(dict.fromkeys(Site._fields, "") | fields)) for fields in _factor(tokens, 0)])
    return found


def _restraint(tokens: deque[str]) -> Listed | None:
    """Returns what one statement holds; None for a restraint on an angle or a coupling, which has other selections."""
    selections = _selections(tokens)
    if len(selections) != 2:
        return None
    limits = [number for token in list(tokens)[:3] if (number := parse_number(token)) is not None and number >= 0]
    if len(limits) < 3:
        raise InputError("it lacks its three distances. Write them as “4.0 2.2 1.0”.")
    pairs = list(product(*selections))
    while tokens:
        if tokens.popleft().lower() == "or" and len(more := _selections(tokens)) == 2:
            pairs += product(*more)
    distance, minus, plus = limits
    return Listed([(first, second) for first, second in pairs], max(0.0, distance - minus), distance + plus)


def read_assignments(path: Path) -> Iterator[Listed]:
    """Yields the distance restraints. Comments, and whatever else the file holds, are passed over."""
    text = "\n".join(read_lines(path, 64))
    text = re.sub(r"(?im)![^\n]*|\{[^{}]*\}|^\s*(remark|#|\*)[^\n]*", lambda found: "\n" * found[0].count("\n"), text)
    opening, *statements = re.split(r"(?i)\bassi\w*(?=\s*\()", text)
    line = 1 + opening.count("\n")
    for statement in statements:
        try:
            if restraint := _restraint(deque(_TOKEN.findall(statement))):
                yield restraint
        except IndexError:
            raise InputError(f"{path}, line {line}: a bracket is not closed. The file may be cut short.") from None
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from error
        line += statement.count("\n")
