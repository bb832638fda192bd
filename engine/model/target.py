"""A protein or complex to predict, and ranges of its residues."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from operator import eq
from typing import Any

import numpy as np

from contactscope.runtime.errors import InputError

MIN_LENGTH, MAX_LENGTH = 7, 2500
MAX_CHAINS = 6
SAME_PROTEIN_IDENTITY = 0.85
CHAIN_NAMES = "ABCDEF"
_CHAIN_GAP = 200
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


@dataclass(frozen=True)
class TargetChain:
    """One chain of a target."""

    name: str
    sequence: str
    numbering: tuple[str, ...] = ()
    """The user's number for each residue, such as "184A". Empty if they count from 1."""


@dataclass(frozen=True)
class Target:
    """One or more chains. A position counts from 0 through all of them, end to end."""

    id: str
    """Safe as a file name, and in scripts."""
    header: str
    chains: tuple[TargetChain, ...]

    @classmethod
    def single(cls, id: str, header: str, sequence: str, numbering: tuple[str, ...] = ()) -> "Target":
        """Returns a target of one chain, named A."""
        return cls(id, header, (TargetChain("A", sequence, numbering),))

    @classmethod
    def joined(cls, id: str, header: str, chains: Sequence[TargetChain]) -> "Target":
        """Returns a complex. Its chains keep their names if those are distinct letters, or else are A, B and so on.

        The error's message lacks its subject.
        """
        length = sum(len(chain.sequence) for chain in chains)
        if len(chains) > MAX_CHAINS:
            raise InputError(f"has {len(chains)} chains, over the limit of {MAX_CHAINS}. Predict fewer at a time.")
        if length > MAX_LENGTH:
            raise InputError(
                f"has {length:,} residues in all, over the limit of {MAX_LENGTH:,}. Use fewer chains, or domains."
            )
        names = [chain.name for chain in chains]
        if len(set(names)) < len(names) or not all(re.fullmatch("[A-Za-z0-9]", name) for name in names):
            chains = [replace(chain, name=name) for chain, name in zip(chains, CHAIN_NAMES, strict=False)]
        return cls(id, header, tuple(chains))

    def __len__(self) -> int:
        return len(self.sequence)

    @cached_property
    def sequence(self) -> str:
        """The chains' residues, joined."""
        return "".join(chain.sequence for chain in self.chains)

    @property
    def chain_starts(self) -> tuple[int, ...]:
        """The position of each chain's first residue."""
        return tuple(accumulate((len(chain.sequence) for chain in self.chains[:-1]), initial=0))

    @property
    def is_complex(self) -> bool:
        """Whether it has several chains."""
        return len(self.chains) > 1

    @property
    def chain_spans(self) -> list[slice]:
        """Each chain's positions."""
        return spans_of(self.chain_starts, len(self))

    def chain_at(self, position: int) -> TargetChain:
        """Returns the chain that a position is in."""
        return self.chains[chain_indices(self.chain_starts, position)]

    def chain_target(self, index: int) -> "Target":
        """Returns one chain as a protein of its own."""
        chain = self.chains[index]
        return Target(f"{self.id}_{chain.name}", f"{self.id}_{chain.name}", (chain,)) if self.is_complex else self

    def residue_name(self, position: int) -> str:
        """Returns a name in the user's numbering, such as "W121"; or in a complex "B:W21"."""
        chain = f"{self.chain_at(position).name}:" if self.is_complex else ""
        return f"{chain}{self.sequence[position]}{self.numbering[position]}"

    @cached_property
    def numbering(self) -> tuple[str, ...]:
        """The user's number for the residue at each position."""
        numbers: list[str] = []
        for chain in self.chains:
            numbers += chain.numbering or map(str, range(1, len(chain.sequence) + 1))
        return tuple(numbers)

    @cached_property
    def positions_by_number(self) -> dict[str, list[int]]:
        """Where each of the user's numbers is, in upper case. In a complex, several chains may have it."""
        positions: dict[str, list[int]] = {}
        for position, number in enumerate(self.numbering):
            positions.setdefault(number.upper(), []).append(position)
        return positions

    def renumbered(self, numbering: Sequence[str]) -> "Target":
        """Returns the target with this number for each position. With none, each chain counts from 1."""
        spans = zip(self.chains, self.chain_spans, strict=True)
        return replace(self, chains=tuple(replace(chain, numbering=tuple(numbering[span])) for chain, span in spans))

    def as_in_result_folder(self) -> "Target":
        """Returns the target as a result folder's files number it: one chain is A, and counts from 1."""
        return self if self.is_complex else Target.single(self.id, self.header, self.sequence)

    def has_same_residues(self, other: "Target") -> bool:
        """Returns whether results for one hold for the other. Names and numbering may differ."""
        return (self.sequence, self.chain_starts) == (other.sequence, other.chain_starts)


