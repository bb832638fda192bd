"""The training data, read in place."""

import csv
import math
import os
import zipfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Protocol

import appdirs
import numpy as np

from contactscope.model.alignment import Alignment
from contactscope.model.contact_map import RANGES
from contactscope.model.geometry import CB, CONTACT_DISTANCE, distance_matrix

DATA = Path(os.environ.get("CONTACTSCOPE_DATA", Path(__file__).resolve().parents[3] / "shared" / "data"))
CACHE = Path(os.environ.get("CONTACTSCOPE_LAB_CACHE", appdirs.user_cache_dir("contactscope-lab")))


@cache
def _arrays(name: str) -> dict[str, np.ndarray]:
    return dict(np.load(DATA / "train" / f"{name}.npz"))


@cache
def _alignments() -> zipfile.ZipFile:
    return zipfile.ZipFile(DATA / "train" / "alignments.zip")


@dataclass(frozen=True)
class Chain:
    """A protein chain with a known structure."""

    id: str
    family: str
    depth: int
    """Rows in its alignment."""
    sequence: str
    secondary: str
    """H, E or C for each residue; "-" where unknown."""

    def __len__(self) -> int:
        return len(self.sequence)

    @property
    def backbone(self) -> np.ndarray:
        """(L, 5, 3) ångströms, NaN where unresolved."""
        return _arrays("backbones")[self.id].astype(np.float32)

    @property
    def accessibility(self) -> np.ndarray:
        """(L,) relative solvent accessibility."""
        return _arrays("accessibility")[self.id].astype(np.float32)

    @property
    def alignment(self) -> Alignment:
        """The chain's sequence, then its homologs."""
        _, *homologs = _alignments().read(f"{self.id}.aln").decode().split()
        return Alignment.from_rows([self.sequence, *homologs])


def chains(split: str) -> list[Chain]:
    """Returns the chains of the "train" or the "valid" split."""
    with open(DATA / "train" / "chains.tsv", newline="") as table:
        return [
            Chain(row["id"], row["family"], int(row["depth"]), row["sequence"], row["secondary"])
            for row in csv.DictReader(table, delimiter="\t")
            if row["split"] == split
        ]


def one_per_family(members: list[Chain]) -> list[Chain]:
    """Returns each family's chain with the deepest alignment, ordered by id."""
    deepest = {chain.family: chain for chain in sorted(members, key=lambda chain: chain.depth)}
    return sorted(deepest.values(), key=lambda chain: chain.id)


class Solved(Protocol):
    """Any chain with a known structure."""

    @property
    def backbone(self) -> np.ndarray:
        """(L, 5, 3) ångströms, NaN where unresolved."""


def top_precision(scores: np.ndarray, chain: Solved, share: float = 1) -> tuple[float, float]:
    """Returns the long-range precision of the top `share` x L of (L, L) scores, and their mean score, in percent.

    Only resolved residues count, in the pairs and in L.
    """
    distance = distance_matrix(chain.backbone[:, CB])
    min_separation, _ = RANGES["long"]
    scored = np.triu(np.isfinite(distance), int(min_separation))
    resolved = np.isfinite(distance.diagonal()).sum()
    top = np.argsort(-scores[scored])[: math.ceil(share * resolved)]
    is_contact = distance[scored][top] < CONTACT_DISTANCE
    return 100 * is_contact.mean(), 100 * scores[scored][top].mean()
