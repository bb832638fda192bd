"""Tells from a file's name which target it is for."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from contactscope.runtime.files import MAYBE_PACKED

_PDB_CHAIN = re.compile(r"(?P<entry>\d[A-Za-z0-9]{3})_?(?P<chain>[A-Za-z])")
_WORD_END = re.compile(r"[\W_]|$|(?<=\d)(?=(RR|TS)\d)")  # CASP's files are named like T0900RR079_1
_WORD_START = re.compile(r"^|(?<=[\W_])")
_SUFFIXES = re.compile(rf"(\.[A-Za-z]\w*)?{MAYBE_PACKED}$")


def plain_name(path: Path) -> str:
    """Returns a folder's name, or a file's without its suffixes, in letters that can be shown."""
    name = path.name if path.is_dir() else _SUFFIXES.sub("", path.name, count=1)
    return "".join(letter if letter.isprintable() else "?" for letter in unicodedata.normalize("NFC", name))


def visible_children(folder: Path) -> list[Path]:
    """Returns what a folder holds, in order, without what the system keeps there."""
    return sorted(child for child in folder.iterdir() if not child.name.startswith((".", "__MACOSX", "~$")))


def pdb_chain(name: str) -> tuple[str, str]:
    """Returns the entry and the chain in a name such as "1abcA" or "1ABC_A"; both empty for any other."""
    match = _PDB_CHAIN.fullmatch(name)
    return (match["entry"].lower(), match["chain"]) if match else ("", "")


def _spelling(name: str) -> str:
    """Our own ids have an underscore for each space or sign."""
    return "".join(pdb_chain(name)) or re.sub(r"[^\w.-]+", "_", unicodedata.normalize("NFC", name))


class Named(NamedTuple):
    """What a file's name says."""

    target: str
    label: str
    """The rest of the name, such as a method's."""


class TargetNames:
    """The names that are known. Case counts only where it alone tells two apart."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact = {_spelling(name): name for name in names}
        self._any_case = {spelling.casefold(): name for spelling, name in self._exact.items()}

    def known(self, name: str) -> str:
        """Returns the known name that this one spells, or nothing."""
        spelling = _spelling(name)
        return self._exact.get(spelling) or self._any_case.get(spelling.casefold(), "")

    def _target(self, name: str, rest: str) -> str:
        """A chain of a known PDB entry is a target of its own, unless more chains follow, as in 1abc_A_B."""
        entry, chain = pdb_chain(name)
        is_chain = entry and self.known(entry) and not re.match(r"_[A-Za-z](?![A-Za-z0-9])", rest)
        return self.known(name) or (entry + chain if is_chain else "")

    def find(self, name: str) -> Named | None:
        """Returns the first and longest run of the name's words that is a target's name, with the rest."""
        ends = sorted({match.start() for match in _WORD_END.finditer(name)}, reverse=True)
        for start in (match.start() for match in _WORD_START.finditer(name)):
            for end in ends:
                if end > start and (target := self._target(name[start:end], name[end:])):
                    return Named(target, (name[:start] + name[end:]).strip("._- "))
        return None
