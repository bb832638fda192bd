"""Which amino acids suit each place in a predicted structure, from a small network that learned it on known ones."""

import numpy as np
import torch
from torch import Tensor, nn

from contactscope.model.alphabet import GAP, STATES
from contactscope.model.distogram import CENTRES, Distogram, LocalStructure
from contactscope.predictors.fusion.alignment_features import PROPERTIES

SHELL_EDGES = (6, 8, 10, 12, 14)  # ångströms between CB atoms
FEATURES = 141
_SHELLS = np.eye(len(SHELL_EDGES) + 1, dtype=np.float32)[np.digitize(CENTRES, SHELL_EDGES), :-1]
"""(bins, shells) which shell each bin of distance lies in."""
_LETTERS = np.eye(STATES, GAP, dtype=np.float32)
_ALONG_THE_CHAIN = 4  # residues on each side


def _around(position: int, distogram: Distogram, codes: np.ndarray) -> np.ndarray:
    """Returns how many residues lie in each shell around one, in which directions, and of which kinds."""
    shells = distogram.probabilities[position].astype(np.float32) @ _SHELLS
    shells[max(0, position - 1) : position + 2] = 0
    ways = distogram.orientations[position].astype(np.float32)
    moments = np.column_stack([np.ones(len(ways), np.float32), ways, ways * ways, ways * ways[:, [2, 0, 1]]])
    parts = (
        shells.T @ moments / 3,
        shells[:, :2].sum(1) @ _LETTERS[codes],
        shells[:, 2:4].sum(1) @ _LETTERS[codes] / 2,
        (shells[:, :3].sum(1, keepdims=True) * moments[:, :4]).T @ PROPERTIES.T[codes] / 2,
    )
    return np.concatenate([part.ravel() for part in parts])


def surroundings(distogram: Distogram, local: LocalStructure, codes: np.ndarray) -> np.ndarray:
    """Returns (L, FEATURES) for each residue: all that is around it, and nothing of its own amino acid."""
    length = len(codes)

    def shifted(values: np.ndarray, step: int) -> np.ndarray:
        return np.pad(values, [(abs(step), abs(step)), (0, 0)])[abs(step) + step :][:length]

    columns = [
        np.stack([_around(position, distogram, codes) for position in range(length)]),
        *(shifted(PROPERTIES.T[codes], step) for step in range(-_ALONG_THE_CHAIN, _ALONG_THE_CHAIN + 1) if step),
        *(shifted(local.torsions.reshape(length, 4), step) for step in (-1, 0, 1)),
        local.secondary,
    ]
    return np.hstack(columns).astype(np.float32)


class SurroundingsNetwork(nn.Module):
    """Predicts the amino acids at a place. Told which one is there, it predicts those that homologs have instead."""

    background: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(FEATURES + GAP, 256), nn.GELU(), nn.Linear(256, 128), nn.GELU(), nn.Linear(128, GAP)
        )
        self.register_buffer("background", torch.full((GAP,), 1 / GAP))

    def forward(self, features: Tensor, codes: Tensor) -> Tensor:
        """Returns (count, 20) log probabilities. The code of a gap leaves the residue untold."""
        return self.layers(torch.cat([features, 2 * torch.from_numpy(_LETTERS)[codes]], 1)).log_softmax(1)

    @torch.no_grad()
    def log_odds(self, features: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """Returns (L, 20) against the amino acids' overall frequencies."""
        return (self(torch.from_numpy(features), torch.from_numpy(codes.astype(int))) - self.background.log()).numpy()
