"""A FASTA database in chunks of whole records, with the residues in one array."""

import re
from collections.abc import Iterator
from pathlib import Path

import numba
import numpy as np
from pyhmmer.easel import Alphabet, DigitalSequence

from engine.formats.files import open_unpacked
from engine.runtime.errors import InputError
from engine.runtime.job import Job

AMINO: Alphabet = Alphabet.amino()
_LONGEST_RECORD = 100_000  # residues; HMMER aborts past it
_CHUNK = 1 << 20
_IGNORED, _ODD = 64, 128
_NAME = re.compile(rb">[ \t]*([^\s\0]*)")


def _code(character: str) -> int:
    if character.isspace() or character in "0123456789.*-\0":
        return _IGNORED
    return AMINO.symbols.index(character.upper()) if character.isalpha() else _ODD


_CODES = np.array([*map(_code, map(chr, range(128))), *[_ODD] * 128], np.uint8)


def read_chunks(path: Path, job: Job) -> Iterator[bytes]:
    """Each starts with “>”. A record too long to hold is cut, but stays too long for HMMER."""
    size = max(1, path.stat().st_size) if path.is_file() else 1
    with open_unpacked(path) as (content, file):
        rest = content.read(_CHUNK).replace(b"\r", b"\n").removeprefix(b"\xef\xbb\xbf")
        rest = rest[re.match(rb"(\s+|[#;].*)*", rest).end() :]  # type: ignore[union-attr]
        if not rest.startswith(b">"):
            raise InputError(f"{path} is not a FASTA database: it does not start with “>”. Give a UTF-8 FASTA file.")
        while block := content.read(_CHUNK).replace(b"\r", b"\n"):
            job.progress(file.tell() / size)
            if (cut := block.rfind(b"\n>") + 1) > 0:
                yield rest + block[:cut]
                rest = block[cut:]
            else:
                rest = rest[: 2 * _CHUNK] + block
        yield rest


@numba.njit(nogil=True, cache=True)
def _digitise(text: np.ndarray, heads: np.ndarray, table: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All residues' codes; each record's start and end among them; and whether it has an odd character."""
    codes, bounds, odd = np.empty_like(text), np.zeros(len(heads), np.int64), np.zeros(len(heads) - 1, np.bool_)
    end = np.uint64(0)
    for record in range(len(odd)):
        at, seen = heads[record], 0
        while at < heads[record + 1] and text[at] != ord("\n"):
            at += 1
        for character in text[at : heads[record + 1]]:
            code = codes[end] = table[character]
            end += np.uint64(code < _IGNORED)
            seen |= code
        bounds[record + 1], odd[record] = end, seen >= _ODD
    return codes, bounds, odd


class Chunk:
    """Only the few records that pass the prefilter become objects: that takes longer than searching them."""

    def __init__(self, text: bytes) -> None:
        array = np.frombuffer(text, np.uint8)
        heads = np.flatnonzero(array == ord(">"))
        heads = np.append(heads[(heads == 0) | (array[heads - 1] == ord("\n"))], len(text))
        self.codes, bounds, odd = _digitise(array, heads, _CODES)
        lengths = np.diff(bounds)
        usable = ~odd & (lengths > 0) & (lengths <= _LONGEST_RECORD)
        self.starts, self.lengths, self.skipped = bounds[:-1][usable], lengths[usable], int((~usable).sum())
        self._text, self._heads = text, heads[:-1][usable]

    def __len__(self) -> int:
        return len(self.starts)

    def name(self, index: int) -> str:
        word = _NAME.match(self._text, self._heads[index])[1]  # type: ignore[index]
        return word.decode(errors="replace") or "unnamed"

    def residues(self, index: int) -> bytes:
        start = self.starts[index]
        return self.codes[start : start + self.lengths[index]].tobytes()


def numbered(number: int, residues: bytes) -> DigitalSequence:
    """A record as HMMER takes it, named by a number since a database may repeat a name."""
    return DigitalSequence(AMINO, name=str(number), sequence=residues)
