"""CYANA's upper limits."""

import re
from pathlib import Path

from contactscope.formats.restraints.listed import Listed, Site, letter_of
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import read_lines

_SITE = r"(?:([A-Za-z]) +)?(-?\d+)([A-Za-z]?) +([A-Za-z]\S*) +(\S+)(?: +([A-Za-z]))??"
"""A chain may stand before the residue's number, on it, or after the atom."""
_LIMIT = re.compile(rf"{_SITE} +{_SITE}(?: +(\d*\.?\d+)(?: .*)?)?")


def _site(before: str, number: str, on: str, name: str, atom: str, after: str) -> Site:
    return Site(before or on or after, number, letter_of(name), atom)


def read_upper_limits(path: Path) -> list[Listed]:
    """Returns the restraints. A line whose limit is 0, or that has none, is another assignment of the one before."""
    if ".lol" in path.suffixes:
        raise InputError(f"{path} holds lower limits. Give the file of upper limits, which ends in .upl.")
    restraints: list[Listed] = []
    for number, line in enumerate(read_lines(path, 64), 1):
        if not (text := " ".join(line.partition("#")[0].split())):
            continue
        match = _LIMIT.fullmatch(text)
        limit = float(match[13] or 0) if match else 0
        if not match or not (limit or restraints):
            raise InputError(f"{path}, line {number} is no upper limit. Write each as “3 ILE HA 28 PHE QD 5.3”.")
        fields = match.groups("")
        pair = _site(*fields[:6]), _site(*fields[6:12])
        if limit:
            restraints.append(Listed([pair], 0.0, limit))
        else:
            restraints[-1].pairs.append(pair)
    return restraints
