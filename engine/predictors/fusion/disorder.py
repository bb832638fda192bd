"""Predicts which residues have no fixed structure: from ESM-2's reading of the query, or else from the profile."""

import numpy as np
import torch
from torch import Tensor, nn

from contactscope.predictors.fusion.alignment_features import SINGLE_CHANNELS
from contactscope.predictors.fusion.blocks import SequenceBlock, layer_norm
from contactscope.predictors.fusion.esm import ESM_WIDTH

FROM_LANGUAGE, FROM_PROFILE = "disorder", "disorder-offline"
"""The names of the two weights files."""
INPUT_CHANNELS = {FROM_LANGUAGE: ESM_WIDTH, FROM_PROFILE: SINGLE_CHANNELS}
_WIDTH = 64
_DILATIONS = (1, 2, 4, 8, 16, 1)  # a residue sees 64 others on each side


class DisorderNetwork(nn.Module):
    """Convolutions along the sequence. The names of the layers are keys in the weights files."""

    def __init__(self, channels: int, dropout: float = 0) -> None:
        super().__init__()
        self.read_residues = nn.Sequential(nn.Dropout(dropout), nn.Linear(channels, _WIDTH))
        self.blocks = nn.Sequential(*(SequenceBlock(_WIDTH, dilation) for dilation in _DILATIONS))
        self.write_disorder = nn.Linear(_WIDTH, 1)

    def forward(self, residues: Tensor) -> Tensor:
        """Returns (L,) logits from (L, channels): ESM-2's normalised embedding, or the alignment's single features."""
        return self.write_disorder(layer_norm(self.blocks(self.read_residues(residues)[None])))[0, :, 0]

    @torch.no_grad()
    def probabilities(self, residues: Tensor) -> np.ndarray:
        """Returns (L,) for the input of `forward`, on any device."""
        return self(residues.to(self.write_disorder.weight.device)).sigmoid().cpu().numpy()