def first_copies_among(sequences: Sequence[str]) -> list[int]:
    """Returns, for each chain, the index of the first that it is a copy of. A copy may have a few substitutions."""

    def are_copies(one: str, other: str) -> bool:
        return len(one) == len(other) and sum(map(eq, one, other)) >= SAME_PROTEIN_IDENTITY * len(one)

    firsts: list[int] = []
    for index, sequence in enumerate(sequences):
        firsts.append(next((first for first in firsts if are_copies(sequences[first], sequence)), index))
    return firsts


def spans_of(chain_starts: Sequence[int], length: int) -> list[slice]:
    """Returns each chain's positions, given where the chains start."""
    return [slice(start, stop) for start, stop in pairwise([*chain_starts, length])]


def chain_indices(chain_starts: Sequence[int], positions: Any) -> Any:
    """Returns the index of the chain at a position, or at each of an array of them."""
    return np.searchsorted(chain_starts, positions, "right") - 1


def spaced_positions(chain_starts: Sequence[int], length: int) -> np.ndarray:
    """Returns (L,) positions with a gap between the chains, so wide that no method takes them for neighbours."""
    positions = np.arange(length)
    return positions + _CHAIN_GAP * chain_indices(chain_starts, positions)


def numbering_from_name(name: str, length: int) -> tuple[str, ...]:
    """Returns the numbering that a name such as "P00760/30-310" gives; empty unless the range has this length."""
    match = re.search(r"/(\d{1,6})-(\d{1,6})$", name)
    if not match or int(match[2]) - int(match[1]) + 1 != length:
        return ()
    return tuple(map(str, range(int(match[1]), int(match[2]) + 1)))


def safe_name(text: str) -> str:
    """Returns a file name made of the text's letters and digits, with dots, hyphens and underscores inside."""
    name = re.sub(r"[^\w.-]+", "_", unicodedata.normalize("NFC", text))
    name = name[:60].strip("._-") or "sequence"
    return f"_{name}" if _WINDOWS_DEVICE.match(name) else name


def parse_residues(text: str, length: int) -> np.ndarray:
    """Returns the (L,) mask of ranges such as "21-44,172-216", counted from 1. Empty text is the whole sequence."""
    mask = np.full(length, not text.strip())
    for part in filter(str.strip, text.split(",")):
        match = re.fullmatch(r"\s*(\d+)\s*(?:[-–]\s*(\d+)\s*)?", part)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 1 <= first <= last <= length:
            raise InputError(f"“{part.strip()}” is not a range within residues 1-{length}. Write ranges as 5-40,61-90.")
        mask[first - 1 : last] = True
    return mask


def runs(mask: np.ndarray) -> list[tuple[int, int]]:
    """Returns the (start, stop) of each stretch of true values."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def format_residues(mask: np.ndarray) -> str:
    """Returns an (L,) mask as ranges counted from 1, such as "21-44,172-216"."""
    return ",".join(f"{start + 1}-{stop}" for start, stop in runs(mask))
