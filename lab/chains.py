"""The training data, read in place."""

import csv
import math
import os
import zipfile
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import appdirs
import numpy as np

from engine.model.alignment import Alignment
from engine.model.geometry import CB, CONTACT_DISTANCE, distance_matrix

DATA = Path(os.environ.get("CONTACTSCOPE_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
CACHE = Path(os.environ.get("CONTACTSCOPE_LAB_CACHE", appdirs.user_cache_dir("contactscope-lab")))


@cache
def _arrays(name: str) -> dict[str, np.ndarray]:
    return dict(np.load(DATA / "train" / f"{name}.npz"))


@cache
def _alignments() -> zipfile.ZipFile:
    return zipfile.ZipFile(DATA / "train" / "alignments.zip")


@dataclass(frozen=True)
class Chain:
    id: str
    family: str
    depth: int
    sequence: str
    secondary: str

    def __len__(self) -> int:
        return len(self.sequence)

    @property
    def backbone(self) -> np.ndarray:
        """(L, 5, 3), NaN where unresolved."""
        return _arrays("backbones")[self.id].astype(np.float32)

    @property
    def accessibility(self) -> np.ndarray:
        return _arrays("accessibility")[self.id].astype(np.float32)

    @property
    def alignment(self) -> Alignment:
        return Alignment.from_rows([self.sequence, *_alignments().read(f"{self.id}.aln").decode().split()[1:]])


def chains(split: str) -> list[Chain]:
    with open(DATA / "train" / "chains.tsv", newline="") as table:
        return [
            Chain(row["id"], row["family"], int(row["depth"]), row["sequence"], row["secondary"])
            for row in csv.DictReader(table, delimiter="\t")
            if row["split"] == split
        ]


def family_weights(members: list[Chain]) -> np.ndarray:
    """Sampling weights that let a family count by the root of its size."""
    sizes = Counter(chain.family for chain in members)
    return np.array([sizes[chain.family] ** -0.5 for chain in members])


def one_per_family(members: list[Chain]) -> list[Chain]:
    """Each family's chain with the deepest alignment."""
    deepest = {chain.family: chain for chain in sorted(members, key=lambda chain: chain.depth)}
    return sorted(deepest.values(), key=lambda chain: chain.id)


def top_precision(scores: np.ndarray, chain: Chain, share: float = 1) -> tuple[float, float]:
    """Long-range precision of the top `share` x L of (L, L) scores, and their mean score, both in percent."""
    distance = distance_matrix(chain.backbone[:, CB])
    pairs = np.triu(np.isfinite(distance), 24)
    best = np.argsort(-scores[pairs])[: math.ceil(share * np.isfinite(distance.diagonal()).sum())]
    return 100 * (distance[pairs][best] < CONTACT_DISTANCE).mean(), 100 * scores[pairs][best].mean()
