"""Measured limits on distances: cross-links and NMR restraints. They are evidence, and no prediction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import numpy as np

from contactscope.model.alphabet import encode
from contactscope.model.geometry import CA, CB
from contactscope.model.hydrogens import atoms_named, heavy_atom_of
from contactscope.model.side_chains import DEPTHS, atom_names
from contactscope.model.target import Target, chain_indices, first_copies_among

LINKERS = {"DSS": 30.0, "BS3": 30.0, "DSSO": 30.0, "DSBU": 30.0, "DSG": 26.0, "PhoX": 25.0, "SDA": 25.0, "EDC": 20.0}
"""The CA-CA distance, in ångströms, that each usual cross-linker is taken to span."""
USUAL_BOUND = 26.0
"""For a link whose linker is not named: the 24 Å of two lysines joined by DSS, and 2 Å for the backbone to move."""
SHORTEST_LINK = 15.0
"""Ångströms. A list whose limits are all at least this long holds cross-links, and no contacts."""
NMR_TOLERANCE = 0.5
"""Ångströms by which an NMR restraint may be passed and still count as met."""
_REACH_PER_BOND = 0.9  # ångströms by which each bond from CA or CB typically lets those atoms lie further apart


def linker_bound(name: str) -> float | None:
    """Returns the span in ångströms of a cross-linker named in any case, or None if it is unknown."""
    return next((bound for linker, bound in LINKERS.items() if linker.lower() == name.lower()), None)


class Copies(IntEnum):
    """Which copies of their chains a pair of atoms may be in."""

    AS_PLACED = 0
    ANY = 1
    DIFFERENT = 2


class Assignment(NamedTuple):
    """One of the pairs that a restraint may be between. An atom's name may stand for a group."""

    first: int
    """A position in the target."""
    first_atom: str
    second: int
    second_atom: str
    copies: Copies = Copies.ANY


class Restraint(NamedTuple):
    """Limits in ångströms on the distance of any of its assignments."""

    assignments: tuple[Assignment, ...]
    lower: float
    upper: float


@dataclass(frozen=True, eq=False)
class RestraintList:
    """One file's restraints, placed on a target."""

    name: str
    restraints: tuple[Restraint, ...]
    is_nmr: bool
    """If so, a restraint's pairs of atoms add up as r^-6, as their signals do. Otherwise the nearest pair counts."""
    left_out: int = 0
    """How many more the file has, on residues or atoms that the target lacks."""
    guides_folding: bool = True

    def __repr__(self) -> str:
        return f"<RestraintList {self.name}: {len(self.restraints):,} restraints>"

    def carried_to(self, mutant: Target) -> "RestraintList | None":
        """Returns the restraints whose atoms a mutant still has, if any."""
        letters = mutant.sequence
        kept = tuple(
            restraint
            for restraint in self.restraints
            if all(atoms_named(letters[i], a) and atoms_named(letters[j], b) for i, a, j, b, _ in restraint.assignments)
        )
        return (
            replace(self, restraints=kept, left_out=self.left_out + len(self.restraints) - len(kept)) if kept else None
        )

    @property
    def tolerance(self) -> float:
        """Ångströms past a limit that still count as met."""
        return NMR_TOLERANCE if self.is_nmr else 0.0


class CoarseRestraints(NamedTuple):
    """Restraints as upper limits between CA and CB atoms, with a row for each assignment."""

    owners: np.ndarray
    """(n,) ascending: the restraint that each row is an assignment of."""
    pairs: np.ndarray
    """(n, 2) positions."""
    atoms: np.ndarray
    """(n, 2) `CA` or `CB`."""
    bounds: np.ndarray
    """(n,) ångströms."""

    def take(self, rows: np.ndarray) -> "CoarseRestraints":
        """Returns these rows."""
        return CoarseRestraints(*(column[rows] for column in self))

    def excesses(self, backbone: np.ndarray) -> np.ndarray:
        """Returns (n,) ångströms by which an (L, 5, 3) backbone passes each row's limit; negative within it."""
        first, second = backbone[self.pairs.T, self.atoms.T]
        return np.linalg.norm(first - second, axis=1) - self.bounds


@cache
def _anchor(letter: str, name: str) -> tuple[int, float]:
    """Returns the CA or CB that a group of atoms hangs on, and how far the group reaches from it."""
    names = atoms_named(letter, name)
    places = [atom_names(letter).index(heavy_atom_of(letter, atom)) for atom in names]
    hydrogen_bonds = [atom.startswith("H") for atom in names]
    if max(places) < CB:
        return CA, _REACH_PER_BOND * max(np.take((1, 0, 1, 2), places) + hydrogen_bonds)
    return CB, _REACH_PER_BOND * max(DEPTHS[encode(letter)[0], places] + hydrogen_bonds)


def _in_copies(assignment: Assignment, target: Target, firsts: Sequence[int]) -> list[tuple[int, int]]:
    """Returns the pairs of positions that an assignment may mean, among the target's own copies of its chains."""
    if assignment.copies == Copies.AS_PLACED:
        return [(assignment.first, assignment.second)]
    starts = target.chain_starts

    def copies_of(position: int) -> list[tuple[int, int]]:
        own = chain_indices(starts, position)
        return [
            (chain, position - starts[own] + starts[chain])
            for chain, first in enumerate(firsts)
            if first == firsts[own]
        ]

    return [
        (i, j)
        for one, i in copies_of(assignment.first)
        for other, j in copies_of(assignment.second)
        if i != j and (assignment.copies == Copies.ANY or one != other)
    ]


def coarse(lists: Sequence[RestraintList], target: Target) -> CoarseRestraints:
    """Returns the lists' restraints, numbered on through them, for models that have no side chains."""
    firsts = first_copies_among([chain.sequence for chain in target.chains])
    rows: dict[tuple[int, ...], float] = {}
    for owner, restraint in enumerate(restraint for own in lists for restraint in own.restraints):
        for assignment in restraint.assignments:
            first_atom, first_reach = _anchor(target.sequence[assignment.first], assignment.first_atom)
            second_atom, second_reach = _anchor(target.sequence[assignment.second], assignment.second_atom)
            for i, j in _in_copies(assignment, target, firsts):
                row = owner, i, j, first_atom, second_atom
                rows[row] = max(rows.get(row, 0), restraint.upper + first_reach + second_reach)
    table = np.array(list(rows), int).reshape(-1, 5)
    return CoarseRestraints(table[:, 0], table[:, 1:3], table[:, 3:], np.array(list(rows.values())))
