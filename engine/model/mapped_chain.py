"""A structure's chain, placed on a sequence."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from contactscope.model.alphabet import GAP, differ, encode
from contactscope.model.geometry import CB, CONTACT_DISTANCE, distance_matrix
from contactscope.model.structure import Chain, Structure
from contactscope.model.target import chain_indices


@dataclass(frozen=True, eq=False)
class MappedChain:
    """A structure's chain, placed on the target's sequence."""

    structure: Structure
    chain: Chain
    residues: np.ndarray
    """(L,) the chain's residue at each position of the sequence, or -1."""
    mapped_by: str
    """One of "residue numbers", "shifted residue numbers" and "alignment"."""
    parts: tuple["MappedChain", ...] = ()
    """For a complex, each chain on its own sequence. `chain` is then all of them, joined."""

    @property
    def chain_starts(self) -> tuple[int, ...]:
        """As in `Target`."""
        return tuple(accumulate((len(part.residues) for part in self.parts[:-1]), initial=0))

    def part_at(self, position: int) -> tuple["MappedChain", int]:
        """Returns the single chain at a position, and the position within it."""
        index = chain_indices(self.chain_starts, position)
        return (self.parts[index], position - self.chain_starts[index]) if self.parts else (self, position)

    @cached_property
    def resolved(self) -> np.ndarray:
        """(L,) the positions at which the chain has a residue."""
        return self.residues >= 0

    @cached_property
    def backbone(self) -> np.ndarray:
        """(L, 5, 3), NaN where unresolved."""
        return np.where(self.resolved[:, None, None], self.chain.backbone[self.residues], np.nan)

    @cached_property
    def atoms(self) -> np.ndarray:
        """(L, 14, 3) with the side chains of the chain's own amino acids; NaN where absent."""
        return np.where(self.resolved[:, None, None], self.chain.atoms[self.residues], np.nan)

    @property
    def models(self) -> np.ndarray:
        """(models, L, 14, 3) `atoms` in each of an ensemble's models."""
        return np.where(self.resolved[:, None, None], self.chain.models[:, self.residues], np.nan)

    @cached_property
    def codes(self) -> np.ndarray:
        """(L,) the chain's own amino acids; that of a gap where unresolved."""
        return np.where(self.resolved, encode(self.chain.sequence)[self.residues], GAP)

    @property
    def secondary(self) -> np.ndarray:
        """(L,) H, E or C; the last where unresolved."""
        return np.where(self.resolved, self.chain.secondary[self.residues], "C")

    @cached_property
    def distances(self) -> np.ndarray:
        """(L, L) between CB atoms; NaN is unknown."""
        return distance_matrix(self.backbone[:, CB])

    @cached_property
    def contacts(self) -> np.ndarray:
        """(count, 2) the pairs in contact, at any separation, with i < j."""
        return np.argwhere(np.triu(self.distances < CONTACT_DISTANCE, 1))

    @cached_property
    def frequencies(self) -> np.ndarray:
        """(L, L) the share of its models in which each pair is in contact."""
        counts = np.zeros((len(self.residues),) * 2, np.float32)
        for points in self.chain.models[:, self.residues, CB]:
            counts += distance_matrix(points) < CONTACT_DISTANCE
        return counts * np.outer(self.resolved, self.resolved) / len(self.chain.models)

    @cached_property
    def contacts_in_any_model(self) -> np.ndarray:
        """(count, 2) as `contacts`."""
        return self.contacts if self.chain.ensemble is None else np.argwhere(np.triu(self.frequencies, 1))

    @cached_property
    def confidence(self) -> np.ndarray:
        """(L,) the B-factor column, which is pLDDT in a predicted structure. NaN is unknown."""
        column = self.chain.b_factors
        return (
            np.full(len(self.residues), np.nan)
            if column is None
            else np.where(self.resolved, column[self.residues], np.nan)
        )

    @cached_property
    def aligned_error(self) -> np.ndarray | None:
        """(L, L) the structure's PAE in ångströms, if it has one. NaN is unknown."""
        if self.structure.aligned_error is None:
            return None
        parts = self.parts or [self]
        molecules = parts[0].structure.chains
        ends = accumulate((len(molecule.sequence) for molecule in molecules), initial=0)
        starts = dict(zip((molecule.id for molecule in molecules), ends, strict=False))
        rows = np.concatenate([starts[part.chain.id] + part.residues for part in parts])
        return np.where(
            np.outer(self.resolved, self.resolved), self.structure.aligned_error[np.ix_(rows, rows)], np.nan
        )

    def mutations(self, sequence: str) -> int:
        """Returns how many of its placed residues differ from those of the sequence that it is placed on."""
        return int(differ(self.codes, encode(sequence)).sum())

    def label(self, position: int) -> str:
        """Returns the structure's own name for a position, such as "A:184A"."""
        part, own = self.part_at(position)
        return f"{part.chain.id}:{part.chain.label(part.residues[own])}" if part.resolved[own] else "unresolved"
