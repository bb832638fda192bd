"""The stretches of chains that the network is trained on."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from contactscope.model.alignment import Alignment
from lab.data.chains import Chain, chains
from lab.data.extra_chains import ExtraChain, extra_chains
from lab.data.profile_chains import ProfileChain, clusters_of_train, searched_chains, training_chains

_LONGEST = 368  # residues


@dataclass(frozen=True, eq=False)
class Example:
    """A chain, or a fixed stretch of a long one."""

    chain: Chain | ProfileChain | ExtraChain
    span: slice
    cluster: str
    is_searched: bool
    """Whether the chain has an alignment, which may yet hold no homolog."""

    def __len__(self) -> int:
        return self.span.stop - self.span.start

    @property
    def source(self) -> str:
        """One of "chains", "assemblies" and "afdb"."""
        return self.cluster.partition("/")[0] if isinstance(self.chain, ExtraChain) else "chains"

    @property
    def sequence(self) -> str:
        """Its residues."""
        return self.chain.sequence[self.span]

    @property
    def alignment(self) -> Alignment:
        """Its columns of the chain's alignment."""
        return self.chain.alignment.columns(self.span)


def stretches(length: int) -> list[slice]:
    """Returns the fewest evenly spaced stretches that cover a chain."""
    size = min(length, _LONGEST)
    starts = np.linspace(0, length - size, math.ceil(length / size)).astype(int)
    return [slice(start, start + size) for start in starts.tolist()]


@cache
def training_examples() -> list[Example]:
    """Returns the examples of the `train` split, then those of the sets `pdb`, `assemblies` and `afdb`."""
    searched = set(searched_chains())
    members: list[tuple[Chain | ProfileChain | ExtraChain, str, bool]] = [
        *((chain, clusters_of_train()[chain.id], True) for chain in chains("train")),
        *((chain, chain.cluster, chain in searched) for chain in training_chains()),
        *((chain, chain.cluster, True) for chain in extra_chains("assemblies") + extra_chains("afdb")),
    ]
    return [
        Example(chain, span, cluster, is_searched)
        for chain, cluster, is_searched in members
        for span in stretches(len(chain))
    ]
