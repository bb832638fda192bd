"""The inputs of the papers' predictors: one row of features for each pair of residues."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from engine.coevolution.scores import apc
from engine.model.alignment import Alignment
from engine.model.alphabet import GAP
from engine.model.contact_map import MIN_SEPARATION, ContactMap
from engine.predictors.fusion.alignment_features import WeightedRows
from engine.predictors.weights import load_weights
from engine.runtime.job import Job

COEVOLUTION = ("psicov", "ccmpred", "mfdca", "gremlin", "gaussdca")
_SEPARATIONS = torch.tensor([8, 10, 12, 14, 18, 24, 28, 38, 48, 64, 96])
_STRUCTURAL = 6  # a residue's features before its composition
_MARGIN = 9  # half the widest window
_CHUNK = 8192


class Layout(NamedTuple):
    """Which features a network reads."""

    window: int
    """Residues around i and around j; 0 leaves out all that is known of single residues."""
    middle: int
    """Residues around (i + j) / 2."""
    composition: bool
    maps: tuple[str, ...]
    patch: int = 1
    """The side of the square of each map around (i, j)."""


def _relative(scores: np.ndarray) -> np.ndarray:
    """Two channels that do not depend on a method's scale: the scores over their spread, and L over their rank."""
    values = scores[np.triu_indices(len(scores), MIN_SEPARATION)]
    rank = len(values) - np.searchsorted(np.sort(values), scores).clip(max=len(values) - 1)
    return np.stack([np.arcsinh(scores / max(values.std(), 1e-9)) / 2, np.log1p(len(scores) / rank) * (scores > 0)], -1)


@dataclass
class PairTable:
    """Residues are padded by `_MARGIN` on each side. Several proteins' tables have the same columns."""

    residues: Tensor
    """(L + 2 margins, 27): secondary structure, accessibility, entropy, 1 inside the chain, and composition."""
    sizes: Tensor
    """(3,) scaled logs of L, the rows and M_eff."""
    maps: dict[str, Tensor]
    """Each (L, L, channels)."""

    @classmethod
    def of(cls, alignment: Alignment, parts: Mapping[str, ContactMap], job: Job) -> "PairTable":
        """A method that is not among `parts` reads as zeros."""
        rows, local, length = WeightedRows.of(alignment, job), parts["fusion-offline"].local, alignment.length
        assert local is not None
        profile = rows.profile()
        residues = profile[:, :GAP] / np.maximum(profile[:, :GAP].sum(1, keepdims=True), 1e-6)
        entropy = -(residues * np.log(residues + 1e-9)).sum(1) / 3
        columns = np.column_stack([local.secondary, local.accessibility, entropy, np.ones(length), np.sqrt(profile)])
        scores = {
            name: parts[name].matrix() if name in parts else np.zeros((length, length))
            for name in (*COEVOLUTION, "mi", "decoys")
        }
        maps = {name: _relative(scores[name]) for name in COEVOLUTION}
        maps["mi"] = np.stack([scores["mi"], _relative(apc(scores["mi"]))[..., 0]], -1)
        maps["potential"] = (residues @ load_weights("potentials")["contact"].numpy() @ residues.T)[..., None]
        maps["decoys"] = np.sqrt(scores["decoys"])[..., None]
        sizes = np.log([length, min(alignment.rows, 3000), min(rows.weights.sum(), 1500)]) / 8
        padded = F.pad(torch.tensor(columns).float(), (0, 0, _MARGIN, _MARGIN))
        return cls(
            padded, torch.tensor(sizes).float(), {name: torch.tensor(each).half() for name, each in maps.items()}
        )

    @property
    def length(self) -> int:
        return len(self.residues) - 2 * _MARGIN

    def rows(self, pairs: Tensor, layout: Layout) -> Tensor:
        """(count, features) for (count, 2) pairs."""
        i, j = pairs.T
        separation = F.one_hot(torch.bucketize(j - i, _SEPARATIONS, right=True), len(_SEPARATIONS) + 1)
        features = [separation, pairs / self.length, self.sizes.expand(len(pairs), -1)]
        if layout.window:
            residues = self.residues if layout.composition else self.residues[:, :_STRUCTURAL]
            features.append((residues.sum(0) / self.length).expand(len(pairs), -1))
            for centre, width in ((i, layout.window), (j, layout.window), ((i + j) // 2, layout.middle)):
                features.append(residues[centre[:, None] + _MARGIN + torch.arange(width) - width // 2].flatten(1))
        around = torch.arange(layout.patch) - layout.patch // 2
        near_i, near_j = i[:, None, None] + around[:, None], j[:, None, None] + around
        inside = ((near_i >= 0) & (near_j < self.length))[..., None]
        for name in layout.maps:
            patch = self.maps[name][near_i.clamp(0, self.length - 1), near_j.clamp(0, self.length - 1)]
            features.append((patch * inside).flatten(1))
        return torch.cat([each.float() for each in features], 1)

    @torch.no_grad()
    def predict(self, layout: Layout, networks: Sequence[Callable[[Tensor], Tensor]], job: Job) -> Tensor:
        """(networks, L, L) symmetric chances of contact; 0 for pairs closer than 6."""
        pairs = torch.triu_indices(self.length, self.length, MIN_SEPARATION).T
        chances = torch.zeros(len(networks), self.length, self.length)
        for number, chunk in enumerate(pairs.split(_CHUNK)):
            job.progress(number * _CHUNK / len(pairs))
            rows = self.rows(chunk, layout)
            chances[:, chunk[:, 0], chunk[:, 1]] = torch.stack([network(rows).sigmoid() for network in networks])
        return chances + chances.mT
