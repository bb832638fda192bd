"""The chains that come with their assembly, and those that come from AlphaFold DB."""

import csv
from dataclasses import dataclass
from functools import cache

import numpy as np

from contactscope.model.alignment import Alignment
from contactscope.model.alphabet import encode
from contactscope.model.geometry import CA, CB, ideal_cb
from lab.data.chains import DATA
from lab.data.profile_chains import SEARCHED

_ANGSTROMS_A_STEP = 0.08


@dataclass(frozen=True, eq=False)
class ExtraChain:
    """A chain that has N, CA and C."""

    id: str
    cluster: str
    sequence: str
    steps: np.ndarray
    """(L, 3, 3) int16, from each atom to the next through N, CA and C."""
    quality: np.ndarray
    """(L,) uint8: the pLDDT or, for an experimental structure, 100. It is 0 where unresolved."""
    operators: np.ndarray | None
    """(copies, 3, 4) what puts the chain on each other copy that it touches. None where the assembly is unknown."""

    def __len__(self) -> int:
        return len(self.sequence)

    @property
    def is_oligomer(self) -> bool:
        """Whether it is known to touch a copy of itself."""
        return self.operators is not None and len(self.operators) > 0

    @property
    def backbone(self) -> np.ndarray:
        """(L, 5, 3) ångströms, with no O and an ideal CB. Glycine's CB is its CA."""
        backbone = np.full((len(self), 5, 3), np.nan, np.float32)
        backbone[:, :3] = _ANGSTROMS_A_STEP * self.steps.reshape(-1, 3).cumsum(0).reshape(-1, 3, 3)
        backbone[self.quality == 0] = np.nan
        is_glycine = encode(self.sequence) == encode("G")
        backbone[:, CB] = np.where(is_glycine[:, None], backbone[:, CA], ideal_cb(backbone))
        return backbone

    @property
    def secondary(self) -> str:
        """Unknown throughout."""
        return "-" * len(self)

    @property
    def accessibility(self) -> np.ndarray:
        """(L,) unknown throughout."""
        return np.full(len(self), np.nan, np.float32)

    @property
    def alignment(self) -> Alignment:
        """The chain's sequence, then the homologs that the search found."""
        return Alignment.from_rows([self.sequence, *(SEARCHED / f"{self.id}.aln").read_text().split()])

    def distances_between_copies(self, positions: np.ndarray) -> np.ndarray:
        """Returns (n, n) the least CB-CB distance from each residue to each in another copy; infinite in a monomer."""
        assert self.operators is not None
        cb = self.backbone[positions, CB]
        least = np.full((len(cb), len(cb)), np.inf, np.float32)
        for operator in self.operators:
            moved = cb @ operator[:, :3].T + operator[:, 3]
            least = np.fmin(least, np.square(cb).sum(1)[:, None] + np.square(moved).sum(1) - 2 * cb @ moved.T)
        distances = np.sqrt(np.minimum(least, least.T).clip(0))
        return np.where(np.isnan(cb[:, None, 0] + cb[:, 0]), np.nan, distances)


@cache
def extra_chains(name: str, split: str = "train") -> list[ExtraChain]:
    """Returns one split of the set "assemblies" or "afdb"."""
    with open(DATA / name / "chains.tsv", newline="") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    arrays = np.load(DATA / name / "backbones.npz")
    ends = np.cumsum([len(row["sequence"]) for row in rows])[:-1]
    steps, qualities = (np.split(arrays[key], ends) for key in ("steps", "quality"))
    operators: list[np.ndarray | None] = [None] * len(rows)
    if "operators" in arrays:
        operator_ends = np.cumsum([int(row["touching"]) for row in rows])[:-1]
        operators = list(np.split(arrays["operators"], operator_ends))
    return [
        ExtraChain(
            row["id"], f"{name}/{row['cluster']}", row["sequence"], steps[index], qualities[index], operators[index]
        )
        for index, row in enumerate(rows)
        if row["split"] == split
    ]


def all_extra_chains() -> list[ExtraChain]:
    """Returns every chain of both sets."""
    assemblies = [chain for split in ("train", "valid", "test") for chain in extra_chains("assemblies", split)]
    return assemblies + extra_chains("afdb")
