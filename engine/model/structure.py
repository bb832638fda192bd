"""Structures that the user loads, and the models that are folded here."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from contactscope.model.fingerprint import Fingerprint
from contactscope.model.geometry import CA
from contactscope.model.secondary_structure import observed_states
from contactscope.model.side_chains import BACKBONE_ATOMS, all_atoms

LARGEST_ERROR = 32.0
"""Ångströms. A larger aligned error counts as this."""
_REACH = 20.0  # ångströms between two residues' CA atoms, past which their side chains cannot touch


class Role(StrEnum):
    """How a structure was determined."""

    EXPERIMENTAL = "experimental"
    PREDICTED = "predicted"


def split_copy_name(name: str) -> tuple[str, str]:
    """Returns ("A", "*2") for the name of an assembly's copy, and ("A", "") for any other."""
    original = re.sub(r"\*\d+$", "", name)
    return original, name[len(original) :]


@dataclass(frozen=True, eq=False)
class Chain:
    """The resolved residues of one protein molecule, in the file's order."""

    id: str
    """Unique in its structure. Molecules that the file gives one id, P, are P#1, P#2 and so on.
    The copies that an assembly makes of A are A*2, A*3 and so on."""
    sequence: str
    numbers: np.ndarray
    """(n,) the authors' residue numbers."""
    insertions: str
    """Each residue's insertion code, or a space."""
    backbone: np.ndarray
    """(n, 5, 3): N, CA, C, O, CB. Glycine's CB is its CA. NaN for a missing atom."""
    b_factors: np.ndarray | None = None
    """(n,) of the CA atoms. In a predicted structure, this column holds the confidence."""
    full_sequence: str = ""
    """With the unresolved residues, where the file states it."""
    segment: str = ""
    """The segment id that simulation programs write."""
    side_chains: np.ndarray | None = None
    """(n, 9, 3) the atoms past CB, as `side_chains.atom_names` orders them. NaN for a missing atom."""
    ensemble: np.ndarray | None = None
    """(models, n, 14, 3) float32, if the structure has several models. The fields above are one of them."""

    @property
    def atoms(self) -> np.ndarray:
        """(n, 14, 3) the backbone and the side chains."""
        return all_atoms(self.backbone, self.side_chains)

    @property
    def models(self) -> np.ndarray:
        """(models, n, 14, 3) the ensemble, or the only model."""
        return self.atoms[None] if self.ensemble is None else self.ensemble

    def with_atoms(self, atoms: np.ndarray) -> "Chain":
        """Returns the chain with these (n, 14, 3) coordinates."""
        return replace(self, backbone=atoms[:, :BACKBONE_ATOMS].astype(float), side_chains=atoms[:, BACKBONE_ATOMS:])

    @property
    def file_id(self) -> str:
        """The chain id in the file."""
        return re.sub(r"(#\d+)?(\*\d+)?$", "", self.id, count=1)

    @property
    def original_id(self) -> str:
        """The id of the molecule that this is a copy of in an assembly, or else its own."""
        return split_copy_name(self.id)[0]

    @cached_property
    def centre(self) -> np.ndarray:
        """(3,) the mean of the CA atoms."""
        return self.backbone[:, CA].mean(0)

    @cached_property
    def secondary(self) -> np.ndarray:
        """(n,) H, E or C, by the hydrogen bonds within the molecule."""
        return observed_states(self.backbone, self.sequence)

    @cached_property
    def _box(self) -> tuple[np.ndarray, np.ndarray]:
        return self.backbone[:, CA].min(0), self.backbone[:, CA].max(0)

    def may_touch(self, other: "Chain") -> bool:
        """Returns False if the boxes around two molecules are too far apart for them to touch."""
        (low, high) = self._box
        (other_low, other_high) = other._box
        return bool(np.maximum(low - other_high, other_low - high).max() < _REACH)

    def part(self, start: int, stop: int) -> "Chain":
        """Returns these of its residues as a molecule of the same id. Its stated sequence is not the part's."""
        span = slice(start, stop)
        return replace(
            self,
            sequence=self.sequence[span],
            numbers=self.numbers[span],
            insertions=self.insertions[span],
            backbone=self.backbone[span],
            b_factors=None if self.b_factors is None else self.b_factors[span],
            full_sequence="",
            side_chains=None if self.side_chains is None else self.side_chains[span],
            ensemble=None if self.ensemble is None else self.ensemble[:, span],
        )

    @property
    def ca_steps(self) -> np.ndarray:
        """(n - 1,) ångströms from each residue's CA to the next one's."""
        return np.linalg.norm(np.diff(self.backbone[:, CA], axis=0), axis=1)

    def is_named(self, name: str) -> bool:
        """Returns whether a user would mean this molecule by the name: its id, its file's chain id or its segment."""
        return name in (self.id, self.file_id, self.segment or self.id)

    def label(self, residue: int) -> str:
        """Returns the residue's number with its insertion code, such as "184A"."""
        return f"{self.numbers[residue]}{self.insertions[residue].strip()}"


def with_unique_ids(molecules: Sequence[Chain]) -> tuple[Chain, ...]:
    """Returns the molecules, with those that share a chain id named as in `Chain.id`."""
    labels = [(molecule.file_id, split_copy_name(molecule.id)[1]) for molecule in molecules]
    counts = Counter(labels)
    seen = Counter[tuple[str, str]]()
    named = []
    for molecule, label in zip(molecules, labels, strict=True):
        seen[label] += 1
        file_id, copy = label
        named.append(replace(molecule, id=f"{file_id}#{seen[label]}{copy}") if counts[label] > 1 else molecule)
    return tuple(named)


