"""Mutants, as people write them: "D10N", or "D10N,K12E" for two changes at once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from Bio.Data.IUPACData import protein_letters_3to1

from contactscope.model.alphabet import AMINO_ACIDS
from contactscope.model.target import Target
from contactscope.runtime.errors import InputError

_ACID = f"{'|'.join(protein_letters_3to1)}|[{AMINO_ACIDS}]"
_CHANGE = re.compile(
    rf"(?:(\w):)?(?:p\.\(?)?({_ACID})(-?\d{{1,6}}[A-Z]??)({_ACID})\)?(?:\s*[,:;/+\s]\s*|$)", re.IGNORECASE | re.ASCII
)


class Change(NamedTuple):
    """One residue replaced."""

    position: int
    code: int
    """Of the new amino acid."""

    def name(self, target: Target) -> str:
        """Returns a name in the user's numbering, such as "D10N"; or in a complex "B:D10N"."""
        return target.residue_name(self.position) + AMINO_ACIDS[self.code]


Mutant = tuple[Change, ...]


class NoMutant(InputError):
    """The text does not name a substitution at all."""


@dataclass(frozen=True, eq=False)
class Scan:
    """Mutants with what was measured of them."""

    name: str
    mutants: tuple[Mutant, ...]
    values: np.ndarray
    """(mutants,) NaN where there is none."""

    def __repr__(self) -> str:
        return f"<Scan {self.name}: {len(self.mutants):,} mutants>"

    def singles(self, length: int) -> np.ndarray:
        """Returns (L, 20) the mean value of each single substitution. NaN where none was measured."""
        totals, counts = np.zeros((2, length, len(AMINO_ACIDS)))
        for (change, *others), value in zip(self.mutants, self.values.tolist(), strict=True):
            if not others and np.isfinite(value):
                totals[change] += value
                counts[change] += 1
        return totals / np.where(counts, counts, np.nan)


def _letter(name: str) -> str:
    return protein_letters_3to1.get(name.title(), name.upper())


def _change(match: re.Match[str], target: Target) -> Change:
    chain, old, number, new = match.groups()
    numbered = [
        at for at in target.positions_by_number.get(number.upper(), ()) if chain in (None, target.chain_at(at).name)
    ]
    if not numbered:
        raise InputError(f"{target.id} has no residue {f'{chain}:' if chain else ''}{number}. Check the numbering.")
    matching = [position for position in numbered if target.sequence[position] == _letter(old)]
    if not matching:
        raise InputError(
            f"Residue {number} is {target.residue_name(numbered[0])}, not {_letter(old)}. Check the numbering."
        )
    if len({target.chain_at(position).sequence for position in matching}) > 1:
        first = target.residue_name(matching[0])
        raise InputError(f"Several chains have {_letter(old)}{number}. Name one, as in {first}{_letter(new)}.")
    return Change(matching[0], AMINO_ACIDS.index(_letter(new)))


def parse_mutant(text: str, target: Target) -> Mutant:
    """Returns the changes in "D10N", "p.Asp10Asn", "B:D10N" or "D10N,K12E". A wrong wild type is refused."""
    matches = []
    rest = text.strip()
    while match := _CHANGE.match(rest):
        matches.append(match)
        rest = rest[match.end() :]
    if rest or not matches:
        raise NoMutant(f"“{text[:30]}” is no substitution. Write one as D10N, and two together as D10N,K12E.")
    changes = tuple(_change(match, target) for match in matches)
    if len({change.position for change in changes}) < len(changes):
        raise InputError(f"“{text[:30]}” changes one residue twice. Give each as a mutant of its own.")
    return changes


def mutant_name(mutant: Mutant, target: Target) -> str:
    """Returns a name such as "D10N,K12E"."""
    return ",".join(change.name(target) for change in mutant)


def scores_of(mutants: Sequence[Mutant], scores: np.ndarray) -> np.ndarray:
    """Returns (mutants,) from (L, 20) scores. Those of a mutant's changes add up."""
    owners = np.repeat(np.arange(len(mutants)), [len(mutant) for mutant in mutants])
    positions, codes = np.array([change for mutant in mutants for change in mutant], int).reshape(-1, 2).T
    return np.bincount(owners, scores[positions, codes], len(mutants))
