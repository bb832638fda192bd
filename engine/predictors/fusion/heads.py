"""Small networks that read the trained network's last state: for copies of the chain, and for cis peptides.

The names of the layers are keys in the weights files.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from contactscope.model.distogram import BINS, CENTRES
from contactscope.predictors.fusion.blocks import Convolution, PairBlock, SequenceBlock, layer_norm, zero_init
from contactscope.predictors.fusion.esm import ESM_WIDTH
from contactscope.predictors.fusion.esm_features import ATTENTION_CHANNELS
from contactscope.predictors.fusion.network import FULL_WIDTH, SINGLE_WIDTH, Features, Output, Scale
from contactscope.runtime.job import Job

COEVOLUTION_CHANNELS = 9  # the first of the alignment's pair features, which are symmetric
_WITHIN = (6, 8, 12, 16, 20)  # ångströms
_PAIR_WIDTH, _HALF_WIDTH, _QUARTER_WIDTH = 48, 96, 128
_RESIDUE_WIDTH = 96
_PRODUCT_WIDTH = 16
_FAR_LOGIT = 5  # most pairs are far apart across copies

_CIS_WIDTH = 128
_CIS_LOGIT = -3  # of a typical proline
_CIS_RESIDUES = (-2, -1, 0, 1)  # from the proline
_CIS_PAIRS = ((-1, 0), (0, -1), (-1, 1), (1, -1), (-2, 0), (0, -2), (-2, 1), (1, -2), (-1, -1), (0, 0))


class State(NamedTuple):
    """What the heads read, for one chain. Without ESM-2, the embedding and the attention are zero."""

    embedding: Tensor
    """(L, ESM_WIDTH), normalised."""
    single: Tensor
    """(L, SINGLE_WIDTH) the network's last single representation, normalised."""
    pair: Tensor
    """(L, L, FULL_WIDTH) its last pair representation, normalised."""
    attention: Tensor
    """(L, L, ATTENTION_CHANNELS)"""
    coevolution: Tensor
    """(L, L, COEVOLUTION_CHANNELS)"""
    distance: Tensor
    """(L, L, BINS) probabilities, within the chain."""

    @classmethod
    def of(cls, features: Features, output: Output, distance: Tensor, embedding_width: int) -> "State":
        """Returns the state after the network has made its output, for a batch of one."""
        single, pair = output.single[0], output.pair[0]
        coevolution = features.pair[0, ..., :COEVOLUTION_CHANNELS]
        if features.embedding is None or features.attention is None:
            no_attention = pair.new_zeros(ATTENTION_CHANNELS).expand(*pair.shape[:2], -1)
            return cls(
                single.new_zeros(len(single), embedding_width), single, pair, no_attention, coevolution, distance
            )
        return cls(layer_norm(features.embedding[0]), single, pair, features.attention[0], coevolution, distance)


class CopiesHead(nn.Module):
    """Predicts the least distance from each residue to each in another copy of the chain."""

    is_within: Tensor

    def __init__(self, embedding_width: int = ESM_WIDTH) -> None:
        super().__init__()
        self.embedding_width = embedding_width
        is_within = torch.tensor(CENTRES[:, None] < _WITHIN, dtype=torch.float32, device="cpu")
        self.register_buffer("is_within", is_within, persistent=False)
        self.read_single = nn.Linear(SINGLE_WIDTH, _RESIDUE_WIDTH)
        self.read_embedding = nn.Sequential(nn.Dropout(0.4), zero_init(nn.Linear(embedding_width, _RESIDUE_WIDTH)))
        self.residues = nn.Sequential(SequenceBlock(_RESIDUE_WIDTH), nn.Dropout(0.2))
        self.spread = nn.Linear(_RESIDUE_WIDTH, 2 * _PAIR_WIDTH + _PRODUCT_WIDTH)

        self.read_pair = nn.Linear(FULL_WIDTH, _PAIR_WIDTH, bias=False)
        self.read_attention = nn.Linear(ATTENTION_CHANNELS, _PAIR_WIDTH, bias=False)
        self.read_rest = nn.Linear(COEVOLUTION_CHANNELS + len(_WITHIN) + _PRODUCT_WIDTH, _PAIR_WIDTH, bias=False)

        quarter = Scale(_HALF_WIDTH, _QUARTER_WIDTH, [PairBlock(_QUARTER_WIDTH, pooled=32) for _ in range(2)])
        first, *others = (PairBlock(_HALF_WIDTH, pooled=32) for _ in range(3))
        self.coarse = Scale(_PAIR_WIDTH, _HALF_WIDTH, [first, quarter, *others])
        self.after = Convolution(_PAIR_WIDTH)
        self.write_distance = zero_init(nn.Linear(_PAIR_WIDTH, BINS))

    def forward(self, state: State, job: Job) -> Tensor:
        """Returns (L, L, BINS) symmetric logits of the CB-CB distance."""
        single = self.residues((self.read_single(state.single) + self.read_embedding(state.embedding))[None])[0]
        row, column, factor = self.spread(layer_norm(single)).split([_PAIR_WIDTH, _PAIR_WIDTH, _PRODUCT_WIDTH], -1)
        rest = [state.coevolution, 2 * state.distance @ self.is_within, factor[:, None] * factor]
        pair = self.read_pair(state.pair)
        pair += self.read_attention(state.attention)
        pair += self.read_rest(torch.cat([part.type_as(pair) for part in rest], -1))
        pair += row[:, None]
        pair += column
        logits = self.write_distance(layer_norm(self.after(self.coarse(pair[None], job))))[0].float()
        logits[..., -1] += _FAR_LOGIT / 2
        return logits + logits.transpose(0, 1)


def around_peptides(state: State, positions: Tensor) -> Tensor:
    """Returns (count, channels) the state around the peptide bond before each of these residues."""

    def at(offset: int) -> Tensor:
        return (positions + offset).clamp(0, len(state.single) - 1)

    parts = [state.single[at(offset)] for offset in _CIS_RESIDUES]
    parts += [state.pair[at(first), at(second)] for first, second in _CIS_PAIRS]
    parts += [state.embedding[at(-1)], state.embedding[at(0)]]
    return torch.cat([part.float() for part in parts], -1)


def cis_head(embedding_width: int = ESM_WIDTH) -> nn.Module:
    """Returns the network that maps `around_peptides` of prolines to (count, 1) logits of a cis bond."""
    channels = len(_CIS_RESIDUES) * SINGLE_WIDTH + len(_CIS_PAIRS) * FULL_WIDTH + 2 * embedding_width
    last = nn.Linear(_CIS_WIDTH, 1)
    nn.init.constant_(last.bias, _CIS_LOGIT)
    return nn.Sequential(nn.Dropout(0.3), nn.Linear(channels, _CIS_WIDTH), nn.GELU(), nn.Dropout(0.3), last)
