"""The chains that come with a structure and a profile, but no alignment."""

import csv
from dataclasses import dataclass
from functools import cache

import numpy as np

from contactscope.model.alignment import Alignment
from contactscope.model.alphabet import encode
from contactscope.model.geometry import CA, ideal_cb
from lab.data.chains import CACHE, DATA

SEARCHED = CACHE / "searched"
"""The homologs that `lab.data.search_profile_chains` found, a file for each chain."""

_LONG_CHAINS = {range(641, 1023): 8, range(1023, 1300): 2}  # how many are set aside, by their length
_ANGSTROMS_A_STEP = 0.04
_ACCESSIBILITY_SCALE = 0.26 / 0.22 / 50  # it is stored times 50, and its mean is 0.22 where that of `train` is 0.26


@dataclass(frozen=True, eq=False)
class ProfileChain:
    """A chain of the `pdb` set, with its arrays as they are stored."""

    id: str
    cluster: str
    sequence: str
    secondary: str
    steps: np.ndarray
    """(L, 4, 3) int8, from each atom to the next through N, CA, C and O."""
    stored_accessibility: np.ndarray
    """(L,) uint8."""
    roots: np.ndarray
    """(L, 20) uint8, proportional to the square root of each amino acid's frequency."""

    def __len__(self) -> int:
        return len(self.sequence)

    @property
    def main_chain(self) -> np.ndarray:
        """(L, 4, 3) ångströms: N, CA, C and O."""
        return _ANGSTROMS_A_STEP * self.steps.reshape(-1, 3).cumsum(0).reshape(-1, 4, 3)

    @property
    def backbone(self) -> np.ndarray:
        """(L, 5, 3) ångströms, with an ideal CB. Glycine's CB is its CA."""
        main_chain = self.main_chain
        is_glycine = encode(self.sequence) == encode("G")
        cb = np.where(is_glycine[:, None], main_chain[:, CA], ideal_cb(main_chain))
        return np.concatenate([main_chain, cb[:, None]], 1).astype(np.float32)

    @property
    def accessibility(self) -> np.ndarray:
        """(L,) relative solvent accessibility."""
        return (self.stored_accessibility * _ACCESSIBILITY_SCALE).clip(0, 1)

    @property
    def profile(self) -> np.ndarray:
        """(L, 21) frequencies, with none for the gap."""
        squares = np.pad(self.roots.astype(float) ** 2 + 1e-3, ((0, 0), (0, 1)))
        return squares / squares.sum(1, keepdims=True)

    @property
    def alignment(self) -> Alignment:
        """The chain's sequence, then the homologs that the search found. These are far fewer than made its profile."""
        return Alignment.from_rows([self.sequence, *(SEARCHED / f"{self.id}.aln").read_text().split()])


@cache
def profile_chains() -> list[ProfileChain]:
    """Returns every chain of the set."""
    folder = DATA / "pdb"
    with open(folder / "chains.tsv", newline="") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    ends = np.cumsum([int(row["length"]) for row in rows])[:-1]
    backbones = np.load(folder / "backbones.npz")
    arrays = (backbones["steps"], backbones["accessibility"], np.load(folder / "profiles.npz")["roots"])
    return [
        ProfileChain(row["id"], row["cluster"], row["sequence"], row["secondary"], *own)
        for row, *own in zip(rows, *(np.split(array, ends) for array in arrays), strict=True)
    ]


@cache
def clusters_of_train() -> dict[str, str]:
    """Returns the cluster of each chain of the `train` set, by its id."""
    with open(DATA / "pdb" / "train-clusters.tsv", newline="") as table:
        return {row["id"]: row["cluster"] for row in csv.DictReader(table, delimiter="\t")}


def one_per_cluster(members: list[ProfileChain]) -> list[ProfileChain]:
    """Returns the last chain of each cluster."""
    return list({chain.cluster: chain for chain in members}.values())


def _one_per_new_cluster(lengths: range) -> list[ProfileChain]:
    """Returns a chain from each cluster that has none in `train`, in a fixed random order."""
    known = set(clusters_of_train().values())
    new = [chain for chain in profile_chains() if chain.cluster not in known and len(chain) in lengths]
    chosen = one_per_cluster(new)
    return [chosen[index] for index in np.random.default_rng(0).permutation(len(chosen))]


def long_chains() -> list[ProfileChain]:
    """Returns a few chains of over 640 residues. The network is trained on no chain of their clusters."""
    return [chain for lengths, count in _LONG_CHAINS.items() for chain in _one_per_new_cluster(lengths)[:count]]


def training_chains() -> list[ProfileChain]:
    """Returns the chains that the network is trained on."""
    set_aside = {chain.cluster for chain in long_chains()}
    return [chain for chain in profile_chains() if chain.cluster not in set_aside]


def searched_chains() -> list[ProfileChain]:
    """Returns the training chains that are given an alignment: one of each cluster."""
    return one_per_cluster(training_chains())