class Placement(NamedTuple):
    """One chain of a biological assembly."""

    file_id: str
    operator: tuple[float, ...]
    """A 3 x 4 matrix, row by row: the rotation, and the shift in its last column."""


Assembly = tuple[Placement, ...]


class Ligand(NamedTuple):
    """A residue that is neither water nor part of a protein: a compound, an ion, a sugar or a nucleotide."""

    name: str
    """Such as "BEN A:301"."""
    elements: tuple[str, ...]
    points: np.ndarray
    """(n, 3) its atoms, without hydrogens."""


@dataclass(frozen=True, eq=False)
class Structure:
    """A named set of chains."""

    name: str
    chains: tuple[Chain, ...]
    role: Role = Role.EXPERIMENTAL
    mapped_chains: tuple[str, ...] = ()
    """The id of the chain chosen for each chain of the target. Empty to take those that match best."""
    aligned_error: np.ndarray | None = None
    """(n, n) float16 PAE in ångströms, over the chains' residues end to end: of the column's, aligned on the row's."""
    assemblies: tuple[Assembly, ...] = ()
    """The biological assemblies that the file states."""
    is_folded_here: bool = False
    """Whether ContactScope made it. It was then made to fit a prediction."""
    ligands: tuple[Ligand, ...] = ()
    member: int = 0
    """Which of an ensemble's models is shown and judged, from 0."""

    @property
    def model_count(self) -> int:
        """How many models it has."""
        ensemble = self.chains[0].ensemble
        return 1 if ensemble is None else len(ensemble)

    def at_member(self, member: int) -> "Structure":
        """Returns the ensemble with this of its models as the one that is shown and judged."""
        return replace(
            self, chains=tuple(chain.with_atoms(chain.models[member]) for chain in self.chains), member=member
        )

    def lone_member(self, member: int) -> "Structure":
        """Returns one of an ensemble's models as a structure of its own, "x.pdb, model 2"."""
        chains = tuple(replace(chain, ensemble=None) for chain in self.at_member(member).chains)
        return replace(self, name=f"{self.name}, model {member + 1}", chains=chains, member=0, ligands=())

    def __repr__(self) -> str:
        return f"<Structure {self.name}: {self.role.value}, chains {', '.join(chain.id for chain in self.chains)}>"


@dataclass(frozen=True, eq=False)
class Model:
    """One folded structure. Those of releases before 1.3 have only the first four fields."""

    positions: np.ndarray
    """(n,) the folded residues' places in the sequence."""
    backbone: np.ndarray
    """(n, 5, 3), as in `Chain`."""
    confidence: np.ndarray
    """(n,) the expected lDDT, from 0 to 100."""
    satisfied: float
    """Percent of the top L contacts that the model has."""
    side_chains: np.ndarray | None = None
    """(n, 9, 3), as in `Chain`."""
    aligned_error: np.ndarray | None = None
    """(n, n) float16, the expected error as in `Structure`."""
    expected_tm_score: float | None = None
    """None if the confidence is not calibrated."""
    unplaced_positions: tuple[int, ...] = ()
    """The residues that are too poorly restrained to place."""
    disordered_positions: tuple[int, ...] = ()
    """Those of them that are predicted to have no fixed structure."""
    symmetry: str = ""
    """Such as "C2" or "D3", if copies of a chain were built with one."""

    def __repr__(self) -> str:
        expected = "" if self.expected_tm_score is None else f", expected TM-score {self.expected_tm_score:.2f}"
        return f"<Model: {len(self.positions):,} residues, confidence {self.mean_confidence:.0f}{expected}>"

    @property
    def mean_confidence(self) -> float:
        """Over the ordered residues, if it has any."""
        is_ordered = ~np.isin(self.positions, self.disordered_positions)
        return float(self.confidence[is_ordered].mean() if is_ordered.any() else self.confidence.mean())

    @property
    def atoms(self) -> np.ndarray:
        """(n, 14, 3) the backbone and the side chains."""
        return all_atoms(self.backbone, self.side_chains)

    @cached_property
    def unplaced(self) -> np.ndarray:
        """(n,) the mask of `unplaced_positions`."""
        return np.isin(self.positions, self.unplaced_positions)

    def moved(self, rotation: np.ndarray, shift: np.ndarray) -> "Model":
        """Returns the model with every point at `point @ rotation + shift`."""
        side_chains = None if self.side_chains is None else self.side_chains @ rotation + shift
        return replace(self, backbone=self.backbone @ rotation + shift, side_chains=side_chains)

    def on_sequence(self, length: int) -> np.ndarray:
        """Returns the backbone as (L, 5, 3), NaN outside the folded residues."""
        backbone = np.full((length, 5, 3), np.nan, np.float32)
        backbone[self.positions] = self.backbone
        return backbone

    def as_structure(self, name: str, sequence: str) -> Structure:
        """Returns the model as a predicted structure with one chain, A, numbered like the sequence."""
        residues = "".join(sequence[position] for position in self.positions)
        chain = Chain("A", residues, self.positions + 1, " " * len(residues), self.backbone, self.confidence)
        chain = replace(chain, side_chains=self.side_chains)
        return Structure(name, (chain,), Role.PREDICTED, ("A",), self.aligned_error, is_folded_here=True)


@dataclass(frozen=True, eq=False)
class Folding:
    """The models of one folding run."""

    models: tuple[Model, ...]
    """Best first."""
    parameters: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    complete: bool = True
    """False if the time limit cut the folding short, or anything that it was made from."""
    fingerprint: Fingerprint = field(default_factory=Fingerprint)
    title: str = ""
    """What the user has renamed it to."""

    def __repr__(self) -> str:
        return f"<Folding: {len(self.models)} models, the first {self.models[0]!r}>"
