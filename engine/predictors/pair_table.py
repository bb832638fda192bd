"""The inputs of the papers' predictors: one row of features for each pair of residues."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from contactscope.coevolution.scores import apc
from contactscope.model.alignment import Alignment
from contactscope.model.alphabet import GAP
from contactscope.model.contact_map import MIN_SEPARATION, ContactMap
from contactscope.predictors.fusion.alignment_features import WeightedRows
from contactscope.runtime.job import Job
from contactscope.runtime.weights import load_weights

COEVOLUTION = ("psicov", "ccmpred", "mfdca", "gremlin", "gaussdca")
_SEPARATION_EDGES = torch.tensor([8, 10, 12, 14, 18, 24, 28, 38, 48, 64, 96])
_STRUCTURAL_CHANNELS = 6  # a residue's features that come before its composition
_MARGIN = 9  # half the widest window
_MAX_ROWS = 3000  # deeper alignments get the same size features
_MAX_EFFECTIVE_ROWS = 1500
_PAIRS_PER_CHUNK = 8192


class Layout(NamedTuple):
    """Which features a network reads."""

    window: int
    """Residues around i and around j; 0 leaves out all features of single residues."""
    middle: int
    """Residues around (i + j) / 2."""
    composition: bool
    """Whether a residue's features include its column of the profile."""
    maps: tuple[str, ...]
    """Keys of `PairTable.maps`."""
    patch: int = 1
    """The side of the square of each map around (i, j)."""


def _spread_scaled(scores: np.ndarray) -> np.ndarray:
    """Returns (L, L) scores divided by their standard deviation, and compressed."""
    values = scores[np.triu_indices(len(scores), MIN_SEPARATION)]
    return np.arcsinh(scores / max(values.std(), 1e-9)) / 2


def _rank_scaled(scores: np.ndarray) -> np.ndarray:
    """Returns log(1 + L / rank) for each of (L, L) scores, where the best has rank 1; 0 for a score of 0 or less."""
    ascending = np.sort(scores[np.triu_indices(len(scores), MIN_SEPARATION)])
    rank = len(ascending) - np.searchsorted(ascending, scores).clip(max=len(ascending) - 1)
    return np.log1p(len(scores) / rank) * (scores > 0)


def _pair_maps(parts: Mapping[str, ContactMap], length: int) -> dict[str, np.ndarray]:
    """Returns the (L, L, channels) maps of other methods' results, by name. A missing method reads as zeros."""
    scores = {
        name: parts[name].matrix() if name in parts else np.zeros((length, length))
        for name in (*COEVOLUTION, "mi", "decoys")
    }
    maps = {name: np.stack([_spread_scaled(scores[name]), _rank_scaled(scores[name])], -1) for name in COEVOLUTION}
    maps["consensus"] = (2 * maps["ccmpred"] + maps["psicov"] + maps["mfdca"]) / 4
    maps["mi"] = np.stack([scores["mi"], _spread_scaled(apc(scores["mi"]))], -1)
    maps["decoys"] = np.sqrt(scores["decoys"])[..., None]
    return maps


