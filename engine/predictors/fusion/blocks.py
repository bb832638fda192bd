"""The networks' residual blocks.

A single representation is (L, channels) and a pair representation is (L, L, channels). Every block returns the shape
that it is given. The names of the layers are keys in the weight files.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def _convolve(layer: nn.Module, pair: Tensor) -> Tensor:
    """Applies a 2D layer to (L, L, channels) without leaving the channels-last memory layout."""
    image = pair[None].permute(0, 3, 1, 2)
    return layer(image).permute(0, 2, 3, 1).squeeze(0)


def zero_init(layer: nn.Linear) -> nn.Linear:
    """Returns the layer with zero weights and bias, so that an untrained residual block is the identity."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def layer_norm(state: Tensor) -> Tensor:
    """Returns (..., channels) normalised over the channels, with no learned gain or shift."""
    return F.layer_norm(state, state.shape[-1:])


def downsample(layer: nn.Conv2d, pair: Tensor) -> Tensor:
    """Returns the pairs at half resolution, (ceil(L / 2), ceil(L / 2), channels), by a convolution of stride 2."""
    if len(pair) % 2:
        pair = F.pad(pair, (0, 0, 0, 1, 0, 1))
    return _convolve(layer, pair)


def upsample(layer: nn.Linear, pair: Tensor, length: int) -> Tensor:
    """Returns the pairs at double resolution, (length, length, channels). The layer maps each cell to 2 x 2 cells."""
    half = len(pair)
    cells = layer(layer_norm(pair)).view(half, half, 2, -1)
    interleaved = cells.transpose(1, 2).reshape(2 * half, 2 * half, -1)
    return interleaved[:length, :length]


class SequenceBlock(nn.Module):
    """A dilated convolution along the sequence, on (L, width)."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.mix = nn.Conv1d(width, width, 5, padding="same", dilation=dilation)
        self.out = nn.Sequential(nn.ReLU(), nn.Dropout(0.15), zero_init(nn.Linear(width, width)))

    def forward(self, single: Tensor) -> Tensor:
        return single + self.out(self.mix(layer_norm(single).T).T)


class PairBlock(nn.Module):
    """A dilated 3 x 3 convolution, on (L, L, width)."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.mix = nn.Conv2d(width, width, 3, padding=dilation, dilation=dilation)
        self.out = zero_init(nn.Linear(width, width))

    def forward(self, pair: Tensor) -> Tensor:
        return pair + self.out(_convolve(self.mix, layer_norm(pair)).relu())


class TriangleUpdate(nn.Module):
    """Updates pair (i, j) from the products of (i, k) and (j, k), summed over all residues k.

    This is AlphaFold 2's triangle multiplicative update on outgoing edges, with a ReLU in place of the gates. A distant
    k then adds exactly nothing, so the sum does not grow with the protein's length.
    """

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.factors = nn.Linear(width, 2 * hidden)
        self.out = zero_init(nn.Linear(hidden, width))

    def forward(self, pair: Tensor) -> Tensor:
        length = len(pair)
        flat = layer_norm(pair).flatten(0, 1)
        bias = self.factors.bias[:, None] - 0.5  # most factors start at zero
        factors = torch.addmm(bias, self.factors.weight, flat.T).relu()  # channels first, for the batched product
        left, right = factors.view(2, -1, length, length)
        products = (left @ right.mT).flatten(1).T.contiguous()
        return pair + self.out(layer_norm(products)).view_as(pair)


class RowColumnPooling(nn.Module):
    """Updates pair (i, j) from (j, i), and from the strongest signals in its row and its column.

    A residue has few contacts, so its candidate partners compete with each other.
    """

    def __init__(self, width: int, hidden: int = 32) -> None:
        super().__init__()
        self.signals = nn.Linear(width, 2 * hidden)
        self.spread = nn.Linear(2 * hidden, 2 * hidden)
        self.out = zero_init(nn.Linear(hidden, width))

    def forward(self, pair: Tensor) -> Tensor:
        direct, transposed = self.signals(layer_norm(pair)).chunk(2, -1)
        signals = direct + transposed.transpose(0, 1)
        strength = signals.relu().square()
        pooled = torch.cat([strength.sum(1), strength.sum(0)], 1)
        row, column = self.spread(pooled.mul(0.1).log1p()).chunk(2, -1)
        return pair + self.out((signals + row[:, None] + column).relu())


class TopologyBlock(nn.Module):
    """Updates the half-resolution pairs from blocks that run at quarter resolution.

    There a cell spans a turn of a helix or most of a strand, so the blocks see how such elements pack.
    """

    def __init__(self, width: int, inner_width: int) -> None:
        super().__init__()
        self.rivals = RowColumnPooling(width)  # between competing partners
        self.down = nn.Conv2d(width, inner_width, 2, stride=2)
        self.blocks = nn.Sequential()
        for dilation in (1, 2, 1):
            self.blocks.append(PairBlock(inner_width, dilation))
            self.blocks.append(TriangleUpdate(inner_width, hidden=48))
            self.blocks.append(RowColumnPooling(inner_width, hidden=64))
        self.up = zero_init(nn.Linear(inner_width, 4 * width))

    def forward(self, pair: Tensor) -> Tensor:
        pair = self.rivals(pair)
        inner = self.blocks(downsample(self.down, layer_norm(pair)))
        return pair + upsample(self.up, inner, len(pair))
