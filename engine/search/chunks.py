"""Reads a FASTA database in chunks of whole records, each with its residues encoded in one array."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pyhmmer.easel import Alphabet, DigitalSequence

from contactscope.model.origins import species_label
from contactscope.runtime.errors import InputError
from contactscope.runtime.files import open_unpacked
from contactscope.runtime.job import Job
from contactscope.runtime.kernels import cached_kernel

AMINO: Alphabet = Alphabet.amino()
_MAX_RECORD_RESIDUES = 100_000  # HMMER aborts past it
_CHUNK_BYTES = 1 << 20
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_LEADING_COMMENTS = re.compile(rb"(\s+|[#;].*)*")
_LONGEST_HEADER = 2000
_RECORD_NAME = re.compile(rb">[ \t]*([^\s\0]*)")
# Codes for characters that are not residues. Each is one bit, above all of HMMER's codes.
_IGNORED = 64
_INVALID = 128


def _code(character: str) -> int:
    """Returns HMMER's code for an ASCII character, or `_IGNORED` or `_INVALID`."""
    if character.isspace() or character in "0123456789.*-\0":
        return _IGNORED
    return AMINO.symbols.index(character.upper()) if character.isalpha() else _INVALID


_CODE_OF_BYTE = np.array([_code(chr(byte)) if byte < 128 else _INVALID for byte in range(256)], np.uint8)


def read_chunks(path: Path, job: Job) -> Iterator[bytes]:
    """Yields a FASTA file's text in pieces of about a megabyte, each starting at a record's “>”.

    To bound memory, a huge record loses its middle. What remains is still too long for HMMER, so `Chunk` skips it.
    """
    file_size = max(1, path.stat().st_size) if path.is_file() else 1
    with open_unpacked(path) as (content, file):
        pending = content.read(_CHUNK_BYTES).replace(b"\r", b"\n").removeprefix(_BYTE_ORDER_MARK)
        pending = pending[_LEADING_COMMENTS.match(pending).end() :]  # type: ignore[union-attr]
        if not pending.startswith(b">"):
            raise InputError(f"{path} is not a FASTA database: it does not start with “>”. Give a UTF-8 FASTA file.")
        while block := content.read(_CHUNK_BYTES).replace(b"\r", b"\n"):
            job.progress(file.tell() / file_size)
            last_header = block.rfind(b"\n>") + 1
            if last_header > 0:
                yield pending + block[:last_header]
                pending = block[last_header:]
            else:
                pending = pending[: 2 * _CHUNK_BYTES] + block
        yield pending


@cached_kernel()
def _digitise(text: np.ndarray, headers: np.ndarray, table: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns all residues' codes, the records' bounds among them, and which records have an invalid character.

    `headers`, (records + 1,), holds the offset of each “>”, and then the length of the text.
    """
    record_count = len(headers) - 1
    codes = np.empty_like(text)
    bounds = np.zeros(record_count + 1, np.int64)
    invalid = np.zeros(record_count, np.bool_)
    end = np.uint64(0)
    for record in range(record_count):
        offset = headers[record]
        while offset < headers[record + 1] and text[offset] != ord("\n"):
            offset += 1
        bits_seen = 0
        for character in text[offset : headers[record + 1]]:
            # To avoid a branch, every code is written, and the next one overwrites it unless it is a residue.
            code = table[character]
            codes[end] = code
            end += np.uint64(code < _IGNORED)
            bits_seen |= code
        bounds[record + 1] = end
        invalid[record] = bits_seen >= _INVALID
    return codes, bounds, invalid


class Chunk:
    """The searchable records in a piece of FASTA text, as arrays.

    Making an object of each record would take longer than searching it, so only those that pass the prefilter get one.
    """

    def __init__(self, text: bytes) -> None:
        characters = np.frombuffer(text, np.uint8)
        marks = np.flatnonzero(characters == ord(">"))
        headers = marks[(marks == 0) | (characters[marks - 1] == ord("\n"))]
        codes, bounds, invalid = _digitise(characters, np.append(headers, len(text)), _CODE_OF_BYTE)
        lengths = np.diff(bounds)
        usable = ~invalid & (lengths > 0) & (lengths <= _MAX_RECORD_RESIDUES)
        self.codes = codes
        """HMMER's codes for the residues, one record after another."""
        self.starts = bounds[:-1][usable]
        """(records,) offsets into `codes`."""
        self.lengths = lengths[usable]
        """(records,) in residues."""
        self.skipped = int((~usable).sum())
        """How many records were empty, too long or invalid."""
        self._text = text
        self._headers = headers[usable]

    def __len__(self) -> int:
        return len(self.starts)

    def name(self, index: int) -> str:
        """Returns the first word of a record's header."""
        word = _RECORD_NAME.match(self._text, self._headers[index])[1]  # type: ignore[index]
        return word.decode(errors="replace") or "unnamed"

    def species(self, index: int) -> str:
        """Returns the part of a record's header that names its species, if any does."""
        start = self._headers[index]
        return species_label(self._text[start : start + _LONGEST_HEADER].partition(b"\n")[0].decode(errors="replace"))

    def residues(self, index: int) -> bytes:
        """Returns a record's residues, in HMMER's codes."""
        start = self.starts[index]
        return self.codes[start : start + self.lengths[index]].tobytes()


def numbered_sequence(number: int, residues: bytes) -> DigitalSequence:
    """Returns a record as HMMER takes it. It is named by a number, since a database may repeat a name."""
    return DigitalSequence(AMINO, name=str(number), sequence=residues)
