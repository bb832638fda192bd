"""Reads a FASTA database in chunks of whole records, each with its residues encoded in one array."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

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
def _digitise(text: np.ndarray, headers: np.ndarray, table: np.ndarray) -> tuple[np.ndarray, ...]:
    """Returns all residues' codes, the records' bounds among them, where each header ends, and which are invalid.

    `headers`, (records + 1,), holds the offset of each “>”, and then the length of the text.
    """
    record_count = len(headers) - 1
    codes = np.empty_like(text)
    bounds = np.zeros(record_count + 1, np.int64)
    header_ends = np.zeros(record_count, np.int64)
    invalid = np.zeros(record_count, np.bool_)
    end = np.uint64(0)
    for record in range(record_count):
        offset = headers[record]
        while offset < headers[record + 1] and text[offset] != ord("\n"):
            offset += 1
        header_ends[record] = offset
        bits_seen = 0
        for character in text[offset : headers[record + 1]]:
            # To avoid a branch, every code is written, and the next one overwrites it unless it is a residue.
            code = table[character]
            codes[end] = code
            end += np.uint64(code < _IGNORED)
            bits_seen |= code
        bounds[record + 1] = end
        invalid[record] = bits_seen >= _INVALID
    return codes, bounds, header_ends, invalid


@cached_kernel()
def _pieces(values: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns these stretches of bytes end to end, and their (count + 1,) bounds."""
    bounds = np.zeros(len(starts) + 1, np.int64)
    for piece in range(len(starts)):
        bounds[piece + 1] = bounds[piece] + stops[piece] - starts[piece]
    joined = np.empty(bounds[-1], np.uint8)
    for piece in range(len(starts)):
        source = values[starts[piece] : stops[piece]]
        destination = joined[bounds[piece] : bounds[piece + 1]]
        for offset in range(len(source)):
            destination[offset] = source[offset]
    return joined, bounds


class Chunk(NamedTuple):
    """Searchable records, as arrays.

    Making an object of each record would take longer than searching it, so only those that pass the prefilter get one.
    """

    codes: np.ndarray
    """HMMER's codes for the residues, one record after another."""
    bounds: np.ndarray
    """(records + 1,) offsets into `codes`."""
    headers: np.ndarray
    """The bytes of the header lines, likewise."""
    header_bounds: np.ndarray

    @classmethod
    def parse(cls, text: bytes) -> tuple["Chunk", int]:
        """Returns the records in a piece of FASTA text, and how many others were empty, too long or invalid."""
        characters = np.frombuffer(text, np.uint8)
        marks = np.flatnonzero(characters == ord(">"))
        headers = marks[(marks == 0) | (characters[marks - 1] == ord("\n"))]
        codes, bounds, header_ends, invalid = _digitise(characters, np.append(headers, len(text)), _CODE_OF_BYTE)
        lengths = np.diff(bounds)
        usable = ~invalid & (lengths > 0) & (lengths <= _MAX_RECORD_RESIDUES)
        header_ends = np.minimum(header_ends, headers + _LONGEST_HEADER)
        residues = _pieces(codes, bounds[:-1][usable], bounds[1:][usable])
        return cls(*residues, *_pieces(characters.copy(), headers[usable], header_ends[usable])), int((~usable).sum())

    @classmethod
    def joined(cls, chunks: Sequence["Chunk"]) -> "Chunk":
        """Returns the records of one or more chunks, in order."""
        codes, bounds, headers, header_bounds = zip(*chunks, strict=True)

        def continued(all_bounds: Sequence[np.ndarray]) -> np.ndarray:
            return np.concatenate([[0], *map(np.diff, all_bounds)]).cumsum()

        return cls(np.concatenate(codes), continued(bounds), np.concatenate(headers), continued(header_bounds))

    @property
    def lengths(self) -> np.ndarray:
        """(records,) in residues."""
        return np.diff(self.bounds)

    def take(self, indices: np.ndarray) -> "Chunk":
        """Returns these records."""
        residues = _pieces(self.codes, self.bounds[indices], self.bounds[indices + 1])
        return Chunk(*residues, *_pieces(self.headers, self.header_bounds[indices], self.header_bounds[indices + 1]))

    def header(self, index: int) -> bytes:
        """Returns a record's first line."""
        return self.headers[self.header_bounds[index] : self.header_bounds[index + 1]].tobytes()

    def residues(self, index: int) -> bytes:
        """Returns a record's residues, in HMMER's codes."""
        return self.codes[self.bounds[index] : self.bounds[index + 1]].tobytes()


def row_name(header: bytes, first: int, last: int) -> str:
    """Returns the first word of a record's header, with a span of its residues and any part that names its species."""
    word = _RECORD_NAME.match(header)[1].decode(errors="replace")  # type: ignore[index]
    return f"{word or 'unnamed'}/{first}-{last} {species_label(header.decode(errors='replace'))}".strip()


def numbered_sequence(number: int, residues: bytes) -> DigitalSequence:
    """Returns a record as HMMER takes it. It is named by a number, since a database may repeat a name."""
    return DigitalSequence(AMINO, name=str(number), sequence=residues)