@dataclass
class PairTable:
    """One protein's features, from which the row of any pair is put together on demand."""

    residues: Tensor
    """(L + 2 margins, 27): secondary structure, accessibility, entropy, 1 inside the chain, and composition."""
    sizes: Tensor
    """(3,) scaled logs of L, the rows and M_eff."""
    maps: dict[str, Tensor]
    """Each (L, L, channels)."""

    @classmethod
    def of(cls, alignment: Alignment, parts: Mapping[str, ContactMap], job: Job) -> "PairTable":
        """Returns the table for an alignment and other methods' results.

        `parts` must hold `fusion-offline`, for its local structure. Any other method that it lacks reads as zeros.
        """
        local = parts["fusion-offline"].local
        assert local is not None
        rows = WeightedRows.of(alignment, job)
        depths = alignment.rows, float(rows.weights.sum())
        table = cls.of_profile(rows.profile(), local.secondary, local.accessibility, depths)
        table.maps |= {name: torch.tensor(values).half() for name, values in _pair_maps(parts, table.length).items()}
        return table

    @classmethod
    def of_profile(
        cls, profile: np.ndarray, secondary: np.ndarray, accessibility: np.ndarray, depths: tuple[float, float]
    ) -> "PairTable":
        """Returns the table whose only map is the contact potential.

        `profile` is (L, 21), `secondary` (L, 3) and `accessibility` (L,). `depths` are the rows and M_eff.
        """
        frequencies = profile[:, :GAP] / np.maximum(profile[:, :GAP].sum(1, keepdims=True), 1e-6)
        entropy = -(frequencies * np.log(frequencies + 1e-9)).sum(1) / 3
        inside_chain = np.ones(len(profile))
        residues = np.column_stack([secondary, accessibility, entropy, inside_chain, np.sqrt(profile)])
        sizes = [len(profile), *np.minimum(depths, (_MAX_ROWS, _MAX_EFFECTIVE_ROWS))]
        potential = frequencies @ load_weights("potentials")["contact"].numpy() @ frequencies.T
        return cls(
            residues=F.pad(torch.tensor(residues).float(), (0, 0, _MARGIN, _MARGIN)),
            sizes=torch.tensor(np.log(sizes) / 8).float(),
            maps={"potential": torch.tensor(potential[..., None]).half()},
        )

    @property
    def length(self) -> int:
        """L, without the margins."""
        return len(self.residues) - 2 * _MARGIN

    def rows(self, pairs: Tensor, layout: Layout) -> Tensor:
        """Returns the (count, features) network inputs for (count, 2) pairs with i < j."""
        i, j = pairs.T
        separation_bin = torch.bucketize(j - i, _SEPARATION_EDGES, right=True)
        features = [
            F.one_hot(separation_bin, len(_SEPARATION_EDGES) + 1),
            pairs / self.length,
            self.sizes.expand(len(pairs), -1),
        ]
        if layout.window:
            features += self._residue_windows(i, j, layout)
        features += self._map_patches(i, j, layout)
        return torch.cat([block.float() for block in features], 1)

    def _residue_windows(self, i: Tensor, j: Tensor, layout: Layout) -> list[Tensor]:
        """Returns (count, features) blocks: the chain's mean, and the windows around i, j and their midpoint."""
        residues = self.residues if layout.composition else self.residues[:, :_STRUCTURAL_CHANNELS]
        chain_mean = residues.sum(0) / self.length
        blocks = [chain_mean.expand(len(i), -1)]
        for centre, width in ((i, layout.window), (j, layout.window), ((i + j) // 2, layout.middle)):
            if width:
                windows = residues.unfold(0, width, 1).mT.flatten(1)
                blocks.append(windows.index_select(0, _MARGIN + centre - width // 2))
        return blocks

    def _map_patches(self, i: Tensor, j: Tensor, layout: Layout) -> list[Tensor]:
        """Returns a (count, features) block for each map: its square around (i, j), with zeros off the edge."""
        margin = layout.patch // 2
        blocks = []
        for name in layout.maps:
            padded = F.pad(self.maps[name], (0, 0, margin, margin, margin, margin)) if margin else self.maps[name]
            squares = padded.unfold(0, layout.patch, 1).unfold(1, layout.patch, 1).permute(0, 1, 3, 4, 2)
            blocks.append(squares[i, j].flatten(1))
        return blocks

    @torch.no_grad()
    def predict(self, layout: Layout, networks: Sequence[Callable[[Tensor], Tensor]], job: Job) -> Tensor:
        """Returns (networks, L, L) symmetric contact probabilities; 0 for pairs under 6 apart in sequence."""
        pairs = torch.triu_indices(self.length, self.length, MIN_SEPARATION).T
        probabilities = torch.zeros(len(networks), self.length, self.length)
        for index, chunk in enumerate(pairs.split(_PAIRS_PER_CHUNK)):
            job.progress(index * _PAIRS_PER_CHUNK / len(pairs))
            rows = self.rows(chunk, layout)
            i, j = chunk.T
            probabilities[:, i, j] = torch.stack([network(rows).sigmoid() for network in networks])
        return probabilities + probabilities.mT
